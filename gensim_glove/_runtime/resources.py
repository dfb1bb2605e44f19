"""The threads and the memory that a job may use. What does not fit in memory waits on disk."""

import contextlib
import os
import pickle
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import psutil

from ..settings import Settings, parse_size

T = TypeVar("T")

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_THREAD_BYTES = 200 * 10**6  # one stripe of counts in its various forms


def machine_memory() -> int:
    """Bytes of memory in this machine or, if less, in this container."""
    limits = [Path(path).read_text().strip() for path in _CONTAINER_LIMITS if os.access(path, os.R_OK)]
    return int(min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdigit())]))


class Resources:
    """Divides the memory limit between threads, the text being counted and a cache of stored values."""

    def __init__(self, settings: Settings) -> None:
        self._cached: deque[tuple[weakref.ref[Stored[Any]], int]] = deque()
        self._lock = threading.Lock()
        self._shelves: weakref.WeakValueDictionary[str, Shelf] = weakref.WeakValueDictionary()
        self.configure(settings)

    def configure(self, settings: Settings, reserved: int = 0) -> None:
        """Follow `settings`, leaving `reserved` bytes for the weights and the vocabulary."""
        self.limit = parse_size(settings.memory_limit or int(0.6 * machine_memory()))
        free = max(self.limit - reserved, 0)
        self.threads = int(max(1, min(settings.workers, free // (1.5 * _THREAD_BYTES))))
        self.segment_tokens = min(free // 60, 2**28)  # counting holds 12 bytes a token
        self._capacity = int(0.55 * free) - self.threads * _THREAD_BYTES
        self.scratch_dir = os.fspath(settings.scratch_dir or tempfile.gettempdir())
        with scratch_errors(self.scratch_dir):
            os.makedirs(self.scratch_dir, exist_ok=True)
            tempfile.TemporaryFile(dir=self.scratch_dir).close()
        with self._lock:
            self._cached = deque((reference, size) for reference, size in self._cached if reference())
            self._cached_bytes = sum(size for _, size in self._cached)
            self._make_room()

    def map(self, function: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
        """Like `map`, on as many threads as memory allows."""
        with thread_pool(self.threads) as pool:
            pending: deque[Future[T]] = deque()
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > 2 * self.threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def shared_shelf(self, name: str) -> "Shelf":
        """One shelf, and so at most one open file, for all who ask by this name while it holds anything."""
        return self._shelves.setdefault(name, Shelf(self))

    def cache(self, stored: "Stored[Any]") -> None:
        """Admit a value, moving the oldest to disk if there is no room: later stages are read more often."""
        with self._lock:
            self._cached.append((weakref.ref(stored), stored.nbytes))
            self._cached_bytes += stored.nbytes
            self._make_room()

    def _make_room(self) -> None:
        while self._cached and self._cached_bytes > self._capacity:
            reference, size = self._cached[0]
            if oldest := reference():
                oldest.spill()
            self._cached.popleft()
            self._cached_bytes -= size


@contextlib.contextmanager
def thread_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool that an error or Ctrl-C leaves at once, dropping the tasks not yet started."""
    pool = ThreadPoolExecutor(threads, thread_name_prefix="gensim_glove")
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextlib.contextmanager
def scratch_errors(folder: str) -> Iterator[None]:
    """Say which folder failed and what to do about it."""
    try:
        yield
    except OSError as error:
        advice = "free some space there, choose another scratch_dir or raise memory_limit"
        raise OSError(
            error.errno, f"cannot write to the scratch folder {folder} ({error.strerror}); {advice}"
        ) from None


class Shelf:
    """Where one stage keeps its results: in the cache, else in one nameless file.

    Having no name, the file vanishes with the last of its values or with the process, however that ends.
    """

    def __init__(self, resources: Resources) -> None:
        self._resources = resources
        self._file: Any = None
        self._lock = threading.Lock()

    def put(self, value: T) -> "Stored[T]":
        """Keep a value, which must not change afterwards."""
        stored = Stored(value, self)
        self._resources.cache(stored)
        return stored

    def write(self, buffers: list[memoryview]) -> int:
        """Append buffers to the file and return where they start."""
        with self._lock, scratch_errors(self._resources.scratch_dir):
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self._resources.scratch_dir)  # noqa: SIM115
                weakref.finalize(self, self._file.raw.close)
            start: int = self._file.seek(0, os.SEEK_END)
            self._file.writelines(buffers)
            self._file.flush()
        return start

    def read(self, start: int, sizes: list[int]) -> list[Any]:
        """Read back what one `write` wrote."""
        buffers = [np.empty(size, np.uint8) for size in sizes]
        with self._lock:
            self._file.seek(start)
            for buffer in buffers:
                self._file.readinto(buffer)
        return buffers


class Stored(Generic[T]):
    """A value on a shelf; call it to get the value. While in memory, its arrays are never copied."""

    def __init__(self, value: T, shelf: Shelf) -> None:
        arrays: list[pickle.PickleBuffer] = []
        rest = pickle.dumps(value, protocol=5, buffer_callback=arrays.append)
        self._shelf = shelf
        self._buffers = [memoryview(rest), *(array.raw() for array in arrays)]
        self._sizes = [buffer.nbytes for buffer in self._buffers]
        self.nbytes, self.array_bytes = sum(self._sizes), sum(self._sizes[1:])

    def spill(self) -> None:
        """Move to disk."""
        self._start = self._shelf.write(self._buffers)
        self._buffers = []

    def __call__(self) -> T:
        rest, *arrays = self._buffers or self._shelf.read(self._start, self._sizes)
        value: T = pickle.loads(rest, buffers=arrays)
        return value

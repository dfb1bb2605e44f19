"""Values that stay in memory while there is room, and otherwise wait on disk."""

import contextlib
import io
import mmap
import os
import pickle
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np


class SharedFile:
    """Owns an open binary file, and closes it when nothing refers to it any more."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        weakref.finalize(self, file.close)

    def read(self, start: int, size: int) -> np.ndarray:
        """A copy of `size` bytes."""
        if not size:
            return np.empty(0, np.uint8)
        skipped = start % mmap.ALLOCATIONGRANULARITY
        window = mmap.mmap(self.file.fileno(), skipped + size, offset=start - skipped, access=mmap.ACCESS_COPY)
        return np.frombuffer(window, np.uint8, offset=skipped).copy()


class Cursor(io.RawIOBase):
    """A `SharedFile` as an ordinary file with a position of its own."""

    def __init__(self, shared: SharedFile) -> None:
        self._shared, self._position = shared, 0
        self._size = os.fstat(shared.file.fileno()).st_size

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        if origin + offset < 0:
            raise OSError("cannot seek before the start of a file")
        self._position = origin + offset
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = max(self._size - self._position, 0)
        data = self._shared.read(self._position, left if size < 0 else min(size, left))
        self._position += len(data)
        return data.tobytes()


@dataclass(frozen=True)
class Held[T]:
    """A value that is always in memory. Like a `Stored` one, it is called to get the value."""

    value: T

    def __call__(self) -> T:
        return self.value


class Stored[T]:
    """A value in a `SpillStore`; call it to get the value. While in memory, its arrays are never copied."""

    def __init__(self, value: T, store: "SpillStore") -> None:
        arrays: list[pickle.PickleBuffer] = []
        rest = pickle.dumps(value, protocol=5, buffer_callback=arrays.append)
        self._store = store
        self._array: Any = value if isinstance(value, np.ndarray) and arrays else None  # which needs no unpickling
        self._buffers = [memoryview(rest), *(array.raw() for array in arrays)]
        self._sizes = [buffer.nbytes for buffer in self._buffers]
        self.nbytes, self.array_bytes = sum(self._sizes), sum(self._sizes[1:])

    def spill(self) -> None:
        """Move to disk."""
        self._file, self._start = self._store.write(self._buffers)
        self._buffers, self._array = [], None

    def __call__(self) -> T:
        value: T = self._array
        if value is None:
            rest, *arrays = self._buffers or self._read()
            value = pickle.loads(rest, buffers=arrays)
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return Held, (self(),)

    def _read(self) -> Iterator[memoryview]:
        start = self._start
        for size in self._sizes:
            yield self._file.read(start, size).data
            start += size


class Cache:
    """Decides which stored values stay in memory. The oldest leave first: later stages are read more often."""

    def __init__(self) -> None:
        self._entries: deque[tuple[weakref.ref[Stored[Any]], int]] = deque()
        self._lock = threading.Lock()
        self._capacity = self._used = 0

    def resize(self, capacity: int) -> None:
        """Hold at most so many bytes from now on."""
        with self._lock:
            self._entries = deque((reference, size) for reference, size in self._entries if reference())
            self._capacity, self._used = capacity, sum(size for _, size in self._entries)
            self._make_room()

    def admit(self, stored: Stored[Any]) -> None:
        """Take a new value in."""
        with self._lock:
            self._entries.append((weakref.ref(stored), stored.nbytes))
            self._used += stored.nbytes
            self._make_room()

    def _make_room(self) -> None:
        while self._entries and self._used > self._capacity:
            reference, size = self._entries[0]
            if oldest := reference():
                oldest.spill()
            self._entries.popleft()
            self._used -= size


class SpillStore:
    """Where one stage keeps its results: in the cache, else in one nameless file.

    Having no name, the file vanishes with the last of its values or with the process, however that ends.
    """

    def __init__(self, cache: Cache, folder: str | None) -> None:
        self._cache, self._folder = cache, folder
        self._files: dict[int, SharedFile] = {}  # by process: one that was forked must not append to its parent's
        self._lock = threading.Lock()

    def put[T](self, value: T) -> Stored[T]:
        """Keep a value, which must not change afterwards."""
        stored = Stored(value, self)
        self._cache.admit(stored)
        return stored

    def write(self, buffers: list[memoryview]) -> tuple[SharedFile, int]:
        """Append buffers to the file, and return it with the place where they start."""
        with self._lock, _scratch_errors(self._folder):
            if os.getpid() not in self._files:
                self._files[os.getpid()] = SharedFile(tempfile.TemporaryFile(dir=self._folder, buffering=0))  # noqa: SIM115
            shared = self._files[os.getpid()]
            start = shared.file.seek(0, os.SEEK_END)
            with open(shared.file.fileno(), "wb", closefd=False) as buffered:
                buffered.writelines(buffers)
        return shared, start


def prepare_scratch_folder(folder: str) -> None:
    """Make the folder, and raise OSError now if it cannot be written to."""
    with _scratch_errors(folder):
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


@contextlib.contextmanager
def _scratch_errors(folder: str | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = f"the scratch folder {folder}" if folder else "the system's temporary folder"
        problem = f"cannot write to {place} ({error.strerror})"
        advice = "free some space there, choose another scratch_dir or raise memory_limit"
        raise OSError(error.errno, f"{problem}; {advice}") from None

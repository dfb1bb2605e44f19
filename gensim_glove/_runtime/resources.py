"""The threads and the memory that a job may use."""

import copy
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Self

from .files import PathLike, expand
from .machine import available_memory
from .spilling import Cache, SpillStore, prepare_scratch_folder
from .threads import map_in_order

#: The part of the available memory that a job takes unless told otherwise.
DEFAULT_MEMORY_SHARE = 0.6

_THREAD_BYTES = 200 * 10**6  # one stripe of counts in its various forms
_LEAST_SHARED_TOKENS = 150_000  # measured: a shorter text is counted sooner on one thread
_CACHE_SHARE = 0.55  # for the cache and the threads; the rest is for the text being counted


class Resources:
    """Divides a memory limit between threads, the text being counted and a cache of stored values."""

    def __init__(self) -> None:
        """Call `configure` before storing anything."""
        self.threads, self._cache = 1, Cache()
        self._shared_stores: weakref.WeakValueDictionary[Hashable, SpillStore] = weakref.WeakValueDictionary()

    def configure(self, workers: int, limit: int | None, scratch_dir: PathLike | None, reserved: int = 0) -> Self:
        """Follow new settings, leaving `reserved` bytes for the weights and the vocabulary."""
        self.limit = limit or int(DEFAULT_MEMORY_SHARE * available_memory())
        free = max(self.limit - reserved, 0)
        self.threads = int(max(1, min(workers, free // (1.5 * _THREAD_BYTES))))
        self.segment_tokens = min(free // 40, 2**29)  # counting holds 8 bytes a token
        # The system's folder is not looked for until it is needed, since a read-only container may have none.
        self._scratch_dir = expand(scratch_dir) if scratch_dir else None
        if self._scratch_dir:
            prepare_scratch_folder(self._scratch_dir)
        self._cache.resize(int(_CACHE_SHARE * free) - self.threads * _THREAD_BYTES)
        return self

    def map[Item, Result](self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like `map`, on as many threads as memory allows."""
        return map_in_order(function, items, self.threads)

    def on_one_thread(self) -> Self:
        """The same memory, for work that is one task among many."""
        alone = copy.copy(self)
        alone.threads = 1
        return alone

    def for_tokens(self, tokens: int) -> Self:
        """With one thread if a text is so short that others would only get in its way."""
        return self.on_one_thread() if tokens < _LEAST_SHARED_TOKENS else self

    def new_store(self) -> SpillStore:
        """A place for the results of one stage."""
        return SpillStore(self._cache, self._scratch_dir)

    def shared_store(self, name: str) -> SpillStore:
        """One store, and so at most one open file, for all who ask by this name while it holds anything."""
        return self._shared_stores.setdefault((name, self._scratch_dir), self.new_store())

"""Compressed files, each on a thread of its own. One thread could not unpack them fast enough for the others."""

import itertools
import os
import threading
from collections.abc import Callable, Iterator, Sequence

from .._runtime.resources import Resources
from .chunk import Chunk
from .files import Part

_FEWEST_AT_ONCE = 4  # a file's own thread must also split it into words, so with fewer this would not pay


def are_best_side_by_side(parts: Sequence[Part], threads: int) -> bool:
    """Whether they are compressed local files, and none is so large that it would be left running alone."""
    if threads == 1 or len(parts) < 2 or not all(part.is_compressed and os.path.isfile(part.name) for part in parts):
        return False
    sizes = [os.path.getsize(part.name) for part in parts]
    return max(sizes) * min(threads, _FEWEST_AT_ONCE) < 1.25 * sum(sizes)


def side_by_side(
    read: Callable[[Part], Iterator[Chunk]], parts: Sequence[Part], resources: Resources
) -> Iterator[Chunk]:
    """The chunks of all files in order. Those of later files wait in a store."""
    store, is_abandoned = resources.new_store(), threading.Event()

    def read_whole(part: Part) -> list[Callable[[], Chunk]]:
        return [store.put(chunk) for chunk in itertools.takewhile(lambda _: not is_abandoned.is_set(), read(part))]

    try:
        for stored in resources.map(read_whole, parts):
            yield from (chunk() for chunk in stored)
    finally:
        is_abandoned.set()  # after an error or Ctrl-C, no thread goes on through a large file

"""Rounds of cells in the one shape that the graph is compiled for, sent while it computes. This needs no TensorFlow."""

import contextlib
import math
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any

import numpy as np

from ..._runtime.threads import thread_pool
from ..cells import GROUP, Cells
from ..layout import STEP_SCALE, padded

MAX_BATCH = 8192  # groups
MIN_BATCHES = 512  # for each visit to a stripe: a frequent word must not meet too many of its cells in one step

_NUMBERS = GROUP.itemsize // 2  # in a group
_ALIGNMENT = 64  # bytes; TensorFlow copies an array that starts anywhere else


def columns_of(vector_size: int) -> tuple[slice, slice]:
    """Where a row of the host's table has its vector and its scalars, which the graph keeps apart."""
    return slice(vector_size), slice(padded(vector_size), padded(vector_size) + STEP_SCALE + 1)


class Batches:
    """Cuts each round into `count` batches of `size` groups, for a table flattened to (row, value)."""

    def __init__(self, cells: Cells, sides: int) -> None:
        self.cells, partitions = cells, cells.layout.partitions
        self._starts = np.arange(sides * partitions).reshape(sides, partitions) * (cells.layout.blank + 1)
        longest = max(map(cells.groups_in, range(cells.rounds)))
        self.size = max(1, min(longest * partitions // MIN_BATCHES, MAX_BATCH))
        self.count = max(1, math.ceil(longest / self.size))
        self.length = self.size * self.count
        self.round_bytes = self.length * GROUP.itemsize

    def groups(self, number: int, map_: Callable[..., Iterable[Any]] = map) -> np.ndarray:
        """A round's tiles as they are stored, end to end and padded, with a line of uint16 for each group."""
        memory = np.empty(self.round_bytes + _ALIGNMENT, np.uint8)
        memory = memory[-memory.ctypes.data % _ALIGNMENT :][: self.round_bytes]
        *places, rest = np.split(memory, self._ends(number) * GROUP.itemsize)
        list(map_(lambda place, tile: np.copyto(place, tile.groups().view(np.uint8)), places, self.cells.round(number)))

        # Weightless padding points at many rows, because atomic additions to a single row would queue up.
        rest[:], padding = 0, rest.view(GROUP)
        padding["row"] = np.arange(len(padding)) % (self.cells.layout.blank + 1)
        padding["columns"] = padding["row"][:, None]
        return memory.view(np.uint16).reshape(self.length, _NUMBERS)

    def directions(self, number: int, rate: float, salt: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The small arrays of a `graph.Round`."""
        return self.tiles(number), self.shuffle(salt), np.array([rate, self.cells.shrinkage], np.float32)

    def tiles(self, number: int) -> np.ndarray:
        """For each tile of a round: its first group, where its rows and its columns start, and its column partition."""
        rows, columns, _ = map(list, zip(*self.cells.round(number), strict=True))
        row_starts, column_starts = self._starts[list(self.cells.sides(number))]
        return np.array([[0, *self._ends(number)[:-1]], row_starts[rows], column_starts[columns], columns], np.uint32)

    def shuffle(self, salt: int) -> np.ndarray:
        """(stride, offset) such that n * stride + offset, modulo the length of a round, visits each group once."""
        stride = int(self.length * 0.618) + salt % 7  # the golden ratio spreads any run of visits most evenly
        while math.gcd(stride, self.length) > 1:
            stride += 1
        return np.array([stride, salt], np.int64)

    def _ends(self, number: int) -> np.ndarray:
        return np.cumsum([tile.groups.array_bytes // GROUP.itemsize for tile in self.cells.round(number)])


class Uploads[Uploaded]:
    """Rounds go through `prepare`, `send` and `take`, one round ahead. As many as fit in `room` bytes are sent once.

    The host holds only the round on its way, the tiles being read for it, and the driver's copy. A round is as large
    as a packed stripe, so this is within what `Resources` sets aside for a thread that packs one.
    """

    def __init__(self, batches: Batches, to_device: Callable[[np.ndarray], Uploaded], room: int, threads: int) -> None:
        self._batches, self._to_device, self._resident = batches, to_device, room // batches.round_bytes
        self._open = contextlib.ExitStack()
        self._courier, self._copiers = (self._open.enter_context(thread_pool(size)) for size in (1, threads))
        self._prepared: dict[int, Future[np.ndarray]] = {}
        self._sent: dict[int, Future[Uploaded]] = {}

    def prepare(self, number: int) -> None:
        """Start to put a round together on the host, unless that has been done."""
        number = self._unmirrored(number)
        if number not in self._prepared and number not in self._sent:
            self._prepared[number] = self._courier.submit(self._batches.groups, number, self._copiers.map)

    def send(self, number: int) -> None:
        """Return as soon as a round's upload has begun."""
        self.prepare(number := self._unmirrored(number))
        if number in self._sent:
            return
        groups, begun = self._prepared.pop(number).result(), threading.Event()

        def upload() -> Uploaded:
            begun.set()
            return self._to_device(groups)

        self._sent[number] = self._courier.submit(upload)
        begun.wait()

    def take(self, number: int) -> Uploaded:
        """A round's groups, on the device."""
        self.send(number := self._unmirrored(number))
        return (self._sent[number] if number < self._resident else self._sent.pop(number)).result()

    def close(self) -> None:
        """Stop the threads, and drop the rounds."""
        self._open.close()
        self._prepared.clear()
        self._sent.clear()

    def _unmirrored(self, number: int) -> int:
        """A round and its mirror image have the same groups."""
        return number % len(self._batches.cells.tiles)

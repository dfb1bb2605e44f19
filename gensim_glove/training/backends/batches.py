"""Rounds of cells in the one shape that the graph is compiled for. This needs no TensorFlow."""

import math

import numpy as np

from ..._runtime.simd import LANES
from ..cells import DRAWN, Cells, decode

MAX_BATCH = 8192  # groups
MIN_BATCHES = 512  # for each visit to a stripe: a frequent word must not meet too many of its cells in one step

_WIDE_GROUP = np.dtype([("row", "i4"), ("columns", "i4", LANES), ("targets", "f4", LANES), ("weights", "f4", LANES)])


class Batches:
    """Cuts each round into `count` batches of `size` groups, which point into a table flattened to (row, value)."""

    def __init__(self, cells: Cells, table_shape: tuple[int, ...]) -> None:
        sides, partitions, partition_rows, _ = table_shape
        self._cells, self._side_rows = cells, partitions * partition_rows
        self._parts = np.arange(sides * partitions).reshape(sides, partitions)  # numbers each side's partitions
        self._starts = (self._parts * partition_rows).astype(np.int32)
        self.draws = np.concatenate(cells.draws + self._starts[..., None, None])
        longest = max(map(cells.groups_in, range(cells.rounds)))
        self.size = max(1, min(longest * partitions // MIN_BATCHES, MAX_BATCH))
        self.count = math.ceil(longest / self.size)
        self.round_bytes = self.size * self.count * _WIDE_GROUP.itemsize

    def round(self, number: int) -> np.ndarray:
        """A round's groups, padded, as lines of int32. A drawn column is written as -1 - its place in `draws`."""
        groups, end = np.zeros(self.size * self.count, _WIDE_GROUP), 0
        row_side, column_side = self._cells.sides(number)
        for row_partition, column_partition, stored in self._cells.round(number):
            tile = stored()
            part, end = groups[end : end + len(tile)], end + len(tile)
            part["row"] = tile["row"] + self._starts[row_side, row_partition]
            counted = tile["columns"] + self._starts[column_side, column_partition]
            drawn = -1 - self._parts[column_side, column_partition]
            part["columns"] = np.where(tile["columns"] == DRAWN, drawn, counted)
            part["targets"], part["weights"] = decode(tile)
        # Weightless padding points at many rows, because atomic additions to a single row would queue up.
        spread = np.arange(len(groups) - end) % self._side_rows
        groups["row"][end:], groups["columns"][end:] = spread, spread[:, None]
        return groups.view(np.int32).reshape(len(groups), -1)

    def shuffle(self, salt: int) -> np.ndarray:
        """(stride, offset) such that n * stride + offset, modulo the length of a round, visits each group once."""
        length = self.size * self.count
        stride = int(length * 0.618) + salt % 7  # the golden ratio spreads any run of visits most evenly
        while math.gcd(stride, length) > 1:
            stride += 1
        return np.array([stride, salt], np.int64)

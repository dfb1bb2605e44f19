"""Rounds of cells in the one shape that the graph is compiled for. This needs no TensorFlow."""

import math

import numpy as np

from ..cells import DRAWN, GROUP, Cells

MAX_BATCH = 8192  # groups
MIN_BATCHES = 32  # in a round: a frequent word must not meet too many of its cells in one step


class Batches:
    """Cuts each round into `count` batches of `size` groups, which point into a table flattened to (row, value)."""

    def __init__(self, cells: Cells, table_shape: tuple[int, ...]) -> None:
        sides, partitions, partition_rows, _ = table_shape
        self._cells, self._side_rows = cells, partitions * partition_rows
        self._word_starts = np.arange(partitions, dtype=np.int32) * partition_rows
        self._context_starts = self._word_starts + (sides - 1) * self._side_rows
        self.draws = cells.draws + self._context_starts[:, None, None]
        longest = max(map(cells.groups_in, range(cells.rounds)))
        self.size = max(1, min(longest // MIN_BATCHES, MAX_BATCH))
        self.count = math.ceil(longest / self.size)

    def round(self, number: int) -> np.ndarray:
        """A round's groups, padded, as lines of int32. A drawn column is written as -1 - its partition."""
        groups, end = np.zeros(self.size * self.count, GROUP), 0
        for row_partition, column_partition, stored in self._cells.round(number):
            tile = stored()
            part, end = groups[end : end + len(tile)], end + len(tile)
            part.view(np.uint8)[:] = tile.view(np.uint8)
            part["row"] += self._word_starts[row_partition]
            counted = tile["columns"] + self._context_starts[column_partition]
            part["columns"] = np.where(tile["columns"] == DRAWN, -1 - column_partition, counted)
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

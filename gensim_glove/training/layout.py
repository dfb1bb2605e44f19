"""How training divides the words between threads, and the table in which backends hold the parameters.

Word i is row i // partitions of partition i % partitions. Nothing that is saved depends on this.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._runtime.rows import for_blocks, threads_for
from .._runtime.simd import LANES
from .._runtime.threads import map_in_order
from ..parameters import Parameters

MOST_ROWS = 2**16 - 1  # in a partition

_FEWEST_PARTITIONS, _USUAL_PARTITIONS = 4, 16  # fewer than usual shuffle the cells less well
_TILE_CELLS = 40_000  # at least; smaller tiles would leave many lanes empty
_SMALL_TILE_CELLS = 16_000  # is worth it, up to the usual number of partitions

# A row of a table is a vector, zeros up to a multiple of LANES, and then these.
BIAS, VECTOR_SUM, BIAS_SUM, STEP_SCALE = range(4)

_CACHE_LINE = 16  # floats


def padded(vector_size: int) -> int:
    """Where a table row's scalars start."""
    return _round_up(vector_size, LANES)


def row_width(vector_size: int) -> int:
    """Floats in a table row."""
    return _round_up(padded(vector_size) + STEP_SCALE + 1, _CACHE_LINE)


@dataclass(frozen=True)
class Layout:
    """So many words in so many partitions, which is a power of two."""

    words: int
    partitions: int

    @classmethod
    def of(cls, words: int, cells: float) -> Self:
        """As many partitions as so many cells can fill, since tied training has work for half as many threads."""
        partitions = _FEWEST_PARTITIONS
        while True:
            least = _SMALL_TILE_CELLS if partitions < _USUAL_PARTITIONS else _TILE_CELLS
            if cells < (2 * partitions) ** 2 * least and words <= partitions * (MOST_ROWS - 1):
                return cls(words, partitions)
            partitions *= 2

    def for_untied(self) -> "Layout":
        """Untied parameters give as many threads work with half the partitions, whose groups are fuller."""
        half = self.partitions // 2
        has_room = self.words <= half * (MOST_ROWS - 1)
        return Layout(self.words, half) if has_room and self.partitions >= _USUAL_PARTITIONS else self

    @property
    def blank(self) -> int:
        """The last row of each partition, which is no word's. Unused lanes point to it."""
        return _round_up(self.words, self.partitions) // self.partitions

    def to_table(
        self, parameters: Parameters, step_scales: np.ndarray, frozen: np.ndarray | None = None, threads: int = 1
    ) -> np.ndarray:
        """Lay out as (side, partition, row, value), each row on cache lines of its own.

        `step_scales` multiply the steps of each word's vectors. Words marked `frozen` do not move at all.
        """
        sides, words, size = parameters.vectors.shape
        if words != self.words:
            raise ValueError(f"there are parameters for {words} words, but counts for {self.words}")
        scalars = np.empty((sides, words, STEP_SCALE + 1), np.float32)
        scalars[..., :STEP_SCALE], scalars[..., STEP_SCALE] = parameters.scalars, step_scales
        if frozen is not None:
            scalars[:, frozen, STEP_SCALE], scalars[:, frozen, BIAS_SUM] = 0, np.inf
        table, start = _aligned_zeros((sides, self.partitions, self.blank + 1, row_width(size))), padded(size)

        def fill(partition: int) -> None:
            rows = table[:, partition]
            rows[:, -2:, [start + VECTOR_SUM, start + BIAS_SUM]] = 1  # rows without a word must not divide by zero
            self._spread(parameters.vectors, partition, rows[..., :size])
            self._spread(scalars, partition, rows[..., start : start + STEP_SCALE + 1])

        list(map_in_order(fill, range(self.partitions), threads_for(words, threads)))
        return table

    def from_table(
        self, table: np.ndarray, before: Parameters, frozen: np.ndarray | None = None, threads: int = 1
    ) -> Parameters:
        """The parameters in a table that `to_table` made of `before`."""
        size, start = before.vector_size, padded(before.vector_size)
        vectors = np.empty(before.vectors.shape, np.float32)
        scalars = np.empty((*before.biases.shape, STEP_SCALE), np.float32)

        def gather(block: slice) -> None:
            places, partitions = np.divmod(np.arange(*block.indices(self.words)), self.partitions)
            rows = table[:, partitions, places]
            vectors[:, block], scalars[:, block] = rows[..., :size], rows[..., start : start + STEP_SCALE]

        for_blocks(gather, self.words, threads)
        if frozen is not None:
            scalars[:, frozen] = before.scalars[:, frozen]
        return before.with_scalars(vectors, scalars)

    def anchor_table(self, parameters: Parameters) -> np.ndarray | None:
        """The anchors as (partition, row, value), or None."""
        if parameters.anchors is None:
            return None
        table = np.zeros((self.partitions, self.blank + 1, padded(parameters.vector_size)), np.float32)
        for partition, rows in enumerate(table):
            self._spread(parameters.anchors.vectors, partition, rows[:, : parameters.vector_size])
        return table

    def _spread(self, by_word: np.ndarray, partition: int, rows: np.ndarray) -> None:
        """Copy the values of one partition's words into its `rows`."""
        own = by_word[..., partition :: self.partitions, :]
        rows[..., : own.shape[-2], :] = own


def _round_up(number: int, multiple: int) -> int:
    return (number + multiple - 1) // multiple * multiple


def _aligned_zeros(shape: tuple[int, ...]) -> np.ndarray:
    size = np.prod(shape)
    memory = np.zeros(size + _CACHE_LINE, np.float32)
    start = -memory.ctypes.data // memory.itemsize % _CACHE_LINE
    return memory[start : start + size].reshape(shape)

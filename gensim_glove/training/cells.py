"""What a backend trains on.

Cells come in groups of eight from one row, and groups in tiles: tile (s, p) has the rows of stripe s and the columns
of partition p. Rows and columns are numbered within their partition.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._runtime.simd import LANES
from .._runtime.spilling import Stored
from .layout import Layout

GROUP = np.dtype([("row", "i4"), ("columns", "i4", LANES), ("targets", "f4", LANES), ("weights", "f4", LANES)])
DRAWN = -1  # in place of a column: draw one afresh on every visit


class Tile(NamedTuple):
    """Groups, and the partitions that their numbers refer to."""

    row_partition: int
    column_partition: int
    groups: Stored[np.ndarray]


@dataclass(frozen=True)
class Cells:
    """The tiles of a least-squares problem."""

    layout: Layout
    tiles: list[list[Stored[np.ndarray]]]  # GROUP arrays, by stripe and column partition
    draws: np.ndarray  # (partition, n, LANES) random columns; a visit to a group takes the next line
    shrinkage: float
    size: float  # how many cells the whole matrix has

    @property
    def rounds(self) -> int:
        """How many rounds make a pass over the cells."""
        return len(self.tiles)

    def round(self, number: int) -> list[Tile]:
        """Tiles that share no row partition and no column partition."""
        partitions = self.layout.partitions
        shift = number % partitions
        stripes = self.tiles[number - shift : number - shift + partitions]
        return [Tile(row, row ^ shift, stripe[row ^ shift]) for row, stripe in enumerate(stripes)]

    def groups_in(self, number: int) -> int:
        """How many groups a round has."""
        return sum(tile.groups.array_bytes // GROUP.itemsize for tile in self.round(number))

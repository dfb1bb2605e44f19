"""What a backend trains on.

Cells come in groups of eight from one row, and groups in tiles: tile (s, p) has the rows of stripe s and the columns
of partition p. Rows and columns are numbered within their partition. Every number takes 16 bits.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._runtime.simd import LANES, SHORT_FLOAT_SHIFT
from .._runtime.spilling import Stored
from .layout import MOST_ROWS, Layout

GROUP = np.dtype([("row", "u2"), ("columns", "u2", LANES), ("targets", "i2", LANES), ("weights", "u2", LANES)])
DRAWN = MOST_ROWS  # in place of a column: draw one afresh on every visit
TARGET_STEP = 2**-8  # the logarithm of any float32 fits, and a count is kept to 0.2%, as a weight is
TINY = 1e-30  # keeps a divisor above zero in float32


def encode_targets(targets: np.ndarray) -> np.ndarray:
    """As whole numbers of TARGET_STEP."""
    return np.asarray(np.rint(targets / TARGET_STEP), np.int16)


def encode_weights(weights: np.ndarray) -> np.ndarray:
    """As short floats: the 16 bits that follow the sign of a float32, rounded."""
    bits = weights.astype(np.float32, copy=False).view(np.uint32) + np.uint32(2 ** (SHORT_FLOAT_SHIFT - 1))
    return np.asarray(bits >> SHORT_FLOAT_SHIFT, np.uint16)


def decode(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The targets and the weights of groups, as float32."""
    weights = groups["weights"].astype(np.uint32) << SHORT_FLOAT_SHIFT
    return groups["targets"] * np.float32(TARGET_STEP), weights.view(np.float32)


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
    size: float  # how many cells they stand for, before thinning
    mirrored: bool = False  # whether a pass visits each tile twice, the second time with its rows as the contexts

    @property
    def rounds(self) -> int:
        """How many rounds make a pass over the cells."""
        return len(self.tiles) * (2 if self.mirrored else 1)

    @property
    def pairs(self) -> int:
        """How many counted cells and random pairs a pass visits."""
        return LANES * sum(map(self.groups_in, range(self.rounds)))

    def round(self, number: int) -> list[Tile]:
        """Tiles that share no row partition and no column partition."""
        partitions = self.layout.partitions
        shift = number % partitions
        first = (number - shift) % len(self.tiles)
        stripes = self.tiles[first : first + partitions]
        return [Tile(row, row ^ shift, stripe[row ^ shift]) for row, stripe in enumerate(stripes)]

    def sides(self, number: int) -> tuple[int, int]:
        """The sides of the table that hold a round's rows and its columns."""
        return (0, -1) if number < len(self.tiles) else (-1, 0)

    def groups_in(self, number: int) -> int:
        """How many groups a round has."""
        return sum(tile.groups.array_bytes // GROUP.itemsize for tile in self.round(number))

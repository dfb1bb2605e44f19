"""Stage 4: counts -> the cells of the least-squares problem. Only this file knows f and ln.

The loss is the sum over cells of  weight * (w[row] . c[column] + b[row] + b~[column] - target)**2 / 2,
where a count x has target ln x and weight f(x) = min(1, (x / x_max)**exponent).

Cells are packed in groups of eight from one row, and groups in tiles: tile (s, k) has the rows of stripe s
and the columns of class k. Rows and columns are numbered within their class, as id // CLASSES.
"""

import logging
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from .._runtime.compiling import compiled, scramble
from .._runtime.resources import Resources, Shelf, Stored
from .._runtime.simd import LANES
from ..cooccurrence import CLASSES, Counts
from ..settings import Settings

logger = logging.getLogger(__name__)

GROUP = np.dtype([("row", "i4"), ("columns", "i4", LANES), ("targets", "f4", LANES), ("weights", "f4", LANES)])
DRAWN = -1  # in place of a column: draw one afresh on every visit

# docs/recipe.md gives the measurements behind these.
_DRAWS_PER_CELL = 0.4
_UNSEEN_BELOW_MEAN = 2.3  # a random pair's target lies this far under the mean target
_THIN_BELOW_COUNT, _THIN_BELOW_MEAN_WEIGHT = 0.35, 0.65
_THINNING_LEVELS = 1024


@dataclass(frozen=True)
class Cells:
    """What a backend trains on."""

    tiles: list[list[Stored[np.ndarray]]]  # GROUP arrays, by stripe and column class
    draws: np.ndarray  # (class, n, LANES) random columns; a visit to a group takes the next line
    shrinkage: float
    size: float  # how many cells of the matrix the tiles stand for
    row_sums: np.ndarray  # how much the matrix says about each word

    @property
    def rounds(self) -> int:
        """How many rounds make an epoch."""
        return len(self.tiles)

    def groups_in(self, number: int) -> int:
        """How many groups a round has."""
        return sum(tile.array_bytes // GROUP.itemsize for *_, tile in self.round(number))

    def round(self, number: int) -> list[tuple[int, int, Stored[np.ndarray]]]:
        """(row class, column class, tile) for tiles that share no row class and no column class."""
        first, shift = number - number % CLASSES, number % CLASSES
        return [(k, k ^ shift, self.tiles[first + k][k ^ shift]) for k in range(CLASSES)]


def class_size(words: int) -> int:
    """Rows in each class of a weight table. The last is a blank, which unused lanes point to."""
    return -(-words // CLASSES) + 1


def make_cells(counts: Counts, settings: Settings, tied: bool, resources: Resources) -> Cells:
    """Build the tiles. With `tied` weights and symmetric counts, one of X[i, j] and X[j, i] serves for both."""
    words, stripes, seed = len(counts.words), len(counts.stripes), int(settings.seed)
    row_sums, nonzero, sample = _survey(counts, resources)
    if not nonzero:
        raise ValueError(
            "no two words co-occur, so there is nothing to train on; "
            "documents need at least two words that pass min_count, and a matrix needs a count above zero"
        )
    half = tied and counts.symmetric
    size = nonzero / 2 if half else nonzero

    def weigh(logs: np.ndarray) -> np.ndarray:
        return np.exp(np.float32(settings.exponent) * np.minimum(logs - np.float32(np.log(settings.x_max)), 0))

    mean_weight = float(weigh(np.log(sample)).mean())
    lightest, cutoffs = 0.0, np.zeros(_THINNING_LEVELS, np.float32)
    if settings.thinning and settings.exponent:
        # A cell lighter than this is kept with a chance in proportion to its weight, and then weighs this much.
        lightest = min(float(weigh(np.log(_THIN_BELOW_COUNT))), _THIN_BELOW_MEAN_WEIGHT * mean_weight)
        cutoffs[:] = settings.x_max * (lightest * np.linspace(0, 1, _THINNING_LEVELS)) ** (1 / settings.exponent)

    # Random pairs speak for the cells that are zero, so a full matrix has none.
    zeros = max(1 - nonzero / np.count_nonzero(row_sums) ** 2, 0)
    unseen_weight = settings.unseen * zeros * mean_weight * size
    unseen_target = float(np.log(sample).mean()) - _UNSEEN_BELOW_MEAN
    chances = np.sqrt(row_sums) / np.sqrt(row_sums).sum()
    class_chances = np.array([chances[k::CLASSES].sum() for k in range(CLASSES)])
    shelf = Shelf(resources)

    def tile(number: int) -> list[Stored[np.ndarray]]:
        rows = np.arange(number, words, stripes)
        columns, values, sizes = _choose(counts.stripe(number), rows, half, cutoffs, seed)
        targets = np.log(values, out=values)
        weights = np.maximum(weigh(targets), np.float32(lightest))
        shares = np.outer(chances[rows], class_chances) * bool(unseen_weight)
        groups = -(-(sizes + np.ceil(_DRAWS_PER_CELL * size * shares).astype(np.int64)) // LANES)
        spare_weights = unseen_weight * shares / np.maximum(groups * LANES - sizes, 1)
        bounds = np.concatenate([[0], groups.sum(axis=0).cumsum()])
        packed = np.empty(bounds[-1], GROUP)
        _pack(
            rows // CLASSES, columns, targets, weights, sizes, groups, spare_weights, unseen_target,
            class_size(words) - 1, bounds[:-1].copy(), packed,
        )  # fmt: skip
        return [shelf.put(part) for part in np.split(packed, bounds[1:-1])]

    tiles = list(resources.map(tile, range(stripes)))
    logger.info("the matrix has %i words and %i nonzero cells", words, nonzero)
    # More evidence needs less shrinking.
    shrinkage = settings.shrinkage * min((nonzero / 1e7) ** -0.35, 1.5)
    return Cells(tiles, _draws(chances, seed), shrinkage, size, row_sums)


def _survey(counts: Counts, resources: Resources) -> tuple[np.ndarray, int, np.ndarray]:
    """Row sums, the number of nonzero cells, and an evenly spaced sample of their values."""
    stripes, row_sums = len(counts.stripes), np.zeros(len(counts.words))

    def survey(number: int) -> tuple[int, np.ndarray]:
        stripe = counts.stripe(number)
        _sum_rows(stripe.indptr.astype(np.int64), stripe.data, sums := np.zeros(stripe.shape[0]))
        row_sums[number::stripes] = sums
        return stripe.nnz, stripe.data[:: stripe.nnz * stripes // 2**18 + 1].copy()

    sizes, samples = zip(*resources.map(survey, range(stripes)), strict=True)
    return row_sums, sum(sizes), np.concatenate(samples)


@compiled
def _sum_rows(indptr: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(sums)):
        total = 0.0
        for cell in range(indptr[row], indptr[row + 1]):
            total += values[np.uint64(cell)]
        sums[row] = total


def _draws(chances: np.ndarray, seed: int) -> np.ndarray:
    """For each class, its words in proportion to their chances, in random order."""
    random = np.random.default_rng(seed)
    lines = max(class_size(len(chances)), 256)
    draws = np.zeros((CLASSES, lines * LANES), np.int32)
    for k in range(CLASSES):
        edges = chances[k::CLASSES].cumsum()
        if edges.any():
            draws[k] = random.permutation(
                np.searchsorted(edges, edges[-1] * (np.arange(lines * LANES) + 0.5) / lines / LANES)
            )
    return draws.reshape(CLASSES, lines, LANES)


def _choose(
    stripe: csr_matrix, rows: np.ndarray, half: bool, cutoffs: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns and counts of the cells to train on, and how many each row has in each class."""
    columns, values = np.empty(stripe.nnz + 1, np.int32), np.empty(stripe.nnz + 1, np.float32)
    sizes = np.zeros((len(rows), CLASSES), np.int64)
    indptr, indices = stripe.indptr.astype(np.int64), stripe.indices.astype(np.int32, copy=False)
    kept = _filter(indptr, indices, stripe.data, rows, half, cutoffs, seed, columns, values, sizes)
    return columns[:kept], values[:kept], sizes


@compiled
def _filter(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, rows: np.ndarray, half: bool, cutoffs: np.ndarray,
    seed: int, columns: np.ndarray, values: np.ndarray, sizes: np.ndarray,
) -> int:  # fmt: skip
    kept = 0
    for n in range(len(rows)):
        row, first = rows[n], kept
        for cell in range(indptr[n], indptr[n + 1]):
            column, value = indices[np.uint64(cell)], data[np.uint64(cell)]
            # A chequerboard, not a triangle: every word keeps half its cells, and tiles stay alike in size.
            mine = (row == column) | ((row < column) == ((row ^ column) & CLASSES == 0))
            lucky = value > cutoffs[scramble(seed, (row << 32) + column) % np.uint64(_THINNING_LEVELS)]
            columns[np.uint64(kept)], values[np.uint64(kept)] = column, value
            kept += (mine | (not half)) & lucky
        for cell in range(first, kept):
            sizes[n, columns[np.uint64(cell)] & (CLASSES - 1)] += 1
    return kept


@compiled
def _pack(
    rows: np.ndarray, columns: np.ndarray, targets: np.ndarray, weights: np.ndarray, sizes: np.ndarray,
    groups: np.ndarray, spare_weights: np.ndarray, spare_target: float, blank: int, cursors: np.ndarray,
    packed: np.ndarray,
) -> None:  # fmt: skip
    """Deal each row's cells round its groups like cards, so that every group mixes frequent and rare columns."""
    places, lanes = cursors.copy(), cursors.copy()
    cell = np.uint64(0)
    for n in range(len(rows)):
        cells = 0
        for k in range(CLASSES):
            places[k], lanes[k] = cursors[k], 0
            cursors[k] += groups[n, k]
            cells += sizes[n, k]
            spare, spare_weight = DRAWN if spare_weights[n, k] else blank, spare_weights[n, k]
            for place in range(places[k], cursors[k]):
                group = packed[np.uint64(place)]
                group.row = rows[n]
                for lane in range(LANES):
                    group.columns[lane], group.targets[lane], group.weights[lane] = spare, spare_target, spare_weight
        for _ in range(cells):
            column = np.uint64(columns[cell])
            own = column % np.uint64(CLASSES)
            group, at = packed[np.uint64(places[own])], np.uint64(lanes[own])
            group.columns[at] = column // np.uint64(CLASSES)
            group.targets[at], group.weights[at] = targets[cell], weights[cell]
            wraps = places[own] + 1 == cursors[own]
            places[own] += 1 - wraps * groups[n, own]
            lanes[own] += wraps
            cell += np.uint64(1)

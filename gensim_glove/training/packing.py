"""Counts and an objective -> tiles.

Of a symmetric matrix only the lower triangle is packed. A cell's row is then the rarer of its words, so rows fill
their groups, and columns are mostly words that the cache holds.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, vstack

from .._runtime.compiling import compiled
from .._runtime.hashing import scramble
from .._runtime.resources import Resources
from .._runtime.rows import blocks
from .._runtime.simd import LANES, trailing_zeros
from .._runtime.spilling import Stored
from .._runtime.threads import in_background
from ..cooccurrence import Counts
from ..cooccurrence.stripes import stripes_for, with_cells
from .cells import DRAWN, GROUP, Cells, encode_targets, encode_weights
from .layout import Layout
from .objective import THINNING_LEVELS, Objective

_BLOCK = 2**17  # cells
_LEAST_ROUNDS = 16  # in a pass; their order is what shuffles the cells

unsigned = np.uint64  # as an index, it spares Numba's test for negative ones


class _StripeArrays(NamedTuple):
    rows: np.ndarray  # the word of each
    indptr: np.ndarray
    columns: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, matrix: csr_matrix) -> "_StripeArrays":
        return cls(rows, matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data)


class _Chosen(NamedTuple):
    """The cells of a stripe that are trained on, row after row."""

    columns: np.ndarray
    counts: np.ndarray
    sizes: np.ndarray  # how many each row has in each partition


class _Spares(NamedTuple):
    """What goes into the lanes that counted cells leave free: random pairs, or else blanks."""

    weights: np.ndarray  # by row and partition
    target: int
    blank: int


def pack_cells(
    counts: Counts, objective: Objective, layout: Layout, resources: Resources, chances: np.ndarray | None = None
) -> Cells:
    """The tiles of all cells; or of a sample, in which a cell has the greater of its two words' `chances`."""
    mirrored = counts.symmetric and not objective.halved
    stored_cells = objective.size / 2 if mirrored else objective.size
    # Counting chose its stripes before it knew how many cells there were, and small tiles make poor use of the cache.
    stripes = max(min(len(counts.stripes), stripes_for(stored_cells)), layout.partitions, _LEAST_ROUNDS)
    store = resources.new_store()
    pairs, seed = objective.random_pairs, objective.seed
    column_chances = np.array([pairs.chances[p :: layout.partitions].sum() for p in range(layout.partitions)])
    row_chances = pairs.chances / 2 if mirrored else pairs.chances
    if chances is not None:  # a word would meet half of its random pairs in the rows of others
        row_chances = row_chances * np.minimum(chances * (2 if counts.symmetric else 1), 1 + chances)
    on_diagonal = objective.on_diagonal / (2 if mirrored else 1)  # it is its own mirror image
    spare_target = int(encode_targets(np.array(pairs.target)))

    all_cells, sampled_cells = np.zeros((2, stripes))

    def pack_stripe(number: int) -> list[Stored[np.ndarray]]:
        rows, stripe = _rows_and_cells(counts, number, stripes)
        all_cells[number] = stripe.nnz
        if chances is not None:
            stripe = _sample(rows, stripe, chances, seed ^ counts.origin.tokens)
        sampled_cells[number] = stripe.nnz
        columns, values, sizes = _choose(rows, stripe, objective.thinning.cutoffs, seed, layout)
        del stripe
        is_diagonal = columns == rows.repeat(sizes.sum(axis=1)) if on_diagonal != 1 else None
        cells = columns, *_targets_and_weights(values, is_diagonal, on_diagonal, objective)

        shares = np.outer(row_chances[rows], column_chances)
        lanes = sizes + np.ceil(pairs.number * shares).astype(np.int64)
        groups = (lanes + LANES - 1) // LANES
        spare_weights = pairs.weight * shares / np.maximum(groups * LANES - sizes, 1)

        bounds = np.concatenate([[0], groups.sum(axis=0).cumsum()])
        packed = np.empty(bounds[-1], GROUP)
        spares = _Spares(encode_weights(spare_weights), spare_target, layout.blank)
        _deal(rows // layout.partitions, cells, sizes, groups, spares, np.tile(bounds[:-1], (3, 1)), packed)
        return [store.put(tile) for tile in np.split(packed, bounds[1:-1])]

    with in_background(lambda: _draws(pairs.chances, seed, layout), resources.threads) as draws:
        tiles = list(resources.map(pack_stripe, range(stripes)))
        size = max(objective.size * (sampled_cells.sum() / all_cells.sum()), 1)
        return Cells(layout, tiles, draws(), objective.shrinkage, size, mirrored)


def _rows_and_cells(counts: Counts, number: int, of: int) -> tuple[np.ndarray, csr_matrix]:
    """One of so many stripes. If the counts have more, its rows are those of several, one after another."""
    parts = max(len(counts.stripes), of)
    rows = np.concatenate([np.arange(part, len(counts.words), parts) for part in range(number, parts, of)])
    cells = [counts.stripe(part, parts) for part in range(number, parts, of)]
    return rows, cells[0] if len(cells) == 1 else vstack(cells, "csr")


def _targets_and_weights(
    counts: np.ndarray, is_diagonal: np.ndarray | None, on_diagonal: float, objective: Objective
) -> tuple[np.ndarray, np.ndarray]:
    """In 16 bits, and so many at a time that the steps between stay in the cache."""
    all_targets, all_weights = np.empty(len(counts), np.int16), np.empty(len(counts), np.uint16)
    for block in blocks(len(counts), _BLOCK):
        targets, weights = objective.targets_and_weights(counts[block])
        if is_diagonal is not None:
            weights[is_diagonal[block]] *= on_diagonal
        all_targets[block], all_weights[block] = encode_targets(targets), encode_weights(weights)
    return all_targets, all_weights


def _draws(chances: np.ndarray, seed: int, layout: Layout) -> np.ndarray:
    """For each partition, its words in proportion to their chances, in random order."""
    random = np.random.default_rng(seed)
    lines = max(layout.blank + 1, 256)
    draws = np.zeros((layout.partitions, lines * LANES), np.uint16)
    for partition in range(layout.partitions):
        edges = chances[partition :: layout.partitions].cumsum()
        if edges.any():
            shares = np.diff(np.rint(edges / edges[-1] * lines * LANES).astype(np.int64), prepend=0)
            draws[partition] = random.permutation(np.arange(len(edges), dtype=np.uint16).repeat(shares))
    return draws.reshape(layout.partitions, lines, LANES)


def _sample(rows: np.ndarray, matrix: csr_matrix, chances: np.ndarray, seed: int) -> csr_matrix:
    is_kept = np.empty(matrix.nnz, bool)
    _draw_cells(_StripeArrays.of(rows, matrix), (chances * 2**16).astype(np.uint32), seed, is_kept)
    return with_cells(matrix, is_kept)


@compiled
def _draw_cells(stripe: _StripeArrays, levels: np.ndarray, seed: int, is_kept: np.ndarray) -> None:
    rows, indptr, columns, _ = stripe
    for n, row in enumerate(rows):
        for cell in range(indptr[n], indptr[n + 1]):
            column = columns[unsigned(cell)]
            draw = np.uint32(scramble(seed, (row << 32) + column) >> unsigned(48))
            is_kept[unsigned(cell)] = draw < max(levels[row], levels[unsigned(column)])


def _choose(rows: np.ndarray, matrix: csr_matrix, cutoffs: np.ndarray, seed: int, layout: Layout) -> _Chosen:
    room = matrix.nnz + 1
    out = _Chosen(np.empty(room, np.int32), np.empty(room, np.float32), np.zeros((len(rows), layout.partitions), int))
    kept = _filter(_StripeArrays.of(rows, matrix), cutoffs, seed, out)
    return _Chosen(out.columns[:kept], out.counts[:kept], out.sizes)


@compiled
def _filter(stripe: _StripeArrays, cutoffs: np.ndarray, seed: int, out: _Chosen) -> int:
    """Copy the cells that thinning leaves, and return how many. No branch depends on a cell."""
    rows, indptr, all_columns, all_counts = stripe
    columns, counts, sizes = out
    partitions, kept = sizes.shape[1], 0
    for n in range(len(rows)):
        row, first = rows[n], kept
        for cell in range(indptr[n], indptr[n + 1]):
            column, count = all_columns[unsigned(cell)], all_counts[unsigned(cell)]
            survives = count > cutoffs[scramble(seed, (row << 32) + column) % unsigned(THINNING_LEVELS)]
            columns[unsigned(kept)], counts[unsigned(kept)] = column, count
            kept += 1 if survives else 0
        for cell in range(first, kept):
            sizes[n, columns[unsigned(cell)] & (partitions - 1)] += 1
    return kept


@compiled
def _deal(
    rows: np.ndarray,
    cells: tuple[np.ndarray, np.ndarray, np.ndarray],
    sizes: np.ndarray,
    groups: np.ndarray,
    spares: _Spares,
    cursors: np.ndarray,
    packed: np.ndarray,
) -> None:
    """Deal each row's cells round its groups like cards, so that every group mixes frequent and rare columns.

    `cursors` has, for each partition, where its groups so far end in `packed`; and room for its next group and lane.
    """
    columns, targets, weights = cells
    spare_weights, spare_target, blank = spares
    ends, places, lanes = cursors[0], cursors[1], cursors[2]
    partitions = len(ends)
    mask, shift = unsigned(partitions - 1), trailing_zeros(unsigned(partitions))
    cell = unsigned(0)
    for n in range(len(rows)):
        size = 0
        for partition in range(partitions):
            places[partition], lanes[partition] = ends[partition], 0
            ends[partition] += groups[n, partition]
            size += sizes[n, partition]
            spare_weight = spare_weights[n, partition]
            spare = DRAWN if spare_weight else blank
            for place in range(places[partition], ends[partition]):
                group = packed[unsigned(place)]
                group.row = rows[n]
                for lane in range(LANES):
                    group.columns[lane], group.targets[lane], group.weights[lane] = spare, spare_target, spare_weight

        for _ in range(size):
            column = unsigned(columns[cell])
            own = column & mask
            group, at = packed[unsigned(places[own])], unsigned(lanes[own])
            group.columns[at], group.targets[at], group.weights[at] = column >> shift, targets[cell], weights[cell]
            laps = 1 if places[own] + 1 == ends[own] else 0
            places[own] += 1 - laps * groups[n, own]
            lanes[own] += laps
            cell += unsigned(1)

"""Counts and an objective -> tiles.

Of a symmetric matrix only the lower triangle is packed. A cell's row is then the rarer of its words, so rows fill
their groups, and columns are mostly words that the cache holds.
"""

import numpy as np
from scipy.sparse import csr_matrix, vstack

from .._runtime.resources import Resources
from .._runtime.rows import blocks
from .._runtime.simd import LANES
from .._runtime.spilling import Stored
from .._runtime.threads import in_background
from ..cooccurrence import Counts
from ..cooccurrence.stripes import stripes_for, with_cells
from .cells import GROUP, Cells, encode_targets, encode_weights
from .dealing import Spares, choose, deal, sampled
from .layout import Layout
from .objective import Objective

_BLOCK = 2**17  # cells
_LEAST_ROUNDS = 16  # in a pass; their order is what shuffles the cells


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
            stripe = with_cells(stripe, sampled(rows, stripe, chances, seed ^ counts.origin.tokens))
        sampled_cells[number] = stripe.nnz
        columns, values, sizes = choose(rows, stripe, objective.thinning.cutoffs, seed, layout)
        del stripe
        is_diagonal = columns == rows.repeat(sizes.sum(axis=1)) if on_diagonal != 1 else None
        cells = columns, *_targets_and_weights(values, is_diagonal, on_diagonal, objective)

        shares = np.outer(row_chances[rows], column_chances)
        lanes = sizes + np.ceil(pairs.number * shares).astype(np.int64)
        groups = (lanes + LANES - 1) // LANES
        spare_weights = pairs.weight * shares / np.maximum(groups * LANES - sizes, 1)

        bounds = np.concatenate([[0], groups.sum(axis=0).cumsum()])
        packed = np.empty(bounds[-1], GROUP)
        spares = Spares(encode_weights(spare_weights), spare_target, layout.blank)
        deal(rows // layout.partitions, cells, sizes, groups, spares, np.tile(bounds[:-1], (3, 1)), packed)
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

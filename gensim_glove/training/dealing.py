"""The compiled loops of `packing`: choosing a stripe's cells, and dealing them into groups."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from .._runtime.compiling import compiled
from .._runtime.hashing import scramble
from .._runtime.simd import LANES, trailing_zeros
from .cells import DRAWN
from .layout import Layout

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


class Spares(NamedTuple):
    """What goes into the lanes that counted cells leave free: random pairs, or else blanks."""

    weights: np.ndarray  # by row and partition
    target: int
    blank: int


def sampled(rows: np.ndarray, matrix: csr_matrix, chances: np.ndarray, seed: int) -> np.ndarray:
    """Marks each cell with the greater of its two words' chances."""
    is_kept = np.empty(matrix.nnz, bool)
    _draw_cells(_StripeArrays.of(rows, matrix), (chances * 2**16).astype(np.uint32), seed, is_kept)
    return is_kept


@compiled
def _draw_cells(stripe: _StripeArrays, levels: np.ndarray, seed: int, is_kept: np.ndarray) -> None:
    rows, indptr, columns, _ = stripe
    for n, row in enumerate(rows):
        for cell in range(indptr[n], indptr[n + 1]):
            column = columns[unsigned(cell)]
            draw = np.uint32(scramble(seed, (row << 32) + column) >> unsigned(48))
            is_kept[unsigned(cell)] = draw < max(levels[row], levels[unsigned(column)])


def choose(rows: np.ndarray, matrix: csr_matrix, cutoffs: np.ndarray, seed: int, layout: Layout) -> _Chosen:
    """The cells that thinning leaves. The number of `cutoffs` is a power of two."""
    room = matrix.nnz + 1
    out = _Chosen(np.empty(room, np.int32), np.empty(room, np.float32), np.zeros((len(rows), layout.partitions), int))
    kept = filter_cells(_StripeArrays.of(rows, matrix), cutoffs, seed, out)
    return _Chosen(out.columns[:kept], out.counts[:kept], out.sizes)


@compiled
def filter_cells(stripe: _StripeArrays, cutoffs: np.ndarray, seed: int, out: _Chosen) -> int:
    """Return how many were copied. No branch depends on a cell."""
    rows, indptr, all_columns, all_counts = stripe
    columns, counts, sizes = out
    partitions, kept = sizes.shape[1], 0
    for n in range(len(rows)):
        row, first = rows[n], kept
        for cell in range(indptr[n], indptr[n + 1]):
            column, count = all_columns[unsigned(cell)], all_counts[unsigned(cell)]
            survives = count > cutoffs[scramble(seed, (row << 32) + column) & unsigned(len(cutoffs) - 1)]
            columns[unsigned(kept)], counts[unsigned(kept)] = column, count
            kept += 1 if survives else 0
        for cell in range(first, kept):
            sizes[n, columns[unsigned(cell)] & (partitions - 1)] += 1
    return kept


@compiled
def deal(
    rows: np.ndarray,
    cells: tuple[np.ndarray, np.ndarray, np.ndarray],
    sizes: np.ndarray,
    groups: np.ndarray,
    spares: Spares,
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

"""The compiled loops that count.

A row is counted by visiting each occurrence of its word and adding the neighbours into a dense row. Indices are cast
to unsigned throughout, which spares Numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.compiling import compiled, inlined
from .._runtime.simd import prefetch, trailing_zeros
from ..corpus.chunk import END
from .index import OPENS_PASSAGE

unsigned = np.uint64


class Occurrences(NamedTuple):
    """Where the words of some rows are: row n has `entries[begins[n]:ends[n]]`."""

    entries: np.ndarray  # of an `Index`
    begins: np.ndarray
    ends: np.ndarray
    widths: np.ndarray  # how many columns each row has: in a triangle, up to its diagonal


class Window(NamedTuple):
    """Which pairs count, and how much."""

    weights: np.ndarray  # by distance - 1: what every pair adds, and what the closest of its kind in a passage adds too
    symmetric: bool
    carried: int  # pairs wholly before this position belong to the previous segment


class CsrArrays(NamedTuple):
    """The arrays of a CSR matrix."""

    indptr: np.ndarray
    columns: np.ndarray
    sums: np.ndarray


class Scratch(NamedTuple):
    """Working space for one row, which `count_rows` leaves as it found it."""

    dense: np.ndarray  # for each column its sum; and its best second weight so far, under the bits of its passage
    touched: np.ndarray  # the columns that are nonzero
    fine: np.ndarray  # a bit for each column
    coarse: np.ndarray  # a bit for each 64 columns
    near: np.ndarray  # the column and the gap of each neighbour of one occurrence


def scratch_for(columns: int, window: int) -> Scratch:
    """Working space for rows of so many columns, and a spare one."""
    bitmaps = np.zeros(columns // 64 + 1, np.uint64), np.zeros(columns // 64**2 + 1, np.uint64)
    near = np.empty((2 * window + 1, 2), np.uint32)
    return Scratch(np.zeros((columns + 1, 2), np.int64), np.empty(columns + 1, np.uint32), *bitmaps, near)


@compiled
def count_rows(
    ids: np.ndarray, occurrences: Occurrences, window: Window, earlier: CsrArrays, scratch: Scratch, out: CsrArrays
) -> bool:
    """Fill `out` with the rows of `occurrences`, plus the stacked `earlier` matrices. False if a sum overflows."""
    entries, begins, ends, widths = occurrences
    weights, symmetric, carried = window
    dense, touched, _, _, near = scratch
    for row in range(len(begins)):
        found, signs = _add_earlier(earlier, row, dense, touched)
        width, passage = unsigned(widths[row]), 0
        for occurrence in range(begins[row], ends[row]):
            soon = np.int64(ids.ctypes.data) + 4 * (entries[min(occurrence + 8, len(entries) - 1)] % OPENS_PASSAGE)
            prefetch(soon - 36)
            prefetch(soon + 36)
            position = entries[occurrence] % OPENS_PASSAGE
            passage += entries[occurrence] & OPENS_PASSAGE
            listed = unsigned(0)
            for side in range(2 if symmetric and position >= carried else 1):
                direction = 1 - 2 * side
                for gap in range(max(carried - position - 1, 0), len(weights)):
                    neighbour = ids[unsigned(position + direction * (gap + 1))]
                    if neighbour == END:
                        break
                    column = unsigned(np.uint32(neighbour))
                    near[listed, 0], near[listed, 1] = column, gap  # written anyway: a branch could not be predicted
                    listed += unsigned(1 if column < width else 0)

            for n in range(listed):
                column, every, closest = unsigned(near[n, 0]), weights[near[n, 1], 0], weights[near[n, 1], 1]
                touched[found] = column
                found += unsigned(1 if dense[column, 0] == 0 else 0)
                best = max(dense[column, 1], passage)
                dense[column, 1] = better = max(best, passage + closest)
                dense[column, 0] = total = dense[column, 0] + every + better - best
                signs |= total
            if signs < 0:
                break
        if signs < 0:
            return False
        _emit(scratch, found, out, row)
    return True


@compiled
def count_bigrams(occurrences: Occurrences, unit: int, earlier: CsrArrays, scratch: Scratch, out: CsrArrays) -> bool:
    """Like `count_rows`, for entries that are neighbours' columns. Each adds `unit`."""
    entries, begins, ends, widths = occurrences
    dense, touched, _, _, _ = scratch
    for row in range(len(begins)):
        found, signs = _add_earlier(earlier, row, dense, touched)
        spare = unsigned(widths[row])
        dense[spare, 0] = 1  # so that it never seems newly touched
        for both in entries[begins[row] : ends[row]]:
            for side in range(2):
                column = unsigned(both >> 16 * side & 0xFFFF)
                touched[found] = column
                found += unsigned(1 if dense[column, 0] == 0 else 0)
                dense[column, 0] += unit
                signs |= dense[column, 0]
        if signs < 0:
            return False
        _emit(scratch, found, out, row)
    return True


@inlined
def _add_earlier(earlier: CsrArrays, row: int, dense: np.ndarray, touched: np.ndarray) -> tuple[np.uint64, int]:
    """Start the dense row. Return how many columns it has, and a number that is negative if a sum overflowed."""
    indptrs, columns, sums = earlier
    found, signs = unsigned(0), 0
    for part in range(len(indptrs)):
        for cell in range(indptrs[part, row], indptrs[part, row + 1]):
            column = unsigned(columns[unsigned(cell)])
            touched[found] = column
            found += unsigned(1 if dense[column, 0] == 0 else 0)
            dense[column, 0] += sums[unsigned(cell)]
            signs |= dense[column, 0]
    return found, signs


@inlined
def _emit(scratch: Scratch, found: np.uint64, out: CsrArrays, row: int) -> None:
    """Move the dense row into `out`. Reading its columns back from two bitmaps sorts them."""
    dense, touched, fine, coarse, _ = scratch
    indptr, columns, sums = out
    one, size = unsigned(1), unsigned(indptr[row])
    for n in range(found):
        column = unsigned(touched[n])
        block = column // unsigned(64)
        fine[block] |= one << (column % unsigned(64))
        coarse[block // unsigned(64)] |= one << (block % unsigned(64))
    for region in range(len(coarse)):
        while coarse[region]:
            block = unsigned(64 * region) + trailing_zeros(coarse[region])
            coarse[region] &= coarse[region] - one
            bits, fine[block] = fine[block], 0
            while bits:
                column = unsigned(64) * block + trailing_zeros(bits)
                bits &= bits - one
                columns[size], sums[size] = column, dense[column, 0]
                dense[column, 0] = dense[column, 1] = 0
                size += one
    indptr[row + 1] = size

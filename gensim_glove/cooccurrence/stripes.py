"""Stripes, the pieces in which a matrix is counted, stored and merged, so that it is never in memory whole.

Of n stripes, stripe s holds rows s, s + n, s + 2n, ... Frequent words come first, so all stripes are alike in size.
Those of a symmetric matrix hold only its lower `triangle`.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_matrix

from .._runtime.spilling import Held

#: Gives a stripe, from memory or from disk.
type Stripe = Callable[[], csr_matrix]

_STRIPE_CELLS = 6 * 10**6  # about what fits in the memory that `Resources` gives a thread
_TOO_FEW_TO_SHARE = 2**17  # cells; in a loop over small batches, each stripe costs more than its counting
_FEWEST, _MOST = 16, 4096  # work for 16 threads; and room for 25 billion cells

#: Values, rows and columns.
type Triples = tuple[np.ndarray, ...]


def stripes_for(cells: float) -> int:
    """How many stripes to use for about so many cells: a power of two, so that any two matrices line up."""
    if cells < _TOO_FEW_TO_SHARE:
        return 1
    return int(min(2 ** math.ceil(math.log2(max(cells / _STRIPE_CELLS, _FEWEST))), _MOST))


def stripe_shape(shape: tuple[int, int], number: int, stripes: int) -> tuple[int, int]:
    """The shape of one stripe of a matrix."""
    return len(range(number, shape[0], stripes)), shape[1]


def padded_to(stripe: csr_matrix, shape: tuple[int, int]) -> csr_matrix:
    """A stripe with empty rows and columns for the words that were added after it was counted."""
    if stripe.shape == shape:
        return stripe
    indptr = np.pad(stripe.indptr, (0, shape[0] - stripe.shape[0]), mode="edge")
    return csr_matrix((stripe.data, stripe.indices, indptr), shape=shape)


def cut_into_stripes(matrix: csr_matrix, symmetric: bool) -> list[Stripe]:
    """The stripes of a whole matrix that is in memory."""
    step = stripes_for(matrix.nnz)
    stripes = (matrix[number::step] for number in range(step))
    return [Held(lower(stripe, number, step) if symmetric else stripe) for number, stripe in enumerate(stripes)]


def interleave(stripes: Sequence[Stripe], shape: tuple[int, int]) -> csr_matrix:
    """All the stripes as one matrix."""
    step = len(stripes)
    indptr = np.zeros(shape[0] + 1, np.int64)
    for number, read in enumerate(stripes):
        indptr[1 + number :: step] = np.diff(read().indptr)
    indptr = indptr.cumsum()
    data, indices = np.empty(indptr[-1], np.float32), np.empty(indptr[-1], np.int32)
    for number, read in enumerate(stripes):
        stripe = read()
        shifts = indptr[number : shape[0] : step] - stripe.indptr[:-1]
        places = np.arange(stripe.nnz) + shifts.repeat(np.diff(stripe.indptr))
        data[places], indices[places] = stripe.data, stripe.indices
    return csr_matrix((data, indices, indptr), shape=shape)


def check_stripe_count(stripes: int) -> None:
    """Raise ValueError unless a matrix can have so many stripes."""
    if not isinstance(stripes, int) or not 1 <= stripes <= _MOST or stripes & (stripes - 1):
        raise ValueError(f"a matrix cannot have {stripes!r} stripes")


def checked_stripe(data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, shape: tuple[int, int]) -> csr_matrix:
    """A stripe from arrays that a file held. Raises ValueError for any that a kernel could not take."""
    check_structure(data, indices, indptr, shape)
    if data.dtype != np.float32 or not (data.min(initial=1) > 0 and data.max(initial=1) < np.inf):
        raise ValueError("its counts are not all positive and finite")
    return csr_matrix((data, indices, indptr), shape=shape)


def check_structure(data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, shape: tuple[int, int]) -> None:
    """Raise ValueError unless these arrays are a CSR matrix. Neither SciPy's loops nor ours check bounds."""
    if any(array.ndim != 1 or array.dtype.kind != "i" for array in (indices, indptr)) or data.ndim == 0:
        raise ValueError("its indices are not lists of integers")
    if len(indptr) != shape[0] + 1 or indptr[0] != 0 or (indptr[1:] < indptr[:-1]).any():
        raise ValueError(f"its indptr does not mark the starts of {shape[0]} rows")
    if not indptr[-1] <= len(indices) == len(data):
        raise ValueError("its indptr, indices and data differ in length")
    if len(indices) and not 0 <= indices.min() <= indices.max() < shape[1]:
        raise ValueError(f"it has indices from {indices.min()} to {indices.max()}, but only {shape[1]} columns")


def lower(stripe: csr_matrix, number: int, stripes: int) -> csr_matrix:
    """The part of a stripe that is in the triangle."""
    rows = np.arange(stripe.shape[0], dtype=np.int32) * stripes + number
    return with_cells(stripe, stripe.indices <= rows.repeat(np.diff(stripe.indptr)))


def with_cells(matrix: csr_matrix, is_kept: np.ndarray) -> csr_matrix:
    """A copy with only the marked ones of the stored cells."""
    kept = np.flatnonzero(is_kept)
    return csr_matrix((matrix.data[kept], matrix.indices[kept], np.searchsorted(kept, matrix.indptr)), matrix.shape)


def unfolded(triangle: csr_matrix) -> csr_matrix:
    """The whole matrix."""
    mirror = triangle.T.tocsr()
    mirror.data[mirror.indptr[np.flatnonzero(triangle.diagonal())]] = 0  # the diagonal starts the mirror's rows
    return triangle + mirror


def share_of_rows(stripe: csr_matrix, number: int, stripes: int, wanted: np.ndarray, is_triangle: bool) -> Triples:
    """The cells that a stripe has of the `wanted` rows of the whole matrix, numbered by their places in `wanted`."""
    parts = [(np.empty(0, np.float32), np.empty(0, np.int64), np.empty(0, np.int64))]
    for place in np.flatnonzero(wanted % stripes == number):
        own = slice(*stripe.indptr[wanted[place] // stripes :][:2])
        parts.append((stripe.data[own], np.full(own.stop - own.start, place), stripe.indices[own]))
    if is_triangle:
        places = np.full(stripe.shape[1], -1, np.int16)
        places[wanted] = range(len(wanted))
        cells = np.flatnonzero(places.take(stripe.indices) >= 0)
        rows = (np.searchsorted(stripe.indptr, cells, side="right") - 1) * stripes + number
        cells, rows = (array[rows > stripe.indices[cells]] for array in (cells, rows))
        parts.append((stripe.data[cells], places[stripe.indices[cells]], rows))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))

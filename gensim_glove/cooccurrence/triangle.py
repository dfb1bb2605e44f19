"""Symmetric counts are kept as their lower triangle, diagonal included. This cuts it out, and restores the rest."""

import numpy as np
from scipy.sparse import csr_matrix

#: Values, rows and columns.
type Triples = tuple[np.ndarray, ...]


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

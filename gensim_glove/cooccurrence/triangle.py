"""Symmetric counts are kept as their lower triangle, diagonal included. This cuts it out, and restores the rest."""

import numpy as np
from scipy.sparse import coo_matrix, csr_matrix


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


def share_of_rows(stripe: csr_matrix, number: int, stripes: int, wanted: np.ndarray, is_triangle: bool) -> coo_matrix:
    """The cells that a stripe has of the `wanted` rows of the whole matrix."""
    places = np.flatnonzero(wanted % stripes == number)
    own = stripe[wanted[places] // stripes].tocoo()
    parts = [(own.data, places[own.row], own.col)]
    if is_triangle:
        mirror = stripe[:, wanted].tocoo()
        columns = mirror.row * stripes + number
        is_above = columns > wanted[mirror.col]
        parts.append((mirror.data[is_above], mirror.col[is_above], columns[is_above]))
    values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    return coo_matrix((values, (rows, columns)), (len(wanted), stripe.shape[1]))

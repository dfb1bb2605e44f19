"""Checking a matrix that a user supplies."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import coo_matrix, csr_matrix, issparse

from ..corpus.tokens import Token
from .stripes import check_structure


def checked_matrix(matrix: Any, rows: Sequence[Token], columns: Sequence[Token]) -> csr_matrix:
    """A float32 copy of a sparse or dense matrix, with sorted, distinct, positive cells."""
    _check_labels(matrix, rows, columns)
    matrix = matrix if issparse(matrix) else np.asarray(matrix)
    if matrix.ndim != 2 or (rows is columns and matrix.shape[0] != matrix.shape[1]):
        raise ValueError(f"the matrix must be square, with a row and a column a word; got shape {matrix.shape}")
    for size, keys, axis in zip(matrix.shape, (rows, columns), ("row", "column"), strict=True):
        if len(keys) != size:
            raise ValueError(f"the matrix has {size} {axis}s but there are {len(keys)} keys; give one a {axis}")
    if matrix.dtype.kind not in "biuf":
        raise TypeError(f"the matrix must hold real numbers, got {matrix.dtype}")
    if issparse(matrix):
        matrix = _well_formed(matrix)

    with np.errstate(over="ignore", under="ignore"):
        result = csr_matrix(matrix.astype(np.float32))
    result.sum_duplicates()
    result.eliminate_zeros()
    if len(bad := np.flatnonzero(~np.isfinite(result.data) | (result.data < 0))):
        row, column = np.searchsorted(result.indptr, bad[0], side="right") - 1, result.indices[bad[0]]
        raise ValueError(
            f"counts must be non-negative and finite (under 3e38), got {result.data[bad[0]]} for "
            f"{rows[row]!r} and {columns[column]!r}; pass raw counts, not their logarithms or PMI"
        )
    if matrix.dtype.itemsize > 4 and matrix.dtype.kind == "f" and 0 < matrix.max() < 1e-30:
        raise ValueError(
            f"the largest count is {matrix.max()}, too small for float32; multiply the matrix by a constant"
        )
    return result


def _check_labels(matrix: Any, rows: Sequence[Token], columns: Sequence[Token]) -> None:
    """A DataFrame names its rows and columns, and must not contradict the keys."""
    if hasattr(matrix, "columns") and hasattr(matrix, "index"):
        for labels, keys in (list(matrix.index), rows), (list(matrix.columns), columns):
            if set(labels) == set(keys) and labels != list(keys):
                raise ValueError("the table's labels are not in the order of keys; pass table.loc[keys, keys]")


def _well_formed(matrix: Any) -> Any:
    """SciPy builds a matrix without looking at its indices, and then crashes when it converts one."""
    try:
        if matrix.format in ("csr", "csc", "bsr"):
            shape = matrix.shape[::-1] if matrix.format == "csc" else matrix.shape
            block = getattr(matrix, "blocksize", (1, 1))
            check_structure(matrix.data, matrix.indices, matrix.indptr, (shape[0] // block[0], shape[1] // block[1]))
            return matrix
        listed = matrix.tocoo()
        return coo_matrix((listed.data, (listed.row, listed.col)), shape=matrix.shape)
    except ValueError as error:
        raise ValueError(f"the sparse matrix is malformed: {error}; check the arrays it was built from") from None

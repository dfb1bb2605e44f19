"""A sparse matrix times vectors, on threads. SciPy's product is several times slower, and has one thread."""

import numpy as np
from scipy.sparse import csr_matrix

from .._runtime.compiling import compiled
from .._runtime.rows import for_blocks
from .._runtime.simd import add_multiple, prefetch_row, row_address

_TASK_CELLS = 2**15  # for a thread at a time


def product(matrix: csr_matrix, vectors: np.ndarray, threads: int, origin: np.ndarray | None = None) -> np.ndarray:
    """`matrix @ (vectors - origin)`, for float32."""
    result = np.zeros((matrix.shape[0], vectors.shape[1]), np.float32)
    add_product(result, matrix, vectors, threads, origin)
    return result


def add_product(
    out: np.ndarray, matrix: csr_matrix, vectors: np.ndarray, threads: int, origin: np.ndarray | None = None
) -> None:
    """Add the `product` to `out`. Each row is summed in its own order, so the tasks' size changes nothing."""
    vectors = np.ascontiguousarray(vectors, np.float32)
    origin = np.zeros(vectors.shape[1], np.float32) if origin is None else origin
    indptr, columns = matrix.indptr.astype(np.int64), np.require(matrix.indices, np.int32, "W")

    def add(block: slice) -> None:
        _add_rows(indptr[block.start : block.stop + 1], columns, matrix.data, vectors, origin, out[block])

    for_blocks(add, len(out), threads, size=len(out) * _TASK_CELLS // (matrix.nnz + 1) + 1)


@compiled
def _add_rows(
    indptr: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    vectors: np.ndarray,
    origin: np.ndarray,
    out: np.ndarray,
) -> None:
    size = len(origin)
    for row in range(len(out)):
        total, all_weights = row_address(out, row), 0.0
        for cell in range(indptr[row], indptr[row + 1]):
            prefetch_row(vectors, columns[np.uint64(min(cell + 6, len(columns) - 1))])
            weight = weights[np.uint64(cell)]
            add_multiple(total, row_address(vectors, columns[np.uint64(cell)]), weight, size)
            all_weights += weight
        add_multiple(total, np.int64(origin.ctypes.data), -all_weights, size)

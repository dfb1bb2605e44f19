"""Arithmetic on tall arrays, without large temporaries."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array

from .compiling import compiled, read_only
from .threads import map_in_order

_BLOCK = 4096  # rows
_SIGNIFICANT = 6  # standard errors


def blocks(rows: int, size: int = _BLOCK) -> Iterator[slice]:
    """Pieces that are cheap to copy, and always the same, since a row's place in a product affects its rounding."""
    return (slice(start, start + size) for start in range(0, rows, size))


def threads_for(rows: int, threads: int, size: int = _BLOCK) -> int:
    """How many of the `threads` are worth starting: no more than there are whole blocks."""
    return max(min(threads, rows // size), 1)


def for_blocks[Result](
    function: Callable[[slice], Result], rows: int, threads: int, size: int = _BLOCK
) -> list[Result]:
    """Call `function` on each block."""
    return list(map_in_order(function, blocks(rows, size), threads_for(rows, threads, size)))


def by_rows(
    function: Callable[..., np.ndarray], *arrays: np.ndarray, threads: int, out: np.ndarray | None = None
) -> np.ndarray:
    """`function(*arrays)`, for a function that treats each row by itself. `out` may be one of the arrays."""
    example = function(*(array[:0] for array in arrays))
    result = np.empty((len(arrays[0]), *example.shape[1:]), example.dtype) if out is None else out

    def fill(block: slice) -> None:
        result[block] = function(*(array[block] for array in arrays))

    for_blocks(fill, len(result), threads)
    return result


def dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row by row."""
    return np.asarray(np.einsum("ij,ij->i", first, second))


def product(matrix: csr_array, vectors: np.ndarray, threads: int, onto: np.ndarray | None = None) -> np.ndarray:
    """`matrix @ vectors`, in float32. It is added to the array `onto`, if there is one."""
    vectors = read_only(np.ascontiguousarray(vectors, np.float32))
    result = np.zeros((matrix.shape[0], vectors.shape[1]), np.float32) if onto is None else onto

    indptr, columns = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)

    def add(block: slice) -> None:
        add_rows(indptr[block.start : block.stop + 1], columns, matrix.data, vectors, result[block])

    for_blocks(add, len(result), threads)
    return result


@compiled
def add_rows(indptr: np.ndarray, columns: np.ndarray, values: np.ndarray, vectors: np.ndarray, out: np.ndarray) -> None:
    """SciPy's loop takes twice as long, which is a twentieth of a whole run in German."""
    for row in range(len(out)):
        for cell in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            column, value = np.uint64(columns[cell]), values[cell]
            for k in range(out.shape[1]):
                out[row, k] += value * vectors[column, k]


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row by row; 0 where either is zero."""
    return np.asarray(dots(first, second) / np.sqrt(dots(first, first) * dots(second, second) + 1e-30))


def is_significant(terms: np.ndarray) -> bool:
    """Whether their sum is far above what terms of these sizes with random signs would give."""
    return bool(terms.sum() > _SIGNIFICANT * np.sqrt(np.square(terms).sum()))


def lengths(vectors: np.ndarray) -> np.ndarray:
    """Of each row."""
    return np.asarray(np.sqrt(dots(vectors, vectors)))


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """A float32 copy whose rows have length 1, unless they are zero."""
    vectors = np.asarray(vectors, np.float32)
    sizes = lengths(vectors)[:, None]
    return np.asarray(vectors / np.where(sizes > 0, sizes, 1))


def gram(
    first: np.ndarray, second: np.ndarray | None = None, weights: np.ndarray | None = None, threads: int = 1
) -> np.ndarray:
    """first.T @ second, by default with itself, with the blocks summed in double precision."""
    other = first if second is None else second

    def product(block: slice) -> np.ndarray:
        left = first[block].T if weights is None else first[block].T * weights[block].astype(first.dtype)
        return np.asarray(left @ other[block])

    products = map_in_order(product, blocks(len(first)), threads_for(len(first), threads))
    return sum(products, np.zeros((first.shape[1], other.shape[1])))


def mean_row(vectors: np.ndarray, threads: int = 1) -> np.ndarray:
    """As float32."""
    total = gram(np.ones((len(vectors), 1), np.float32), vectors, threads=threads)[0]
    return np.asarray(total / max(len(vectors), 1), np.float32)


def damping(
    moments: np.ndarray, power: float, least: float = 0.1, most: float = np.inf, usual: Callable[..., float] = np.mean
) -> np.ndarray:
    """The matrix that scales each principal direction by (its variance / the usual one, within bounds) ** -power."""
    variances, axes = np.linalg.eigh(moments)
    strengths = np.clip(variances / (abs(usual(variances)) + 1e-30), least, most)
    return np.asarray(axes * strengths**-power @ axes.T, np.float32)


def principal_axes(moments: np.ndarray) -> np.ndarray:
    """Eigenvectors as columns, the weakest first, with signs that do not depend on the library."""
    axes = np.linalg.eigh(moments)[1]
    return np.asarray(axes * np.where((axes**3).sum(axis=0) < 0, -1, 1))

"""Arithmetic on tall arrays, without large temporaries."""

import functools
from collections.abc import Iterator
from contextlib import AbstractContextManager

import numpy as np
from threadpoolctl import ThreadpoolController


def one_blas_thread() -> AbstractContextManager[object]:
    """BLAS rounds products and sums differently for each number of threads, so results are computed under this."""
    limiter: AbstractContextManager[object] = _libraries().limit(limits=1, user_api="blas")
    return limiter


@functools.cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def blocks(rows: int) -> Iterator[slice]:
    """Pieces that are cheap to copy, and always the same, since a row's place in a product affects its rounding."""
    return (slice(start, start + 4096) for start in range(0, rows, 4096))


def dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row by row."""
    return np.asarray(np.einsum("ij,ij->i", first, second))


def lengths(vectors: np.ndarray) -> np.ndarray:
    """Of each row."""
    return np.asarray(np.sqrt(dots(vectors, vectors)))


def normalise(vectors: np.ndarray) -> None:
    """Give each row length 1, in place, unless it is zero."""
    sizes = lengths(vectors)[:, None]
    vectors /= np.where(sizes > 0, sizes, 1)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """A float32 copy whose rows have length 1, unless they are zero."""
    copy = np.array(vectors, np.float32)
    normalise(copy)
    return copy


def gram(first: np.ndarray, second: np.ndarray | None = None, weights: np.ndarray | None = None) -> np.ndarray:
    """first.T @ second, by default with itself, in double precision so that eigenvectors do not feel the rounding."""
    second = first if second is None else second
    total = np.zeros((first.shape[1], second.shape[1]))
    for block in blocks(len(first)):
        total += first[block].T.astype(np.float64) * (1 if weights is None else weights[block]) @ second[block]
    return total


def damping(moments: np.ndarray, power: float, least: float = 0.1) -> np.ndarray:
    """The matrix that scales each principal direction by max(its variance / the mean variance, least) ** -power."""
    variances, axes = np.linalg.eigh(moments)
    strengths = np.maximum(variances / (variances.mean() + 1e-300), least)
    return np.asarray(axes * strengths**-power @ axes.T, np.float32)


def principal_axes(moments: np.ndarray) -> np.ndarray:
    """Eigenvectors as columns, the weakest first, with signs that do not depend on the library."""
    axes = np.linalg.eigh(moments)[1]
    return np.asarray(axes * np.where((axes**3).sum(axis=0) < 0, -1, 1))

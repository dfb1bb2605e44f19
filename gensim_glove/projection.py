"""The map from a word's fitted vectors to the vector that `wv` shows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ._runtime.blas import one_blas_thread
from ._runtime.rows import for_blocks
from .parameters import Parameters


@dataclass(frozen=True, eq=False)
class Projection:
    """Takes a word's x = w + c to x @ matrix + offset + extra[word]. Words added later have no extra."""

    matrix: np.ndarray
    offset: np.ndarray
    extra: np.ndarray

    @classmethod
    def linear(cls, matrix: np.ndarray, offset: np.ndarray | None = None) -> Self:
        """One that treats all words alike."""
        offset = np.zeros(len(matrix)) if offset is None else offset
        return cls(
            np.asarray(matrix, np.float32), np.asarray(offset, np.float32), np.empty((0, len(matrix)), np.float32)
        )

    def apply(self, sums: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """What `wv` shows for these sums in the rows with these ascending numbers."""
        vectors, extra = sums @ self.matrix + self.offset, self.extra[rows[rows < len(self.extra)]]
        vectors[: len(extra)] += extra
        return np.asarray(vectors)

    def invert(self, vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The sums that show as these vectors in the rows with these numbers."""
        linear_part, has_extra = vectors - self.offset, rows < len(self.extra)
        linear_part[has_extra] -= self.extra[rows[has_extra]]
        with one_blas_thread():
            return np.linalg.solve(self.matrix.T.astype(np.float64), linear_part.T).T


@one_blas_thread()
def projected(
    parameters: Parameters, projection: Projection | None, threads: int, marked: np.ndarray | None = None
) -> np.ndarray:
    """What `wv` would show for all words, or for the `marked` ones."""
    rows = np.arange(parameters.words) if marked is None else np.flatnonzero(marked)
    vectors = np.empty((len(rows), parameters.vector_size), np.float32)

    def project(block: slice) -> None:
        sums = parameters.sums(rows[block])
        vectors[block] = sums if projection is None else projection.apply(sums, rows[block])

    for_blocks(project, len(rows), threads)
    return vectors

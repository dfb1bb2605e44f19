"""The numbers that training changes, and the projection that takes them to the vectors that `wv` shows."""

from copy import replace
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ._runtime.rows import for_blocks
from ._runtime.threads import one_blas_thread
from .settings import Settings


class Anchors(NamedTuple):
    """What fine-tuning holds words near."""

    vectors: np.ndarray  # (words, vector_size), on the scale of w + c; zero for words that have none
    tried_at: np.ndarray  # (words,): the row sum at the word's last trial; see `fine_tuning`


@dataclass(frozen=True, eq=False)
class Parameters:
    """Parameters and AdaGrad's sums. Axis 0 is the side: word, then context; tied parameters have only one.

    The arrays may be shared with a copy of the model or mapped from a file, so they are replaced and never written to.
    """

    vectors: np.ndarray  # (sides, words, vector_size)
    biases: np.ndarray  # (sides, words), as are the sums
    vector_sums: np.ndarray
    bias_sums: np.ndarray
    fitted_sums: np.ndarray  # (words,): each word's largest row sum when it was fitted
    anchors: Anchors | None = None

    def __post_init__(self) -> None:
        sides, words, size = self.vectors.shape
        fits = (
            sides in (1, 2)
            and self.biases.shape == self.vector_sums.shape == self.bias_sums.shape == (sides, words)
            and self.fitted_sums.shape == (words,)
            and (self.anchors is None or [array.shape for array in self.anchors] == [(words, size), (words,)])
        )
        if not fits:
            raise ValueError("the arrays of the parameters differ in shape")

    @classmethod
    def empty(cls, vector_size: int, tied: bool) -> Self:
        """Parameters for no words."""
        scalars = np.empty((1 if tied else 2, 0), np.float32)
        return cls(np.empty((*scalars.shape, vector_size), np.float32), scalars, scalars, scalars, np.empty(0))

    def with_scalars(self, vectors: np.ndarray, scalars: np.ndarray) -> "Parameters":
        """With other vectors and `scalars`."""
        biases, vector_sums, bias_sums = np.moveaxis(scalars, -1, 0)
        return replace(self, vectors=vectors, biases=biases, vector_sums=vector_sums, bias_sums=bias_sums)

    @property
    def scalars(self) -> np.ndarray:
        """The bias and the two sums of each row, side by side."""
        return np.stack([self.biases, self.vector_sums, self.bias_sums], axis=-1)

    @property
    def tied(self) -> bool:
        """Whether a word's vector is also its context vector."""
        return len(self.vectors) == 1

    @property
    def words(self) -> int:
        """How many words have parameters."""
        return int(self.vectors.shape[1])

    @property
    def vector_size(self) -> int:
        """Dimensions of a vector."""
        return int(self.vectors.shape[2])

    def sums(self, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        """Word plus context vectors."""
        return np.asarray(2 * self.vectors[0, rows] if self.tied else self.vectors[0, rows] + self.vectors[1, rows])

    def grown(self, words: int, settings: Settings, threads: int = 1) -> "Parameters":
        """With rows for so many words in all. New vectors start as Stanford's do, uniform in +-0.5 / vector_size."""
        sides, known, size = self.vectors.shape
        if not (added := words - known):
            return self
        vectors = np.empty((sides, added, size), np.float32)

        def draw(block: slice) -> None:
            bits = np.random.PCG64([settings.seed, known]).advance(block.start // 2)  # a step gives two float32
            values = np.random.Generator(bits).random(dtype=np.float32, out=vectors.reshape(-1)[block])
            values -= 0.5
            values /= size

        for_blocks(draw, vectors.size, threads, size=2**19)

        def padded(array: np.ndarray, axis: int, value: float = 0) -> np.ndarray:
            widths = [(0, added if each == axis else 0) for each in range(array.ndim)]
            return np.pad(array, widths, constant_values=value)

        return Parameters(
            np.concatenate([self.vectors, vectors], axis=1) if known else vectors,
            padded(self.biases, 1),
            padded(self.vector_sums, 1, settings.initial_accumulator),
            padded(self.bias_sums, 1, 1),
            padded(self.fitted_sums, 0),
            self.anchors and Anchors(padded(self.anchors.vectors, 0), padded(self.anchors.tried_at, 0)),
        )

    def with_parameters(self, vectors: np.ndarray, biases: np.ndarray) -> "Parameters":
        """With another trainer's vectors and biases."""
        if np.shape(vectors) != self.vectors.shape or np.shape(biases) != self.biases.shape:
            raise ValueError(f"vectors must have shape {self.vectors.shape}, and biases {self.biases.shape}")
        parameters = replace(self, vectors=np.array(vectors, np.float32), biases=np.array(biases, np.float32))
        if not (np.isfinite(parameters.vectors).all() and np.isfinite(parameters.biases).all()):
            raise ValueError("some vectors or biases are NaN or infinite; check the run that made them")
        return parameters

    def rows_unlike(self, other: "Parameters", threads: int = 1) -> np.ndarray:
        """For each word, whether its vectors differ from those in `other`."""

        def compare(block: slice) -> np.ndarray:
            return np.asarray((self.vectors[:, block] != other.vectors[:, block]).any(axis=(0, 2)))

        return np.concatenate([np.empty(0, bool), *for_blocks(compare, self.words, threads)])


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

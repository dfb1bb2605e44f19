"""Weights -> the vectors in `wv`, and edits to those vectors -> weights.

`wv` shows word plus context vectors, through a projection if the model has one.
"""

from copy import replace
from dataclasses import dataclass
from typing import Self, TypeGuard

import numpy as np
from gensim.models import KeyedVectors

from ._runtime.blas import one_blas_thread
from ._runtime.rows import for_blocks, lengths
from .weights import Weights

_ROUNDING = 1e-5  # matrix products round differently from one machine to the next


@dataclass(frozen=True, eq=False)
class Projection:
    """The map from a word's x = w + c to x @ matrix + offset + extra[word]. Words added later have no extra."""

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

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Projection) and all(map(np.array_equal, vars(self).values(), vars(other).values()))

    def apply(self, sums: np.ndarray, rows: slice) -> np.ndarray:
        """What `wv` shows for these rows' sums of word and context vectors."""
        vectors, extra = sums @ self.matrix + self.offset, self.extra[rows]
        vectors[: len(extra)] += extra
        return np.asarray(vectors)

    def invert(self, vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The sums that show as these vectors in the rows with these numbers."""
        linear_part, has_extra = vectors - self.offset, rows < len(self.extra)
        linear_part[has_extra] -= self.extra[rows[has_extra]]
        return np.linalg.solve(self.matrix.T.astype(np.float64), linear_part.T).T


def renewed(
    vectors: np.ndarray, rows: np.ndarray, weights: Weights, projection: Projection | None, threads: int
) -> np.ndarray:
    """A copy of `vectors` that shows `weights` in the marked `rows`, which may be new. No bit of the others changes."""
    result = np.empty((weights.words, weights.vector_size), np.float32)

    def renew(block: slice) -> None:
        if not rows[block].all():
            result[block][: len(vectors[block])] = vectors[block]
        if rows[block].any():
            np.copyto(result[block], shown(weights, projection, block), where=rows[block, None])

    with one_blas_thread():
        for_blocks(renew, weights.words, threads)
    return result


def show_all(weights: Weights, projection: Projection | None, threads: int = 1) -> np.ndarray:
    """The vectors of all words."""
    nothing = np.empty((0, weights.vector_size), np.float32)
    return renewed(nothing, np.ones(weights.words, bool), weights, projection, threads)


def has_extra(projection: Projection | None) -> TypeGuard[Projection]:
    """Whether it treats words differently."""
    return projection is not None and len(projection.extra) > 0


def with_edits(weights: Weights, vectors: np.ndarray, projection: Projection | None, threads: int) -> Weights:
    """Weights that show as `vectors`. Unless some were edited, these are `weights` themselves."""
    is_edited = np.empty(weights.words, bool)

    def compare(block: slice) -> None:
        expected = shown(weights, projection, block)
        is_edited[block] = ~(lengths(vectors[block] - expected) <= _ROUNDING * lengths(expected))

    with one_blas_thread():
        for_blocks(compare, weights.words, threads)
    if not is_edited.any():
        return weights

    edits = vectors[is_edited]
    if not np.isfinite(edits).all():
        raise ValueError("wv.vectors was given NaN or infinite values; replace them before training")
    halves = np.array(weights.vectors)
    halves[:, is_edited] = (edits if projection is None else projection.invert(edits, np.flatnonzero(is_edited))) / 2
    return replace(weights, vectors=halves)


def check_fit(weights: Weights, wv: KeyedVectors) -> None:
    """Raise ValueError unless `wv` could show `weights`."""
    if wv.vectors.shape != weights.vectors.shape[1:] or len(wv) != weights.words:
        raise ValueError(
            f"wv has {len(wv)} words and vectors of shape {wv.vectors.shape}, but the model's weights have "
            f"{weights.vectors.shape[1:]}; add words with build_vocab(update=True), and start from other vectors "
            "with pretrained="
        )


def shown(weights: Weights, projection: Projection | None, rows: slice) -> np.ndarray:
    """The vectors of some words."""
    sums = weights.sums(rows)
    return sums if projection is None else projection.apply(sums, rows)

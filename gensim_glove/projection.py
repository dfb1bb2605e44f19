"""Weights -> the vectors in `wv`, and edits to those vectors -> weights.

`wv` shows word plus context vectors, through a projection if the model has one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from gensim.models import KeyedVectors

from .weights import Weights

FLATTENING_CELLS = 10**6  # in smaller matrices the weak directions are noise

_STRONGEST = 20  # times the median variance; stronger directions are damped no further
_ROUNDING = 1e-5  # matrix products round differently from one machine to the next


@dataclass(frozen=True, eq=False)
class Projection:
    """The map x -> x @ matrix + offset."""

    matrix: np.ndarray
    offset: np.ndarray

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Projection) and all(map(np.array_equal, vars(self).values(), vars(other).values()))

    def apply(self, sums: np.ndarray) -> np.ndarray:
        """What `wv` shows for these sums of word and context vectors."""
        return np.asarray(sums @ self.matrix + self.offset)

    def invert(self, vectors: np.ndarray) -> np.ndarray:
        """The sums that show as these vectors."""
        return np.linalg.solve(self.matrix.T.astype(np.float64), (vectors - self.offset).T).T


def is_worth_flattening(weights: Weights, cells: float) -> bool:
    """Whether weights fitted to so many cells tell their strong directions from their weak ones."""
    return cells >= FLATTENING_CELLS and weights.words >= 4 * weights.vector_size


def flattening(weights: Weights, power: float) -> Projection:
    """The projection that shrinks each principal direction by (its variance / the median variance) ** power.

    Otherwise a few broad directions, such as register and topic, drown the rest in a cosine.
    """
    vectors = weights.sums()
    mean = vectors.mean(axis=0, dtype=np.float64)
    vectors -= mean
    variances, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    strengths = np.clip(variances / (np.median(variances) + 1e-30), 1, _STRONGEST)
    matrix = axes * strengths**-power @ axes.T
    return Projection(matrix.astype(np.float32), (mean - mean @ matrix).astype(np.float32))


def renewed(vectors: np.ndarray, rows: np.ndarray, weights: Weights, projection: Projection | None) -> np.ndarray:
    """A copy of `vectors` that shows `weights` in the marked `rows`, which may be new. No bit of the others changes."""
    result = np.empty((weights.words, weights.vector_size), np.float32)
    result[: len(vectors)] = vectors
    for block in _blocks(weights.words):
        if rows[block].any():
            np.copyto(result[block], _shown(weights, projection, block), where=rows[block, None])
    return result


def with_edits(weights: Weights, vectors: np.ndarray, projection: Projection | None) -> Weights:
    """Weights that show as `vectors`. Unless some were edited, these are `weights` themselves."""
    is_edited = np.empty(weights.words, bool)
    for block in _blocks(weights.words):
        expected = _shown(weights, projection, block)
        is_edited[block] = ~(_lengths(vectors[block] - expected) <= _ROUNDING * _lengths(expected))
    if not is_edited.any():
        return weights

    edits = vectors[is_edited]
    if not np.isfinite(edits).all():
        raise ValueError("wv.vectors was given NaN or infinite values; replace them before training")
    halves = np.array(weights.vectors)
    halves[:, is_edited] = (edits if projection is None else projection.invert(edits)) / 2
    return replace(weights, vectors=halves)


def check_fit(weights: Weights, wv: KeyedVectors) -> None:
    """Raise ValueError unless `wv` could show `weights`."""
    if wv.vectors.shape != weights.vectors.shape[1:] or len(wv) != weights.words:
        raise ValueError(
            f"wv has {len(wv)} words and vectors of shape {wv.vectors.shape}, but the model's weights have "
            f"{weights.vectors.shape[1:]}; add words with build_vocab(update=True), and start from other vectors "
            "with pretrained="
        )


def _shown(weights: Weights, projection: Projection | None, rows: slice) -> np.ndarray:
    sums = weights.sums(rows)
    return sums if projection is None else projection.apply(sums)


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))


def _blocks(rows: int) -> Iterator[slice]:
    """Pieces that are cheap to copy, and always the same, since a row's place in a product affects its rounding."""
    return (slice(start, start + 4096) for start in range(0, rows, 4096))

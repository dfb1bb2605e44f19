"""Damping the few broad directions, such as register and topic, that would drown the rest in a cosine."""

import numpy as np

from .._runtime.rows import blocks, gram, mean_row, threads_for
from .._runtime.threads import map_in_order
from ..projection import Projection
from ..weights import Weights

LEAST_CELLS = 10**6  # in smaller matrices the weak directions are noise

_STRONGEST = 20  # times the median variance; stronger directions are damped no further


def is_worthwhile(weights: Weights, cells: float) -> bool:
    """Whether weights fitted to so many cells tell their strong directions from their weak ones."""
    return cells >= LEAST_CELLS and weights.words >= 4 * weights.vector_size


def flattening(weights: Weights, power: float, threads: int) -> Projection:
    """The projection that shrinks each principal direction by (its variance / the median variance) ** power."""

    def moments(block: slice) -> np.ndarray:
        return gram(weights.sums(block) - mean)

    mean = mean_row(weights.vectors[0], threads) + mean_row(weights.vectors[-1], threads)
    parts = map_in_order(moments, blocks(weights.words), threads_for(weights.words, threads))
    variances, axes = np.linalg.eigh(sum(parts, np.zeros((len(mean), len(mean)))))
    strengths = np.clip(variances / (np.median(variances) + 1e-30), 1, _STRONGEST)
    matrix = axes * strengths**-power @ axes.T
    return Projection.linear(matrix, mean - mean @ matrix)

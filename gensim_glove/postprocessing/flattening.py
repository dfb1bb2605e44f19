"""Damping the few broad directions, such as register and topic, that would drown the rest in a cosine."""

import numpy as np

from .._runtime.rows import damping, gram, mean_row
from ..parameters import Projection

_POWER = 0.2  # chosen on the scorecard
_LEAST_CELLS = 10**6  # in smaller matrices the weak directions are noise
_STRONGEST = 20  # times the median variance; stronger directions are damped no further


def usual_power(words: int, vector_size: int, cells: float) -> float:
    """0 unless vectors fitted to so many cells tell their strong directions from their weak ones."""
    return _POWER if cells >= _LEAST_CELLS and words >= 4 * vector_size else 0.0


def flattening(vectors: np.ndarray, power: float, threads: int) -> Projection:
    """The projection that shrinks each principal direction by (its variance / the median variance) ** power."""
    mean = mean_row(vectors, threads)
    moments = gram(vectors, threads=threads) - len(vectors) * np.outer(mean, mean)
    matrix = damping(moments, power, least=1, most=_STRONGEST, usual=np.median)
    return Projection.linear(matrix, mean - mean @ matrix)

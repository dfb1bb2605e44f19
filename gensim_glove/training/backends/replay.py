"""A round of the graph in NumPy and float64, to check a device against. It is itself tested on tests/reference.py."""

import numpy as np
from scipy.sparse import coo_array

from ..cells import DRAWN, GROUP, decode
from ..layout import BIAS, BIAS_SUM, STEP_SCALE, VECTOR_SUM
from ..step import MAX_GAIN, NORM_SCALE, TINY
from .batches import Batches


def replay(batches: Batches, vectors: np.ndarray, scalars: np.ndarray, number: int, rate: float, salt: int) -> float:
    """Apply a round to the two arrays of a `graph.Table`, in place. Return the sum of weight * error**2."""
    stride, offset = batches.shuffle(salt)
    visits, draws = np.arange(batches.length), batches.cells.draws
    places = (visits * stride + offset) % batches.length
    groups, tiles = batches.groups(number).view(GROUP)[places, 0], batches.tiles(number).astype(int)
    _, row_starts, column_starts, partitions = tiles[:, np.searchsorted(tiles[0], places, "right") - 1]
    drawn = draws[partitions, (visits + offset) % draws.shape[1]]
    columns = np.where(groups["columns"] == DRAWN, drawn, groups["columns"]) + column_starts[:, None]
    rows = np.column_stack([groups["row"] + row_starts, columns])
    return sum(
        _step(vectors, scalars, rows[batch], groups[batch], rate, batches.cells.shrinkage)
        for batch in visits.reshape(batches.count, -1)
    )


def _step(
    vectors: np.ndarray, scalars: np.ndarray, rows: np.ndarray, groups: np.ndarray, rate: float, shrinkage: float
) -> float:
    """`rows` has each group's word and then its contexts."""
    targets, weights = decode(groups)
    w, c, biases = vectors[rows[:, 0]], vectors[rows[:, 1:]], scalars[rows, BIAS]
    errors = np.einsum("gd,gcd->gc", w, c) + biases[:, :1] + biases[:, 1:] - targets
    g = weights * errors
    gradients = np.concatenate([np.einsum("gc,gcd->gd", g, c)[:, None], g[..., None] * w[:, None]], axis=1)
    norms = np.einsum("gcd,gcd->gc", gradients, gradients)
    g, losses, weights = (np.column_stack([each.sum(axis=1), each]) for each in (g, g * errors, weights))

    def by_row(factors: np.ndarray) -> coo_array:
        """The matrix that multiplies a value for each of `rows` by its factor, and adds them up by row."""
        return coo_array((factors.ravel(), (rows.ravel(), np.arange(rows.size))), (len(vectors), rows.size))

    scalars[:, VECTOR_SUM] += by_row(NORM_SCALE * norms).sum(axis=1)
    scalars[:, BIAS_SUM] += by_row(g**2).sum(axis=1)
    scalars[:, BIAS] -= by_row(rate * g / np.sqrt(scalars[rows, BIAS_SUM])).sum(axis=1)
    with np.errstate(divide="ignore"):
        longest = MAX_GAIN * (losses + TINY) / norms
    steps = np.minimum(rate / np.sqrt(scalars[rows, VECTOR_SUM]), longest) * scalars[rows, STEP_SCALE]
    kept = np.ones(len(vectors))
    np.multiply.at(kept, rows, np.maximum(1 - steps * weights * shrinkage, 0))
    vectors *= kept[:, None]
    vectors -= by_row(steps) @ gradients.reshape(rows.size, -1)
    return float(losses[:, 0].sum())

"""Cells and half-trained weights on which to check a device against NumPy in float64, and to time it."""

import contextlib
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import coo_array

from ..._runtime.resources import Resources
from ...cooccurrence import Counts
from ...parameters import Parameters
from ...settings import Settings
from ..cells import DRAWN, GROUP, TINY, Cells, decode
from ..layout import BIAS, BIAS_SUM, STEP_SCALE, VECTOR_SUM
from ..problem import pose_problem
from .batches import Batches, columns_of
from .cpu import CpuBackend
from .interface import MAX_GAIN, NORM_SCALE, Backend, seconds_a_round

RATE = 0.25  # the default one, half way through training
TOLERANCE = 1e-3  # of a device's errors, as a share of the changes that a round should make

Arrays = tuple[np.ndarray, ...]  # those of a `graph.Variables`


class Rehearsal(NamedTuple):
    """The weights have had a pass on the CPU, because new ones are so small that they would hide most mistakes."""

    cells: Cells
    table: np.ndarray
    vector_size: int

    @classmethod
    def of(cls, counts: Counts, settings: Settings) -> Self:
        """What a model with these settings would train on."""
        size, threads = settings.vector_size, settings.threads
        weights = Parameters.empty(size, settings.tied).grown(len(counts.words), settings)
        resources = Resources().configure(threads, None, None)
        problem = pose_problem(counts, weights, settings, resources)
        assert problem is not None
        with contextlib.closing(CpuBackend(cells := problem.cells, size, threads)) as cpu:
            cpu.load(cells.layout.to_table(problem.with_biases(weights), problem.step_scales), None)
            for number in range(cells.rounds):
                cpu.fit(number, None, RATE, number)
            return cls(cells, cpu.table(), size)

    @property
    def cells_a_round(self) -> float:
        """On average, with the random pairs."""
        return self.cells.pairs / self.cells.rounds

    def arrays(self, table: np.ndarray) -> Arrays:
        """A table's vectors and scalars, in float64."""
        return tuple(table.reshape(-1, table.shape[-1])[:, part].astype(float) for part in columns_of(self.vector_size))

    def expected(self) -> tuple[float, Arrays]:
        """The loss of round 0, at RATE and with no salt, and the weights after it."""
        vectors, scalars = self.arrays(self.table)
        return replay(Batches(self.cells, len(self.table)), vectors, scalars, 0, RATE, 0), (vectors, scalars)

    def error_of(self, backend: Backend) -> float:
        """How far the graph strays from `expected`: the worst of the loss, the vectors and the scalars."""
        backend.load(self.table.copy(), None)
        loss, found = float(backend.fit(0, None, RATE, 0)), self.arrays(backend.table())
        expected_loss, expected = self.expected()
        triples = zip(self.arrays(self.table), expected, found, strict=True)
        errors = [np.linalg.norm(got - due) / np.linalg.norm(due - before) for before, due, got in triples]
        return float(np.max([abs(loss / expected_loss - 1), *errors]))

    def cells_a_second(self, backend: Backend) -> float:
        """A backend's speed."""
        return self.cells_a_round / seconds_a_round(backend, self.cells, self.table)


def replay(batches: Batches, vectors: np.ndarray, scalars: np.ndarray, number: int, rate: float, salt: int) -> float:
    """Apply a round to the two arrays of a `graph.Variables`, in place. Return the sum of weight * error**2."""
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

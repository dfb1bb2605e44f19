"""Cells and half-trained weights on which to check and time a backend."""

import contextlib
from typing import NamedTuple, Self

import numpy as np

from ..._runtime.resources import Resources
from ..._runtime.simd import LANES
from ...cooccurrence import Counts
from ...parameters import Parameters
from ...settings import Settings
from ..cells import Cells
from ..problem import pose_problem
from .batches import Batches, columns_of
from .cpu import CpuBackend
from .interface import Backend
from .replay import replay
from .timing import seconds_a_round

RATE = 0.25
TOLERANCE = 1e-3  # of a device's errors, as a share of the changes that a round should make

Arrays = tuple[np.ndarray, ...]  # those of a `graph.Table`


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
        return LANES * sum(map(self.cells.groups_in, range(self.cells.rounds))) / self.cells.rounds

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
        backend.load(self.table.copy(), None)
        return self.cells_a_round / seconds_a_round(backend, self.cells)

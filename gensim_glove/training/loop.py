"""The one epoch loop, for every backend: the order of rounds, the rate, progress and the divergence check."""

import logging
import math
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..weights import Weights
from .backends import open_backend
from .backends.interface import DIVERGED
from .job import Job
from .problem import Problem
from .schedule import MAX_ALPHA

logger = logging.getLogger(__name__)

_BAR = "{l_bar}{bar}| epoch {n:.1f}/{total} [{elapsed}<{remaining}{postfix}]"


class _Visit(NamedTuple):
    round: int
    following: int | None  # the round after it in the same pass
    salt: int
    passes_done: float


class Idle:
    """Stands in for a `Trainer` in a call that has nothing to fit, so that its callbacks still run."""

    def load(self, weights: Weights, locks: np.ndarray) -> None:
        pass

    def unload(self, before: Weights, is_last: bool = False) -> Weights:
        return before

    def run_epoch(self, epoch: int) -> None:
        pass

    def close(self) -> None:
        pass


def open_trainer(problem: Problem | None, job: Job, vector_size: int) -> "Trainer | Idle":
    """Start on a job's problem, if it has one."""
    return Idle() if problem is None else Trainer(problem, job, vector_size)


class Trainer:
    """Fits weights to a problem. Between `load` and `unload` they live in a backend; close it afterwards."""

    def __init__(self, problem: Problem, job: Job, vector_size: int, quiet: bool = False) -> None:
        schedule, settings = job.schedule, job.settings
        self._problem, self._schedule, self._settings = problem, schedule, settings.training
        self._epochs_before, self._threads = job.epochs_before, settings.machine.threads
        self._passes = max(problem.passes, math.ceil(schedule.epochs / problem.cells.rounds))  # a round an epoch
        self._backend = open_backend(problem.cells, self._passes, vector_size, settings.machine)
        self._log_level = logging.DEBUG if quiet else logging.INFO
        self._first_loss: float | None = None
        self._has_progress = False
        if schedule.start_alpha > MAX_ALPHA:
            logger.warning("alpha=%g would overshoot, so training uses %g", schedule.start_alpha, MAX_ALPHA)
        is_watched = (sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules
        self._bar = tqdm(desc="GloVe", total=schedule.epochs, disable=quiet or not is_watched, bar_format=_BAR)

    def load(self, weights: Weights, locks: np.ndarray) -> None:
        """Start from `weights`. `locks` multiply each word's steps, and repeat as `wv.vectors_lockf` does."""
        problem, layout = self._problem, self._problem.cells.layout
        if not (locks.size and np.isfinite(locks).all() and (locks >= 0).all()):
            raise ValueError("wv.vectors_lockf must hold finite numbers that are not negative: 0 to freeze, 1 to train")
        step_scales = np.resize(locks, weights.words) * problem.step_scales
        table = layout.to_table(weights, step_scales, problem.frozen, self._threads)
        self._backend.load(table, layout.anchor_table(weights))
        self._is_anchored, self._has_progress = weights.anchors is not None, False

    def unload(self, before: Weights, is_last: bool = False) -> Weights:
        """The weights as they are now: `before` itself if they have not moved since it was loaded or unloaded.

        After the last epoch the cells make room, but not before the table is here: the CPU needs them if a GPU fails.
        """
        table = self._backend.table() if self._has_progress else None
        if is_last:
            self._problem.cells.tiles.clear()
        if table is None:
            return before
        weights = self._problem.cells.layout.from_table(table, before, self._problem.frozen, self._threads)
        self._has_progress = False
        return weights

    def run_epoch(self, epoch: int) -> float | None:
        """Run one epoch of the schedule. Return its mean loss, unless it fitted only some of the words."""
        cells, started = self._problem.cells, time.perf_counter()
        partitions, mu = cells.layout.partitions, self._settings.mu
        visits, losses = list(self._visits(epoch)), []
        self._has_progress = True
        for done, visit in enumerate(visits, 1):
            rate = self._schedule.rate(visit.passes_done, self._passes)
            losses.append(self._backend.fit(visit.round, visit.following, rate, visit.salt))
            if self._is_anchored and mu and done % (cells.rounds // partitions) == 0:
                self._backend.pull(2 * mu * rate / partitions)
            self._bar.update(epoch + done / len(visits) - self._bar.n)

        visited = cells.size * (len(visits) / cells.rounds)
        loss, seconds = sum(map(float, losses)) / 2 / visited, time.perf_counter() - started
        self._check(loss, epoch)
        if self._problem.frozen is not None:
            return None
        self._bar.set_postfix_str(f"loss {loss:.4f}")
        logger.log(self._log_level, "EPOCH %i: loss %.5f, %.1fs, %.0f cells/s", epoch, loss, seconds, visited / seconds)
        return loss

    def close(self) -> None:
        """Release the backend."""
        self._bar.close()
        self._backend.close()

    def _visits(self, epoch: int) -> Iterator[_Visit]:
        """The epoch's share of all the passes. Each pass seeds its own order, so a run can resume at any epoch."""
        rounds, epochs = self._problem.cells.rounds, self._schedule.epochs
        first, last = (rounds * self._passes * boundary // epochs for boundary in (epoch, epoch + 1))
        for number in range(first // rounds, math.ceil(last / rounds)):
            random = np.random.default_rng([self._settings.seed, self._epochs_before + number, 1])
            order = random.permutation(rounds).tolist()
            for place, (current, following) in enumerate(zip(order, [*order[1:], None], strict=True)):
                salt = int(random.integers(2**31))
                if first <= number * rounds + place < last:
                    yield _Visit(current, following, salt, number + place / rounds)

    def _check(self, loss: float, epoch: int) -> None:
        if self._first_loss is None:
            self._first_loss = loss
        if not math.isfinite(loss) or loss > DIVERGED * max(self._first_loss, 1):
            self._has_progress = False
            raise FloatingPointError(
                f"training diverged in epoch {epoch}, with loss {loss:g}; the model keeps its last good "
                "weights. Lower alpha, and check the size of any vectors or vectors_lockf you supplied"
            )

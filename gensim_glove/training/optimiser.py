"""The one epoch loop, for every backend: the order of rounds, the rate, progress and the divergence check."""

import contextlib
import logging
import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._runtime.progress import progress_bar
from ..parameters import Parameters
from ..settings import Settings
from .backends.auto import faster_gpu, summary
from .backends.cpu import CpuBackend
from .backends.interface import Backend, require_tensorflow
from .cells import Cells
from .problem import Problem

logger = logging.getLogger(__name__)

# AdaGrad's rate is alpha times this, so that Word2Vec's usual 0.025 is a good value and the paper's 0.05 is Stanford's.
RATE_PER_ALPHA = 20
MAX_ALPHA = 0.1  # higher rates only lose quality

_DIVERGED = 100  # a mean loss so many times the first epoch's, and at least this large, shows that training has failed

_BAR = "{l_bar}{bar}| epoch {n:.1f}/{total} [{elapsed}<{remaining}{postfix}]"


class _Visit(NamedTuple):
    round: int
    following: int | None  # the round after it in the same pass
    salt: int
    progress: float  # from 0 to 1 over all the epochs


def open_backend(cells: Cells, settings: Settings) -> Backend:
    """The one that holds the weights: the CPU's, unless TensorFlow was asked for."""
    if settings.backend != "auto":
        logger.info("using the %s backend: as asked", settings.backend)
    if settings.backend != "tensorflow":
        return CpuBackend(cells, settings.vector_size, settings.threads)
    require_tensorflow()
    from .backends.tensorflow import TensorFlowBackend

    return TensorFlowBackend(cells, settings.vector_size, settings.threads)


class Optimiser:
    """Fits parameters to a problem. Between `load` and `unload` they live in a backend; close it afterwards.

    A GPU that `auto` chose hands its weights to the CPU after each epoch, so a failure costs only the epoch in hand.
    """

    def __init__(self, problem: Problem, settings: Settings, epochs_before: int, quiet: bool = False) -> None:
        self._problem, self._settings, self._epochs_before = problem, settings, epochs_before
        self._passes = problem.passes(settings.epochs)
        self._backend = open_backend(problem.cells, settings)
        self._gpu: Backend | None = None
        self._is_undecided = settings.backend == "auto"
        self._log_level = logging.DEBUG if quiet else logging.INFO
        self._first_loss: float | None = None
        self._has_progress = False
        if settings.alpha > MAX_ALPHA:
            logger.warning("alpha=%g would overshoot, so training uses %g", settings.alpha, MAX_ALPHA)
        self._bar = progress_bar(desc="GloVe", total=settings.epochs, bar_format=_BAR, quiet=quiet)

    def load(self, parameters: Parameters, locks: np.ndarray) -> None:
        """Start from `parameters`. `locks` multiply each word's steps."""
        problem, layout = self._problem, self._problem.cells.layout
        table = layout.to_table(parameters, locks * problem.step_scales, ~problem.is_fitted, self._settings.threads)
        self._anchors, self._has_progress = layout.anchor_table(parameters), False
        self._backend.load(table, self._anchors)
        if self._is_undecided:
            self._gpu, self._is_undecided = faster_gpu(problem.cells, self._passes, table, self._settings), False
        if self._gpu:
            with self._handing_back():
                self._gpu.load(table, self._anchors)

    def unload(self, before: Parameters, is_last: bool = False) -> Parameters:
        """The parameters as they are now: `before` itself if they have not moved since it was loaded or unloaded."""
        cells, table = self._problem.cells, self._backend.table() if self._has_progress else None
        if is_last:
            cells.tiles.clear()  # to make room
        if table is None:
            return before
        parameters = cells.layout.from_table(table, before, ~self._problem.is_fitted, self._settings.threads)
        self._has_progress = False
        return parameters

    def run_epoch(self, epoch: int) -> float:
        """Run one epoch, and return its mean loss."""
        if self._gpu:
            with self._handing_back():
                loss, table = self._run_on(self._gpu, epoch), self._gpu.table()
                if np.isnan(table.max()):
                    raise FloatingPointError("some of its weights are NaN")
                self._backend.load(table, self._anchors)
                return loss
        return self._run_on(self._backend, epoch)

    def close(self) -> None:
        """Release the backends."""
        self._bar.close()
        self._release_gpu()
        self._backend.close()

    def _run_on(self, backend: Backend, epoch: int) -> float:
        cells, started = self._problem.cells, time.perf_counter()
        partitions, mu = cells.layout.partitions, self._settings.mu
        visits, losses = list(self._visits(epoch)), []
        self._has_progress = True
        for done, visit in enumerate(visits, 1):
            rate = self._rate(visit.progress)
            losses.append(backend.fit(visit.round, visit.following, rate, visit.salt))
            if self._anchors is not None and mu and done % (cells.rounds // partitions) == 0:
                backend.pull(2 * mu * rate / partitions)
            self._bar.update(epoch + done / len(visits) - self._bar.n)

        visited = cells.size * (len(visits) / cells.rounds)
        loss, seconds = sum(map(float, losses)) / 2 / visited, time.perf_counter() - started
        self._check(loss, epoch)
        self._bar.set_postfix_str(f"loss {loss:.4f}")
        logger.log(self._log_level, "EPOCH %i: loss %.5f, %.1fs, %.0f cells/s", epoch, loss, seconds, visited / seconds)
        return loss

    @contextlib.contextmanager
    def _handing_back(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            logger.warning("the GPU failed, so the CPU takes over with nothing lost: %s", summary(error))
            self._release_gpu()

    def _release_gpu(self) -> None:
        gpu, self._gpu = self._gpu, None
        if gpu:
            with contextlib.suppress(Exception):  # a card that has failed may fail again
                gpu.close()

    def _rate(self, progress: float) -> float:
        """It moves in a straight line from `alpha` to `min_alpha`."""
        alpha, min_alpha = self._settings.alpha, self._settings.min_alpha
        boost = self._problem.boost
        start, end = (min(boost * rate, MAX_ALPHA) for rate in (alpha, alpha if min_alpha is None else min_alpha))
        return RATE_PER_ALPHA * (start + (end - start) * progress)

    def _visits(self, epoch: int) -> Iterator[_Visit]:
        """The epoch's share of all the passes. Each pass seeds its own order, so a run can resume at any epoch."""
        rounds, epochs = self._problem.cells.rounds, self._settings.epochs
        first, last = (rounds * self._passes * boundary // epochs for boundary in (epoch, epoch + 1))
        for number in range(first // rounds, math.ceil(last / rounds)):
            random = np.random.default_rng([self._settings.seed, self._epochs_before + number, 1])
            order = random.permutation(rounds).tolist()
            for place, (current, following) in enumerate(zip(order, [*order[1:], None], strict=True)):
                salt = int(random.integers(2**31))
                if first <= number * rounds + place < last:
                    yield _Visit(current, following, salt, (number + place / rounds) / self._passes)

    def _check(self, loss: float, epoch: int) -> None:
        """The first epoch may have any finite loss, except on a GPU, where the CPU can give a second opinion."""
        is_too_high = (self._first_loss is not None or self._gpu) and loss > _DIVERGED * max(self._first_loss or 0, 1)
        if is_too_high or not math.isfinite(loss):
            self._has_progress = False
            raise FloatingPointError(
                f"training diverged in epoch {epoch}, with loss {loss:g}; the model keeps its last good "
                "weights. Lower alpha, and check the size of any vectors or vectors_lockf you supplied"
            )
        if self._first_loss is None:
            self._first_loss = loss

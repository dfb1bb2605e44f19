"""Training on a GPU, with the CPU ready to take over."""

import contextlib
import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np

from ..cells import Cells
from .interface import DIVERGED, Backend

logger = logging.getLogger(__name__)

_BACKUP_SECONDS = 60  # the most of the GPU's work that the CPU may have to repeat


@dataclass
class _Step:
    """A call that either backend can make. It stands for its loss, whichever of them comes to supply that."""

    call: Callable[[Backend], SupportsFloat | None]
    confirm: Callable[["_Step"], None]
    loss: SupportsFloat = 0.0

    def run_on(self, backend: Backend) -> None:
        loss = self.call(backend)
        self.loss = 0.0 if loss is None else loss

    def __float__(self) -> float:
        self.confirm(self)
        return float(self.loss)


class Fallback:
    """Runs on `gpu`, while `cpu` holds a recent copy of the weights and a journal has the steps taken since.

    If the GPU raises any error or diverges, the CPU takes those steps again and does the rest of the job.
    """

    def __init__(self, gpu: Backend, cpu: Backend, cells: Cells) -> None:
        self._gpu: Backend | None = gpu
        self._cpu, self._worst_loss = cpu, DIVERGED * 2 * cells.size / cells.rounds
        self._journal: deque[_Step] = deque()

    def load(self, table: np.ndarray, anchors: np.ndarray | None) -> None:
        self._cpu.load(table, anchors)
        self._restart_journal()
        self._try(lambda gpu: gpu.load(table, anchors))

    def fit(self, number: int, following: int | None, rate: float, salt: int) -> SupportsFloat:
        if time.monotonic() > self._backup_due:
            self._try(self._back_up)
        return self._take(lambda backend: backend.fit(number, following, rate, salt))

    def pull(self, strength: float) -> None:
        self._take(lambda backend: backend.pull(strength))

    def table(self) -> np.ndarray:
        self._try(self._back_up)
        return self._cpu.table()

    def close(self) -> None:
        self._release_gpu()
        self._journal.clear()
        self._cpu.close()

    def _take(self, call: Callable[[Backend], SupportsFloat | None]) -> _Step:
        step = _Step(call, self._confirm)
        if self._gpu is None:
            step.run_on(self._cpu)
        else:
            self._journal.append(step)
            self._try(step.run_on)
        return step

    def _confirm(self, step: _Step) -> None:
        self._try(lambda _: self._settle(step))

    def _settle(self, step: _Step) -> None:
        """Wait for the GPU to finish a step."""
        step.loss = float(step.loss)
        if not step.loss <= self._worst_loss:
            raise FloatingPointError(f"its loss rose to {step.loss:g}")

    def _back_up(self, gpu: Backend) -> None:
        for step in self._journal:
            self._settle(step)
        table = gpu.table()
        if np.isnan(table.max()):
            raise FloatingPointError("some of its weights are NaN")
        self._cpu.table()[:] = table
        self._restart_journal()

    def _restart_journal(self) -> None:
        self._journal.clear()
        self._backup_due = time.monotonic() + _BACKUP_SECONDS

    def _try(self, action: Callable[[Backend], None]) -> None:
        """Do something with the GPU, if it still has the job."""
        if self._gpu is None:
            return
        try:
            return action(self._gpu)
        except Exception as error:
            logger.warning("the GPU failed, so the CPU takes over with nothing lost: %s", summary(error))
        self._release_gpu()
        while self._journal:
            self._journal.popleft().run_on(self._cpu)

    def _release_gpu(self) -> None:
        gpu, self._gpu = self._gpu, None
        if gpu is not None:
            with contextlib.suppress(Exception):
                gpu.close()


def summary(error: BaseException) -> str:
    """An error in one line. TensorFlow puts the cause last, after a whole traceback."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip() and not line.strip().startswith("[[")]
    return ": ".join([type(error).__name__, *lines[-1:]])

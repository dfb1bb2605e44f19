"""backend="auto" on a machine that may have a GPU.

The job starts on the CPU at once. If it will last long enough, a thread meanwhile starts TensorFlow and times the GPU
on the same cells, and the job moves over only if the GPU proves faster. So no job waits for a GPU that cannot help.
"""

import contextlib
import functools
import logging
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, SupportsFloat

import numpy as np
import psutil

from ..._runtime.machine import available_memory
from ..cells import Cells
from .cpu import CpuBackend
from .fallback import Fallback, summary
from .interface import Backend, require_tensorflow
from .timing import seconds_a_round

logger = logging.getLogger(__name__)

_TIMED_ROUNDS = 4  # the first of which also loads the CPU's code
_START_SECONDS = 15  # allowed for importing TensorFlow, starting the GPU and compiling the graph
_START_BYTES = 2 * 10**9  # of the host's memory, allowed for TensorFlow and CUDA
_MARGIN = 1.25  # how many times faster the GPU must seem, since so few rounds give a rough figure


class _Verdict(NamedTuple):
    gpu: Backend | None  # if it should take over
    reason: str
    is_fault: bool = False  # whether the user could mend it


class AutoBackend:
    """The CPU backend, until a GPU has shown that it would finish sooner."""

    def __init__(self, cells: Cells, passes: int, vector_size: int, threads: int) -> None:
        self._cells, self._vector_size, self._threads = cells, vector_size, threads
        self._backend: Backend = CpuBackend(cells, vector_size, threads)
        self._rounds, self._closed = passes * cells.rounds, threading.Event()
        self._timings: list[float] = []
        self._trial: Future[_Verdict] | None = None

    def load(self, table: np.ndarray, anchors: np.ndarray | None) -> None:
        self._anchors = anchors
        self._backend.load(table, anchors)

    def fit(self, number: int, following: int | None, rate: float, salt: int) -> SupportsFloat:
        if self._trial is not None and self._trial.done():
            verdict, self._trial = self._trial.result(), None
            self._follow(verdict)
        started = time.perf_counter()
        loss = self._backend.fit(number, following, rate, salt)
        if len(self._timings) < _TIMED_ROUNDS:
            loss = float(loss)
            self._timings.append(time.perf_counter() - started)
            if len(self._timings) == _TIMED_ROUNDS:
                self._start_trial(min(self._timings))
        return loss

    def pull(self, strength: float) -> None:
        self._backend.pull(strength)

    def table(self) -> np.ndarray:
        return self._backend.table()

    def close(self) -> None:
        self._closed.set()
        if self._trial is not None:
            logger.info("used the cpu backend: it finished before the GPU was ready")
            self._trial.add_done_callback(_discard)
        self._backend.close()

    def _start_trial(self, cpu_seconds: float) -> None:
        if cpu_seconds * (self._rounds - _TIMED_ROUNDS) < _START_SECONDS:
            return self._follow(_Verdict(None, "it will finish before TensorFlow could start"))
        if available_memory() - psutil.Process().memory_info().rss < _START_BYTES:
            return self._follow(_Verdict(None, "there is too little memory to start TensorFlow"))
        logger.info("starting on the CPU, and trying the GPU meanwhile")
        pool = ThreadPoolExecutor(1, thread_name_prefix="gensim_glove")
        self._trial = pool.submit(self._try_gpu, _requested_device(), self._backend.table(), cpu_seconds)
        pool.shutdown(wait=False)

    def _try_gpu(self, requested: str, table: np.ndarray, cpu_seconds: float) -> _Verdict:
        """The CPU is changing `table` meanwhile, which does no harm to a timing."""
        try:
            require_tensorflow()
            from . import devices
            from .tensorflow import TensorFlowBackend

            if devices.is_deterministic():
                return _Verdict(None, "TensorFlow is set to be deterministic, which is slow on a GPU")
            if not devices.has_gpu():
                return _Verdict(None, "TensorFlow sees no GPU", is_fault=True)
            if not devices.is_gpu(device := devices.proven_device(requested)):
                return _Verdict(None, "TensorFlow has been told to use the CPU")
            if self._closed.is_set():
                return _Verdict(None, "the job is over")
            gpu = TensorFlowBackend(self._cells, self._vector_size, self._threads, device)
            return self._race(gpu, table, cpu_seconds)
        except MemoryError:
            return _Verdict(None, "the GPU has too little free memory")
        except Exception as error:
            return _Verdict(None, summary(error), is_fault=True)

    def _race(self, gpu: Backend, table: np.ndarray, cpu_seconds: float) -> _Verdict:
        with contextlib.ExitStack() as unless_faster:
            unless_faster.callback(gpu.close)
            gpu.load(table, None)
            speed = cpu_seconds / seconds_a_round(gpu, self._cells)
            reason = f"the GPU runs at {speed:.2f} times the CPU's speed"
            if speed < _MARGIN:
                return _Verdict(None, reason)
            unless_faster.pop_all()
            return _Verdict(gpu, reason)

    def _follow(self, verdict: _Verdict) -> None:
        logger.info("using the %s backend: %s", "tensorflow" if verdict.gpu else "cpu", verdict.reason)
        if verdict.is_fault:
            _warn_once(verdict.reason)
        if verdict.gpu:
            table, self._backend = self._backend.table(), Fallback(verdict.gpu, self._backend, self._cells)
            self._backend.load(table, self._anchors)


def _discard(trial: Future[_Verdict]) -> None:
    if gpu := trial.result().gpu:
        gpu.close()


def _requested_device() -> str:
    """The caller's `with tf.device(...)`, which another thread would not see. There is none without TensorFlow."""
    if hasattr(sys.modules.get("tensorflow"), "device"):
        with contextlib.suppress(Exception):  # the trial will meet the same error, and report it
            from .devices import requested_device

            return requested_device()
    return ""


@functools.cache
def _warn_once(reason: str) -> None:
    logger.warning(
        "this machine has an NVIDIA driver, but training runs on the CPU (%s); run gensim-glove check-gpu",
        reason,
    )

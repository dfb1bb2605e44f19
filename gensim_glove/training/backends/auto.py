"""backend="auto": whether a GPU should do the work. That is decided once, before the first epoch."""

import contextlib
import functools
import logging
import os
import shutil
import sys

import numpy as np
import psutil

from ..._runtime.machine import available_memory
from ...settings import Settings
from ..cells import Cells
from .cpu import CpuBackend
from .interface import Backend, require_tensorflow, seconds_a_round

logger = logging.getLogger(__name__)

_SECONDS_PER_DIMENSION = 1e-10  # of a pair on one core, from benchmarks/kernel.py
_LONG_JOB_SECONDS = 30  # twice what starting TensorFlow and compiling the graph are expected to take
_START_BYTES = 2 * 10**9  # of the host's memory, allowed for TensorFlow and CUDA
_MARGIN = 1.25  # how many times faster the GPU must seem, since a few rounds give only a rough figure


def faster_gpu(cells: Cells, passes: int, table: np.ndarray, settings: Settings) -> Backend | None:
    """A GPU that has run these cells faster than the CPU, or None. The log says why; nothing is ever raised."""
    try:
        gpu, reason = None, _obstacle(cells.pairs * passes, settings)
        if not reason:
            gpu, reason = _timed_gpu(cells, table, settings)
    except MemoryError:
        reason = "the GPU has too little free memory"
    except Exception as error:
        _warn_once(reason := summary(error))
    logger.info("using the %s backend: %s", "tensorflow" if gpu else "cpu", reason)
    return gpu


def summary(error: BaseException) -> str:
    """An error in one line. TensorFlow puts the cause last, after a whole traceback."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip() and not line.strip().startswith("[[")]
    return ": ".join([type(error).__name__, *lines[-1:]])


def _obstacle(pairs: int, settings: Settings) -> str | None:
    """Any reason not even to start TensorFlow."""
    has_driver = sys.platform == "linux" and shutil.which("nvidia-smi")  # TensorFlow uses a GPU nowhere else
    if not has_driver or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return "there is no NVIDIA GPU"
    if pairs * settings.vector_size * _SECONDS_PER_DIMENSION / settings.threads < _LONG_JOB_SECONDS:
        return "the job is too short to be worth starting TensorFlow"
    if available_memory() - psutil.Process().memory_info().rss < _START_BYTES:
        return "there is too little memory to start TensorFlow"
    return None


def _timed_gpu(cells: Cells, table: np.ndarray, settings: Settings) -> tuple[Backend | None, str]:
    require_tensorflow()
    from . import devices
    from .tensorflow import TensorFlowBackend

    if devices.is_deterministic():
        return None, "TensorFlow is set to be deterministic, which is slow on a GPU"
    if not devices.has_gpu():
        raise RuntimeError("TensorFlow sees no GPU")
    if not devices.is_gpu(device := devices.proven_device()):
        return None, "TensorFlow has been told to use the CPU"

    with contextlib.closing(CpuBackend(cells, settings.vector_size, settings.threads)) as cpu:
        cpu_seconds = seconds_a_round(cpu, cells, table)
    with contextlib.ExitStack() as unless_faster:
        gpu = TensorFlowBackend(cells, settings.vector_size, settings.threads, device)
        unless_faster.callback(gpu.close)
        speed = cpu_seconds / seconds_a_round(gpu, cells, table)
        if speed >= _MARGIN:
            unless_faster.pop_all()
    return gpu if speed >= _MARGIN else None, f"the GPU runs at {speed:.2f} times the CPU's speed"


@functools.cache
def _warn_once(reason: str) -> None:
    message = "this machine has an NVIDIA driver, but training runs on the CPU (%s); run gensim-glove check-gpu"
    logger.warning(message, reason)

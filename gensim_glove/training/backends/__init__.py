"""Backends apply rounds of cells to a table of weights. Everything else about training is in `loop`."""

import functools
import logging
import os
import shutil
from importlib.util import find_spec
from typing import Protocol, SupportsFloat

import numpy as np

from ..._runtime.machine import available_cores
from ..._runtime.simd import LANES
from ...settings import MachineSettings
from ..cells import Cells
from .cpu import CpuBackend

logger = logging.getLogger(__name__)

_CPU_VALUES_PER_SECOND = 4e9  # cells x dimensions on one thread
_TENSORFLOW_START_SECONDS = 10  # importing it and compiling the graph


class Backend(Protocol):
    """What the epoch loop needs from a device."""

    def load(self, table: np.ndarray, anchors: np.ndarray | None) -> None:
        """Take the weights, as `Layout.to_table` and `Layout.anchor_table` lay them out."""

    def fit(self, number: int, following: int | None, rate: float, salt: int) -> SupportsFloat:
        """Start on one round. Casting the result to float waits for its sum of weight * error**2.

        `following` is the round that will come next, and `salt` a random number below 2**31.
        """

    def pull(self, strength: float) -> None:
        """Take an implicit step on strength * |w + c - anchor|**2 / 2 for each word with an anchor."""

    def table(self) -> np.ndarray:
        """The weights as they are now."""

    def close(self) -> None:
        """Stop any threads."""


def open_backend(cells: Cells, passes: int, vector_size: int, settings: MachineSettings) -> Backend:
    """Start the backend that `settings` name or, for "auto", the one that should finish first."""
    name, reason = str(settings.backend), "as asked"
    if name == "auto":
        name, reason = _choose(cells, passes * vector_size, settings.threads)
    logger.info("using the %s backend: %s", name, reason)
    if name == "cpu":
        return CpuBackend(cells, vector_size, settings.threads)
    if not find_spec("tensorflow"):
        raise ImportError("TensorFlow is not installed, and has no release for Intel Macs; pass backend='cpu'")
    from .tensorflow import TensorFlowBackend

    return TensorFlowBackend(cells, vector_size)


def _choose(cells: Cells, values_per_cell: int, workers: int) -> tuple[str, str]:
    if not shutil.which("nvidia-smi") or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return "cpu", "there is no NVIDIA GPU"
    lanes = LANES * sum(map(cells.groups_in, range(cells.rounds)))
    threads = min(workers, available_cores(), cells.layout.partitions // 2)
    seconds = lanes * values_per_cell / (_CPU_VALUES_PER_SECOND * threads)
    if seconds < _TENSORFLOW_START_SECONDS:
        return "cpu", "it will finish before TensorFlow could start"
    return ("tensorflow", "TensorFlow has a GPU") if _tensorflow_has_gpu() else ("cpu", "TensorFlow sees no GPU")


@functools.cache
def _tensorflow_has_gpu() -> bool:
    from .tensorflow import tf

    if not (gpus := tf.config.list_physical_devices("GPU")):
        logger.warning(
            "this machine has an NVIDIA driver but TensorFlow cannot use a GPU, so training runs on the CPU; "
            "install gensim_glove with its gpu extra: pip install '.[gpu]' in its folder"
        )
    return bool(gpus)

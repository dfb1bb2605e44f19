"""Backends apply rounds of cells to a table of weights. Everything else about training is in `optimiser`.

`cpu` runs the `kernel`, and `tensorflow` runs the `graph`. `auto` starts on the first and may move to the second.
"""

import logging
import os
import shutil
import sys

from ...settings import Settings
from ..cells import Cells
from .auto import AutoBackend
from .cpu import CpuBackend
from .interface import Backend, require_tensorflow

logger = logging.getLogger(__name__)


def open_backend(cells: Cells, passes: int, settings: Settings) -> Backend:
    """Start the backend that `settings` name."""
    vector_size = settings.vector_size
    if settings.backend == "tensorflow":
        require_tensorflow()
        from .tensorflow import TensorFlowBackend

        logger.info("using the tensorflow backend: as asked")
        return TensorFlowBackend(cells, vector_size, settings.threads)
    if settings.backend == "auto" and _may_have_gpu():
        return AutoBackend(cells, passes, vector_size, settings.threads)
    logger.info("using the cpu backend: %s", "as asked" if settings.backend == "cpu" else "there is no NVIDIA GPU")
    return CpuBackend(cells, vector_size, settings.threads)


def _may_have_gpu() -> bool:
    has_driver = sys.platform == "linux" and bool(shutil.which("nvidia-smi"))  # TensorFlow uses a GPU nowhere else
    return has_driver and os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1")

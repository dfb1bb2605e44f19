"""How this package compiles with Numba, and the random numbers its compiled code uses."""

import functools
import logging
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import event

logger = logging.getLogger(__name__)


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, keep the result on disk, and let other threads run during a call."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


@compiled
def scramble(seed: int, position: int) -> np.uint64:
    """64 random bits that depend on the arguments alone (SplitMix64), however work is divided."""
    bits = np.uint64(seed) * np.uint64(0xD1342543DE82EF95) + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@functools.cache
def _announce() -> None:
    logger.warning("gensim_glove is compiling for this machine, which takes some seconds; later runs skip this")


class _CompileListener(event.Listener):
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("gensim_glove"):
            _announce()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileListener())

"""How this package compiles with Numba."""

import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parents[1]
_NOT_CALLED_FROM_PYTHON: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use, keep the result on disk if possible, and let other threads run during a call."""
    # Numba files its cache under this name, and by itself would miss a change in any other source file.
    function.__qualname__ += f"_{_source_version()}"
    compile_ = functools.partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        return compile_(cache=True)
    except RuntimeError:  # neither the installation nor the home folder can be written to
        return compile_(cache=False)


def inlined(function: Callable[..., Any]) -> Any:
    """A part of a compiled function, which has a name but costs no call."""
    return numba.njit(function, error_model="numpy", forceinline=True, **_NOT_CALLED_FROM_PYTHON)


def reordered(function: Callable[..., Any]) -> Any:
    """A part of a compiled function whose sums may be taken in any order, and so in SIMD registers."""
    return numba.njit(function, fastmath={"reassoc", "contract"}, **_NOT_CALLED_FROM_PYTHON)


@functools.cache
def _source_version() -> str:
    """A hash of every file that compiled code could take a function or a constant from."""
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


@functools.cache
def _announce() -> None:
    logger.warning("gensim_glove is compiling for this machine, which takes some seconds")


class _CompileListener(event.Listener):
    """Explains the pause of a first run. It hears of every function that the process compiles."""

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__
        if str(module).startswith(f"{_PACKAGE.name}."):
            _announce()

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileListener())

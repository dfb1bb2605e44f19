"""How this package compiles with Numba."""

import contextlib
import functools
import hashlib
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from subprocess import DEVNULL, Popen
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np
from numba.core import caching, event

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parents[1]


def compiled(function: Callable[..., Any], allocates: bool = False) -> Any:
    """Compile on first use, keep the result on disk if possible, and let other threads run during a call.

    The function must make no arrays. Without Numba's counting of references, it compiles much sooner.
    """
    # Numba files its cache under this name, and by itself would miss a change in any other source file.
    function.__qualname__ += f"_{_source_version()}"
    dispatcher = _jit(function, nogil=True, _nrt=allocates)
    dispatcher._cache = _Caches(function)
    return dispatcher


def compiled_allocating(function: Callable[..., Any]) -> Any:
    """Like `compiled`, for a function that makes arrays."""
    return compiled(function, allocates=True)


@functools.cache
def compile_ahead(module: str, *dispatchers: Any) -> None:
    """Unless these are in the cache, run a module in another process to put them there. Their first calls wait."""
    is_python = Path(sys.executable or "").name.lower().startswith("python")  # and not a program that embeds it
    if is_python and not any(each.signatures or each._cache.has_any() for each in dispatchers):
        command, paths = [sys.executable, "-Pm", module], {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        with contextlib.suppress(OSError):  # any failure costs only the time that it would have saved
            helper = Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, env=os.environ | paths)
            for each in dispatchers:
                each._cache.helper = helper


def inlined(function: Callable[..., Any]) -> Any:
    """A part of a compiled function, which has a name but costs no call."""
    return _jit(function, forceinline=True, no_cpython_wrapper=True, _nrt=False)


def read_only(array: np.ndarray) -> np.ndarray:
    """A view for a kernel that may also get mapped arrays, since Numba compiles anew for each kind."""
    view = array.view()
    view.flags.writeable = False
    return view


def _jit(function: Callable[..., Any], **options: Any) -> Any:
    options |= {"error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(function, **options)


class _Caches(caching.NullCache):
    """Numba's own cache reads only where it can write, and fails on a full disk or a damaged file.

    This one reads from each of Numba's places, and writes to the first that works. Any failure costs only a compile.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.helper: Popen[bytes] | None = None

    def has_any(self) -> bool:
        return any(os.path.exists(cache._cache_file._index_path) for cache in self._places)

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self.helper:
            self.helper.wait()
        for cache in self._places:
            try:
                if found := cache.load_overload(signature, context):
                    return found
            except Exception:  # unpickling can raise anything
                with contextlib.suppress(OSError):
                    cache.flush()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        for cache in self._places:
            with contextlib.suppress(Exception):
                return cache.save_overload(signature, result)

    @functools.cached_property
    def _places(self) -> list[Any]:
        def cache_at(locator: Any) -> Any:
            unchecked = SimpleNamespace(from_function=locator)
            implementation = type("", (caching.CompileResultCacheImpl,), {"_locator_classes": [unchecked]})
            return type("", (caching.FunctionCache,), {"_impl_class": implementation})(self._function)

        chosen = [caching.UserProvidedCacheLocator] if os.environ.get("NUMBA_CACHE_DIR") else []
        return list(map(cache_at, [*chosen, caching.InTreeCacheLocator, caching.UserWideCacheLocator]))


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

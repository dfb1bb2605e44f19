"""BLAS rounds products and sums differently for each number of threads, so results are computed with one."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController

_lock = threading.Lock()
_holders: set[object] = set()
_users_threads: list[int] = []  # for each library


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so it lasts until the last thread that asked for it is done."""
    holder = object()
    try:
        with _lock:
            if not _holders:
                _users_threads[:] = [library.num_threads for library in _libraries()]
                _set_threads([1] * len(_users_threads))
            _holders.add(holder)
        yield
    finally:
        with _lock:
            _holders.discard(holder)
            if not _holders:
                _set_threads(_users_threads)


def _set_threads(numbers: list[int]) -> None:
    """threadpoolctl ignores all threads but the first to set OpenBLAS's limit, so that claim is lifted each time."""
    OpenBLASController.clear_controlling_thread(force=True)
    for library, number in zip(_libraries(), numbers, strict=False):
        library.set_num_threads(number)
    OpenBLASController.clear_controlling_thread(force=True)


@functools.cache
def _libraries() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)

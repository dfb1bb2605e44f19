"""BLAS rounds products and sums differently for each number of threads, so results are computed with one."""

import contextlib
import functools
import threading
from collections.abc import Iterator

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = contextlib.ExitStack()
_holders: set[object] = set()


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so it lasts until the last thread that asked for it is done."""
    holder = object()
    try:
        with _lock:
            if not _holders:
                _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
            _holders.add(holder)
        yield
    finally:
        with _lock:
            _holders.discard(holder)
            if not _holders:
                _limit.close()


@functools.cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()

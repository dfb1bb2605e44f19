"""Running work on our threads, and not on BLAS's, which rounds differently for each number of them."""

import contextlib
import functools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController

_lock = threading.Lock()
_holders: set[object] = set()
_users_threads: list[int] = []  # for each library


@contextlib.contextmanager
def thread_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool that an error or Ctrl-C leaves at once, dropping the tasks not yet started."""
    pool = ThreadPoolExecutor(threads, thread_name_prefix="gensim_glove")
    try:
        yield pool
        pool.shutdown(cancel_futures=True)  # once its threads have ended, the next ones reuse their heaps
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextlib.contextmanager
def in_background[Result](call: Callable[[], Result], threads: int) -> Iterator[Callable[[], Result]]:
    """Gives the way to a call's result. The call begins now on another thread, or with only one when it is needed."""
    if threads == 1:
        yield functools.cache(call)
        return
    with thread_pool(1) as pool:
        yield pool.submit(call).result


def map_in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, on threads. It takes items only a little ahead of its results, so that memory stays bounded."""
    if threads == 1:
        yield from map(function, items)
        return
    with thread_pool(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            while pending and (len(pending) > 2 * threads or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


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

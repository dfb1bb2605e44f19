"""Running work on threads."""

import contextlib
import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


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

"""Sums that wait on the disks of the Dask workers that counted them, and how other workers fetch them.

Passing them through the task graph would take a node for each stripe of each shard. So, as in Dask's own shuffle, they
stay outside it and workers ask each other directly.
"""

import asyncio
import random
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from scipy.sparse import csr_matrix

from .._runtime.spilling import Cache, SpillStore
from ..cooccurrence.stripes import Stripe
from .segments import add_sums


class SumsLost(Exception):
    """The worker at the address in `args` no longer has what it counted."""


class Holders(NamedTuple):
    """Where the sums of one pass over a corpus are."""

    run: str
    shards_at: dict[str, list[int]]  # by a worker's address


class _Shelf(NamedTuple):
    store: SpillStore
    stripes: dict[int, Sequence[Stripe]]  # by shard
    is_forgotten: threading.Event


_shelves: dict[str, _Shelf] = {}  # of this process, by run
_lock = threading.Lock()
_server = ThreadPoolExecutor(1, "gensim_glove-sums")  # one stripe at a time, however many workers ask


def keep(run: str, shard: int, folder: str, count: Callable[[SpillStore], Sequence[Stripe]]) -> str:
    """In a task: keep the stripes that `count` puts in a store on disk, and return this worker's address."""
    from distributed import get_worker

    worker = get_worker()
    worker.handlers["gensim_glove_sums"] = _serve
    with _lock:
        shelf = _shelves.setdefault(run, _Shelf(SpillStore(Cache(), folder), {}, threading.Event()))
    shelf.stripes[shard] = count(shelf.store)
    return str(worker.address)


def hold(run: str) -> None:
    """As a task: last as long as this worker's sums, since an adaptive cluster closes workers that have no task."""
    from distributed import secede

    secede()
    if shelf := _shelves.get(run):
        shelf.is_forgotten.wait()


def collect(holders: Holders, stripe: int) -> csr_matrix:
    """In a task: one stripe's sums over all shards. Raises SumsLost if a worker cannot give its part."""
    from distributed import get_worker
    from distributed.utils import sync

    worker = get_worker()

    async def ask(address: str) -> Any:
        return await worker.rpc(address).gensim_glove_sums(
            run=holders.run, shards=holders.shards_at[address], stripe=stripe
        )

    def fetch(address: str) -> csr_matrix:
        try:
            reply = sync(worker.loop, ask, address)
        except (OSError, KeyError) as error:  # it is gone, or another at its address has counted other shards
            raise SumsLost(address) from error
        if reply is None:  # another at its address has counted nothing, and so lacks our handler
            raise SumsLost(address)
        return reply["sums"]

    addresses = list(holders.shards_at)
    random.Random(stripe).shuffle(addresses)  # lest all tasks queue at the same worker
    return _add_up(fetch, addresses)


def forget(run: str) -> None:
    """On a worker: free the disk that a run's sums take."""
    if shelf := _shelves.pop(run, None):
        shelf.is_forgotten.set()


async def _serve(run: str, shards: Sequence[int], stripe: int) -> dict[str, Any]:
    from distributed.protocol import to_serialize

    stripes = _shelves[run].stripes
    sums = await asyncio.wrap_future(_server.submit(_add_up, lambda shard: stripes[shard][stripe](), shards))
    return {"sums": to_serialize(sums)}


def _add_up(get: Callable[[Any], csr_matrix], sources: Sequence[Any]) -> csr_matrix:
    """Sum by halves, so that each cell is copied only a few times and few matrices are in memory."""
    half = len(sources) // 2
    return add_sums(_add_up(get, sources[:half]), _add_up(get, sources[half:])) if half else get(sources[0])

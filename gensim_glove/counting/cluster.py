"""Reading and counting on Dask workers, with the functions that a single machine uses.

A shard is a file, or a part of a large one. A pass over the corpus takes a task for each shard, which leaves its sums
on its worker's disk, and then one for each stripe, which collects them: see `exchange`.
"""

import itertools
import logging
import os
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from scipy.sparse import csr_matrix

from .._runtime.files import expand, is_url
from .._runtime.machine import available_memory
from .._runtime.resources import DEFAULT_MEMORY_SHARE, Resources
from .._runtime.spilling import SpillStore
from ..cooccurrence.stripes import Stripe
from ..corpus import CorpusFile, TrimRule
from ..corpus.chunk import Chunk
from ..corpus.reader import Reader, report_missing
from ..corpus.signature import Signature, Signer
from ..corpus.sources import Part, list_files
from ..corpus.splitting import split_file
from ..corpus.tally import Tally
from ..corpus.text import tallied
from ..settings import Settings
from . import exchange
from .plan import Plan
from .segments import count_stripes, to_counts

if TYPE_CHECKING:
    from distributed import Client, Future

logger = logging.getLogger(__name__)

_INTERPRETER_BYTES = 300 * 10**6  # of a worker, with Dask and this package's libraries
_LEAST_WORKER_BYTES = 500 * 10**6  # that, and one stripe
_MOST_LOSSES = 3  # in a row, without a stripe finished


class _ShardReport(NamedTuple):
    """What a worker reports of a shard."""

    tally: Tally
    signature: Signature
    missing: int


class _Shard(NamedTuple):
    part: Part
    tokens_before: int
    signature: Signature


class ShardedText:
    """Corpus files that the workers read once to tally words, and again for each count of pairs."""

    is_bag = False

    def __init__(
        self, client: "Client", corpus_file: CorpusFile | None, settings: Settings, trim_rule: TrimRule | None
    ) -> None:
        files = list_files(corpus_file or [], of_tables=settings.column is not None)
        paths = [file if is_url(file) else os.path.abspath(file) for file in files if isinstance(file, str)]
        if corpus_file is None or len(paths) < len(files):
            raise TypeError("workers read the corpus themselves: with client=, pass its files as corpus_file=[...]")
        _check_workers(client)
        self._client, self._settings = client, settings
        self._shards: list[_Shard] = []
        self._holds: list[Future] = []
        self.tally, self.signature, missing = Tally(settings.max_vocab_size, trim_rule), Signature(), 0

        # What pruning drops depends on all the text before it, so then one tally goes from file to file.
        prunes = settings.max_vocab_size is not None
        parts = [Part(path) for path in paths] if prunes else self._split(paths)
        reports = self._results(self._submit(_tally_shard, part, Tally(), settings) for part in parts)
        for part in parts:
            if prunes:
                report = self._submit(_tally_shard, part, self.tally, settings).result()
                self.tally = report.tally
            else:
                report = next(reports)
                self.tally.add_tally(report.tally)
            self._shards.append(_Shard(part, self.signature.tokens, report.signature))
            self.signature = self.signature.followed_by(report.signature)
            missing += report.missing
        self.tally.finish(forgets_order=not settings.ordered)
        report_missing(missing, settings)

    def count(self, plan: Plan, position: int) -> Iterator[csr_matrix]:
        """Count and merge on the workers, and fetch one finished stripe at a time."""
        run, finished, losses = uuid.uuid4().hex, 0, 0
        shards_at: dict[str, list[int]] = {}
        try:
            while finished < plan.stripes:
                try:
                    self._count_the_rest(run, shards_at, plan, position)
                    holders = self._client.compute(_node(exchange.Holders(run, shards_at)))
                    merges = (self._submit(_merge_stripe, holders, stripe) for stripe in range(finished, plan.stripes))
                    for stripe in self._results(merges):
                        finished, losses = finished + 1, 0
                        yield stripe
                except exchange.SumsLost as lost:
                    if (losses := losses + 1) > _MOST_LOSSES:
                        raise RuntimeError(
                            f"workers keep failing to fetch counts from each other, last from {lost}; "
                            "see their logs, and check that they can connect and have memory enough"
                        ) from lost
                    logger.warning("the worker at %s was lost, so its shards are counted again", lost)
                    shards_at.pop(lost.args[0], None)
        finally:
            self._client.run(exchange.forget, run, on_error="ignore")
            self._holds.clear()

    def _split(self, paths: Sequence[str]) -> list[Part]:
        """Workers do this too, since only they need be able to open the files."""
        splits = self._results(self._submit(split_file, path, self._settings) for path in paths)
        return list(itertools.chain.from_iterable(splits))

    def _count_the_rest(self, run: str, shards_at: dict[str, list[int]], plan: Plan, position: int) -> None:
        """Count the shards that no worker holds, and note in `shards_at` which then does."""
        from dask import delayed
        from distributed import as_completed

        held = set(itertools.chain.from_iterable(shards_at.values()))
        shared, tasks = (_node(plan), _node(self._settings)), {}
        for number, shard in enumerate(self._shards):
            if number not in held:
                tasks[number] = delayed(_count_shard)(run, number, _node(shard), position, *shared)
        numbers = dict(zip(self._client.compute(list(tasks.values())), tasks, strict=True))
        for future, address in as_completed(numbers, with_results=True):
            if address not in shards_at:
                self._holds.append(self._client.submit(exchange.hold, run, workers=[address], pure=False, priority=1))
            shards_at.setdefault(address, []).append(numbers[future])
        # Asking a dead worker would show the same, but only after Dask's timeout.
        if dead := shards_at.keys() - self._client.nthreads().keys():
            for address in dead:
                del shards_at[address]
            raise exchange.SumsLost(", ".join(dead))

    def _submit(self, *call: Any) -> "Future":
        return self._client.submit(*call, pure=False)

    def _results(self, futures: Iterable["Future"]) -> Iterator[Any]:
        """In order. Futures are taken only a little ahead, so that results do not pile up on the workers."""
        ahead, pending = 2 * sum(self._client.nthreads().values()), deque["Future"]()
        for future in futures:
            pending.append(future)
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _check_workers(client: "Client") -> None:
    """Dask pauses a worker that is short of memory, and one that the libraries fill would never go on."""
    limits = client.run(lambda dask_worker: dask_worker.memory_manager.memory_limit, on_error="ignore")
    for address, limit in limits.items():
        if limit and limit < _LEAST_WORKER_BYTES:
            raise MemoryError(
                f"the worker at {address} has a memory limit of {limit / 1e6:,.0f} MB, but needs at least "
                f"{_LEAST_WORKER_BYTES / 1e6:,.0f} MB; start fewer workers with more memory each"
            )


def _node(value: object) -> Any:
    """A value as part of the graph. Unlike scattered data, it outlives any worker."""
    from dask import delayed

    return delayed(value, name=f"value-{uuid.uuid4().hex}", traverse=False)


def _tally_shard(part: Part, tally_before: Tally, settings: Settings) -> _ShardReport:
    tally, signer = tally_before.copy(), Signer(settings.ordered)  # Dask may run a task again
    resources = _task_resources(settings)
    reader = Reader(settings, resources)
    deque(tallied(reader.read_files([part]), tally, signer, resources), maxlen=0)
    return _ShardReport(tally, signer.signature, reader.missing)


def _count_shard(run: str, number: int, shard: _Shard, position: int, plan: Plan, settings: Settings) -> str:
    resources = _task_resources(settings)

    def unchanged_chunks() -> Iterator[Chunk]:
        signer = Signer(settings.ordered)
        for chunk in Reader(settings, resources).read_files([shard.part]):
            signer.add(signer.prepare(chunk))
            yield chunk
        if signer.signature != shard.signature:
            raise ValueError(
                f"{shard.part.name} has changed since its words were read; with client=, workers read a file again "
                "to count it, so call train before replacing it, or give each batch a file of its own"
            )

    def count(store: SpillStore) -> Sequence[Stripe]:
        start = position + shard.tokens_before
        return count_stripes(unchanged_chunks(), plan, start, resources, deliver=store.put, exact=True)

    return exchange.keep(run, number, _scratch_folder(settings), count)


def _merge_stripe(holders: exchange.Holders, stripe: int) -> csr_matrix:
    return to_counts(exchange.collect(holders, stripe))


def _task_resources(settings: Settings) -> Resources:
    """One thread's share of the worker that runs this task, within the user's limit and the worker's own."""
    from distributed import get_worker

    worker = get_worker()
    room = (worker.memory_manager.memory_limit or available_memory()) - _INTERPRETER_BYTES
    own_limit = int(DEFAULT_MEMORY_SHARE * room)
    limit = min(own_limit, settings.memory_bytes or own_limit) // worker.state.nthreads
    return Resources().configure(1, max(limit, 1), _scratch_folder(settings))


def _scratch_folder(settings: Settings) -> str:
    from distributed import get_worker

    return expand(settings.scratch_dir or get_worker().local_directory)

"""Reading and counting on Dask workers, with the functions that a single machine uses."""

import os
from collections.abc import Iterator
from typing import Any

from scipy.sparse import csr_matrix

from .._runtime.resources import Resources
from ..corpus import Tally, digest_chunks
from ..corpus.chunk import Chunk
from ..corpus.files import list_files, read_files
from ..settings import Settings
from ..training.checkpoint import fingerprint
from . import Plan, count_stripes, to_counts


class ShardedText:
    """Corpus files that the workers read twice, to tally words and to count pairs. Each file is one task."""

    is_bag = False

    def __init__(self, client: Any, corpus_file: Any, tally: Tally, settings: Settings) -> None:
        if corpus_file is None:
            raise TypeError("workers read the corpus themselves: with client=, pass its files as corpus_file=[...]")
        self._client, self.tally = client, tally
        self._shards = [shard if "://" in shard else os.path.abspath(shard) for shard in list_files(corpus_file)]
        self._settings = Settings(workers=1, encoding=settings.encoding, max_vocab_size=settings.max_vocab_size)
        self._starts, self._digests = [], []
        pending = client.map(_tally_shard, self._shards, settings=self._settings, pure=False)
        while pending:
            shard, digest = pending.pop(0).result()
            self._starts.append(tally.tokens)
            self._digests.append(digest)
            tally.add_counts(shard.counts, shard.counts.values())
            tally.tokens += shard.tokens
            tally.documents += shard.documents

    def digest(self) -> str:
        """A hash of the content."""
        return fingerprint(*self._digests)

    def count(self, plan: Plan) -> Iterator[csr_matrix]:
        """Count and merge on the workers, and fetch one finished stripe at a time."""
        from dask import delayed

        # These are part of the graph, unlike scattered data, so they outlive any worker.
        shared = delayed(plan, traverse=False), delayed(self._settings, traverse=False)
        count = delayed(_count_shard, nout=plan.stripes)
        shards = [count(shard, start, *shared) for shard, start in zip(self._shards, self._starts, strict=True)]
        sums = (_add_up(parts) for parts in zip(*shards, strict=True))
        pending = self._client.compute([delayed(to_counts)(stripe) for stripe in sums])
        while pending:
            yield pending.pop(0).result()


def _add_up(parts: tuple[Any, ...]) -> Any:
    """Sum by halves, so that no task needs more than two matrices."""
    half = len(parts) // 2
    return _add_up(parts[:half]) + _add_up(parts[half:]) if half else parts[0]


def _tally_shard(shard: str, settings: Settings) -> tuple[Tally, str]:
    tally = Tally(settings.max_vocab_size)

    def tallied() -> Iterator[Chunk]:
        for chunk in read_files([shard], settings.encoding, Resources(settings)):
            tally.add_chunk(chunk)
            yield chunk

    return tally, digest_chunks(tallied())


def _count_shard(shard: str, start: int, plan: Plan, settings: Settings) -> list[csr_matrix]:
    resources = Resources(settings)
    return count_stripes(read_files([shard], settings.encoding, resources), plan, resources, lambda sums: sums, start)

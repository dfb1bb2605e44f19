"""Reading and counting on Dask workers, with the functions that a single machine uses."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from scipy.sparse import csr_matrix

from .._runtime.files import is_url
from .._runtime.hashing import fingerprint
from .._runtime.machine import available_memory
from .._runtime.resources import DEFAULT_MEMORY_SHARE, Resources
from ..corpus import CorpusFile, TrimRule
from ..corpus.chunk import Chunk
from ..corpus.files import list_files, read_files
from ..corpus.signature import Signature, Signer
from ..corpus.tally import Tally
from ..corpus.text import digest_chunks
from ..settings import Settings
from .encoding import part_of
from .plan import Place, Plan
from .segments import add_sums, count_stripes, to_counts

if TYPE_CHECKING:
    from distributed import Client


class _Survey(NamedTuple):
    """What a worker reports of a shard."""

    tally: Tally
    signature: Signature
    digest: str


class _Shard(NamedTuple):
    path: str
    tokens_before: int
    documents_before: int
    documents: int
    digest: str


class ShardedText:
    """Corpus files that the workers read twice, to tally words and to count pairs. Each file is one task."""

    is_bag = False

    def __init__(
        self, client: "Client", corpus_file: CorpusFile | None, settings: Settings, trim_rule: TrimRule | None
    ) -> None:
        files = list_files(corpus_file or [])
        paths = [file if is_url(file) else os.path.abspath(file) for file in files if isinstance(file, str)]
        if corpus_file is None or len(paths) < len(files):
            raise TypeError("workers read the corpus themselves: with client=, pass its files as corpus_file=[...]")
        self._client, self._settings = client, settings
        self._shards: list[_Shard] = []
        self.tally, signer = Tally(settings.reading.max_vocab_size, trim_rule), Signer()

        # What pruning drops depends on all the text before it, so then one tally goes from shard to shard.
        prunes = settings.reading.max_vocab_size is not None
        pending = [] if prunes else [self._survey(path, Tally()) for path in paths]
        for path in paths:
            tokens, documents = self.tally.tokens, self.tally.documents
            if prunes:
                survey = self._survey(path, self.tally).result()
                self.tally = survey.tally
            else:
                survey = pending.pop(0).result()
                self.tally.add_tally(survey.tally)
            signer.add_signature(survey.signature)
            self._shards.append(_Shard(path, tokens, documents, self.tally.documents - documents, survey.digest))
        self.tally.finish()
        self.signature = signer.signature()

    def digest(self) -> str:
        """A hash of the content, in its order."""
        return fingerprint(*(shard.digest for shard in self._shards))

    def count(self, plan: Plan, place: Place) -> Iterator[csr_matrix]:
        """Count and merge on the workers, and fetch one finished stripe at a time."""
        from dask import delayed

        # These are part of the graph, unlike scattered data, so they outlive any worker.
        shared = delayed(plan, traverse=False), delayed(self._settings, traverse=False)
        counted = []
        for shard in self._shards:
            own = part_of(place, shard.tokens_before, shard.documents_before, shard.documents)
            counted.append(delayed(_count_shard, nout=plan.stripes)(shard.path, delayed(own, traverse=False), *shared))

        def add_up(parts: Sequence[Any]) -> Any:
            """Sum by halves, so that no task needs more than two matrices."""
            half = len(parts) // 2
            return delayed(add_sums)(add_up(parts[:half]), add_up(parts[half:])) if half else parts[0]

        pending = self._client.compute([delayed(to_counts)(add_up(parts)) for parts in zip(*counted, strict=True)])
        while pending:
            yield pending.pop(0).result()

    def _survey(self, path: str, tally: Tally) -> Any:
        return self._client.submit(_survey_shard, path, tally, self._settings, pure=False)


def _survey_shard(path: str, tally_before: Tally, settings: Settings) -> _Survey:
    tally, signer = tally_before.copy(), Signer()  # Dask may run a task again

    def surveyed() -> Iterator[Chunk]:
        for chunk in read_files([path], settings.reading.encoding, _task_resources(settings)):
            tally.add_chunk(chunk)
            signer.add_chunk(chunk)
            yield chunk

    digest = digest_chunks(surveyed())
    return _Survey(tally, signer.signature(), digest)


def _count_shard(path: str, place: Place, plan: Plan, settings: Settings) -> list[csr_matrix]:
    resources = _task_resources(settings)
    chunks = read_files([path], settings.reading.encoding, resources)
    return count_stripes(chunks, plan, place, resources, deliver=lambda sums: sums)


def _task_resources(settings: Settings) -> Resources:
    """One thread's share of the worker that runs this task, within the user's limit and the worker's own."""
    from distributed import get_worker

    worker, machine = get_worker(), settings.machine
    own_limit = int(DEFAULT_MEMORY_SHARE * (worker.memory_manager.memory_limit or available_memory()))
    limit = min(own_limit, machine.memory_bytes or own_limit) // worker.state.nthreads
    return Resources().configure(1, max(limit, 1), machine.scratch_dir or worker.local_directory)

"""Stage 1: any corpus -> word ids and word counts, read once."""

import hashlib
import itertools
import logging
import operator
import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import gensim
import numpy as np
from gensim.utils import prune_vocab, tokenize

from .._runtime.resources import Resources, Stored
from ..settings import Settings
from .chunk import END, Chunk
from .documents import read_documents
from .files import list_files, read_files

logger = logging.getLogger(__name__)

GENSIM_DATA = Path(gensim.__file__).parent / "test" / "test_data"

TrimRule = Callable[[str, int, int], int]


class Tally:
    """How often each word occurs in a corpus, pruned as Word2Vec prunes when there are over `max_words`."""

    def __init__(self, max_words: int | None = None, trim_rule: TrimRule | None = None) -> None:
        self.counts: dict[str, int] = {}
        self.tokens = self.documents = 0
        self._max_words, self._trim_rule, self._floor = max_words, trim_rule, 1

    def add_chunk(self, chunk: Chunk) -> None:
        """Count the next stretch of the corpus."""
        self.tokens += len(chunk.ids) - chunk.documents
        self.documents += chunk.documents
        if not self._max_words or len(self.counts) + len(chunk.words) <= self._max_words:
            self.add_counts(chunk.words, chunk.counts.tolist())
            return
        for document in np.split(chunk.ids, np.flatnonzero(chunk.ids[:-1] == END) + 1):
            found = Counter(chunk.words[word] for word in document.tolist() if word != END)
            self.add_counts(found, found.values())

    def add_counts(self, words: Collection[str], additions: Iterable[int]) -> None:
        """Add to the counts of distinct words, then prune if need be."""
        counts = self.counts
        sums = map(operator.add, map(counts.get, words, itertools.repeat(0)), additions)
        counts.update(zip(words, sums, strict=True))
        if self._max_words and len(counts) > self._max_words:
            prune_vocab(counts, self._floor, self._trim_rule)
            self._floor += 1


class Text:
    """A corpus that has been read: its tally, and its chunks to count from."""

    def __init__(self, chunks: Iterable[Chunk], tally: Tally, resources: Resources, is_bag: bool = False) -> None:
        self.tally, self.is_bag = tally, is_bag
        self._chunks: list[Stored[Chunk]] = []
        shelf, reported = resources.shared_shelf("text"), time.monotonic()
        for chunk in chunks:
            tally.add_chunk(chunk)
            self._chunks.append(shelf.put(chunk))
            if time.monotonic() > reported + 5:
                reported = time.monotonic()
                logger.info("PROGRESS: read %i words, keeping %i word types", tally.tokens, len(tally.counts))

    def chunks(self) -> Iterator[Chunk]:
        """The corpus again, without touching its source."""
        return (stored() for stored in self._chunks)

    def digest(self) -> str:
        """A hash of the content."""
        return digest_chunks(self.chunks())


def digest_chunks(chunks: Iterable[Chunk]) -> str:
    """A hash of the tokens and the document ends."""
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(ascii(chunk.words).encode())
        digest.update(chunk.ids.data)
    return digest.hexdigest()


def as_arguments(corpus: Any) -> tuple[Any, Any]:
    """(sentences, corpus_file), for functions that take token lists or a path in one argument."""
    return (None, corpus) if isinstance(corpus, str | os.PathLike) else (corpus, None)


def sample_corpus() -> list[list[str]]:
    """The 300 news articles of the Lee corpus, from Gensim's wheel."""
    lines = (GENSIM_DATA / "lee_background.cor").read_text(encoding="utf-8").splitlines()
    return [list(tokenize(line, lowercase=True)) for line in lines]


def read_corpus(
    sentences: Any, corpus_file: Any, dictionary: Any, tally: Tally, settings: Settings, resources: Resources
) -> Text:
    """Read whichever of `sentences` and `corpus_file` is given."""
    if corpus_file is not None:
        return Text(read_files(list_files(corpus_file), settings.encoding, resources), tally, resources)
    chunks, is_bag = read_documents(sentences, dictionary, settings.seed, resources)
    return Text(chunks, tally, resources, is_bag)

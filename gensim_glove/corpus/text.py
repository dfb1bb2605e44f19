"""A corpus that has been read."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Self

import numpy as np

from .._runtime.resources import Resources
from .._runtime.threads import map_in_order
from .chunk import END, Chunk
from .lists import hash_tokens
from .signature import Polynomials, Signature, Signer
from .tally import Tally
from .tokens import Token

logger = logging.getLogger(__name__)

#: The words and ids of each chunk, and whether the documents are bags.
type PlainText = tuple[list[tuple[list[Token], np.ndarray]], bool]

_REPORT_SECONDS = 5  # between lines of the log
_MOST_PREPARERS = 8  # they have little to do, and the further they run ahead, the more words they miss


@dataclass(frozen=True)
class Text:
    """The tally of a corpus, what it can be recognised by, and its chunks to count from."""

    tally: Tally
    signature: Signature
    is_bag: bool
    stored_chunks: Sequence[Callable[[], Chunk]]

    @classmethod
    def read(cls, chunks: Iterable[Chunk], tally: Tally, ordered: bool, is_bag: bool, resources: Resources) -> Self:
        """Take in `chunks`, adding them to an empty `tally`. If not `ordered`, a document is the same in any order."""
        store, signer, stored = resources.shared_store("text"), Signer(ordered and not is_bag), []
        reported = time.monotonic()
        for chunk in tallied(chunks, tally, signer, resources):
            stored.append(store.put(chunk))
            if time.monotonic() > reported + _REPORT_SECONDS:
                reported = time.monotonic()
                logger.info("PROGRESS: read %i words, keeping %i word types", tally.tokens, tally.words)
        tally.finish(forgets_order=not ordered)
        return cls(tally, signer.signature, is_bag, stored)

    @classmethod
    def of_plain(cls, plain: PlainText, ordered: bool) -> Self:
        """The text that gave `plain`."""

        def chunk(words: list[Token], ids: np.ndarray) -> Chunk:
            counts = np.bincount(ids[ids != END], minlength=len(words))
            return Chunk(np.array(words, object), ids, counts, hash_tokens(words), len(ids) - int(counts.sum()))

        chunks, is_bag = plain
        return cls.read(starmap(chunk, chunks), Tally(), ordered, is_bag, Resources().configure(1, None, None))

    def plain(self) -> PlainText:
        """As data that any later release can read."""
        return [(chunk.words.tolist(), chunk.ids) for chunk in self.chunks()], self.is_bag

    def chunks(self) -> Iterator[Chunk]:
        """The corpus again, without touching its source."""
        return (stored() for stored in self.stored_chunks)


def tallied(chunks: Iterable[Chunk], tally: Tally, signer: Signer, resources: Resources) -> Iterator[Chunk]:
    """Pass chunks on, once they are tallied and signed. This thread does only what depends on their order."""

    def prepare(chunk: Chunk) -> tuple[Chunk, np.ndarray, Polynomials]:
        return chunk, tally.look_up(chunk), signer.prepare(chunk)

    threads = min(resources.threads, _MOST_PREPARERS)
    for chunk, numbers, polynomials in map_in_order(prepare, chunks, threads):
        tally.add_chunk(chunk, numbers)
        signer.add(polynomials)
        yield chunk

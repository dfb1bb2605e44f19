"""A corpus that has been read."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._runtime.resources import Resources
from .._runtime.threads import map_in_order
from .chunk import Chunk
from .signature import Signature, Signer, Sums
from .tally import Tally

logger = logging.getLogger(__name__)

_REPORT_SECONDS = 5
_MOST_PREPARERS = 8  # they have little to do, and the further they run ahead, the more words they miss


@dataclass(frozen=True)
class Text:
    """The tally of a corpus, what it can be recognised by, and its chunks to count from."""

    tally: Tally
    signature: Signature
    digest: str  # of the documents, in their order
    is_bag: bool
    stored_chunks: Sequence[Callable[[], Chunk]]

    @classmethod
    def read(cls, chunks: Iterable[Chunk], tally: Tally, ordered: bool, is_bag: bool, resources: Resources) -> Self:
        """Take in `chunks`, adding them to an empty `tally`. If not `ordered`, a document is the same in any order."""
        store, signer, stored = resources.shared_store("text"), Signer(ordered and not is_bag), []
        reported = time.monotonic()
        for chunk in surveyed(chunks, tally, signer, resources):
            stored.append(store.put(chunk))
            if time.monotonic() > reported + _REPORT_SECONDS:
                reported = time.monotonic()
                logger.info("PROGRESS: read %i words, keeping %i word types", tally.tokens, tally.words)
        tally.finish()
        return cls(tally, signer.signature(), signer.digest(), is_bag, stored)

    def chunks(self) -> Iterator[Chunk]:
        """The corpus again, without touching its source."""
        return (stored() for stored in self.stored_chunks)


def surveyed(chunks: Iterable[Chunk], tally: Tally, signer: Signer, resources: Resources) -> Iterator[Chunk]:
    """Pass chunks on, once they are tallied and signed. This thread does only what depends on their order."""

    def prepare(chunk: Chunk) -> tuple[Chunk, np.ndarray, Sums]:
        return chunk, tally.look_up(chunk), signer.sums_of(chunk)

    threads = min(resources.threads, _MOST_PREPARERS)
    for chunk, numbers, sums in map_in_order(prepare, chunks, threads):
        tally.add_chunk(chunk, numbers)
        signer.add_sums(sums)
        yield chunk

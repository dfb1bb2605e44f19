"""A corpus that has been read."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from .._runtime.hashing import fingerprint
from .._runtime.resources import Resources
from .chunk import Chunk
from .signature import Signature, Signer
from .tally import Tally

logger = logging.getLogger(__name__)

_REPORT_SECONDS = 5


@dataclass(frozen=True)
class Text:
    """The tally of a corpus, what it can be recognised by, and its chunks to count from."""

    tally: Tally
    signature: Signature
    is_bag: bool
    stored_chunks: Sequence[Callable[[], Chunk]]
    ordered: bool = True  # whether the order within a document can change its counts

    @classmethod
    def read(cls, chunks: Iterable[Chunk], tally: Tally, is_bag: bool, resources: Resources) -> Self:
        """Take in `chunks`, adding them to an empty `tally`."""
        store, signer, stored = resources.shared_store("text"), Signer(ordered=not is_bag), []
        reported = time.monotonic()
        for chunk in chunks:
            tally.add_chunk(chunk)
            signer.add_chunk(chunk)
            stored.append(store.put(chunk))
            if time.monotonic() > reported + _REPORT_SECONDS:
                reported = time.monotonic()
                logger.info("PROGRESS: read %i words, keeping %i word types", tally.tokens, tally.words)
        tally.finish()
        return cls(tally, signer.signature(), is_bag, stored)

    def chunks(self) -> Iterator[Chunk]:
        """The corpus again, without touching its source."""
        return (stored() for stored in self.stored_chunks)

    def unordered(self) -> Self:
        """The same text, to be recognised in whatever order each document has its tokens."""
        signer = Signer(ordered=False)
        for chunk in self.chunks():
            signer.add_chunk(chunk)
        return replace(self, signature=signer.signature(), ordered=False)

    def digest(self) -> str:
        """A hash of the content, in its order."""
        return digest_chunks(self.chunks()) if self.ordered else fingerprint(*self.signature)


def digest_chunks(chunks: Iterable[Chunk]) -> str:
    """A hash of the tokens and the document ends. Checkpoints store it."""
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(ascii(chunk.words.tolist()).encode())
        digest.update(chunk.ids.data)
    return digest.hexdigest()

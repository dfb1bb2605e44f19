"""Hashes by which a text and its documents are recognised, however they were read. Saved counts hold these."""

from typing import NamedTuple

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.hashing import scramble
from .chunk import END, Chunk

#: Beyond so many documents, text is recognised only as a whole. Each takes 12 bytes.
MAX_DOCUMENTS = 5 * 10**6

DOCUMENT = np.dtype([("hash", "u8"), ("tokens", "u4")])


class Signature(NamedTuple):
    """What a text can be recognised by."""

    whole: int  # the same for any order of the documents
    documents: np.ndarray | None  # a DOCUMENT for each, unless there are too many


class Signer:
    """Builds the signature of a text from its chunks or from the signatures of its shards."""

    def __init__(self, ordered: bool = True) -> None:
        self._ordered = ordered  # whether the order of tokens belongs to a document's identity
        self._unfinished = np.zeros(2, np.uint64)  # the hash and the length of a document that a chunk cut
        self._whole = self._size = 0
        self._parts = [np.empty(0, DOCUMENT)]

    def add_chunk(self, chunk: Chunk) -> None:
        """Take the next stretch of the text."""
        hashes, lengths = np.empty(chunk.documents, np.uint64), np.empty(chunk.documents, np.uint32)
        _hash_documents(chunk.ids, chunk.hashes, self._ordered, self._unfinished, hashes, lengths)
        documents = np.empty(chunk.documents, DOCUMENT)
        documents["hash"], documents["tokens"] = hashes, lengths
        self.add_signature(Signature(int(hashes[lengths > 0].sum()), documents))

    def add_signature(self, part: Signature) -> None:
        """Take the next shard of the text."""
        self._whole = (self._whole + part.whole) % 2**64
        self._size += MAX_DOCUMENTS + 1 if part.documents is None else len(part.documents)
        if part.documents is None or self._size > MAX_DOCUMENTS:
            self._parts.clear()
        else:
            self._parts.append(part.documents)

    def signature(self) -> Signature:
        """The signature of all that was added."""
        return Signature(self._whole, np.concatenate(self._parts) if self._parts else None)


@compiled
def _hash_documents(
    ids: np.ndarray,
    word_hashes: np.ndarray,
    ordered: bool,
    unfinished: np.ndarray,
    hashes: np.ndarray,
    lengths: np.ndarray,
) -> None:
    multiplier = np.uint64(0x9E3779B97F4A7C15 if ordered else 1)
    total, length, document = unfinished[0], unfinished[1], 0
    for word in ids:
        if word == END:
            hashes[document], lengths[document] = scramble(total, length), length
            total, length, document = np.uint64(0), np.uint64(0), document + 1
        else:
            total = total * multiplier + word_hashes[np.uint64(word)]
            length += np.uint64(1)
    unfinished[0], unfinished[1] = total, length

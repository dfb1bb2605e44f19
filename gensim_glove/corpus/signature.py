"""Hashes by which a text and its documents are recognised, however they were read. Saved counts hold these."""

import hashlib
from typing import NamedTuple

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.hashing import scramble
from .chunk import END, Chunk

#: Beyond so many documents, text is recognised only as a whole. Each takes 12 bytes.
MAX_DOCUMENTS = 5 * 10**6

DOCUMENT = np.dtype([("hash", "u8"), ("tokens", "u4")])

_MULTIPLIER = 0x9E3779B97F4A7C15


class Signature(NamedTuple):
    """What a text can be recognised by."""

    whole: int  # the same for any order of the documents
    documents: np.ndarray | None  # a DOCUMENT for each, unless there are too many


class Sums(NamedTuple):
    """For each stretch of a chunk between ENDs: a polynomial in its words' hashes, and how many those are."""

    totals: np.ndarray
    lengths: np.ndarray


class Signer:
    """Builds the signature of a text from its chunks or from the signatures of its shards."""

    def __init__(self, ordered: bool = True) -> None:
        """Unless it is `ordered`, the order of tokens is no part of a document's identity."""
        self._multiplier = _MULTIPLIER if ordered else 1
        self._total = self._length = 0  # of a document that a chunk cut
        self._whole = self._size = 0
        self._parts = [np.empty(0, DOCUMENT)]
        self._in_order = hashlib.sha256()

    def sums_of(self, chunk: Chunk) -> Sums:
        """What `add_sums` takes. Any thread may do this."""
        sums = Sums(*np.empty((2, chunk.documents + 1), np.uint64))
        _sum_documents(chunk.ids, chunk.hashes, np.uint64(self._multiplier), *sums)
        return sums

    def add_sums(self, sums: Sums) -> None:
        """Take the next chunk of the text."""
        totals, lengths = sums
        totals[0] = (self._total * pow(self._multiplier, int(lengths[0]), 2**64) + int(totals[0])) % 2**64
        lengths[0] += self._length
        self._total, self._length = int(totals[-1]), int(lengths[-1])

        hashes, documents = totals[:-1], np.empty(len(totals) - 1, DOCUMENT)
        _finish_hashes(hashes, lengths)
        documents["hash"], documents["tokens"] = hashes, lengths[:-1]
        self._in_order.update(hashes.data)
        self.add_signature(Signature(int(hashes[lengths[:-1] > 0].sum()), documents))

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

    def digest(self) -> str:
        """A hash of the chunks' documents in their order, wherever the chunks were cut. Checkpoints store it."""
        return self._in_order.hexdigest()


@compiled
def _sum_documents(
    ids: np.ndarray, word_hashes: np.ndarray, multiplier: np.uint64, totals: np.ndarray, lengths: np.ndarray
) -> None:
    total, length, document = np.uint64(0), np.uint64(0), 0
    for word in ids:
        if word == END:
            totals[document], lengths[document] = total, length
            total, length, document = np.uint64(0), np.uint64(0), document + 1
        else:
            total = total * multiplier + word_hashes[np.uint64(word)]
            length += np.uint64(1)
    totals[document], lengths[document] = total, length


@compiled
def _finish_hashes(totals: np.ndarray, lengths: np.ndarray) -> None:
    for document in range(len(totals)):
        totals[document] = scramble(totals[document], lengths[document])

"""The hashes by which a text is recognised, however it was read. Saved files hold these."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.hashing import scrambled
from .chunk import END, Chunk

#: A few baskets or a stock phrase can come twice by chance. So many tokens, in the same order, do not.
LONG_BATCH = 100

_MULTIPLIER = 0x9E3779B97F4A7C15  # of the polynomial; saved signatures depend on it


class Signature(NamedTuple):
    """Sums over the hashes of a text's documents. Empty documents do not count."""

    ordered: int = 0  # the nth hash counts 2n + 1 times
    unordered: int = 0
    documents: int = 0
    tokens: int = 0

    def followed_by(self, later: "Signature") -> "Signature":
        """The signature of two texts, one after the other."""
        return Signature(
            (self.ordered + later.ordered + 2 * self.documents * later.unordered) % 2**64,
            (self.unordered + later.unordered) % 2**64,
            self.documents + later.documents,
            self.tokens + later.tokens,
        )

    def look_up(self, batches: Mapping[int, int]) -> int:
        """What a record of earlier batches says of this one, or 0. Format 2 recorded the unordered sum."""
        return batches.get(self.ordered, batches.get(self.unordered, 0)) if self.tokens >= LONG_BATCH else 0

    def added_to(self, batches: Mapping[int, int], value: int) -> Mapping[int, int]:
        """The record with this batch in it."""
        return {**batches, self.ordered: value} if self.tokens >= LONG_BATCH else batches


class Polynomials(NamedTuple):
    """For each stretch of a chunk between ENDs: a polynomial in its words' hashes, and how many those are."""

    totals: np.ndarray
    lengths: np.ndarray


class Signer:
    """Builds the `signature` of a text from its chunks."""

    def __init__(self, ordered: bool) -> None:
        """Unless it is `ordered`, the order of tokens is no part of a document's identity."""
        self.signature = Signature()
        self._multiplier = _MULTIPLIER if ordered else 1
        self._total = self._length = 0  # of a document that a chunk cut

    def prepare(self, chunk: Chunk) -> Polynomials:
        """What `add` takes. Any thread may do this."""
        found = Polynomials(*np.empty((2, chunk.documents + 1), np.uint64))
        _sum_documents(chunk.ids, chunk.hashes, np.uint64(self._multiplier), *found)
        return found

    def add(self, chunk: Polynomials) -> None:
        """Take the next chunk of the text."""
        totals, lengths = chunk
        totals[0] = (self._total * pow(self._multiplier, int(lengths[0]), 2**64) + int(totals[0])) % 2**64
        lengths[0] += self._length
        self._total, self._length = int(totals[-1]), int(lengths[-1])

        hashes = scrambled(totals, lengths)[:-1][lengths[:-1] > 0]
        ordered = hashes @ np.arange(1, 2 * len(hashes), 2, dtype=np.uint64)
        part = Signature(int(ordered), int(hashes.sum()), len(hashes), int(lengths[:-1].sum()))
        self.signature = self.signature.followed_by(part)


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

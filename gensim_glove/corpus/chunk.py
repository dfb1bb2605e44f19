"""Bytes -> a chunk of word ids, the form in which every kind of corpus reaches the later stages."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._runtime.compiling import compiled
from .._runtime.hashing import scrambled

STOP = 0xFF  # never occurs in UTF-8

END = -1  # follows the last token of each document

# What a byte can be, other than part of a token. A LINE_END ends a document only if that has a token.
SPACE, LINE_END, DOCUMENT_END = 1, 2, 3
_USUAL_SLOTS = 2**19  # few enough for the cache, and enough for a block of text in any language
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, the usual one for hashing


@dataclass(frozen=True)
class Spellings:
    """Like an array of strings, as far as `len`, `take` and `tolist` go."""

    text: np.ndarray  # UTF-8, with a STOP after each word
    bounds: np.ndarray  # word n and its STOP lie between bounds n and n + 1

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def take(self, places: np.ndarray) -> "Spellings":
        """A copy of some of the words."""
        starts, bounds = self.bounds[places], np.zeros(len(places) + 1, np.int32)
        np.cumsum(sizes := self.bounds[places + 1] - starts, out=bounds[1:])
        return Spellings(self.text.take(np.arange(bounds[-1]) + (starts - bounds[:-1]).repeat(sizes)), bounds)

    def tolist(self) -> list[str]:
        """The words."""
        joined = self.text.tobytes()
        if 0 in joined:
            return [word.decode("utf-8", "surrogatepass") for word in joined.split(bytes([STOP]))[:-1]]
        # One call decodes several times faster than a call for each word.
        return joined.replace(bytes([STOP]), b"\0").decode("utf-8", "surrogatepass").split("\0")[:-1]


class Chunk(NamedTuple):
    """A stretch of a corpus, numbered by its own word list. It may begin or end inside a document."""

    words: Spellings | np.ndarray  # in order of first appearance
    ids: np.ndarray  # int32 positions in `words`, and END
    counts: np.ndarray  # occurrences of each word
    hashes: np.ndarray  # of each word's spelling or value; tallies and vocabularies know words by these
    documents: int  # how many end here

    @property
    def tokens(self) -> int:
        """How many ids are words."""
        return len(self.ids) - self.documents

    def bags(self) -> csr_array:
        """For whole documents: a row for each, with a 1 in a word's column each time that it occurs."""
        ends = np.flatnonzero(is_end := self.ids == END)
        indptr = np.append(0, ends - np.arange(len(ends))).astype(np.int32)
        return csr_array((np.ones(indptr[-1], np.float32), self.ids[~is_end], indptr), (len(ends), len(self.words)))


@dataclass(frozen=True)
class Chunks:
    """A corpus that has been split into tokens. A model takes one in place of `sentences`."""

    chunks: Iterable[Chunk]
    is_bag: bool = False


class _WordTable(NamedTuple):
    """The distinct tokens so far. Word n is `spellings[starts[n]:starts[n + 1]]`, which ends in a STOP."""

    slots: np.ndarray  # a hash table of word numbers plus one
    hashes: np.ndarray
    counts: np.ndarray
    starts: np.ndarray
    spellings: np.ndarray

    @classmethod
    def empty(cls, slots: int, spelled_bytes: int) -> "_WordTable":
        words = slots // 2
        counts, starts = np.zeros(words, np.int32), np.zeros(words + 1, np.int32)
        return cls(
            np.zeros(slots, np.int32), np.empty(words, np.uint64), counts, starts, np.empty(spelled_bytes, np.uint8)
        )


def byte_kinds(separators: dict[int, int]) -> np.ndarray:
    """The table that `tokenize` takes."""
    return np.array([separators.get(byte, 0) for byte in range(256)], np.uint8)


def tokenize(block: bytes | memoryview, kinds: np.ndarray, prefix: int = 0) -> Chunk:
    """Split UTF-8 that ends in a separator. The first `prefix` bytes of each token are not part of its word."""
    text, size = np.frombuffer(block, np.uint8), len(block)
    ids = np.empty(size, np.int32)
    enough = 2 << (size // 3 + 256).bit_length()  # only a few hundred distinct tokens are under two bytes
    for slots in min(_USUAL_SLOTS, enough), enough:
        table = _WordTable.empty(slots, size)
        used_ids, distinct = _number_tokens(text, kinds, prefix, table, ids)
        if distinct >= 0:
            break

    words = Spellings(table.spellings[: table.starts[distinct]].copy(), table.starts[: distinct + 1].copy())
    counts, hashes = table.counts[:distinct].copy(), scrambled(table.hashes[:distinct], 0)
    return Chunk(words, ids[:used_ids].copy(), counts, hashes, used_ids - int(counts.sum()))


@compiled
def _number_tokens(
    text: np.ndarray, kinds: np.ndarray, prefix: int, table: _WordTable, ids: np.ndarray
) -> tuple[int, int]:
    """Give each distinct token of `text` the next number. Return how many ids were written, and how many words.

    The latter is -1 if the table has no room for them. Here, as in the later stages, a word is known by its hash.
    """
    slots, hashes, counts, starts, spellings = table
    one = np.uint64(1)
    mask = np.uint64(len(slots) - 1)
    tokens = words = 0
    at = np.uint64(0)
    while at < np.uint64(len(text)):
        kind = kinds[text[at]]
        if kind:
            if kind == DOCUMENT_END or (kind == LINE_END and tokens and ids[tokens - 1] != END):
                ids[tokens] = END
                tokens += 1
            at += one
            continue

        begin = at = at + np.uint64(prefix)
        digest = one
        while not kinds[text[at]]:
            digest = (digest + text[at]) * _MULTIPLIER
            at += one

        slot = (digest >> np.uint64(36)) & mask
        while slots[slot] and hashes[np.uint64(slots[slot] - 1)] != digest:
            slot = (slot + one) & mask
        if not slots[slot]:
            if words == len(hashes):
                return 0, -1
            free, length = np.uint64(starts[words]), at - begin
            for offset in range(length):
                spellings[free + offset] = text[begin + offset]
            spellings[free + length], hashes[words] = STOP, digest
            words += 1
            starts[words], slots[slot] = free + length + one, words
        ids[tokens] = slots[slot] - 1
        counts[np.uint64(slots[slot] - 1)] += 1
        tokens += 1

    return tokens, words

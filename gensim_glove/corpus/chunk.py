"""Bytes -> a chunk of word ids, the form in which every kind of corpus reaches the later stages."""

from typing import NamedTuple

import numpy as np

from .._runtime.allocation import empty_apart
from .._runtime.compiling import compiled
from .._runtime.hashing import scramble
from .spellings import STOP, Spellings

END = -1  # follows the last token of each document

# What a byte can be, other than part of a token. A LINE_END ends a document only if that has a token.
SPACE, LINE_END, DOCUMENT_END = 1, 2, 3
_USUAL_SLOTS = 2**19  # few enough for the cache, and enough for a block of text in any language
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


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


class _WordTable(NamedTuple):
    """The distinct tokens so far. Word n is `spellings[starts[n]:starts[n + 1]]`, which ends in a STOP."""

    slots: np.ndarray  # a hash table of word numbers plus one
    starts: np.ndarray
    spellings: np.ndarray


def byte_kinds(separators: dict[int, int]) -> np.ndarray:
    """The table that `tokenize` takes."""
    return np.array([separators.get(byte, 0) for byte in range(256)], np.uint8)


def tokenize(block: bytes | memoryview, kinds: np.ndarray, prefix: int = 0) -> Chunk:
    """Split UTF-8 that ends in a separator. The first `prefix` bytes of each token are not part of its word."""
    text, size = np.frombuffer(block, np.uint8), len(block)
    ids, starts, spellings = empty_apart(size, np.int32), np.zeros(size + 1, np.int32), np.empty(size, np.uint8)
    enough = 2 << (size // 3 + 256).bit_length()  # only a few hundred distinct tokens are under two bytes
    for slots in min(_USUAL_SLOTS, enough), enough:
        table = _WordTable(np.zeros(slots, np.int32), starts, spellings)
        used_ids, distinct = _number_tokens(text, kinds, table, ids)
        if distinct >= 0:
            break
    ids.resize(used_ids, refcheck=False)

    words = Spellings(spellings[: starts[distinct]].copy(), starts[: distinct + 1].copy(), prefix)
    hashes = np.empty(distinct, np.uint64)
    _hash_words(table, prefix, hashes)
    counts = np.zeros(distinct + 1, np.int32)
    _count_ids(ids, counts)
    return Chunk(words, ids, counts[:-1], hashes, int(counts[END]))


@compiled
def _number_tokens(text: np.ndarray, kinds: np.ndarray, table: _WordTable, ids: np.ndarray) -> tuple[int, int]:
    """Give each distinct token of `text` the next number. Return how many ids were written, and how many words.

    The latter is -1 if they would fill over half of the slots.
    """
    slots, starts, spellings = table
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

        begin = at
        digest = np.uint64(0)
        while not kinds[text[at]]:
            digest = (digest + text[at]) * _MULTIPLIER
            at += one
        length = at - begin

        slot = (digest >> np.uint64(36)) & mask
        while slots[slot]:
            known = np.uint64(starts[slots[slot] - 1])
            if np.uint64(starts[slots[slot]]) == known + length + one:
                difference = 0
                for offset in range(length):
                    difference |= spellings[known + offset] ^ text[begin + offset]
                if not difference:
                    break
            slot = (slot + one) & mask

        if not slots[slot]:
            if 2 * words >= len(slots):
                return 0, -1
            free = np.uint64(starts[words])
            for offset in range(length):
                spellings[free + offset] = text[begin + offset]
            spellings[free + length] = STOP
            words += 1
            starts[words] = free + length + one
            slots[slot] = words
        ids[tokens] = slots[slot] - 1
        tokens += 1
    return tokens, words


@compiled
def _hash_words(table: _WordTable, prefix: int, hashes: np.ndarray) -> None:
    _, starts, spellings = table
    for word in range(len(hashes)):
        digest = np.uint64(1)
        for at in range(starts[word] + prefix, starts[word + 1] - 1):
            digest = (digest + spellings[at]) * _MULTIPLIER
        hashes[word] = scramble(digest, np.uint64(0))


@compiled
def _count_ids(ids: np.ndarray, counts: np.ndarray) -> None:
    """`np.bincount` would hold the interpreter's lock, and copy the ids."""
    for word in ids:
        counts[word] += 1

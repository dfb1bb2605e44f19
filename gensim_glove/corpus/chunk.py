"""Bytes -> a chunk of word ids, the form in which every kind of corpus reaches the later stages."""

from typing import NamedTuple

import numpy as np

from .._runtime.compiling import compiled

END = -1  # follows the last token of each document

# What a byte can be, other than part of a token. A LINE_END ends a document only if that has a token.
SPACE, LINE_END, DOCUMENT_END = 1, 2, 3
_STOP = 0xFF  # never occurs in UTF-8


class Chunk(NamedTuple):
    """A stretch of a corpus, numbered by its own word list. It may begin or end inside a document."""

    words: list[str]  # in order of first appearance
    ids: np.ndarray  # int32 positions in `words`, and END
    counts: np.ndarray  # occurrences of each word
    documents: int


def byte_kinds(separators: dict[int, int]) -> np.ndarray:
    """The table that `tokenize` takes."""
    return np.array([separators.get(byte, 0) for byte in range(256)], np.uint8)


def tokenize(block: bytes, kinds: np.ndarray, prefix: int = 0) -> Chunk:
    """Split UTF-8 that ends in a separator. The first `prefix` bytes of each token are not part of its word."""
    size = len(block)
    slots = np.zeros(
        1 << (size // 3 + 256).bit_length(), np.int32
    )  # only a few hundred distinct tokens are under two bytes
    ids, starts, spellings = np.empty(size, np.int32), np.zeros(size + 1, np.int32), np.empty(size, np.uint8)
    tokens, used = _number_tokens(np.frombuffer(block, np.uint8), kinds, slots, ids, starts, spellings)
    spelled = spellings[:used].tobytes().split(bytes([_STOP]))[:-1]
    words = [word[prefix:].decode("utf-8", "surrogatepass") for word in spelled]
    ids.resize(tokens, refcheck=False)
    counts = np.bincount(ids - END, minlength=len(words) + 1)
    return Chunk(words, ids, counts[1:], int(counts[0]))


@compiled
def _number_tokens(
    text: np.ndarray, kinds: np.ndarray, slots: np.ndarray, ids: np.ndarray, starts: np.ndarray, spellings: np.ndarray
) -> tuple[int, int]:
    """Give each distinct token of `text`, which ends in a separator, the next number.

    `slots` is a hash table of numbers plus one; word n is `spellings[starts[n]:starts[n + 1]]` with a _STOP.
    """
    one = np.uint64(1)
    mask = np.uint64(len(slots) - 1)
    tokens = words = 0
    at = np.uint64(0)
    while at < np.uint64(len(text)):
        if kinds[text[at]]:
            if kinds[text[at]] == DOCUMENT_END or (kinds[text[at]] == LINE_END and tokens and ids[tokens - 1] != END):
                ids[tokens] = END
                tokens += 1
            at += one
            continue
        begin = at
        digest = np.uint64(0)
        while not kinds[text[at]]:
            digest = (digest + text[at]) * np.uint64(0x9E3779B97F4A7C15)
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
            free = np.uint64(starts[words])
            for offset in range(length):
                spellings[free + offset] = text[begin + offset]
            spellings[free + length] = _STOP
            words += 1
            starts[words] = free + length + one
            slots[slot] = words
        ids[tokens] = slots[slot] - 1
        tokens += 1
    return tokens, starts[words]

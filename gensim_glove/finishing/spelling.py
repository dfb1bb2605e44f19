"""Moves each vector towards what the words that are spelt like it suggest.

A word never takes part in its own guess, so how well guesses fit vectors is an honest measure of what spelling knows.
That measure sets the size of the move. docs/recipe.md has the measurements behind the constants.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.rows import blocks, damping, dots, gram, normalise


class Pieces(NamedTuple):
    """Which runs of characters link words, and how far to follow them. A word's two ends count as characters."""

    sizes: tuple[int, ...]
    endings: bool  # only endings, which tell a word's role; or all but endings, lest rhymes pass for relatives
    boldness: float  # the move, as a multiple of the least-squares prediction; more would favour look-alikes
    small_boldness: float  # in a small corpus, whose own evidence is weak


FOR_MEANING = Pieces((1, 4, 5, 6), endings=False, boldness=0.9, small_boldness=1.3)
FOR_ROLES = Pieces((2, 3, 4, 5), endings=True, boldness=1.2, small_boldness=1.2)

_SMALL, _LARGE = 2e6, 2e7  # tokens
_HALF_TRUSTED = 20  # a word this frequent has half a vote
_DOUBT = 3.0  # votes for the mean vector that every piece starts with
_POOLING = 0.75  # a piece's sum is divided by its votes to this power; 1 would give the mean
_DAMPING = 0.3  # of the guesses' strongest directions, which say only "a name" or "a technical term"
_SIGNIFICANT = 6  # standard errors by which guesses must beat chance
_FIRST_IDEOGRAPH = 0x2E80  # Chinese, Japanese and Korean characters, which mean something alone, start here
_START, _END = 0x110000, 0x110001  # beyond Unicode
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def add_spelling(vectors: np.ndarray, keys: Sequence[str], counts: np.ndarray, strength: float, pieces: Pieces) -> bool:
    """Move `vectors`, which have about unit length, in place. False, with no bit changed, if spelling says nothing."""
    if not strength:
        return False
    mean = vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    guesses = _guesses(vectors, mean, keys, counts, pieces)
    if not guesses.any():
        return False
    matrix, fits = damping(gram(guesses), _DAMPING), np.empty(len(keys))
    for block in blocks(len(keys)):
        guesses[block] = guesses[block] @ matrix
        fits[block] = dots(guesses[block], vectors[block] - mean)
    if fits.sum() <= _SIGNIFICANT * np.sqrt(np.square(fits).sum()):
        return False

    slope = fits.sum() / dots(guesses, guesses).sum(dtype=np.float64)
    boldness = np.interp(np.log(counts.sum()), np.log([_SMALL, _LARGE]), [pieces.small_boldness, pieces.boldness])
    guesses *= np.float32(strength * boldness * slope)
    vectors += guesses
    normalise(vectors)
    return True


def _guesses(
    vectors: np.ndarray, mean: np.ndarray, keys: Sequence[str], counts: np.ndarray, pieces: Pieces
) -> np.ndarray:
    """For each word, what the other words that have its pieces share, beyond the `mean`."""
    guesses, votes = np.zeros(vectors.shape, np.float32), (counts / (counts + _HALF_TRUSTED)).astype(np.float32)
    characters, owners = _characters(keys)
    for size in pieces.sizes:
        weight = 1 if pieces.endings else size**2  # a long piece is likelier to be a stem than an accident
        _pool(*_holders(characters, owners, size, pieces.endings), vectors, mean, votes, weight, guesses)
    if not pieces.endings:  # a long word has more pieces, and each is a smaller part of it
        guesses /= np.maximum(np.bincount(owners, minlength=len(keys)), 1).astype(np.float32)[:, None] ** 2
    return guesses


def _characters(keys: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """All keys' characters in a row, and whose each is. A key with a digit is a code, not a word, and is left out."""
    texts = list(map(str, keys))
    sizes = np.fromiter(map(len, texts), np.int64, len(texts)) + 2
    joined = f" {'  '.join(texts)} ".encode("utf-32-le", "surrogatepass")
    characters, ends = np.frombuffer(joined, "<u4").copy(), np.cumsum(sizes)
    characters[ends - sizes], characters[ends - 1] = _START, _END
    owners = np.repeat(np.arange(len(texts), dtype=np.uint32), sizes)
    is_code = np.logical_or.reduceat((characters >= ord("0")) & (characters <= ord("9")), ends - sizes)[owners]
    return characters[~is_code], owners[~is_code]


def _holders(characters: np.ndarray, owners: np.ndarray, size: int, endings: bool) -> tuple[np.ndarray, np.ndarray]:
    """The words that have each piece of this size, piece after piece, and the bounds between pieces."""
    lasts = np.flatnonzero(owners[size - 1 :] == owners[: max(len(owners) - size + 1, 0)]) + size - 1
    if size == 1:
        lasts = lasts[(characters[lasts] >= _FIRST_IDEOGRAPH) & (characters[lasts] < _START)]
    lasts = lasts[(characters[lasts] == _END) == endings]
    entries = np.zeros(len(lasts), np.uint64)
    for back in range(size):
        entries ^= characters[lasts - back]
        entries *= _MIXER
        entries ^= entries >> np.uint64(32)

    # With the word's number in place of its hash's lowest bits, one plain sort brings each piece's words together.
    bits = np.uint64(int(owners.max(initial=0)).bit_length())
    entries = np.sort(entries >> bits << bits | owners[lasts])
    entries = entries[_is_new(entries)]  # "banana" has "ana" once
    hashes = entries >> bits
    return (entries - (hashes << bits)).astype(np.int64), np.append(np.flatnonzero(_is_new(hashes)), len(hashes))


def _is_new(values: np.ndarray) -> np.ndarray:
    result = np.ones(len(values), bool)
    result[1:] = values[1:] != values[:-1]
    return result


@compiled
def _pool(
    words: np.ndarray,
    bounds: np.ndarray,
    vectors: np.ndarray,
    mean: np.ndarray,
    votes: np.ndarray,
    weight: int,
    guesses: np.ndarray,
) -> None:
    """Add to each word's guess, for each of its pieces, the pooled vectors of the piece's other words."""
    total = np.empty_like(mean)
    for piece in range(len(bounds) - 1):
        holders = words[bounds[piece] : bounds[piece + 1]]
        if len(holders) < 2:
            continue
        total[:], all_votes = 0, _DOUBT
        for word in holders:
            vector, vote = vectors[word], votes[word]
            all_votes += vote
            for i in range(len(total)):
                total[i] += vote * (vector[i] - mean[i])
        for word in holders:
            vector, vote, guess = vectors[word], votes[word], guesses[word]
            share = np.float32(weight * (all_votes - vote) ** -_POOLING)
            for i in range(len(total)):
                guess[i] += share * (total[i] - vote * (vector[i] - mean[i]))

"""Moves each vector towards what the words that share pieces of its spelling suggest.

A word never takes part in its own guess, so how well guesses fit vectors is an honest measure of what spelling knows.
That measure sets the size of the move. docs/recipe.md has the measurements behind the constants.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.rows import damping, dots, for_blocks, gram, is_significant, mean_row
from .._runtime.simd import prefetch_row
from .._runtime.threads import map_in_order
from .letters import END, MIXER, START, Letters


class Pieces(NamedTuple):
    """Which runs of characters link words, and how far to follow them. A word's two ends count as characters."""

    sizes: tuple[int, ...]
    endings: bool  # only endings, which tell a word's role; or all but endings, lest rhymes pass for relatives
    boldness: float  # the move, as a multiple of the least-squares prediction; more would favour look-alikes


FOR_MEANING = Pieces((1, 4, 5, 6), endings=False, boldness=0.75)
FOR_ROLES = Pieces((2, 3, 4, 5), endings=True, boldness=1.2)

_HALF_TRUSTED = 20  # a word this frequent has half a vote
_DOUBT = 3.0  # votes for the mean vector that every piece starts with
_POOLING = 0.75  # a piece's sum is divided by its votes to this power; 1 would give the mean
_DAMPING = 0.3  # of the guesses' strongest directions, which say only "a name" or "a technical term"
_FIRST_IDEOGRAPH = 0x2E80  # Chinese, Japanese and Korean characters, which mean something alone, start here


def moves_by_pieces(
    vectors: np.ndarray, letters: Letters, counts: np.ndarray, pieces: Pieces, threads: int
) -> np.ndarray | None:
    """What to add to `vectors`, which have about unit length; None if the pieces say nothing."""
    mean, votes = mean_row(vectors), (counts / (counts + _HALF_TRUSTED)).astype(np.float32)

    guesses = np.zeros(vectors.shape, np.float32)  # what the other words with a word's pieces share, beyond the mean
    holders = map_in_order(lambda size: _holders(letters, size, pieces.endings), pieces.sizes, threads)
    for size, (words, bounds) in zip(pieces.sizes, holders, strict=True):
        weight = 1 if pieces.endings else size**2  # a long piece is likelier to be a stem than an accident
        _pool(words, bounds, vectors, mean, votes, weight, guesses)
    if not pieces.endings:  # a long word has more pieces, and each is a smaller part of it
        guesses /= np.maximum(np.bincount(letters.owners, minlength=len(vectors)), 1).astype(np.float32)[:, None] ** 2
    matrix = damping(gram(guesses, threads=threads), _DAMPING)

    def damp(block: slice) -> tuple[np.ndarray, float]:
        guesses[block] = damped = guesses[block] @ matrix
        return dots(damped, vectors[block] - mean).astype(np.float64), float(dots(damped, damped).sum())

    parts, squares = zip(*for_blocks(damp, len(vectors), threads), strict=True)
    if not is_significant(fits := np.concatenate(parts)):
        return None
    guesses *= np.float32(pieces.boldness * fits.sum() / sum(squares))
    return np.asarray(guesses)


def _holders(letters: Letters, size: int, endings: bool) -> tuple[np.ndarray, np.ndarray]:
    """The words that have each piece of this size, piece after piece, and the bounds between pieces."""
    characters, _, _, owners = letters
    lasts = np.flatnonzero(owners[size - 1 :] == owners[: max(len(owners) - size + 1, 0)]) + size - 1
    if size == 1:
        lasts = lasts[(characters[lasts] >= _FIRST_IDEOGRAPH) & (characters[lasts] < START)]
    lasts = lasts[(characters[lasts] == END) == endings]
    entries = np.zeros(len(lasts), np.uint64)
    for back in range(size):
        entries ^= characters[lasts - back]
        entries *= MIXER
        entries ^= entries >> np.uint64(32)

    # With the word's number in place of its hash's lowest bits, one plain sort brings each piece's words together.
    bits = np.uint64(int(owners.max(initial=0)).bit_length())
    entries = np.sort(entries >> bits << bits | owners[lasts])
    entries = entries[_is_new(entries)]  # "banana" has "ana" once
    is_first = _is_new(entries >> bits)
    entries = entries[~(is_first & np.append(is_first[1:], True))]  # a piece that only one word has says nothing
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
        total[:], all_votes = 0, _DOUBT
        for place, word in enumerate(holders, bounds[piece]):
            soon = words[min(place + 6, len(words) - 1)]
            prefetch_row(vectors, soon)
            prefetch_row(guesses, soon)
            vector, vote = vectors[word], votes[word]
            all_votes += vote
            for i in range(len(total)):
                total[i] += vote * (vector[i] - mean[i])
        for word in holders:
            vector, vote, guess = vectors[word], votes[word], guesses[word]
            share = np.float32(weight * (all_votes - vote) ** -_POOLING)
            for i in range(len(total)):
                guess[i] += share * (total[i] - vote * (vector[i] - mean[i]))

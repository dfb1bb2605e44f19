"""Moves each vector towards what the words that share pieces of its spelling suggest.

A word never takes part in its own guess, so how well guesses fit vectors is an honest measure of what spelling knows.
That measure sets the size of the move. docs/recipe.md has the measurements behind the constants.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from .._runtime.rows import damping, dots, for_blocks, gram, is_significant, mean_row, normalise
from .._runtime.threads import map_in_order
from .letters import END, MIXER, START, Letters
from .products import add_product, product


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


class _Level(NamedTuple):
    """The pieces of one size."""

    votes: csr_matrix  # of each piece's words
    shares: csr_matrix  # that each word takes of its pieces' sums


class Sharing(NamedTuple):
    """Which words have pieces in common."""

    levels: list[_Level]
    own_shares: np.ndarray  # how much of each word's own vector its pieces' sums give back to it
    boldness: float


def find_sharing(letters: Letters, counts: np.ndarray, pieces: Pieces, threads: int) -> Sharing:
    """For words that occur so often."""
    votes, divisors = counts / (counts + _HALF_TRUSTED), np.ones(len(counts))
    if not pieces.endings:  # a long word has more pieces, and each is a smaller part of it
        divisors[letters.rows] = np.diff(letters.bounds) ** 2

    def level(size: int) -> _Level:
        words, bounds = _holders(letters, size, pieces.endings)
        weight = 1 if pieces.endings else size**2  # a long piece is likelier to be a stem than an accident
        own = votes[words]
        others = np.add.reduceat(own, bounds[:-1]).repeat(np.diff(bounds)) - own
        shares = weight * (others + _DOUBT) ** -_POOLING / divisors[words]
        shape = len(bounds) - 1, len(counts)
        by_piece = (csr_matrix((values.astype(np.float32), words, bounds), shape) for values in (own, shares))
        return _Level(next(by_piece), next(by_piece).T.tocsr())

    levels = list(map_in_order(level, pieces.sizes, threads))
    all_shares = sum(each.shares @ np.ones(each.shares.shape[1]) for each in levels)
    return Sharing(levels, (votes * all_shares).astype(np.float32), pieces.boldness)


def moves_by_pieces(vectors: np.ndarray, sharing: Sharing, threads: int) -> np.ndarray | None:
    """What to add to `vectors`, which have about unit length; None if the pieces say nothing."""
    mean, guesses = mean_row(vectors, threads), np.empty(vectors.shape, np.float32)

    def leave_out_own(block: slice) -> None:
        np.multiply(mean - vectors[block], sharing.own_shares[block, None], out=guesses[block])

    # A guess is what the other words with a word's pieces share, beyond the mean.
    for_blocks(leave_out_own, len(vectors), threads)
    for votes, shares in sharing.levels:
        add_product(guesses, shares, product(votes, vectors, threads, origin=mean), threads)
    matrix = damping(gram(guesses, threads=threads), _DAMPING)

    def damp(block: slice) -> tuple[np.ndarray, float]:
        guesses[block] = damped = guesses[block] @ matrix
        return dots(damped, vectors[block] - mean).astype(np.float64), float(dots(damped, damped).sum())

    parts, squares = zip(*for_blocks(damp, len(vectors), threads), strict=True)
    if not is_significant(fits := np.concatenate(parts)):
        return None
    size = np.float32(sharing.boldness * fits.sum() / sum(squares))
    for_blocks(lambda block: np.multiply(guesses[block], size, out=guesses[block]), len(vectors), threads)
    return guesses


def move(vectors: np.ndarray, moves: list[np.ndarray | None], strength: float, threads: int) -> bool:
    """Add `moves` to unit vectors, in place. False, with no bit changed, if there are none."""
    found = [each for each in moves if each is not None]

    def move_block(block: slice) -> None:
        vectors[block] += np.float32(strength) * sum(each[block] for each in found)
        normalise(vectors[block])

    if found:
        for_blocks(move_block, len(vectors), threads)
    return bool(found)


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

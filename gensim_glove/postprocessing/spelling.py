"""Moves each vector towards what the other words with its character n-grams suggest.

A word never takes part in its own guess, so how well guesses fit vectors is an honest measure of what spelling knows.
That measure sets the size of the move. The constants were chosen on the scorecard, in English, German and Chinese.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from .._runtime.rows import by_rows, damping, dots, gram, is_significant, product
from .._runtime.threads import map_in_order
from .agreement import FOR_ENDINGS, FOR_NGRAMS, Bounds, accepted
from .letters import END, MIXER, START, Letters


class NGrams(NamedTuple):
    """Which n-grams link words, and how far to follow them. A word's two ends count as characters."""

    sizes: tuple[int, ...]
    endings: bool  # only endings, which tell a word's part of speech; or all but endings, lest rhymes pass for kin
    step_size: float  # the move, as a multiple of the least-squares prediction
    common: float  # a word much more frequent than this knows its own meaning, and moves less
    bounds: Bounds


FOR_MEANING = NGrams((1, 4, 6), endings=False, step_size=1.3, common=50, bounds=FOR_NGRAMS)
FOR_SYNTAX = NGrams((2, 3, 4, 5), endings=True, step_size=1.2, common=np.inf, bounds=FOR_ENDINGS)

_PRIOR_COUNT = 20  # a word this frequent has half a vote
_PRIOR_VOTES = 3.0  # for the mean vector, that every n-gram starts with
_POOLING = 0.75  # an n-gram's sum is divided by its votes to this power; 1 would give the mean
_DAMPING = 0.15  # of the guesses' strongest directions, which say only "a name" or "a technical term"
_FIRST_IDEOGRAPH = 0x2E80  # Chinese, Japanese and Korean characters, which mean something alone, start here


class _Level(NamedTuple):
    """The n-grams of one size."""

    votes: csr_matrix  # of each n-gram's words
    shares: csr_matrix  # that each word takes of its n-grams' sums


class Sharing(NamedTuple):
    """Which words have n-grams in common."""

    levels: list[_Level]
    own_shares: np.ndarray  # how much of each word's own vector its n-grams' sums give back to it
    kind: NGrams

    def guesses(self, centred: np.ndarray, weights: np.ndarray, threads: int) -> np.ndarray:
        """What the other words with a word's n-grams share, each as far as its weight says."""
        guesses = by_rows(np.multiply, centred, -(self.own_shares * weights)[:, None], threads=threads)
        for votes, shares in self.levels:
            weighted = csr_matrix((votes.data * weights[votes.indices], votes.indices, votes.indptr), votes.shape)
            product(shares, product(weighted, centred, threads), threads, onto=guesses)
        matrix = damping(gram(guesses, threads=threads), _DAMPING)
        return by_rows(lambda guess: guess @ matrix, guesses, threads=threads, out=guesses)


def find_sharing(letters: Letters, frequencies: np.ndarray, kind: NGrams, threads: int) -> Sharing:
    """For words that occur so often."""
    votes, divisors = frequencies / (frequencies + _PRIOR_COUNT), np.ones(len(frequencies))
    if not kind.endings:  # a long word has more n-grams, and each is a smaller part of it
        divisors[letters.rows] = np.diff(letters.bounds) ** 2

    def level(size: int) -> _Level:
        words, bounds = _holders(letters, size, kind.endings)
        weight = 1 if kind.endings else size**2  # a long n-gram is likelier to be a stem than an accident
        own = votes[words]
        others = np.add.reduceat(own, bounds[:-1]).repeat(np.diff(bounds)) - own
        shares = weight * (others + _PRIOR_VOTES) ** -_POOLING / divisors[words]
        shape = len(bounds) - 1, len(frequencies)
        by_ngram = (csr_matrix((values.astype(np.float32), words, bounds), shape) for values in (own, shares))
        return _Level(next(by_ngram), next(by_ngram).T.tocsr())

    levels = list(map_in_order(level, kind.sizes, threads))
    all_shares = sum(each.shares @ np.ones(each.shares.shape[1]) for each in levels)
    return Sharing(levels, (votes * all_shares).astype(np.float32), kind)


def moves_by_ngrams(centred: np.ndarray, sharing: Sharing, frequencies: np.ndarray, threads: int) -> np.ndarray | None:
    """What to add to vectors of about unit length, given them less their mean; None if the n-grams say nothing."""
    _, _, step_size, common, bounds = sharing.kind
    guesses = sharing.guesses(centred, np.ones(len(centred), np.float32), threads)
    if not is_significant(dots(guesses, centred).astype(np.float64)):
        return None
    # A word whose spelling misleads must not pull its look-alikes towards it either.
    weights = accepted(centred, guesses, frequencies, bounds, threads)
    del guesses
    guesses = sharing.guesses(centred, weights, threads)
    size = step_size * np.vdot(guesses, centred) / (np.vdot(guesses, guesses) + 1e-30)
    sizes = size * accepted(centred, guesses, frequencies, bounds, threads) / np.sqrt(1 + frequencies / common)
    guesses *= sizes.astype(np.float32)[:, None]
    return guesses


def _holders(letters: Letters, size: int, endings: bool) -> tuple[np.ndarray, np.ndarray]:
    """The words that have each n-gram of this size, one n-gram after another, and the bounds between them."""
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

    # With the word's number in place of its hash's lowest bits, one plain sort brings each n-gram's words together.
    bits = np.uint64(int(owners.max(initial=0)).bit_length())
    entries = np.sort(entries >> bits << bits | owners[lasts])
    entries = entries[_is_new(entries)]  # "banana" has "ana" once
    is_first = _is_new(entries >> bits)
    entries = entries[~(is_first & np.append(is_first[1:], True))]  # an n-gram that only one word has says nothing
    hashes = entries >> bits
    return (entries - (hashes << bits)).astype(np.int64), np.append(np.flatnonzero(_is_new(hashes)), len(hashes))


def _is_new(values: np.ndarray) -> np.ndarray:
    result = np.ones(len(values), bool)
    result[1:] = values[1:] != values[:-1]
    return result

"""Moves each vector towards those of the word's other forms, such as "walked" for "walks".

Two words with one stem are linked by a *rule*, their pair of endings. No grammar is built in: a rule is trusted as far
as the other pairs that follow it are alike. docs/recipe.md has the measurements behind the constants.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.rows import is_significant, mean_row, row_dot
from .letters import MIXER, Letters

_SHORTEST_STEM, _LONG_STEM, _LONGEST_ENDING = 3, 5, 6
_REACH = 24  # a word's forms are sought among so many that follow it in the alphabet
_FEWEST_PAIRS = 4  # that make a rule
_DOUBT = 20  # unrelated pairs that every rule starts with
_LEAST_FULL_TRUST = 0.25  # the mean cosine of a fully trusted rule, unless the best rules have more
_OWN_SAY = 0.5  # of a pair's own cosine, beside its rule's
_HALF_TRUSTED = 10  # a word this frequent has half a vote
_OWN_VOTES = 0.5
_POOLING = 0.7  # a word's guess is divided by its votes to this power; 1 would give the mean
_COMMON = 50  # a word much more frequent than this knows its own meaning


class _Links(NamedTuple):
    firsts: np.ndarray
    seconds: np.ndarray
    rules: np.ndarray


def moves_to_relatives(vectors: np.ndarray, letters: Letters, counts: np.ndarray) -> np.ndarray | None:
    """What to add to the unit `vectors`; None if words with one stem are no more alike than others."""
    links = _find_links(letters)
    if not len(links.rules):
        return None
    mean, pairs = mean_row(vectors), np.bincount(links.rules)
    cosines, offsets = np.empty(len(links.rules)), np.zeros((len(pairs), vectors.shape[1]), np.float32)
    _compare(links, vectors, mean, cosines, offsets)
    offsets /= (pairs + _DOUBT)[:, None]

    others = np.bincount(links.rules, cosines)[links.rules] - cosines
    likeness = np.maximum(others / (pairs[links.rules] - 1 + _DOUBT), 0)
    best = max(np.quantile(likeness, 0.99), _LEAST_FULL_TRUST)
    trust = np.minimum(likeness / best, 1)
    if not is_significant(trust * cosines):
        return None
    trust *= np.clip(1 + _OWN_SAY * (cosines - likeness) / best, 0, 2)  # "treasury" is no form of "treasure"

    moves, all_votes = np.zeros_like(vectors), np.full(len(vectors), _OWN_VOTES)
    _gather(links, trust, counts / (counts + _HALF_TRUSTED), vectors, mean, offsets, moves, all_votes)
    moves *= ((_COMMON / (_COMMON + counts)) ** 0.25 / all_votes**_POOLING).astype(np.float32)[:, None]
    return moves


def _find_links(letters: Letters) -> _Links:
    """The pairs whose rule has enough others. Rules are numbered by a hash, which very few share by accident."""
    most = _REACH * len(letters.rows)  # pages that are never written take no memory
    links = _Links(*np.empty((3, most), np.uint32))
    found = _link(letters, links)
    hashes = links.rules[:found] % np.uint32(8 * found + 1)
    is_rule = np.bincount(hashes) >= _FEWEST_PAIRS
    kept = np.flatnonzero(is_rule[hashes])
    return _Links(links.firsts[kept], links.seconds[kept], np.searchsorted(np.flatnonzero(is_rule), hashes[kept]))


@compiled
def _link(letters: Letters, links: _Links) -> int:
    characters, bounds, rows, _ = letters
    firsts, seconds, rules = links
    found = 0
    for first in range(len(rows)):
        start, length = bounds[first] + 1, bounds[first + 1] - bounds[first] - 2
        for second in range(first + 1, min(first + 1 + _REACH, len(rows))):
            other, stem = bounds[second] + 1, 0
            while stem < length and characters[start + stem] == characters[other + stem]:
                stem += 1
            if stem < max(_SHORTEST_STEM, length - _LONGEST_ENDING):
                break
            if bounds[second + 1] - 1 - other - stem > _LONGEST_ENDING:
                continue
            rule = np.uint64(min(stem, _LONG_STEM))  # a short stem is more often an accident
            for at in range(start + stem, bounds[first + 1]):
                rule = (rule ^ (rule >> np.uint64(32)) ^ characters[at]) * MIXER
            for at in range(other + stem, bounds[second + 1]):
                rule = (rule ^ (rule >> np.uint64(32)) ^ characters[at]) * MIXER
            firsts[found], seconds[found], rules[found] = rows[first], rows[second], rule >> np.uint64(32)
            found += 1
    return found


@compiled
def _compare(links: _Links, vectors: np.ndarray, mean: np.ndarray, cosines: np.ndarray, offsets: np.ndarray) -> None:
    """Find each pair's cosine about the mean, and add its difference to its rule's offset."""
    a, b = np.empty_like(mean), np.empty_like(mean)
    for link in range(len(cosines)):
        first, second, offset = vectors[links.firsts[link]], vectors[links.seconds[link]], offsets[links.rules[link]]
        for i in range(len(mean)):
            a[i], b[i] = first[i] - mean[i], second[i] - mean[i]
        for i in range(len(mean)):
            offset[i] += a[i] - b[i]
        cosines[link] = row_dot(a, b) / np.sqrt(row_dot(a, a) * row_dot(b, b) + 1e-12)


@compiled
def _gather(
    links: _Links,
    trust: np.ndarray,
    votes: np.ndarray,
    vectors: np.ndarray,
    mean: np.ndarray,
    offsets: np.ndarray,
    guesses: np.ndarray,
    all_votes: np.ndarray,
) -> None:
    """Each word of a pair votes that the other is itself, but for the rule's offset."""
    for link in range(len(trust)):
        first, second, offset = links.firsts[link], links.seconds[link], offsets[links.rules[link]]
        for word, voter, sign in (first, second, np.float32(1)), (second, first, np.float32(-1)):
            guess, vector, vote = guesses[word], vectors[voter], np.float32(trust[link] * votes[voter])
            all_votes[word] += vote
            for i in range(len(mean)):
                guess[i] += vote * (vector[i] - mean[i] + sign * offset[i])

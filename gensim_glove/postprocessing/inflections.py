"""Moves each vector towards those of the word's other forms, such as "walked" for "walks".

Two words with one stem are linked by a *rule*, their pair of endings. No grammar is built in: a rule is trusted as far
as the other pairs that follow it are alike. The constants were chosen on the scorecard, in English and German.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.rows import for_blocks, is_significant, mean_row, row_dot
from .._runtime.simd import add_multiple, prefetch_row, row_address
from .agreement import FOR_INFLECTIONS, FOR_LINKS, accepted, agreement, suited
from .letters import MIXER, Letters

_SHORTEST_STEM, _LONG_STEM, _LONGEST_ENDING = 3, 5, 6  # in characters
_REACH = 24  # a word's forms are sought among so many that follow it in the alphabet
_FEWEST_PAIRS = 4  # that make a rule
_PRIOR_PAIRS = 20  # unrelated pairs that every rule starts with
_LEAST_FULL_TRUST = 0.25  # the mean cosine of a fully trusted rule, unless the best rules have more
_OWN_WEIGHT = 0.5  # of a pair's own cosine, beside its rule's
_PRIOR_COUNT = 10  # a word this frequent has half a vote
_OWN_VOTES = 0.5  # for staying where it is
_POOLING = 0.7  # a word's guess is divided by its votes to this power; 1 would give the mean
_COMMON = 50  # a word much more frequent than this knows its own meaning
_STEP_SIZE = 1.2  # the move, as a multiple of the guess
_TASK_LINKS = 2**13  # for a thread at a time


class Links(NamedTuple):
    """Pairs of words with one stem, rule after rule."""

    words: np.ndarray  # link n has words 2n and 2n + 1
    rules: np.ndarray  # of each link
    rule_starts: np.ndarray  # where each rule's links begin
    by_word: np.ndarray  # places in `words`, word after word
    word_starts: np.ndarray  # where each word's begin in `by_word`


class _Likeness(NamedTuple):
    """Of each link's two words, about the mean vector."""

    own: np.ndarray  # their cosine
    usual: np.ndarray  # that of the rule's other links


def find_links(letters: Letters, words: int) -> Links:
    """The pairs whose rule has enough others. Rules are numbered by a hash, which very few share by accident."""
    most = _REACH * len(letters.rows)  # pages that are never written take no memory
    pairs, hashes = np.empty((most, 2), np.uint32), np.empty(most, np.uint32)
    found = _link(letters, pairs, hashes)
    order, hashes = _sorted(hashes[:found] % np.uint32(8 * found + 1))
    sizes = np.diff(np.flatnonzero(np.diff(hashes, prepend=-1, append=-1)))
    linked = pairs.take(order[(sizes >= _FEWEST_PAIRS).repeat(sizes)], axis=0).ravel()
    sizes = sizes[sizes >= _FEWEST_PAIRS]
    by_word, owners = _sorted(linked)
    rules = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
    return Links(linked, rules, np.append(0, sizes.cumsum()), by_word, np.searchsorted(owners, np.arange(words + 1)))


def moves_to_inflections(vectors: np.ndarray, links: Links, counts: np.ndarray, threads: int) -> np.ndarray | None:
    """What to add to the unit `vectors`; None if words with one stem are no more alike than others."""
    if not len(links.rules):
        return None
    mean, likeness = mean_row(vectors, threads), _Likeness(*np.empty((2, len(links.rules))))
    offsets = np.zeros((len(links.rule_starts) - 1, len(mean)), np.float32)

    def compare(rules: slice) -> None:
        _compare(links, rules.start, vectors, mean, likeness, offsets[rules])

    for_blocks(compare, len(offsets), threads, size=len(offsets) * _TASK_LINKS // len(links.rules) + 1)
    best, trust = max(np.quantile(likeness.usual, 0.99), _LEAST_FULL_TRUST), np.empty(len(links.rules))

    bounds = suited(FOR_LINKS, vectors)

    def weigh(block: slice) -> np.ndarray:
        own, usual = likeness.own[block], likeness.usual[block]
        in_rule = np.minimum(usual / best, 1)
        rarer = np.minimum(*counts[links.words.reshape(-1, 2)[block].T])
        in_pair = np.clip(1 + _OWN_WEIGHT * (own - usual) / best, 0, 2)  # "treasury" is not "treasure"
        trust[block] = in_rule * in_pair * agreement(own, rarer, bounds)
        return np.asarray(in_rule * own)

    if not is_significant(np.concatenate(for_blocks(weigh, len(trust), threads, 2**16))):
        return None
    moves, votes = np.zeros(vectors.shape, np.float32), counts / (counts + _PRIOR_COUNT)

    def gather(block: slice) -> None:
        all_votes = np.full(len(moves[block]), _OWN_VOTES)
        _gather(links, block.start, trust, votes, vectors, mean, offsets, moves[block], all_votes)
        sizes = _STEP_SIZE * (_COMMON / (_COMMON + counts[block])) ** 0.25 / all_votes**_POOLING
        moves[block] *= sizes.astype(np.float32)[:, None]

    for_blocks(gather, len(vectors), threads)
    moves *= accepted(vectors, moves, counts, FOR_INFLECTIONS, threads)[:, None]
    return moves


def _sorted(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stable order of some uint32, and the values in it. One plain sort is several times faster than `argsort`."""
    both = np.sort(values.astype(np.uint64) << np.uint64(32) | np.arange(len(values), dtype=np.uint64))
    return both.astype(np.uint32), (both >> np.uint64(32)).view(np.int64)


@compiled
def _link(letters: Letters, pairs: np.ndarray, rules: np.ndarray) -> int:
    characters, bounds, rows, _ = letters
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
            pairs[found, 0], pairs[found, 1], rules[found] = rows[first], rows[second], rule >> np.uint64(32)
            found += 1
    return found


@compiled
def _compare(
    links: Links, first_rule: int, vectors: np.ndarray, mean: np.ndarray, likeness: _Likeness, offsets: np.ndarray
) -> None:
    """For some rules, find the likeness of their links, and the usual difference between their words."""
    words, cosines, a, b = links.words, likeness.own, np.empty_like(mean), np.empty_like(mean)
    for rule, offset in enumerate(offsets, first_rule):
        begin, end, total = links.rule_starts[rule], links.rule_starts[rule + 1], 0.0
        for link in range(begin, end):
            for side in range(2):
                prefetch_row(vectors, words[min(2 * link + 6 + side, len(words) - 1)])
            first, second = vectors[words[2 * link]], vectors[words[2 * link + 1]]
            for i in range(len(mean)):
                a[i], b[i] = first[i] - mean[i], second[i] - mean[i]
            for i in range(len(mean)):
                offset[i] += a[i] - b[i]
            cosines[link] = row_dot(a, b) / np.sqrt(row_dot(a, a) * row_dot(b, b) + 1e-12)
            total += cosines[link]
        for i in range(len(mean)):
            offset[i] /= np.float32(end - begin + _PRIOR_PAIRS)
        for link in range(begin, end):
            likeness.usual[link] = max((total - cosines[link]) / (end - begin - 1 + _PRIOR_PAIRS), 0)


@compiled
def _gather(
    links: Links,
    first_word: int,
    trust: np.ndarray,
    votes: np.ndarray,
    vectors: np.ndarray,
    mean: np.ndarray,
    offsets: np.ndarray,
    guesses: np.ndarray,
    all_votes: np.ndarray,
) -> None:
    """For some words: each inflection votes that the word is itself, but for the rule's offset."""
    words, rules, _, by_word, word_starts = links
    size = len(mean)
    for n in range(len(guesses)):
        guess, total = row_address(guesses, n), 0.0
        for at in range(word_starts[first_word + n], word_starts[first_word + n + 1]):
            soon = by_word[min(at + 6, len(by_word) - 1)]
            prefetch_row(vectors, words[soon ^ 1])
            prefetch_row(offsets, rules[soon // 2])
            place = by_word[at]
            link, voter, sign = place // 2, words[place ^ 1], -1 if place % 2 else 1
            vote = trust[link] * votes[voter]
            add_multiple(guess, row_address(vectors, voter), vote, size)
            add_multiple(guess, row_address(offsets, rules[link]), sign * vote, size)
            total += vote
        add_multiple(guess, np.int64(mean.ctypes.data), -total, size)
        all_votes[n] += total

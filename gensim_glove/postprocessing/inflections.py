"""Moves each vector towards those of the word's other forms, such as "walked" for "walks".

Two words with one stem are linked by a *rule*, their pair of endings. No grammar is built in: a rule is trusted as far
as the other pairs that follow it are alike. The constants were chosen on the scorecard, in English and German.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .._runtime.hashing import scrambled
from .._runtime.rows import by_rows, dots, is_significant, lengths, product
from .agreement import FOR_INFLECTIONS, FOR_LINKS, accepted, agreement, suited
from .letters import Letters

_SHORTEST_STEM, _LONG_STEM, _LONGEST_ENDING = 3, 4, 6  # in characters
_REACH = 48  # a word's forms are sought among so many that follow it in the alphabet
_FEWEST_PAIRS = 4  # that make a rule
_PRIOR_PAIRS = 10  # unrelated pairs that every rule starts with
_LEAST_FULL_TRUST = 0.25  # the mean cosine of a fully trusted rule, unless the best rules have more
_OFFSET_WEIGHT = 2.2  # of a rule's usual difference, beside the other word's vector; it keeps the forms apart
_PRIOR_COUNT = 10  # a word this frequent has half a vote
_OWN_VOTES = 0.5  # for staying where it is
_POOLING = 0.7  # a word's guess is divided by its votes to this power; 1 would give the mean
_COMMON = 50  # a word much more frequent than this knows its own meaning
_STEP_SIZE = 1.3  # the move, as a multiple of the guess


class Links(NamedTuple):
    """Pairs of words with one stem."""

    firsts: np.ndarray  # in the alphabet
    seconds: np.ndarray
    rules: np.ndarray  # numbered from 0


def find_links(letters: Letters) -> Links:
    """The pairs whose rule has enough others. Rules are told apart by a hash."""
    sizes, endings, shared = np.diff(letters.bounds) - 2, _endings(letters), _shared_with_next(letters)
    firsts, stems, found = np.arange(len(shared)), shared, []
    for gap in range(1, _REACH + 1):
        stems = np.minimum(stems, shared[firsts + gap - 1])
        is_open = stems >= np.maximum(sizes[firsts] - _LONGEST_ENDING, _SHORTEST_STEM)
        firsts, stems = firsts[is_open], stems[is_open]
        is_link = sizes[firsts + gap] - stems <= _LONGEST_ENDING
        first, second, stem = firsts[is_link], firsts[is_link] + gap, stems[is_link]
        kind = np.minimum(stem, _LONG_STEM).astype(np.uint64)  # a short stem is more often an accident
        rule = scrambled(endings[sizes[first] - stem, first] + kind, endings[sizes[second] - stem, second])
        found.append((letters.rows[first], letters.rows[second], rule))
    first, second, hashes = map(np.concatenate, zip(*found, strict=True))

    # With a link's number in place of its hash's lowest bits, one plain sort brings each rule's links together.
    bits = np.uint64(len(hashes).bit_length())
    entries = np.sort(hashes >> bits << bits | np.arange(len(hashes), dtype=np.uint64))
    pairs = np.unique_counts(entries >> bits).counts
    links = (entries - (entries >> bits << bits))[(pairs >= _FEWEST_PAIRS).repeat(pairs)]
    pairs = pairs[pairs >= _FEWEST_PAIRS]
    return Links(first[links], second[links], np.arange(len(pairs)).repeat(pairs))


def moves_to_inflections(centred: np.ndarray, links: Links, counts: np.ndarray, threads: int) -> np.ndarray | None:
    """What to add to the unit vectors that were centred; None if words with one stem are no more alike than others."""
    firsts, seconds, rules = links
    if not len(rules):
        return None
    sizes, pairs = lengths(centred) + 1e-12, np.bincount(rules)
    own = by_rows(lambda a, b: dots(centred[a], centred[b]) / sizes[a] / sizes[b], firsts, seconds, threads=threads)
    usual = np.maximum((np.bincount(rules, own)[rules] - own) / (pairs[rules] - 1 + _PRIOR_PAIRS), 0)
    best = max(np.quantile(usual, 0.99), _LEAST_FULL_TRUST)
    in_rule = np.minimum(usual / best, 1)
    if not is_significant(in_rule * own):
        return None
    bounds = suited(FOR_LINKS, centred, counts)
    trust = in_rule * agreement(own, np.minimum(counts[firsts], counts[seconds]), bounds)

    # Each link counts twice: the second word votes that the first is itself plus the rule's offset, and the reverse.
    words, voters, rules = np.append(firsts, seconds), np.append(seconds, firsts), np.tile(rules, 2)
    signs, shape = np.repeat([1, -1], len(trust)), (len(centred), len(pairs))
    offsets = product(_sparse(signs / (pairs[rules] + _PRIOR_PAIRS), rules, words, shape[::-1]), centred, threads)
    votes = np.tile(trust, 2) * (counts / (counts + _PRIOR_COUNT))[voters]
    all_votes = _OWN_VOTES + np.bincount(words, votes, len(centred))
    votes *= (_STEP_SIZE * (_COMMON / (_COMMON + counts)) ** 0.25 / all_votes**_POOLING)[words]
    moves = product(_sparse(votes, words, voters, (len(centred), len(centred))), centred, threads)
    product(_sparse(_OFFSET_WEIGHT * signs * votes, words, rules, shape), offsets, threads, onto=moves)
    moves *= accepted(centred, moves, counts, FOR_INFLECTIONS, threads)[:, None]
    return moves


def _sparse(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]) -> csr_array:
    kept = np.flatnonzero(values)
    return csr_array((values[kept].astype(np.float32), (rows[kept], columns[kept])), shape)


def _endings(letters: Letters) -> np.ndarray:
    """Row n has a hash of each word's last n characters."""
    hashes = np.ones((_LONGEST_ENDING + 1, len(letters.rows)), np.uint64)
    for size in range(1, len(hashes)):
        last = letters.characters.take(letters.bounds[1:] - 1 - size, mode="clip")
        hashes[size] = scrambled(hashes[size - 1], last)
    return hashes


def _shared_with_next(letters: Letters) -> np.ndarray:
    """How many characters each word starts with that the next does too; for the last word, none."""
    characters, bounds, rows, _ = letters
    sizes = np.diff(bounds)
    in_next = characters.take(np.arange(len(characters)) + sizes.repeat(sizes), mode="clip")
    differences = np.append(np.flatnonzero(characters != in_next), len(characters))
    shared = differences[np.searchsorted(differences, bounds[:-1])] - bounds[:-1] - 1
    return np.where(np.arange(len(rows)) < len(rows) - 1, np.minimum(shared, sizes - 2), 0)

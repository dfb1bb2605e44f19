"""Spelling yields to use: what it suggests for a word counts only as far as the word's own vector agrees.

Otherwise a word with a wholly new meaning would stay near its former plural, and a name would take on the colour of any
word that it resembles. The bounds are the lowest at which benchmarks/planted_spelling.py passes with room to spare, on
English and German of 0.3 to 17 million tokens.
"""

from typing import NamedTuple

import numpy as np

from .._runtime.rows import by_rows, cosines


class Bounds(NamedTuple):
    """The cosines at which agreement starts and is complete, for a frequent word in a large corpus."""

    low: float
    high: float
    rises: bool = False  # in a small corpus, whose rare words are alike by being rare


FOR_NGRAMS = Bounds(0.2, 0.4, rises=True)  # for the guess from a word's n-grams
FOR_INFLECTIONS = Bounds(0.3, 0.5)  # for all of a word's together
FOR_LINKS = Bounds(0.12, 0.3, rises=True)  # for one inflection by itself
FOR_ENDINGS = Bounds(-0.05, 0.1)  # for syntactic vectors

_UNSEEN = -0.2, 0.0  # a word seen a few times cannot contradict much
_PRIOR_COUNT = 10  # at which the bounds are half way between
_USUAL_SPREAD, _MOST_RAISE = 0.11, 1.5  # of the cosines of unrelated words, in a large corpus at 100 dimensions
_LARGE_TOKENS, _RAISE_PER_DECADE, _MOST_STEP = 10**7, 0.09, 0.12  # for each tenth of so many tokens


def suited(bounds: Bounds, centred: np.ndarray, frequencies: np.ndarray) -> tuple[float, float]:
    """Higher bounds where unrelated words are more often alike by chance, as in few dimensions or little text."""
    step = float(np.clip(_RAISE_PER_DECADE * np.log10(_LARGE_TOKENS / frequencies.sum()), 0, _MOST_STEP * bounds.rises))
    some = centred[:: len(centred) // 2000 + 1]
    factor = float(np.clip(cosines(some, np.roll(some, len(some) // 2, axis=0)).std() / _USUAL_SPREAD, 1, _MOST_RAISE))
    return factor * (bounds.low + step), factor * (bounds.high + step)


def agreement(likeness: np.ndarray, frequencies: np.ndarray, bounds: tuple[float, float]) -> np.ndarray:
    """From 0 to 1, for these cosines between suggestions and the vectors of words that occur so often."""
    known = frequencies / (frequencies + _PRIOR_COUNT)
    low, high = (known * bound + (1 - known) * unseen for bound, unseen in zip(bounds, _UNSEEN, strict=True))
    return np.asarray(np.clip((likeness - low) / (high - low), 0, 1), np.float32)


def accepted(
    centred: np.ndarray, moves: np.ndarray, frequencies: np.ndarray, bounds: Bounds, threads: int
) -> np.ndarray:
    """How much of its move each word accepts."""
    likeness = by_rows(cosines, centred, moves, threads=threads)
    return agreement(likeness, frequencies, suited(bounds, centred, frequencies))

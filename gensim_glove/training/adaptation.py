"""Suiting the recipe to the size and the noise of the counts.

The recipe was made for text, whose counts are mostly small and sparse, and for which only the passes change. A few
hundred products or codes give counts that are large and exact, and patterns that text's shrinkage would erase.
The constants were chosen with benchmarks/planted.py and sequences.py, and checked on the scorecard.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

_LEAST_IN_TEXT = 0.1  # one meeting at the edge of the default window
_HIGH_IN_TEXT = 10  # nine cells in ten are under this
_SHRINKAGE_PER_NOISE = 0.75  # as a share of the noise's singular value

_MOST_ON_DIAGONAL = 0.15  # times the weight of all other cells; text has under 0.1
_EXACT_BELOW_SHARE = 0.6  # of the shrinkage that text needs

_MOST_REPEATS = 8  # passes in an epoch
_CELLS_PER_TOKEN, _MOST_CELLS = 4, 2 * 10**6  # what an epoch may visit, repeats included
_CELLS_PER_PASS = 10**4  # that would take as long as a pass's overhead

# Chosen with benchmarks/small.py, so that two seeds agree and a run stays quicker than Word2Vec's.
_SMALL_REPEATS, _SMALL_CELLS = 4, 8 * 10**6  # passes in an epoch, and the most cells that they may visit
_TINY_CELLS = 10**5  # get half of those passes, since other work then takes most of the time
_LARGE_CELLS, _LEAST_PART = 10**7, 0.45  # past so many an epoch shortens, down to this part of a pass


class Scale(NamedTuple):
    """How counts compare with those of text."""

    unit: float = 1.0  # what one meeting of neighbours is worth
    size: float = 1.0  # how many times more meetings there are, if more


def measure_scale(sample: np.ndarray, is_supplied: bool, copies: int) -> Scale:
    """The scale of a matrix with these values. Text that is counted several times over has that as its unit."""
    least, median, high, top = np.quantile(sample, [0.01, 0.5, 0.9, 0.99], method="lower").astype(float)
    unit = min(max(float(np.float32(least / _LEAST_IN_TEXT)), median), top / 2) if is_supplied else copies
    return Scale(unit, max(high / unit / _HIGH_IN_TEXT, 1.0))


def justified_shrinkage(
    rows: csr_matrix, weigh: Callable[[np.ndarray], np.ndarray], chances: np.ndarray, count_scale: float
) -> float:
    """The most shrinkage that the noise in these rows can justify. `chances` are those of the random pairs' words.

    Shrinkage erases each pattern whose singular value, in the rows' weighted residuals, is below it. Patterns make a
    few large values and noise makes the rest. The lowest are always noise; where counts are small and most pairs are
    never seen, so is the middle.
    """
    logs, row = np.log(rows.data), np.arange(rows.shape[0]).repeat(np.diff(rows.indptr))
    shares = weigh(logs).astype(np.float64) + 1e-300
    shares /= np.bincount(row, shares)[row]
    centred = logs - np.bincount(row, shares * logs)[row]
    residuals = csr_matrix((shares * centred, rows.indices, rows.indptr), rows.shape)
    values = np.sqrt(abs(np.linalg.eigvalsh((residuals @ residuals.T).toarray())))
    never_seen = 1 - chances[rows.indices].sum() / rows.shape[0]
    noise = max(np.quantile(values, 0.1), 2 * never_seen / count_scale * np.median(values))
    return float(_SHRINKAGE_PER_NOISE * noise)


def diagonal_factor(on_it: np.ndarray, off_it: np.ndarray) -> float:
    """For the weights of the diagonal, given a sample's. Where items repeat, it would outweigh what groups them."""
    return float(min(_MOST_ON_DIAGONAL * off_it.sum() / (on_it.sum() + 1e-30), 1))


def are_exact(shrinkage_share: float) -> bool:
    """Whether counts are so much less noisy than those of text that their strongest directions should not be damped."""
    return shrinkage_share < _EXACT_BELOW_SHARE


def repeats_for(shrinkage_share: float, cells: float, tokens: int | None) -> int:
    """Passes in an epoch. Less shrinkage leaves finer patterns, which take more steps; the corpus's size pays."""
    affordable = _MOST_CELLS if tokens is None else min(_CELLS_PER_TOKEN * tokens, _MOST_CELLS)
    wanted = max(shrinkage_share, 1 / _MOST_REPEATS) ** -2
    return max(int(min(wanted, affordable / (cells + _CELLS_PER_PASS), _MOST_REPEATS)), 1)


def repeats_if_small(cells: float) -> float:
    """Passes in an epoch. In a small matrix a word has few cells, and so gets few steps in a pass."""
    return max(min(_SMALL_REPEATS * cells / (cells + _TINY_CELLS), _SMALL_CELLS / cells), 1)


def part_of_a_pass(nonzero: int) -> float:
    """How much of a pass an epoch needs. In a large matrix each word has many cells, and settles in fewer passes."""
    return float(np.clip((nonzero / _LARGE_CELLS) ** -0.35, _LEAST_PART, 1))

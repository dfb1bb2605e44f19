"""How much a `train` call does when it brings only a part of the text.

Fitting the part alone would ruin what the rest has taught, and fitting the whole matrix for each of many parts would
take too long. So the whole is fitted whenever it has grown enough, or the calls since have asked for that many epochs
between them. Meanwhile only the words that have much new evidence are fitted, to all their counts.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..counting import Update

# The growth that calls for a new fit.
_TEXT_GROWTH, _WORD_GROWTH = 0.11, 0.2
_ANNOUNCED_GROWTH = 0.5  # while the vocabulary shows that more text will come, since its last part gets a fit anyway

_FEWEST_PASSES = 2  # that are worth packing the cells for
_SETTLING_PASSES = 5  # for new counts, however few epochs were asked for


@dataclass(frozen=True)
class Backlog:
    """What has happened since the whole matrix was last fitted."""

    tokens_fitted: int = 0
    passes_owed: float | None = None  # None until a call has brought a part of the text


class Pace(NamedTuple):
    """What one call does."""

    passes: int  # over the cells it fits
    is_whole: bool  # whether it fits all words
    backlog: Backlog  # afterwards


def full_pace(epochs: int, tokens: int) -> Pace:
    """A pass over the whole matrix in each epoch."""
    return Pace(epochs, True, Backlog(tokens))


def choose_pace(backlog: Backlog, epochs: int, update: Update, expected_tokens: int) -> Pace:
    """The pace for a call that brings an `update`. `expected_tokens` is how many the vocabulary was built from."""
    is_growth = update.tokens > backlog.tokens_fitted
    if update.share == 1:
        return full_pace(epochs, update.tokens)

    # One update gets all the epochs that it asks for; only a series of them has to save time.
    owed = epochs if backlog.passes_owed is None else backlog.passes_owed + epochs * update.share
    growth = _ANNOUNCED_GROWTH if update.tokens < expected_tokens else _TEXT_GROWTH
    has_grown_enough = update.tokens >= (1 + growth) * backlog.tokens_fitted
    is_last_part = is_growth and update.tokens == expected_tokens
    is_owed = backlog.passes_owed is None or round(owed, 6) >= max(epochs, _FEWEST_PASSES)
    if has_grown_enough or is_last_part or is_owed:
        fewest = _SETTLING_PASSES if is_growth or update.has_news else 1
        return Pace(max(round(owed), fewest), True, Backlog(update.tokens, 0))
    passes = _SETTLING_PASSES if update.has_news else 0
    return Pace(passes, False, Backlog(backlog.tokens_fitted, owed))


def words_behind(row_sums: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """For each word, whether its counts have grown enough since it was last fitted."""
    return np.asarray(row_sums > (1 + _WORD_GROWTH) * evidence)

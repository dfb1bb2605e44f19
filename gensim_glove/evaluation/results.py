"""Scores, with their intervals."""

import math
import statistics
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from scipy import stats

from .tables import Table

#: The parts into which a set of analogies may be divided. Their scores are named `<set> <part>`.
SEMANTIC, SYNTACTIC = "semantic", "syntactic"

_Z = 1.96  # for 95% intervals
# Folds train on each other's items, so their errors go together: on simulated sets the variance of the accuracy
# was 1.1 to 1.8 times that of independent answers.
_FOLD_DEPENDENCE = 1.5
_MIN_PAIRS = 4  # fewer have no interval


@dataclass(frozen=True)
class Score:
    """Accuracy or Spearman's correlation on one set.

    Parameters
    ----------
    value : float
        At most 1. NaN if the vocabulary covers too little of the set.
    low, high : float
        A 95% interval for the sampling of test items, not of training seeds: Wilson's for accuracy, and Fisher's for
        Spearman's correlation. Analogies that share a word pair tend to be right or wrong together, so they count as
        fewer independent ones. So do labelled items, because the folds train on each other's.
    covered, total : int
        How many items were scored, and how many there are.

    Examples
    --------
    >>> score = Score(0.5, 0.4, 0.6, covered=90, total=100)
    >>> print(score, score.coverage)
    50.0 ±10.0 0.9
    """

    value: float
    low: float
    high: float
    covered: int
    total: int

    @classmethod
    def of_answers(cls, is_right: np.ndarray, word_pairs: np.ndarray, total: int) -> Self:
        """Accuracy on analogies, with Wilson's interval. `word_pairs` numbers the two pairs in each."""
        if not len(is_right):
            return cls.undefined(0, total)
        return cls._of_accuracy(is_right, _effective_size(is_right, word_pairs), total)

    @classmethod
    def of_labels(cls, is_right: np.ndarray, groups: np.ndarray, total: int) -> Self:
        """Cross-validated accuracy, with Wilson's interval. Copies of an item share a group, and add no evidence."""
        copies = np.bincount(groups)
        return cls._of_accuracy(is_right, len(groups) ** 2 / float(copies @ copies) / _FOLD_DEPENDENCE, total)

    @classmethod
    def undefined(cls, covered: int, total: int) -> Self:
        """The score of a set of which too little is covered."""
        return cls(math.nan, math.nan, math.nan, covered, total)

    @classmethod
    def _of_accuracy(cls, is_right: np.ndarray, size: float, total: int) -> Self:
        accuracy, covered = float(is_right.mean()), len(is_right)
        pull = _Z**2 / size
        centre = (accuracy + pull / 2) / (1 + pull)
        spread = math.sqrt(pull * accuracy * (1 - accuracy) + pull**2 / 4) / (1 + pull)
        return cls(accuracy, max(centre - spread, 0.0), min(centre + spread, 1.0), covered, total)

    @classmethod
    def of_ranks(cls, ratings: np.ndarray, cosines: np.ndarray, total: int) -> Self:
        """Spearman's rho. Its interval is Fisher's, with Bonett and Wright's variance for ranks."""
        covered = len(ratings)
        if covered < _MIN_PAIRS or len(set(ratings)) == 1 or len(set(cosines)) == 1:
            return cls.undefined(covered, total)
        rho = float(stats.spearmanr(ratings, cosines).statistic)
        centre = math.atanh(rho * (1 - 1e-12))
        spread = _Z * math.sqrt((1 + rho**2 / 2) / (covered - 3))
        return cls(rho, math.tanh(centre - spread), math.tanh(centre + spread), covered, total)

    @property
    def coverage(self) -> float:
        """The share of items that were scored."""
        return self.covered / self.total if self.total else 0.0

    @property
    def margin(self) -> float:
        """Half the width of the interval."""
        return (self.high - self.low) / 2

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "not covered"
        return f"{100 * self.value:.1f} ±{100 * self.margin:.1f}"


class Scores(Table, dict[str, Score]):
    """What `evaluate` returns: a dict with a `Score` for each set's name. It prints and saves as a `Table`.

    Examples
    --------
    >>> scores = Scores(rare=Score(0.25, 0.2, 0.3, 90, 100), common=Score(0.75, 0.7, 0.8, 100, 100))
    >>> scores.mean, scores.records()[0]["set"]
    (0.5, 'rare')
    """

    @property
    def mean(self) -> float:
        """The mean value of the sets that are covered, not counting the semantic and syntactic parts."""
        parts = {f"{name} {part}" for name in self for part in (SEMANTIC, SYNTACTIC)}
        values = [score.value for name, score in self.items() if name not in parts and not math.isnan(score.value)]
        return statistics.fmean(values) if values else math.nan

    def records(self) -> list[dict[str, object]]:
        return [{"set": name, **asdict(score)} for name, score in self.items()]

    def cells(self) -> list[list[str]]:
        rows = [[name, str(score), f"{score.covered} of {score.total}"] for name, score in self.items()]
        return [["set", "score x 100", "covered"], *rows]


def _effective_size(is_right: np.ndarray, word_pairs: np.ndarray) -> float:
    """How many independent questions these are worth. Those that share a word pair tend to be right together."""
    residuals = is_right - is_right.mean()
    independent_variance = residuals @ residuals
    if not independent_variance:  # all right or all wrong, which shows nothing of how they go together
        return min(len(is_right), len(np.unique(word_pairs)))
    by_pair = np.bincount(word_pairs.ravel(), residuals.repeat(2))
    clustered_variance = by_pair @ by_pair - independent_variance  # each question is in two clusters
    return float(len(is_right) / max(clustered_variance / independent_variance, 1))

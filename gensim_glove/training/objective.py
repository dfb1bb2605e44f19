"""Counts -> the targets and weights of a least-squares problem. Only this file knows f and ln.

The loss is the sum over cells of  weight * (w[row] . c[column] + b[row] + b~[column] - target)**2 / 2,
where a count x has target ln x and weight f(x) = min(1, (x / x_max)**exponent).
docs/recipe.md gives the reasons for what is added to that. The constants were chosen on the scorecard.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..settings import Settings
from .adaptation import (
    Scale,
    are_exact,
    diagonal_factor,
    justified_shrinkage,
    measure_scale,
    part_of_a_pass,
    repeats_for,
    repeats_if_small,
)
from .survey import Survey

_X_MAX = 10.0  # as in Stanford's demo
_DRAWS_PER_CELL = 0.4  # random pairs; twice as many gain half a point, for 40% more training
_UNSEEN_BELOW_MEAN = 2.3  # a random pair's target lies this far under the mean target
_THIN_BELOW_COUNT, _THIN_BELOW_MEAN_WEIGHT = 0.35, 0.65  # a cell under both may be dropped
_MOST_BOOST = 2  # a higher rate gains nothing more in benchmarks/small.py
_THINNING_LEVELS = 1024  # to which the chance of keeping a cell is rounded


class Thinning(NamedTuple):
    """A cell lighter than `lightest` is kept with a chance in proportion to its weight, and then weighs that much."""

    lightest: float
    cutoffs: np.ndarray  # a cell is kept if its count exceeds one of these, chosen at random


_NO_THINNING = Thinning(0.0, np.zeros(_THINNING_LEVELS, np.float32))


class RandomPairs(NamedTuple):
    """Pairs drawn afresh on each pass, which speak for the cells that are zero."""

    chances: np.ndarray  # of each word, as the row and as the column
    number: float
    weight: float  # of them all
    target: float


@dataclass(frozen=True)
class Weighting:
    """The function f."""

    x_max: float
    exponent: float

    def __call__(self, logs: np.ndarray) -> np.ndarray:
        """f(x), from ln x."""
        below_x_max = np.minimum(logs - np.float32(np.log(self.x_max)), 0)
        return np.asarray(np.exp(np.float32(self.exponent) * below_x_max))


@dataclass(frozen=True)
class Objective:
    """The problem that one matrix poses."""

    weighting: Weighting
    on_diagonal: float  # what the diagonal's weights are multiplied by
    halved: bool  # whether one of X[i, j] and X[j, i] serves for both
    size: float  # in cells
    thinning: Thinning
    random_pairs: RandomPairs
    shrinkage: float
    unit: float  # the count for one meeting of neighbours
    starting_bias: float  # for a word that has never been trained
    repeats: float  # passes that an epoch should make
    boost: float  # of the rate in a first fit, where more passes fill AdaGrad's sums sooner
    is_exact: bool  # whether the counts have far less noise than those of text
    seed: int

    def targets_and_weights(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For cells that have survived thinning. The targets take the place of `counts`."""
        targets = np.log(counts, out=counts)
        return targets, np.maximum(self.weighting(targets), np.float32(self.thinning.lightest))


def make_objective(survey: Survey, settings: Settings, halved: bool, knows_more: bool = False) -> Objective:
    """The objective for a matrix. It can be `halved` if the counts are symmetric and the weights tied.

    A model that `knows_more` than a small matrix says would only forget, if given that matrix's extra passes.
    """
    size = survey.nonzero / 2 if halved else survey.nonzero
    scale = measure_scale(survey.sample, survey.tokens is None, survey.copies) if settings.adaptive else Scale()
    times_text = scale.unit * scale.size
    weighting = Weighting(settings.x_max or _X_MAX * times_text, settings.exponent)
    weights = weighting(np.log(survey.sample))
    mean_weight = float(weights.mean())
    on_diagonal = diagonal_factor(weighting(np.log(survey.diagonal)), weights) if settings.adaptive else 1.0
    pairs = _random_pairs(survey, size, settings.unseen * mean_weight, scale.size)

    need, share = min((survey.nonzero / 1e7) ** -0.35, 1.5), 1.0  # more evidence needs less shrinking
    repeats = if_small = repeats_if_small(size) if settings.adaptive and not knows_more else 1.0
    if settings.adaptive and survey.rows.nnz:
        justified = justified_shrinkage(survey.rows, weighting, pairs.chances, scale.size)
        share = min(justified / (Settings.shrinkage * need), 1.0)
        repeats = max(repeats_for(share, size, survey.tokens), if_small) * part_of_a_pass(survey.nonzero)
    thins = settings.thinning and settings.exponent and if_small == 1  # else there is time for all cells
    thinning = _thinning(weighting, mean_weight, scale) if thins else _NO_THINNING
    shrinkage, starting_bias = settings.shrinkage * need * share, float(np.log(times_text)) / 2
    return Objective(
        weighting,
        on_diagonal,
        halved,
        size,
        thinning,
        pairs,
        shrinkage,
        scale.unit,
        starting_bias,
        repeats,
        min(if_small, _MOST_BOOST),
        are_exact(share),
        settings.seed,
    )


def _thinning(weighting: Weighting, mean_weight: float, scale: Scale) -> Thinning:
    lightest = min(float(weighting(np.log(_THIN_BELOW_COUNT * scale.unit))), _THIN_BELOW_MEAN_WEIGHT * mean_weight)
    cutoffs = weighting.x_max * (lightest * np.linspace(0, 1, _THINNING_LEVELS)) ** (1 / weighting.exponent)
    return Thinning(lightest, cutoffs.astype(np.float32))


def _random_pairs(survey: Survey, size: float, weight_per_cell: float, count_scale: float) -> RandomPairs:
    """Large counts outvote the random pairs that land on them. But beside them, a pair that never met says more."""
    zero_share = max(1 - survey.nonzero / np.count_nonzero(survey.row_sums) ** 2, 0)
    outvoted = 1 + (min(count_scale, 10) - 1) * (1 - zero_share)
    weight = weight_per_cell * size * zero_share / outvoted
    return RandomPairs(
        chances=np.sqrt(survey.row_sums) / np.sqrt(survey.row_sums).sum(),
        number=_DRAWS_PER_CELL * size if weight else 0,
        weight=weight,
        target=float(np.log(survey.sample).mean() - _UNSEEN_BELOW_MEAN - zero_share * np.log(count_scale)),
    )

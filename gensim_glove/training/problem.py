"""Counts and parameters -> all that the optimiser needs.

Fitting a batch alone would ruin what the earlier text has taught, and fitting the whole matrix for each of many batches
would take too long. So the whole is fitted whenever a good share of the text has come since it last was. In between,
a batch's words are fitted to a sample of all their counts: the more of a word's evidence is in the batch, the more of
its row is drawn, and the longer are its steps.
"""

import logging
import math
from copy import replace
from typing import NamedTuple

import numpy as np

from .._runtime.machine import release_memory
from .._runtime.resources import Resources
from .._runtime.threads import one_blas_thread
from ..cooccurrence import Counts
from ..counting import Batch
from ..parameters import Parameters
from ..postprocessing import Evidence
from ..settings import Settings
from .cells import TINY, Cells
from .layout import Layout
from .objective import Objective, make_objective
from .packing import pack_cells
from .survey import Survey, survey_counts

logger = logging.getLogger(__name__)

_ROW_SUM_PER_TOKEN = 5  # at the default window
# Of the row sums that were fitted. Counts with less get no extra passes, and cannot redo a word's post-processing.
_LEAST_COVERED = 0.2

# Chosen with benchmarks/shards.py, on 2 and 17 million tokens.
_MOST_STALE = 0.15  # of the text; at 0.25 a loop can end two points lower
_PASSES_PER_SHARE = 2  # in an epoch of a whole fit, for the share of the text that is new since the last; at most one
_CHEAP_CELLS = 10**6  # that an epoch of a whole fit may always visit; a call's overhead takes as long
_LEAST_PASSES = 3  # over new counts, however few epochs were asked for
_SAMPLE_PASSES = 0.5  # in an epoch of a sample
_LEAST_SAMPLE = 50_000  # cells; so few cost nothing, so a small batch's words get their whole rows
_LEAST_CHANCE = 0.05  # of the greatest; a row with less would hardly move, and would leave most of its lanes empty


class Problem(NamedTuple):
    """Cells to fit, and how."""

    cells: Cells
    is_whole: bool  # or else a sample
    repeats: float  # passes in an epoch
    boost: float  # of the rate
    is_fitted: np.ndarray  # the other words stay as they are
    step_scales: np.ndarray  # under 1 for a word of which these cells say less than earlier ones did
    row_sums: np.ndarray
    starting_bias: float
    evidence: Evidence

    def passes(self, epochs: int) -> int:
        """How many passes so many epochs make. Each has at least one round."""
        return math.ceil(epochs * max(self.repeats, 1 / self.cells.rounds))

    def with_biases(self, parameters: Parameters) -> Parameters:
        """With starting biases for the words that were never trained."""
        is_fresh = self.is_fitted & (parameters.fitted_sums == 0) & (parameters.biases == 0)
        return replace(parameters, biases=np.where(is_fresh, np.float32(self.starting_bias), parameters.biases))

    def as_fitted(self, parameters: Parameters) -> Parameters:
        """With the record that this problem has been solved."""
        return replace(parameters, fitted_sums=np.maximum(parameters.fitted_sums, self.row_sums * self.is_fitted))


def pose_problem(
    counts: Counts, parameters: Parameters, settings: Settings, resources: Resources, batch: Batch | None = None
) -> Problem | None:
    """None if there is nothing to fit."""
    if not counts.has_at_least(1):
        return None
    if counts.settings:  # they come from text
        resources = resources.for_tokens(counts.origin.tokens)
    survey = survey_counts(counts, resources)
    logger.info("the matrix has %i words and %i nonzero cells", len(counts.words), survey.nonzero)
    is_whole, repeats, chances = True, 1.0, np.sign(survey.row_sums)
    if batch and (batch.stale_share >= _MOST_STALE or batch.completes_vocabulary) and batch.frequencies.any():
        repeats = min(max(_PASSES_PER_SHARE * max(batch.stale_share, _MOST_STALE), _CHEAP_CELLS / survey.nonzero), 1)
        has_grown = (survey.row_sums > parameters.fitted_sums).any()
        repeats = max(repeats, has_grown * _LEAST_PASSES / settings.epochs)
    elif batch:
        is_whole, repeats, chances = False, _SAMPLE_PASSES, _chances(batch, counts, survey, parameters.fitted_sums)
    if not chances.any():
        return None

    layout = Layout.of(len(counts.words), chances @ survey.row_cells / (2 if counts.symmetric else 1))
    objective = objective_for(survey, counts, parameters, settings)
    release_memory(2 * survey.nonzero)  # of counting
    layout = layout if parameters.tied else layout.for_untied()
    sample = None if is_whole else np.where(chances > _LEAST_CHANCE * chances.max(), chances, 0)
    cells = pack_cells(counts, objective, layout, resources, sample)
    release_memory(2 * survey.nonzero)  # of packing

    coverage = (survey.row_sums + TINY) / (np.maximum(parameters.fitted_sums, survey.row_sums) + TINY)
    frequencies = (
        counts.origin.frequencies_of(len(chances)) if counts.settings else survey.row_sums / _ROW_SUM_PER_TOKEN
    )
    evidence = Evidence(
        frequencies=(frequencies / objective.unit).clip(min=1),
        is_covered=(survey.row_sums > 0) & (coverage > _LEAST_COVERED),
        cells=objective.size,
        is_exact=objective.is_exact,
        copies=survey.copies,
    )
    return Problem(
        cells=cells,
        is_whole=is_whole,
        repeats=repeats * objective.repeats,
        boost=1 if parameters.fitted_sums.any() else objective.boost,
        is_fitted=chances > 0,
        step_scales=coverage * chances,
        row_sums=survey.row_sums,
        starting_bias=objective.starting_bias,
        evidence=evidence,
    )


def objective_for(survey: Survey, counts: Counts, parameters: Parameters, settings: Settings) -> Objective:
    """The objective that these counts set for these parameters."""
    knows_more = parameters.anchors is not None or survey.row_sums.sum() < _LEAST_COVERED * parameters.fitted_sums.sum()
    with one_blas_thread():
        return make_objective(survey, settings, parameters.tied and counts.symmetric, knows_more)


def _chances(batch: Batch, counts: Counts, survey: Survey, fitted_sums: np.ndarray) -> np.ndarray:
    """How much of each word's row to fit. Counts that were never fitted, as after Ctrl-C, are as new as the batch."""
    in_batch = batch.frequencies / np.maximum(counts.origin.frequencies_of(len(fitted_sums)), 1)
    unfitted = 1 - fitted_sums / (survey.row_sums + TINY)
    shares = np.where(survey.row_sums > 0, np.maximum(in_batch, unfitted), 0)
    return np.minimum(shares * max(_LEAST_SAMPLE / (shares @ survey.row_cells + TINY), 1), 1)

"""Counts, weights and a pace -> all that the epoch loop needs."""

import logging
import math
from copy import replace
from typing import NamedTuple

import numpy as np

from .._runtime.allocation import release_memory
from .._runtime.blas import one_blas_thread
from .._runtime.resources import Resources
from ..cooccurrence import Counts
from ..settings import ObjectiveSettings
from ..weights import Weights
from .cells import Cells
from .layout import Layout
from .objective import make_objective
from .pacing import Pace, words_behind
from .packing import pack_cells
from .step import TINY
from .survey import survey_counts

logger = logging.getLogger(__name__)

_ROW_SUM_PER_TOKEN = 5  # at the default window


class Problem(NamedTuple):
    """Cells to fit, and how."""

    cells: Cells
    passes: int
    frozen: np.ndarray | None  # marks the words that stay as they are
    step_scales: np.ndarray  # under 1 for a word of which this matrix says less than an earlier one did
    row_sums: np.ndarray
    frequencies: np.ndarray  # of the words; for a supplied matrix, of words that would give such counts in a text
    starting_bias: float
    is_exact: bool  # see Objective

    @property
    def has_all_evidence(self) -> bool:
        """Whether the matrix says something of every word ever trained, and of nearly all not much less than before."""
        return bool(self.step_scales.min() > 1e-9 and np.quantile(self.step_scales, 0.01) > 0.2)

    def prepare(self, weights: Weights) -> Weights:
        """The weights to start from: with biases for the words never trained, and the evidence that all will have."""
        is_fitted = self.row_sums > 0 if self.frozen is None else (self.row_sums > 0) & ~self.frozen
        is_fresh = is_fitted & (weights.evidence == 0) & (weights.biases == 0)
        biases = np.where(is_fresh, np.float32(self.starting_bias), weights.biases)
        evidence = np.maximum(weights.evidence, np.where(is_fitted, self.row_sums, 0))
        return replace(weights, biases=biases, evidence=evidence)


def pose_problem(
    counts: Counts, weights: Weights, pace: Pace, settings: ObjectiveSettings, resources: Resources
) -> Problem | None:
    """The problem for one call, or None if its pace leaves nothing to do."""
    if not pace.passes:
        return None
    if counts.settings:  # they come from text
        resources = resources.for_tokens(counts.origin.tokens)
    survey = survey_counts(counts, resources)
    logger.info("the matrix has %i words and %i nonzero cells", len(counts.words), survey.nonzero)
    stored = survey.nonzero / 2 if counts.symmetric else survey.nonzero
    layout, behind = Layout.of(len(counts.words), stored), None
    if not weights.tied:
        layout = layout.for_untied()
    if not pace.is_whole:
        layout = Layout.of(layout.words, cells=0)  # rare words have short rows, which would leave most lanes empty
        behind = words_behind(survey.row_sums, weights.evidence)
        if not behind.any():
            return None
        logger.info("fitting the %i words that have much new evidence", np.count_nonzero(behind))

    with one_blas_thread():
        objective = make_objective(survey, settings, halved=weights.tied and counts.symmetric)
    release_memory(2 * survey.nonzero)  # of counting
    cells = pack_cells(counts, objective, layout, resources, only=behind)
    release_memory(2 * survey.nonzero)  # of packing
    return Problem(
        cells=cells,
        passes=math.ceil(pace.passes * objective.repeats),
        frozen=None if behind is None else ~behind,
        step_scales=(survey.row_sums + TINY) / (np.maximum(weights.evidence, survey.row_sums) + TINY),
        row_sums=survey.row_sums,
        frequencies=_frequencies(counts, survey.row_sums / objective.unit),
        starting_bias=objective.starting_bias,
        is_exact=objective.is_exact,
    )


def _frequencies(counts: Counts, row_sums: np.ndarray) -> np.ndarray:
    if counts.settings:
        return np.fromiter(counts.words.values(), np.int64, len(counts.words)).clip(min=1)
    return np.asarray(row_sums / _ROW_SUM_PER_TOKEN).clip(min=1)

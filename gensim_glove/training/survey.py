"""One look at a whole matrix, for the figures that the objective depends on."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from .._runtime.compiling import compiled
from .._runtime.resources import Resources
from ..cooccurrence import Counts

_SAMPLE_CELLS = 2**18
_SAMPLE_ROWS = 64
_TASKS = 64  # at most, since one thread adds up what they find for every word


class Survey(NamedTuple):
    """A summary of a matrix."""

    row_sums: np.ndarray  # how much it says about each word
    nonzero: int
    sample: np.ndarray  # evenly spaced values of nonzero cells
    rows: csr_matrix  # a few whole ones, each chosen in proportion to its cells
    tokens: int | None  # that were counted, unless the matrix was supplied


def survey_counts(counts: Counts, resources: Resources) -> Survey:
    """Raises ValueError if the matrix is empty."""
    stripes, words = len(counts.stripes), len(counts.words)

    def survey_stripes(first: int) -> tuple[np.ndarray, list[np.ndarray]]:
        totals, samples = np.zeros((words, 2)), []
        for number in range(first, stripes, _TASKS):
            stripe = counts.stripe(number)
            arrays = stripe.indptr.astype(np.int64), stripe.indices.astype(np.int32, copy=False), stripe.data
            _sum_rows(np.arange(number, words, stripes), *arrays, counts.symmetric, totals)
            samples.append(stripe.data[:: stripe.nnz * stripes // _SAMPLE_CELLS + 1].copy())
        return totals, samples

    totals, samples = np.zeros((words, 2)), []
    for part, own_samples in resources.map(survey_stripes, range(min(stripes, _TASKS))):
        totals += part
        samples += own_samples
    row_sums, cells_so_far = totals[:, 0].copy(), totals[:, 1].cumsum()
    if not row_sums.any():
        raise ValueError(
            "no two words co-occur, so there is nothing to train on; "
            "documents need at least two words that pass min_count, and a matrix needs a count above zero"
        )
    nonzero = int(cells_so_far[-1])
    chosen = np.unique(np.searchsorted(cells_so_far, (np.arange(_SAMPLE_ROWS) + 0.5) / _SAMPLE_ROWS * nonzero))
    tokens = counts.origin.counted_tokens if counts.settings else None
    return Survey(row_sums, nonzero, np.concatenate(samples), counts.rows(chosen, resources.map), tokens)


@compiled
def _sum_rows(
    rows: np.ndarray, indptr: np.ndarray, columns: np.ndarray, values: np.ndarray, is_triangle: bool, totals: np.ndarray
) -> None:
    """Add up each word's counts, and count its cells."""
    for n, row in enumerate(rows):
        total = 0.0
        for cell in range(indptr[n], indptr[n + 1]):
            column, value = np.uint64(columns[np.uint64(cell)]), values[np.uint64(cell)]
            total += value
            if is_triangle and column != np.uint64(row):
                totals[column, 0] += value
                totals[column, 1] += 1
        totals[row, 0] += total
        totals[row, 1] += indptr[n + 1] - indptr[n]

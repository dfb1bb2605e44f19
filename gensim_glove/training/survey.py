"""One look at a whole matrix, for the figures that the objective depends on."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from .._runtime.compiling import compiled
from .._runtime.resources import Resources
from ..cooccurrence import Counts
from ..cooccurrence.stripes import with_cells

_SAMPLE_CELLS = 2**16  # enough for a steady 1% quantile
_SAMPLE_ROWS = 64  # whose singular values measure the noise
_USUAL_SHARE = 0.25  # of bigrams; counts that vary by chance put less on any one number above 2
_TASKS = 64  # at most, since one thread adds up what they find for every word


class Survey(NamedTuple):
    """A summary of a matrix."""

    row_sums: np.ndarray  # how much it says about each word
    row_cells: np.ndarray
    nonzero: int
    sample: np.ndarray  # evenly spaced values of nonzero cells, off the diagonal
    diagonal: np.ndarray  # those that the same spacing finds on it
    rows: csr_matrix  # a few whole ones, each chosen in proportion to its cells
    tokens: int | None  # that were counted, unless the matrix was supplied
    copies: int  # how many times over the matrix holds its text


def survey_counts(counts: Counts, resources: Resources) -> Survey:
    """Look at each stripe once."""
    stripes, words = len(counts.stripes), len(counts.words)

    def survey_stripes(first: int) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
        totals, samples = np.zeros((words, 2)), []
        for number in range(first, stripes, _TASKS):
            stripe = counts.stripe(number)
            arrays = stripe.indptr.astype(np.int64), stripe.indices.astype(np.int32, copy=False), stripe.data
            _sum_rows(np.arange(number, words, stripes), *arrays, counts.symmetric, totals)
            cells = np.arange(0, stripe.nnz, stripe.nnz * stripes // _SAMPLE_CELLS + 1)
            rows = (np.searchsorted(stripe.indptr, cells, side="right") - 1) * stripes + number
            samples.append((stripe.data[cells], stripe.indices[cells] == rows))
        return totals, samples

    totals, samples = np.zeros((words, 2)), []
    for part, own_samples in resources.map(survey_stripes, range(min(stripes, _TASKS))):
        totals += part
        samples += own_samples
    row_sums, cells_so_far = totals[:, 0].copy(), totals[:, 1].cumsum()
    nonzero = int(cells_so_far[-1])
    chosen = np.unique(np.searchsorted(cells_so_far, (np.arange(_SAMPLE_ROWS) + 0.5) / _SAMPLE_ROWS * nonzero))
    tokens = counts.origin.counted_tokens if counts.settings else None
    rows, (sample, is_diagonal) = counts.rows(chosen, resources.map), map(np.concatenate, zip(*samples, strict=True))
    diagonal = sample[is_diagonal]
    if not is_diagonal.all():  # a word that repeats meets itself far more than any other, which says nothing of scale
        sample, rows = sample[~is_diagonal], with_cells(rows, rows.indices != chosen.repeat(np.diff(rows.indptr)))
    return Survey(row_sums, totals[:, 1], nonzero, sample, diagonal, rows, tokens, _copies(counts))


def _copies(counts: Counts) -> int:
    """Most bigrams of a text occur once. If most occur n times, it has come n times, as in a loop that shuffles."""
    values, times = np.unique(counts.neighbours.stripe(0).data if counts.neighbours else [], return_counts=True)
    return int(values[times.argmax()]) if times.max(initial=0) > _USUAL_SHARE * times.sum() else 1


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
            if not is_triangle:  # half for each word, since the last of a document has no row but must be fitted
                totals[column, 0] += value / 2
            elif column != np.uint64(row):
                totals[column, 0] += value
                totals[column, 1] += 1
        totals[row, 0] += total if is_triangle else total / 2
        totals[row, 1] += indptr[n + 1] - indptr[n]

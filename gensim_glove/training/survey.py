"""One look at a whole matrix, for the figures that the objective depends on."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, vstack

from .._runtime.compiling import compiled
from .._runtime.resources import Resources
from ..cooccurrence import Counts

_SAMPLE_CELLS = 2**18
_SAMPLE_ROWS = 64


class Survey(NamedTuple):
    """A summary of a matrix."""

    row_sums: np.ndarray  # how much it says about each word
    nonzero: int
    sample: np.ndarray  # evenly spaced values of nonzero cells
    rows: csr_matrix  # a few whole ones, each chosen in proportion to its cells
    tokens: int | None  # that were counted, unless the matrix was supplied


def survey_counts(counts: Counts, resources: Resources) -> Survey:
    """Read each stripe once. Raises ValueError if all are empty."""
    stripes, row_sums = len(counts.stripes), np.zeros(len(counts.words))

    def survey_stripe(number: int) -> tuple[int, np.ndarray, csr_matrix]:
        stripe = counts.stripe(number)
        sums = np.zeros(stripe.shape[0])
        _sum_rows(stripe.indptr.astype(np.int64), stripe.data, sums)
        row_sums[number::stripes] = sums
        sample = stripe.data[:: stripe.nnz * stripes // _SAMPLE_CELLS + 1].copy()
        cells = (np.arange(number, _SAMPLE_ROWS if stripe.nnz else 0, stripes) + 0.5) / _SAMPLE_ROWS * stripe.nnz
        return stripe.nnz, sample, stripe[np.unique(np.searchsorted(stripe.indptr, cells, side="right") - 1)]

    sizes, samples, rows = zip(*resources.map(survey_stripe, range(stripes)), strict=True)
    if not sum(sizes):
        raise ValueError(
            "no two words co-occur, so there is nothing to train on; "
            "documents need at least two words that pass min_count, and a matrix needs a count above zero"
        )
    tokens = counts.origin.counted_tokens if counts.settings else None
    return Survey(row_sums, sum(sizes), np.concatenate(samples), vstack(rows, "csr"), tokens)


@compiled
def _sum_rows(indptr: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(sums)):
        total = 0.0
        for cell in range(indptr[row], indptr[row + 1]):
            total += values[np.uint64(cell)]
        sums[row] = total

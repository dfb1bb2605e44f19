"""Giving a few dimensions to each word's syntactic vector, as told by the words directly before and after it.

The constants were chosen on the scorecard, in English and German.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, vstack

from .._runtime.rows import by_rows, damping, gram, mean_row, principal_axes, product, unit_rows
from .._runtime.threads import map_in_order
from ..cooccurrence import Counts

_SHARE_OF_DIMENSIONS, _MOST_DIMENSIONS = 0.16, 24  # that go to syntax
_SPREAD, _MOST_LENGTH = 0.118, 0.46  # of each syntactic dimension, and of them all, beside a meaning of length 1
_OVERLAP = 0.55  # how much of what syntax explains is taken out of the meaning, so as not to count twice
_DAMPING = 0.2  # of the directions that are strongest among frequent words
_FREQUENT_WORDS = 5000  # whose rows decide the syntactic axes
_SMOOTHING = 0.6  # a column's chance is its total to this power; word2vec has 0.75
_SPARE_AXES, _ITERATIONS = 10, 6  # of the subspace iteration
_FULL_WEIGHT = 1e-3  # words commoner than this share of the text count no further in judging directions
_FULL_WEIGHT_FOR_ROOM = 1e-5  # likewise, in judging which directions can be spared
_LEAST_PAIRS = 1000  # that meet twice; with fewer, sidedness cannot be measured
_SIDEDNESS = (0.25, 0.5, 0.9, 0.95)  # order counts from the first to the last, and in full between the middle two


class Syntax(NamedTuple):
    """What word order says."""

    vectors: np.ndarray  # of length 1; zero for a word that was never next to a common one
    share: float  # how much order means in this corpus, above 0 and up to 1


class _Summary(NamedTuple):
    """Of one stripe of bigrams."""

    frequent_rows: csr_matrix
    totals: np.ndarray  # of each column
    sides: tuple[int, float, float]  # see _order_share


def find_syntax(bigrams: Counts, frequencies: np.ndarray, copies: int, vector_size: int, threads: int) -> Syntax | None:
    """From a truncated SVD of the bigrams' smoothed PMI; None if order means nothing, or there is no room."""
    size, stripes = min(int(vector_size * _SHARE_OF_DIMENSIONS + 1e-9), _MOST_DIMENSIONS), len(bigrams.stripes)
    if not size:
        return None
    is_frequent = np.zeros(len(frequencies), bool)
    is_frequent[np.argsort(-frequencies, kind="stable")[:_FREQUENT_WORDS]] = True
    summaries = list(map_in_order(lambda n: _summary(bigrams, n, is_frequent, copies), range(stripes), threads))
    if not (share := _order_share(*np.sum([summary.sides for summary in summaries], axis=0))):
        return None

    weights = np.sum([summary.totals for summary in summaries], axis=0) ** _SMOOTHING
    chances = (weights / weights.sum()).astype(np.float32)
    frequent = vstack(list(map_in_order(lambda each: _pmi(each.frequent_rows, chances), summaries, threads)), "csr")
    del summaries
    axes = _strongest_axes(frequent, size + 1, threads)[:, :size]  # the last is the mean
    vectors = np.empty((len(frequencies), size), np.float32)

    def project(number: int) -> None:
        vectors[number::stripes] = unit_rows(product(_pmi(bigrams.stripe(number), chances), axes, threads=1))

    list(map_in_order(project, range(stripes), threads))
    is_counted = vectors.any(axis=1)
    vectors[is_counted] -= mean_row(vectors[is_counted])
    return Syntax(unit_rows(vectors @ damping(gram(vectors), 0.5)), share)


def with_syntax(
    vectors: np.ndarray, syntactic: np.ndarray, frequencies: np.ndarray, strength: float, threads: int
) -> np.ndarray:
    """Rewrite the unit `vectors`, with the `syntactic` ones in the directions that say least beside them.

    Syntax parts related words, such as "sun" and "shine". So the meaning first gives up what draws them apart too:
    some of what syntax says already, and some of the broad directions of frequent words.
    """
    size, share, mean = syntactic.shape[1], min(strength, 1), mean_row(vectors, threads)
    overlap = np.float32(share * _OVERLAP) * _regression(syntactic, vectors, None, 1, threads).astype(np.float32)
    weights = frequencies / (frequencies + _FULL_WEIGHT * frequencies.sum())
    total = gram(np.ones((len(weights), 1), np.float32), vectors, weights, threads)
    matrix = damping(gram(vectors, None, weights, threads) - total.T @ total / weights.sum(), share * _DAMPING, least=1)
    meaning = by_rows(
        lambda x, s: (x - mean - s @ overlap) @ matrix + mean, vectors, syntactic, threads=threads, out=vectors
    )

    weights = frequencies / (frequencies + _FULL_WEIGHT_FOR_ROOM * frequencies.sum())
    explained = gram(meaning, syntactic, weights, threads) @ _regression(syntactic, meaning, weights, 1e-3, threads)
    axes = principal_axes(gram(meaning, None, weights, threads) - explained)[:, :size].astype(np.float32)
    length = np.float32(strength * min(_SPREAD * size**0.5, _MOST_LENGTH))

    def joined(x: np.ndarray, s: np.ndarray) -> np.ndarray:
        return unit_rows(unit_rows(x - x @ axes @ axes.T) + length * s @ axes.T)

    return by_rows(joined, meaning, syntactic, threads=threads, out=meaning)


def _regression(x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, ridge: float, threads: int) -> np.ndarray:
    """The coefficients that predict y from x."""
    return np.linalg.solve(gram(x, None, weights, threads) + ridge * np.eye(x.shape[1]), gram(x, y, weights, threads))


def _summary(bigrams: Counts, number: int, is_frequent: np.ndarray, copies: int) -> _Summary:
    stripe, stripes = bigrams.stripe(number), len(bigrams.stripes)
    places = np.flatnonzero(is_frequent[number::stripes])
    rows = stripe[places]
    sides = (rows / copies).toarray()
    before, after = sides[:, ::2], sides[:, 1::2]
    both = before + after
    is_itself = np.arange(both.shape[1]) == (number + stripes * places)[:, None]  # a repeated word is on both sides
    repeats = np.flatnonzero((both >= 2) & ~is_itself)
    meetings, first = both.take(repeats).astype(np.float64), sides.take(2 * repeats)
    changes = (first * (meetings - first) / (meetings - 1)).sum()
    return _Summary(rows, stripe.T @ np.ones(stripe.shape[0]), (len(repeats), meetings.sum(), changes))


def _order_share(pairs: float, meetings: float, changes: float) -> float:
    """How much order means, from 0 to 1, given the pairs that meet more than once, and how often they change sides.

    When two words meet twice, are they on the same sides both times? In baskets, walks and shuffled text, hardly
    more often than by chance (0). In a sorted list, always (1). Languages lie near 0.7.
    """
    return float(np.interp(1 - 4 * changes / meetings, _SIDEDNESS, (0, 1, 1, 0))) if pairs >= _LEAST_PAIRS else 0.0


def _pmi(rows: csr_matrix, chances: np.ndarray) -> csr_matrix:
    """ln(1 + count / the count that chance would give), in rows of unit length."""
    sizes = np.diff(rows.indptr)

    def row_totals(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, rows.indptr[:-1][sizes > 0]).repeat(sizes[sizes > 0])

    cells = np.log1p(rows.data / (row_totals(rows.data) * chances.take(rows.indices)))
    cells /= np.sqrt(row_totals(cells**2))
    return csr_matrix((cells, rows.indices, rows.indptr), rows.shape)


def _strongest_axes(matrix: csr_matrix, number: int, threads: int) -> np.ndarray:
    """So many leading right singular vectors, the strongest last, by subspace iteration from a fixed start."""
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], number + _SPARE_AXES))
    transposed = matrix.T.tocsr()
    for _ in range(_ITERATIONS):
        basis = np.linalg.qr(product(transposed, product(matrix, basis, threads), threads))[0]
    return np.asarray(basis @ principal_axes(gram(product(matrix, basis, threads)))[:, -number:], np.float32)

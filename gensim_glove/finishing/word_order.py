"""Giving a few dimensions to each word's role in a sentence, as told by the words directly before and after it.

docs/recipe.md has the measurements behind the constants.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, vstack

from .._runtime.rows import damping, for_blocks, gram, mean_row, normalise, principal_axes
from .._runtime.threads import map_in_order
from ..cooccurrence import Counts
from .products import product

_DIMENSIONS_PER_ROLE, _MOST_ROLES = 7, 24
_ROLE_SPREAD, _ROLE_LENGTH = 0.118, 0.44  # of each dimension, and at most of them all, beside a meaning of length 1
_OVERLAP = 0.4  # how much of what roles explain is taken out of the meaning, so as not to count twice
_DAMPING = 0.2  # of the directions that are strongest among common words
_TEACHERS = 5000  # the commonest words, whose rows decide what the roles are
_SMOOTHING = 0.75  # a column's chance is its total to this power
_SPARE_AXES, _ITERATIONS = 10, 6
_FULL_SAY = 1e-3  # words commoner than this share of the text count no further in judging directions
_FULL_SAY_ON_ROOM = 1e-5  # likewise, in judging which directions can be spared
_LEAST_PAIRS = 1000
_SIDEDNESS = (0.25, 0.5, 0.9, 0.95)  # order counts from the first to the last, and in full between the middle two


class Roles(NamedTuple):
    """What word order says."""

    vectors: np.ndarray  # of length 1; zero for a word that was never next to a common one
    share: float  # how much order means in this corpus, above 0 and up to 1


class _Survey(NamedTuple):
    """Of one stripe."""

    teachers: csr_matrix  # their rows
    totals: np.ndarray  # of each column
    sides: tuple[int, float, float]  # see _order_share


def find_roles(neighbours: Counts, counts: np.ndarray, vector_size: int, threads: int) -> Roles | None:
    """Roles from a low-rank least-squares fit to the log counts; None if order means nothing, or there is no room."""
    size, stripes = min(vector_size // _DIMENSIONS_PER_ROLE, _MOST_ROLES), len(neighbours.stripes)
    if not size:
        return None
    is_teacher = np.zeros(len(counts), bool)
    is_teacher[np.argsort(-counts, kind="stable")[:_TEACHERS]] = True
    surveys = list(map_in_order(lambda number: _survey(neighbours, number, is_teacher), range(stripes), threads))
    if not (share := _order_share(*np.sum([survey.sides for survey in surveys], axis=0))):
        return None

    weights = np.sum([survey.totals for survey in surveys], axis=0) ** _SMOOTHING
    chances = (weights / weights.sum()).astype(np.float32)
    lessons = vstack(list(map_in_order(lambda survey: _surprises(survey.teachers, chances), surveys, threads)), "csr")
    del surveys
    axes = _strongest_axes(lessons, size + 1, threads)[:, :size]  # the last is the mean
    roles = np.empty((len(counts), size), np.float32)

    def project(number: int) -> None:
        roles[number::stripes] = product(_surprises(neighbours.stripe(number), chances), axes, threads=1)

    list(map_in_order(project, range(stripes), threads))
    normalise(roles)
    is_counted = roles.any(axis=1)
    roles[is_counted] -= mean_row(roles[is_counted])
    roles = roles @ damping(gram(roles), 0.5)
    normalise(roles)
    return Roles(roles, share)


def add_roles(vectors: np.ndarray, roles: np.ndarray, counts: np.ndarray, strength: float, threads: int) -> None:
    """Put `roles` in place of the directions of the unit `vectors` that say least beside them, in place.

    Roles part related words, such as "sun" and "shine". So the meaning first gives up what draws them apart too:
    some of what the roles say already, and some of the broad directions of common words.
    """
    size, share, mean = roles.shape[1], min(strength, 1), mean_row(vectors, threads)
    say = counts / (counts + _FULL_SAY * counts.sum())
    explained = np.linalg.solve(gram(roles, threads=threads) + np.eye(size), gram(roles, vectors, threads=threads))
    overlap = (share * _OVERLAP * explained).astype(np.float32)
    centre = gram(np.ones((len(say), 1), np.float32), vectors, say, threads)
    moments = gram(vectors, weights=say, threads=threads) - centre.T @ centre / say.sum()
    matrix = damping(moments, share * _DAMPING, least=1)

    def give_up(block: slice) -> None:
        vectors[block] = (vectors[block] - mean - roles[block] @ overlap) @ matrix + mean

    for_blocks(give_up, len(counts), threads)
    weakest = _weakest_axes(vectors, roles, counts / (counts + _FULL_SAY_ON_ROOM * counts.sum()), threads)
    length = strength * min(_ROLE_SPREAD * size**0.5, _ROLE_LENGTH)

    def take_in(block: slice) -> None:
        part = vectors[block]
        part -= part @ weakest @ weakest.T
        normalise(part)
        part += length * roles[block] @ weakest.T
        normalise(part)

    for_blocks(take_in, len(counts), threads)


def _weakest_axes(vectors: np.ndarray, roles: np.ndarray, say: np.ndarray, threads: int) -> np.ndarray:
    """A direction for each role: those with the least variance that the roles do not explain."""
    size, shared = roles.shape[1], gram(roles, vectors, say, threads)
    explained = shared.T @ np.linalg.solve(gram(roles, weights=say, threads=threads) + 1e-3 * np.eye(size), shared)
    return principal_axes(gram(vectors, weights=say, threads=threads) - explained)[:, :size].astype(np.float32)


def _survey(neighbours: Counts, number: int, is_teacher: np.ndarray) -> _Survey:
    stripe, stripes = neighbours.stripe(number), len(neighbours.stripes)
    places = np.flatnonzero(is_teacher[number::stripes])
    rows = stripe[places]
    sides = rows.toarray()
    before, after = sides[:, ::2], sides[:, 1::2]
    both = before + after
    is_itself = np.arange(both.shape[1]) == (number + stripes * places)[:, None]  # a repeated word is on both sides
    repeats = np.flatnonzero((both > 1) & ~is_itself)
    meetings, first = both.take(repeats).astype(np.float64), sides.take(2 * repeats)
    changes = (first * (meetings - first) / (meetings - 1)).sum()
    return _Survey(rows, stripe.T @ np.ones(stripe.shape[0]), (len(repeats), meetings.sum(), changes))


def _order_share(pairs: float, meetings: float, changes: float) -> float:
    """How much order means, from 0 to 1, given the pairs that meet more than once, and how often they change sides.

    When two words meet twice, are they on the same sides both times? In baskets, walks and shuffled text, hardly
    more often than by chance (0). In a sorted list, always (1). Languages lie near 0.7.
    """
    return float(np.interp(1 - 4 * changes / meetings, _SIDEDNESS, (0, 1, 1, 0))) if pairs >= _LEAST_PAIRS else 0.0


def _surprises(rows: csr_matrix, chances: np.ndarray) -> csr_matrix:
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

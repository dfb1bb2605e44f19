"""Giving a few dimensions to each word's role in a sentence, as told by the words directly before and after it.

docs/recipe.md has the measurements behind the constants.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, vstack

from .._runtime.rows import damping, for_blocks, gram, mean_row, normalise, principal_axes
from .._runtime.threads import map_in_order
from ..cooccurrence import Counts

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


def find_roles(neighbours: Counts, counts: np.ndarray, vector_size: int, threads: int) -> Roles | None:
    """Roles from a low-rank least-squares fit to the log counts; None if order means nothing, or there is no room."""
    size, stripes = min(vector_size // _DIMENSIONS_PER_ROLE, _MOST_ROLES), len(neighbours.stripes)
    if not size:
        return None
    teachers, rows, totals = _survey(neighbours, counts)
    if not (share := _order_share(teachers, rows)):
        return None

    chances = totals**_SMOOTHING / (totals**_SMOOTHING).sum()
    axes = _strongest_axes(_surprises(rows, chances), size + 1)[:, :size]  # the last is the mean
    roles = np.empty((len(counts), size), np.float32)

    def project(number: int) -> None:
        roles[number::stripes] = _surprises(neighbours.stripe(number), chances) @ axes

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
    size, share, mean = roles.shape[1], min(strength, 1), mean_row(vectors)
    say = counts / (counts + _FULL_SAY * counts.sum())
    explained = np.linalg.solve(gram(roles) + np.eye(size), gram(roles, vectors, threads=threads))
    overlap = (share * _OVERLAP * explained).astype(np.float32)
    centre = gram(np.ones((len(say), 1), np.float32), vectors, say)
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
    explained = shared.T @ np.linalg.solve(gram(roles, weights=say) + 1e-3 * np.eye(size), shared)
    return principal_axes(gram(vectors, weights=say, threads=threads) - explained)[:, :size].astype(np.float32)


def _survey(neighbours: Counts, counts: np.ndarray) -> tuple[np.ndarray, csr_matrix, np.ndarray]:
    """The teachers' numbers and their rows, and the total of each column."""
    is_teacher = np.zeros(len(counts), bool)
    is_teacher[np.argsort(-counts, kind="stable")[:_TEACHERS]] = True
    stripes, teachers, rows, totals = len(neighbours.stripes), [], [], np.zeros(neighbours.shape[1])
    for number in range(stripes):
        stripe = neighbours.stripe(number)
        places = np.flatnonzero(is_teacher[number::stripes])
        teachers.append(number + stripes * places)
        rows.append(stripe[places])
        totals += np.bincount(stripe.indices, stripe.data, len(totals))
    return np.concatenate(teachers), vstack(rows, "csr"), totals


def _order_share(words: np.ndarray, rows: csr_matrix) -> float:
    """How much order means, from 0 to 1.

    When two words meet twice, are they on the same sides both times? In baskets, walks and shuffled text, hardly
    more often than by chance (0). In a sorted list, always (1). Languages lie near 0.7.
    """
    others = rows.astype(np.float64)
    others.data[others.indices // 2 == words.repeat(np.diff(rows.indptr))] = 0  # a repeated word is on both sides
    before, after = others[:, ::2], others[:, 1::2]
    both = before + after
    meetings = both.data[both.data > 1]
    if len(meetings) < _LEAST_PAIRS:
        return 0.0
    both.data = 1 / np.maximum(both.data - 1, 1)
    sidedness = 1 - 4 * before.multiply(after).multiply(both).sum() / meetings.sum()
    return float(np.interp(sidedness, _SIDEDNESS, (0, 1, 1, 0)))


def _surprises(rows: csr_matrix, chances: np.ndarray) -> csr_matrix:
    """ln(1 + count / the count that chance would give), in rows of unit length."""
    owners = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    expected = np.bincount(owners, rows.data)[owners] * chances[rows.indices]
    cells = np.log1p(rows.data / expected)
    cells /= np.sqrt(np.bincount(owners, cells**2))[owners]
    return csr_matrix((cells, rows.indices, rows.indptr), rows.shape)


def _strongest_axes(matrix: csr_matrix, number: int) -> np.ndarray:
    """So many leading right singular vectors, the strongest last, by subspace iteration from a fixed start."""
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], number + _SPARE_AXES))
    for _ in range(_ITERATIONS):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis))[0]
    return np.asarray(basis @ principal_axes(gram(matrix @ basis))[:, -number:])

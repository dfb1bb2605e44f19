"""Stage 6: fitted weights -> the projection through which `wv` shows them.

The fit knows only which words come near each other. `flattening` evens out its directions, `spelling` and `relatives`
add what words that are spelt alike suggest, and `word_order` what the words directly before and after do. Each measures
how much the data support it, and where they do not, changes no bit.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._runtime.allocation import release_memory
from .._runtime.resources import Resources
from .._runtime.rows import for_blocks, gram, lengths, normalise, one_blas_thread, unit_rows
from .._runtime.threads import thread_pool
from ..cooccurrence import Counts
from ..projection import Projection, show_all
from ..settings import FinishingSettings
from ..weights import Weights
from . import flattening, relatives, spelling, word_order
from .letters import letters_of


class Fitted(NamedTuple):
    """Weights, and what they were fitted to."""

    weights: Weights
    keys: list[str]
    frequencies: np.ndarray
    neighbours: Counts | None
    cells: float


def bytes_needed(words: int, vector_size: int, settings: FinishingSettings) -> int:
    """Memory for a finish on one thread."""
    return 4 * words * vector_size * 4 if settings.spelling or settings.word_order else 0


def finish(fitted: Fitted, settings: FinishingSettings, resources: Resources) -> Projection | None:
    """The projection for these weights, or None if they are best shown as they are."""
    weights, linear = fitted.weights, None
    release_memory(int(8 * fitted.cells))  # of the cells
    with one_blas_thread():
        if settings.flattening and flattening.is_worthwhile(weights, fitted.cells):
            linear = flattening.flattening(weights, settings.flattening, resources.threads)
        if not (settings.spelling or settings.word_order):
            return linear
        plain = show_all(weights, linear, resources.threads)
        extra = _extra(plain, fitted, settings, resources.threads_holding(2 * plain.nbytes))
    if extra is None:
        return linear
    return replace(linear or Projection.linear(np.eye(weights.vector_size)), extra=extra)


def aligned(new: Projection, weights: Weights, shown: np.ndarray) -> Projection:
    """`new`, rotated so that it changes the vectors now `shown` least. Roles may have gone into other directions."""
    with one_blas_thread():
        left, _, right = np.linalg.svd(gram(show_all(weights, new), shown))
        rotation = (left @ right).astype(np.float32)
        return Projection(new.matrix @ rotation, new.offset @ rotation, new.extra @ rotation)


def _extra(plain: np.ndarray, fitted: Fitted, settings: FinishingSettings, threads: int) -> np.ndarray | None:
    """What spelling and word order add to the `plain` vectors, which keep their lengths; None if nothing."""
    counts, vectors = fitted.frequencies, unit_rows(plain)

    def find_roles() -> word_order.Roles | None:
        if not settings.word_order or fitted.neighbours is None:
            return None
        roles = word_order.find_roles(fitted.neighbours, counts, plain.shape[1], threads)
        if roles and settings.spelling:
            moves = spelling.moves_by_pieces(roles.vectors, letters.result(), counts, spelling.FOR_ROLES, threads)
            _move(roles.vectors, [moves], settings.spelling, threads)
        return roles

    with thread_pool(threads) as pool:
        letters = pool.submit(letters_of, fitted.keys)
        finding_roles, tasks = pool.submit(find_roles), []
        if settings.spelling:
            words = vectors, letters.result(), counts
            tasks.append(pool.submit(spelling.moves_by_pieces, *words, spelling.FOR_MEANING, threads))
            tasks.append(pool.submit(relatives.moves_to_relatives, *words))
        is_spelt = _move(vectors, [task.result() for task in tasks], settings.spelling, threads)
        roles = finding_roles.result()
    if roles:
        word_order.add_roles(vectors, roles.vectors, counts, settings.word_order * roles.share, threads)
    if not (is_spelt or roles):
        return None

    def to_extra(block: slice) -> None:
        vectors[block] = vectors[block] * lengths(plain[block])[:, None] - plain[block]

    for_blocks(to_extra, len(vectors), threads)
    return vectors


def _move(vectors: np.ndarray, moves: list[np.ndarray | None], strength: float, threads: int) -> bool:
    """Add `moves` to unit vectors, in place. False, with no bit changed, if there are none."""
    found = [move for move in moves if move is not None]

    def move_block(block: slice) -> None:
        vectors[block] += np.float32(strength) * sum(move[block] for move in found)
        normalise(vectors[block])

    if found:
        for_blocks(move_block, len(vectors), threads)
    return bool(found)

"""Stage 6: fitted weights -> the projection through which `wv` shows them.

The fit knows only which words come near each other. `flattening` evens out its directions, `spelling` and `relatives`
add what words that are spelt alike suggest, and `word_order` what the words directly before and after do. Each measures
how much the data support it, and where they do not, changes no bit. What they need besides the weights is in `clues`.
"""

from collections.abc import Callable
from copy import replace

import numpy as np

from .._runtime.allocation import release_memory
from .._runtime.blas import one_blas_thread
from .._runtime.rows import for_blocks, gram, lengths, normalise
from ..projection import Projection, show_all, shown
from ..settings import FinishingSettings
from ..weights import Weights
from . import flattening, relatives, spelling, word_order
from .clues import Clues, are_best_found_early, find_clues

__all__ = ["Clues", "aligned", "are_best_found_early", "bytes_needed", "find_clues", "finish"]


def bytes_needed(words: int, vector_size: int, settings: FinishingSettings) -> int:
    """Memory for a finish."""
    return 4 * words * vector_size * 4 if settings.spelling or settings.word_order else 0


def finish(
    weights: Weights, cells: float, clues: Callable[[], Clues], settings: FinishingSettings, threads: int
) -> Projection | None:
    """The projection for weights fitted to so many cells, or None if they are best shown as they are."""
    linear = None
    release_memory(int(8 * cells))  # of the cells
    with one_blas_thread():
        if settings.flattening and flattening.is_worthwhile(weights, cells):
            linear = flattening.flattening(weights, settings.flattening, threads)
        if not (settings.spelling or settings.word_order):
            return linear
        extra = _extra(weights, linear, clues(), settings, threads)
    if extra is None:
        return linear
    return replace(linear or Projection.linear(np.eye(weights.vector_size)), extra=extra)


def aligned(new: Projection, weights: Weights, before: np.ndarray) -> Projection:
    """`new`, rotated so that it changes the vectors shown `before` least. Roles may have gone into other directions."""
    with one_blas_thread():
        left, _, right = np.linalg.svd(gram(show_all(weights, new), before))
        rotation = (left @ right).astype(np.float32)
        return Projection(new.matrix @ rotation, new.offset @ rotation, new.extra @ rotation)


def _extra(
    weights: Weights, linear: Projection | None, clues: Clues, settings: FinishingSettings, threads: int
) -> np.ndarray | None:
    """What spelling and word order add to what `linear` shows, at the same lengths; None if nothing."""
    counts, pieces, links, roles = clues
    vectors = show_all(weights, linear, threads)
    for_blocks(lambda block: normalise(vectors[block]), len(vectors), threads)
    moves = [
        pieces and spelling.moves_by_pieces(vectors, pieces, threads),
        links and relatives.moves_to_relatives(vectors, links, counts, threads),
    ]
    is_spelt = spelling.move(vectors, moves, settings.spelling, threads)
    if roles:
        word_order.add_roles(vectors, roles.vectors, counts, settings.word_order * roles.share, threads)
    if not (is_spelt or roles):
        return None

    def to_extra(block: slice) -> None:
        plain = shown(weights, linear, block)
        vectors[block] = vectors[block] * lengths(plain)[:, None] - plain

    for_blocks(to_extra, len(vectors), threads)
    return vectors

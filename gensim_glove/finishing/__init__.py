"""Stage 6: fitted weights -> the projection through which `wv` shows them.

The fit knows only which words come near each other. `flattening` evens out its directions, `spelling` adds what words
that are spelt alike suggest, and `word_order` what the words directly before and after do. Each measures how much the
data support it, and where they do not, changes no bit.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._runtime.resources import Resources
from .._runtime.rows import gram, lengths, one_blas_thread, unit_rows
from .._runtime.threads import thread_pool
from ..cooccurrence import Counts
from ..projection import Projection, show_all
from ..settings import FinishingSettings
from ..weights import Weights
from . import flattening, spelling, word_order


class Fitted(NamedTuple):
    """Weights, and what they were fitted to."""

    weights: Weights
    keys: list[str]
    frequencies: np.ndarray
    neighbours: Counts | None
    cells: float


def finish(fitted: Fitted, settings: FinishingSettings, resources: Resources) -> Projection | None:
    """The projection for these weights, or None if they are best shown as they are."""
    weights, linear = fitted.weights, None
    with one_blas_thread():
        if settings.flattening and flattening.is_worthwhile(weights, fitted.cells):
            linear = flattening.flattening(weights, settings.flattening)
        if not (settings.spelling or settings.word_order):
            return linear
        plain = show_all(weights, linear)
        extra = _extra(plain, fitted, settings, resources)
    if extra is None:
        return linear
    return replace(linear or Projection.linear(np.eye(weights.vector_size)), extra=extra)


def aligned(new: Projection, weights: Weights, shown: np.ndarray) -> Projection:
    """`new`, rotated so that it changes the vectors now `shown` least. Roles may have gone into other directions."""
    with one_blas_thread():
        left, _, right = np.linalg.svd(gram(show_all(weights, new), shown))
        rotation = (left @ right).astype(np.float32)
        return Projection(new.matrix @ rotation, new.offset @ rotation, new.extra @ rotation)


def _extra(plain: np.ndarray, fitted: Fitted, settings: FinishingSettings, resources: Resources) -> np.ndarray | None:
    """What spelling and word order add to the `plain` vectors, which keep their lengths; None if nothing."""
    keys, counts, vectors = fitted.keys, fitted.frequencies, unit_rows(plain)

    def find_roles() -> word_order.Roles | None:
        if not settings.word_order or fitted.neighbours is None:
            return None
        roles = word_order.find_roles(fitted.neighbours, counts, plain.shape[1])
        if roles:
            spelling.add_spelling(roles.vectors, keys, counts, settings.spelling, spelling.FOR_ROLES)
        return roles

    with thread_pool(resources.threads) as pool:
        spelling_knows = pool.submit(
            spelling.add_spelling, vectors, keys, counts, settings.spelling, spelling.FOR_MEANING
        )
        roles, is_spelt = pool.submit(find_roles).result(), spelling_knows.result()
    if roles:
        word_order.add_roles(vectors, roles.vectors, counts, settings.word_order * roles.share)
    if not (is_spelt or roles):
        return None
    vectors *= lengths(plain)[:, None]
    vectors -= plain
    return vectors

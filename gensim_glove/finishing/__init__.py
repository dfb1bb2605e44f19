"""Stage 6: fitted weights -> the projection through which `wv` shows them.

The fit knows only which words come near each other. `flattening` evens out its directions, `spelling` adds what words
that are spelt alike suggest, and `word_order` what the words directly before and after do. Each measures how much the
data support it, and where they do not, changes no bit.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._runtime.resources import Resources
from .._runtime.rows import lengths, normalise, one_blas_thread
from .._runtime.threads import thread_pool
from ..cooccurrence import Counts
from ..projection import Projection, renewed
from ..settings import FinishingSettings
from ..vocabulary import Vocabulary
from ..weights import Weights
from . import flattening, spelling, word_order


class Fitted(NamedTuple):
    """Weights, and what they were fitted to."""

    weights: Weights
    words: Vocabulary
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
        plain = renewed(weights.vectors[0, :0], np.ones(weights.words, bool), weights, linear)
        extra = _extra(plain, fitted, settings, resources)
    if extra is None:
        return linear
    return replace(linear or Projection.linear(np.eye(weights.vector_size)), extra=extra)


def _extra(plain: np.ndarray, fitted: Fitted, settings: FinishingSettings, resources: Resources) -> np.ndarray | None:
    """What spelling and word order add to the `plain` vectors, which keep their lengths; None if nothing."""
    words, vectors = fitted.words, plain.copy()
    normalise(vectors)

    def find_roles() -> word_order.Roles | None:
        if not settings.word_order or fitted.neighbours is None:
            return None
        roles = word_order.find_roles(fitted.neighbours, words.counts, plain.shape[1])
        if roles:
            spelling.add_spelling(roles.vectors, words, settings.spelling, spelling.FOR_ROLES)
        return roles

    with thread_pool(resources.threads) as pool:
        spelling_knows = pool.submit(spelling.add_spelling, vectors, words, settings.spelling, spelling.FOR_MEANING)
        roles, is_spelt = pool.submit(find_roles).result(), spelling_knows.result()
    if roles:
        word_order.add_roles(vectors, roles.vectors, words.counts, settings.word_order * roles.share)
    if not (is_spelt or roles):
        return None
    vectors *= lengths(plain)[:, None]
    vectors -= plain
    return vectors

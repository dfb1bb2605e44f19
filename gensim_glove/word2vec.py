"""The keywords, attributes and habits of Word2Vec that mean nothing to GloVe, but that scripts have."""

import difflib
import functools
import numbers
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
from gensim.models.fasttext import FastTextKeyedVectors

from .settings import SETTINGS, Settings

_RENAMED = {"size": "vector_size", "iter": "epochs"}  # Gensim 3's names
_NOT_KEPT = ("hs", "negative", "hashfxn")


class Word2VecOnly(TypedDict, total=False):
    """Accepted, with a warning that they have no effect."""

    sg: int
    hs: int
    negative: int
    ns_exponent: float
    cbow_mean: int
    hashfxn: Callable[[str], int]
    batch_words: int
    null_word: int
    shrink_windows: bool
    word_ngrams: int


class Word2VecLeftovers:
    """What scripts read or call on a Word2Vec, and a GloVe model has no use for."""

    wv: Any
    weights: Any

    hs, sg, ns_exponent, cbow_mean, batch_words, null_word, shrink_windows = 0, 0, 0.75, 1, 10_000, 0, True
    word_ngrams = 1

    @functools.cached_property
    def negative(self) -> int:
        """Scripts test this before reading the output layer. fastText's files need one, so `subwords` has it."""
        return 5 if isinstance(self.wv, FastTextKeyedVectors) else 0

    @property
    def syn1neg(self) -> np.ndarray:
        """With `subwords`, the context vectors."""
        if not self.negative:
            raise AttributeError("a GloVe model has no syn1neg; read context_vectors")
        return np.asarray(self.weights.vectors[-1])

    @property
    def layer1_size(self) -> int:
        """Word2Vec's other name for the size of a vector."""
        return int(self.wv.vector_size)

    def prepare_weights(self, update: bool = False) -> None:
        """Do nothing: `prepare_vocab` has given the words their weights."""

    def init_sims(self, replace: bool = False) -> None:
        """Compute the lengths of the vectors, and with `replace` make them 1. Many scripts still call this."""
        self.wv.fill_norms()
        if replace:
            self.wv.unit_normalize_all()


def may_be_used_up(corpus: object, follows_build_vocab: bool) -> bool:
    """Whether a corpus that gave nothing could be a generator that was read before, rather than an empty batch."""
    could_wrap_one = corpus is not None and not isinstance(corpus, Sequence | np.ndarray)  # as phrases[generator] does
    return isinstance(corpus, Iterator) or (follows_build_vocab and could_wrap_one)


def spent_rates(alpha: object, min_alpha: object) -> dict[str, float | None]:
    """Stand-ins for rates that a script has lowered too far, as the loop `model.alpha -= 0.002` of tutorials does."""
    lowest, rates = Settings.min_alpha, {}
    if isinstance(alpha, numbers.Real) and alpha <= 0:
        rates["alpha"] = lowest
    if isinstance(min_alpha, numbers.Real) and min_alpha < 0:
        rates["min_alpha"] = lowest
    return rates


def set_aside(keywords: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    """Refuse unknown keywords, warn of those without effect, and return those that a script may read back."""
    known = Word2VecOnly.__annotations__
    for name in keywords.keys() - known.keys():
        likely = [_RENAMED[name]] if name in _RENAMED else difflib.get_close_matches(name, SETTINGS, 1)
        hint = f"; did you mean {likely[0]!r}?" if likely else ""
        raise TypeError(f"Glove has no setting {name!r}{hint}")
    if ignored := [name for name in known if name in keywords]:
        warnings.warn(f"these Word2Vec settings have no effect on Glove: {', '.join(ignored)}", stacklevel=3)
    of_subwords = ("min_n", "max_n", "bucket")
    if not settings.subwords and settings.chosen(of_subwords) != Settings().chosen(of_subwords):
        warnings.warn("min_n, max_n and bucket have no effect without subwords=True", stacklevel=3)
    return {name: keywords[name] for name in ignored if name not in _NOT_KEPT}

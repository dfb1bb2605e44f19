"""The keywords of Word2Vec that mean nothing to GloVe, but that scripts pass."""

import difflib
import warnings
from collections.abc import Callable, Mapping
from typing import Any, TypedDict

from .settings import SETTINGS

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


def set_aside(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Refuse unknown keywords, warn of Word2Vec's, and return those that a script may read back as attributes."""
    known = Word2VecOnly.__annotations__
    for name in keywords.keys() - known.keys():
        likely = [_RENAMED[name]] if name in _RENAMED else difflib.get_close_matches(name, SETTINGS, 1)
        hint = f"; did you mean {likely[0]!r}?" if likely else ""
        raise TypeError(f"Glove has no setting {name!r}{hint}")
    if ignored := [name for name in known if name in keywords]:
        warnings.warn(f"these Word2Vec settings have no effect on Glove: {', '.join(ignored)}", stacklevel=3)
    return {name: keywords[name] for name in ignored if name not in _NOT_KEPT}

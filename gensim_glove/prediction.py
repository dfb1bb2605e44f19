"""Parameters and some words -> the words that are likeliest to occur with them."""

import logging
import numbers
from collections.abc import Iterable

import numpy as np
from gensim.matutils import argsort
from gensim.models import KeyedVectors
from scipy.special import softmax

from .corpus.tokens import Token, plain_token
from .parameters import Parameters

logger = logging.getLogger(__name__)

_CONTEXT_WORDS_AT_ONCE = 32  # each takes a number for every word of the vocabulary


def predict_words(
    parameters: Parameters, wv: KeyedVectors, context: Iterable[Token], topn: int
) -> list[tuple[Token, float]] | None:
    """See `Glove.predict_output_word`."""
    if isinstance(context, str | bytes) or not isinstance(context, Iterable):
        raise TypeError(f"the context must be a list of words, got {context!r:.40}; put a single word in a list")
    if not isinstance(topn, numbers.Integral):
        raise TypeError(f"topn must be an integer, got {topn!r}; pass len(model.wv) for all words")
    is_trained = (parameters.fitted_sums > 0) | (parameters.biases[-1] != 0)  # another trainer's have no sums
    if not is_trained.any():
        raise RuntimeError("this model has not been trained, so it predicts nothing; call train first")
    rows = [row for row in _rows_of(context, wv) if row < parameters.words and is_trained[row]]
    if not rows:
        logger.warning("none of the context's words has been trained")
        return None
    chances = _chances(parameters, np.sort(rows), is_trained)
    return [(wv.index_to_key[row], float(chances[row])) for row in argsort(chances, topn, reverse=True)]


def _rows_of(context: Iterable[Token], wv: KeyedVectors) -> list[int]:
    """Gensim reads an unknown integer as a row number. Among integer keys, that would be some other item."""
    words = [plain_token(word, "the context's words") for word in context]
    has_unknown_integer = any(isinstance(word, int) and word not in wv.key_to_index for word in words)
    if has_unknown_integer and all(isinstance(key, str) for key in wv.index_to_key):
        return [wv.get_index(word) for word in words if wv.has_index_for(word)]
    return [wv.key_to_index[word] for word in words if word in wv.key_to_index]


def _chances(parameters: Parameters, rows: np.ndarray, is_trained: np.ndarray) -> np.ndarray:
    """The mean over `rows` of P(word | row), from the fitted ln X[i, j] = w[i] . c[j] + b[i] + b~[j]."""
    # With tied parameters, any word would seem to meet itself most. A word never trained has no bias to hold it down.
    is_candidate = is_trained.copy()
    is_candidate[rows] = False
    total = np.zeros(parameters.words)
    if not is_candidate.any():
        return total
    biases = np.where(is_candidate, parameters.biases[-1], -np.inf)
    for start in range(0, len(rows), _CONTEXT_WORDS_AT_ONCE):
        given = parameters.vectors[0, rows[start : start + _CONTEXT_WORDS_AT_ONCE]]
        total += softmax(given @ parameters.vectors[-1].T + biases, axis=1).sum(axis=0)
    return total / len(rows)

"""Starting from pretrained vectors, and deciding how firmly each is held.

Most words mean in a new domain what they meant before, and a small corpus would only add noise to them. A few mean
something else, and must be free to move. No uniform hold serves both, so a short trial with nothing held tells them
apart: every word turns in it, but those few turn much further than other words of their frequency.
The constants were chosen with benchmarks/fine_tuning.py.
"""

from copy import replace

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors
from scipy.ndimage import median_filter

from . import subwords
from ._runtime.rows import unit_rows
from .corpus.tokens import Token
from .integer_keys import guarding_integers
from .parameters import Anchors, Parameters, Projection
from .vocabulary import Vocabulary

_NATURAL_LENGTH = 3.8  # of w + c, when GloVe learns it

# A word is held by starting it with a large AdaGrad sum, as if it had long been trained.
_FREE_SUM, _HELD_SUM, _HELD_SUM_PER_MU = 10, 300, 3e5

_PEERS = 51  # how many words of like frequency show what cosine is usual after the trial
_LEAST_USUAL = 0.35  # a word that keeps less than this has changed, even if its peers keep as little
_HALF_TRUST = 150  # the row sum at which a shortfall counts half: some 30 occurrences
_TOLERANCE = 0.04  # the standard deviation of shortfalls that mean nothing


def check_pretrained(pretrained: object, vector_size: int | None) -> None:
    """Raise unless `pretrained` is None, or vectors of this size if one is given."""
    if pretrained is None:
        return
    if not isinstance(pretrained, KeyedVectors):
        raise TypeError(f"pretrained must be KeyedVectors, such as model.wv; got {type(pretrained).__name__}")
    if vector_size is not None and vector_size != pretrained.vector_size:
        raise ValueError(f"vector_size is {vector_size} but pretrained has {pretrained.vector_size}; leave it out")


def look_up(words: list[Token], pretrained: KeyedVectors) -> np.ndarray:
    """Each word's pretrained vector, or zeros."""
    rows = np.array([pretrained.key_to_index.get(word, -1) for word in words], np.int64)
    vectors = np.zeros((len(words), pretrained.vector_size), np.float32)
    vectors[rows >= 0] = pretrained.vectors[rows[rows >= 0]]
    if not np.isfinite(vectors).all():
        raise ValueError("pretrained has NaN or infinite values; remove those words from it")
    return vectors


def scaling_for(found: np.ndarray, words: list[Token]) -> Projection:
    """Training works best on vectors of its own length. This projection gives the `found` ones theirs back."""
    if not (known := np.count_nonzero(found.any(axis=1))):
        advice = "check their case" if isinstance(words[0], str) else "load a file's vectors with integer_keys=True"
        raise ValueError(f"pretrained has none of the corpus's words, such as {words[0]!r}; {advice}")
    length, size = np.sqrt(np.einsum("ij,ij", found, found, dtype=np.float64) / known), found.shape[1]
    return Projection.linear(np.eye(size) * length / _NATURAL_LENGTH)


def anchored(parameters: Parameters, found: np.ndarray, scaling: Projection | None, mu: float) -> Parameters:
    """With the last words, which are new, starting from the vectors `found` for them and anchored there."""
    first, earlier = parameters.words - len(found), parameters.anchors
    new = found if scaling is None else scaling.invert(found, np.arange(first, parameters.words)).astype(np.float32)
    if earlier is None:
        earlier = Anchors(np.zeros((parameters.words, parameters.vector_size), np.float32), np.zeros(parameters.words))
    anchors = Anchors(np.concatenate([earlier.vectors[:first], new]), earlier.tried_at)
    return _restarted(replace(parameters, anchors=anchors), first + np.flatnonzero(new.any(axis=1)), _held_sum(mu))


def words_to_try(parameters: Parameters, row_sums: np.ndarray) -> np.ndarray:
    """For each word, whether it is pretrained, and the counts say over twice as much of it as at its last trial."""
    if parameters.anchors is None:
        return np.zeros(parameters.words, bool)
    return np.asarray(parameters.anchors.vectors.any(axis=1) & (row_sums > 2 * parameters.anchors.tried_at))


def for_trial(parameters: Parameters) -> Parameters:
    """Parameters in which all pretrained words are equally long and equally free, so that their moves compare."""
    assert parameters.anchors is not None
    vectors, tried_at = parameters.anchors
    alike = replace(parameters, anchors=Anchors(_NATURAL_LENGTH * unit_rows(vectors), tried_at))
    return replace(_restarted(alike, np.flatnonzero(vectors.any(axis=1)), vector_sum=1), anchors=None)


def after_trial(parameters: Parameters, trial: Parameters, row_sums: np.ndarray, mu: float) -> Parameters:
    """Free the words that turned unusually far in the `trial`, and hold the rest as firmly as `mu` says."""
    assert parameters.anchors is not None
    anchors, tried_at = parameters.anchors
    rows = np.flatnonzero(anchors.any(axis=1) & (row_sums > 0))
    rows = rows[np.argsort(row_sums[rows], kind="stable")]
    cosines = (unit_rows(trial.sums()[rows]) * unit_rows(anchors[rows])).sum(axis=1)
    usual = np.maximum(median_filter(cosines, _PEERS, mode="mirror"), _LEAST_USUAL)
    trust = row_sums[rows] / (row_sums[rows] + _HALF_TRUST)
    shortfalls = trust * np.maximum(usual - cosines, 0)

    least = _FREE_SUM + float(mu) ** 3  # next to nothing up to mu=1, but a huge mu holds every word
    sums = np.empty(parameters.words, np.float32)
    sums[rows] = least + _held_sum(mu) * np.exp(-((shortfalls / _TOLERANCE) ** 2) / 2)
    vector_sums, tried = np.array(parameters.vector_sums), words_to_try(parameters, row_sums)
    highest = np.where(tried_at[tried] > 0, vector_sums[:, tried], np.inf)  # a later trial can only free a word
    vector_sums[:, tried] = np.minimum(sums[tried], highest)
    return replace(parameters, vector_sums=vector_sums, anchors=Anchors(anchors, np.where(tried, row_sums, tried_at)))


def merged(pretrained: KeyedVectors, tuned: KeyedVectors) -> KeyedVectors:
    """New vectors with the words of both, in that order, where the `tuned` ones prevail."""
    result = KeyedVectors(tuned.vector_size)
    result.add_vectors(pretrained.index_to_key, pretrained.vectors)
    result.add_vectors(tuned.index_to_key, tuned.vectors, replace=True)
    result.expandos["count"] = np.zeros(len(result), np.int64)
    for source in tuned, pretrained:
        rows = [result.key_to_index[word] for word in source.index_to_key]
        result.expandos["count"][rows] = Vocabulary.of(source).counts
    if isinstance(tuned, FastTextKeyedVectors):
        return subwords.with_ngrams(result, like=tuned)
    return guarding_integers(result)


def _restarted(parameters: Parameters, rows: np.ndarray, vector_sum: float) -> Parameters:
    """With these rows at their anchors."""
    assert parameters.anchors is not None
    vectors, vector_sums = np.array(parameters.vectors), np.array(parameters.vector_sums)
    vectors[:, rows], vector_sums[:, rows] = parameters.anchors.vectors[rows] / 2, vector_sum
    return replace(parameters, vectors=vectors, vector_sums=vector_sums)


def _held_sum(mu: float) -> float:
    return _HELD_SUM + _HELD_SUM_PER_MU * float(mu)

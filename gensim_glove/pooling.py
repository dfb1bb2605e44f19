"""Word vectors -> a vector for a whole text.

A text is the sum of its words' vectors, centred, partly whitened and weighted by idf. All that follows from `wv` and
its counts, so a model saves nothing for it. The constants were chosen with benchmarks/texts.py.
"""

import logging
import weakref
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from gensim.models import KeyedVectors

from ._runtime.resources import Resources
from ._runtime.rows import damping, gram, unit_rows
from ._runtime.threads import one_blas_thread
from .corpus.chunk import Chunk
from .corpus.tokens import Token
from .subwords import has_ngrams, vector_of

logger = logging.getLogger(__name__)

_PASSAGE = 100  # tokens; a word's idf is that of its chance to occur among so many
_WHITENING = 0.25  # 0.5 would be complete, which finds near copies better and topics worse
_MOST_UNKNOWN = 0.25  # of the tokens; text of the model's own kind has under a tenth

# Whitening takes far longer than a query does, and is still right as long as the weighted mean has not changed.
_known_matrices: weakref.WeakKeyDictionary[KeyedVectors, tuple[bytes, np.ndarray]] = weakref.WeakKeyDictionary()


class Pooling(NamedTuple):
    """What each word adds to a text's vector."""

    wv: KeyedVectors
    idf: np.ndarray  # of each row; the last is for unseen words
    mean: np.ndarray
    matrix: np.ndarray

    @classmethod
    @one_blas_thread()
    def of(cls, wv: KeyedVectors) -> Self:
        """For the vectors as they are now."""
        shares = _shares(wv)
        idf = (1 - np.log(-np.expm1(-_PASSAGE * shares))).astype(np.float32)
        weights = (shares * idf / (shares * idf).sum()).astype(np.float32)
        mean = weights @ wv.vectors
        if not np.isfinite(mean).all():
            raise ValueError("wv.vectors holds NaN or infinite values; replace them")
        known_mean, matrix = _known_matrices.get(wv, (b"", mean))
        if known_mean != mean.tobytes():
            matrix = damping(gram(wv.vectors, weights=weights) - np.outer(mean, mean), _WHITENING)
            _known_matrices[wv] = mean.tobytes(), matrix
        return cls(wv, np.append(idf, idf.max()), mean, matrix)

    def rows_of(self, words: Sequence[Token]) -> np.ndarray:
        """Each word's row, or -1."""
        row_of = self.wv.key_to_index.get
        return np.array([row_of(word, -1) for word in words], np.int64)

    def table(self, words: Sequence[Token]) -> np.ndarray:
        """What each of these words adds. That is nothing if it has no vector, or a zero one as for padding."""
        rows = self.rows_of(words)
        vectors = self.wv.vectors[rows].astype(np.float32, copy=False)
        unseen = np.flatnonzero(rows < 0).tolist()
        vectors[unseen] = [vector_of(words[n], self.wv) for n in unseen] if has_ngrams(self.wv) and len(unseen) else 0
        weights = self.idf[rows] * vectors.any(axis=1)
        return np.asarray((vectors - self.mean) @ self.matrix * weights[:, None])

    @one_blas_thread()
    def embed(self, chunks: Iterable[Chunk], resources: Resources) -> np.ndarray:
        """A unit row for each document, or zeros."""

        def pool(chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
            table = self.table(chunk.words.tolist())
            return unit_rows(chunk.bags() @ table), np.array([chunk.counts[~table.any(axis=1)].sum(), chunk.tokens])

        result, tokens = np.empty((0, len(self.mean)), np.float32), np.zeros(2, np.int64)
        for rows, own_tokens in resources.map(pool, chunks):
            done = len(result)
            result.resize(done + len(rows), len(self.mean), refcheck=False)  # in place, so that it is never held twice
            result[done:], tokens = rows, tokens + own_tokens
        if tokens[0] > max(_MOST_UNKNOWN * tokens[1], 1):
            message = "%i of %i tokens have no vector; if the texts are raw, pass lowercase=True and tokenize=True"
            logger.warning(message, *tokens)
        return result


def _shares(wv: KeyedVectors) -> np.ndarray:
    """Each word's share of the text. For a file without counts Gensim counts down to 1; Zipf's law stands in."""
    counts, known = np.ones(len(wv)), wv.expandos.get("count", np.empty(0))[: len(wv)]
    counts[: len(known)] = np.maximum(known, 1)
    if not len(known) or np.array_equal(counts, np.arange(len(wv), 0, -1)):
        counts = 1 / np.arange(1, len(wv) + 1)
    return np.asarray(counts / counts.sum())

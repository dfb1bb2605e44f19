"""Vectors for unseen words, in Gensim's `FastTextKeyedVectors`.

There an unseen word is the mean of its character n-grams' vectors. Here those are a ridge regression of the finished
word vectors on their n-grams, so known words lose nothing. The constants were chosen on Rare Words and on typos.
"""

import mmap

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors, ft_ngram_hashes
from scipy.sparse import csr_matrix, diags
from scipy.sparse.linalg import LinearOperator, cg

from ._runtime.rows import dots, product, unit_rows
from ._runtime.threads import one_blas_thread
from .corpus.tokens import Token
from .settings import Settings

_RIDGE = 0.05  # for a frequent word
_PRIOR_COUNT = 100  # a word this frequent is fitted half as closely
_SHARING = 0.7  # an n-gram's expected variance falls by this power of the number of words that have it
_CENTRING = 0.25  # of the mean vector is left out, or else all unseen words would resemble each other
_ITERATIONS = 12  # of conjugate gradients
_ENOUGH_WORDS = 200_000  # published vectors list their commonest words first, and have up to ten times as many


def empty_vectors(settings: Settings) -> FastTextKeyedVectors:
    """A model's `wv` before it has words."""
    wv = FastTextKeyedVectors(settings.vector_size, settings.min_n, settings.max_n, buckets(settings))
    wv.vectors_ngrams, wv.buckets_word = zero_table(wv.bucket, wv.vector_size), []
    wv.vectors_vocab_lockf, wv.vectors_ngrams_lockf = np.ones((2, 1), np.float32)
    return wv


def zero_table(buckets: int, vector_size: int) -> np.ndarray:
    """Zeros that take memory only where they are written to. NumPy's own would take it 2 MB at a time."""
    memory = mmap.mmap(-1, 4 * buckets * vector_size + 4, access=mmap.ACCESS_COPY)
    return np.frombuffer(memory, np.float32, buckets * vector_size).reshape(buckets, vector_size)


def with_ngrams(plain: KeyedVectors, like: FastTextKeyedVectors) -> FastTextKeyedVectors:
    """Vectors that also guess, with n-grams that are fitted to the words of `like` and the first of the others."""
    wv = FastTextKeyedVectors(like.vector_size, like.min_n, like.max_n, like.bucket)
    wv.index_to_key, wv.key_to_index, wv.expandos = plain.index_to_key, plain.key_to_index, plain.expandos
    wv.vectors, wv.buckets_word = plain.vectors, ngrams_of(plain.index_to_key, wv)
    rows = np.union1d(np.arange(min(len(wv), _ENOUGH_WORDS)), [wv.key_to_index[word] for word in like.index_to_key])
    ngrams = _membership([wv.buckets_word[row] for row in rows], wv.bucket)
    wv.vectors_ngrams = _regression(ngrams, wv.vectors[rows], np.full(len(rows), _PRIOR_COUNT), 1)
    renew_own_vectors(wv, np.ones(len(wv), bool), 1)
    return wv


def has_ngrams(wv: KeyedVectors) -> bool:
    """Whether it makes up vectors for unseen words. Then `word in wv` is always true."""
    return getattr(wv, "bucket", 0) > 0


def vector_of(word: Token, wv: KeyedVectors) -> np.ndarray:
    """The word's vector, from the vocabulary or else from its n-grams; failing both, zeros."""
    is_spelt = isinstance(word, str) and has_ngrams(wv)
    if word in wv.key_to_index or (is_spelt and ft_ngram_hashes(word, wv.min_n, wv.max_n, wv.bucket)):
        return np.asarray(wv[word])
    return np.zeros(wv.vector_size, np.float32)


def check_spelling(keys: list[Token], settings: Settings) -> None:
    """Raise ValueError if n-grams could only be digits. Integers among strings are hashed as digits, as Gensim does."""
    if buckets(settings) and keys and not any(isinstance(key, str) for key in keys):
        raise ValueError("subwords=True guesses from spelling, which integer tokens lack; leave it out")


def buckets(settings: Settings) -> int:
    """How many n-gram vectors there are. As in FastText, a `max_n` under `min_n` means none."""
    return settings.bucket if settings.subwords and settings.max_n >= settings.min_n else 0


def bytes_needed(words: int, settings: Settings) -> int:
    """Memory for the n-grams' vectors, and for fitting them to so many words."""
    if not settings.subwords:
        return 0
    used = min(buckets(settings), 10 * words)
    return 4 * settings.vector_size * (buckets(settings) + 2 * used + 6 * words)


def ngrams_of(keys: list[Token], wv: FastTextKeyedVectors) -> list[np.ndarray]:
    """The buckets of each word's n-grams, as in `wv.buckets_word`."""
    if not wv.bucket:
        return [np.empty(0, np.uint32)] * len(keys)
    return [np.array(ft_ngram_hashes(key, wv.min_n, wv.max_n, wv.bucket), np.uint32) for key in keys]


def fit_ngrams(wv: FastTextKeyedVectors, counts: np.ndarray, threads: int) -> None:
    """Fit `vectors_ngrams` to the vectors of words with these counts. Those with a lock of 0 stay."""
    table = _regression(_membership(wv.buckets_word, wv.bucket), wv.vectors, counts, threads)
    if (is_locked := np.ravel(getattr(wv, "vectors_ngrams_lockf", 1)) == 0).any():
        is_locked = np.resize(is_locked, wv.bucket)
        table[is_locked] = wv.vectors_ngrams[is_locked]
    wv.vectors_ngrams = table
    renew_own_vectors(wv, np.ones(len(wv), bool), threads)


def _regression(everything: csr_matrix, vectors: np.ndarray, counts: np.ndarray, threads: int) -> np.ndarray:
    """A vector for each bucket, given the buckets of words with these vectors and counts."""
    table = zero_table(everything.shape[1], vectors.shape[1])
    if not everything.nnz:
        return table
    used, columns = np.unique(everything.indices, return_inverse=True)
    has = csr_matrix((everything.data, columns, everything.indptr), shape=(len(vectors), len(used)))
    sizes = np.maximum(np.diff(has.indptr), 1).astype(np.float32)
    variances = np.bincount(columns).astype(np.float32) ** -_SHARING
    variances /= (has @ variances / sizes).mean()

    # The dual form has an unknown for each word, not for each n-gram, of which there are ten times as many.
    design = (diags(sizes**-0.5) @ has).tocsr()
    spread = (diags(variances) @ design.T).tocsr()
    ridge = (_RIDGE * (1 + _PRIOR_COUNT / np.maximum(counts, 1))).astype(np.float32)
    targets = unit_rows(vectors)
    targets -= _CENTRING * targets.mean(axis=0)
    ngrams = product(spread, _solve(design, spread, ridge, targets, threads), threads)

    composed = product(has, ngrams, threads) / sizes[:, None]
    ngrams *= np.sqrt(dots(vectors, vectors).mean() / (dots(composed, composed).mean() + 1e-30))
    table[used] = ngrams
    return table


def renew_own_vectors(wv: FastTextKeyedVectors, rows: np.ndarray, threads: int) -> None:
    """Renew the marked rows of `vectors_vocab`: what each word must add to its n-grams for their mean to be it.

    Gensim saves these in place of `vectors`.
    """
    own = np.empty_like(wv.vectors, subok=False)
    own[: len(wv.vectors_vocab)] = wv.vectors_vocab
    has = _membership([wv.buckets_word[row] for row in np.flatnonzero(rows)], wv.bucket)
    parts = np.diff(has.indptr).astype(np.float32) + 1
    own[rows] = parts[:, None] * wv.vectors[rows] - product(has, wv.vectors_ngrams, threads)
    wv.vectors_vocab = own


def _membership(ngrams: list[np.ndarray], buckets: int) -> csr_matrix:
    """Words by buckets."""
    indptr = np.cumsum([0, *map(len, ngrams)])
    columns = np.concatenate([np.empty(0, np.int64), *ngrams])
    if columns.max(initial=-1) >= buckets:
        raise ValueError("wv.bucket was changed, but the n-grams were hashed for the earlier value; set it back")
    return csr_matrix((np.ones(len(columns), np.float32), columns, indptr), shape=(len(ngrams), buckets))


def _solve(design: csr_matrix, spread: csr_matrix, ridge: np.ndarray, targets: np.ndarray, threads: int) -> np.ndarray:
    """x such that design @ spread @ x + ridge * x is near `targets`, by a few steps of conjugate gradients."""
    shape, ngrams = targets.shape, np.empty((spread.shape[0], targets.shape[1]), np.float32)

    def apply(flat: np.ndarray) -> np.ndarray:
        x, ngrams[:] = flat.reshape(shape), 0
        return np.ravel(product(design, product(spread, x, threads, onto=ngrams), threads, onto=ridge[:, None] * x))

    diagonal = (np.ravel(design.multiply(spread.T).sum(axis=1)) + ridge)[:, None]
    size = (targets.size, targets.size)
    system = LinearOperator(size, apply, dtype=np.float32)
    scaling = LinearOperator(size, lambda flat: np.ravel(flat.reshape(shape) / diagonal), dtype=np.float32)
    with one_blas_thread():
        solution, _ = cg(system, targets.ravel(), maxiter=_ITERATIONS, M=scaling)
    return np.asarray(solution.reshape(shape))

"""`GloveVectorizer`, which needs the `sklearn` extra. The constants were chosen with benchmarks/texts.py."""

import copy
import numbers
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np
from gensim.models import KeyedVectors
from scipy import sparse

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
    from sklearn.preprocessing import normalize
    from sklearn.utils import Tags
    from sklearn.utils.validation import check_is_fitted
except ImportError as error:
    raise ImportError("this needs scikit-learn: run pip install '.[sklearn]' in gensim_glove's folder") from error

from ._runtime.resources import Resources
from .corpus import Corpus
from .corpus.aligned import read_aligned
from .corpus.chunk import END, Chunk, Chunks
from .model import Glove
from .pooling import Pooling
from .settings import READING, Settings, Tokenizer

__all__ = ["GloveVectorizer"]

_LEXICAL = 0.7  # of a row's squared length
_LEXICAL_SHARES = 0.8, 0.2  # of that: for character n-grams, and for words and bigrams
_HASHING = {"n_features": 2**18, "alternate_sign": False, "lowercase": False, "dtype": np.float32}


class GloveVectorizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turns texts into rows of length 1: `Glove.embed`'s vector, and beside it TF-IDF of the words and their letters.

    It takes whatever `Glove.embed` does. Once fitted, it keeps its vectors even if the model trains further.

    Parameters
    ----------
    model : Glove or KeyedVectors, optional
        The vectors to use. By default `fit` trains some on its texts. A pickle of the vectorizer holds all of the
        model, with its counts, so pass `model.wv` for a small one.
    lexical : bool or float
        Whether to add the TF-IDF, in 524,288 hashed columns; or its share of a row's squared length, by default 0.7.
        With False the rows are a dense array, and otherwise a sparse matrix.
    lowercase, tokenize : optional
        As for `Glove`. By default as in `model` if that is a `Glove`, and otherwise True.
    vector_size, min_count, seed
        As for `Glove`, if there is no `model`.
    settings : dict, optional
        Any other keywords of `Glove`.

    Attributes
    ----------
    wv_ : KeyedVectors
        The word vectors in use.

    Examples
    --------
    >>> texts = ["Tea with milk.", "Nails, and a hammer.", "Milk and tea."]
    >>> GloveVectorizer(vector_size=8, lexical=False).fit_transform(texts).shape
    (3, 8)
    """

    wv_: KeyedVectors
    _keywords: dict[str, Any]  # of `Glove`
    _share: float
    _has_order: bool
    _n_features_out: int
    _idfs: list[TfidfTransformer]

    def __init__(
        self,
        model: Glove | KeyedVectors | None = None,
        *,
        lexical: bool | float = True,
        lowercase: bool | None = None,
        tokenize: bool | Tokenizer | None = None,
        vector_size: int = Settings.vector_size,
        min_count: int = 2,
        seed: int | None = Settings.seed,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.model, self.lexical, self.lowercase, self.tokenize = model, lexical, lowercase, tokenize
        self.vector_size, self.min_count, self.seed, self.settings = vector_size, min_count, seed, settings

    def fit(self, X: Corpus, y: object = None) -> Self:
        """Train vectors unless there is a `model`, and find how rare each lexical feature is. `y` is ignored."""
        self._fit(X)
        return self

    def fit_transform(self, X: Corpus, y: object = None) -> np.ndarray | sparse.csr_matrix:
        """`fit` and `transform`, reading the texts only once."""
        return self._rows(*self._fit(X))

    def transform(self, X: Corpus) -> np.ndarray | sparse.csr_matrix:
        """A row for each text."""
        check_is_fitted(self)
        corpus = self._read(X)
        if not self._share:
            return self._rows(corpus.chunks, [])
        chunks = list(corpus.chunks)
        return self._rows(chunks, self._lexical_counts(chunks))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _fit(self, texts: Corpus) -> tuple[list[Chunk], list[sparse.csr_matrix]]:
        if not (isinstance(self.lexical, numbers.Real | np.bool_) and 0 <= float(self.lexical) <= 1):
            raise ValueError(f"lexical must be True, False or a share from 0 to 1, got {self.lexical!r}")
        wv = getattr(self.model, "wv", self.model)
        if wv is not None and not (isinstance(wv, KeyedVectors) and len(wv)):
            raise TypeError(f"model must be a trained Glove or KeyedVectors, got {self.model!r:.60}")
        self._share = _LEXICAL if self.lexical is True or self.lexical is np.True_ else float(self.lexical)
        self._keywords = self._glove_keywords()

        corpus = self._read(texts)
        chunks = list(corpus.chunks)
        if wv is None:
            training = {"vector_size": self.vector_size, "min_count": self.min_count, "seed": self.seed}
            wv = Glove(Chunks(chunks, corpus.is_bag), **training | self._keywords).wv
        self.wv_ = copy.copy(wv)  # training replaces a model's arrays, and so leaves these
        self.wv_.expandos = dict(self.wv_.expandos)
        self._has_order = self._keywords.get("ordered", True) and not corpus.is_bag

        counts = self._lexical_counts(chunks) if self._share else []
        self._idfs = [TfidfTransformer().fit(part) for part in counts]
        self._n_features_out = wv.vector_size + sum(part.shape[1] for part in counts)
        return chunks, counts

    def _glove_keywords(self) -> dict[str, Any]:
        usual: dict[str, Any] = {"lowercase": True, "tokenize": True}
        if isinstance(self.model, Glove):
            usual = {name: getattr(self.model, name) for name in (*READING, "ordered", "dictionary")}
        given = {name: value for name in ("lowercase", "tokenize") if (value := getattr(self, name)) is not None}
        return usual | dict(self.settings or {}) | given

    def _resources(self) -> Resources:
        return Resources().configure(Settings.of(self._keywords).threads, None, None)

    def _read(self, texts: Corpus) -> Chunks:
        keywords = self._keywords
        return read_aligned(texts, None, Settings.of(keywords), self._resources(), keywords.get("dictionary"))

    def _lexical_counts(self, chunks: list[Chunk]) -> list[sparse.csr_matrix]:
        """Character n-grams, each word's weighted by its idf in the model; and words and bigrams."""
        pooling, letters = Pooling.of(self.wv_), HashingVectorizer(analyzer="char_wb", ngram_range=(4, 5), **_HASHING)
        sizes = 1, 2 if self._has_order else 1
        phrases = HashingVectorizer(tokenizer=list, token_pattern=None, ngram_range=sizes, norm=None, **_HASHING)
        parts: list[list[sparse.csr_matrix]] = [[sparse.csr_matrix((0, letters.n_features), dtype="f")] for _ in "12"]
        for chunk in chunks:
            words = chunk.words.tolist()
            ngrams = letters.transform(["", *(word if isinstance(word, str) else "" for word in words)])[1:]
            parts[0].append(chunk.bags().sqrt() * pooling.idf[pooling.rows_of(words)] @ ngrams)
            parts[1].append(phrases.transform(_documents(chunk, words)).sqrt())
        return [sparse.vstack(each, "csr") for each in parts]

    def _rows(self, chunks: Iterable[Chunk], counts: list[sparse.csr_matrix]) -> np.ndarray | sparse.csr_matrix:
        dense = Pooling.of(self.wv_).embed(chunks, self._resources())
        if not self._share:
            return dense
        if not len(dense):  # which scikit-learn's own transformers refuse
            return sparse.csr_matrix((0, self._n_features_out), dtype=np.float32)
        parts = [sparse.csr_matrix(dense * (1 - self._share) ** 0.5)]
        for idf, part, share in zip(self._idfs, counts, _LEXICAL_SHARES, strict=True):
            parts.append(idf.transform(part, copy=False) * (self._share * share) ** 0.5)
        return normalize(sparse.csr_matrix(sparse.hstack(parts, "csr"), dtype=np.float32), copy=False)


def _documents(chunk: Chunk, words: list[Any]) -> Iterator[list[str]]:
    tokens, start = np.array([*map(str, words), ""], object)[chunk.ids].tolist(), 0
    for end in np.flatnonzero(chunk.ids == END).tolist():
        yield tokens[start:end]
        start = end + 1

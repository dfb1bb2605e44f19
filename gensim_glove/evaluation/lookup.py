"""The vectors that stand for the words and texts of a test set."""

from array import array
from collections.abc import Iterable, Sequence

import numpy as np
from gensim.models import KeyedVectors
from scipy import sparse

from .._runtime.rows import unit_rows
from ..corpus.tokens import Token
from .words import UNKNOWN, Spellings, split_at_punctuation, vector_of


class Bags:
    """Texts as `counts`, a sparse matrix with a row for each text and a column for each of their distinct `words`."""

    def __init__(self, texts: Iterable[Iterable[Token]]) -> None:
        numbers: dict[Token, int] = {}
        columns, ends = array("q"), [0]
        for text in texts:
            columns.extend(numbers.setdefault(word, len(numbers)) for word in text)
            ends.append(len(columns))
        self.words = list(numbers)
        ones = np.ones(len(columns), np.float32)
        self.counts = sparse.csr_array((ones, np.asarray(columns), ends), shape=(len(ends) - 1, len(numbers)))


class Lookup:
    """The first `size` words of `wv`. If there is a `fallback`, other words get what it has for them, or zeros."""

    def __init__(
        self, wv: KeyedVectors, size: int | None, case_insensitive: bool, fallback: KeyedVectors | None = None
    ) -> None:
        keys = wv.index_to_key[:size]
        self.vectors = wv.vectors[:size]
        self.spellings = Spellings(keys, case_insensitive)
        self._fallback = fallback
        # The n-grams of a lower-case vocabulary know nothing of capitals.
        self._lowers = case_insensitive and all(key == key.lower() for key in map(str, keys))

    def words(self, words: Sequence[Token]) -> tuple[np.ndarray, np.ndarray]:
        """A vector for each word, and whether it is to be scored."""
        rows = self.spellings.rows([words])[0]
        is_known = rows != UNKNOWN
        vectors = np.where(is_known[:, None], self.vectors[rows], 0)
        if self._fallback is None:
            return vectors, is_known
        for n in np.flatnonzero(~is_known).tolist():
            lowers = self._lowers and isinstance(words[n], str)
            vectors[n] = vector_of(words[n].lower() if lowers else words[n], self._fallback)
        return vectors, np.ones(len(words), bool)

    def means(self, bags: Bags, splits: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """The mean unit vector of each text, and whether it is to be scored.

        If `splits`, an unknown token such as "good," stands for its parts between punctuation marks.
        """
        is_unknown = self.spellings.rows([bags.words])[0] == UNKNOWN
        parts = Bags(
            split_at_punctuation(token) if splits and unknown and isinstance(token, str) else [token]
            for token, unknown in zip(bags.words, is_unknown, strict=True)
        )
        counts = bags.counts @ parts.counts
        vectors, is_scored = self.words(parts.words)
        sizes = counts @ vectors.any(axis=1).astype(np.float32)
        means = counts @ unit_rows(vectors) / np.maximum(sizes, 1)[:, None]
        return means, counts @ is_scored > 0

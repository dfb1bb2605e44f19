"""Finding a user's words in a vocabulary, and the vectors that stand for words and texts."""

import unicodedata
from array import array
from collections.abc import Container, Iterable, Sequence

import numpy as np
from gensim.models import KeyedVectors
from scipy import sparse

from .._runtime.rows import unit_rows
from ..corpus.tokens import Token
from ..subwords import vector_of

UNKNOWN = -1  # in place of a row


def require_known(words: Iterable[Token], vocabulary: Container[Token]) -> None:
    """Raise a KeyError that names every word that the vocabulary lacks."""
    if missing := [str(word) for word in words if word not in vocabulary]:
        raise KeyError(f"not in the vocabulary: {', '.join(missing)}")


def require_vectors(words: Sequence[Token], wv: KeyedVectors) -> None:
    """Raise a KeyError that names every word that is not in the vocabulary and gets no vector from n-grams."""
    require_known(words, {word for word in words if word in wv.key_to_index or vector_of(word, wv).any()})


def split_at_punctuation(token: str) -> list[str]:
    """The runs between punctuation marks and symbols. Unlike a regular expression's words, they keep vowel signs."""
    return "".join(" " if unicodedata.category(character)[0] in "PS" else character for character in token).split()


class WordRows:
    """The rows of words. A word that is there as written is that word; any other is its commonest other spelling.

    Spellings of one word differ in how accents are encoded and, if `case_insensitive`, in case. An integer and its
    digits are spellings of each other, since a file cannot tell them apart.

    Attributes
    ----------
    first_spelling : ndarray
        For each row, the first row that spells the same word.
    """

    def __init__(self, keys: Iterable[object], case_insensitive: bool) -> None:
        self._case_insensitive = case_insensitive
        self._exact: dict[Token, int] = {}
        self._folded: dict[str, int] = {}
        first_spelling = []
        for row, key in enumerate(keys):
            self._exact.setdefault(key, row)
            first_spelling.append(self._folded.setdefault(self._fold(str(key)), row))
        self.first_spelling = np.array(first_spelling, np.int64)

    def rows(self, items: Iterable[Iterable[Token]]) -> np.ndarray:
        """The row of each word of each item, or UNKNOWN."""
        return np.array([[self._row(word) for word in item] for item in items], np.int64)

    def _row(self, word: Token) -> int:
        if word in self._exact:
            return self._exact[word]
        word = str(word)
        row = self._folded.get(self._fold(word), UNKNOWN)
        if row == UNKNOWN and self._case_insensitive:
            return self._folded.get(self._fold(word.replace("I", "ı")), UNKNOWN)  # Turkish for the lower case of I
        return row

    def _fold(self, word: str) -> str:
        # Upper case and casefold would merge different words: kır and kir, or Maße and Masse.
        if self._case_insensitive:
            word = word.lower().replace("i\N{COMBINING DOT ABOVE}", "i")
        return unicodedata.normalize("NFC", word)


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
        self.spellings = WordRows(keys, case_insensitive)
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

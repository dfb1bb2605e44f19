"""Finding a user's words in a vocabulary."""

import unicodedata
from collections.abc import Container, Iterable, Sequence

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import ft_ngram_hashes

from ..corpus.tokens import Token

UNKNOWN = -1


def require_known(words: Iterable[Token], vocabulary: Container[Token]) -> None:
    """Raise a KeyError that names every word that the vocabulary lacks."""
    if missing := [str(word) for word in words if word not in vocabulary]:
        raise KeyError(f"not in the vocabulary: {', '.join(missing)}")


def require_vectors(words: Sequence[Token], wv: KeyedVectors) -> None:
    """Raise a KeyError that names every word that is not in the vocabulary and gets no vector from n-grams."""
    require_known(words, {word for word in words if word in wv.key_to_index or vector_of(word, wv).any()})


def has_ngrams(wv: KeyedVectors) -> bool:
    """Whether it makes up vectors for unseen words. Then `word in wv` is always true."""
    return getattr(wv, "bucket", 0) > 0


def vector_of(word: Token, wv: KeyedVectors) -> np.ndarray:
    """The word's vector, from the vocabulary or else from its n-grams; failing both, zeros."""
    is_spelt = isinstance(word, str) and has_ngrams(wv)
    if word in wv.key_to_index or (is_spelt and ft_ngram_hashes(word, wv.min_n, wv.max_n, wv.bucket)):
        return np.asarray(wv[word])
    return np.zeros(wv.vector_size, np.float32)


def split_at_punctuation(token: str) -> list[str]:
    """The runs between punctuation marks and symbols. Unlike a regular expression's words, they keep vowel signs."""
    return "".join(" " if unicodedata.category(character)[0] in "PS" else character for character in token).split()


class Spellings:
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

"""Finding a user's words in a vocabulary."""

import unicodedata
from collections.abc import Container, Iterable

import numpy as np

UNKNOWN = -1


def require_known(words: Iterable[str], vocabulary: Container[str]) -> None:
    """Raise a KeyError that names every word that the vocabulary lacks."""
    if missing := [str(word) for word in words if word not in vocabulary]:
        raise KeyError(f"not in the vocabulary: {', '.join(missing)}")


class Spellings:
    """The rows of words. A word that is there as written is that word; any other is its commonest other spelling.

    Spellings of one word differ in how accents are encoded and, if `case_insensitive`, in case.

    Attributes
    ----------
    first_spelling : ndarray
        For each row, the first row that spells the same word.
    """

    def __init__(self, keys: Iterable[object], case_insensitive: bool) -> None:
        self._case_insensitive = case_insensitive
        self._exact: dict[str, int] = {}
        self._folded: dict[str, int] = {}
        first_spelling = []
        for row, key in enumerate(map(str, keys)):
            self._exact.setdefault(key, row)
            first_spelling.append(self._folded.setdefault(self._fold(key), row))
        self.first_spelling = np.array(first_spelling, np.int64)

    def rows(self, items: Iterable[Iterable[str]]) -> np.ndarray:
        """The row of each word of each item, or UNKNOWN."""
        return np.array([[self._row(word) for word in item] for item in items], np.int64)

    def _row(self, word: str) -> int:
        if word in self._exact:
            return self._exact[word]
        row = self._folded.get(self._fold(word), UNKNOWN)
        if row == UNKNOWN and self._case_insensitive:
            return self._folded.get(self._fold(word.replace("I", "ı")), UNKNOWN)  # Turkish for the lower case of I
        return row

    def _fold(self, word: str) -> str:
        # Upper case and casefold would merge different words: kır and kir, or Maße and Masse.
        if self._case_insensitive:
            word = word.lower().replace("i\N{COMBINING DOT ABOVE}", "i")
        return unicodedata.normalize("NFC", word)

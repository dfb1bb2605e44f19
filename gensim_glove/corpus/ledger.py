"""Which text a matrix has counted, so that text which comes again is not counted twice.

Real corpora repeat a few documents, and short ones often. Such repeats are evidence like any other, so a text is
taken to come again only if it is an earlier one as a whole, or shares a good part of its long documents with them.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .signature import MAX_DOCUMENTS, Signature

#: In place of a vocabulary's size: the pairs of all other words are counted too, and wait for them to join.
ALL_WORDS = 2**30 - 1

_SHARED_PART = 0.1  # of the tokens in long documents
_ODDS_AGAINST_CHANCE = 100  # that a long document would be made up twice


class Recognition(NamedTuple):
    """What a ledger knows of a text."""

    words_then: np.ndarray  # for each document, or once for all: the vocabulary's size when counted, else 0
    new_share: float  # of the tokens
    places: np.ndarray  # of each document in the ledger, or -1


@dataclass(frozen=True, eq=False)
class Ledger:
    """Hashes of the text counted so far.

    The vocabulary only grows at its end, so its size at the time tells which pairs of a document were counted.
    """

    texts: dict[int, int] = field(default_factory=dict)  # hash of a whole text -> size of the vocabulary
    documents: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))  # sorted, with repeats
    words_then: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))  # for each document
    frequencies: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # of each row's word

    def __post_init__(self) -> None:
        kinds = [(array.dtype, array.ndim) for array in (self.documents, self.words_then, self.frequencies)]
        if kinds != [(np.uint64, 1), (np.int32, 1), (np.int64, 1)] or len(self.documents) != len(self.words_then):
            raise ValueError("the arrays that record the counted text do not fit together")

    def recognise(self, signature: Signature, tokens: int) -> Recognition:
        """Look up a text of so many tokens."""
        as_a_whole = self.texts.get(signature.whole, 0)
        if signature.documents is None:
            return Recognition(np.array([as_a_whole], np.int32), 0 if as_a_whole else 1, np.empty(0, np.int64))
        lengths, places = signature.documents["tokens"], self._find(signature.documents["hash"])
        if not as_a_whole and not self._comes_again(lengths, places >= 0):
            places[:] = -1
        words_then = np.full(len(places), as_a_whole, np.int32)
        words_then[places >= 0] = self.words_then[places[places >= 0]].clip(min=as_a_whole)
        return Recognition(words_then, int(lengths[words_then == 0].sum()) / max(tokens, 1), places)

    def including(
        self, signature: Signature, recognition: Recognition, frequencies: np.ndarray, of_all_words: bool
    ) -> "Ledger":
        """The ledger after counting a text. `frequencies` are those of the whole vocabulary in all text so far.

        `of_all_words` says that its new documents were counted for words outside the vocabulary too.
        """
        words, documents, words_then = len(frequencies), self.documents, self.words_then.copy()
        words_for_new = ALL_WORDS if of_all_words else words
        if signature.documents is not None:
            found = recognition.places[recognition.places >= 0]
            words_then[found] = words_then[found].clip(min=words)
            is_new = (recognition.words_then == 0) & (signature.documents["tokens"] > 0)
            if len(documents) + np.count_nonzero(is_new) <= MAX_DOCUMENTS:
                new = np.sort(signature.documents["hash"][is_new])
                places = np.searchsorted(documents, new)
                documents = np.insert(documents, places, new)
                words_then = np.insert(words_then, places, words_for_new)
        as_a_whole = words_for_new if recognition.new_share == 1 else max(words, self.texts.get(signature.whole, 0))
        return Ledger(self.texts | {signature.whole: as_a_whole}, documents, words_then, frequencies)

    def _find(self, hashes: np.ndarray) -> np.ndarray:
        """Each document's place, or -1. The nth copy of a document finds only an nth copy."""
        places = np.full(len(hashes), -1)
        if len(self.documents):
            order = np.argsort(hashes, kind="stable")
            wanted = hashes[order]
            copy_number = np.arange(len(wanted)) - np.searchsorted(wanted, wanted)
            candidates = np.searchsorted(self.documents, wanted) + copy_number
            found = (candidates < len(self.documents)) & (self.documents.take(candidates, mode="clip") == wanted)
            places[order[found]] = candidates[found]
        return places

    def _comes_again(self, lengths: np.ndarray, found: np.ndarray) -> bool:
        """Whether more documents were found than chance and boilerplate explain."""
        if not found.any():
            return False
        tokens = self.frequencies.sum()
        shares = self.frequencies[self.frequencies > 0] / tokens
        entropy = -(shares * np.log(shares)).sum()
        is_long = lengths * entropy > math.log(_ODDS_AGAINST_CHANCE * len(self.documents))
        return bool(lengths[is_long & found].sum() > _SHARED_PART * min(lengths[is_long].sum(), tokens))

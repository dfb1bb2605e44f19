"""How often each word occurs in a corpus."""

import copy
import itertools
import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterable

import numpy as np
from gensim.utils import prune_vocab

from .._runtime.numbering import Numbering
from .chunk import END, Chunk
from .spellings import Spellings
from .tokens import Token, in_fixed_order

#: Word2Vec's (word, count, min_count) -> gensim.utils.RULE_DISCARD, RULE_KEEP or RULE_DEFAULT.
TrimRule = Callable[[Token, int, int], int | None]


class Tally:
    """Counts of words, pruned as Word2Vec prunes when there are over `max_words`; and of tokens and documents.

    Unless it prunes, it adds by the words' hashes, which needs no step of Python for each, and `finish` fills `counts`.
    """

    def __init__(self, max_words: int | None = None, trim_rule: TrimRule | None = None) -> None:
        self.counts: dict[Token, int] = {}
        self.tokens = self.documents = 0
        self._max_words, self._trim_rule, self._floor = max_words, trim_rule, 1
        self._numbering, self._totals = Numbering(), np.zeros(0, np.int64)
        self._spelled: list[Token] = []

    @property
    def words(self) -> int:
        """How many are kept."""
        return len(self.counts) + len(self._spelled)

    def add_chunk(self, chunk: Chunk) -> None:
        """Count the next stretch of the corpus."""
        self.tokens += chunk.tokens
        self.documents += chunk.documents
        if not self._max_words:
            self._add_by_hash(chunk.words, chunk.hashes, chunk.counts)
            return
        words = chunk.words.tolist()
        if len(self.counts) + len(words) <= self._max_words:
            self._add_and_prune(words, chunk.counts.tolist())
            return
        for document in np.split(chunk.ids, np.flatnonzero(chunk.ids[:-1] == END) + 1):
            found = Counter(words[word] for word in document.tolist() if word != END)
            self._add_and_prune(found, found.values())

    def add_tally(self, other: "Tally") -> None:
        """Count the next shard of the corpus. Neither tally may prune, or be finished."""
        self.tokens += other.tokens
        self.documents += other.documents
        self._add_by_hash(np.array(other._spelled, object), other._numbering.keys, other._totals[: other.words])

    def copy(self) -> "Tally":
        """A tally that goes on from here without changing this one."""
        other = copy.copy(self)
        other.counts, other._spelled = dict(self.counts), list(self._spelled)
        other._numbering, other._totals = copy.deepcopy(self._numbering), self._totals.copy()
        return other

    def sort(self) -> None:
        """Forget in which order the words first came, which otherwise decides between those of equal count."""
        self.counts = {word: self.counts[word] for word in in_fixed_order(self.counts)}

    def finish(self) -> None:
        """Fill `counts`; and let go of the trim rule, which may not be picklable."""
        self.counts.update(zip(self._spelled, self._totals[: len(self._spelled)].tolist(), strict=True))
        self._numbering, self._totals, self._spelled, self._trim_rule = Numbering(), np.zeros(0, np.int64), [], None

    def _add_by_hash(self, words: Spellings | np.ndarray, hashes: np.ndarray, additions: np.ndarray) -> None:
        numbers = self._numbering.add(hashes)
        self._spelled += words.take(np.flatnonzero(numbers >= len(self._spelled))).tolist()
        if len(self._spelled) > len(self._totals):
            self._totals = np.pad(self._totals, (0, len(self._spelled)))
        self._totals[numbers] += additions

    def _add_and_prune(self, words: Collection[Token], additions: Iterable[int]) -> None:
        counts = self.counts
        sums = map(operator.add, map(counts.get, words, itertools.repeat(0)), additions)
        counts.update(zip(words, sums, strict=True))
        if self._max_words and len(counts) > self._max_words:
            prune_vocab(counts, self._floor, self._trim_rule)
            self._floor += 1

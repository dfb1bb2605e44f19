"""How often each word occurs in a corpus."""

import copy
import itertools
import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterable

import numpy as np
from gensim.utils import prune_vocab

from .chunk import END, Chunk
from .tokens import Token, in_fixed_order

#: Word2Vec's (word, count, min_count) -> gensim.utils.RULE_DISCARD, RULE_KEEP or RULE_DEFAULT.
TrimRule = Callable[[Token, int, int], int | None]


class Tally:
    """Counts of words, pruned as Word2Vec prunes when there are over `max_words`; and of tokens and documents."""

    def __init__(self, max_words: int | None = None, trim_rule: TrimRule | None = None) -> None:
        self.counts: dict[Token, int] = {}
        self.tokens = self.documents = 0
        self._max_words, self._trim_rule, self._floor = max_words, trim_rule, 1

    def add_chunk(self, chunk: Chunk) -> None:
        """Count the next stretch of the corpus."""
        self.tokens += chunk.tokens
        self.documents += chunk.documents
        if not self._max_words or len(self.counts) + len(chunk.words) <= self._max_words:
            self._add_counts(chunk.words, chunk.counts.tolist())
            return
        for document in np.split(chunk.ids, np.flatnonzero(chunk.ids[:-1] == END) + 1):
            found = Counter(chunk.words[word] for word in document.tolist() if word != END)
            self._add_counts(found, found.values())

    def add_tally(self, other: "Tally") -> None:
        """Count the next shard of the corpus."""
        self.tokens += other.tokens
        self.documents += other.documents
        self._add_counts(other.counts, other.counts.values())

    def copy(self) -> "Tally":
        """A tally that goes on from here without changing this one."""
        other = copy.copy(self)
        other.counts = dict(self.counts)
        return other

    def sort(self) -> None:
        """Forget in which order the words first came, which otherwise decides between those of equal count."""
        self.counts = {word: self.counts[word] for word in in_fixed_order(self.counts)}

    def finish(self) -> None:
        """Let go of the trim rule, which may not be picklable."""
        self._trim_rule = None

    def _add_counts(self, words: Collection[Token], additions: Iterable[int]) -> None:
        counts = self.counts
        sums = map(operator.add, map(counts.get, words, itertools.repeat(0)), additions)
        counts.update(zip(words, sums, strict=True))
        if self._max_words and len(counts) > self._max_words:
            prune_vocab(counts, self._floor, self._trim_rule)
            self._floor += 1

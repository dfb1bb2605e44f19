"""How often each word occurs in a corpus."""

import copy
import itertools
import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator

import numpy as np
from gensim.utils import prune_vocab

from .._runtime.hashing import ABSENT, Numbering
from .chunk import END, Chunk, Spellings
from .lists import hash_tokens
from .tokens import Token, in_fixed_order

#: Word2Vec's (word, count, min_count) -> gensim.utils.RULE_DISCARD, RULE_KEEP or RULE_DEFAULT.
type TrimRule = Callable[[Token, int, int], int | None]

type _Words = Spellings | np.ndarray


class Tally:
    """Counts of words, pruned as Word2Vec prunes when there are over `max_words`; and of tokens and documents.

    Words are known by their hashes, which takes no step of Python for each. Only pruning needs a dict, until `finish`.
    """

    def __init__(self, max_words: int | None = None, trim_rule: TrimRule | None = None) -> None:
        self.tokens = self.documents = 0
        self._max_words, self._trim_rule, self._floor = max_words, trim_rule, 1
        self._to_prune: dict[Token, int] = {}
        self._numbering, self._totals = Numbering(), np.zeros(0, np.int64)
        self._spelled: list[_Words] = []  # by number, in pieces
        self._is_sorted = False

    @property
    def words(self) -> int:
        """How many are kept."""
        return len(self._to_prune) + len(self._numbering)

    @property
    def hashes(self) -> np.ndarray:
        """Of each word."""
        return self._numbering.keys

    @property
    def totals(self) -> np.ndarray:
        """How often the word with each of the `hashes` occurs."""
        return self._totals[: len(self._numbering)]

    def counts(self, at_least: int = 1) -> dict[Token, int]:
        """The words that occur so often, in the order in which they came."""
        is_wanted = self.totals >= at_least
        words: list[Token] = []
        for numbers, piece in self._pieces():
            words += piece.take(np.flatnonzero(is_wanted[numbers])).tolist()
        counts = dict(zip(words, self.totals[is_wanted].tolist(), strict=True))
        return {word: counts[word] for word in in_fixed_order(counts)} if self._is_sorted else counts

    def includes(self, other: "Tally") -> bool:
        """Whether it has each word of `other` at least as often, as a text has those of its parts."""
        numbers = self._numbering.find(other.hashes)
        return bool((numbers != ABSENT).all() and (self.totals[numbers] >= other.totals).all())

    def look_up(self, chunk: Chunk) -> np.ndarray:
        """What `add_chunk` needs. Other threads can do this for it, and leave it only the words that are new."""
        return self._numbering.find(chunk.hashes)

    def add_chunk(self, chunk: Chunk, numbers: np.ndarray) -> None:
        """Count the next stretch of the corpus, with the `numbers` that `look_up` gave at any time before."""
        self.tokens += chunk.tokens
        self.documents += chunk.documents
        if not self._max_words:
            self._add(chunk.words, chunk.hashes, chunk.counts, numbers)
            return
        words = chunk.words.tolist()
        if len(self._to_prune) + len(words) <= self._max_words:
            self._add_and_prune(words, chunk.counts.tolist())
            return
        for document in np.split(chunk.ids, np.flatnonzero(chunk.ids[:-1] == END) + 1):
            found = Counter(words[word] for word in document.tolist() if word != END)
            self._add_and_prune(found, found.values())

    def add_tally(self, other: "Tally") -> None:
        """Count the next shard of the corpus. Neither tally may prune."""
        self.tokens += other.tokens
        self.documents += other.documents
        for own, piece in other._pieces():
            self._add(piece, other.hashes[own], other.totals[own], self._numbering.find(other.hashes[own]))

    def copy(self) -> "Tally":
        """A tally that goes on from here without changing this one."""
        other = copy.copy(self)
        other._to_prune, other._spelled = dict(self._to_prune), list(self._spelled)
        other._numbering, other._totals = copy.deepcopy(self._numbering), self._totals.copy()
        return other

    def finish(self, forgets_order: bool) -> None:
        """Stop pruning. The order in which words came decides between those of equal count, unless it is forgotten."""
        self._is_sorted = forgets_order
        if words := list(self._to_prune):
            totals = np.array(list(self._to_prune.values()))
            self._add(np.array(words, object), hash_tokens(words), totals, np.full(len(words), ABSENT))
        self._to_prune, self._trim_rule = {}, None

    def _pieces(self) -> Iterator[tuple[slice, _Words]]:
        """Each piece of the words, after their numbers."""
        start = 0
        for piece in self._spelled:
            yield slice(start, start + len(piece)), piece
            start += len(piece)

    def _add(self, words: _Words, hashes: np.ndarray, additions: np.ndarray, numbers: np.ndarray) -> None:
        known, missed = len(self._numbering), np.flatnonzero(numbers == ABSENT)
        numbers[missed] = added = self._numbering.add(hashes[missed])
        if len(self._numbering) > known:
            self._spelled.append(words.take(missed[added >= known]))
        if len(self._numbering) > len(self._totals):
            self._totals = np.pad(self._totals, (0, len(self._numbering)))
        np.add.at(self._totals, numbers, additions.astype(np.int64))

    def _add_and_prune(self, words: Collection[Token], additions: Iterable[int]) -> None:
        counts = self._to_prune
        sums = map(operator.add, map(counts.get, words, itertools.repeat(0)), additions)
        counts.update(zip(words, sums, strict=True))
        if self._max_words and len(counts) > self._max_words:
            prune_vocab(counts, self._floor, self._trim_rule)
            self._floor += 1

"""`History`: all that a model knows of its text so far."""

import logging
import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .._runtime.resources import Resources
from ..cooccurrence import Counts
from ..corpus.signature import Signature
from ..corpus.tokens import Token
from ..settings import Settings
from ..vocabulary import NoWordsError, RunningTally, Vocabulary
from .texts import AnyText
from .updating import Counter, Update

logger = logging.getLogger(__name__)

# A first batch may be followed by updates. Up to this size, keeping its out-of-vocabulary pairs for them costs little.
_FIRST_BATCH_TOKENS = 2 * 10**6


class Batch(NamedTuple):
    """The text of a call that adds to earlier counts."""

    frequencies: np.ndarray  # of each row's word; all zero if the text has no pair of them
    stale_share: float  # of all the text, that has come since the whole matrix was last fitted
    completes_vocabulary: bool  # whether it is the last part of the text that the words came from


@dataclass(eq=False)
class History:
    """Its fields are replaced and never changed, so a shallow copy goes on by itself."""

    counts: Counts | None = None
    tally: RunningTally = field(default_factory=RunningTally)
    pending: tuple[AnyText, ...] = ()  # have given words, and are not counted yet
    missing: tuple[int, ...] = ()  # the signatures of pending texts that were not saved; 0 for words without text
    vocabulary_grows: bool = False
    stale_share: float = math.inf  # see Batch; after a full fit, the next batch always gets a whole one

    def take_words(self, words: Vocabulary, tally: RunningTally, text: AnyText | None, are_new: bool) -> None:
        """Note that the vocabulary was built or updated, from a text or from bare frequencies."""
        self.tally = tally
        if self.counts and self.counts.under(words):
            self.counts = self.counts.with_words(words.word_counts())
        if text and text.tally.tokens and not any(text is own for own in self.pending):
            self.pending += (text,)
        elif are_new and not text:
            self.missing += (0,)

    def plan(self, corpus: AnyText | None, words: Vocabulary, settings: Settings, keeps_counts: bool) -> Update:
        """The update for a corpus or, without one, for the pending text."""
        if corpus is None and self.missing:
            raise RuntimeError("the model lacks the text of its newest words, which is never saved; pass a corpus")
        if corpus is None and not self.pending and self.counts is None:
            raise RuntimeError("this model has no co-occurrence matrix: none was counted or saved; pass a corpus")
        if corpus and not corpus.tally.tokens:
            raise NoWordsError(
                "the corpus is empty; if it is a generator that build_vocab has used up, "
                "call train() without a corpus to train on what build_vocab read"
            )
        is_small_first = corpus is not None and self.counts is None and corpus.tally.tokens <= _FIRST_BATCH_TOKENS
        keeps_oov = settings.accumulate and (self.vocabulary_grows or is_small_first)
        return Update(self.counts if keeps_counts else None, corpus, self.pending, words, keeps_oov)

    def count(
        self, update: Update, settings: Settings, resources: Resources, counter: Counter = operator.call
    ) -> Batch | None:
        """Apply an update. The result is None if all the counts are to be fitted."""
        corpus = update.corpus
        try:
            counts, has_pairs = update.apply(settings, resources, counter)
        except KeyboardInterrupt:
            if corpus:  # for a call without a corpus to take up
                self._settle(corpus)
                self.pending += (corpus,)
            raise
        is_part = corpus is not None and (self.counts is not None or corpus.tally.tokens < self.tally.totals.sum())
        if not (is_part or counts.has_at_least(1)):
            raise ValueError(
                "no two words co-occur, so there is nothing to train on; documents need at least two words that pass "
                "min_count, and a matrix needs a count above zero. If each document is one token, split it, or pass "
                "tokenize=True"
            )
        if not has_pairs:
            logger.warning("this text has no pair of known words; build_vocab(update=True) adds new ones")
        self._settle(corpus)
        if has_pairs or update.base or self.counts is None:
            self.counts = counts
        if corpus is None or (update.base is None and has_pairs):
            return None
        frequencies = update.words.frequencies_in(corpus.tally.counts()) * has_pairs
        is_last = (
            update.base is not None and update.base.origin.tokens < counts.origin.tokens == self.tally.totals.sum()
        )
        stale_share = self.stale_share + corpus.tally.tokens / counts.origin.tokens
        return Batch(frequencies, stale_share, is_last and not self.vocabulary_grows)

    def note_fit(self, batch: Batch | None, is_whole: bool) -> None:
        """After the last epoch."""
        self.stale_share = math.inf if batch is None else 0.0 if is_whole else batch.stale_share

    def totals_after(
        self, batch: Mapping[Token, int], text: AnyText | None
    ) -> tuple[RunningTally, Mapping[Token, int], Mapping[Token, int]]:
        """For an update of the vocabulary: the tally, the totals of the batch's words, and what it adds to them."""
        signature = text.signature if text else Signature()
        return *self.tally.including(batch, signature), {} if signature.look_up(self.tally.batches) else batch

    def _settle(self, corpus: AnyText | None) -> None:
        """Drop the pending texts that a corpus stands for: those that it is, is a part of, or holds.

        A first corpus also stands for a single text that gave the vocabulary, whatever that was.
        """
        signatures = [text.signature.ordered for text in self.pending]
        if corpus is None or (self.counts is None and len(self.pending) + len(self.missing) == 1):
            self.pending, self.missing = (), ()
        elif corpus.signature.ordered in self.missing:
            self.missing = tuple(each for each in self.missing if each != corpus.signature.ordered)
        elif corpus.signature.ordered in signatures:
            number = signatures.index(corpus.signature.ordered)
            self.pending = self.pending[:number] + self.pending[number + 1 :]
        else:
            tally, self.missing = corpus.tally, ()
            self.pending = tuple(t for t in self.pending if not (t.tally.includes(tally) or tally.includes(t.tally)))

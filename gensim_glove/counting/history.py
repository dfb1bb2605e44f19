"""`History`: all that a model knows of its text so far, and how more is added to it.

All text counts. The one exception is a long batch that repeats an earlier one exactly, which is another epoch.
"""

import functools
import logging
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from copy import replace
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .._runtime.resources import Resources
from ..cooccurrence import Counts, Origin
from ..cooccurrence.stripes import cut_into_stripes
from ..corpus.signature import Signature
from ..corpus.tokens import Token
from ..settings import COUNTING, Settings
from ..vocabulary import NoWordsError, RunningTally, Vocabulary
from .texts import AnyText, count_texts, counts_bigrams

logger = logging.getLogger(__name__)

# A first batch may be followed by updates. Up to this size, keeping its out-of-vocabulary pairs for them costs little.
_FIRST_BATCH_TOKENS = 2 * 10**6


#: Takes the call that would count, and gives its result. A checkpoint may know that already.
type Counter = Callable[[Callable[[], Counts]], Counts]


class Batch(NamedTuple):
    """The text of a call that adds to earlier counts."""

    frequencies: np.ndarray  # of each row's word; all zero if the text has no pair of them
    stale_share: float  # of all the text, that has come since the whole matrix was last fitted
    completes_vocabulary: bool  # whether it is the last part of the text that the words came from


class Update(NamedTuple):
    """Texts, and the counts that they are to join."""

    base: Counts | None
    corpus: AnyText | None
    pending: Sequence[AnyText]
    words: Vocabulary
    keeps_oov: bool  # whether more words may join the vocabulary

    @property
    def texts(self) -> Sequence[AnyText]:
        """The corpus or, without one, the pending texts."""
        return [self.corpus] if self.corpus else self.pending

    def apply(self, settings: Settings, resources: Resources, counter: Counter) -> tuple[Counts, bool]:
        """The counts afterwards, and whether the texts have any pair of known words."""
        base, added, has_pairs = self._base_to_keep(settings), None, True
        earlier = base.origin if base else Origin()
        new = [text for text in self.texts if text.signature.look_up(earlier.batches) < len(self.words)]
        if len(new) < len(self.texts):
            logger.info("this batch repeats an earlier one exactly, so it is another epoch and is not counted again")
        if new:
            added = counter(lambda: count_texts(new, self.words, settings, resources, earlier, self.keeps_oov))
            has_pairs = added.has_at_least(1) or any(text.signature.look_up(earlier.batches) for text in new)
        joined = _pairs_of_joined_words(added.origin if added else earlier, self.words, resources)

        # From the smallest, since each sum takes as long as its larger part.
        parts = [counts for counts in (joined, added, base) if counts]
        return functools.reduce(lambda later, counts: counts.plus(later, resources), parts), has_pairs

    def _base_to_keep(self, settings: Settings) -> Counts | None:
        """None if the texts are all that it holds, and would now be counted otherwise."""
        if self.base is None:
            return None
        base, origin = self.base.under(self.words), self.base.origin
        for text in self.texts:
            counted_words = text.signature.look_up(origin.batches)
            is_all = counted_words and text.tally.tokens >= origin.tokens
            has_other_words = base is None or counted_words < len(self.words)
            lacks_bigrams = self.base.neighbours is None and counts_bigrams(text, settings)
            if is_all and (has_other_words or lacks_bigrams or origin.settings != settings.chosen(COUNTING)):
                return None
        if base is None:
            raise ValueError(
                "the words of wv were reordered, and no longer match the counts so far; "
                "pass all the text, with accumulate=False, to count again"
            )
        if self.texts and not base.settings:
            _check_unit(base, settings)
        return base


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


def _check_unit(supplied: Counts, settings: Settings) -> None:
    """In counts of text, the least cell is about one meeting at the edge of the window, and under one of neighbours."""
    least = min(stripe().data.min(initial=np.inf) for stripe in supplied.stripes)
    edge = 1 / settings.window if settings.distance_weighting and settings.ordered else 1.0
    if least < np.inf and not 0.49 * edge < least < max(2.01 * edge, 0.99):
        raise ValueError(
            f"the supplied matrix's least count is {least:.3g}, but text would be counted in steps of {edge:.3g}, so "
            "the two cannot be added; scale the matrix, set window and distance_weighting as it was counted, "
            "or pass accumulate=False to learn from the text alone"
        )


def _pairs_of_joined_words(origin: Origin, words: Vocabulary, resources: Resources) -> Counts | None:
    """Those that were counted before their words joined the vocabulary."""
    if not origin.oov.may_release(len(words)):
        return None
    matrix, oov = origin.oov.released(words.keys, resources.shared_store("oov"))
    is_new = np.arange(len(words)) >= origin.oov.words_then
    frequencies = np.where(is_new, words.counts, origin.frequencies_of(len(words)))
    origin = replace(origin, counted_tokens=0, tokens=0, frequencies=frequencies, oov=oov)
    return Counts(words.word_counts(), cut_into_stripes(matrix, symmetric=True), True, origin)

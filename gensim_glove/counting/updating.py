"""Adding text to the counts that a model has.

All text counts. The one exception is a long batch that repeats an earlier one exactly, which is another epoch.
"""

import functools
import logging
from collections.abc import Callable, Sequence
from copy import replace
from typing import NamedTuple

import numpy as np

from .._runtime.resources import Resources
from ..cooccurrence import Counts, Origin
from ..cooccurrence.stripes import cut_into_stripes
from ..settings import COUNTING, Settings
from ..vocabulary import Vocabulary
from .texts import AnyText, count_texts, counts_bigrams

logger = logging.getLogger(__name__)

#: Takes the call that would count, and gives its result. A checkpoint may know that already.
type Counter = Callable[[Callable[[], Counts]], Counts]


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

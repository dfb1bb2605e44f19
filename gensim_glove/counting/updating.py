"""Adding text to the counts that a model has."""

import functools
import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .._runtime.resources import Resources
from ..cooccurrence import Counts, Origin
from ..cooccurrence.stripes import cut_into_stripes
from ..corpus.ledger import Recognition
from ..settings import COUNTING, Settings
from ..vocabulary import NoWordsError, Vocabulary
from .texts import AnyText, count_texts, counts_neighbours, new_tokens

logger = logging.getLogger(__name__)


class Update(NamedTuple):
    """What some texts mean for the counts so far."""

    base: Counts | None  # the counts to keep
    texts: Sequence[AnyText]
    words: Vocabulary
    has_uncounted: bool  # whether the texts have pairs that the base lacks
    tokens: int  # in the base and the texts together
    share: float  # of those that are in the texts; 1 if there are none

    @property
    def has_news(self) -> bool:
        """Whether the counts may change."""
        return self.base is None or self.has_uncounted or self.base.origin.waiting.may_release(len(self.words))


def plan_update(kept: Counts | None, texts: Sequence[AnyText], words: Vocabulary, settings: Settings) -> Update:
    """Decide, without counting, how `texts` are to join the `kept` counts."""
    sizes = [text.tally.tokens for text in texts]
    if not all(sizes):
        raise NoWordsError(
            "the corpus is empty; if it is a generator that build_vocab has used up, "
            "call train() without a corpus to train on what build_vocab read"
        )
    afresh = Update(None, texts, words, True, sum(sizes), 1.0)
    if kept is None:
        return afresh

    recognitions = [kept.origin.ledger.recognise(text.signature, text.tally.tokens) for text in texts]
    new_sizes = list(map(new_tokens, texts, recognitions))
    has_uncounted = any(_has_uncounted(recognition, len(words)) for recognition in recognitions)
    holds_all_so_far = any(size - new >= kept.origin.tokens for size, new in zip(sizes, new_sizes, strict=True))
    has_same_rows = kept.has_rows_of(words)
    lacks_order = kept.neighbours is None and any(counts_neighbours(text, settings) for text in texts)
    is_outdated = not has_same_rows or kept.settings != settings.chosen(COUNTING) or lacks_order
    if holds_all_so_far and (has_uncounted or is_outdated):
        return afresh
    if not has_same_rows:
        raise ValueError(
            "the words of wv were reordered, and no longer match the counts so far; "
            "pass all the text, with accumulate=False, to count again"
        )
    tokens = kept.origin.tokens + sum(new_sizes)
    share = min(sum(sizes) / tokens, 1.0) if texts else 1.0
    return Update(kept.renamed(words), texts, words, has_uncounted, tokens, share)


def apply_update(
    update: Update,
    settings: Settings,
    resources: Resources,
    *,
    vocabulary_grows: bool,
    is_final: bool,
    remembered: Callable[[Callable[[], Counts]], Counts],
) -> Counts:
    """The counts after an update. `remembered` may spare the counting by knowing its result.

    If the `vocabulary_grows`, pairs of words outside it are kept waiting. Looking for those whose words have joined
    takes as long as all of them, so while new text keeps coming it is left until an update `is_final`.
    """
    counts = update.base
    if counts is None or update.has_uncounted:
        count = functools.partial(count_texts, update.texts, update.words, settings, resources)
        added = remembered(lambda: count(update.base, keeps_waiting=vocabulary_grows))
        counts = added if counts is None else counts.plus(added, resources)
    if (is_final or not update.has_uncounted) and counts.origin.waiting.may_release(len(update.words)):
        matrix, waiting = counts.origin.waiting.released(update.words.keys, resources.shared_store("waiting"))
        origin = Origin(counts.settings, 0, 0, ledger=counts.origin.ledger, waiting=waiting)
        counts = counts.plus(Counts(counts.words, cut_into_stripes(matrix, symmetric=True), True, origin), resources)
    return counts


def lacks_pairs(update: Update, counts: Counts) -> bool:
    """Whether an update that led to these counts plainly has no pair of known words."""
    known_tokens = sum(update.words.frequencies_in(text.tally.counts()).sum() for text in update.texts)
    if known_tokens > 1 and counts.has_at_least(1):
        return False
    logger.warning("this text has no pair of known words; build_vocab(update=True) adds new ones")
    return True


def _has_uncounted(recognition: Recognition, words: int) -> bool:
    """Whether a text has new documents, or old ones that were counted when there were fewer words."""
    words_then = recognition.words_then
    return recognition.new_share > 0 or bool(((words_then > 0) & (words_then < words)).any())

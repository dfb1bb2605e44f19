"""Texts -> `Counts`, on this machine or on a cluster."""

import logging
from collections.abc import Iterator, Sequence
from copy import replace
from typing import TYPE_CHECKING

import numpy as np

from .._runtime.resources import Resources
from ..cooccurrence import Counts, Origin
from ..cooccurrence.compact import keep_stripe
from ..cooccurrence.stripes import Stripe
from ..cooccurrence.waiting import Batch, hash_words, joined, to_batch
from ..corpus import Corpus, CorpusFile, Text, TrimRule, WordsById, check_one_corpus, read_corpus
from ..corpus.ledger import ALL_WORDS, Recognition
from ..settings import COUNTING, Settings
from ..vocabulary import Vocabulary, keep_chances, kept_tokens
from .cluster import ShardedText
from .plan import Place, Plan, Rows, plan_counting
from .segments import count_stripes

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger(__name__)

type AnyText = Text | ShardedText

_NOTHING = Origin({}, 0, 0)


def read_text(
    sentences: Corpus | None,
    corpus_file: CorpusFile | None,
    settings: Settings,
    resources: Resources,
    *,
    dictionary: WordsById | None = None,
    trim_rule: TrimRule | None = None,
    client: "Client | None" = None,
) -> AnyText:
    """Read a corpus once, here or on the cluster of `client`."""
    text: AnyText
    if client is None:
        text = read_corpus(sentences, corpus_file, settings.reading, resources, dictionary, trim_rule)
    else:
        check_one_corpus(sentences, corpus_file)
        text = ShardedText(client, corpus_file, settings, trim_rule)
    if not settings.reading.ordered:
        text.tally.sort()
    tally = text.tally
    message = "collected %i word types from a corpus of %i raw words and %i sentences"
    logger.info(message, tally.words, tally.tokens, tally.documents)
    return text


def count_texts(
    texts: Sequence[AnyText],
    vocabulary: Vocabulary,
    settings: Settings,
    resources: Resources,
    base: Counts | None = None,
    keeps_waiting: bool = False,
) -> Counts:
    """Count the pairs in `texts` that the `base` counts lack; and, to keep them waiting, those of unknown words."""
    earlier = _NOTHING if base is None else base.origin
    total = None
    for text in texts:
        counts = _count_text(text, earlier, vocabulary, settings, resources, keeps_waiting)
        total = counts if total is None else total.plus(counts, resources)
        earlier = earlier.followed_by(counts.origin)
    assert total is not None
    return total


def counts_neighbours(text: AnyText, settings: Settings) -> bool:
    """Whether word order is wanted, and the text has one."""
    return bool(settings.counting.word_order) and settings.counting.ordered and not text.is_bag


def new_tokens(text: AnyText, recognition: Recognition) -> int:
    """How many tokens of a text were never counted."""
    return round(text.tally.tokens * recognition.new_share)


def _count_text(
    text: AnyText, earlier: Origin, vocabulary: Vocabulary, settings: Settings, resources: Resources, waits: bool
) -> Counts:
    recognition = earlier.ledger.recognise(text.signature, text.tally.tokens)
    rows = Rows(vocabulary.rows)
    here = rows.frequencies(text.tally, len(vocabulary))
    new = np.rint(here * recognition.new_share).astype(np.int64)
    so_far = new + np.pad(earlier.ledger.frequencies, (0, len(vocabulary) - len(earlier.ledger.frequencies)))

    # Shards whose counts add up must be subsampled as parts of the whole, and not each by its own frequencies.
    pooled = settings.training.accumulate
    keep = keep_chances(np.maximum(so_far, vocabulary.counts) if pooled else here, settings.counting)
    place = Place(earlier.tokens if pooled else 0, recognition.words_then)
    plan = plan_counting(rows, keep, kept_tokens(keep, here), text.tally, text.is_bag, settings.counting)
    neighbours = None
    if counts_neighbours(text, settings):  # first, since its result is the smaller
        neighbours = _count_stripes(text, plan.for_neighbours(text.tally.tokens), place, resources)
    stripes = _count_stripes(text, plan, place, resources)

    waiting, waits = earlier.waiting, waits and plan.symmetric and recognition.new_share > 0
    if waits:
        batches = _count_unknown(text, vocabulary, plan, place, settings, resources)
        waiting = waiting.including(batches, plan.words, resources.shared_store("waiting"))
    origin = Origin(
        settings.chosen(COUNTING),
        counted_tokens=kept_tokens(keep, new),
        tokens=new_tokens(text, recognition),
        is_raw=bool((keep[here > 0] == 1).all() and plan.repeat_weight == 1),
        ledger=earlier.ledger.including(text.signature, recognition, so_far, of_all_words=waits),
        waiting=waiting,
    )
    return Counts(vocabulary.word_counts(), stripes, plan.symmetric, origin, neighbours=neighbours)


def _count_unknown(
    text: AnyText, vocabulary: Vocabulary, plan: Plan, place: Place, settings: Settings, resources: Resources
) -> Iterator[Batch]:
    """The pairs, in the text's new documents, that have a word outside the vocabulary."""
    unknown = {word: count for word, count in text.tally.counts().items() if word not in vocabulary.rows}
    if not unknown:
        return iter(())
    rows = dict(vocabulary.rows) | {word: row for row, word in enumerate(unknown, plan.words)}
    keep = keep_chances(np.array(list(unknown.values())), settings.counting)
    wider = replace(plan, rows=Rows(rows), keep=np.concatenate([plan.keep, keep]), first_row=plan.words)
    only_new = replace(place, words_then=np.where(place.words_then == 0, 0, ALL_WORDS).astype(np.int32))
    hashes, stripes = hash_words(unknown), _count_stripes(text, wider, only_new, resources)
    return joined(
        to_batch(read(), np.arange(number, wider.words, wider.stripes), plan.words, hashes)
        for number, read in enumerate(stripes)
    )


def _count_stripes(text: AnyText, plan: Plan, place: Place, resources: Resources) -> Sequence[Stripe]:
    store, resources = resources.new_store(), resources.for_tokens(text.tally.tokens)
    if isinstance(text, ShardedText):
        return [keep_stripe(stripe, store) for stripe in text.count(plan, place)]
    return count_stripes(text.chunks(), plan, place, resources, lambda counts: keep_stripe(counts, store), exact=False)

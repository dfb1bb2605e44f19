"""Texts -> `Counts`, on this machine or on a cluster."""

import functools
import logging
from collections.abc import Iterator, Sequence
from copy import replace
from typing import TYPE_CHECKING

import numpy as np

from .._runtime.resources import Resources
from ..cooccurrence import Counts, Origin
from ..cooccurrence.compact import keep_stripe
from ..cooccurrence.oov import Piece, hash_words, joined, to_piece
from ..cooccurrence.origin import ALL_WORDS
from ..cooccurrence.stripes import Stripe
from ..corpus import Corpus, CorpusFile, Text, TrimRule, WordsById, check_one_corpus, read_corpus
from ..settings import COUNTING, Settings
from ..vocabulary import Vocabulary, keep_chances, kept_tokens
from .cluster import ShardedText
from .plan import Plan, RowFinder, plan_counting
from .segments import count_stripes

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger(__name__)

type AnyText = Text | ShardedText


def read_text(
    sentences: Corpus | None,
    corpus_file: CorpusFile | None,
    settings: Settings,
    resources: Resources,
    dictionary: WordsById | None,
    trim_rule: TrimRule | None,
    client: "Client | None",
) -> AnyText:
    """Read a corpus once, here or on the cluster of `client`."""
    text: AnyText
    if client is None:
        text = read_corpus(sentences, corpus_file, settings, resources, dictionary, trim_rule)
    else:
        check_one_corpus(sentences, corpus_file)
        text = ShardedText(client, corpus_file, settings, trim_rule)
    tally = text.tally
    message = "collected %i word types from a corpus of %i raw words and %i sentences"
    logger.info(message, tally.words, tally.tokens, tally.documents)
    return text


def count_texts(
    texts: Sequence[AnyText],
    words: Vocabulary,
    settings: Settings,
    resources: Resources,
    earlier: Origin | None = None,
    keeps_oov: bool = False,
) -> Counts:
    """Count the pairs in `texts` that the `earlier` counts lack; and if asked, those of out-of-vocabulary words."""
    earlier, total = earlier or Origin(), None
    for text in texts:
        counts = _count_text(text, words, settings, resources, earlier, keeps_oov)
        total = counts if total is None else total.plus(counts, resources)
        earlier = earlier.followed_by(counts.origin)
    assert total is not None
    return total


def counts_bigrams(text: AnyText, settings: Settings) -> bool:
    """Whether word order is wanted, and the text has one."""
    return bool(settings.word_order) and settings.ordered and not text.is_bag


def _count_text(
    text: AnyText, words: Vocabulary, settings: Settings, resources: Resources, earlier: Origin, keeps_oov: bool
) -> Counts:
    counted_words = text.signature.look_up(earlier.batches)  # their pairs in this batch are counted already
    rows = RowFinder(words.rows)
    frequencies = rows.frequencies(text.tally, len(words))
    new = np.where(np.arange(len(words)) < counted_words, 0, frequencies)
    so_far = earlier.frequencies_of(len(words)) + new

    # Batches whose counts add up must be subsampled as parts of the whole, and not each by its own frequencies.
    keep = keep_chances(np.maximum(so_far, words.counts) if settings.accumulate else frequencies, settings)
    plan = plan_counting(rows, keep, kept_tokens(keep, frequencies), text.tally, text.is_bag, settings)
    bigrams = None
    if counts_bigrams(text, settings):  # first, since its result is the smaller
        bigrams = _count_stripes(text, plan.for_bigrams(text.tally.tokens), earlier.tokens, resources)
    stripes = _count_stripes(text, plan, earlier.tokens, resources)

    oov, keeps_oov = earlier.oov, keeps_oov and plan.symmetric and not counted_words
    if keeps_oov:
        pieces = _count_oov(text, words, plan, earlier.tokens, settings, resources)
        oov = oov.including(pieces, len(words), resources.shared_store("oov"))
    origin = Origin(
        settings.chosen(COUNTING),
        settings.chosen(("lowercase", "tokenize")),
        counted_tokens=kept_tokens(keep, new),
        tokens=0 if counted_words else text.tally.tokens,
        is_raw=bool((keep[frequencies > 0] == 1).all() and plan.repeat_weight == 1),
        frequencies=so_far,
        batches=text.signature.added_to(earlier.batches, ALL_WORDS if keeps_oov else max(len(words), counted_words)),
        oov=oov,
    )
    counts = Counts(words.word_counts(), stripes, plan.symmetric, origin, bigrams=bigrams)
    return counts.without_corner(counted_words, counted_words) if counted_words else counts


def _count_oov(
    text: AnyText, words: Vocabulary, plan: Plan, position: int, settings: Settings, resources: Resources
) -> Iterator[Piece]:
    """The pairs that have a word outside the vocabulary."""
    unknown = {word: count for word, count in text.tally.counts().items() if word not in words.rows}
    if not unknown:
        return iter(())
    rows = dict(words.rows) | {word: row for row, word in enumerate(unknown, plan.words)}
    keep = keep_chances(np.array(list(unknown.values())), settings)
    wider = replace(plan, rows=RowFinder(rows), keep=np.concatenate([plan.keep, keep]), first_row=plan.words)
    hashes, stripes = hash_words(unknown), _count_stripes(text, wider, position, resources)
    return joined(
        to_piece(read(), np.arange(number, wider.words, wider.stripes), plan.words, hashes)
        for number, read in enumerate(stripes)
    )


def _count_stripes(text: AnyText, plan: Plan, position: int, resources: Resources) -> Sequence[Stripe]:
    resources = resources.for_tokens(text.tally.tokens)
    keep = functools.partial(keep_stripe, store=resources.new_store())
    if isinstance(text, ShardedText):
        return list(map(keep, text.count(plan, position)))
    return count_stripes(text.chunks(), plan, position, resources, keep, exact=False)

"""The stages in order, applied to a model: read, count, fit. `Glove` decides when each one runs."""

import contextlib
import functools
import logging
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ._runtime.resources import Resources, Shelf
from .cooccurrence import Counts
from .corpus import Tally, Text, TrimRule, read_corpus
from .counting import count_stripes, plan_counting, to_counts
from .counting.cluster import ShardedText
from .settings import COUNTING, FITTING
from .training.checkpoint import Checkpoint, fingerprint
from .training.loop import Schedule, Training
from .training.objective import make_cells
from .vocabulary import NoWordsError, word_counts
from .weights import Weights

if TYPE_CHECKING:
    from .model import Glove

logger = logging.getLogger(__name__)

AnyText = Text | ShardedText


def resources_of(model: "Glove", words: int | None = None) -> Resources:
    """Check the model's settings, which scripts may have changed, and that `words` words fit in memory."""
    model.check_settings()
    words = len(model.wv) if words is None else words
    needed = model.estimate_memory(words)["total"]
    resources = model._resources = model._resources or Resources(model)
    resources.configure(model, needed)
    if needed > resources.limit:
        raise MemoryError(
            f"the weights of {words:,} words at {model.vector_size} dimensions need {needed / 1e6:,.1f} MB, but "
            f"memory_limit is {resources.limit / 1e6:,.1f} MB; raise it or min_count, or lower vector_size or "
            "max_final_vocab"
        )
    return resources


def read(model: "Glove", sentences: Any, corpus_file: Any, trim_rule: TrimRule | None = None) -> AnyText:
    """Read a corpus once."""
    if (sentences is None) == (corpus_file is None):
        raise TypeError("pass either token lists or corpus_file, and not both")
    resources, tally = resources_of(model), Tally(model.max_vocab_size, trim_rule)
    with _timed(model, "read"):
        text = (
            read_corpus(sentences, corpus_file, model.dictionary, tally, model, resources)
            if model._client is None
            else ShardedText(model._client, corpus_file, tally, model)
        )
    logger.info(
        "collected %i word types from a corpus of %i raw words and %i sentences",
        len(tally.counts), tally.tokens, tally.documents,
    )  # fmt: skip
    return text


def count(model: "Glove", texts: Sequence[AnyText]) -> Counts:
    """Count how the model's words co-occur in `texts`."""
    with _timed(model, "count"):
        each = (_count_text(model, text) for text in texts)
        return functools.reduce(lambda total, counts: total.plus(counts, resources_of(model)), each)


def _count_text(model: "Glove", text: AnyText) -> Counts:
    if not text.tally.tokens:
        raise NoWordsError(
            "the corpus is empty; if it is a generator that build_vocab has used up, "
            "call train() without a corpus to train on what build_vocab read"
        )
    resources = resources_of(model)
    plan, shelf = plan_counting(model.wv.key_to_index, text.tally, text.is_bag, model), Shelf(resources)
    if isinstance(text, Text):
        stripes = count_stripes(text.chunks(), plan, resources, lambda sums: shelf.put(to_counts(sums)))
    else:
        stripes = [shelf.put(stripe) for stripe in text.count(plan)]
    tokens = plan.tokens, text.tally.tokens
    return Counts(word_counts(model.wv), stripes, plan.symmetric, model.chosen(COUNTING), tokens)


def train(
    model: "Glove",
    weights: Weights,
    texts: Sequence[AnyText],
    kept: Counts | None,
    schedule: Schedule,
    callbacks: Sequence[Any],
) -> Counts:
    """Train on the counts of `texts` plus the `kept` ones. They become the model's once they prove trainable."""
    resources, checkpoint = resources_of(model), None
    if model.checkpoint_dir is not None:
        identity = model.chosen(COUNTING + FITTING) | {
            "corpus": fingerprint([text.digest() for text in texts], kept and kept.digest(), model.wv.index_to_key),
            "epochs or alpha": fingerprint(schedule),
            "starting point": fingerprint(weights.vectors, weights.scalars, weights.anchors, model.wv.vectors_lockf),
        }
        checkpoint = Checkpoint(model.checkpoint_dir, model.train_count, identity)
    counts = kept
    if texts:
        counts = checkpoint.counts(lambda: count(model, texts)) if checkpoint else count(model, texts)
        counts = kept.plus(counts, resources) if kept else counts
    assert counts is not None
    with _timed(model, "cells"):
        cells = make_cells(counts, model, weights.tied, resources_of(model))
    model.counts, model._texts = counts, []
    with _timed(model, "train"):
        Training(model, weights, cells, schedule, callbacks).run(checkpoint)
    return counts


@contextlib.contextmanager
def _timed(model: "Glove", stage: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    model.timings[stage] = time.perf_counter() - started

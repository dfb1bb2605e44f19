"""Intervals from refits on random halves of the documents.

A half differs from the whole about as much as the whole does from all the text that there could have been (the
delete-half jackknife). The constants were checked with benchmarks/calibration.py.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gensim.models import KeyedVectors
from scipy import stats

from .._runtime.progress import progress_bar
from .._runtime.resources import Resources
from ..corpus import Corpus, CorpusFile
from ..corpus.aligned import read_aligned
from ..corpus.chunk import END, Chunk, Chunks
from ..corpus.tokens import Token
from ..evaluation.tables import Table
from ..model import Glove
from ..settings import Settings
from ..training.problem import objective_for
from ..training.survey import survey_counts

_LEAST_DOCUMENTS = 20  # of equal length
_WIDTH = 1.5  # in standard errors: √2, since another corpus has an error of its own, covers only 93% to 94%


class Interval(NamedTuple):
    """A number, and the range in which it may lie."""

    estimate: float
    low: float
    high: float

    def __repr__(self) -> str:
        return f"{self.estimate:.3g} [{self.low:.3g}, {self.high:.3g}]"


@dataclass(frozen=True, repr=False)
class Neighbours(Table):
    """A word's nearest, each with its cosine and the share of the refits that also have it among their nearest."""

    rows: list[tuple[Token, float, float]]

    def __iter__(self) -> Iterator[tuple[Token, float, float]]:
        return iter(self.rows)

    def records(self) -> list[dict[str, object]]:
        return [dict(zip(("word", "cosine", "recurs"), row, strict=True)) for row in self.rows]

    def cells(self) -> list[list[str]]:
        return [["word", "cosine", "recurs"], *([str(word), f"{c:.2f}", f"{r:.2f}"] for word, c, r in self.rows)]


@dataclass(frozen=True, repr=False)
class Resampling:
    """The `model` of a whole corpus, and the vectors of its `refits`, which all have the same words."""

    model: Glove
    refits: Sequence[KeyedVectors]

    def interval(self, function: Callable[[KeyedVectors], float], level: float = 0.95) -> Interval:
        """`function(model.wv)`, and the range in which as much other text of the same kind would put it.

        That holds for a function chosen in advance. A pair that was picked for being near will often fall short.
        """
        if not 0 < level < 1:
            raise ValueError(f"level must be between 0 and 1, such as 0.95, got {level!r}")
        estimate, *values = (float(function(wv)) for wv in (self.model.wv, *self.refits))
        margin = float(stats.t.ppf((1 + level) / 2, len(values) - 1) * _WIDTH * np.std(values, ddof=1))
        return Interval(estimate, estimate - margin, estimate + margin)

    def neighbours(self, word: Token, topn: int = 10) -> Neighbours:
        """The `topn` nearest words, and how often each recurs."""
        times = Counter(near for wv in self.refits for near, _ in wv.most_similar([word], topn=topn))
        nearest = self.model.wv.most_similar([word], topn=topn)
        return Neighbours([(near, cosine, times[near] / len(self.refits)) for near, cosine in nearest])

    def __repr__(self) -> str:
        return f"<Resampling: {len(self.refits)} refits on halves of {self.model.corpus_count:,} documents>"


def resample(
    corpus: Corpus | None = None, corpus_file: CorpusFile | None = None, *, refits: int = 6, **settings: Any
) -> Resampling:
    """Train on a corpus, and again on random halves of its documents, to see how much any result owes to chance.

    The corpus is read once and held in memory, at about 5 bytes a token. It needs 20 documents or more, which are
    taken to be independent: the paragraphs of one speech are not.

    Parameters
    ----------
    corpus, corpus_file, **settings
        As for `Glove`.
    refits : int
        How many halves to fit. More give steadier and somewhat narrower intervals.

    Examples
    --------
    >>> from gensim.test.utils import datapath
    >>> study = resample(corpus_file=datapath("lee_background.cor"), lowercase=True, tokenize=True, vector_size=20)
    >>> estimate, low, high = study.interval(lambda wv: wv.similarity("israeli", "palestinian"))
    >>> low < estimate < high
    True
    """
    if not isinstance(refits, int | np.integer) or refits < 2:
        raise ValueError(f"refits must be an integer of at least 2, got {refits!r}")
    trim_rule, callbacks = settings.pop("trim_rule", None), settings.pop("callbacks", ())
    model = Glove(**settings)
    chosen = Settings.of(vars(model))
    resources = Resources().configure(chosen.threads, None, None)
    read = read_aligned(corpus, corpus_file, chosen, resources, model.dictionary)
    chunks = list(read.chunks)
    lengths = np.concatenate([[], *map(_lengths, chunks)])
    _check_documents(lengths)

    def fit_half(seed: int) -> KeyedVectors:
        order = np.random.default_rng(seed).permutation(np.flatnonzero(lengths))
        is_kept = np.isin(np.arange(len(lengths)), order[: len(order) // 2])
        marks = np.split(is_kept, np.cumsum([chunk.documents for chunk in chunks])[:-1])
        half = Glove(**settings)
        half.__dict__.update(seed=seed, accumulate=False, checkpoint_dir=None)
        half.reset_from(model)
        half.build_cooccurrence(Chunks(map(_subset, chunks, marks), read.is_bag))
        # A smaller matrix may get more passes in an epoch. A half should get no more in all than the whole did.
        half.train(epochs=math.ceil(chosen.epochs * min(passes / _passes(half, chosen, resources), 1)))
        return half.wv

    model.build_vocab(Chunks(chunks, read.is_bag), trim_rule=trim_rule)
    model.train(callbacks=callbacks)
    passes = _passes(model, chosen, resources)
    seeds = np.random.default_rng(chosen.seed).integers(2**62, size=refits).tolist()
    return Resampling(model, [fit_half(seed) for seed in progress_bar(seeds, desc="Refits")])


def _check_documents(lengths: np.ndarray) -> None:
    """A few long documents beside many short ones are still few."""
    if (worth := lengths.sum() ** 2 / max(lengths @ lengths, 1)) < _LEAST_DOCUMENTS:
        raise ValueError(
            f"an interval needs {_LEAST_DOCUMENTS} documents of like length, but these {np.count_nonzero(lengths)} "
            f"are worth {int(worth)}; add documents, or cut them into passages, whose interval then speaks only of "
            "more text from the same sources"
        )


def _passes(model: Glove, settings: Settings, resources: Resources) -> float:
    """How many an epoch makes over a model's counts."""
    if model.counts is None or not model.counts.has_at_least(1):
        return 1
    return objective_for(survey_counts(model.counts, resources), model.counts, model.weights, settings).repeats


def _lengths(chunk: Chunk) -> np.ndarray:
    return np.diff(np.flatnonzero(chunk.ids == END), prepend=-1) - 1


def _subset(chunk: Chunk, is_kept: np.ndarray) -> Chunk:
    ids = chunk.ids[is_kept.repeat(_lengths(chunk) + 1)]
    counts = np.bincount(ids[ids != END], minlength=len(chunk.words))
    return chunk._replace(ids=ids, counts=counts, documents=int(is_kept.sum()))

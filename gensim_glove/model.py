"""`Glove`: Word2Vec's life cycle in front of the GloVe pipeline."""

import difflib
import os
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import call_on_class_only
from scipy.sparse import csr_matrix

from . import stages
from ._runtime.resources import Resources
from .cooccurrence import Counts
from .corpus import TrimRule
from .corpus.documents import check_dictionary, words_by_id
from .persistence import Persistent
from .settings import PAPER, SETTINGS, WORD2VEC_ONLY, Settings
from .training.loop import Schedule
from .vocabulary import (
    WORD_BYTES,
    NoWordsError,
    check_keys,
    explain_empty,
    keep_chances,
    select_words,
    set_words,
    word_counts,
)
from .weights import BIAS, Weights, weight_bytes

_SMALLEST_TYPICAL = 0.05  # the median cell of text is above this at any usual window
_RENAMED = {"size": "vector_size", "iter": "epochs"}  # Gensim 3's names


class Glove(Settings, Persistent):
    """GloVe word vectors (Pennington, Socher and Manning, 2014), used as `gensim.models.Word2Vec` is.

    >>> from gensim.test.utils import common_texts
    >>> Glove(common_texts, vector_size=20, min_count=1).wv["computer"].shape
    (20,)

    Parameters
    ----------
    sentences : iterable of token lists, or any Gensim corpus
        Read once. Given this or `corpus_file`, the model builds its vocabulary and trains.
    corpus_file : path, URL, folder, or a list of them
        One document a line, compressed or not.
    vector_size : int, default 100, or the size of `pretrained`
    alpha : float, default 0.025
        The learning rate. The paper's alpha is `exponent`.
    window : int, default 10
    min_count : int, default 5, or 1 with a `dictionary`
    dictionary : gensim.corpora.Dictionary, optional
        The words to keep, and the meaning of the ids in a bag-of-words corpus.
    pretrained : KeyedVectors, optional
        Known words start from these vectors, and `mu` holds them near.
    client : dask.distributed.Client, optional
        Read and count `corpus_file` on this cluster.
    trim_rule, callbacks, compute_loss, comment
        As in Word2Vec; the loss is always computed.
    **settings
        The other fields of `gensim_glove.settings.Settings`, listed in docs/api.md.

    Attributes
    ----------
    wv : KeyedVectors
        Word plus context vectors; after `flattening`, a linear function of those.
    counts : Counts or None
        The matrix last trained on; `cooccurrence` gives it as a SciPy matrix.
    losses : list of float
        For each epoch so far, the mean over cells of weight * error**2 / 2.
    timings : dict
        Seconds that each stage took when it last ran.
    """

    hs = negative = 0  # Word2Vec's output layers, which GloVe lacks; scripts test these before reading them
    _texts: Sequence[stages.AnyText]  # what build_vocab read, until it is counted

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: Any = None,
        vector_size: int | None = None,
        alpha: float = Settings.alpha,
        window: int = Settings.window,
        min_count: int | None = None,
        *,
        dictionary: Mapping[int, str] | None = None,
        pretrained: KeyedVectors | None = None,
        client: Any = None,
        trim_rule: TrimRule | None = None,
        callbacks: Sequence[Any] = (),
        compute_loss: bool = False,
        comment: Any = None,
        **settings: Any,
    ) -> None:
        check_dictionary(dictionary)
        if pretrained is not None and not isinstance(pretrained, KeyedVectors):
            raise TypeError(f"pretrained must be KeyedVectors, such as model.wv; got {type(pretrained).__name__}")
        if vector_size is None:
            vector_size = Settings.vector_size if pretrained is None else pretrained.vector_size
        if pretrained is not None and vector_size != pretrained.vector_size:
            raise ValueError(f"vector_size is {vector_size} but pretrained has {pretrained.vector_size}; leave it out")
        if min_count is None:
            min_count = Settings.min_count if dictionary is None else 1
        Settings.__init__(self, vector_size, window, min_count, alpha=alpha, **self._own_settings(settings))
        self.check_settings()

        self.dictionary, self.comment, self.compute_loss = dictionary, comment, compute_loss
        self._pretrained, self._client = pretrained, client
        self._resources: Resources | None = None
        self.load = call_on_class_only  # type: ignore[method-assign]
        self.raw_vocab: Mapping[str, int] = {}
        self.effective_min_count = min_count
        self.corpus_count = self.corpus_total_words = self.train_count = 0
        self.total_train_time = self.running_training_loss = 0.0
        self.timings: dict[str, float] = {}
        self._scanned: stages.AnyText | None = None  # between scan_vocab and prepare_vocab
        self._forget()
        stages.resources_of(self)
        if sentences is not None or corpus_file is not None:
            self.build_vocab(sentences, corpus_file, trim_rule=trim_rule)
            self.train(callbacks=callbacks)
        elif trim_rule is not None or callbacks:
            warnings.warn("without a corpus, pass trim_rule to build_vocab and callbacks to train", stacklevel=2)
        self.add_lifecycle_event("created", params=str(self))

    @classmethod
    def paper(cls, *args: Any, **settings: Any) -> Self:
        """Like `Glove(...)`, but by default with the paper's objective and Stanford's optimiser, and nothing more."""
        positional = ("sentences", "corpus_file", "vector_size", "alpha")[: len(args)]
        return cls(*args, **{name: value for name, value in PAPER.items() if name not in positional} | settings)

    @classmethod
    def from_cooccurrence(
        cls, matrix: Any, keys: Iterable[str] | None = None, *, callbacks: Sequence[Any] = (), **settings: Any
    ) -> Self:
        """Train on a square matrix whose rows are `keys`, on `Counts`, or on the path of saved `Counts`."""
        if isinstance(matrix, str | os.PathLike):
            matrix = Counts.load(matrix)
        if isinstance(matrix, Counts) == (keys is not None):
            raise TypeError("a matrix needs keys, one for each row; Counts bring their own")
        counts = matrix if keys is None else Counts.from_matrix(matrix, keys)
        for name, value in counts.settings.items():
            if settings.get(name, value) != value:
                raise ValueError(f"these counts were made with {name}={value}; count again to use {settings[name]}")
        settings.update(counts.settings, symmetric=counts.symmetric)
        # Probabilities and the like would weigh next to nothing, so they are read in units of their median.
        unit = typical if not counts.settings and (typical := counts.typical_count()) < _SMALLEST_TYPICAL else 1.0
        settings.setdefault("x_max", Settings.x_max * unit)
        model = cls(**settings)
        model.set_vocabulary(counts.words)
        model.word_biases[:] = model.context_biases[:] = np.log(unit) / 2
        model.counts = counts
        model.train(callbacks=callbacks)
        return model

    def build_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        **overrides: Any,
    ) -> None:
        """Choose the words and give them weights. With `update`, add to the words and counts there are."""
        self._check_update(update)
        totals = self.scan_vocab(corpus_iterable, corpus_file, trim_rule=trim_rule)
        self.prepare_vocab(update, keep_raw_vocab, trim_rule, **overrides)
        self.corpus_total_words, self.corpus_count = totals
        self.add_lifecycle_event("build_vocab", update=update, trim_rule=str(trim_rule))

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[str, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """`build_vocab` from a mapping of words to counts."""
        check_keys(list(word_freq))
        self.raw_vocab, self.corpus_count, self._scanned = word_freq, corpus_count or 0, None
        self.prepare_vocab(update, keep_raw_vocab, trim_rule)

    def scan_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """Read a corpus into `raw_vocab`, and return how many tokens and documents it has."""
        self._scanned = text = stages.read(self, corpus_iterable, corpus_file, trim_rule)
        self.raw_vocab = text.tally.counts
        return text.tally.tokens, text.tally.documents

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """Choose words from `raw_vocab`, and report on the choice."""
        self._check_update(update)
        raw, min_count, sample = self.raw_vocab, min_count or self.min_count, sample or self.sample
        allowed = None if self.dictionary is None else set(words_by_id(self.dictionary).values())
        kept, floor = select_words(raw, min_count, self, allowed, trim_rule)
        if not dry_run:
            if not kept and not update:
                raise explain_empty(raw, floor, allowed is not None)
            known = word_counts(self.wv) if update else {}
            self.set_vocabulary({word: known.get(word, 0) + raw.get(word, 0) for word in known | kept}, update)
            self.min_count, self.sample, self.effective_min_count = min_count, sample, floor
            if self._scanned and self._scanned.tally.tokens:
                self._texts = [*self._texts, self._scanned]
            if not keep_raw_vocab:
                self.raw_vocab, self._scanned = {}, None
        counts = np.array(list(kept.values()), np.int64)
        keep = keep_chances(counts, sample)
        return {
            "drop_unique": len(raw) - len(kept),
            "retain_total": int(counts.sum()),
            "num_retained_words": len(kept),
            "downsample_unique": int((keep < 1).sum()),
            "downsample_total": int(keep @ counts),
        }

    def build_cooccurrence(self, corpus_iterable: Any = None, corpus_file: Any = None) -> Counts:
        """Count without training: this corpus, or else what `build_vocab` read. The model keeps the result."""
        self._require_weights()
        given = corpus_iterable is not None or corpus_file is not None
        texts = self._texts if self._texts and not given else [stages.read(self, corpus_iterable, corpus_file)]
        self.counts, self._texts = stages.count(self, texts), []
        return self.counts

    def train(
        self,
        corpus_iterable: Any = None,
        corpus_file: Any = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Sequence[Any] = (),
        *,
        accumulate: bool = False,
    ) -> tuple[int, int]:
        """Continue from the current weights, and return the effective and raw tokens times the epochs.

        A corpus replaces the kept matrix, or with `accumulate` is added to it. Without one, train on the kept
        matrix and on any text that `build_vocab` has read since. Word2Vec's totals and queue sizes are not needed.
        """
        weights, started = self._require_weights(), time.perf_counter()
        schedule = Schedule.of(self, epochs, start_alpha, end_alpha)
        weights.absorb(self.wv)
        given = corpus_iterable is not None or corpus_file is not None
        kept = self.counts if accumulate or not given else None
        if kept is None and (accumulate and self.train_count or not given and not self._texts):
            raise RuntimeError("this model has no co-occurrence matrix: none was counted or saved; pass a corpus")
        if kept is not None and list(kept.words) != self.wv.index_to_key:
            raise ValueError("the words of wv no longer match the kept matrix; pass a corpus to count again")
        texts = [stages.read(self, corpus_iterable, corpus_file)] if given else self._texts
        effective, raw = stages.train(self, weights, texts, kept, schedule, callbacks or ()).tokens
        self.train_count += 1
        self.total_train_time += (seconds := time.perf_counter() - started)
        self.add_lifecycle_event("train", msg=f"{schedule.epochs} epochs took {seconds:.1f}s")
        return effective * schedule.epochs, raw * schedule.epochs

    def reset_from(self, other_model: Any) -> None:
        """Take a copy of the vocabulary of a Glove or Word2Vec model, with fresh weights."""
        self.set_vocabulary(word_counts(other_model.wv))
        self.corpus_count = other_model.corpus_count

    def get_latest_training_loss(self) -> float:
        """The sum of `losses` over the finished epochs of the latest `train` call."""
        return self.running_training_loss

    def init_sims(self, replace: bool = False) -> None:
        """Deprecated in Gensim, but still in many scripts."""
        self.wv.init_sims(replace=replace)

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Bytes that must stay in memory during training. Counts and cells can wait on disk, so are left out."""
        words, report = vocab_size or len(self.wv), report or {}
        tied = self.weights.tied if self.weights else self.tied and self.symmetric
        anchored = self._pretrained is not None or (self.weights is not None and self.weights.anchors is not None)
        report |= {"vocab": words * WORD_BYTES, "vectors": words * self.vector_size * 4}
        report["weights"] = weight_bytes(words, self.vector_size, tied, anchored)
        return report | {"total": sum(report.values())}

    @property
    def cooccurrence(self) -> csr_matrix | None:
        """The counts as one matrix in `wv`'s order, built when first read; None if there are none."""
        return None if self.counts is None else self.counts.matrix

    @property
    def word_vectors(self) -> np.ndarray:
        """w, of shape (words, vector_size). With left-only counts, row i is word i as the earlier of a pair."""
        return np.asarray(self._require_weights().vectors[0])

    @property
    def context_vectors(self) -> np.ndarray:
        """c, which with tied weights is w."""
        return np.asarray(self._require_weights().vectors[-1])

    @property
    def word_biases(self) -> np.ndarray:
        """b, of shape (words,)."""
        return self._require_weights().scalars[0, :, BIAS]

    @property
    def context_biases(self) -> np.ndarray:
        """b~, which with tied weights is b."""
        return self._require_weights().scalars[-1, :, BIAS]

    def __str__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"

    def _own_settings(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """Refuse unknown keywords, and set aside those that only Word2Vec uses."""
        for name in keywords.keys() - SETTINGS.keys() - set(WORD2VEC_ONLY):
            likely = [_RENAMED[name]] if name in _RENAMED else difflib.get_close_matches(name, SETTINGS, 1)
            raise TypeError(f"Glove has no setting {name!r}" + "".join(f"; did you mean {n!r}?" for n in likely))
        if ignored := [name for name in WORD2VEC_ONLY if name in keywords]:
            warnings.warn(f"these Word2Vec settings have no effect on Glove: {', '.join(ignored)}", stacklevel=3)
            self.__dict__.update(
                {name: keywords[name] for name in ignored if name not in ("hs", "negative", "hashfxn")}
            )
        return {name: value for name, value in keywords.items() if name in SETTINGS}

    def _forget(self) -> None:
        self.wv = KeyedVectors(self.vector_size)
        self.wv.vectors_lockf = np.ones(1, np.float32)
        self.weights: Weights | None = None
        self.counts = None
        self._texts = []
        self.losses: list[float] = []

    def set_vocabulary(self, counts: Mapping[str, int], update: bool = False) -> None:
        """Give every word a row. With `update`, the words there are come first in `counts` and keep theirs."""
        stages.resources_of(self, len(counts))
        if update:
            self._require_weights().absorb(self.wv)
        else:
            self._forget()
        self.weights = self.weights or Weights(self.vector_size, self.tied and self.symmetric)
        new_rows = np.arange(len(self.wv), len(counts))
        self.weights.grow(list(counts)[len(self.wv) :], self, self._pretrained)
        set_words(self.wv, counts)
        self.weights.expose(self.wv, new_rows)
        self.counts = self.counts and self.counts.with_words(dict(counts))

    def _check_update(self, update: bool) -> None:
        if update and not len(self.wv):
            raise NoWordsError("update=True needs an earlier vocabulary; call build_vocab without it first")

    def _require_weights(self) -> Weights:
        if self.weights is not None:
            return self.weights
        if len(self.wv):
            raise ValueError("wv was replaced by vectors that this model did not make; pass them as pretrained=")
        raise NoWordsError("you must first build vocabulary before training the model: call build_vocab")

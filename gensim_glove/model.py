"""`Glove`: Word2Vec's life cycle in front of the GloVe pipeline.

The stages take values and return values. This class decides when each runs, and is the only owner of a model's state.
"""

import contextlib
import copy
import operator
import os
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from copy import replace
from typing import IO, TYPE_CHECKING, Any, Self, Unpack

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec as Callback
from gensim.models.fasttext import FastTextKeyedVectors
from gensim.utils import PICKLE_PROTOCOL, SaveLoad, call_on_class_only
from scipy.sparse import csr_matrix

from . import fine_tuning, finishing, persistence, prediction, projection, vocabulary
from . import subwords as subword_vectors
from ._runtime.files import PathLike
from ._runtime.machine import available_cores
from ._runtime.resources import Resources
from ._runtime.threads import in_background
from .cooccurrence import Counts, Matrix
from .corpus import Corpus, CorpusFile, TrimRule, WordsById
from .corpus.bags import check_dictionary
from .corpus.tokens import Token
from .counting import AnyText, Update, apply_update, lacks_pairs, plan_update, read_text
from .finishing import Clues
from .settings import (
    ADDED_SINCE_FORMAT_1,
    PAPER,
    SETTINGS,
    BackendName,
    CountingSettings,
    FinishingSettings,
    MachineSettings,
    ObjectiveSettings,
    ReadingSettings,
    Settings,
    Tokenizer,
    TrainingSettings,
    VocabularySettings,
    WeightSettings,
    document_settings,
    seed_or_random,
)
from .training.backends.interface import require_tensorflow
from .training.checkpoint import Checkpoint, Progress, is_format_1, open_checkpoint
from .training.job import Interruption, Job
from .training.layout import training_bytes
from .training.loop import open_trainer
from .training.pacing import Backlog, Pace, choose_pace, full_pace
from .training.problem import Problem, pose_problem
from .training.schedule import Schedule
from .training.trial import with_holds_set
from .vocabulary import Keys, NoWordsError, Vocabulary
from .weights import Weights
from .word2vec import Word2VecLeftovers, Word2VecOnly, may_be_used_up, set_aside, spent_rates

if TYPE_CHECKING:
    from distributed import Client


class Glove(SaveLoad, Word2VecLeftovers):
    """GloVe word vectors (Pennington, Socher and Manning, 2014), used as `gensim.models.Word2Vec` is.

    Given a corpus, the model builds its vocabulary and trains at once. Each setting is also an attribute, which may be
    changed between calls; but `vector_size`, `tied`, `initial_accumulator` and those for subwords take effect when
    the vocabulary is built, and those for counting when text is counted.

    Parameters
    ----------
    sentences : iterable of documents, optional
        Read once, so a generator will do. No window crosses from one document to the next. It may be:

        - Lists of tokens, which are strings or integers. NumPy's integers become `int`, and 5 is not "5". Floats,
          booleans, bytes and tuples as tokens are a `TypeError`.
        - Strings, with `lowercase` or `tokenize`.
        - A table, with `column`: of pandas, Polars or Arrow, a `RecordBatchReader`, a Hugging Face dataset (streamed or
          not), a dict of columns, or any iterable of dicts, named tuples or database rows.
        - A 2-D array of integers, with a document in each row; or sets, which are counted as with `ordered=False`.
        - Gensim's `TextCorpus`, `TextDirectoryCorpus` or `WikiCorpus`, whose `get_texts()` is used.
        - Bags of words, with `dictionary`. Each is written out in random order and counted as with `ordered=False`,
          so the cost is linear in its length. Fractional counts, such as TF-IDF weights, count in proportion: the
          median weight stands for one token, and the rest are rounded at random.
    corpus_file : path, URL, folder, or a list of them, optional
        Text with a document on each line, or tables with `column`. Names that end in `.gz`, `.bz2`, `.xz` or `.zst`
        are decompressed, and `smart_open` reads URLs. A folder stands for all files in it and below, except hidden
        ones, in name order; links are followed, and no file is read twice.

        LF, CRLF and CR all end a line; blank lines and byte-order marks change nothing. Tokens are strings, digits or
        not, split as `str.split` splits them. That includes no-break and ideographic spaces, which Stanford's programs
        leave inside tokens.
    vector_size : int, optional
        Dimensions of a vector: by default 100, or those of `pretrained`.
    min_count : int, optional
        Drop words rarer than this: by default 5, or 1 with a `dictionary`.
    dictionary : gensim.corpora.Dictionary, optional
        The words to keep, and the meaning of the ids in bags of words. Counts come from the corpus, and words that it
        lacks are left out. Rows are in order of frequency, not of the dictionary's ids.
    pretrained : KeyedVectors, optional
        Known words start from these vectors, and `mu` holds them near.
    client : dask.distributed.Client, optional
        Read and count `corpus_file` on this cluster. Plain text and JSON Lines in UTF-8 are shared out in parts of
        about 64 MiB, cut between lines, and Parquet in whole row groups. CSV and TSV (whose cells may span lines),
        compressed files, other encodings and URLs that cannot seek go whole to one worker. With `max_vocab_size`, what
        is pruned depends on all the text before, so no file is split and words are tallied one file after another.

        A worker sets aside 0.3 GB for its libraries and counts within 60% of the rest of its own limit, or within
        `memory_limit` if that is less, whatever the size of a file. The vocabulary and the tally of distinct words are
        not covered. Its counts wait in `scratch_dir` or its own folder, at 12 bytes a cell; if the client is killed,
        they stay there until the worker restarts.
    trim_rule : function, optional
        Keeps or drops each word of the corpus given here, as in Word2Vec.
    callbacks : sequence of gensim.models.callbacks.CallbackAny2Vec
        Called while training on the corpus given here. `wv.vectors` and its norms are current in all four hooks.
    compute_loss : bool
        Accepted for Word2Vec's sake; the loss is always computed.
    comment : object, optional
        Kept with the model.
    {settings}
    **word2vec_only
        `sg`, `hs`, `negative`, `ns_exponent`, `cbow_mean`, `hashfxn`, `batch_words`, `null_word` and `shrink_windows`
        have no effect, and a warning says so. The attributes `hs` and `negative` read 0.

    Attributes
    ----------
    wv : KeyedVectors
        Word plus context vectors, after `flattening`, `spelling` and `word_order`, or at the scale of `pretrained`.
        With `subwords`, it is a `FastTextKeyedVectors`. To change vectors, edit `wv.vectors`.
    counts : Counts or None
        The matrix that the model trains on; `cooccurrence` gives it as a SciPy matrix.
    losses : list of float
        For each epoch so far, the mean over cells of `weight * error**2 / 2`, which is Stanford's cost. By default it
        includes the random pairs, so compare it only between equal settings.
    timings : dict
        Seconds that each stage took when it last ran: "read", "count", "cells" and "train", which includes "finish".

    Examples
    --------
    >>> from gensim.test.utils import common_texts
    >>> model = Glove(common_texts, vector_size=20, min_count=1)
    >>> model
    <Glove: 12 words, 20 dimensions, 10 epochs trained; min_count=1>
    >>> model.wv["computer"].shape
    (20,)
    """

    _scanned: AnyText | None  # between scan_vocab and prepare_vocab
    _texts: list[AnyText]  # what build_vocab read, until it is counted

    def __init__(
        self,
        sentences: Corpus | None = None,
        corpus_file: CorpusFile | None = None,
        vector_size: int | None = None,
        alpha: float = TrainingSettings.alpha,
        window: int = CountingSettings.window,
        min_count: int | None = None,
        *,
        dictionary: WordsById | None = None,
        pretrained: KeyedVectors | None = None,
        client: "Client | None" = None,
        trim_rule: TrimRule | None = None,
        callbacks: Sequence[Callback] = (),
        compute_loss: bool = False,
        comment: object = None,
        max_vocab_size: int | None = VocabularySettings.max_vocab_size,
        max_final_vocab: int | None = VocabularySettings.max_final_vocab,
        sorted_vocab: bool = VocabularySettings.sorted_vocab,
        symmetric: bool = CountingSettings.symmetric,
        distance_weighting: bool = CountingSettings.distance_weighting,
        sample: float | None = CountingSettings.sample,
        repeat_weight: float = CountingSettings.repeat_weight,
        x_max: float = ObjectiveSettings.x_max,
        exponent: float = ObjectiveSettings.exponent,
        unseen: float = ObjectiveSettings.unseen,
        shrinkage: float = ObjectiveSettings.shrinkage,
        thinning: bool = ObjectiveSettings.thinning,
        adaptive: bool = ObjectiveSettings.adaptive,
        tied: bool = WeightSettings.tied,
        initial_accumulator: float = WeightSettings.initial_accumulator,
        flattening: float = FinishingSettings.flattening,
        spelling: float = FinishingSettings.spelling,
        word_order: float = FinishingSettings.word_order,
        subwords: bool = WeightSettings.subwords,
        min_n: int = WeightSettings.min_n,
        max_n: int = WeightSettings.max_n,
        bucket: int = WeightSettings.bucket,
        epochs: int = TrainingSettings.epochs,
        min_alpha: float | None = TrainingSettings.min_alpha,
        mu: float = TrainingSettings.mu,
        accumulate: bool = TrainingSettings.accumulate,
        seed: int | None = TrainingSettings.seed,
        column: str | None = ReadingSettings.column,
        lowercase: bool = ReadingSettings.lowercase,
        tokenize: bool | Tokenizer = ReadingSettings.tokenize,
        ordered: bool = ReadingSettings.ordered,
        encoding: str = ReadingSettings.encoding,
        workers: int | None = MachineSettings.workers,
        backend: BackendName = MachineSettings.backend,
        memory_limit: int | str | None = MachineSettings.memory_limit,
        scratch_dir: PathLike | None = MachineSettings.scratch_dir,
        checkpoint_dir: PathLike | None = MachineSettings.checkpoint_dir,
        **word2vec_only: Unpack[Word2VecOnly],
    ) -> None:
        self.__dict__.update(set_aside(word2vec_only))
        check_dictionary(dictionary)
        fine_tuning.check_pretrained(pretrained, vector_size)
        if vector_size is None:
            vector_size = WeightSettings.vector_size if pretrained is None else pretrained.vector_size

        self.column, self.lowercase, self.tokenize, self.ordered = column, lowercase, tokenize, ordered
        self.encoding, self.seed = encoding, seed_or_random(seed)
        self.min_count = self.effective_min_count = vocabulary.default_min_count(min_count, dictionary)
        self.max_vocab_size, self.max_final_vocab, self.sorted_vocab = max_vocab_size, max_final_vocab, sorted_vocab
        self.window, self.symmetric, self.distance_weighting = window, symmetric, distance_weighting
        self.sample, self.repeat_weight = sample, repeat_weight
        self.x_max, self.exponent, self.unseen = x_max, exponent, unseen
        self.shrinkage, self.thinning, self.adaptive = shrinkage, thinning, adaptive
        self.vector_size, self.tied, self.initial_accumulator = vector_size, tied, initial_accumulator
        self.flattening, self.spelling, self.word_order = flattening, spelling, word_order
        self.subwords, self.min_n, self.max_n, self.bucket = subwords, min_n, max_n, bucket
        self.epochs, self.alpha, self.min_alpha, self.mu, self.accumulate = epochs, alpha, min_alpha, mu, accumulate
        self.workers, self.backend = available_cores() if workers is None else workers, backend
        self.memory_limit, self.scratch_dir, self.checkpoint_dir = memory_limit, scratch_dir, checkpoint_dir

        self.dictionary, self.comment, self.compute_loss = dictionary, comment, compute_loss
        self._pretrained = pretrained
        self.raw_vocab: Mapping[Token, int] = {}
        self.corpus_count = self.corpus_total_words = self.train_count = 0
        self.total_train_time = self.running_training_loss = 0.0
        self.timings: dict[str, float] = {}
        Settings.of(vars(self))  # with none of the lenience that `_settings` has for later changes
        if backend == "tensorflow":
            require_tensorflow()
        self._start_in_this_process(client)
        self._forget()
        self._fit_resources()
        self.add_lifecycle_event("created", params=str(self))

        if sentences is not None or corpus_file is not None:
            self.build_vocab(sentences, corpus_file, trim_rule=trim_rule)
            self.train(callbacks=callbacks)
        elif trim_rule is not None or callbacks:
            warnings.warn("without a corpus, pass trim_rule to build_vocab and callbacks to train", stacklevel=2)

    # Other ways to make a model.

    @classmethod
    def paper(cls, *args: Any, **settings: Any) -> Self:
        """Make a model with the paper's objective and Stanford's optimiser, and nothing more.

        Parameters
        ----------
        *args, **settings
            As for `Glove`, but the defaults are those in the mapping `gensim_glove.PAPER`.

        Returns
        -------
        Glove

        Examples
        --------
        >>> from gensim.test.utils import common_texts
        >>> Glove.paper(common_texts, min_count=1, epochs=5).x_max
        100.0
        """
        positional = ("sentences", "corpus_file", "vector_size", "alpha")[: len(args)]
        defaults = {name: value for name, value in PAPER.items() if name not in positional}
        return cls(*args, **defaults | settings)

    @classmethod
    def from_cooccurrence(
        cls,
        matrix: Matrix | Counts | PathLike,
        keys: Keys | None = None,
        *,
        callbacks: Sequence[Callback] = (),
        **settings: Any,
    ) -> Self:
        """Train on counts that exist already.

        Parameters
        ----------
        matrix : square matrix, Counts, or the path of saved Counts
            A matrix is sparse or dense, finite and not negative, and may be in any unit. It is briefly held in memory
            several times over, and says nothing for `word_order`. Saved counts are read a piece at a time.
        keys : list of str or int, or mapping
            For a matrix, the word of each row; or a mapping between words and row numbers, such as a `Dictionary` or
            `CountVectorizer.vocabulary_`.
        callbacks, **settings
            As for `Glove`. Counts record the settings that they were made with, and asking for others is an error.

        Returns
        -------
        Glove

        Examples
        --------
        >>> model = Glove.from_cooccurrence([[0, 9, 1], [9, 0, 2], [1, 2, 0]], ["tea", "milk", "nails"], vector_size=2)
        >>> model.wv.index_to_key
        ['tea', 'milk', 'nails']
        """
        source = Counts.load(matrix) if isinstance(matrix, str | os.PathLike) else matrix
        if isinstance(source, Counts) and keys is None:
            counts = source
        elif not isinstance(source, Counts) and keys is not None:
            counts = Counts.from_matrix(source, keys)
        else:
            raise TypeError("a matrix needs keys, one for each row; Counts bring their own")
        model = cls(**counts.settings_to_train(settings))
        model._set_vocabulary(Vocabulary.from_counts(counts.words))
        model.counts = counts
        model.train(callbacks=callbacks)
        return model

    @classmethod
    def from_parameters(
        cls, words: Mapping[Token, int], vectors: np.ndarray, biases: np.ndarray, **settings: Any
    ) -> Self:
        """Make a model of another GloVe trainer's parameters, ready to train further.

        Parameters
        ----------
        words : dict
            Each row's word and how often it occurs.
        vectors : array of shape (2, words, vector_size)
            Word vectors, and then context vectors.
        biases : array of shape (2, words)
            In the same order.
        **settings
            As for `Glove`.

        Returns
        -------
        Glove

        Examples
        --------
        >>> Glove.from_parameters({"tea": 7}, np.array([[[1, 0]], [[2, 5]]]), np.zeros((2, 1))).wv["tea"].tolist()
        [3.0, 5.0]
        """
        words = vocabulary.checked_counts(words)
        settings.update(vector_size=np.shape(vectors)[-1], tied=False)
        model = cls(**settings)
        model._set_vocabulary(Vocabulary.from_counts(words))
        model._set_weights(model._require_weights().with_parameters(vectors, biases))
        model._is_users_space = True
        return model

    # The vocabulary.

    def build_vocab(
        self,
        corpus_iterable: Corpus | None = None,
        corpus_file: CorpusFile | None = None,
        update: bool = False,
        progress_per: int = 10000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        **overrides: Any,
    ) -> None:
        """Read a corpus, choose its words and give them weights. `train()` can then count it without reading again.

        Words are chosen as in Word2Vec, though those of equal count may come in another order. If none is left, an
        error names the cause at once.

        Parameters
        ----------
        corpus_iterable, corpus_file, trim_rule
            As for `Glove`.
        update : bool
            Add to the words and counts there are, rather than start afresh. From the first update on, a word that
            passes `min_count` late keeps its earlier occurrences, if the counts are symmetric.
        progress_per : int
            Accepted for Word2Vec's sake.
        keep_raw_vocab : bool
            Leave the counts of all words in `raw_vocab`.
        **overrides
            `min_count`, `sample` or `dry_run`, as for `prepare_vocab`.

        Examples
        --------
        >>> model = Glove(min_count=1)
        >>> model.build_vocab([["tea", "with", "tea"]])
        >>> model.build_vocab([["with", "milk"]], update=True)
        >>> model.wv.index_to_key
        ['tea', 'with', 'milk']
        """
        self._check_update(update)
        self._scanned = text = self._read(corpus_iterable, corpus_file, trim_rule)
        needs_rare_words = update or keep_raw_vocab or overrides
        floor = 1 if needs_rare_words else self._settings().vocabulary.min_count
        self.raw_vocab = vocabulary.candidates(text.tally, floor, trim_rule)
        self.prepare_vocab(update, keep_raw_vocab, trim_rule, **overrides)
        self.corpus_total_words, self.corpus_count = text.tally.tokens, text.tally.documents
        self.add_lifecycle_event("build_vocab", update=update, trim_rule=str(trim_rule))

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Token, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Choose words from their counts, without a corpus.

        Parameters
        ----------
        word_freq : dict
            How often each word occurs.
        corpus_count : int, optional
            Kept as the attribute of that name.
        keep_raw_vocab, trim_rule, update
            As for `build_vocab`.

        Examples
        --------
        >>> model = Glove()
        >>> model.build_vocab_from_freq({"tea": 9, "nails": 2})
        >>> model.wv.index_to_key
        ['tea']
        """
        word_freq = vocabulary.checked_counts(word_freq)
        self.raw_vocab, self.corpus_count, self._scanned = word_freq, corpus_count or 0, None
        self.prepare_vocab(update, keep_raw_vocab, trim_rule)

    def scan_vocab(
        self,
        corpus_iterable: Corpus | None = None,
        corpus_file: CorpusFile | None = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """The first half of `build_vocab`: read a corpus into `raw_vocab`.

        Parameters
        ----------
        corpus_iterable, corpus_file, trim_rule
            As for `Glove`.
        progress_per, workers
            Accepted for Word2Vec's sake.

        Returns
        -------
        tokens, documents : int
            How many were read.

        Examples
        --------
        >>> Glove().scan_vocab([["tea", "with", "milk"], ["tea"]])
        (4, 2)
        """
        self._scanned = text = self._read(corpus_iterable, corpus_file, trim_rule)
        self.raw_vocab = text.tally.counts()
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
        """The second half of `build_vocab`: choose words from `raw_vocab`.

        Parameters
        ----------
        update, keep_raw_vocab, trim_rule
            As for `build_vocab`.
        min_count, sample : optional
            New values for these settings.
        dry_run : bool
            Only report.

        Returns
        -------
        dict
            Word2Vec's report on the choice.

        Examples
        --------
        >>> model = Glove()
        >>> _ = model.scan_vocab([["tea", "with", "milk"], ["tea"]])
        >>> model.prepare_vocab(min_count=2)["drop_unique"]
        2
        """
        self._check_update(update)
        tally, min_count, sample = self.raw_vocab, min_count or self.min_count, sample or self.sample
        settings = self._settings(min_count=min_count, sample=sample)
        selection = vocabulary.select_words(tally, settings.vocabulary, self.dictionary, trim_rule)
        report = vocabulary.report_selection(selection, tally, settings.counting)
        if dry_run:
            return report

        known = len(self.wv) if update else 0
        if update:
            self._extend_vocabulary(tally, selection.counts)
        else:
            vocabulary.check_selection(selection, tally)
            self._set_vocabulary(Vocabulary.from_counts(selection.counts))
        self.min_count, self.sample, self.effective_min_count = min_count, sample, selection.min_count
        if self._scanned is None:
            self._needs_text |= len(self.wv) > known
        elif self._scanned.tally.tokens and not any(text is self._scanned for text in self._texts):
            self._texts = [*self._texts, self._scanned]
        if not keep_raw_vocab:
            self.raw_vocab, self._scanned = {}, None
        return report

    def reset_from(self, other_model: "Glove | Word2Vec") -> None:
        """Take a copy of another model's vocabulary, with fresh weights.

        Parameters
        ----------
        other_model : Glove or Word2Vec
            The reverse, `Word2Vec.reset_from(glove)`, does not work.

        Examples
        --------
        >>> model = Glove()
        >>> model.reset_from(Word2Vec([["tea", "with", "tea"]], min_count=1))
        >>> model.wv.index_to_key
        ['tea', 'with']
        """
        self._set_vocabulary(Vocabulary.of(other_model.wv))
        self.corpus_count = other_model.corpus_count

    # Counting and training.

    def build_cooccurrence(
        self, corpus_iterable: Corpus | None = None, corpus_file: CorpusFile | None = None
    ) -> Counts:
        """Count without training. A model that has trained adds the text to its counts, as `train` would.

        Parameters
        ----------
        corpus_iterable, corpus_file : optional
            As for `Glove`. By default, what `build_vocab` read.

        Returns
        -------
        Counts
            The model's new `counts`.

        Examples
        --------
        >>> model = Glove(min_count=1)
        >>> model.build_vocab([["tea", "with", "milk"]])
        >>> model.build_cooccurrence()
        Counts(3 x 3, symmetric)
        """
        self._adopt_words()
        settings, words = self._settings(), Vocabulary.of(self.wv)
        has_corpus = corpus_iterable is not None or corpus_file is not None
        texts = self._texts if self._texts and not has_corpus else [self._read(corpus_iterable, corpus_file)]
        kept = self.counts if self.train_count and settings.training.accumulate else None
        counts = self._counts_after(plan_update(kept, texts, words, settings))
        self._set_counts(counts, has_corpus)
        return counts

    def train(
        self,
        corpus_iterable: Corpus | None = None,
        corpus_file: CorpusFile | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Sequence[Callback] = (),
        *,
        accumulate: bool | None = None,
    ) -> tuple[int, int]:
        """Train on from the current weights.

        Each call runs its own schedule from `alpha` to `min_alpha`, and continues AdaGrad's state. Ctrl-C keeps what
        was learned. If the loss ever diverges, a `FloatingPointError` names the epoch and the last good weights stay.

        **A corpus is added to the counts so far.** Text that comes again, in any order or batches, is recognised by
        hashes of its documents and not counted twice. Real corpora repeat some documents, and those count in full: a
        batch is taken to come again only if it is an earlier one, or if a tenth of its long documents' tokens are
        known. Past 5 million documents, only whole batches are recognised. Counting settings apply to new documents;
        pass all the text to count it again under new ones.

        **Calls share the work**, so a loop over batches is cheap. The first update, and any call with all the text or
        none, fits the whole matrix in each epoch. In a longer series, the whole is fitted once it has grown by a ninth,
        or once the calls have asked for `epochs` passes over the text between them, and at least two. While the
        vocabulary shows that more text will come, it waits for growth of a half, or for the last part. The calls in
        between fit only new words and those whose own counts have grown by a fifth, and repeat the latest of `losses`.

        **An empty batch** is no error, and runs no callbacks. An empty generator is one, since it may be used up, and
        so is a whole first corpus in which no two words meet.

        Parameters
        ----------
        corpus_iterable, corpus_file : optional
            As for `Glove`. Without one, train on the counts so far and on any text that `build_vocab` has read since.
        epochs, start_alpha, end_alpha, accumulate : optional
            In place of the settings `epochs`, `alpha`, `min_alpha` and `accumulate`. As in Word2Vec, `epochs` stays.
        callbacks : sequence of gensim.models.callbacks.CallbackAny2Vec
            As for `Glove`.
        total_examples, total_words, word_count, queue_factor, report_delay, compute_loss
            Accepted for Word2Vec's sake.

        Returns
        -------
        effective, raw : int
            The tokens that were counted and that were read, each times the epochs. A batch with no pair of known
            words changes no vector, and the first number is then 0.

        Examples
        --------
        >>> model = Glove([["tea", "with", "milk"]], min_count=1)
        >>> model.train([["milk", "with", "tea", "please"]], epochs=2)
        (6, 8)
        """
        started, has_corpus = time.perf_counter(), corpus_iterable is not None or corpus_file is not None
        self._adopt_words()
        if self.checkpoint_dir is not None and is_format_1(self.checkpoint_dir, self.train_count):
            self._go_on_as_in_format_1()
        schedule = Schedule.of(self._settings().training, epochs, start_alpha, end_alpha)
        kept = self._counts_to_keep(has_corpus, accumulate)
        texts = [self._read(corpus_iterable, corpus_file)] if has_corpus else self._texts
        if has_corpus and not texts[0].tally.tokens and not may_be_used_up(corpus_iterable, bool(self._texts)):
            return 0, 0
        if start_alpha is None and self.alpha <= 0:
            warnings.warn(f"alpha is no longer above 0, so training uses {schedule.start_alpha}", stacklevel=2)

        self.epochs = schedule.epochs
        has_schedule = (epochs, start_alpha, end_alpha) != (None, None, None)
        job = self._interrupted_job(texts, schedule if has_schedule else None) or self._new_job(texts, kept, schedule)
        tokens = sum(text.tally.tokens for text in texts)
        with contextlib.nullcontext() if self.checkpoint_dir is None else self._open_checkpoint(job) as checkpoint:
            counts = self._counts_after(job.update, job.pace.is_whole, checkpoint)
            is_batch = has_corpus and (self.train_count > 0 or tokens < self.corpus_total_words)
            is_idle = is_batch and lacks_pairs(job.update, counts)  # for a whole corpus, that is an error
            if is_idle:
                job = replace(job, pace=Pace(0, False, self._backlog))
            if job.update.base is not None or (not is_idle and counts.has_at_least(1)):
                self._set_counts(counts, has_corpus)
            job, texts = replace(job, update=job.update._replace(texts=(), base=None)), []  # to make room
            with self._timed("cells"):
                weights, objective = self._require_weights(), job.settings.objective
                problem = pose_problem(counts, weights, job.pace, objective, self._fit_resources())
            with self._timed("train"):
                self._fit(job, problem, checkpoint, callbacks or ())

        self.train_count += 1
        self.total_train_time += (seconds := time.perf_counter() - started)
        self.add_lifecycle_event("train", msg=f"{job.schedule.epochs} epochs took {seconds:.1f}s")
        raw = tokens if has_corpus else counts.origin.tokens
        effective = 0 if is_idle else raw * counts.origin.counted_tokens // max(counts.origin.tokens, 1)
        return effective * job.schedule.epochs, raw * job.schedule.epochs

    def get_latest_training_loss(self) -> float:
        """Report on the latest `train` call.

        Returns
        -------
        float
            The sum of `losses` over its finished epochs.

        Examples
        --------
        >>> model = Glove([["tea", "with", "milk"]], min_count=1, epochs=1)
        >>> [model.get_latest_training_loss()] == model.losses
        True
        """
        return self.running_training_loss

    def predict_output_word(
        self, context_words_list: Iterable[Token], topn: int = 10
    ) -> list[tuple[Token, float]] | None:
        """Rank words by how often the model expects them with the given ones.

        For each given word i, the fitted counts `exp(w[i] @ c[j] + b[i] + b~[j])` are scaled to probabilities; the
        result is their mean. With `symmetric=False` that predicts what follows. Edits to `wv` count only after the
        next `train`. A toy of a few dozen pairs gets few steps in an epoch, and needs `epochs=200` or so.

        Parameters
        ----------
        context_words_list : list of str or int
            Words that are unknown or were never trained are skipped.
        topn : int
            How many words to return.

        Returns
        -------
        list of (word, probability), or None if no given word is known
            The likeliest first. The given words themselves have probability 0.

        Examples
        --------
        >>> model = Glove([["tea", "milk"]] * 50 + [["nails", "hammer"]] * 50 + [["tea", "nails"]], epochs=99)
        >>> [word for word, probability in model.predict_output_word(["tea"], topn=1)]
        ['milk']
        """
        return prediction.predict_words(self._require_weights(), self.wv, context_words_list, topn)

    # What a model holds.

    @property
    def cooccurrence(self) -> csr_matrix | None:
        """The counts as a float32 `csr_matrix` with both triangles, in `wv`'s order, built when first read; or None."""
        return None if self.counts is None else self.counts.matrix

    @property
    def word_vectors(self) -> np.ndarray:
        """The fitted w, of shape (words, vector_size). With left-only counts, these are for the earlier of a pair."""
        return np.asarray(self._require_weights().vectors[0])

    @property
    def context_vectors(self) -> np.ndarray:
        """The fitted c, which with tied weights is w."""
        return np.asarray(self._require_weights().vectors[-1])

    @property
    def word_biases(self) -> np.ndarray:
        """The fitted b, of shape (words,)."""
        return np.asarray(self._require_weights().biases[0])

    @property
    def context_biases(self) -> np.ndarray:
        """The fitted b~, which with tied weights is b."""
        return np.asarray(self._require_weights().biases[-1])

    def merged_vectors(self) -> KeyedVectors:
        """Join a fine-tuned model's vectors to the pretrained ones of all other words.

        Returns
        -------
        KeyedVectors
            New ones, with the pretrained words first.

        Examples
        --------
        >>> general = Glove([["tea", "with", "milk"]], min_count=1).wv
        >>> Glove([["tea", "bag"]], min_count=1, pretrained=general).merged_vectors().index_to_key
        ['milk', 'with', 'tea', 'bag']
        """
        if self._pretrained is None:
            raise ValueError("this model has no pretrained vectors: none were given or saved; use its wv")
        return fine_tuning.merged(self._pretrained, self.wv)

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Estimate what must stay in memory during training. Counts and cells can wait on disk, so are left out.

        Parameters
        ----------
        vocab_size : int, optional
            By default, that of the model.
        report : dict, optional
            Other items to include.

        Returns
        -------
        dict
            Bytes for "vocab", "vectors", "weights" and "ngrams", and their "total".

        Examples
        --------
        >>> Glove().estimate_memory(1000)["vectors"]
        400000
        """
        weights = self.weights or self._empty_weights()
        report = (report or {}) | self._bytes_for(int(vocab_size or len(self.wv)), weights)
        return report | {"total": sum(report.values())}

    def __str__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"

    def __repr__(self) -> str:
        state = f"{len(self.wv):,} words, {self.wv.vector_size} dimensions, {len(self.losses)} epochs trained"
        unusual = [name for name, setting in SETTINGS.items() if getattr(self, name) != setting.default]
        shown = ", ".join(
            f"{name}={getattr(self, name)!r}" for name in unusual if name not in ("vector_size", "workers")
        )
        return f"<{type(self).__name__}: {'; '.join(filter(None, [state, shown]))}>"

    # Saving and copying.

    def save(
        self,
        fname_or_handle: PathLike | IO[bytes],
        separately: list[str] | None = None,
        sep_limit: int = 10 * 1024**2,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int = PICKLE_PROTOCOL,
    ) -> None:
        """Save the model, which then goes on exactly as the original would. A failure leaves any earlier save.

        Large arrays go in side files named `<path>.glove-<tag>...`. Each save uses a new tag and then removes the old
        one's files, so it is safe to save over a memory-mapped model, or from two processes.

        Not saved: callbacks, `trim_rule`, a `tokenize` function, the Dask client, `scratch_dir`, `checkpoint_dir`, and
        your text. So if `build_vocab` has read text that nothing has counted, the loaded model's `train` asks for it.
        A copy or a plain pickle does keep that text.

        Parameters
        ----------
        fname_or_handle : path, URL or open binary file
            A URL or an open file is written directly, in one piece.
        separately : list of str, optional
            Attributes that get side files whatever their size.
        sep_limit : int
            Arrays of so many elements go into side files, whose names begin with the path.
        ignore : collection of str
            What to leave out. "cooccurrence" and "pretrained" are large, and serve only for training on more text.
        pickle_protocol : int
            As for `pickle.dump`.

        Examples
        --------
        >>> Glove([["tea", "with", "milk"]], min_count=1).save("drinks.model", ignore=["cooccurrence"])
        """
        self.add_lifecycle_event("saving", fname_or_handle=str(fname_or_handle), ignore=sorted(ignore))
        apart = [vars(self).get(name) for name in separately or ()]
        options = persistence.SaveOptions(apart, sep_limit, pickle_protocol)
        persistence.save_file(type(self), persistence.to_fields(vars(self), ignore), fname_or_handle, options)

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        """Open a model that this or an earlier release saved. It is a pickle, so open only files that you trust.

        Parameters
        ----------
        fname : path or URL
            Checksums cover all of a model, and a damaged one is refused.
        mmap : "r" or "c", optional
            Map the side files into memory, unless the save is compressed. They are copied only if the model trains
            again. "r+" is refused, since its edits would break the checksums.

        Returns
        -------
        Glove

        Examples
        --------
        >>> Glove([["tea", "with", "milk"]], min_count=1).save("drinks.model")
        >>> len(Glove.load("drinks.model").wv)
        3
        """
        model = persistence.load_file(fname, mmap, super().load)
        if not isinstance(model, cls):
            raise AttributeError(f"{fname} holds a {type(model).__name__}; use {type(model).__name__}.load instead")
        return model

    def __getstate__(self) -> persistence.Envelope:
        return persistence.seal(persistence.to_fields(vars(self), with_text=True))

    def __setstate__(self, envelope: persistence.Envelope) -> None:
        if persistence.needs_side_files(envelope):
            self._envelope = envelope  # Gensim's `load` goes on to `_load_specials`, which is told where they are
        else:
            self._restore(persistence.unseal(envelope))

    def _load_specials(self, fname: str, mmap: str | None, *_: object) -> None:
        if "wv" not in vars(self):
            envelope = self.__dict__.pop("_envelope")
            self._restore(persistence.unseal(envelope, persistence.side_files_prefix(envelope, fname), mmap))

    def _save_specials(self, *_: object) -> list[Any]:
        """Gensim calls this when it saves an object that holds a model. Our envelope has all the arrays."""
        return []

    def _restore(self, fields: persistence.Fields) -> None:
        self._start_in_this_process(client=None)
        self.__dict__.update(persistence.from_fields(fields))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        other = memo[id(self)] = object.__new__(type(self))
        other._restore(copy.deepcopy(persistence.to_fields(vars(self)), memo))
        other._client, other.scratch_dir = self._client, self.scratch_dir
        other._texts, other._scanned, other._needs_text = self._texts, self._scanned, self._needs_text
        return other

    # The state, and the few ways in which it changes.

    def _start_in_this_process(self, client: "Client | None") -> None:
        self.load = call_on_class_only  # type: ignore[method-assign]
        self._client = client
        self._resources = Resources()
        self._scanned, self._texts = None, []
        self._interrupted: Interruption | None = None
        self._abandoned_calls = 0  # interrupted under a checkpoint, and not continued

    def _forget(self) -> None:
        self.wv = subword_vectors.empty_vectors(self._settings().weights)
        self.wv.vectors_lockf = np.ones(1, np.float32)
        self.weights: Weights | None = None
        self.counts: Counts | None = None
        self.losses: list[float] = []
        self._projection: projection.Projection | None = None
        self._is_users_space = False  # whether the user supplied any vector; such a space is left as it is
        self._backlog = Backlog()
        self._vocabulary_grows = False  # whether it has been updated
        self._needs_text = False  # whether there are words whose text the model neither holds nor has counted
        self._texts = []

    def _settings(self, **changes: Any) -> Settings:
        return Settings.of(vars(self) | spent_rates(self.alpha, self.min_alpha) | changes)

    def _empty_weights(self) -> Weights:
        settings = self._settings()
        is_symmetric = settings.counting.symmetric or not settings.counting.ordered
        return Weights.empty(settings.weights.vector_size, settings.weights.tied and is_symmetric)

    def _require_weights(self) -> Weights:
        if self.weights is not None:
            return self.weights
        if len(self.wv):
            raise ValueError("wv was replaced by vectors that this model did not make; pass them as pretrained=")
        raise NoWordsError("you must first build vocabulary before training the model: call build_vocab")

    def _check_update(self, update: bool) -> None:
        if update and not len(self.wv):
            raise NoWordsError("update=True needs an earlier vocabulary; call build_vocab without it first")

    def _set_vocabulary(self, words: Vocabulary) -> None:
        fine_tuning.check_pretrained(self._pretrained, self.vector_size)
        subword_vectors.check_spelling(words.keys, self._settings().weights)
        weights = self._empty_weights()
        self._fit_resources(len(words), weights)
        found = self._look_up(words.keys)
        scaling = None if found is None else fine_tuning.scaling_for(found, words.keys)
        self._forget()
        self.weights, self._projection = weights, scaling
        self._add_rows(words, found)

    def _extend_vocabulary(self, tally: Mapping[Token, int], chosen: Mapping[Token, int]) -> None:
        self._adopt_words()
        known = Vocabulary.of(self.wv)
        words = known.extended(tally, chosen)
        self._fit_resources(len(words))
        found = self._look_up(words.keys[len(known) :])
        if self.counts is not None and self.counts.has_rows_of(known):
            self.counts = self.counts.with_words(words.word_counts())
        self._add_rows(words, found)
        self._vocabulary_grows = True

    def _look_up(self, keys: list[Token]) -> np.ndarray | None:
        return None if self._pretrained is None or not keys else fine_tuning.look_up(keys, self._pretrained)

    def _add_rows(self, words: Vocabulary, found: np.ndarray | None) -> None:
        """Give weights to the `words` that have none, starting from any pretrained vectors `found` for them."""
        wv, known, settings = self.wv, self._require_weights().words, self._settings()
        wv.index_to_key, wv.key_to_index, wv.expandos["count"] = words.keys, words.rows, words.counts
        wv.allocate_vecattrs()
        if 1 < len(wv.vectors_lockf) == known:  # one lock a word: new words must not inherit those of the first rows
            wv.vectors_lockf = np.pad(wv.vectors_lockf, (0, len(words) - known), constant_values=1)
        if isinstance(wv, FastTextKeyedVectors):
            wv.buckets_word = wv.buckets_word[:known] + subword_vectors.ngrams_of(words.keys[known:], wv)
        self.weights = self._require_weights().grown(len(words), settings.weights, self._resources.threads)
        self._show(is_new := np.arange(len(words)) >= known)
        if found is not None:
            self.weights = fine_tuning.anchored(self.weights, found, self._projection, settings.training.mu)
            np.copyto(wv.vectors[known:], found, where=found.any(axis=1, keepdims=True))
            self._note_changed(is_new)
            self._is_users_space = True

    def _set_weights(self, weights: Weights) -> None:
        before, self.weights = self._require_weights(), weights
        if weights is not before:
            self._show(weights.rows_unlike(before, self._resources.threads))

    def _set_projection(self, new: projection.Projection | None) -> None:
        if new != self._projection:
            self._projection = new
            self._show(np.ones(len(self.wv), bool))

    def _show(self, rows: np.ndarray) -> None:
        """Renew the marked rows of `wv`."""
        if rows.any():
            weights, threads = self._require_weights(), self._resources.threads
            self.wv.vectors = projection.renewed(self.wv.vectors, rows, weights, self._projection, threads)
            self._note_changed(rows)

    def _note_changed(self, rows: np.ndarray) -> None:
        """Renew what Gensim derives from the marked rows of `wv.vectors`, or derives them from."""
        self.wv.norms = None
        if isinstance(self.wv, FastTextKeyedVectors):
            self.wv.vectors_vocab = subword_vectors.own_vectors(self.wv, rows)

    def _adopt_words(self) -> None:
        """Give weights to any words that the user has put at the end of `wv`. Their vectors then count as edits."""
        weights, vectors = self._require_weights(), self.wv.vectors
        is_own = hasattr(self.wv, "vectors_lockf")  # unlike vectors from a file
        if is_own and len(self.wv) > weights.words and vectors.shape == (len(self.wv), weights.vector_size):
            words = Vocabulary.of(self.wv)
            if self.counts is not None and list(self.counts.words) == words.keys[: weights.words]:
                self.counts = self.counts.with_words(words.word_counts())
            self._add_rows(words, None)
            self.wv.vectors = vectors
            self._adopt_edits()
        projection.check_fit(self._require_weights(), self.wv)

    def _adopt_edits(self) -> None:
        """Make the weights follow any vectors that the user has written into `wv`."""
        projection.check_fit(self._require_weights(), self.wv)
        weights = projection.with_edits(
            self._require_weights(), self.wv.vectors, self._projection, self._resources.threads
        )
        if weights is not self.weights:
            self._note_changed(weights.rows_unlike(self._require_weights()))
            self.weights, self._is_users_space = weights, True

    def _set_counts(self, counts: Counts, from_corpus: bool) -> None:
        self.counts, self._texts = counts, []
        self._needs_text &= not from_corpus

    @property
    def _locks(self) -> np.ndarray:
        return np.array(self.wv.vectors_lockf, np.float32)

    def _bytes_for(self, words: int, like: Weights) -> dict[str, int]:
        is_anchored = self._pretrained is not None or like.anchors is not None
        finishing_bytes = finishing.bytes_needed(words, like.vector_size, FinishingSettings.of(vars(self)))
        return {
            "vocab": words * vocabulary.WORD_BYTES,
            "vectors": words * like.vector_size * 4,
            "weights": training_bytes(words, like.vector_size, like.tied, is_anchored) + finishing_bytes,
            "ngrams": subword_vectors.bytes_needed(words, WeightSettings.of(vars(self))),
        }

    def _fit_resources(self, words: int | None = None, like: Weights | None = None) -> Resources:
        """Follow the settings, which scripts may have changed, leaving room for so many words with such weights."""
        words, like = words or len(self.wv), like or self.weights or self._empty_weights()
        needed, machine = sum(self._bytes_for(words, like).values()), MachineSettings.of(vars(self))
        self._resources.configure(machine.threads, machine.memory_bytes, machine.scratch_dir, reserved=needed)
        if needed > self._resources.limit:
            raise MemoryError(
                f"the weights of {words:,} words at {like.vector_size} dimensions need {needed / 1e6:,.1f} MB, but "
                f"memory_limit is {self._resources.limit / 1e6:,.1f} MB; raise it or min_count, or lower vector_size "
                "or max_final_vocab, or with subwords bucket"
            )
        return self._resources

    # The stages of a call.

    @contextlib.contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.timings[stage] = time.perf_counter() - started

    def _read(
        self, sentences: Corpus | None, corpus_file: CorpusFile | None, trim_rule: TrimRule | None = None
    ) -> AnyText:
        extras: dict[str, Any] = {"dictionary": self.dictionary, "trim_rule": trim_rule, "client": self._client}
        with self._timed("read"):
            return read_text(sentences, corpus_file, self._settings(), self._fit_resources(), **extras)

    def _counts_to_keep(self, has_corpus: bool, accumulate: bool | None) -> Counts | None:
        """The counts that a `train` call starts from. Raises RuntimeError if it could not do what is asked."""
        if self._needs_text and not has_corpus:
            raise RuntimeError(
                "the model does not have the text of its newest words, which is never saved; pass a corpus"
            )
        lost_counts = accumulate and self.train_count > 0
        no_text = not has_corpus and not self._texts
        if self.counts is None and (lost_counts or no_text):
            raise RuntimeError("this model has no co-occurrence matrix: none was counted or saved; pass a corpus")
        keeps = self.accumulate if accumulate is None else accumulate
        return self.counts if keeps or not has_corpus else None

    def _go_on_as_in_format_1(self) -> None:
        """A checkpoint of 0.1.0 ends as it would have there, so nothing newer is switched on."""
        self.__dict__.update(ADDED_SINCE_FORMAT_1)
        if self._pretrained is not None:
            self.weights, self._projection = fine_tuning.as_in_format_1(self._require_weights(), self.wv.vectors), None
            self._show(self.weights.evidence == 0)

    def _interrupted_job(self, texts: list[AnyText], schedule: Schedule | None) -> Job | None:
        """The job that was stopped under a checkpoint, if this call asks for the same and nothing has changed."""
        stopped, self._interrupted = self._interrupted, None
        if stopped is None:
            return None
        self._adopt_edits()
        if stopped.is_continued_by(texts, schedule, self._settings(), self._require_weights()):
            return replace(stopped.job, settings=self._settings())
        self._abandoned_calls += 1
        return None

    def _new_job(self, texts: list[AnyText], kept: Counts | None, schedule: Schedule) -> Job:
        settings, words = self._settings(), Vocabulary.of(self.wv)
        update = plan_update(kept, texts, words, settings)
        pace = full_pace(schedule.epochs, update.tokens)
        if settings.training.accumulate:
            pace = choose_pace(self._backlog, schedule.epochs, update, expected_tokens=self.corpus_total_words)
        job = Job(update, schedule, pace, settings, epochs_before=len(self.losses))
        if pace.passes or self.checkpoint_dir is not None:
            self._adopt_edits()
        if self.checkpoint_dir is None:
            return job
        is_old = is_format_1(self.checkpoint_dir, self.train_count)
        return job.identified(self._require_weights(), self.wv.vectors_lockf, as_in_format_1=is_old)

    @contextlib.contextmanager
    def _open_checkpoint(self, job: Job) -> Iterator[Checkpoint]:
        assert self.checkpoint_dir is not None
        call = self.train_count + self._abandoned_calls
        with open_checkpoint(self.checkpoint_dir, call, job.identity, job.update) as checkpoint:
            try:
                yield checkpoint
            except BaseException:
                self._interrupted = Interruption(job, self._require_weights())
                raise

    def _counts_after(self, update: Update, is_final: bool = True, checkpoint: Checkpoint | None = None) -> Counts:
        if not update.has_news and update.base is not None:
            return update.base
        with self._timed("count"):
            return apply_update(
                update,
                self._settings(),
                self._fit_resources(),
                vocabulary_grows=self._vocabulary_grows and self.accumulate,
                is_final=is_final,
                remembered=checkpoint.counts if checkpoint else operator.call,
            )

    def _fit(
        self, job: Job, problem: Problem | None, checkpoint: Checkpoint | None, callbacks: Sequence[Callback]
    ) -> None:
        """Run a job's epochs, with its callbacks. The weights reach the model only when someone may read them."""
        if problem is not None:
            self.weights = with_holds_set(problem.prepare(self._require_weights()), problem, job)
        trainer = open_trainer(problem, job, self._require_weights().vector_size)
        self._backlog = replace(self._backlog, passes_owed=None)  # so that, if this call fails, the next fits all

        def publish(is_last: bool = False) -> None:
            self._set_weights(trainer.unload(self._require_weights(), is_last))

        def notify(hook: str) -> None:
            if callbacks:
                publish()
                weights, locks = self.weights, self._locks
                for callback in callbacks:
                    getattr(callback, hook)(self)
                self._adopt_edits()
                if self.weights is not weights or not np.array_equal(self._locks, locks):
                    trainer.load(self._require_weights(), self._locks)

        def record(losses: list[float], is_restored: bool = False) -> None:
            self.losses[job.epochs_before :], self.running_training_loss = losses, sum(losses, 0.0)
            if len(losses) == job.schedule.epochs:
                publish(is_last=True)
                self._finish(job, problem, clues, is_restored)
                self._backlog = job.pace.backlog

        with contextlib.closing(trainer), self._finding_clues(job, problem) as clues:
            try:
                record(losses := [])
                notify("on_train_begin")
                if checkpoint:
                    record(losses := self._resume(checkpoint), is_restored=True)
                trainer.load(self._require_weights(), self._locks)
                for epoch in range(len(losses), job.schedule.epochs):
                    notify("on_epoch_begin")
                    loss = trainer.run_epoch(epoch)
                    latest = self.losses[-1] if self.losses else 0.0
                    record(losses := [*losses, latest if loss is None else loss])
                    notify("on_epoch_end")
                    if checkpoint:
                        publish()
                        checkpoint.save(self._progress(losses))
                notify("on_train_end")
            finally:
                publish()  # Ctrl-C keeps what was learned

    def _progress(self, losses: list[float]) -> Progress:
        return Progress(losses, self._require_weights(), self._locks, self._projection, self._is_users_space)

    def _resume(self, checkpoint: Checkpoint) -> list[float]:
        """Go to the last state in the checkpoint, and return the losses of the epochs that led to it."""
        progress = checkpoint.restore(self._progress([]))
        self._set_weights(progress.weights)
        self._set_projection(progress.projection)
        self.wv.vectors_lockf, self._is_users_space = progress.locks, progress.is_users_space
        return progress.losses

    def _is_finish_due(self, job: Job, problem: Problem | None) -> bool:
        """Where earlier text is forgotten, or a vector is the user's, untouched words must stay as they are."""
        if problem is None or not job.pace.is_whole or self._is_users_space or (self._locks != 1).any():
            return False
        settings = job.settings
        follows_weights = settings.training.accumulate or settings.finishing.spelling or settings.finishing.word_order
        return not self.train_count or bool(follows_weights and problem.has_all_evidence)

    def _finding_clues(self, job: Job, problem: Problem | None) -> AbstractContextManager[Callable[[], Clues]]:
        """Start on what the finish will need, if it looks as if there will be one."""
        keys, size, counts = job.update.words.keys, self._require_weights().vector_size, self.counts
        threads = self._resources.for_tokens(0 if problem is None else int(problem.frequencies.sum())).threads

        def find() -> Clues:
            assert problem is not None
            neighbours = counts and counts.neighbours
            return finishing.find_clues(keys, problem.frequencies, neighbours, size, job.settings.finishing, threads)

        is_early = problem is not None and finishing.are_best_found_early(problem.cells.size, threads)
        return in_background(find, threads if is_early and self._is_finish_due(job, problem) else 1)

    def _finish(self, job: Job, problem: Problem | None, clues: Callable[[], Clues], is_restored: bool) -> None:
        """After a fit of the whole matrix, derive anew all that `wv` has beyond the weights."""
        if problem is None or not job.pace.is_whole:
            return
        settings, weights = job.settings.finishing, self._require_weights()
        if problem.is_exact and settings.flattening == FinishingSettings.flattening:  # any other is taken as given
            settings = replace(settings, flattening=0.0)
        had_extra = projection.has_extra(self._projection)
        with self._timed("finish"):
            if self._is_finish_due(job, problem) and not (is_restored and had_extra):
                new = finishing.finish(weights, problem.cells.size, clues, settings, self._resources.threads)
                if had_extra and projection.has_extra(new):
                    new = finishing.aligned(new, weights, self.wv.vectors)
                self._set_projection(new)
            if isinstance(self.wv, FastTextKeyedVectors):
                self.wv.vectors_ngrams = subword_vectors.fit_ngrams(self.wv, problem.frequencies)
                self._note_changed(np.ones(weights.words, bool))


document_settings(Glove)

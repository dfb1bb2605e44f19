"""`Glove`: Word2Vec's life cycle in front of the GloVe pipeline.

The stages take values and return values. This class decides when each runs, and is the only owner of a model's state.
"""

import contextlib
import copy
import logging
import math
import operator
import os
import time
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any, Self, Unpack

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec as Callback
from gensim.utils import PICKLE_PROTOCOL, SaveLoad, call_on_class_only
from scipy.sparse import csr_matrix

from . import fine_tuning, memory, persistence, prediction, vocabulary
from ._runtime.files import PathLike
from ._runtime.resources import Resources
from .cooccurrence import Counts, Matrix, Origin
from .corpus import Corpus, CorpusFile, TrimRule, WordsById
from .corpus.bags import check_dictionary
from .corpus.signature import Signature
from .corpus.tokens import Token
from .counting import AnyText, Pending, Update, read_text
from .embeddings import Embeddings
from .parameters import Parameters
from .settings import PAPER, SETTINGS, BackendName, Settings, Tokenizer, document_settings, seed_or_random
from .training.backends.interface import require_tensorflow
from .training.checkpoint import FORMAT_VERSION
from .training.problem import Batch, pose_problem
from .training.runs import Run, Runs
from .training.trainer import Trainer
from .vocabulary import Keys, NoWordsError, RunningTally, Vocabulary
from .word2vec import Word2VecLeftovers, Word2VecOnly, may_be_used_up, set_aside, spent_rates

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger(__name__)

_SHARD_TOKENS = 2 * 10**6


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
    counts: Counts | None
    _pending: Pending
    _tally: RunningTally
    _stale_share: float  # of the text, that has been trained on since the whole was last fitted

    def __init__(
        self,
        sentences: Corpus | None = None,
        corpus_file: CorpusFile | None = None,
        vector_size: int | None = None,
        alpha: float = Settings.alpha,
        window: int = Settings.window,
        min_count: int | None = None,
        *,
        dictionary: WordsById | None = None,
        pretrained: KeyedVectors | None = None,
        client: "Client | None" = None,
        trim_rule: TrimRule | None = None,
        callbacks: Sequence[Callback] = (),
        compute_loss: bool = False,
        comment: object = None,
        max_vocab_size: int | None = Settings.max_vocab_size,
        max_final_vocab: int | None = Settings.max_final_vocab,
        sorted_vocab: bool = Settings.sorted_vocab,
        symmetric: bool = Settings.symmetric,
        distance_weighting: bool = Settings.distance_weighting,
        sample: float | None = Settings.sample,
        repeat_weight: float = Settings.repeat_weight,
        x_max: float | None = Settings.x_max,
        exponent: float = Settings.exponent,
        unseen: float = Settings.unseen,
        shrinkage: float = Settings.shrinkage,
        thinning: bool = Settings.thinning,
        adaptive: bool = Settings.adaptive,
        tied: bool = Settings.tied,
        initial_accumulator: float = Settings.initial_accumulator,
        flattening: float | None = Settings.flattening,
        spelling: float = Settings.spelling,
        word_order: float = Settings.word_order,
        subwords: bool = Settings.subwords,
        min_n: int = Settings.min_n,
        max_n: int = Settings.max_n,
        bucket: int = Settings.bucket,
        epochs: int = Settings.epochs,
        min_alpha: float | None = Settings.min_alpha,
        mu: float = Settings.mu,
        accumulate: bool = Settings.accumulate,
        seed: int | None = Settings.seed,
        column: str | int | None = Settings.column,
        lowercase: bool = Settings.lowercase,
        tokenize: bool | Tokenizer = Settings.tokenize,
        ordered: bool = Settings.ordered,
        encoding: str = Settings.encoding,
        workers: int | None = Settings.workers,
        backend: BackendName = Settings.backend,
        memory_limit: int | str | None = Settings.memory_limit,
        scratch_dir: PathLike | None = Settings.scratch_dir,
        checkpoint_dir: PathLike | None = Settings.checkpoint_dir,
        **word2vec_only: Unpack[Word2VecOnly],
    ) -> None:
        check_dictionary(dictionary)
        fine_tuning.check_pretrained(pretrained, vector_size)
        if vector_size is None:
            vector_size = Settings.vector_size if pretrained is None else pretrained.vector_size
        min_count, seed = vocabulary.default_min_count(min_count, dictionary), seed_or_random(seed)
        settings = Settings.of(locals())
        if backend == "tensorflow":
            require_tensorflow()

        self.__dict__.update(vars(settings) | {"workers": settings.threads} | set_aside(word2vec_only, settings))
        self.dictionary, self.comment, self.compute_loss = dictionary, comment, compute_loss
        self.raw_vocab: Mapping[Token, int] = {}
        self.effective_min_count, self.corpus_count, self.corpus_total_words, self.train_count = min_count, 0, 0, 0
        self.total_train_time = self.running_training_loss = 0.0
        self.timings: dict[str, float] = {}
        self._scanned = None
        self._start_in_this_process(client)
        self._start_afresh(Vocabulary.from_counts({}), settings, pretrained)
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
        model._embeddings.take_parameters(model.weights.with_parameters(vectors, biases))
        model._embeddings.is_users = np.ones(len(words), bool)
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
            Add to the words and counts there are, rather than start afresh. A word joins once its count over all
            batches reaches `min_count`. With symmetric counts, it brings its pairs from the earlier updates.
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
        settings = self._settings()
        self._scanned = text = self._read(corpus_iterable, corpus_file, settings, trim_rule)
        needs_rare_words = update or keep_raw_vocab or overrides
        self.raw_vocab = vocabulary.candidates(text.tally, 1 if needs_rare_words else settings.min_count, trim_rule)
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
        self._scanned = text = self._read(corpus_iterable, corpus_file, self._settings(), trim_rule)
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
        settings, text = self._settings(min_count=min_count, sample=sample), self._scanned
        signature, totals = text.signature if text else Signature(), self.raw_vocab
        is_repeat = update and signature.look_up(self._tally.batches)
        if update or text is None:
            tally, totals = (self._tally if update else RunningTally()).including(self.raw_vocab, signature)
        else:
            tally = RunningTally.of(text.tally, signature)
        if self._runs.next_checkpoint(settings, self.train_count).format < FORMAT_VERSION:
            totals = self.raw_vocab  # a run that an earlier release began chose each batch's words by itself
        selection = vocabulary.select_words(totals, settings, self.dictionary, trim_rule)
        report = vocabulary.report_selection(selection, totals, settings)
        if dry_run:
            return report

        known = len(self.wv) if update else 0
        if update:
            self._extend_vocabulary({} if is_repeat else self.raw_vocab, selection.counts, settings)
        else:
            vocabulary.check_selection(selection, totals)
            self._set_vocabulary(Vocabulary.from_counts(selection.counts))
        self.__dict__.update(settings.chosen(["min_count", "sample"]), effective_min_count=selection.min_count)
        self._tally = tally
        if text or len(self.wv) > known:
            self._pending = self._pending.including(text) if text else self._pending.including_missing()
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
        settings = self._settings()
        self._embeddings.take_edits(settings)
        has_corpus = corpus_iterable is not None or corpus_file is not None
        text = self._read(corpus_iterable, corpus_file, settings) if has_corpus or not self._pending.texts else None
        update = self._plan_update(text, settings, keeps_counts=settings.accumulate and self.train_count > 0)
        with self._timed("count"):
            self.counts, _ = update.apply(settings, self._resources_for(settings), operator.call)
        self._pending = self._pending_after(text)
        return self.counts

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

        A corpus is added to the counts so far, and when the call returns the vectors reflect it. Its words are fitted
        to all their counts, old and new, each as much as the corpus adds to it, so a loop over batches is cheap. All
        text counts, with one exception: a batch of 100 tokens or more that repeats an earlier one exactly is another
        epoch. Changed settings for counting apply to new text, or to all of it if it was one batch and comes again.

        A batch that is empty, or has no pair of known words, trains nothing and runs no callbacks. But an empty
        generator is an error, since it may be used up, and so is a whole first corpus in which no two words meet.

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
        started = time.perf_counter()
        checkpoint = self._runs.next_checkpoint(self._settings(), self.train_count)
        asked = {"epochs": epochs, "alpha": start_alpha, "min_alpha": end_alpha, "accumulate": accumulate}
        settings = self._settings(**asked, _otherwise=checkpoint.settings_then)
        if start_alpha is None and self.alpha <= 0:
            warnings.warn(f"alpha is no longer above 0, so training uses {settings.alpha}", stacklevel=2)
        self._embeddings.take_edits(settings)

        has_corpus = corpus_iterable is not None or corpus_file is not None
        text = self._read(corpus_iterable, corpus_file, settings) if has_corpus else None
        if text and not text.tally.tokens and not may_be_used_up(corpus_iterable, bool(self._pending.texts)):
            return 0, 0
        if accumulate and self.train_count and self.counts is None:
            raise RuntimeError("this model has no co-occurrence matrix to add to: none was saved; leave out accumulate")
        self.epochs = settings.epochs

        run = Run(settings, checkpoint, text.signature if text else None, epochs_before=len(self.losses))
        with self._runs.running(run, self._embeddings) as run:
            if not run.is_counted:
                self._count(text, run)
            del text  # to make room
            is_trained = self._fit(run, callbacks or ())

        self.train_count += 1
        self.total_train_time += (seconds := time.perf_counter() - started)
        self.add_lifecycle_event("train", msg=f"{settings.epochs} epochs took {seconds:.1f}s")
        origin = self.counts.origin if self.counts else Origin()
        raw = run.corpus.tokens if run.corpus and has_corpus else origin.tokens
        effective = max(raw * origin.counted_tokens // max(origin.tokens, 1), 1) if is_trained else 0
        return effective * settings.epochs, raw * settings.epochs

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
        return prediction.predict_words(self.weights, self.wv, context_words_list, topn)

    # What a model holds.

    @property
    def wv(self) -> KeyedVectors:
        """The vectors."""
        return self._embeddings.wv

    @wv.setter
    def wv(self, wv: KeyedVectors) -> None:
        self._embeddings.wv = wv

    @property
    def weights(self) -> Parameters:
        """The fitted numbers and the optimiser's state."""
        return self._embeddings.require_words()

    @property
    def cooccurrence(self) -> csr_matrix | None:
        """The counts as a float32 `csr_matrix` with both triangles, in `wv`'s order, built when first read; or None."""
        return None if self.counts is None else self.counts.matrix

    @property
    def word_vectors(self) -> np.ndarray:
        """The fitted w, of shape (words, vector_size). With left-only counts, these are for the earlier of a pair."""
        return np.asarray(self.weights.vectors[0])

    @property
    def context_vectors(self) -> np.ndarray:
        """The fitted c, which with tied weights is w."""
        return np.asarray(self.weights.vectors[-1])

    @property
    def word_biases(self) -> np.ndarray:
        """The fitted b, of shape (words,)."""
        return np.asarray(self.weights.biases[0])

    @property
    def context_biases(self) -> np.ndarray:
        """The fitted b~, which with tied weights is b."""
        return np.asarray(self.weights.biases[-1])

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
        if self._embeddings.pretrained is None:
            raise ValueError("this model has no pretrained vectors: none were given or saved; use its wv")
        return fine_tuning.merged(self._embeddings.pretrained, self.wv)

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
        report = (report or {}) | memory.estimate(int(vocab_size or len(self.wv)), self._embeddings, self._settings())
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
        if "_envelope" in vars(self):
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
        other._pending, other._scanned = self._pending, self._scanned
        return other

    # The state, and the stages that change it.

    def _start_in_this_process(self, client: "Client | None") -> None:
        self.load = call_on_class_only  # type: ignore[method-assign]
        self._client, self._resources, self._runs = client, Resources(), Runs()

    def _settings(self, _otherwise: Mapping[str, Any] = {}, **arguments: Any) -> Settings:
        """One snapshot of the attributes, under those of a call's arguments that are not None."""
        given = {name: value for name, value in arguments.items() if value is not None}
        return Settings.of(vars(self) | spent_rates(self.alpha, self.min_alpha) | dict(_otherwise) | given)

    def _resources_for(self, settings: Settings, words: int | None = None) -> Resources:
        """Follow the settings, which scripts may have changed, leaving room for so many words."""
        memory.reserve(self._resources, len(self.wv) if words is None else words, self._embeddings, settings)
        self._embeddings.threads = self._resources.threads
        return self._resources

    @contextlib.contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.timings[stage] = time.perf_counter() - started

    def _check_update(self, update: bool) -> None:
        if update and not len(self.wv):
            raise NoWordsError("update=True needs an earlier vocabulary; call build_vocab without it first")

    def _set_vocabulary(self, words: Vocabulary) -> None:
        self._start_afresh(words, self._settings(), self._embeddings.pretrained)

    def _start_afresh(self, words: Vocabulary, settings: Settings, pretrained: KeyedVectors | None) -> None:
        embeddings = Embeddings.empty(settings, pretrained)
        memory.reserve(self._resources, len(words), embeddings, settings)
        embeddings.add_words(words, settings)
        self._embeddings, self._tally, self._pending = embeddings, RunningTally(), Pending()
        self._vocabulary_grows, self._stale_share = False, math.inf
        self.counts = None
        self.losses: list[float] = []

    def _extend_vocabulary(self, added: Mapping[Token, int], chosen: Mapping[Token, int], settings: Settings) -> None:
        self._embeddings.take_words(settings)
        words = Vocabulary.of(self.wv).extended(added, chosen)
        self._resources_for(settings, len(words))
        self._embeddings.add_words(words, settings)
        if self.counts and self.counts.under(words):
            self.counts = self.counts.with_words(words.word_counts())
        self._vocabulary_grows = True

    def _read(
        self, sentences: Corpus | None, files: CorpusFile | None, settings: Settings, trim_rule: TrimRule | None = None
    ) -> AnyText:
        extras: dict[str, Any] = {"dictionary": self.dictionary, "trim_rule": trim_rule, "client": self._client}
        with self._timed("read"):
            return read_text(sentences, files, settings, self._resources_for(settings), **extras)

    def _plan_update(self, text: AnyText | None, settings: Settings, keeps_counts: bool) -> Update:
        """For a corpus or, without one, for the pending text."""
        if text is None and self._pending.missing:
            raise RuntimeError("the model lacks the text of its newest words, which is never saved; pass a corpus")
        if text is None and not self._pending.texts and self.counts is None:
            raise RuntimeError("this model has no co-occurrence matrix: none was counted or saved; pass a corpus")
        if text and not text.tally.tokens:
            raise NoWordsError(
                "the corpus is empty; if it is a generator that build_vocab has used up, "
                "call train() without a corpus to train on what build_vocab read"
            )
        may_begin_loop = text is not None and self.counts is None and text.tally.tokens <= _SHARD_TOKENS
        texts, keeps_oov = (
            [text] if text else self._pending.texts,
            settings.accumulate and (self._vocabulary_grows or may_begin_loop),
        )
        return Update(self.counts if keeps_counts else None, texts, Vocabulary.of(self.wv), keeps_oov)

    def _pending_after(self, text: AnyText | None) -> Pending:
        return self._pending.apart_from(text, is_first=not self.train_count) if text else Pending()

    def _count(self, text: AnyText | None, run: Run) -> None:
        """Bring the counts up to date, and tell the run what to fit."""
        settings = run.settings
        update = self._plan_update(text, settings, keeps_counts=settings.accumulate or text is None)
        run.checkpoint.claim(update, self._embeddings, settings)
        try:
            with self._timed("count"):
                counts, has_pairs = update.apply(settings, self._resources_for(settings), run.checkpoint.counts)
        except KeyboardInterrupt:
            self._pending = self._pending_after(text).including(text) if text else self._pending
            raise
        is_part = text is not None and (self.train_count > 0 or text.tally.tokens < self.corpus_total_words)
        if not (is_part or counts.has_at_least(1)):
            raise ValueError(
                "no two words co-occur, so there is nothing to train on; "
                "documents need at least two words that pass min_count, and a matrix needs a count above zero. "
                "If each document is one token, split it, or pass tokenize=True"
            )
        if text and not has_pairs:
            logger.warning("this text has no pair of known words; build_vocab(update=True) adds new ones")
        if text and (update.base or not has_pairs):
            stale_share = self._stale_share + text.tally.tokens / counts.origin.tokens
            run.batch = Batch(update.frequencies() * has_pairs, stale_share)
        if has_pairs or update.base or (update.keeps_oov and self._vocabulary_grows):
            self.counts = counts
        self._pending, run.is_counted = self._pending_after(text), True

    def _fit(self, run: Run, callbacks: Sequence[Callback]) -> bool:
        """Run the epochs, and post-process after the last. False if there is nothing to fit."""
        counts, embeddings, settings = self.counts, self._embeddings, run.settings
        if counts is None:
            return False
        with self._timed("cells"):
            problem = pose_problem(counts, embeddings.parameters, settings, self._resources, run.batch)
        if problem is None:
            return False

        def notify(hook: str) -> None:
            if callbacks:
                with trainer.paused():
                    for callback in callbacks:
                        getattr(callback, hook)(self)

        with self._timed("train"), Trainer(problem, embeddings, run) as trainer:
            self.running_training_loss = 0.0
            notify("on_train_begin")
            trainer.resume()
            self.losses[run.epochs_before :] = trainer.losses
            self.running_training_loss += sum(trainer.losses)
            while not trainer.is_done:
                notify("on_epoch_begin")
                self.losses.append(trainer.run_epoch())
                self.running_training_loss += self.losses[-1]
                if trainer.is_done and problem.is_whole:
                    with self._timed("finish"):
                        embeddings.postprocess(problem.evidence, counts, settings)
                notify("on_epoch_end")
                trainer.save()
            self._stale_share = math.inf if run.batch is None else 0.0 if problem.is_whole else run.batch.stale_share
            notify("on_train_end")
        return True


document_settings(Glove)

"""`Glove`: Word2Vec's life cycle in front of the GloVe pipeline.

A model is its settings, its `History` (the text so far) and its `Embeddings`. This class decides when each stage runs.
"""

import contextlib
import os
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec as Callback
from gensim.utils import call_on_class_only
from scipy.sparse import csr_matrix

from . import fine_tuning, memory, prediction, vocabulary
from ._runtime.files import PathLike
from ._runtime.resources import Resources
from .cooccurrence import Counts, Matrix
from .corpus import Corpus, CorpusFile, TrimRule, WordsById
from .corpus.aligned import read_aligned
from .corpus.bags import check_dictionary
from .corpus.tokens import Token
from .counting import AnyText, History, read_text
from .embeddings import Embeddings
from .parameters import Parameters
from .persistence import Persistent
from .pooling import Pooling
from .settings import PAPER, SETTINGS, BackendName, Reading, Settings, Tokenizer, document_settings, seed_or_random
from .training.ahead import start_compiling
from .training.backends.interface import require_tensorflow
from .training.checkpoint import Run, Runs
from .training.problem import pose_problem
from .training.trainer import Trainer
from .vocabulary import Keys, RunningTally, Vocabulary
from .word2vec import Word2VecLeftovers, Word2VecOnly, may_be_used_up, set_aside, spent_rates

if TYPE_CHECKING:
    from distributed import Client


class Glove(Persistent, Word2VecLeftovers):
    """GloVe word vectors (Pennington, Socher and Manning, 2014), used as `gensim.models.Word2Vec` is.

    Given a corpus, the model chooses its words, counts which of them come near each other, fits vectors to those
    counts, and refines them by spelling and word order. Without one, call `build_vocab` and then `train`.

    Each setting is also an attribute, which you may change between calls. Those that shape the vectors, such as
    `vector_size`, take effect when the vocabulary is built; those for counting, when text is counted.

    Parameters
    ----------
    sentences : iterable of documents, optional
        Usually lists of strings or integers. It is read once, so a generator will do. It may also be plain strings,
        with `lowercase` or `tokenize`; a table, with `column`; an array of integers, a document a row; sets; one of
        Gensim's text corpora; or bags of words, with `dictionary`. The reference's page on corpora has the details.
    corpus_file : path, URL, folder, or a list of them, optional
        Text with a document on each line, or tables with `column`. The files may be compressed.
    vector_size : int, optional
        Dimensions of a vector: by default 100, or those of `pretrained`.
    min_count : int, optional
        Drop words rarer than this: by default 5, or 1 with a `dictionary`.
    dictionary : gensim.corpora.Dictionary, optional
        The words to keep, and the meaning of the ids in bags of words. Rows are in order of frequency in the corpus,
        not of the dictionary's ids.
    pretrained : KeyedVectors, optional
        Known words start from these vectors, and `mu` holds them near.
    client : dask.distributed.Client, optional
        Read and count `corpus_file` on this cluster.
    trim_rule, callbacks : optional
        As in Word2Vec, for the corpus given here. Callbacks always see the current `wv`.
    compute_loss : bool
        Accepted for Word2Vec's sake; the loss is always computed.
    comment : object, optional
        Kept with the model.
    {settings}
    **word2vec_only
        Word2Vec's and FastText's own switches, such as `sg` and `negative`, have no effect, and a warning says so.

    Attributes
    ----------
    losses : list of float
        For each epoch so far, the mean over its cells of `weight * error**2 / 2`, which is Stanford's cost. By default
        it includes the random pairs, so compare it only between equal settings and within one call.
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

    losses: list[float]
    _embeddings: Embeddings
    _history: History
    _scanned: AnyText | None  # between scan_vocab and prepare_vocab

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

        It takes `Glove`'s arguments, but the defaults are those in the mapping `gensim_glove.PAPER`.

        Examples
        --------
        >>> Glove.paper([["tea", "with", "milk"]], min_count=1, epochs=5).x_max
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
        model._start_afresh(Vocabulary.from_counts(counts.words), model._settings())
        model.counts = counts
        model.train(callbacks=callbacks)
        return model

    @classmethod
    def from_parameters(
        cls, words: Mapping[Token, int], vectors: np.ndarray, biases: np.ndarray, **settings: Any
    ) -> Self:
        """Make a model of another GloVe trainer's parameters, ready to train further.

        `words` has each row's word and how often it occurs. `vectors` has the shape (2, words, vector_size), and
        `biases` (2, words): those of the words, and then of the contexts. `settings` are as for `Glove`.

        Examples
        --------
        >>> Glove.from_parameters({"tea": 7}, np.array([[[1, 0]], [[2, 5]]]), np.zeros((2, 1))).wv["tea"].tolist()
        [3.0, 5.0]
        """
        words = vocabulary.checked_counts(words)
        settings.update(vector_size=np.shape(vectors)[-1], tied=False)
        model = cls(**settings)
        model._start_afresh(Vocabulary.from_counts(words), model._settings())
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
        """Read a corpus, choose its words as Word2Vec does, and give them weights.

        The text is kept, so `train()` can count it without reading again. With `update=True` the words are added to
        those there are: one joins once its count over all batches reaches `min_count`. `keep_raw_vocab` leaves the
        counts of all words in `raw_vocab`, and `overrides` are `prepare_vocab`'s.

        Examples
        --------
        >>> model = Glove(min_count=1)
        >>> model.build_vocab([["tea", "with", "tea"]])
        >>> model.build_vocab([["with", "milk"]], update=True)
        >>> model.wv.index_to_key
        ['tea', 'with', 'milk']
        """
        settings = self._settings()
        if update:
            self._embeddings.take_words(settings)  # before the reading, since it may fail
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
        """Like `build_vocab`, but from how often each word occurs. `train` then needs a corpus."""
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
        """The first half of `build_vocab`: read a corpus into `raw_vocab`. Returns its tokens and its documents."""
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
        """The second half of `build_vocab`: choose words from `raw_vocab`, and return Word2Vec's report on the choice.

        `min_count` and `sample` become the model's settings. With `dry_run`, nothing changes.
        """
        settings, text, totals = self._settings(min_count=min_count, sample=sample), self._scanned, self.raw_vocab
        if update:
            self._embeddings.take_words(settings)
            tally, totals, added = self._history.totals_after(self.raw_vocab, text)
            if self._runs.next_checkpoint(settings, self.train_count).is_old:
                totals = self.raw_vocab  # to continue it, choose each batch's words by itself, as was done then
        else:
            tally = RunningTally.of(text.tally, text.signature) if text else History().totals_after(totals, None)[0]
        selection = vocabulary.select_words(totals, settings, self.dictionary, trim_rule)
        report = vocabulary.report_selection(selection, totals, settings)
        if dry_run:
            return report

        known = len(self.wv) if update else 0
        if update:
            words = Vocabulary.of(self.wv).extended(added, selection.counts)
            memory.reserve(self._resources, len(words), self._embeddings, settings)
            self._embeddings.add_words(words, settings)
            self._history.vocabulary_grows = True
        else:
            vocabulary.check_selection(selection, totals)
            self._start_afresh(words := Vocabulary.from_counts(selection.counts), settings)
        self._history.take_words(words, tally, text, are_new=len(words) > known)
        self.__dict__.update(settings.chosen(["min_count", "sample"]), effective_min_count=selection.min_count)
        if not keep_raw_vocab:
            self.raw_vocab, self._scanned = {}, None
        return report

    def reset_from(self, other_model: "Glove | Word2Vec") -> None:
        """Take a copy of another model's vocabulary, with fresh weights. Word2Vec cannot do the reverse."""
        self._start_afresh(Vocabulary.of(other_model.wv), self._settings())
        self.corpus_count = other_model.corpus_count

    # Counting and training.

    def build_cooccurrence(
        self, corpus_iterable: Corpus | None = None, corpus_file: CorpusFile | None = None
    ) -> Counts:
        """Count a corpus, by default what `build_vocab` read, without training; and return the model's new `counts`.

        A model that has trained adds the text to its counts, as `train` would.
        """
        settings = self._settings()
        self._embeddings.take_edits(settings)
        has_corpus = corpus_iterable is not None or corpus_file is not None
        text = self._read(corpus_iterable, corpus_file, settings) if has_corpus or not self._history.pending else None
        keeps_counts = settings.accumulate and self.train_count > 0
        update = self._history.plan(text, Vocabulary.of(self.wv), settings, keeps_counts)
        with self._timed("count"):
            self._history.count(update, settings, self._resources)
        assert self.counts is not None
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
        """Add a corpus to the counts so far, and train on from the current vectors.

        When the call returns, the vectors reflect its text, and a loop over batches is cheap. Without a corpus, it
        trains on all the counts and on any text that `build_vocab` has read. A batch that is empty, or has no pair of
        known words, trains nothing. Ctrl-C keeps what was learned, and so does a loss that diverges.

        Parameters
        ----------
        corpus_iterable, corpus_file : optional
            As for `Glove`. A batch of 100 tokens or more that repeats an earlier one exactly is another epoch.
        epochs, start_alpha, end_alpha, accumulate : optional
            In place of the settings `epochs`, `alpha`, `min_alpha` and `accumulate`. As in Word2Vec, `epochs` stays.
        callbacks : sequence of gensim.models.callbacks.CallbackAny2Vec
            As for `Glove`.
        total_examples, total_words, word_count, queue_factor, report_delay, compute_loss
            Accepted for Word2Vec's sake.

        Returns
        -------
        effective, raw : int
            The tokens that were counted and that were read, each times the epochs. The first is 0 if nothing trained.

        Examples
        --------
        >>> model = Glove([["tea", "with", "milk"]], min_count=1)
        >>> model.train([["milk", "with", "tea", "please"]], epochs=2)
        (6, 8)
        """
        started = time.perf_counter()
        settings = self._settings(epochs=epochs, alpha=start_alpha, min_alpha=end_alpha, accumulate=accumulate)
        if start_alpha is None and self.alpha <= 0:
            warnings.warn(f"alpha is no longer above 0, so training uses {settings.alpha}", stacklevel=2)
        if accumulate and self.train_count and self.counts is None:
            raise RuntimeError("this model has no co-occurrence matrix to add to: none was saved; leave out accumulate")
        self._embeddings.take_edits(settings)
        memory.reserve(self._resources, len(self.wv), self._embeddings, settings)

        has_corpus = corpus_iterable is not None or corpus_file is not None
        text = self._read(corpus_iterable, corpus_file, settings) if has_corpus else None
        if text and not text.tally.tokens and not may_be_used_up(corpus_iterable, bool(self._history.pending)):
            return 0, 0
        self.epochs = settings.epochs
        run = self._runs.new(settings, accumulate, text.signature if text else None, self.train_count, len(self.losses))
        with self._runs.running(run, self._embeddings) as run:
            if not run.is_counted:
                self._count(text, run)
            del text  # to make room
            assert self.counts is not None
            origin, is_trained = self.counts.origin, self._fit(self.counts, run, callbacks or ())

        self.train_count += 1
        self.total_train_time += (seconds := time.perf_counter() - started)
        self.add_lifecycle_event("train", msg=f"{settings.epochs} epochs took {seconds:.1f}s")
        raw = run.corpus.tokens if run.corpus and has_corpus else origin.tokens
        effective = max(raw * origin.counted_tokens // max(origin.tokens, 1), 1) if is_trained else 0
        return effective * settings.epochs, raw * settings.epochs

    def get_latest_training_loss(self) -> float:
        """The sum of `losses` over the latest `train` call, or since you reset `running_training_loss`."""
        return self.running_training_loss

    def predict_output_word(
        self, context_words_list: Iterable[Token], topn: int = 10
    ) -> list[tuple[Token, float]] | None:
        """The `topn` words that the model most expects with the given ones, each with its probability.

        For each given word i, the fitted counts `exp(w[i] @ c[j] + b[i] + b~[j])` are scaled to probabilities; the
        result is their mean, in which the given words have 0. With `symmetric=False` that predicts what follows.
        Unknown and untrained words are skipped, and if all are, the result is None. Edits to `wv` count after the
        next `train`. A toy of a few dozen pairs gets few steps in an epoch, and needs `epochs=200` or so.

        Examples
        --------
        >>> model = Glove([["tea", "milk"]] * 50 + [["nails", "hammer"]] * 50 + [["tea", "nails"]], epochs=99)
        >>> [word for word, probability in model.predict_output_word(["tea"], topn=1)]
        ['milk']
        """
        return prediction.predict_words(self.weights, self.wv, context_words_list, topn)

    def embed(
        self, texts: Corpus | None = None, corpus_file: CorpusFile | None = None, **reading: Unpack[Reading]
    ) -> np.ndarray:
        """A vector for each whole text: a float32 row of length 1, or zeros if none of its words has a vector.

        `texts` and `corpus_file` may be whatever a corpus may be, and are read as the model's was; without `tokenize`,
        strings are split at spaces. Row n is text n, even if that is missing or a blank line. Only the result must fit
        in memory. `column`, `lowercase`, `tokenize` and `encoding` replace the model's settings for this call.

        Training moves all vectors, so embed again after it.

        Examples
        --------
        >>> model = Glove(["Tea with milk.", "Nails, and a hammer."], min_count=1, lowercase=True, tokenize=True)
        >>> rows = model.embed(["Milk tea!", ["tea", "milk"], "coffee"])
        >>> (rows @ rows[0]).round(3).tolist()
        [1.0, 1.0, 0.0]
        """
        settings = self._settings().reading_with(reading)
        self._embeddings.require_words()
        resources = Resources().configure(settings.threads, settings.memory_bytes, None)
        corpus = read_aligned(texts, corpus_file, settings, resources, self.dictionary)
        return Pooling.of(self.wv).embed(corpus.chunks, resources)

    # What a model holds.

    @property
    def wv(self) -> KeyedVectors:
        """The vectors, which you may edit. With `subwords`, they are `FastTextKeyedVectors`."""
        return self._embeddings.wv

    @wv.setter
    def wv(self, wv: KeyedVectors) -> None:
        self._embeddings.wv = wv

    @property
    def counts(self) -> Counts | None:
        """The matrix that the model trains on."""
        return self._history.counts

    @counts.setter
    def counts(self, counts: Counts | None) -> None:
        self._history.counts = counts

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
        """New vectors, with all the pretrained words and then a fine-tuned model's others. The tuned ones prevail."""
        if self._embeddings.pretrained is None:
            raise ValueError("this model has no pretrained vectors: none were given or saved; use its wv")
        return fine_tuning.merged(self._embeddings.pretrained, self.wv)

    def estimate_memory(self, vocab_size: int | None = None, report: dict[str, int] | None = None) -> dict[str, int]:
        """Bytes that must stay in memory during training: for "vocab", "vectors", "weights", "ngrams" and the "total".

        That includes any items in `report`. Counts and cells can wait on disk, so are left out.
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

    # The stages.

    def _start_in_this_process(self, client: "Client | None" = None) -> None:
        self.load = call_on_class_only  # type: ignore[method-assign]
        self._client, self._resources, self._runs = client, Resources(), Runs()

    def _settings(self, **arguments: Any) -> Settings:
        """One snapshot of the attributes, under those of a call's arguments that are not None."""
        given = {name: value for name, value in arguments.items() if value is not None}
        return Settings.of(vars(self) | spent_rates(self.alpha, self.min_alpha) | given)

    @contextlib.contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.timings[stage] = time.perf_counter() - started

    def _start_afresh(self, words: Vocabulary, settings: Settings, pretrained: KeyedVectors | None = None) -> None:
        embeddings = Embeddings.empty(settings, self._embeddings.pretrained if len(words) else pretrained)
        memory.reserve(self._resources, len(words), embeddings, settings)
        embeddings.add_words(words, settings)
        self._embeddings, self._history, self.losses = embeddings, History(), []

    def _read(
        self, sentences: Corpus | None, files: CorpusFile | None, settings: Settings, trim_rule: TrimRule | None = None
    ) -> AnyText:
        memory.reserve(self._resources, len(self.wv), self._embeddings, settings)
        if settings.threads > 1 and settings.backend != "tensorflow":
            start_compiling()
        with self._timed("read"):
            return read_text(sentences, files, settings, self._resources, self.dictionary, trim_rule, self._client)

    def _count(self, corpus: AnyText | None, run: Run) -> None:
        """Bring the counts up to date, and tell the run what to fit."""
        keeps_counts = run.settings.accumulate or corpus is None
        update = self._history.plan(corpus, Vocabulary.of(self.wv), run.settings, keeps_counts)
        run.checkpoint.claim(update, self._embeddings, run.settings)
        with self._timed("count"):
            run.batch = self._history.count(update, run.settings, self._resources, run.checkpoint.counts)
        run.is_counted = True

    def _fit(self, counts: Counts, run: Run, callbacks: Sequence[Callback]) -> bool:
        """Run the epochs, and post-process after the last. False if there is nothing to fit."""
        with self._timed("cells"):
            problem = pose_problem(counts, self.weights, run.settings, self._resources, run.batch)
        if problem is None:
            return False

        def notify(hook: str) -> None:
            if callbacks:
                with trainer.paused():
                    for callback in callbacks:
                        getattr(callback, hook)(self)

        with self._timed("train"), Trainer(problem, self._embeddings, run) as trainer:
            self.running_training_loss = 0.0
            notify("on_train_begin")
            self.losses[run.epochs_before :] = restored = trainer.resume()
            self.running_training_loss += sum(restored)
            while not trainer.is_done:
                notify("on_epoch_begin")
                self.losses.append(trainer.run_epoch())
                self.running_training_loss += self.losses[-1]
                if trainer.is_done and problem.is_whole:
                    with self._timed("finish"):
                        self._embeddings.postprocess(problem.evidence, counts, run.settings)
                notify("on_epoch_end")
                trainer.save()
            self._history.note_fit(run.batch, problem.is_whole)
            notify("on_train_end")
        return True


document_settings(Glove)

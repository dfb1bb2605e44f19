"""GloVe beside Word2Vec, FastText and an SVD on one corpus: one vocabulary, dimension and thread count."""

import logging
import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gensim.models import KeyedVectors
from gensim.models.word2vec import MAX_WORDS_IN_BATCH
from threadpoolctl import threadpool_limits

from .._runtime.files import PathLike
from .._runtime.machine import available_cores
from .._runtime.resources import Resources
from ..corpus import Corpus, CorpusFile, as_arguments, read_corpus
from ..corpus.sample import sample_corpus
from ..formats.vectors import check_vectors
from ..integer_keys import with_string_keys
from ..settings import Settings, Tokenizer
from ..vocabulary import choose_words
from .labelled import LabelledTexts, LabelledWords
from .results import Score, Scores
from .scores import Files, TestSets, check_restriction
from .systems import SYSTEMS, Keywords, System, Trained, write_lines
from .tables import Table

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    """One system in a `Comparison`.

    Parameters
    ----------
    wv : KeyedVectors
        All of the system's vectors.
    seconds : float or None
        The time to train; None for vectors that came trained.
    settings : str
        How the vectors were made.
    scores : Scores
        On the words that all the systems know.

    Examples
    --------
    >>> result = Result(KeyedVectors(10), 1.5, "glove()", Scores(rare=Score(0.5, 0.4, 0.6, 90, 100)))
    >>> result.seconds, result.scores.mean
    (1.5, 0.5)
    """

    wv: KeyedVectors
    seconds: float | None
    settings: str
    scores: Scores


class Comparison(Table, dict[str, Result]):
    """What `compare` returns: a dict with a `Result` for each system's name. It prints and saves as a `Table`.

    Examples
    --------
    >>> result = Result(KeyedVectors(10), 1.5, "glove()", Scores(rare=Score(0.5, 0.4, 0.6, 90, 100)))
    >>> record = Comparison(GloVe=result).records()[0]
    >>> record["system"], record["set"], record["value"]
    ('GloVe', 'rare', 0.5)
    """

    unseen = False  # whether words outside the shared vocabulary were scored

    def records(self) -> list[dict[str, object]]:
        return [
            {"system": name, "seconds": result.seconds, **record, "settings": result.settings}
            for name, result in self.items()
            for record in result.scores.records()
        ]

    def cells(self) -> list[list[str]]:
        results = list(self.values())
        times = ["" if result.seconds is None else f"{result.seconds:.1f} " for result in results]
        rows = [["", *self, "covered"], ["seconds", *times, ""]]
        for name, first in results[0].scores.items():
            scores = [result.scores[name] for result in results]
            shown = [f"* {score}" if _leads(score, scores) else str(score) for score in scores]
            rows.append([name, *shown, f"{first.covered} of {first.total}"])
        return rows

    def notes(self) -> list[str]:
        unseen = ["Pairs and labelled items count other words too: as zeros, for a system with no vector for them."]
        return [
            "Scores are accuracy or Spearman x 100 on the words that all systems know, ± a 95% interval.",
            *(unseen if self.unseen else []),
            "* marks a lead beyond the intervals. Without one, the order may be chance.",
            *(f"{name}: {result.settings}" for name, result in self.items()),
        ]


def compare(
    corpus: Corpus | PathLike | None = None,
    *,
    corpus_file: CorpusFile | None = None,
    analogies: Files = None,
    pairs: Files = None,
    texts: LabelledTexts = None,
    words: LabelledWords = None,
    systems: Mapping[str, Keywords | KeyedVectors | None] | None = None,
    vector_size: int = 100,
    min_count: int = 5,
    workers: int | None = None,
    seed: int = 1,
    restrict_vocab: int | None = 300_000,
    encoding: str = "utf-8",
    column: str | None = None,
    lowercase: bool = False,
    tokenize: bool | Tokenizer = False,
    ordered: bool = True,
    rating_column: str | int | None = None,
    label_column: str | int | None = None,
    text_column: str | int | None = None,
    unseen: bool = False,
) -> Comparison:
    """Train GloVe, CBOW, skip-gram, fastText and a truncated SVD of ln(1 + X) on one corpus; time and score each.

    All share one vocabulary, dimension and number of threads, and are scored on the words that they all know. They
    start from one plain temporary file, in lines of at most 10,000 tokens, which gives Word2Vec its fast path.

    | System | Settings |
    | --- | --- |
    | GloVe | `Glove`'s defaults |
    | CBOW | `window=10, sample=1e-4, alpha=0.05`, 5 epochs |
    | skip-gram | `sg=1, window=10, sample=1e-4`, 5 epochs |
    | fastText | `sg=1, window=5, sample=1e-4, alpha=0.05`, 5 epochs; 100 buckets a word, and at most a million |
    | SVD | The paper's SVD-L: ln(1 + X) for the 10,000 commonest contexts; vectors are U√Σ |

    Parameters
    ----------
    corpus, corpus_file : token lists or a path, optional
        As for `Glove`. By default, a small corpus from Gensim's wheel.
    analogies, pairs, texts, words, restrict_vocab, rating_column, label_column, text_column, unseen
        As for `evaluate`. All systems are scored on the same items and folds.
    systems : dict, optional
        Additions and changes to "GloVe", "CBOW", "skip-gram", "fastText" and "SVD", by name: trained `KeyedVectors`,
        None to leave a system out, or settings, where "model" is "glove" (the default), "word2vec", "fasttext" or
        "svd".
    vector_size, min_count, seed : int
        Settings that all systems share.
    workers : int, optional
        Threads for each system; by default, one for each core.
    encoding, column, lowercase, tokenize
        As for `Glove`. The corpus is read once, and all systems get the same tokens, integers as their digits.
    ordered : bool
        As for `Glove`, and for the SVD. Word2Vec and FastText have no such setting.

    Returns
    -------
    Comparison
        A `Result` for each system, by name.

    Examples
    --------
    >>> systems = {"skip-gram": None, "fastText": None, "SVD": None, "narrow": {"window": 2}}
    >>> table = compare(vector_size=10, systems=systems)
    >>> list(table), table["narrow"].scores["simlex999"].total
    (['GloVe', 'CBOW', 'narrow'], 999)
    """
    check_restriction(restrict_vocab)
    if workers is None:
        workers = available_cores()
    shared = {"vector_size": vector_size, "min_count": min_count, "workers": workers, "seed": seed}
    reading = {"encoding": encoding, "column": column, "lowercase": lowercase, "tokenize": tokenize}
    settings = Settings.of({**shared, **reading, "ordered": ordered})
    entrants = _entrants({**SYSTEMS, **(systems or {})}, shared, ordered)
    test_sets = TestSets(analogies, pairs, rating_column, texts, words, label_column, text_column, seed)
    if corpus is not None and corpus_file is not None:
        raise TypeError("pass either corpus or corpus_file, and not both")
    sentences = None
    if corpus_file is None:
        sentences, corpus_file = as_arguments(sample_corpus() if corpus is None else corpus)

    trained: dict[str, Trained] = {}
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(workers):
        plain_file = os.path.join(folder, "corpus.txt")
        text = read_corpus(sentences, corpus_file, settings, Resources().configure(workers, None, None))
        vocabulary_size = len(choose_words(text.tally, settings))
        write_lines(text, plain_file, MAX_WORDS_IN_BATCH)  # Word2Vec would drop the rest of a longer line
        del text
        for name, entrant in entrants.items():
            if isinstance(entrant, System):
                logger.info("training %s", name)
                entrant = entrant.train(plain_file, vocabulary_size)
            trained[name] = entrant

    shared_words = _shared_words(system.wv for system in trained.values())
    comparison = Comparison()
    comparison.unseen = unseen
    for name, (wv, seconds, description) in trained.items():
        scores = test_sets.score(_restricted(wv, shared_words), restrict_vocab, fallback=wv if unseen else None)
        comparison[name] = Result(wv, seconds, description, scores)
    return comparison


def _entrants(
    systems: Mapping[str, Keywords | KeyedVectors | None], shared: Keywords, ordered: bool
) -> dict[str, System | Trained]:
    """The systems that take part, each checked."""
    entrants: dict[str, System | Trained] = {}
    for name, system in systems.items():
        if isinstance(system, KeyedVectors):
            check_vectors(system)
            entrants[name] = Trained(
                with_string_keys(system), None, f"supplied: {len(system)} words, {system.vector_size} dimensions"
            )
        elif system is not None:
            entrants[name] = System(name, system, shared, ordered)
    if not entrants:
        raise ValueError("systems leaves nothing to compare")
    return entrants


def _shared_words(vocabularies: Iterable[KeyedVectors]) -> list[str]:
    first, *others = vocabularies
    words = [word for word in first.index_to_key if all(word in wv.key_to_index for wv in others)]
    if not words:
        raise ValueError("the systems have no word in common; check the case and language of the supplied vectors")
    return words


def _restricted(wv: KeyedVectors, words: list[str]) -> KeyedVectors:
    part = KeyedVectors(wv.vector_size)
    part.add_vectors(words, wv.vectors[[wv.key_to_index[word] for word in words]])
    return part


def _leads(score: Score, scores: list[Score]) -> bool:
    """Whether there are other scores, and its interval lies above all of theirs."""
    others = [other for other in scores if other is not score]
    return bool(others) and all(score.low > other.high for other in others)

"""Whether groups of documents use a word differently, after conText (Rodriguez, Spirling and Stewart, 2023)."""

import contextlib
import math
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gensim.models import KeyedVectors
from scipy import stats

from .._runtime.progress import progress_bar
from .._runtime.resources import Resources
from .._runtime.rows import unit_rows
from .._runtime.threads import one_blas_thread
from ..corpus import Corpus, CorpusFile
from ..corpus.aligned import read_aligned, read_labels
from ..corpus.chunk import Chunks
from ..corpus.columns import is_missing
from ..corpus.tokens import Token
from ..counting.encoding import shuffled
from ..evaluation.lookup import require_known
from ..evaluation.tables import Table
from ..model import Glove
from ..settings import READING, Settings
from .contexts import Contexts
from .permutation import Distances, Shuffles, finish
from .resampling import Interval

_MOST_GROUPS = 1000
_LEAST_DOCUMENTS = 2  # in a group, to tell its mean from its noise
_NEAREST = 5  # words for each group


class WordComparison(NamedTuple):
    """How the groups use one word.

    Attributes
    ----------
    distance : float
        Between two groups' mean contexts, less what sampling alone would give, and so 0 for about half of the words
        that are used alike. Its unit is the distance between two documents of one group. With many groups it is the
        root mean square over their pairs.
    p_value : float
        How often shuffling the labels, among the documents that have the word, gives as large a distance. Like the
        distance, it is NaN unless two groups each have the word in two documents.
    q_value : float
        The share of false discoveries among the tested words with so small a p-value, by Benjamini and Hochberg.
    uses, nearest : dict
        For each group, how often it has the word, and the words nearest to its use of it.
    """

    word: Token
    distance: float
    p_value: float
    q_value: float
    uses: dict[Hashable, int]
    nearest: dict[Hashable, list[Token]]


class _Grouped:
    """Contexts, with each document's group."""

    def __init__(self, contexts: Contexts, labels: list[Any], names: list[Hashable]) -> None:
        self.contexts, self.names, numbers = contexts, names, {name: number for number, name in enumerate(names)}
        self._groups = np.array([numbers.get(label, len(numbers)) for label in labels])

    def uses(self, number: int) -> np.ndarray:
        """Of a word, in each group."""
        return self._sizes(self._groups[self.contexts.documents_of(number)])

    def rows_and_labels(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """A word's context in each document of the groups that have enough, and those documents' groups."""
        documents, rows = self.contexts.by_document(number)
        labels = self._groups[documents]
        is_kept = np.append(self._sizes(labels) >= _LEAST_DOCUMENTS, False)[labels]
        return rows[is_kept], labels[is_kept]

    def describe_and_start(self, number: int, test: Shuffles) -> WordComparison:
        """Describe a word's uses, and run the first round of its test while the contexts are at hand."""
        rows, labels = self.rows_and_labels(number)
        groups, distance = np.unique(labels), math.nan
        means = np.array([rows[labels == group].mean(axis=0) for group in groups]).reshape(-1, rows.shape[1])
        if len(groups) > 1:
            within = 2 * np.square(rows - means[np.searchsorted(groups, labels)]).sum() / (len(rows) - len(groups))
            between = Distances(rows, labels)
            distance = math.sqrt(max(between.observed, 0) / (within + between.rounding))
            test.run(between)
        found = dict(zip(groups, self.contexts.nearest(means, number, _NEAREST), strict=True))
        nearest = {name: found.get(group, []) for group, name in enumerate(self.names)}
        uses = dict(zip(self.names, self.uses(number).tolist(), strict=True))
        return WordComparison(self.contexts.words[number], distance, math.nan, math.nan, uses, nearest)

    def _sizes(self, labels: np.ndarray) -> np.ndarray:
        return np.bincount(labels, minlength=len(self.names) + 1)[:-1]


class GroupComparison(Table, Sequence[WordComparison]):
    """A `WordComparison` for each word: in the order given, or for a scan from the surest. `wv` has the vectors."""

    def __init__(self, rows: list[WordComparison], grouped: _Grouped, wv: KeyedVectors) -> None:
        self._rows, self._grouped, self.wv = rows, grouped, wv

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, place: Any) -> Any:
        rows = self._rows[place]
        return GroupComparison(rows, self._grouped, self.wv) if isinstance(place, slice) else rows

    def leaning(self, word: Token, towards: Token) -> dict[Hashable, Interval]:
        """How near each group's use of a word is to another word, with a 95% interval over its documents.

        It is a cosine, but for the length of all groups' mean vector in place of each one's own, which noise inflates.
        """
        contexts = self._grouped.contexts
        require_known([word], contexts.number_of)
        require_known([towards], self.wv.key_to_index)
        rows, labels = self._grouped.rows_and_labels(contexts.number_of[word])
        vectors = rows @ contexts.transform
        values = vectors @ unit_rows(self.wv[[towards]] - contexts.centre)[0] / np.linalg.norm(vectors.mean(axis=0))

        def interval(own: np.ndarray) -> Interval:
            margin = stats.t.ppf(0.975, len(own) - 1) * own.std(ddof=1) / len(own) ** 0.5
            return Interval(*(float(own.mean() + sign * margin) for sign in (0, -1, 1)))

        return {self._grouped.names[group]: interval(values[labels == group]) for group in np.unique(labels)}

    def records(self) -> list[dict[str, object]]:
        return [
            dict(zip(row._fields[:4], row, strict=False))
            | {f"uses {name}": uses for name, uses in row.uses.items()}
            | {f"nearest {name}": " ".join(map(str, words)) for name, words in row.nearest.items()}
            for row in self._rows
        ]

    def cells(self) -> list[list[str]]:
        cells = [["word", "distance", "p", "q", "group", "uses", "nearest"]]
        for word, distance, p_value, q_value, uses, nearest in self._rows:
            start = [str(word), f"{distance:.2f}", f"{p_value:.2g}", f"{q_value:.2g}"]
            for name, own in uses.items():
                cells.append([*start, str(name), str(own), " ".join(map(str, nearest[name]))])
                start = [""] * len(start)
        return cells


def compare_groups(
    corpus: Corpus | None = None,
    groups: Iterable[Hashable] | str | int | None = None,
    words: Iterable[Token] | None = None,
    *,
    corpus_file: CorpusFile | None = None,
    model: Glove | KeyedVectors | None = None,
    min_uses: int = 20,
    **settings: Any,
) -> GroupComparison:
    """Test whether groups of documents use words in different company.

    Each use of a word gets a vector from the six words on each side. Those are averaged within a document, and then
    over a group. The documents are taken to be independent, and are held in memory at about 25 bytes a token.

    Parameters
    ----------
    corpus, corpus_file, **settings
        As for `Glove`. With a `model`, only the settings for reading and `seed` matter.
    groups : list of labels, or a column
        A label for each document, or the column of the corpus's table that has them. There may be up to 1,000 groups.
        A document whose label is missing or blank is used for training only.
    words : list of str or int, optional
        The words to test. By default, all that two groups or more each use `min_uses` times.
    model : Glove or KeyedVectors, optional
        The vectors to use. By default one model is trained on all the documents.

    Examples
    --------
    >>> texts = ["the bank of the river flooded"] * 9 + ["the bank raised its rates"] * 9
    >>> (row,) = compare_groups(texts, ["nature"] * 9 + ["money"] * 9, ["bank"], vector_size=5)
    >>> row.p_value < 0.001, row.uses
    (True, {'money': 9, 'nature': 9})
    """
    if isinstance(words, str) or groups is None:
        raise TypeError("pass a corpus, its groups as labels or a column's name, and any words as a list")
    if isinstance(model, Glove):
        settings = {name: getattr(model, name) for name in (*READING, "ordered", "dictionary")} | settings
    own = Glove(**{name: value for name, value in settings.items() if name not in ("trim_rule", "callbacks")})
    chosen = Settings.of(vars(own))
    resources = Resources().configure(chosen.threads, None, None)
    if isinstance(groups, str | int):
        corpus = list(corpus) if isinstance(corpus, Iterator) else corpus
        groups = read_labels(corpus, corpus_file, groups, chosen.encoding)
    labels = list(map(_plain, groups))
    read = read_aligned(corpus, corpus_file, chosen, resources, own.dictionary)
    chunks = [chunk if chosen.ordered else shuffled(chunk, chosen.seed, 0) for chunk in read.chunks]
    if len(labels) != (documents := sum(chunk.documents for chunk in chunks)):
        raise ValueError(f"there are {documents:,} documents but {len(labels):,} labels; give one for each, in order")
    names = _names_of(labels)

    wv = Glove(Chunks(chunks, read.is_bag), **settings).wv if model is None else getattr(model, "wv", model)
    with one_blas_thread():
        grouped = _Grouped(Contexts(chunks, wv), labels, names)
        rows = _tested(grouped, _numbers_of(words, grouped, min_uses), chosen.seed, resources)
    if words is None:
        rows = sorted((row for row in rows if row.p_value > 0), key=lambda row: (row.p_value, -row.distance))
    return GroupComparison(rows, grouped, wv)


def _plain(label: Any) -> Any:
    """Labels that look the same are the same."""
    if isinstance(label, str):
        return unicodedata.normalize("NFC", label).strip()
    return label.item() if isinstance(label, np.generic) else label


def _names_of(labels: list[Any]) -> list[Hashable]:
    names = [label for label in dict.fromkeys(labels) if not (is_missing(label) or str(label) == "NaT")]
    if not 2 <= len(names) <= min(_MOST_GROUPS, len(labels) // _LEAST_DOCUMENTS):
        raise ValueError(
            f"these {len(labels):,} documents have {len(names):,} different labels; there must be from 2 to "
            f"{_MOST_GROUPS:,} groups, with several documents each"
        )
    spellings: dict[str, str] = {}
    for name in (name for name in names if isinstance(name, str)):
        if (first := spellings.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)) != name:
            raise ValueError(f"the labels {first!r} and {name!r} may be one group; spell them alike, or further apart")
    with contextlib.suppress(TypeError):
        return sorted(names)
    return names


def _numbers_of(words: Iterable[Token] | None, grouped: _Grouped, min_uses: int) -> list[int]:
    contexts = grouped.contexts
    if words is not None:
        require_known(words := list(dict.fromkeys(words)), contexts.number_of)
        return [contexts.number_of[word] for word in words]
    frequent = np.flatnonzero(contexts.counts >= 2 * min_uses).tolist()
    if numbers := [number for number in frequent if np.count_nonzero(grouped.uses(number) >= min_uses) > 1]:
        return numbers
    raise ValueError(f"no word is used min_uses={min_uses} times in each of two groups; lower that, or name words")


def _tested(grouped: _Grouped, numbers: list[int], seed: int, resources: Resources) -> list[WordComparison]:
    tests = {number: Shuffles(seed, number) for number in numbers}
    described = resources.map(lambda number: grouped.describe_and_start(number, tests[number]), numbers)
    rows = dict(zip(numbers, progress_bar(described, desc="Words", total=len(numbers), leave=False), strict=True))
    tests = {number: test for number, test in tests.items() if not math.isnan(rows[number].distance)}
    finish(tests, lambda number: Distances(*grouped.rows_and_labels(number)), resources)
    p = [test.p_value for test in tests.values()]
    for number, p_value, q_value in zip(tests, p, stats.false_discovery_control(p).tolist(), strict=True):
        rows[number] = rows[number]._replace(p_value=p_value, q_value=q_value)
    return list(rows.values())

"""Scoring vectors on analogies and word similarity, with the numbers that Gensim's evaluators give."""

import csv
import math
import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import smart_open
from gensim.models import KeyedVectors
from scipy import stats

from .._runtime.compiling import compiled
from .._runtime.files import PathLike
from ..corpus import GENSIM_DATA
from .tables import Table

ANALOGIES = (GENSIM_DATA / "questions-words.txt",)
PAIRS = (GENSIM_DATA / "wordsim353.tsv", GENSIM_DATA / "simlex999.txt")

Files = PathLike | Sequence[PathLike] | None

_Z = 1.96  # for 95% intervals
_MIN_PAIRS = 4  # fewer have no interval
_BLOCK_WORDS = 1024


@dataclass(frozen=True)
class Score:
    """Accuracy or Spearman's correlation, from 0 to 1, with a 95% interval for the sampling of test items.

    `value` is NaN if the vocabulary covers too little of the set.
    """

    value: float
    low: float
    high: float
    covered: int
    total: int

    @property
    def coverage(self) -> float:
        """The share of items whose words all have vectors."""
        return self.covered / self.total if self.total else 0.0

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "not covered"
        return f"{100 * self.value:.1f} ±{50 * (self.high - self.low):.1f}"


class Scores(dict[str, Score], Table):
    """A `Score` for each set, by name."""

    @property
    def mean(self) -> float:
        """The mean value of the sets that are covered, not counting the semantic and syntactic parts."""
        whole = [score.value for name, score in self.items() if not name.endswith((" semantic", " syntactic"))]
        return statistics.fmean([value for value in whole if not math.isnan(value)] or [math.nan])

    def records(self) -> list[dict[str, object]]:
        return [{"set": name, **vars(score)} for name, score in self.items()]

    def cells(self) -> list[list[str]]:
        rows = [[name, str(score), f"{score.covered} of {score.total}"] for name, score in self.items()]
        return [["set", "score x 100", "covered"], *rows]

    __repr__ = Table.__repr__


class TestSets:
    """Evaluation files, read and checked. With neither kind given, Gensim's bundled English ones."""

    __test__ = False  # not for pytest to collect

    def __init__(self, analogies: Files = None, pairs: Files = None) -> None:
        if analogies is None and pairs is None:
            analogies, pairs = ANALOGIES, PAIRS
        analogy_files, pair_files = _listed(analogies), _listed(pairs)
        stems = [Path(path).stem for path in analogy_files + pair_files]
        names = {
            path: stem if stems.count(stem) == 1 else str(path)
            for path, stem in zip(analogy_files + pair_files, stems, strict=True)
        }
        self._analogies = {names[path]: _read_analogies(path) for path in analogy_files}
        self._pairs = {names[path]: _read_pairs(path) for path in pair_files}

    def score(self, wv: KeyedVectors, restrict_vocab: int = 300_000, case_insensitive: bool = True) -> Scores:
        """See `evaluate`."""
        if not isinstance(wv, KeyedVectors):
            raise TypeError(f"expected KeyedVectors, such as model.wv; got {type(wv).__name__}")
        if restrict_vocab is not None and restrict_vocab < 1:
            raise ValueError(f"restrict_vocab must be a positive number of words, got {restrict_vocab}")
        fold = str.upper if case_insensitive else str
        keys = [fold(str(key)) for key in wv.index_to_key[:restrict_vocab]]
        rows = {key: row for row, key in reversed(list(enumerate(keys)))}  # the commonest spelling wins
        vectors, scores = wv.vectors[: len(keys)], Scores()

        for name, questions in self._analogies.items():
            found = np.array([[rows.get(fold(word), -1) for word in words] for _, words in questions])
            covered, right = (found >= 0).all(axis=1), np.zeros(len(found), bool)
            right[covered] = _answer(vectors, found[covered], np.array([rows[key] for key in keys], np.int64))
            syntactic = np.array([section.startswith("gram") for section, _ in questions])
            parts = {f"{name} semantic": ~syntactic, f"{name} syntactic": syntactic} if 0 < syntactic.mean() < 1 else {}
            for part, chosen in (parts | {name: np.ones(len(found), bool)}).items():
                scores[part] = _accuracy(right[chosen & covered], int(chosen.sum()))
        for name, pairs in self._pairs.items():
            found = np.array([[rows.get(fold(a), -1), rows.get(fold(b), -1)] for a, b, _ in pairs])
            covered = (found >= 0).all(axis=1)
            # Gensim's own cosine, whose rounding decides the ranks of pairs of one word with itself.
            cosines = np.array([wv.similarity(a, b) for a, b in found[covered].tolist()])
            scores[name] = _correlation(np.array([rating for *_, rating in pairs])[covered], cosines, len(pairs))
        return scores


def evaluate(
    wv: KeyedVectors,
    analogies: Files = None,
    pairs: Files = None,
    restrict_vocab: int = 300_000,
    case_insensitive: bool = True,
) -> Scores:
    """Score any vectors. Items with a word outside the first `restrict_vocab` are left out, and counted.

    Parameters
    ----------
    analogies : path or list of paths
        Four words a line, and optional `: section` lines. Sections named `gram...` are syntactic.
    pairs : path or list of paths
        Two words and a rating a line. With neither kind of file, Gensim's bundled English sets are used.
    """
    return TestSets(analogies, pairs).score(wv, restrict_vocab, case_insensitive)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to length 1; zero rows stay zero."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), np.float32)


def _listed(files: Files) -> list[PathLike]:
    return [] if files is None else list(files) if isinstance(files, list | tuple) else [files]  # type: ignore[list-item]


def _lines(path: PathLike) -> Iterator[tuple[int, str]]:
    try:
        with smart_open.open(path, encoding="utf-8-sig") as file:
            yield from ((n, line.strip()) for n, line in enumerate(file, 1) if line.strip() and line[0] != "#")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def _read_analogies(path: PathLike) -> list[tuple[str, list[str]]]:
    section, questions = "", []
    for number, line in _lines(path):
        if line.startswith(": "):
            section = line[2:].strip()
        elif len(words := line.split()) == 4:
            questions.append((section, words))
        else:
            raise ValueError(f"{path}, line {number}: expected four words or ': section', got {line[:60]!r}")
    if not questions:
        raise ValueError(f"{path} has no analogies; put four words on each line")
    return questions


def _read_pairs(path: PathLike) -> list[tuple[str, str, float]]:
    pairs = []
    for seen, (number, line) in enumerate(_lines(path)):
        delimiter = "\t" if "\t" in line else " " if len(line.split()) == 3 and line.count(",") != 2 else ","
        fields = [field.strip() for field in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
        try:
            a, b, rating = fields
            if not math.isfinite(float(rating)):
                raise ValueError
            pairs.append((a, b, float(rating)))
        except ValueError:
            names_columns = (
                not seen and len(fields) == 3 and not re.search(r"(?i)^\W*$|\d|^(nan|inf\w*|n/?a)$", fields[2])
            )
            if not names_columns:
                expected = "two words and a rating such as 7.5, separated by tabs or commas"
                raise ValueError(f"{path}, line {number}: expected {expected}, got {line[:60]!r}") from None
    if not pairs:
        raise ValueError(f"{path} has no pairs; put two words and a rating on each line")
    return pairs


def _answer(vectors: np.ndarray, questions: np.ndarray, first_spelling: np.ndarray) -> np.ndarray:
    """Whether the word nearest b - a + c, other than those three, is the expected one.

    Questions share few words, so their cosines to every candidate are computed once, a block at a time.
    """
    words, asked = np.unique(questions[:, :3], return_inverse=True)
    probes, asked = unit_rows(vectors[words]), asked.reshape(-1, 3)
    best, answers = np.full(len(questions), -np.inf, np.float32), np.full(len(questions), -1)
    for start in range(0, len(vectors), _BLOCK_WORDS):
        block = slice(start, start + _BLOCK_WORDS)
        _improve(probes @ unit_rows(vectors[block]).T, first_spelling[block], asked, questions, best, answers)
    return np.asarray(answers == questions[:, 3])


@compiled
def _improve(
    cosines: np.ndarray, candidates: np.ndarray, asked: np.ndarray, questions: np.ndarray, best: np.ndarray,
    answers: np.ndarray,
) -> None:  # fmt: skip
    for n in range(len(asked)):
        a, b, c = cosines[asked[n, 0]], cosines[asked[n, 1]], cosines[asked[n, 2]]
        record, better = best[n], False
        for k in range(len(candidates)):  # vectorises, and rules out most blocks
            better |= b[k] + c[k] - a[k] > record
        for k in range(len(candidates) if better else 0):
            if b[k] + c[k] - a[k] > record:
                word = candidates[k]
                if word != questions[n, 0] and word != questions[n, 1] and word != questions[n, 2]:
                    record, answers[n] = b[k] + c[k] - a[k], word
        best[n] = record


def _accuracy(right: np.ndarray, total: int) -> Score:
    if not len(right):
        return Score(math.nan, math.nan, math.nan, 0, total)
    low, high = stats.binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
    return Score(float(right.mean()), float(low), float(high), len(right), total)


def _correlation(ratings: np.ndarray, cosines: np.ndarray, total: int) -> Score:
    """Spearman's rho. Its interval is Fisher's, with Bonett and Wright's variance for ranks."""
    if len(ratings) < _MIN_PAIRS or not np.ptp(ratings) or not np.ptp(cosines):
        return Score(math.nan, math.nan, math.nan, len(ratings), total)
    rho = float(stats.spearmanr(ratings, cosines).statistic)
    centre, spread = math.atanh(rho * (1 - 1e-12)), _Z * math.sqrt((1 + rho**2 / 2) / (len(ratings) - 3))
    return Score(rho, math.tanh(centre - spread), math.tanh(centre + spread), len(ratings), total)

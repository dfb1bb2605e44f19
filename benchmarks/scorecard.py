"""Scores word vectors on every kind of use, with a column for each kind.

python benchmarks/scorecard.py data/ ours.kv theirs.kv --language en

Every figure is a percentage, or Spearman's correlation x 100. Items with a word outside the vocabulary are left out,
so compare vectors that share one. Vectors with n-grams get further columns, outside the mean, for unseen words.
CARDS names the files that the data folder must hold. Vocabularies are taken to be in lower case.
"""

import argparse
import functools
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from scipy.stats import spearmanr
from tabulate import tabulate

from gensim_glove import evaluate
from gensim_glove._runtime.rows import unit_rows
from gensim_glove.cli.paths import open_vectors
from gensim_glove.corpus.sample import GENSIM_DATA
from gensim_glove.evaluation.labelled import classify
from gensim_glove.evaluation.lookup import Bags
from gensim_glove.evaluation.results import SEMANTIC, SYNTACTIC, Scores
from gensim_glove.subwords import has_ngrams, vector_of

ANALOGY_WORDS = 30_000
NEIGHBOURS = 5
MISSPELLINGS = 1000


class Space:
    """Vectors, and the ways to score them. Each gives a share or a correlation."""

    def __init__(self, wv: KeyedVectors) -> None:
        self.wv, self.row_of, self.vectors = wv, wv.key_to_index, unit_rows(wv.vectors)
        self._analogy_scores: dict[Path, Scores] = {}

    def pairs(self, path: Path) -> float:
        """Spearman's correlation on the pairs of known words."""
        return evaluate(self.wv, pairs=path, restrict_vocab=None).mean

    def all_pairs(self, path: Path) -> float:
        """The same on every pair, with unseen words made from n-grams."""
        return evaluate(self.wv, pairs=path, restrict_vocab=None, unseen=True).mean

    def analogies(self, path: Path, part: str = "") -> float:
        """Accuracy on one part of a set, or on all of a set that has no parts."""
        if path not in self._analogy_scores:
            self._analogy_scores[path] = evaluate(self.wv, path, restrict_vocab=ANALOGY_WORDS)
        scores = self._analogy_scores[path]
        return scores.get(f"{path.stem} {part}", scores[path.stem]).value

    def categories(self, path: Path) -> float:
        """The share of a word's nearest listed words that are of its category."""
        known = dict(self._known(path))
        vectors, kinds = self.vectors[list(known)], np.array(list(known.values()))
        cosines = vectors @ vectors.T
        np.fill_diagonal(cosines, -np.inf)
        return np.mean(kinds[np.argsort(-cosines, axis=1)[:, :NEIGHBOURS]] == kinds[:, None])

    def tagging(self, train: Path, test: Path) -> float:
        """Part of speech from the vector alone, for distinct words that the classifier has not seen."""
        rows, tags = map(np.array, zip(*sorted(set(self._known(train))), strict=True))
        test_rows, test_tags = map(np.array, zip(*sorted(set(self._known(test))), strict=True))
        is_new = ~np.isin(test_rows, rows)
        return np.mean(classify(self.vectors[rows], tags, self.vectors[test_rows[is_new]]) == test_tags[is_new])

    def texts(self, train: Path, test: Path) -> float:
        """A text's label from the mean of its vectors, on the set's own split."""
        (labels, texts), (test_labels, test_texts) = _columns(train), _columns(test)
        equal = np.ones(len(self.vectors))
        guesses = classify(self._means(texts, equal), np.array(labels), self._means(test_texts, equal))
        return np.mean(guesses == np.array(test_labels))

    def sentences(self, path: Path) -> float:
        """Similarity of two sentences, as the cosine of their centred means, rare words weighing more."""
        ratings, firsts, seconds = _columns(path)
        counts = self.wv.expandos["count"].astype(np.float64)
        rarity = 1e-3 / (1e-3 + counts / counts.sum())
        first, second = self._means(firsts, rarity), self._means(seconds, rarity)
        centre = (first + second).mean(axis=0) / 2
        cosines = (unit_rows(first - centre) * unit_rows(second - centre)).sum(axis=1)
        return spearmanr(cosines, np.array(ratings, float)).statistic

    def corrections(self, top: int) -> float:
        """The share of misspellings that have the intended word among their `top` neighbours."""
        return np.mean(self._ranks_of_intended < top)

    @functools.cached_property
    def _ranks_of_intended(self) -> np.ndarray:
        ranks = []
        for typo, word in misspellings(self.wv.index_to_key):
            vector = vector_of(typo, self.wv)
            cosines = self.vectors @ vector
            ranks.append(np.count_nonzero(cosines > cosines[self.row_of[word]]) if vector.any() else len(cosines))
        return np.array(ranks)

    def _known(self, path: Path) -> list[tuple[int, str]]:
        return [(self.row_of[word], label) for word, label in zip(*_columns(path), strict=True) if word in self.row_of]

    def _means(self, texts: Sequence[str], weights: np.ndarray) -> np.ndarray:
        bags = Bags([word for word in text.split() if word in self.row_of] for text in texts)
        rows = [self.row_of[word] for word in bags.words]
        totals = bags.counts @ weights[rows] + 1e-12
        return bags.counts @ (weights[rows, None] * self.vectors[rows]) / totals[:, None]


def misspellings(vocabulary: Sequence[str], count: int = MISSPELLINGS, seed: int = 0) -> list[tuple[str, str]]:
    """Unseen strings, each with the common long word that one deletion, insertion, change or swap made it from."""
    random, known = np.random.default_rng(seed), set(vocabulary)
    words = sorted(word for word in vocabulary[:20_000] if len(word) >= 6)
    letters = sorted(set("".join(words[::7])))[:26]
    found: list[tuple[str, str]] = []
    while words and len(found) < count:
        word = words[random.integers(len(words))]
        place, edit = random.integers(1, len(word) - 1), random.integers(4)
        letter = letters[random.integers(len(letters))]
        start, (this, following), end = word[:place], word[place : place + 2], word[place + 2 :]
        middles = following, letter + this + following, letter + following, following + this
        if (typo := start + middles[edit] + end) not in known:
            found.append((typo, word))
    return found


def _columns(path: Path) -> list[tuple[str, ...]]:
    lines = path.read_text(encoding="utf-8").lower().splitlines()
    return list(zip(*(line.split("\t") for line in lines if "\t" in line and not line.startswith("#")), strict=True))


#: A way to score, and the files of each set that it is averaged over.
Column = tuple[Callable[..., float], list[tuple[str | Path, ...]]]


def _each(method: Callable[..., float], *files: str | Path) -> Column:
    return method, [(file,) for file in files]


def _splits(method: Callable[..., float], *stems: str) -> Column:
    return method, [(f"tasks/{stem}-train.tsv", f"tasks/{stem}-test.tsv") for stem in stems]


_semantic = functools.partial(Space.analogies, part=SEMANTIC)
_syntactic = functools.partial(Space.analogies, part=SYNTACTIC)
_GOOGLE, _BATS, _RW = GENSIM_DATA / "questions-words.txt", "eval/analogy/bats.txt", "eval/similarity/rw.tsv"
_CORRECTIONS: dict[str, Column] = {
    f"typo top {top}": (functools.partial(Space.corrections, top=top), [()]) for top in (1, 10)
}

CARDS: dict[str, dict[str, Column]] = {
    "en": {
        "related": _each(Space.pairs, GENSIM_DATA / "wordsim353.tsv", "eval/similarity/men3000.tsv"),
        "similar": _each(Space.pairs, GENSIM_DATA / "simlex999.txt", "eval/similarity/scws.tsv"),
        "rare": _each(Space.pairs, _RW),
        "semantic": _each(_semantic, _GOOGLE, _BATS),
        "syntactic": _each(_syntactic, _GOOGLE, _BATS, "eval/analogy/msr.txt"),
        "categories": _each(Space.categories, *(f"eval/categories/{name}.tsv" for name in ("ap", "bless", "battig"))),
        "tagging": _splits(Space.tagging, "pos-en"),
        "texts": _splits(Space.texts, "trec", "sst2"),
        "sentences": _each(Space.sentences, "tasks/stsb-test.tsv"),
    },
    "de": {
        "related": _each(Space.pairs, "de/gur350.tsv", "de/ws353.tsv", "de/schm280.tsv"),
        "similar": _each(Space.pairs, "de/simlex999.tsv"),
        "semantic": _each(_semantic, "de/analogy.txt", "de/mats.txt"),
        "syntactic": _each(_syntactic, "de/analogy.txt", "de/mats.txt"),
        "tagging": _splits(Space.tagging, "pos-de"),
    },
    "zh": {
        "related": _each(Space.pairs, "zh/wordsim240.tsv", "zh/wordsim297.tsv"),
        "analogy": _each(Space.analogies, "zh/analogy.txt"),
    },
}
UNSEEN: dict[str, dict[str, Column]] = {
    "en": {
        "all RW": _each(Space.all_pairs, _RW),
        "all CARD": _each(Space.all_pairs, "eval/similarity/card660.tsv"),
        **_CORRECTIONS,
    },
    "de": _CORRECTIONS,
    "zh": {},
}


def scorecard(wv: KeyedVectors, data: str | Path, language: str = "en") -> dict[str, float]:
    """Each column's mean over its sets, then the "mean" of the columns, then any scores for unseen words."""
    space = Space(wv)

    def score(columns: dict[str, Column]) -> dict[str, float]:
        return {
            name: 100 * statistics.fmean(method(space, *(Path(data, file) for file in files)) for files in sets)
            for name, (method, sets) in columns.items()
        }

    scores = score(CARDS[language])
    scores["mean"] = statistics.fmean(scores.values())
    return scores | score(UNSEEN[language]) if has_ngrams(wv) else scores


def check_data(data: Path, language: str) -> None:
    """Exit, before any long work, unless the folder has every set."""
    columns = (CARDS[language] | UNSEEN[language]).values()
    if missing := {str(file) for _, sets in columns for files in sets for file in files if not (data / file).exists()}:
        raise SystemExit(f"{data} lacks {', '.join(sorted(missing))}")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="folder of test sets")
    parser.add_argument("vectors", type=Path, nargs="+", help="saved models or vectors")
    parser.add_argument("--language", choices=CARDS, default="en")
    options = parser.parse_args(arguments)
    check_data(options.data, options.language)
    rows = [
        {"vectors": path.name} | scorecard(open_vectors(path), options.data, options.language)
        for path in options.vectors
    ]
    print(tabulate(rows, "keys", "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()

"""Scoring vectors on analogies and word similarity, as Gensim's evaluators do, and on labelled texts and words."""

import os
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from gensim.matutils import unitvec
from gensim.models import KeyedVectors

from .._runtime.compiling import compiled
from .._runtime.files import PathLike
from .._runtime.rows import unit_rows
from ..corpus.sample import GENSIM_DATA
from ..formats.names import file_name
from ..formats.vectors import check_vectors
from .labelled import LabelledSet, LabelledTexts, LabelledWords, split_source
from .labels import read_labels
from .lookup import UNKNOWN, Lookup, WordRows
from .pairs import Pair, read_pairs
from .results import SEMANTIC, SYNTACTIC, Score, Scores
from .sheets import Analogy, read_analogies

ANALOGIES = (GENSIM_DATA / "questions-words.txt",)
PAIRS = (GENSIM_DATA / "wordsim353.tsv", GENSIM_DATA / "simlex999.txt")

Files = PathLike | Iterable[PathLike] | None

_BLOCK_WORDS = 1024  # candidates at once, whose cosines stay in the cache


def evaluate(
    wv: KeyedVectors,
    analogies: Files = None,
    pairs: Files = None,
    restrict_vocab: int | None = 300_000,
    case_insensitive: bool = True,
    rating_column: str | int | None = None,
    *,
    texts: LabelledTexts = None,
    words: LabelledWords = None,
    label_column: str | int | None = None,
    text_column: str | int | None = None,
    unseen: bool = False,
    seed: int = 1,
) -> Scores:
    """Score any vectors. If no set is given, the sets are the English ones that Gensim ships.

    Analogies and pairs are scored as by Gensim's `evaluate_word_analogies` and `evaluate_word_pairs`. Items with an
    unknown word are left out and counted. A set with no usable analogy, or under four usable pairs, is "not covered".

    **Files** are UTF-8, with fields separated by tabs, semicolons, commas or spaces, and quoted as in CSV if need be.
    So SimLex-999 and SimVerb-3500 work as their authors ship them, and so do tables saved by Excel, pandas or R. Empty
    rows and lines that start with `#` are skipped. Any other line that does not fit is an error.

    **Labelled texts and words** are scored by the accuracy of a ridge classifier on the mean of an item's unit vectors,
    over five folds, in time and memory linear in the size of the set. Each label is spread evenly over the folds, so
    one with a single item is always missed. Texts that differ only in case or punctuation share a fold, and do not
    narrow the interval. An item with no known word is left out and counted; under ten distinct items, or one label,
    are "not covered". A missing label is an error, and so are two that differ only in case or a full stop.

    Parameters
    ----------
    wv : KeyedVectors
        In files, digits stand for an integer key, unless the vocabulary also has them as a string.
    analogies : path or list of paths, optional
        Lines of `a b c d`, meaning that a is to b as c is to d, and optional `: section` lines. Sections named
        `gram...` are syntactic, and the others semantic.
    pairs : path or list of paths, optional
        Tables of two words and a rating. A header, row numbers, other columns and decimal commas are allowed. If
        several columns could be the words, name theirs `word1` and `word2`.
    restrict_vocab : int or None, default 300,000
        Use only so many words. Items with any other are left out, and counted.
    case_insensitive : bool, default True
        Let a word that the vocabulary lacks as written, and the answer to an analogy, match in another case: its
        commonest spelling. Gensim instead turns all words to upper case, which makes one word of *Polish* and *polish*,
        or of Turkish *kır* and *kir*. So the scores are Gensim's except where the vocabulary has such pairs.
    rating_column : str or int, optional
        The name of the rating's column, or its position from 1, for files with several columns of numbers.
    texts : path, list of paths, or pairs of a text and its label, optional
        A text is a list of tokens, or a string, which is split at spaces, and an unknown token such as `good,` at its
        punctuation. A file has fastText's `__label__` lines, with one label each; or is a table separated by tabs,
        semicolons or commas, which may have a header, row numbers, other columns and quoted cells of several lines.
    words : path, list of paths, or dict from word to label, optional
        Files are as for `texts`.
    label_column, text_column : str or int, optional
        The name or position of the labels, and of the texts or words, for tables that leave it open. By default the
        labels are in the column named `label`, `class` or `target`, or else the one whose values repeat.
    unseen : bool, default False
        Score pairs and labelled items with unknown words too. Such a word gets a vector from its n-grams if `wv` is
        a `FastTextKeyedVectors`, and zeros otherwise, so all vectors face the same items. Analogies always stay within
        the vocabulary.
    seed : int, default 1
        The folds depend only on the set and this, so all vectors get the same.

    Returns
    -------
    Scores
        A `Score` for each set, under its file's name without the extension, or "labelled texts" or "labelled words".

    Examples
    --------
    >>> from gensim.test.utils import datapath
    >>> from gensim_glove import load_vectors
    >>> wv = load_vectors(datapath("lee_fasttext.vec"))
    >>> scores = evaluate(wv, pairs=datapath("simlex999.txt"))
    >>> list(scores), scores["simlex999"].total
    (['simlex999'], 999)
    >>> labels = dict.fromkeys("one two three four five six".split(), "number")
    >>> labels |= dict.fromkeys("he she it they we you".split(), "pronoun")
    >>> evaluate(wv, words=labels)["labelled words"].total
    12
    """
    sets = TestSets(analogies, pairs, rating_column, texts, words, label_column, text_column, seed)
    return sets.score(wv, restrict_vocab, case_insensitive, fallback=wv if unseen else None)


class TestSets:
    """The sets of `evaluate`, read and checked, to score any number of vectors on."""

    __test__ = False  # not for pytest to collect

    def __init__(
        self,
        analogies: Files = None,
        pairs: Files = None,
        rating_column: str | int | None = None,
        texts: LabelledTexts = None,
        words: LabelledWords = None,
        label_column: str | int | None = None,
        text_column: str | int | None = None,
        seed: int = 1,
    ) -> None:
        if all(given is None for given in (analogies, pairs, texts, words)):
            analogies, pairs = ANALOGIES, PAIRS
        analogy_files, pair_files = _listed(analogies), _listed(pairs)
        labelled = {"text": split_source(texts, "text"), "word": split_source(words, "word")}
        names = _names(analogy_files + pair_files + [path for files, _ in labelled.values() for path in files])
        self._analogies = {names[path]: read_analogies(path) for path in analogy_files}
        self._pairs = {names[path]: read_pairs(path, rating_column) for path in pair_files}
        self._labelled: dict[str, LabelledSet] = {}
        for kind, (files, in_memory) in labelled.items():
            sets = {names[path]: read_labels(path, kind, label_column, text_column) for path in files}
            if in_memory:
                sets[f"labelled {kind}s"] = in_memory
            self._labelled |= {name: LabelledSet(name, items, kind, seed) for name, items in sets.items()}

    def score(
        self,
        wv: KeyedVectors,
        restrict_vocab: int | None,
        case_insensitive: bool = True,
        fallback: KeyedVectors | None = None,
    ) -> Scores:
        """See `evaluate`. With a `fallback` for the words that `wv` lacks, all pairs and labelled items are scored."""
        check_vectors(wv)
        check_restriction(restrict_vocab)
        lookup = Lookup(wv, restrict_vocab, case_insensitive, fallback)
        scores = Scores()
        for name, analogies in self._analogies.items():
            scores.update(_score_analogies(name, analogies, lookup.vectors, lookup.spellings))
        for name, pairs in self._pairs.items():
            scores[name] = _score_pairs(pairs, lookup)
        for name, labelled in self._labelled.items():
            scores[name] = labelled.score(lookup)
        return scores


def check_restriction(restrict_vocab: int | None) -> None:
    """Raise ValueError unless it is a number of words, or None for all."""
    if restrict_vocab is not None and restrict_vocab < 1:
        raise ValueError(f"restrict_vocab must be a positive number of words, got {restrict_vocab}")


def _listed(files: Files) -> list[PathLike]:
    if files is None:
        return []
    if isinstance(files, str | os.PathLike):
        return [files]
    return list(files)


def _names(files: list[PathLike]) -> dict[PathLike, str]:
    """Each file's name without its extension, or its whole path where that would not be unique."""
    stems = [file_name(path).stem for path in files]
    return {path: stem if stems.count(stem) == 1 else str(path) for path, stem in zip(files, stems, strict=True)}


def _score_pairs(pairs: list[Pair], lookup: Lookup) -> Score:
    vectors, is_scored = lookup.words([word for pair in pairs for word in pair.words])
    is_covered = is_scored.reshape(-1, 2).all(axis=1)
    vectors = vectors.reshape(len(pairs), 2, -1)
    ratings = np.array([pair.rating for pair in pairs])
    # Gensim's own cosine, whose rounding decides the ranks of pairs of one word with itself.
    cosines = np.array([np.dot(unitvec(a), unitvec(b)) for a, b in vectors[is_covered]])
    return Score.of_ranks(ratings[is_covered], cosines, len(pairs))


def _score_analogies(name: str, analogies: list[Analogy], vectors: np.ndarray, spellings: WordRows) -> Scores:
    """The score of the set, after those of its semantic and syntactic parts if it has both."""
    rows = spellings.rows(analogy.words for analogy in analogies)
    is_covered = (rows != UNKNOWN).all(axis=1)
    is_right = np.zeros(len(analogies), bool)
    is_right[is_covered] = _answer(rows[is_covered], vectors, spellings.first_spelling)
    word_pairs = np.unique(rows.reshape(-1, 2), axis=0, return_inverse=True)[1].reshape(-1, 2)

    is_syntactic = np.array([analogy.is_syntactic for analogy in analogies])
    parts = {}
    if is_syntactic.any() and not is_syntactic.all():
        parts = {f"{name} {SEMANTIC}": ~is_syntactic, f"{name} {SYNTACTIC}": is_syntactic}
    parts[name] = np.ones(len(analogies), bool)
    scores = Scores()
    for part, is_in_part in parts.items():
        asked = is_in_part & is_covered
        scores[part] = Score.of_answers(is_right[asked], word_pairs[asked], int(np.count_nonzero(is_in_part)))
    return scores


class _Search(NamedTuple):
    """For each analogy a : b :: c : d, what is asked and the best answer so far."""

    probes: np.ndarray  # the rows of a, b and c in a block's cosines
    given: np.ndarray  # the words a, b and c, which are no answers
    best_scores: np.ndarray
    answers: np.ndarray


def _answer(questions: np.ndarray, vectors: np.ndarray, first_spelling: np.ndarray) -> np.ndarray:
    """Whether the word nearest b - a + c, other than those three, is d. Any spelling of a word stands for it.

    Questions share few words, so their cosines to every candidate are computed once, a block at a time.
    """
    word_of_row = _told_apart(questions, first_spelling)
    probe_rows, probes = np.unique(questions[:, :3], return_inverse=True)
    probe_vectors = unit_rows(vectors[probe_rows])
    search = _Search(
        probes=probes.reshape(-1, 3),
        given=word_of_row[questions[:, :3]],
        best_scores=np.full(len(questions), -np.inf, np.float32),
        answers=np.full(len(questions), UNKNOWN),
    )
    for start in range(0, len(vectors), _BLOCK_WORDS):
        block = slice(start, start + _BLOCK_WORDS)
        _search_block(probe_vectors @ unit_rows(vectors[block]).T, word_of_row[block], search)
    return np.asarray(search.answers == word_of_row[questions[:, 3]])


def _told_apart(questions: np.ndarray, first_spelling: np.ndarray) -> np.ndarray:
    """`first_spelling`, except that spellings which one question contrasts, as essen and Essen, are different words."""
    word_of_row = first_spelling.copy()
    words = first_spelling[questions]
    is_contrasted = (words[:, :3] == words[:, 3:]) & (questions[:, :3] != questions[:, 3:])
    contrasted = np.union1d(questions[:, :3][is_contrasted], questions[is_contrasted.any(axis=1), 3])
    word_of_row[contrasted] = contrasted
    return word_of_row


@compiled
def _search_block(cosines: np.ndarray, candidates: np.ndarray, search: _Search) -> None:
    for n in range(len(search.probes)):
        a = cosines[search.probes[n, 0]]
        b = cosines[search.probes[n, 1]]
        c = cosines[search.probes[n, 2]]
        best = search.best_scores[n]
        can_improve = False
        for k in range(len(candidates)):  # vectorises, and rules out most blocks
            can_improve |= b[k] + c[k] - a[k] > best
        if not can_improve:
            continue
        given = search.given[n]
        for k in range(len(candidates)):
            score, word = b[k] + c[k] - a[k], candidates[k]
            if score > best and word != given[0] and word != given[1] and word != given[2]:
                best = score
                search.answers[n] = word
        search.best_scores[n] = best

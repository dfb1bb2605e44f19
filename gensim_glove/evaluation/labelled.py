"""Labelled texts or words, and how well vectors predict their labels."""

import functools
import os
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from .._runtime.files import PathLike
from ..corpus.tokens import Token, is_integer_type
from .lookup import Bags, Lookup, split_at_punctuation
from .results import Score

Item = tuple[Token | Sequence[Token], Hashable]
LabelledTexts = PathLike | Iterable[PathLike] | Iterable[Item] | None
LabelledWords = LabelledTexts | Mapping[Token, Hashable]

_MIN_ITEMS = 10  # two for each fold

FOLDS = 5  # the usual number

_PENALTY_PER_ITEM = 0.01  # a mild ridge, on standardised features
_BLOCK_ITEMS = 4096  # classified at once, to bound memory


class LabelledSet:
    """Items of one `kind`, "text" or "word", dealt into folds that do not depend on any vectors."""

    def __init__(self, name: str, items: Sequence[Item], kind: str, seed: int) -> None:
        self._are_texts = kind == "text"
        self._labels = _numbered([label for _, label in items])
        label_count = self._labels.max() + 1
        if label_count == 1:
            raise ValueError(f"{name}: every {kind} has the label {items[0][1]!r}; a classifier needs two or more")
        if label_count == len(items):
            raise ValueError(f"{name}: no two {kind}s share a label, as {items[0][1]!r:.60}; are the two swapped?")
        self._bags = Bags(self._tokens(content) for content, _ in items)
        self._groups = _numbered(self._without_form(content for content, _ in items))
        self._folds = deal_folds(self._labels, self._groups, seed)

    def score(self, lookup: Lookup) -> Score:
        """The cross-validated accuracy on the items that have a vector."""
        features, is_covered = lookup.means(self._bags, splits=self._are_texts)
        labels, groups, folds = self._labels[is_covered], self._groups[is_covered], self._folds[is_covered]
        if len(set(groups)) < _MIN_ITEMS or len(set(labels)) < 2 or len(set(folds)) < 2:
            return Score.undefined(len(labels), len(self._labels))
        return Score.of_labels(cross_validate(features[is_covered], labels, folds), groups, len(self._labels))

    def _tokens(self, content: Any) -> list[Token]:
        if self._are_texts and isinstance(content, str):
            return content.split()
        tokens = content if self._are_texts else [content]
        return [int(token) if is_integer_type(type(token)) else str(token) for token in tokens]

    def _without_form(self, contents: Iterable[object]) -> list[str]:
        """What copies of an item have in common: all but case and, in texts, punctuation."""
        if not self._are_texts:
            return [str(word).lower() for word in contents]
        plain = functools.cache(lambda token: " ".join(split_at_punctuation(str(token).lower())))
        return [" ".join(filter(None, map(plain, self._tokens(text)))) for text in contents]


def split_source(source: Any, kind: str) -> tuple[list[PathLike], list[Item]]:
    """The files that the argument for a `kind` names, and the checked items that it holds."""
    if source is None:
        return [], []
    if isinstance(source, str | os.PathLike):
        return [source], []
    if hasattr(source, "columns"):
        raise TypeError(f"{kind}s cannot be a data frame; pass zip(frame[{kind!r}], frame['label'])")
    given = list(source.items() if hasattr(source, "items") else source)
    if not given:
        raise ValueError(f"{kind}s is empty; pass files, or pairs of a {kind} and its label")
    if all(isinstance(each, str | os.PathLike) for each in given):
        return given, []
    return [], [_checked(item, kind) for item in given]


def _checked(item: Any, kind: str) -> Item:
    if isinstance(item, tuple | list | np.ndarray) and len(item) == 2:
        content, label = item
        is_content = isinstance(content, Collection if kind == "text" else str | int | np.integer)
        is_missing = not isinstance(label, str) and str(label) in ("None", "nan", "<NA>")
        if is_content and isinstance(label, Hashable) and not is_missing:
            return content, label
    raise ValueError(f"each item of {kind}s must be a {kind} and its one label, got {item!r:.80}")


def _numbered(values: Sequence[Hashable]) -> np.ndarray:
    """A number from 0 for each value, which does not depend on their order."""
    numbers = {value: number for number, value in enumerate(sorted(set(values), key=str))}
    return np.array([numbers[value] for value in values])


def classify(train: np.ndarray, labels: np.ndarray, test: np.ndarray, extra_penalty: float = 0.0) -> np.ndarray:
    """The label of each row of `test`, by a least-squares fit of standardised features to one-hot labels."""
    names, classes = np.unique(labels, return_inverse=True)
    mean, spread = train.mean(axis=0, dtype=np.float64), train.std(axis=0, dtype=np.float64) + 1e-9
    features = train - mean
    features /= spread
    members = sparse.csr_array((np.ones(len(train)), (classes, np.arange(len(train)))))
    penalty = (_PENALTY_PER_ITEM * len(train) + extra_penalty) * np.eye(train.shape[1])
    weights = np.linalg.solve(features.T @ features + penalty, (members @ features).T)
    shares = np.bincount(classes) / len(train)

    blocks = (test[start : start + _BLOCK_ITEMS] for start in range(0, len(test), _BLOCK_ITEMS))
    return names[np.concatenate([((block - mean) / spread @ weights + shares).argmax(axis=1) for block in blocks])]


def deal_folds(labels: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """Each item's fold. A group stays together, and each label is spread evenly. Both are numbered from 0."""
    label_of_group = np.zeros(groups.max() + 1, np.int64)
    np.maximum.at(label_of_group, groups, labels)
    order = np.lexsort((np.random.default_rng(seed).random(len(label_of_group)), label_of_group))
    return np.argsort(order)[groups] % FOLDS


def cross_validate(features: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Whether each item is labelled rightly by a classifier fitted to the other folds."""
    is_right = np.zeros(len(labels), bool)
    extra_penalty = features.shape[1]  # or a set with about as many items as dimensions would be fitted exactly
    for fold in np.unique(folds):
        held = folds == fold
        is_right[held] = classify(features[~held], labels[~held], features[held], extra_penalty) == labels[held]
    return is_right

"""A ridge classifier, and its cross-validation."""

import numpy as np
from scipy import sparse

FOLDS = 5

_PENALTY_PER_ITEM = 0.01
_BLOCK_ITEMS = 4096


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

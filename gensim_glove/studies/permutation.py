"""The distance between groups of rows, and how often shuffled labels give as large a one."""

from collections.abc import Callable

import numpy as np

from .._runtime.progress import progress_bar
from .._runtime.resources import Resources
from .._runtime.rows import dots

_FIRST_SHUFFLES = 100
_ENOUGH = 20  # shuffles that reach a word's distance; its p-value is then known to a quarter
_SHUFFLES_PER_WORD, _LEAST_SHUFFLES = 200, 20_000  # shared among the words still open, so q-values can reach 0.005
_BATCH_CELLS = 2**20  # shuffles times rows, at a time


def squared_distances(rows: np.ndarray, labellings: np.ndarray) -> np.ndarray:
    """For each labelling, the squared distance between two groups' means, averaged over pairs of groups by their size.

    No row is multiplied by itself, so noise adds nothing on average, however few the rows. All labellings have the
    same groups, each of two rows or more.
    """
    rows = rows - rows.mean(axis=0)
    groups, sizes = np.unique(labellings[0], return_counts=True)
    squares, total = dots(rows, rows), np.zeros(len(labellings))
    for group, size in zip(groups, sizes, strict=True):
        members = (labellings == group).astype(np.float32)
        sums = members @ rows
        products = dots(sums, sums).astype(np.float64)
        total += products + (products - members @ squares) * (len(rows) - size) / (size - 1)
    return np.asarray(total / ((len(rows) ** 2 - sizes @ sizes) / 2))


def p_values(
    rows_and_labels: Callable[[int], tuple[np.ndarray, np.ndarray]], words: list[int], seed: int, resources: Resources
) -> np.ndarray:
    """For each word, the chance of so large a distance if the labels meant nothing.

    Shuffling stops early for a word that is plainly not significant (Besag and Clifford, 1991).
    """
    reached, tried = np.zeros((2, len(words)), np.int64)

    def shuffle(n: int) -> None:
        rows, labels = rows_and_labels(words[n])
        least = squared_distances(rows, labels[None])[0] - 1e-4 * rows.var(axis=0).sum() / len(rows)  # ties count
        random = np.random.default_rng([seed, words[n], tried[n]])
        while tried[n] < wanted and reached[n] < _ENOUGH:
            size = min(max(tried[n], _FIRST_SHUFFLES), wanted - tried[n], _BATCH_CELLS // len(rows) + 1)
            shuffled = random.permuted(np.tile(labels, (size, 1)), axis=1)
            reached[n] += np.count_nonzero(squared_distances(rows, shuffled) >= least)
            tried[n] += size

    wanted, budget = _FIRST_SHUFFLES, max(_SHUFFLES_PER_WORD * len(words), _LEAST_SHUFFLES)
    while still_open := np.flatnonzero((reached < _ENOUGH) & (tried < wanted)).tolist():
        list(progress_bar(resources.map(shuffle, still_open), desc="Permuting", total=len(still_open), leave=False))
        if np.count_nonzero(reached < _ENOUGH) * wanted < budget:
            wanted *= 4
    return np.asarray((reached + 1) / (tried + 1))

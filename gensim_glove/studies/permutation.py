"""The distance between groups of rows, and how often shuffled labels give as large a one."""

from collections.abc import Callable, Iterator

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.hashing import scramble
from .._runtime.progress import progress_bar
from .._runtime.resources import Resources
from .._runtime.rows import dots

_FIRST_BATCH, _FIRST_ROUND = 50, 400  # shuffles
_ENOUGH = 20  # shuffles that reach a word's distance; its p-value is then known to a quarter
_SHUFFLES_PER_WORD, _LEAST_SHUFFLES = 200, 20_000  # shared among the words still open, so q-values can reach 0.005
_BATCH_CELLS = 2**20  # shuffles times rows, at a time


class Distances:
    """The squared distance between two groups' means, averaged over pairs of groups by their size.

    No row is multiplied by itself, so noise adds nothing on average, however few the rows. Each group has two or more.
    """

    def __init__(self, rows: np.ndarray, labels: np.ndarray) -> None:
        self._labels, self._centred = labels.astype(np.int16), rows - rows[0]  # so that equal rows give exact zeros
        self._centred -= self._centred.mean(axis=0)
        self.size, self._squares, self._group_sizes = len(rows), dots(self._centred, self._centred), np.bincount(labels)
        self.rounding = 1e-9 * float(rows[0] @ rows[0]) + 1e-30  # more than that alone puts between rows
        self.observed = float(self._of(self._labels[None])[0])

    def shuffled(self, times: int, salt: int) -> np.ndarray:
        """For so many shuffles of the labels."""
        labellings = np.tile(self._labels, (times, 1))
        _shuffle_rows(labellings, salt)
        return self._of(labellings)

    def reaching(self, times: int, salt: int) -> int:
        """How many of so many shuffles give the observed distance or more. Ties count."""
        tie = 1e-4 * self._squares.mean() / self.size + self.rounding
        return int(np.count_nonzero(self.shuffled(times, salt) >= self.observed - tie))

    def _of(self, labellings: np.ndarray) -> np.ndarray:
        total = np.zeros(len(labellings))
        for own, sums, squares in self._sums(labellings):
            products = dots(sums, sums).astype(np.float64)
            total += products + (products - squares) * (self.size - own) / (own - 1)
        return np.asarray(total / ((self.size**2 - self._group_sizes @ self._group_sizes) / 2))

    def _sums(self, labellings: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Each group's size, and its sums of rows and of their squares. The largest has what the others leave."""
        *others, largest = sorted(np.flatnonzero(self._group_sizes).tolist(), key=self._group_sizes.item)
        sums_left, squares_left = np.zeros(1, np.float32), self._squares.sum()
        for group in others:
            members = (labellings == group).astype(np.float32)
            sums, squares = members @ self._centred, members @ self._squares
            sums_left, squares_left = sums_left - sums, squares_left - squares
            yield self._group_sizes[group], sums, squares
        yield self._group_sizes[largest], sums_left, squares_left


@compiled
def _shuffle_rows(labellings: np.ndarray, salt: int) -> None:
    """Fisher and Yates's shuffle. NumPy's, and counting's with its divisions, take several times as long."""
    times, size = labellings.shape
    for row in range(times):
        for last in range(size - 1, 0, -1):
            drawn = (scramble(salt, row * size + last) >> np.uint64(32)) * np.uint64(last + 1) >> np.uint64(32)
            labellings[row, last], labellings[row, drawn] = labellings[row, drawn], labellings[row, last]


class Shuffles:
    """One word's test. It stops early if the word is plainly not significant (Besag and Clifford, 1991)."""

    def __init__(self, seed: int, word: int) -> None:
        self._random, self._reached, self._tried = np.random.default_rng([seed, word]), 0, 0

    @property
    def is_open(self) -> bool:
        """Whether more shuffles are wanted."""
        return self._reached < _ENOUGH

    @property
    def p_value(self) -> float:
        """The chance of so large a distance if the labels meant nothing."""
        return (self._reached + 1) / (self._tried + 1)

    def run(self, distances: Distances, up_to: int = _FIRST_ROUND) -> None:
        """Go on to so many shuffles in all."""
        while self.is_open and self._tried < up_to:
            size = min(max(self._tried, _FIRST_BATCH), up_to - self._tried, _BATCH_CELLS // distances.size + 1)
            self._reached += distances.reaching(size, int(self._random.integers(2**63)))
            self._tried += size


def finish(tests: dict[int, Shuffles], distances_of: Callable[[int], Distances], resources: Resources) -> None:
    """After the first round, share further shuffles among the words that are still open."""

    def run(word: int) -> None:
        tests[word].run(distances_of(word), up_to)

    up_to, budget = _FIRST_ROUND, max(_SHUFFLES_PER_WORD * len(tests), _LEAST_SHUFFLES)
    while 0 < len(words := [word for word, test in tests.items() if test.is_open]) * up_to < budget:
        up_to *= 4
        list(progress_bar(resources.map(run, words), desc="Permuting", total=len(words), leave=False))

"""What all backends have in common. tests/reference.py spells out the step that they take."""

import time
from importlib.util import find_spec
from typing import Protocol, SupportsFloat

import numpy as np

from ..cells import Cells

_TIMED_ROUNDS = 4  # enough for a GPU's uploads to overlap its work

# AdaGrad keeps one sum a vector, of squared gradient norms times this. At 100 dimensions that is the mean of
# Stanford's per-component sums; being constant, it makes steps equally long at any dimension.
NORM_SCALE = 0.01

# No step goes further than this share of the way to zero error (Polyak's step), whatever the rate or the counts.
MAX_GAIN = 0.5


class Backend(Protocol):
    """What the epoch loop needs from a device."""

    def load(self, table: np.ndarray, anchors: np.ndarray | None) -> None:
        """Take the weights, as `Layout.to_table` and `Layout.anchor_table` lay them out."""

    def fit(self, number: int, following: int | None, rate: float, salt: int) -> SupportsFloat:
        """Start on one round. Casting the result to float waits for its sum of weight * error**2.

        `following` is the round that will come next, and `salt` a random number below 2**31.
        """

    def pull(self, strength: float) -> None:
        """Take an implicit step on strength * |w + c - anchor|**2 / 2 for each word with an anchor."""

    def table(self) -> np.ndarray:
        """The weights as they are now."""

    def close(self) -> None:
        """Stop any threads, and let go of any device."""


def require_tensorflow() -> None:
    """Raise ImportError if it is not installed."""
    if not find_spec("tensorflow"):
        raise ImportError(
            "TensorFlow is not installed: it has no build for Python 3.15, for Intel Macs or for Windows on Arm. "
            "Install gensim_glove on Python 3.14, or pass backend='cpu'"
        )


def seconds_a_round(backend: Backend, cells: Cells, table: np.ndarray) -> float:
    """Time rounds from all over a pass, on a copy of the weights."""
    numbers = np.linspace(0, cells.rounds - 1, _TIMED_ROUNDS, dtype=int).tolist()
    backend.load(table.copy(), None)
    for _ in range(2):  # the first turn compiles the code, and uploads the rounds that would stay on a device
        started = time.perf_counter()
        losses = [backend.fit(*pair, 0.0, 0) for pair in zip(numbers, np.roll(numbers, -1).tolist(), strict=True)]
        sum(map(float, losses))
    return (time.perf_counter() - started) / len(numbers)

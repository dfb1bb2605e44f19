"""What all backends have in common."""

from importlib.util import find_spec
from typing import Protocol, SupportsFloat

import numpy as np

DIVERGED = 100  # a mean loss so many times the first epoch's, and at least this large, shows that training has failed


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

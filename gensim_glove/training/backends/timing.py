"""How long a backend takes over real rounds."""

import time

import numpy as np

from ..cells import Cells
from .interface import Backend

_SAMPLE = 4  # rounds


def seconds_a_round(backend: Backend, cells: Cells) -> float:
    """Time rounds from all over a pass. They leave the weights as they are, but add to AdaGrad's sums.

    A first turn, which is not timed, compiles the code and uploads the rounds that would stay on a device.
    """
    numbers = np.linspace(0, cells.rounds - 1, _SAMPLE, dtype=int).tolist()

    def turn() -> float:
        started = time.perf_counter()
        losses = [backend.fit(*pair, 0.0, 0) for pair in zip(numbers, np.roll(numbers, -1).tolist(), strict=True)]
        sum(map(float, losses))
        return (time.perf_counter() - started) / len(numbers)

    turn()
    return min(turn(), turn())

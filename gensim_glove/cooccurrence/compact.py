"""A stripe in six bytes a cell, as files hold it and as large counts wait in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from .._runtime.compiling import compiled
from .._runtime.spilling import SpillStore

_JUMP = 2**16 - 1  # stands for a step that is negative or too long
_WORTH_THE_TIME = 2**19  # cells


class Compact(NamedTuple):
    """The arrays of a CSR matrix, with each column as the step from the one before."""

    data: np.ndarray
    gaps: np.ndarray
    jumps: np.ndarray  # the column at each _JUMP
    indptr: np.ndarray

    @classmethod
    def of(cls, stripe: csr_matrix) -> "Compact":
        """It shares the stripe's values."""
        gaps, jumps = np.empty(len(stripe.indices), np.uint16), np.empty(len(stripe.indices), np.int32)
        found = _to_gaps(np.require(stripe.indices, np.int32, ["C", "W"]), gaps, jumps)
        return cls(stripe.data, gaps, jumps[:found].copy(), stripe.indptr)

    def columns(self) -> np.ndarray:
        """The `indices` of the matrix. Raises ValueError if the arrays do not fit together."""
        if [(array.dtype, array.ndim) for array in (self.gaps, self.jumps)] != [(np.uint16, 1), (np.int32, 1)]:
            raise ValueError("its columns are not of the right type")
        columns = np.empty(len(self.gaps), np.int32)
        if _from_gaps(self.gaps, self.jumps, columns) != len(self.jumps):
            raise ValueError("its gaps and jumps differ in number")
        return columns


@dataclass(frozen=True)
class _Expanding:
    stored: Callable[[], Compact]
    shape: tuple[int, int]

    def __call__(self) -> csr_matrix:
        compact = self.stored()
        return csr_matrix((compact.data, compact.columns(), compact.indptr), self.shape)


def keep_stripe(stripe: csr_matrix, store: SpillStore) -> Callable[[], csr_matrix]:
    """Put a stripe of counts in a store, and return what gives it back."""
    if stripe.nnz < _WORTH_THE_TIME:
        return store.put(stripe)
    return _Expanding(store.put(Compact.of(stripe)), stripe.shape)


@compiled
def _to_gaps(columns: np.ndarray, gaps: np.ndarray, jumps: np.ndarray) -> int:
    previous = found = 0
    for cell in range(len(columns)):
        step, previous = columns[cell] - previous, columns[cell]
        if not 0 <= step < _JUMP:
            step, jumps[found] = _JUMP, previous
            found += 1
        gaps[cell] = step
    return found


@compiled
def _from_gaps(gaps: np.ndarray, jumps: np.ndarray, columns: np.ndarray) -> int:
    """Return how many jumps were needed."""
    column = found = 0
    for cell in range(len(gaps)):
        column += gaps[cell]
        if gaps[cell] == _JUMP:
            column = jumps[found] if found < len(jumps) else 0
            found += 1
        columns[cell] = column
    return found

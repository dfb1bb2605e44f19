"""A stripe in under four bytes a cell, as files hold it and as large counts and partial sums wait."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_matrix

from .._runtime.compiling import compiled_allocating
from .._runtime.spilling import SpillStore

_JUMP = 2**16 - 1  # stands for a step that is negative or too long
_RARE = 251  # stands for a value that is not in the palette; as a prime, it also spreads the others over it
_SAMPLE = 2**13  # cells that choose the palette
_WORTH_THE_TIME = 2**17  # cells
_WORTH_REDOING = 2**19  # for counts that are growing, which the next batch may replace at once

_TYPES = np.float32, np.uint8, np.float32, np.uint16, np.int32


class Compact(NamedTuple):
    """A CSR matrix. Most counts are one meeting or two, and most columns are near the one before."""

    palette: np.ndarray
    codes: np.ndarray  # each cell's place in the palette
    rare: np.ndarray  # the value at each _RARE
    gaps: np.ndarray  # each column's step from the one before
    jumps: np.ndarray  # the column at each _JUMP
    indptr: np.ndarray

    @classmethod
    def of(cls, stripe: csr_matrix) -> "Compact":
        """For a stripe of float32; or of exact sums, each of which is then two values, taken bit for bit."""
        values = np.require(stripe.data, requirements=["C", "W"]).view(np.uint32)
        usual, times = np.unique(values[:: len(values) // _SAMPLE | 1], return_counts=True)  # odd, for both halves
        usual = usual[np.argsort(-times, kind="stable")]
        places, winners = np.unique(usual % _RARE, return_index=True)
        palette = np.zeros(256, np.uint32)
        palette[places] = usual[winners]

        codes, rare = _to_codes(values, palette)
        gaps, jumps = _to_gaps(np.require(stripe.indices, np.int32, ["C", "W"]))
        return cls(palette.view(np.float32), codes, rare.view(np.float32), gaps, jumps, stripe.indptr)

    def expanded(self, kind: DTypeLike = np.float32) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The matrix's `data`, `indices` and `indptr`. Raises ValueError if the arrays do not fit together."""
        has_types = all(array.dtype == own and array.ndim == 1 for array, own in zip(self, _TYPES, strict=False))
        if not has_types or len(self.palette) != 256:
            raise ValueError("its arrays are not of the right types")
        values, rare_used = _from_codes(self.palette.view(np.uint32), self.codes, self.rare.view(np.uint32))
        columns, jumps_used = _from_gaps(self.gaps, self.jumps)
        if (rare_used, jumps_used) != (len(self.rare), len(self.jumps)):
            raise ValueError("its arrays differ in length")
        return values.view(kind), columns, self.indptr


@dataclass(frozen=True)
class _Expanding:
    stored: Callable[[], Compact]
    shape: tuple[int, int]
    kind: DTypeLike

    def __call__(self) -> csr_matrix:
        return csr_matrix(self.stored().expanded(self.kind), self.shape)


def keep_stripe(stripe: csr_matrix, store: SpillStore, is_growing: bool = False) -> Callable[[], csr_matrix]:
    """Put a stripe of counts or of exact sums in a store, and return what gives it back."""
    if stripe.nnz < (_WORTH_REDOING if is_growing else _WORTH_THE_TIME):
        return store.put(stripe)
    return _Expanding(store.put(Compact.of(stripe)), stripe.shape, stripe.dtype)


# These make their own arrays, since NumPy holds the interpreter's lock while the heap grows.


@compiled_allocating
def _to_codes(values: np.ndarray, palette: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    codes, rare = np.empty(len(values), np.uint8), np.empty(len(values), np.uint32)
    found = np.uint64(0)
    for cell in range(len(values)):
        place = np.uint32(values[cell] % np.uint32(_RARE))
        is_rare = palette[place] != values[cell]
        codes[cell], rare[found] = _RARE if is_rare else place, values[cell]  # a branch could not be predicted
        found += np.uint64(is_rare)
    return codes, rare[:found].copy()


@compiled_allocating
def _from_codes(palette: np.ndarray, codes: np.ndarray, rare: np.ndarray) -> tuple[np.ndarray, int]:
    """The values, and how many rare ones were needed."""
    values = np.empty(len(codes), np.uint32)
    table, found = palette.copy(), np.uint64(0)
    for cell in range(len(codes)):
        if found < np.uint64(len(rare)):
            table[_RARE] = rare[found]
        values[cell] = table[codes[cell]]
        found += np.uint64(codes[cell] == _RARE)
    return values, int(found)


@compiled_allocating
def _to_gaps(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gaps, jumps = np.empty(len(columns), np.uint16), np.empty(len(columns), np.int32)
    previous = found = 0
    for cell in range(len(columns)):
        step, previous = columns[cell] - previous, columns[cell]
        if not 0 <= step < _JUMP:
            step, jumps[found] = _JUMP, previous
            found += 1
        gaps[cell] = step
    return gaps, jumps[:found].copy()


@compiled_allocating
def _from_gaps(gaps: np.ndarray, jumps: np.ndarray) -> tuple[np.ndarray, int]:
    """The columns, and how many jumps were needed."""
    columns = np.empty(len(gaps), np.int32)
    column = found = 0
    for cell in range(len(gaps)):
        column += gaps[cell]
        if gaps[cell] == _JUMP:
            column = jumps[found] if found < len(jumps) else 0
            found += 1
        columns[cell] = column
    return columns, found

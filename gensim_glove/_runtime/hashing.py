"""Hashes: as random numbers that no division of the work can change, as the identity of data, and in a table."""

import hashlib
from typing import Any, NamedTuple

import numpy as np

from .compiling import compiled, inlined
from .simd import prefetch

ABSENT = -1  # in place of a number

_AHEAD = 16  # keys between the fetching of a slot and its use


def scrambled(seed: Any, position: Any) -> Any:
    """64 random bits that depend on the arguments alone (SplitMix64). Either may be an array."""
    bits = np.uint64(seed) * np.uint64(0xD1342543DE82EF95) + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


scramble = inlined(scrambled)  # for compiled code


def fingerprint(*values: object) -> str:
    """A hash of arrays and plain values. Checkpoints store these, so the result must never change."""
    digest = hashlib.sha256()
    for value in values:
        digest.update(np.ascontiguousarray(value).data if isinstance(value, np.ndarray) else ascii(value).encode())
    return digest.hexdigest()


class _Slots(NamedTuple):
    slots: np.ndarray  # numbers plus one
    keys: np.ndarray  # by number

    @classmethod
    def with_room(cls, keys: int) -> "_Slots":
        return cls(np.zeros(max(2 * keys, 1), np.int32), np.zeros(keys, np.uint64))


class Numbering:
    """Gives keys the numbers 0, 1, 2, ... in the order in which they first come."""

    def __init__(self) -> None:
        self._table, self._size = _Slots.with_room(0), 0

    def __len__(self) -> int:
        return self._size

    @property
    def keys(self) -> np.ndarray:
        """By number."""
        return self._table.keys[: self._size]

    def add(self, keys: np.ndarray) -> np.ndarray:
        """The number of each of these uint64."""
        if (needed := self._size + len(keys)) > len(self._table.keys):
            larger = _Slots.with_room(1 << needed.bit_length())
            _numbers_of(self.keys, larger, 0, adds=True)
            self._table = larger
        numbers, self._size = _numbers_of(keys, self._table, self._size, adds=True)
        return numbers

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The number of each key, or ABSENT. Any threads may do this while one adds, but may miss what it is adding."""
        return _numbers_of(keys, self._table, 0, adds=False)[0]


def _numbers_of(keys: np.ndarray, table: _Slots, size: int, adds: bool) -> tuple[np.ndarray, int]:
    numbers = np.empty(len(keys), np.int32)
    # One type for all calls: arrays from disk or from another process may be read-only.
    arrays = (np.require(array, requirements=["C", "W"]) for array in (keys, *table))
    return numbers, _look_up(*arrays, size, adds, numbers)


@compiled
def _look_up(keys: np.ndarray, slots: np.ndarray, known: np.ndarray, size: int, adds: bool, numbers: np.ndarray) -> int:
    mask = np.uint64(len(slots) - 1)
    for n in range(len(keys)):
        soon = scramble(np.uint64(0), keys[min(n + _AHEAD, len(keys) - 1)]) & mask
        prefetch(np.int64(slots.ctypes.data) + 4 * np.int64(soon))
        slot = scramble(np.uint64(0), keys[n]) & mask
        number = slots[slot] - 1  # read only once, since another thread may be filling the slot
        while number != ABSENT and known[number] != keys[n]:
            slot = (slot + np.uint64(1)) & mask
            number = slots[slot] - 1
        if adds and number == ABSENT:
            number, known[size] = size, keys[n]
            size += 1
            slots[slot] = size
        numbers[n] = number
    return size

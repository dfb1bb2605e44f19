"""A hash table that numbers 64-bit keys, an array at a time and without the interpreter's lock."""

import numpy as np

from .compiling import compiled
from .hashing import scramble

ABSENT = -1


class Numbering:
    """Gives keys the numbers 0, 1, 2, ... in the order in which they first come."""

    def __init__(self) -> None:
        self._keys, self._size = np.empty(0, np.uint64), 0
        self._slots = np.zeros(1, np.int32)  # numbers plus one

    def __len__(self) -> int:
        return self._size

    @property
    def keys(self) -> np.ndarray:
        """By number."""
        return self._keys[: self._size]

    def add(self, keys: np.ndarray) -> np.ndarray:
        """The number of each of these uint64."""
        if (needed := self._size + len(keys)) > len(self._keys):
            known, room = self.keys, 1 << needed.bit_length()
            self._keys, self._slots, self._size = np.empty(room, np.uint64), np.zeros(2 * room, np.int32), 0
            self._look_up(known, adds=True)
        return self._look_up(keys, adds=True)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The number of each key, or ABSENT. Several threads may do this at once."""
        return self._look_up(keys, adds=False)

    def _look_up(self, keys: np.ndarray, adds: bool) -> np.ndarray:
        numbers = np.empty(len(keys), np.int32)
        # One type for all calls: arrays from disk or from another process may be read-only.
        arrays = (np.require(array, requirements=["C", "W"]) for array in (keys, self._slots, self._keys))
        self._size = _look_up(*arrays, self._size, adds, numbers)
        return numbers


@compiled
def _look_up(keys: np.ndarray, slots: np.ndarray, known: np.ndarray, size: int, adds: bool, numbers: np.ndarray) -> int:
    mask = np.uint64(len(slots) - 1)
    for n in range(len(keys)):
        slot = scramble(np.uint64(0), keys[n]) & mask
        while slots[slot] and known[slots[slot] - 1] != keys[n]:
            slot = (slot + np.uint64(1)) & mask
        if adds and not slots[slot]:
            known[size] = keys[n]
            size += 1
            slots[slot] = size
        numbers[n] = slots[slot] - 1
    return size

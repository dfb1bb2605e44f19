"""Hashes: as random numbers that no division of the work can change, and as the identity of data."""

import hashlib

import numpy as np

from .compiling import compiled


@compiled
def scramble(seed: int, position: int) -> np.uint64:
    """64 random bits that depend on the arguments alone (SplitMix64)."""
    bits = np.uint64(seed) * np.uint64(0xD1342543DE82EF95) + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def fingerprint(*values: object) -> str:
    """A hash of arrays and plain values. Checkpoints store these, so the result must never change."""
    digest = hashlib.sha256()
    for value in values:
        digest.update(np.ascontiguousarray(value).data if isinstance(value, np.ndarray) else ascii(value).encode())
    return digest.hexdigest()

"""Keeping the process near the size of what it holds. glibc reuses freed memory, but seldom gives it back."""

import ctypes
import platform

import numpy as np
from numpy.typing import DTypeLike

_WORTH_RELEASING = 2 * 10**7
_WORTH_MAPPING, _ALWAYS_MAPPED = 2**20, 2**26


def release_memory(freed: int) -> None:
    """After about so many bytes were freed: if they are many, give them back to the system."""
    if freed >= _WORTH_RELEASING and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def empty_apart(size: int, kind: DTypeLike) -> np.ndarray:
    """Like `np.empty`, but outside the heap, so that its memory goes when it does."""
    dtype = np.dtype(kind)
    if not _WORTH_MAPPING <= size * dtype.itemsize < _ALWAYS_MAPPED:
        return np.empty(size, dtype)
    array = np.empty(_ALWAYS_MAPPED // dtype.itemsize + 1, dtype)
    array.resize(size, refcheck=False)
    return array

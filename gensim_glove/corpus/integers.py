"""Integer tokens -> chunks, without a step of Python for each."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.hashing import scramble
from .._runtime.numbering import Numbering
from .._runtime.resources import Resources
from .chunk import END, Chunk

_SALT = 0x1D5  # of the hashes, which saved counts hold
_INT64 = np.iinfo(np.int64)


def is_integer_matrix(corpus: Any) -> bool:
    """Whether it is a 2-D array of integers: NumPy's, or one whose slices convert to that, as a tensor's do."""
    if getattr(corpus, "ndim", None) != 2 or not hasattr(corpus, "__array__") or np.ma.isMaskedArray(corpus):
        return False
    return np.asarray(corpus[:1]).dtype.kind in "iu"


def read_matrix(matrix: Any, rows_per_chunk: int, resources: Resources) -> Iterator[Chunk]:
    """Each row is a document. Only a few chunks' rows are in memory at once, so it may be mapped from a file."""

    def read_rows(rows: np.ndarray) -> Chunk:
        return number_integers(rows.ravel(), rows.shape[1] * np.arange(1, len(rows) + 1))

    starts = range(0, matrix.shape[0], rows_per_chunk)
    return resources.map(read_rows, (np.asarray(matrix[start : start + rows_per_chunk]) for start in starts))


def number_integers(tokens: np.ndarray, ends: np.ndarray) -> Chunk:
    """The chunk of these tokens, in which a document ends before each position in `ends`."""
    numbering = Numbering()
    ids = numbering.add(tokens.astype(np.int64).view(np.uint64))
    words = numbering.keys.view(np.int64).astype(tokens.dtype)
    counts = np.bincount(ids, minlength=len(words))
    return Chunk(words, np.insert(ids, ends, END), counts, hash_integers(words), len(ends))


def hash_integers(words: np.ndarray) -> np.ndarray:
    """64 bits for each integer of an array, which may hold Python's own, of any size."""
    is_large = (words < _INT64.min) | (words > _INT64.max)
    hashes = np.empty(len(words), np.uint64)
    _hash(np.where(is_large, 0, words).astype(np.int64), hashes)
    if is_large.any():  # the hash of the upper bits is folded into the lower 63, lest -1 pass for 2**64 - 1
        large = words[is_large].astype(object)
        folded = hash_integers(large >> 63) ^ (large & _INT64.max).astype(np.uint64)
        hashes[is_large] = hash_integers(folded.view(np.int64))
    return hashes


@compiled
def _hash(words: np.ndarray, hashes: np.ndarray) -> None:
    for n in range(len(words)):
        hashes[n] = scramble(_SALT, words[n])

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
_PADDED_ROWS = 5  # in fewer, an item may be at the edge by chance
_INT64 = np.iinfo(np.int64)


def is_integer_matrix(corpus: Any) -> bool:
    """Whether it is a 2-D array of integers: NumPy's, or one whose slices convert to that, as a tensor's do."""
    if getattr(corpus, "ndim", None) != 2 or not hasattr(corpus, "__array__"):
        return False
    return np.asarray(corpus[:1]).dtype.kind in "iu"


def read_matrix(matrix: Any, rows_per_chunk: int, resources: Resources) -> Iterator[Chunk]:
    """Each row is a document. Only a few chunks' rows are in memory at once, so it may be mapped from a file."""

    def read_rows(rows: np.ndarray) -> Chunk:
        is_padding = np.ma.getmaskarray(rows) if np.ma.isMaskedArray(rows) else _padding_in(rows := np.asarray(rows))
        if is_padding is None:
            return number_integers(rows.ravel(), rows.shape[1] * np.arange(1, len(rows) + 1))
        return number_integers(np.asarray(rows)[~is_padding], (~is_padding).sum(axis=1).cumsum())

    starts = range(0, matrix.shape[0], rows_per_chunk)
    return resources.map(read_rows, (np.asanyarray(matrix[start : start + rows_per_chunk]) for start in starts))


def _padding_in(rows: np.ndarray) -> np.ndarray | None:
    """Where rows were filled up with one negative number. Any other that looks like padding may be an item too."""
    for inwards in rows[:, ::-1], rows:
        values, times = np.unique(inwards[:, 0], return_counts=True)
        value = values[0] if values[0] < 0 else values[times.argmax()]
        is_value = inwards == value
        is_only_at_edge = (is_value[:, 1:] <= is_value[:, :-1]).all() and not is_value.all()
        if is_only_at_edge and value < 0 and not (inwards[~is_value] < 0).any():
            return np.asarray(rows == value)
        if is_only_at_edge and is_value[:, 1:2].any() and times.max() >= _PADDED_ROWS:
            raise ValueError(
                f"{value} only fills up the ends of this array's rows, so it looks like padding; to skip it, pass "
                f"np.ma.masked_equal(array, {value}), or to keep it as an item, np.ma.array(array)"
            )
    return None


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

"""The words' characters, in the form that the compiled loops and the hashes take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

START, END = 0x110000, 0x110001  # beyond Unicode
MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, the usual multiplier for hashing


class Letters(NamedTuple):
    """The keys that are words, in alphabetical order, each between a START and an END."""

    characters: np.ndarray
    bounds: np.ndarray  # between words
    rows: np.ndarray  # of each word
    owners: np.ndarray  # the row of each character


def letters_of(keys: Sequence[object]) -> Letters:
    """A key with a digit is a code, not a word, and is left out. Arrow sorts, since it frees the interpreter's lock."""
    texts = list(map(str, keys))
    sizes = np.fromiter(map(len, texts), np.int64, len(texts)) + 2
    joined = "\0\0".join(texts).join("\0\0").encode("utf-32-be", "surrogatepass")  # bytes that sort as characters do
    starts = np.append(0, sizes.cumsum())
    words = pa.Array.from_buffers(pa.large_binary(), len(texts), [None, pa.py_buffer(4 * starts), pa.py_buffer(joined)])

    # Arrow's own pool would keep the memory, and its `to_numpy` would import pandas.
    order = np.frombuffer(
        pc.sort_indices(words, memory_pool=pa.system_memory_pool()).buffers()[1], np.uint64, len(texts)
    )

    codes = np.frombuffer(joined, ">u4").astype(np.uint32)
    has_digit = np.logical_or.reduceat((codes >= ord("0")) & (codes <= ord("9")), starts[:-1])
    codes[starts[:-1]], codes[starts[1:] - 1] = START, END
    rows = order[~has_digit[order]].astype(np.uint32)
    sizes = sizes[rows]
    bounds = np.append(0, sizes.cumsum())
    characters = codes.take(np.arange(bounds[-1]) + (starts[rows] - bounds[:-1]).repeat(sizes))
    return Letters(characters, bounds, rows, rows.repeat(sizes))

"""The words' characters, in the form that the compiled loops and the hashes take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

START, END = 0x110000, 0x110001  # beyond Unicode
MIXER = np.uint64(0x9E3779B97F4A7C15)


class Letters(NamedTuple):
    """The keys that are words, in alphabetical order, each between a START and an END."""

    characters: np.ndarray
    bounds: np.ndarray  # between words
    rows: np.ndarray  # of each word
    owners: np.ndarray  # the row of each character


def letters_of(keys: Sequence[object]) -> Letters:
    """A key with a digit is a code, not a word, and is left out."""
    texts = list(map(str, keys))
    order = sorted(range(len(texts)), key=texts.__getitem__)
    rows, texts = np.array(order, np.uint32), list(map(texts.__getitem__, order))
    sizes = np.fromiter(map(len, texts), np.int64, len(texts)) + 2
    joined = f" {'  '.join(texts)} ".encode("utf-32-le", "surrogatepass")
    characters, ends = np.frombuffer(joined, "<u4").copy(), np.cumsum(sizes)
    characters[ends - sizes], characters[ends - 1] = START, END

    is_word = ~np.logical_or.reduceat((characters >= ord("0")) & (characters <= ord("9")), ends - sizes)
    characters, rows, sizes = characters[is_word.repeat(sizes)], rows[is_word], sizes[is_word]
    return Letters(characters, np.append(0, sizes.cumsum()), rows, rows.repeat(sizes))

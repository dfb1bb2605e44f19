"""The form in which every kind of corpus reaches the later stages."""

from typing import NamedTuple

import numpy as np

END = -1  # follows the last token of each document


class Chunk(NamedTuple):
    """A stretch of a corpus, numbered by its own word list. It may begin or end inside a document."""

    words: list[str]  # in order of first appearance
    ids: np.ndarray  # int32 positions in `words`, and END
    counts: np.ndarray  # occurrences of each word
    documents: int

    @classmethod
    def of(cls, words: list[str], ids: np.ndarray) -> "Chunk":
        """Count the words and documents in `ids`."""
        counts = np.bincount(ids - END, minlength=len(words) + 1)
        return cls(words, ids, counts[1:], int(counts[0]))

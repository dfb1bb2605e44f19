"""A chunk's words, left as bytes. Most have come in an earlier chunk, and need never become strings."""

from dataclasses import dataclass

import numpy as np

STOP = 0xFF  # never occurs in UTF-8


@dataclass(frozen=True)
class Spellings:
    """Like an array of strings, as far as `len`, `take` and `tolist` go."""

    text: np.ndarray  # UTF-8, with a STOP after each word
    starts: np.ndarray  # of each word
    stops: np.ndarray

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, places: np.ndarray) -> "Spellings":
        """Some of the words."""
        return Spellings(self.text, self.starts[places], self.stops[places])

    def tolist(self) -> list[str]:
        """The words."""
        sizes = self.stops - self.starts + 1
        ends = sizes.cumsum()
        joined = self.text[np.arange(sizes.sum()) + (self.stops + 1 - ends).repeat(sizes)]
        if np.count_nonzero(joined == 0):
            return [word.decode("utf-8", "surrogatepass") for word in joined.tobytes().split(bytes([STOP]))[:-1]]
        joined[ends - 1] = 0  # one call decodes several times faster than a call for each word
        return joined.tobytes().decode("utf-8", "surrogatepass").split("\0")[:-1]

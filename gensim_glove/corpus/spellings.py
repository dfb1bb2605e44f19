"""A chunk's words, left as bytes. Most are rare or have come in an earlier chunk, and need never become strings."""

from dataclasses import dataclass

import numpy as np

from .._runtime.compiling import compiled

STOP = 0xFF  # never occurs in UTF-8


@dataclass(frozen=True)
class Spellings:
    """Like an array of strings, as far as `len`, `take` and `tolist` go."""

    text: np.ndarray  # UTF-8, with a STOP after each word
    bounds: np.ndarray  # word n and its STOP lie between bounds n and n + 1

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def take(self, places: np.ndarray) -> "Spellings":
        """A copy of some of the words."""
        starts, bounds = self.bounds[places], np.zeros(len(places) + 1, np.int32)
        np.cumsum(self.bounds[places + 1] - starts, out=bounds[1:])
        text = np.empty(bounds[-1], np.uint8)
        _copy_words(np.require(self.text, requirements="W"), starts, bounds, text)
        return Spellings(text, bounds)

    def tolist(self) -> list[str]:
        """The words."""
        joined = self.text.tobytes()
        if 0 in joined:
            return [word.decode("utf-8", "surrogatepass") for word in joined.split(bytes([STOP]))[:-1]]
        # One call decodes several times faster than a call for each word.
        return joined.replace(bytes([STOP]), b"\0").decode("utf-8", "surrogatepass").split("\0")[:-1]


@compiled
def _copy_words(source: np.ndarray, starts: np.ndarray, bounds: np.ndarray, text: np.ndarray) -> None:
    for n in range(len(starts)):
        for offset in range(bounds[n + 1] - bounds[n]):
            text[np.uint64(bounds[n] + offset)] = source[np.uint64(starts[n] + offset)]

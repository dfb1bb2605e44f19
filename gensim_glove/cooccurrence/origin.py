"""The record of how a matrix was made."""

from collections.abc import Mapping
from copy import replace
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .oov import OovPairs

#: In place of a vocabulary's size: the pairs of all other words are counted too, as `OovPairs`.
ALL_WORDS = 2**30 - 1


@dataclass(frozen=True, eq=False)
class Origin:
    """The settings and the text behind some counts."""

    settings: dict[str, Any] = field(default_factory=dict)  # those that decided them; none if they were supplied
    splitting: dict[str, Any] = field(default_factory=dict)  # `lowercase` and `tokenize`, for further text
    counted_tokens: int = 0
    tokens: int = 0  # including the rare and subsampled ones that were dropped
    is_raw: bool = True  # nothing was subsampled, as far as is known
    frequencies: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # of the first rows' words

    # A vocabulary only grows at its end, so its size when a batch was counted tells which of the batch's pairs were.
    batches: Mapping[int, int] = field(default_factory=dict)
    oov: OovPairs = field(default_factory=OovPairs)

    def frequencies_of(self, words: int) -> np.ndarray:
        """How often the text had the word of each of so many rows."""
        return np.pad(self.frequencies, (0, words - len(self.frequencies)))

    def followed_by(self, later: "Origin") -> "Origin":
        """The origin of a sum. The `later` frequencies, batches and pairs already include these."""
        return replace(
            later,
            counted_tokens=self.counted_tokens + later.counted_tokens,
            tokens=self.tokens + later.tokens,
            is_raw=self.is_raw and later.is_raw,
        )

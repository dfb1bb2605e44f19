"""What to count in one text."""

import logging
from collections.abc import Mapping
from copy import replace
from dataclasses import dataclass

import numpy as np

from .._runtime.hashing import Numbering
from ..cooccurrence.bigrams import bigram_shape
from ..cooccurrence.stripes import stripes_for
from ..corpus.chunk import Chunk
from ..corpus.lists import hash_tokens
from ..corpus.tally import Tally
from ..corpus.tokens import Token, is_integer_type
from ..settings import Settings

logger = logging.getLogger(__name__)

BAG_WINDOW = 20  # the whole of most baskets, at twice the cost of text
PASSAGE = 4000  # tokens within which a pair's repeats are discounted
UNKNOWN = -2  # in place of a row; END is -1


class RowFinder:
    """Finds the rows of a chunk's words, by their hashes."""

    def __init__(self, by_word: Mapping[Token, int]) -> None:
        kinds = set(map(type, by_word))
        if not all(issubclass(kind, str) or is_integer_type(kind) for kind in kinds):  # a script has added other keys
            by_word = {key: row for key, row in by_word.items() if isinstance(key, str) or is_integer_type(type(key))}
        self._numbering, self._rows = Numbering(), np.full(len(by_word) + 1, UNKNOWN, np.int32)  # ABSENT picks the last
        self._rows[self._numbering.add(hash_tokens(list(by_word)))] = list(by_word.values())

    def of(self, chunk: Chunk) -> np.ndarray:
        """For each of `chunk.words`, its row or UNKNOWN."""
        return np.asarray(self._rows[self._numbering.find(chunk.hashes)])

    def frequencies(self, tally: Tally, words: int) -> np.ndarray:
        """How often the word of each of so many rows occurs in a tally."""
        rows = self._rows[self._numbering.find(tally.hashes)]
        return np.bincount(rows[rows != UNKNOWN], tally.totals[rows != UNKNOWN], words).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a thread or another machine needs in order to count its share."""

    rows: RowFinder
    keep: np.ndarray  # each row's chance of surviving subsampling
    window: int
    symmetric: bool
    distance_weighting: bool
    repeat_weight: float
    seed: int
    stripes: int
    shuffles: bool = False  # whether to disregard the order within documents
    first_row: int = 0  # those before it are left empty
    of_bigrams: bool = False  # whether to count the matrix that `cooccurrence.bigrams` describes
    segment_tokens: int = 2**31  # the most that are worth counting at once

    @property
    def words(self) -> int:
        """How many rows the matrix has."""
        return len(self.keep)

    @property
    def columns(self) -> int:
        """How many columns it has."""
        return bigram_shape(self.words)[1] if self.of_bigrams else self.words

    def for_bigrams(self, tokens: int) -> "Plan":
        """The plan for the words directly before and after each word, with nothing subsampled or discounted."""
        whole = replace(self, keep=np.ones(self.words), window=1, repeat_weight=1.0, of_bigrams=True)
        most = max(tokens * 5 // 9, 2**26)  # in two halves, it needs no more memory than the subsampled text
        return replace(whole, stripes=stripes_for(tokens // 2), segment_tokens=most)


def plan_counting(
    rows: RowFinder,
    keep: np.ndarray,
    kept_tokens: int,
    tally: Tally,
    is_bag: bool,
    settings: Settings,
) -> Plan:
    """Decide how to count a text with this tally, of which `kept_tokens` should survive subsampling."""
    window, symmetric, distance_weighting = settings.window, settings.symmetric, settings.distance_weighting
    repeat_weight = settings.repeat_weight if (keep < 1).any() else 1.0
    if is_bag or not settings.ordered:
        window, symmetric, distance_weighting, repeat_weight = max(window, BAG_WINDOW), True, False, 1.0
        logger.info(
            "baskets and bags of words have no order, so the whole document is the context: "
            "each word is paired with the rest of it, or in a long document with %i words drawn from it",
            2 * window,
        )
    reach = min(window, max(50, tally.tokens // tally.documents))
    stripes = stripes_for(kept_tokens * reach // 2)
    shuffles = not settings.ordered
    return Plan(rows, keep, window, symmetric, distance_weighting, repeat_weight, settings.seed, stripes, shuffles)

"""Where each word occurs in a segment of text, so that a thread can count any rows by itself."""

import itertools
from typing import NamedTuple

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.resources import Resources
from .._runtime.rows import for_blocks
from ..corpus.chunk import END
from .plan import PASSAGE, Plan

#: Added to the position of a word's first occurrence in a passage.
OPENS_PASSAGE = 2**31

_LEAST_SHARE = 2**17  # tokens that are worth a thread

unsigned = np.uint64  # as an index, it spares Numba's test for negative ones


class Segment(NamedTuple):
    """As much of a text as is counted at once."""

    ids: np.ndarray  # between two ENDs
    carried: int  # where the new ids start; those before repeat the end of the previous segment
    is_last: bool


class Index(NamedTuple):
    """Word n has `entries[starts[n]:starts[n + 1]]`, in the order of the text.

    An entry is a position; or, for a plan of bigrams, the columns of the words before and after, in 16 bits each.
    """

    entries: np.ndarray
    starts: np.ndarray
    longest: int  # no run of tokens without an END is longer


def index_of(segment: Segment, plan: Plan, resources: Resources) -> Index:
    """A counting sort, in which each thread takes a share of the tokens."""
    ids, bounds = segment.ids, _share_bounds(segment.ids, resources.threads)
    shares, entries = range(len(bounds) - 1), np.empty(len(ids), np.uint32)
    found = np.zeros((len(shares), plan.words), np.int32)  # in each share; after `add_up`, up to its end

    def tally(share: int) -> int:
        entries[bounds[share] : bounds[share + 1] : 1024] = 0  # else all threads would wait for each new page
        return int(_tally(ids, bounds[share], bounds[share + 1], found[share]))

    def add_up(words: slice) -> None:
        for earlier, later in itertools.pairwise(found[:, words]):
            later += earlier

    def fill(share: int) -> None:
        cursors = np.zeros((plan.words, 2), np.uint32)  # each word's next entry, and its latest position
        cursors[:, 0] = starts[:-1] + found[share - 1] if share else starts[:-1]
        if plan.of_bigrams:
            _list_bigrams(ids, bounds[share], bounds[share + 1], segment.carried, plan.columns, cursors, entries)
        else:
            _list_positions(ids, bounds[share], bounds[share + 1], cursors, entries)

    longest = sum(resources.map(tally, shares))
    for_blocks(add_up, plan.words, resources.threads, size=2**17)
    starts = np.append(0, found[-1].cumsum(dtype=np.int64))
    list(resources.map(fill, shares))
    return Index(entries, starts, longest)


def _share_bounds(ids: np.ndarray, threads: int) -> list[int]:
    """Each is moved on to an END if one is near, which it always is where passages matter."""
    shares = min(threads, len(ids) // _LEAST_SHARE + 1)
    even = np.linspace(0, len(ids) - 1, shares + 1).astype(np.int64).tolist()
    return [bound + int(np.argmax(ids[bound : bound + PASSAGE + 1] == END)) for bound in even]


@compiled
def _tally(ids: np.ndarray, begin: int, end: int, counts: np.ndarray) -> int:
    """Count each word, and return the longest run without an END."""
    run = longest = 0
    for word in ids[begin:end]:
        if word == END:
            run = 0
        else:
            counts[unsigned(word)] += 1
            run += 1
            longest = max(longest, run)
    return longest


@compiled
def _list_positions(ids: np.ndarray, begin: int, end: int, cursors: np.ndarray, entries: np.ndarray) -> None:
    passage = begin
    for position in range(begin, end):
        if ids[unsigned(position)] == END:
            passage = position
        else:
            word = unsigned(ids[unsigned(position)])
            entry, latest = cursors[word, 0], cursors[word, 1]
            entries[entry] = position + (OPENS_PASSAGE if latest <= passage else 0)
            cursors[word, 0], cursors[word, 1] = entry + 1, position


@compiled
def _list_bigrams(
    ids: np.ndarray, begin: int, end: int, carried: int, columns: int, cursors: np.ndarray, entries: np.ndarray
) -> None:
    """A neighbour that does not count has the column after the last."""
    for position in range(begin, end):
        own = ids[unsigned(position)]
        if own != END:
            word, both = unsigned(own), 0
            for side in range(2):
                neighbour = ids[unsigned(position + 2 * side - 1)]
                column = min(2 * (neighbour & 0x7FFFFFFF) + side, columns)  # that of END is far past the last
                both |= (column if position + side >= carried else columns) << 16 * side
            entries[cursors[word, 0]] = both
            cursors[word, 0] += 1

"""Stage 3: word ids -> co-occurrence counts.

Text is counted one segment at a time, and a segment one row at a time: visit each occurrence of a word,
add its neighbours into a dense row, emit that row. Sums are integers, in units of 2**-30, so they are exact:
however the text is divided between segments, threads or machines, the matrix is the same.
"""

import functools
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_matrix

from .._runtime.compiling import compiled, scramble
from .._runtime.resources import Resources, Shelf
from .._runtime.simd import prefetch, trailing_zeros
from ..cooccurrence import stripes_for
from ..corpus import Tally
from ..corpus.chunk import END, Chunk
from ..settings import Settings
from ..vocabulary import keep_chances

logger = logging.getLogger(__name__)

T = TypeVar("T")

UNIT = 2**30
PASSAGE = 4000  # tokens within which a pair's repeats are discounted
BAG_WINDOW = 20
_UNKNOWN = -2


@dataclass(frozen=True)
class Plan:
    """All that a thread or another machine needs in order to count its share."""

    rows: dict[str, int]
    keep: np.ndarray  # each word's chance of surviving subsampling
    tokens: int  # how many are expected to survive
    window: int
    symmetric: bool
    distance_weighting: bool
    repeat_weight: float
    seed: int
    stripes: int


def plan_counting(rows: dict[str, int], tally: Tally, is_bag: bool, settings: Settings) -> Plan:
    """Decide how to count a corpus with this tally into the given rows."""
    counts = np.array([tally.counts.get(word, 0) for word in rows], np.int64)
    keep = keep_chances(counts, settings.sample)
    tokens = int(keep @ counts)
    window, symmetric, weighting = int(settings.window), bool(settings.symmetric), bool(settings.distance_weighting)
    if is_bag:
        window, symmetric, weighting = max(window, BAG_WINDOW), True, False
        logger.info(
            "bags of words have no order, so the whole document is the context: "
            "each word is paired with the rest of it, or in a long document with %i words drawn from it", 2 * window
        )  # fmt: skip
    cells = tokens * min(window, max(50, tally.tokens // tally.documents)) // 2
    repeat_weight = float(settings.repeat_weight) if (keep < 1).any() and not is_bag else 1.0
    return Plan(rows, keep, tokens, window, symmetric, weighting, repeat_weight, int(settings.seed), stripes_for(cells))


def count_stripes(
    chunks: Iterable[Chunk], plan: Plan, resources: Resources, deliver: Callable[[csr_matrix], T], position: int = 0
) -> list[T]:
    """Count `chunks`, which start at token `position` of their corpus, and `deliver` each stripe of exact sums."""
    shelf = Shelf(resources)
    parts: list[list[Callable[[], csr_matrix]]] = [[] for _ in range(plan.stripes)]

    def count(segment: _Segment, is_last: bool, stripe: int) -> T | None:
        if is_last:
            earlier, parts[stripe] = parts[stripe], []
            return deliver(segment.count(stripe, [part() for part in earlier]))
        parts[stripe].append(shelf.put(segment.count(stripe, [])))
        return None

    pieces = _encode(chunks, plan, resources, position)
    if plan.repeat_weight < 1:
        pieces = _passages(pieces)
    for ids, carried, is_last in _segments(pieces, plan.window, resources):
        logger.info("counting co-occurrences in %i tokens", len(ids))
        segment = _Segment(ids, carried, plan, resources)
        delivered = list(resources.map(functools.partial(count, segment, is_last), range(plan.stripes)))
        del segment, ids  # before the next is built
    return delivered  # type: ignore[return-value]  # the last segment delivers


def to_counts(sums: csr_matrix) -> csr_matrix:
    """Exact sums -> float32 counts."""
    counts = np.multiply(sums.data, 1 / UNIT, dtype=np.float32)
    return csr_matrix((counts, sums.indices, sums.indptr), shape=sums.shape)


def _encode(chunks: Iterable[Chunk], plan: Plan, resources: Resources, position: int) -> Iterator[np.ndarray]:
    """Chunks -> row numbers, without unknown and subsampled words."""

    def positioned() -> Iterator[tuple[Chunk, int]]:
        start = position
        for chunk in chunks:
            yield chunk, start
            start += len(chunk.ids) - chunk.documents

    def encode(item: tuple[Chunk, int]) -> np.ndarray:
        chunk, start = item
        rows = np.fromiter(map(plan.rows.get, chunk.words, itertools.repeat(_UNKNOWN)), np.int32, len(chunk.words))
        keep = np.where(rows == _UNKNOWN, 0.0, plan.keep[np.maximum(rows, 0)])
        kept = np.empty_like(chunk.ids)
        return kept[: _subsample(chunk.ids, rows, keep, plan.seed, start, kept)].copy()

    return resources.map(encode, positioned())


@compiled
def _subsample(ids: np.ndarray, rows: np.ndarray, keep: np.ndarray, seed: int, position: int, kept: np.ndarray) -> int:
    size = 0
    for word in ids:
        if word == END:
            kept[size] = END
            size += 1
        else:
            kept[size] = rows[word]
            size += np.int64(scramble(seed, position) >> np.uint64(11)) < keep[word] * 2.0**53
            position += 1
    return size


def _passages(pieces: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Put an END after every PASSAGE tokens of a document, and yield pieces that finish with an END."""
    rest = np.empty(0, np.int32)
    for piece in pieces:
        ids = np.concatenate([rest, piece])
        ends = np.concatenate([[-1], np.flatnonzero(ids == END), [len(ids)]])
        long = np.flatnonzero(np.diff(ends) > PASSAGE)
        cuts = [cut for n in long for cut in range(ends[n] + 1 + PASSAGE, ends[n + 1], PASSAGE)]
        finished = max([ends[-2] + 1, *cuts[-1:]])
        yield np.insert(ids[:finished], cuts, END)
        rest = ids[finished:]


def _segments(
    pieces: Iterable[np.ndarray], window: int, resources: Resources
) -> Iterator[tuple[np.ndarray, int, bool]]:
    """Join pieces into (ids between two ENDs, where the new ids start, whether this is the last segment).

    A document cut between segments has its last `window` ids repeated, so that pairs across the cut count.
    """
    end = np.array([END], np.int32)
    held, size = [end], 0

    def take() -> np.ndarray:
        ids = np.concatenate([*held, end])
        tail = ids[max(len(ids) - window - 2, 0) : -1]
        held[:] = [np.concatenate([end, tail[np.flatnonzero(tail == END).max(initial=0) + 1 :]])]
        return ids

    carried = 1
    for piece in pieces:
        if size and size + len(piece) > resources.segment_tokens:
            yield take(), carried, False
            size, carried = 0, len(held[0])
        held.append(piece)
        size += len(piece)
    yield take(), carried, True


class _Segment:
    """Some text, with the positions of each word in it."""

    def __init__(self, ids: np.ndarray, carried: int, plan: Plan, resources: Resources) -> None:
        self._ids, self._carried, self._plan = ids, carried, plan
        bounds = np.linspace(0, len(ids), resources.threads + 1).astype(np.int64)
        cursors = np.zeros((resources.threads, len(plan.rows)), np.int64)
        shares = list(zip(bounds, bounds[1:], cursors, strict=False))
        longest = sum(resources.map(lambda share: _tally(ids, *share), shares))
        self._starts = np.concatenate([[0], cursors.sum(axis=0).cumsum()])
        cursors[:] = self._starts[:-1] + cursors.cumsum(axis=0) - cursors
        self._positions = np.empty((self._starts[-1], 2), np.int32)
        list(resources.map(lambda share: _locate(ids, *share, self._positions), shares))
        distances = np.arange(1, min(plan.window, longest) + 1)
        shares_of_one = np.array([plan.repeat_weight, 1 - plan.repeat_weight])
        self._weights = np.rint(UNIT / distances[:, None] ** plan.distance_weighting * shares_of_one).astype(np.int64)

    def count(self, stripe: int, earlier: list[csr_matrix]) -> csr_matrix:
        """Exact sums for rows stripe, stripe + stripes, ..., plus `earlier` ones, which this uses up."""
        words = len(self._plan.rows)
        rows = np.arange(stripe, words, self._plan.stripes)
        begins, ends = self._starts[rows], self._starts[rows + 1]
        offsets = np.cumsum([0, *(part.nnz for part in earlier)])
        old_indptrs, old_columns = np.empty((len(earlier), len(rows) + 1), np.int64), np.empty(offsets[-1], np.int32)
        old_sums = np.empty(offsets[-1], np.int64)
        while earlier:
            part, n = earlier.pop(), len(earlier)
            old_indptrs[n] = part.indptr + offsets[n]
            old_columns[offsets[n] : offsets[n + 1]], old_sums[offsets[n] : offsets[n + 1]] = part.indices, part.data
            del part
        most = np.minimum((ends - begins) * 2 * len(self._weights) + np.diff(old_indptrs).sum(axis=0), words).sum()
        # Pages of these arrays that are never written take no memory.
        indptr, columns, sums = np.zeros(len(rows) + 1, np.int64), np.empty(most, np.int32), np.empty(most, np.int64)
        _count_rows(
            self._ids, self._carried, self._positions, begins, ends, self._weights, self._plan.symmetric,
            old_indptrs, old_columns, old_sums,
            np.zeros((words, 2), np.int64), np.empty(words + 1, np.uint32), np.zeros(words // 64 + 1, np.uint64),
            np.zeros(words // 64**2 + 1, np.uint64), indptr, columns, sums,
        )  # fmt: skip
        columns.resize(indptr[-1], refcheck=False)
        sums.resize(indptr[-1], refcheck=False)
        return csr_matrix((sums, columns, indptr), shape=(len(rows), words))


@compiled
def _tally(ids: np.ndarray, begin: int, end: int, counts: np.ndarray) -> int:
    """Count each word, and return the longest run without an END."""
    run = longest = 0
    for position in range(begin, end):
        if ids[position] == END:
            run = 0
        else:
            counts[ids[position]] += 1
            run += 1
            longest = max(longest, run)
    return longest


@compiled
def _locate(ids: np.ndarray, begin: int, end: int, cursors: np.ndarray, positions: np.ndarray) -> None:
    """List each word's occurrences in order, as (position, position of the END before it)."""
    passage = begin
    while ids[passage] != END:
        passage -= 1
    for position in range(begin, end):
        word = ids[position]
        if word == END:
            passage = position
        else:
            positions[cursors[word], 0], positions[cursors[word], 1] = position, passage
            cursors[word] += 1


@compiled
def _count_rows(
    ids: np.ndarray, carried: int, positions: np.ndarray, begins: np.ndarray, ends: np.ndarray,
    weights: np.ndarray, symmetric: bool, old_indptrs: np.ndarray, old_columns: np.ndarray, old_sums: np.ndarray,
    dense: np.ndarray, touched: np.ndarray, fine: np.ndarray,
    coarse: np.ndarray, indptr: np.ndarray, columns: np.ndarray, sums: np.ndarray,
) -> None:  # fmt: skip
    """Fill CSR arrays with the rows whose words are at `positions[begin:end]`, plus the old matrices.

    Every pair adds `weights[gap, 0]`, and the closest of its kind in a passage adds `weights[gap, 1]` too.
    `dense` has a column's sum, and its best second weight so far with the passage in the bits above.

    Pairs wholly before `carried` belong to the previous segment. Unsigned indices spare Numba's test for
    negative ones. Columns come out sorted, from a bit for each in `fine` and a bit for each 64 in `coarse`.
    """
    unsigned, one = np.uint64, np.uint64(1)
    size = unsigned(0)
    for row in range(len(begins)):
        found = unsigned(0)
        for part in range(len(old_indptrs)):
            for cell in range(old_indptrs[part, row], old_indptrs[part, row + 1]):
                column = unsigned(old_columns[unsigned(cell)])
                touched[found] = column
                found += unsigned(dense[column, 0] == 0)
                dense[column, 0] += old_sums[unsigned(cell)]
        for occurrence in range(begins[row], ends[row]):
            ahead = np.int64(ids.ctypes.data) + 4 * positions[min(occurrence + 8, len(positions) - 1), 0]
            prefetch(ahead - 36)
            prefetch(ahead + 36)
            position, passage = positions[occurrence, 0], np.int64(positions[occurrence, 1]) << 31
            for side in range(2 if symmetric and position >= carried else 1):
                for gap in range(max(carried - position - 1, 0), len(weights)):
                    neighbour = ids[unsigned(position + (1 - 2 * side) * (gap + 1))]
                    if neighbour == END:
                        break
                    column = unsigned(neighbour)
                    touched[found] = column
                    found += unsigned(dense[column, 0] == 0)
                    best = max(dense[column, 1], passage)
                    dense[column, 1] = better = max(best, passage + weights[unsigned(gap), 1])
                    dense[column, 0] += weights[unsigned(gap), 0] + better - best
        for n in range(found):
            column = unsigned(touched[n])
            fine[column >> unsigned(6)] |= one << (column & unsigned(63))
            coarse[column >> unsigned(12)] |= one << (column >> unsigned(6) & unsigned(63))
        for region in range(len(coarse)):
            while coarse[region]:
                block = unsigned(64 * region) + trailing_zeros(coarse[region])
                coarse[region] &= coarse[region] - one
                bits, fine[block] = fine[block], 0
                while bits:
                    column = unsigned(64) * block + trailing_zeros(bits)
                    bits &= bits - one
                    columns[size], sums[size] = column, dense[column, 0]
                    dense[column, 0] = dense[column, 1] = 0
                    size += one
        indptr[row + 1] = size

"""Counting a text, as much of it at a time as memory allows.

Sums are integers, in units of 2**-30, so they are exact: however the text is divided between segments, threads or
machines, the matrix is the same.
"""

import functools
import logging
import threading
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.sparse import csr_matrix

from .._runtime.machine import release_memory
from .._runtime.resources import Resources
from ..cooccurrence.compact import keep_stripe
from ..cooccurrence.stripes import Stripe
from ..corpus.chunk import END, Chunk
from . import kernels
from .encoding import cut_documents, encode
from .index import Segment, index_of
from .plan import PASSAGE, Plan

logger = logging.getLogger(__name__)


UNIT = 2**30  # a count of 1; finer than float32, and leaves room for counts of 8 billion


def count_stripes[T](
    chunks: Iterable[Chunk],
    plan: Plan,
    position: int,
    resources: Resources,
    deliver: Callable[[csr_matrix], T],
    exact: bool,
) -> list[T]:
    """Count `chunks`, and `deliver` each stripe as soon as it is finished: as `exact` sums, or else as counts."""
    store = resources.new_store()
    earlier: list[list[Stripe]] = [[] for _ in range(plan.stripes)]

    def keep_part(counter: _Counter, stripe: int) -> None:
        earlier[stripe].append(keep_stripe(counter.count(stripe, [], np.int64), store))

    def finish(counter: _Counter, stripe: int) -> T:
        parts = [part() for part in earlier[stripe]]
        earlier[stripe].clear()
        if exact:
            return deliver(counter.count(stripe, parts, np.int64))
        return deliver(to_counts(counter.count(stripe, parts, np.float32)))

    pieces = encode(chunks, plan, position, resources)
    if plan.repeat_weight < 1:
        pieces = cut_documents(pieces, PASSAGE, resources.map)
    for segment in _segments(pieces, plan.window, min(resources.segment_tokens, plan.segment_tokens), resources):
        logger.info("counting co-occurrences in %i tokens", len(segment.ids))
        release_memory(segment.ids.nbytes)  # its pieces
        counter = _Counter(segment, plan, resources)
        if segment.is_last:
            return list(resources.map(functools.partial(finish, counter), range(plan.stripes)))
        list(resources.map(functools.partial(keep_part, counter), range(plan.stripes)))
        del segment, counter  # before the next is built
    raise AssertionError("no segment was the last")


def to_counts(sums: csr_matrix) -> csr_matrix:
    """Sums -> float32 counts. Sums that are float32 already give their place to them."""
    counts = sums.data.astype(np.float32, copy=False)
    counts *= 1 / UNIT
    return csr_matrix((counts, sums.indices, sums.indptr), shape=sums.shape)


def add_sums(first: csr_matrix, second: csr_matrix) -> csr_matrix:
    """Add two stripes of exact sums."""
    total = first + second
    if total.data.min(initial=0) < 0:
        raise _too_large()
    return total


def _too_large() -> OverflowError:
    return OverflowError(
        f"a pair of words has a count above the limit of {2**63 / UNIT:,.0f}; "
        "narrow the window, or subsample frequent words with sample="
    )


def _segments(pieces: Iterable[np.ndarray], window: int, most_tokens: int, resources: Resources) -> Iterator[Segment]:
    """Join pieces. A document cut between segments has its last `window` ids repeated, for the pairs across the cut."""
    end = np.array([END], np.int32)
    held, size = [end], 0

    def take(is_last: bool) -> Segment:
        segment = Segment(_joined([*held, end], resources), len(held[0]), is_last)
        tail = segment.ids[max(len(segment.ids) - window - 2, 0) : -1]
        unfinished = tail[np.flatnonzero(tail == END).max(initial=0) + 1 :]
        held[:] = [np.concatenate([end, unfinished])]
        return segment

    for piece in pieces:
        if size and size + len(piece) > most_tokens:
            yield take(is_last=False)
            size = 0
        held.append(piece)
        size += len(piece)
    yield take(is_last=True)


def _joined(pieces: list[np.ndarray], resources: Resources) -> np.ndarray:
    ends = np.cumsum([len(piece) for piece in pieces])
    whole = np.empty(ends[-1], np.int32)
    list(resources.map(lambda pair: np.copyto(*pair), zip(np.split(whole, ends[:-1]), pieces, strict=True)))
    return whole


class _Counter:
    """Counts any stripe of one segment."""

    def __init__(self, segment: Segment, plan: Plan, resources: Resources) -> None:
        self._segment, self._plan, self._index = segment, plan, index_of(segment, plan, resources)
        distances = np.arange(1, min(plan.window, self._index.longest) + 1)
        self._scratch_of = functools.cache(lambda thread: kernels.scratch_for(plan.columns, len(distances)))
        divisors = distances if plan.distance_weighting else np.ones_like(distances)
        every_and_closest = np.array([plan.repeat_weight, 1 - plan.repeat_weight])
        self._weights = np.rint(UNIT / divisors[:, None] * every_and_closest).astype(np.int64)

    def count(self, stripe: int, earlier: list[csr_matrix], kind: type) -> csr_matrix:
        """The sums of one stripe, plus `earlier` ones, which this uses up. As float32 they are rounded at the end."""
        columns = self._plan.columns
        rows = np.arange(stripe, self._plan.words, self._plan.stripes)
        begins, ends = self._index.starts[rows], self._index.starts[rows + 1]
        ends = np.where(rows < self._plan.first_row, begins, ends)
        is_triangle = self._plan.symmetric and not self._plan.of_bigrams
        widths = rows + 1 if is_triangle else np.full(len(rows), columns)
        occurrences = kernels.Occurrences(self._index.entries, begins, ends, widths)
        window = kernels.Window(self._weights, self._plan.symmetric, self._segment.carried)
        stacked = _stack(earlier, len(rows))

        pairs = (ends - begins) * 2 * len(self._weights)
        most = np.minimum(pairs + np.diff(stacked.indptr).sum(axis=0), widths).sum()
        # Pages of these arrays that are never written take no memory.
        out = kernels.CsrArrays(np.zeros(len(rows) + 1, np.int64), np.empty(most, np.int32), np.empty(most, kind))
        scratch = self._scratch_of(threading.get_ident())
        if self._plan.of_bigrams:
            fits = kernels.count_bigrams(occurrences, UNIT, stacked, scratch, out)
        else:
            fits = kernels.count_rows(self._segment.ids, occurrences, window, stacked, scratch, out)
        if not fits:
            raise _too_large()
        cells = slice(out.indptr[-1])
        return csr_matrix((out.sums[cells], out.columns[cells], out.indptr), shape=(len(rows), columns))


def _stack(parts: list[csr_matrix], rows: int) -> kernels.CsrArrays:
    """Move matrices into one set of arrays, with a row of `indptr` for each, freeing them one at a time."""
    offsets = np.cumsum([0, *(part.nnz for part in parts)])
    indptrs = np.empty((len(parts), rows + 1), np.int64)
    columns, sums = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.int64)
    while parts:
        part, n = parts.pop(), len(parts)
        cells = slice(offsets[n], offsets[n + 1])
        indptrs[n], columns[cells], sums[cells] = part.indptr + offsets[n], part.indices, part.data
    return kernels.CsrArrays(indptrs, columns, sums)

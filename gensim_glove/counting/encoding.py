"""Chunks -> the row numbers of the tokens that count."""

from collections.abc import Iterable, Iterator

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.hashing import scramble
from .._runtime.resources import Resources
from ..corpus.chunk import END, Chunk
from .baskets import shuffled, whole_documents
from .plan import UNKNOWN, Place, Plan

#: Added to the row of a token whose word was known when its document was last counted. Two such are no new pair.
COUNTED = 2**30


def encode(chunks: Iterable[Chunk], plan: Plan, place: Place, resources: Resources) -> Iterator[np.ndarray]:
    """The ids of each chunk as rows, without unknown words, subsampled tokens and documents counted in full."""

    def encode_chunk(placed: tuple[Chunk, Place]) -> np.ndarray:
        chunk, own = placed
        if plan.shuffles:
            chunk = shuffled(chunk, plan.seed, own.position)
        rows = plan.rows.of(chunk)
        if plan.of_neighbours:  # the words on the two sides of an unknown one are not neighbours
            ids = _mark_counted(np.append(rows, np.int32(END))[chunk.ids], own.words_then, plan.words)
            return np.asarray(ids.clip(min=END, out=ids))
        keep = np.where(rows == UNKNOWN, 0.0, plan.keep[np.maximum(rows, 0)])
        kept = np.empty_like(chunk.ids)
        size = _subsample(chunk.ids, rows, keep, plan.seed, own.position, kept)
        return _mark_counted(kept[:size].copy(), own.words_then, plan.words)

    return resources.map(encode_chunk, _with_places(whole_documents(chunks) if plan.shuffles else chunks, place))


def part_of(place: Place, tokens_before: int, documents_before: int, documents: int) -> Place:
    """The place of a stretch of a text that touches so many documents."""
    words_then = place.words_then
    if len(words_then) > 1:
        words_then = words_then[documents_before : documents_before + documents]
    return Place(place.position + tokens_before, words_then)


def _with_places(chunks: Iterable[Chunk], place: Place) -> Iterator[tuple[Chunk, Place]]:
    tokens = documents = 0
    for chunk in chunks:
        yield chunk, part_of(place, tokens, documents, chunk.documents + 1)
        tokens += chunk.tokens
        documents += chunk.documents


def _mark_counted(ids: np.ndarray, words_then: np.ndarray, words: int) -> np.ndarray:
    if not words_then.any():
        return ids
    is_end = ids == END
    known = words_then.take(np.cumsum(is_end), mode="clip")
    marked = np.where((ids >= 0) & (ids < known), ids + COUNTED, ids)
    return np.asarray(marked[is_end | (known < words)])


@compiled
def _subsample(ids: np.ndarray, rows: np.ndarray, keep: np.ndarray, seed: int, position: int, kept: np.ndarray) -> int:
    size = 0
    for word in ids:
        if word == END:
            kept[size] = END
            size += 1
        else:
            survives = np.int64(scramble(seed, position) >> np.uint64(11)) < keep[word] * 2.0**53
            kept[size] = rows[word]
            size += 1 if survives else 0  # written anyway, since a branch here cannot be predicted
            position += 1
    return size

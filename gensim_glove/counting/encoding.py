"""Chunks -> the row numbers of the tokens that count."""

from collections.abc import Iterable, Iterator

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.hashing import scramble
from .._runtime.resources import Resources
from ..corpus.chunk import END, Chunk
from .baskets import shuffled, whole_documents
from .plan import UNKNOWN, Plan


def encode(chunks: Iterable[Chunk], plan: Plan, position: int, resources: Resources) -> Iterator[np.ndarray]:
    """The ids of each chunk as rows, without unknown words and subsampled tokens.

    `position` is that of the first token among all that are counted, and seeds the subsampling.
    """

    def encode_chunk(placed: tuple[Chunk, int]) -> np.ndarray:
        chunk, start = placed
        if plan.shuffles:
            chunk = shuffled(chunk, plan.seed, start)
        rows = plan.rows.of(chunk)
        if plan.of_bigrams:  # the words on the two sides of an unknown one are not next to each other
            return np.asarray(np.append(rows.clip(min=END), np.int32(END))[chunk.ids])
        keep = np.where(rows == UNKNOWN, 0.0, plan.keep[np.maximum(rows, 0)])
        kept = np.empty_like(chunk.ids)
        return kept[: _subsample(chunk.ids, rows, keep, plan.seed, start, kept)].copy()

    return resources.map(encode_chunk, _placed(whole_documents(chunks) if plan.shuffles else chunks, position))


def _placed(chunks: Iterable[Chunk], position: int) -> Iterator[tuple[Chunk, int]]:
    for chunk in chunks:
        yield chunk, position
        position += chunk.tokens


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

"""Chunks -> the row numbers of the tokens that count: shuffled if they have no order, and subsampled.

A window over a shuffled document is a fair sample of all its pairs, and a long one costs no more than its length.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.hashing import scramble
from .._runtime.resources import Resources
from ..corpus.bags import MAX_BAG_TOKENS
from ..corpus.chunk import END, Chunk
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


def whole_documents(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Move each document that a chunk cuts into the chunk where it ends. That may then list a word twice."""
    rest = None
    for chunk in chunks:
        chunk = chunk if rest is None else _joined(rest, chunk)
        finished = int(np.flatnonzero(chunk.ids == END).max(initial=-1)) + 1
        if len(chunk.ids) - finished > MAX_BAG_TOKENS:
            raise ValueError(
                f"with ordered=False a document is one basket, but one has over {MAX_BAG_TOKENS:,} tokens; split it"
            )
        rest = _unfinished(chunk, finished) if finished < len(chunk.ids) else None
        yield chunk._replace(ids=chunk.ids[:finished])


def shuffled(chunk: Chunk, seed: int, position: int) -> Chunk:
    """Shuffle the whole documents of a chunk whose first token has this position in the text."""
    by_hash = np.argsort(chunk.hashes).astype(np.int32)
    ranks = np.argsort(by_hash)
    is_word = chunk.ids != END
    # One sort of (document, rank) pairs takes all documents out of the order that they came in.
    pairs = np.sort(np.cumsum(~is_word)[is_word] << 32 | ranks[chunk.ids[is_word]])
    ids = chunk.ids.copy()
    ids[is_word] = by_hash[pairs & (2**32 - 1)]
    _shuffle(ids, ~seed, position)  # subsampling draws on the seed itself
    return chunk._replace(ids=ids)


def _unfinished(chunk: Chunk, start: int) -> Chunk:
    used, ids, counts = np.unique(chunk.ids[start:], return_inverse=True, return_counts=True)
    return Chunk(chunk.words.take(used), ids.astype(np.int32), counts, chunk.hashes[used], 0)


def _joined(first: Chunk, second: Chunk) -> Chunk:
    later_ids = np.where(second.ids == END, END, second.ids + len(first.words))
    return Chunk(
        np.array(first.words.tolist() + second.words.tolist(), object),
        np.concatenate([first.ids, later_ids]),
        np.concatenate([first.counts, second.counts]),
        np.concatenate([first.hashes, second.hashes]),
        first.documents + second.documents,
    )


@compiled
def _shuffle(ids: np.ndarray, seed: int, position: int) -> None:
    start = 0
    for at in range(len(ids)):
        if ids[at] == END:
            start = at + 1
        else:
            other = start + np.int64(scramble(seed, position) % np.uint64(at - start + 1))
            ids[at], ids[other] = ids[other], ids[at]
            position += 1


def cut_documents(
    pieces: Iterable[np.ndarray], length: int, map_: Callable[..., Iterator[Any]] = map
) -> Iterator[np.ndarray]:
    """Put an END after every `length` tokens of a document. Each result holds only whole documents."""

    def cut(parts: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        ids = np.concatenate(parts)
        ends = np.concatenate([[-1], np.flatnonzero(ids == END), [len(ids) + 1]])
        too_long = np.flatnonzero(np.diff(ends) > length)
        return np.insert(ids, [cut for n in too_long for cut in range(ends[n] + 1 + length, ends[n + 1], length)], END)

    return map_(cut, _up_to_last_cut(pieces, length))


def _up_to_last_cut(pieces: Iterable[np.ndarray], length: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """What earlier pieces left over, and as much of this one as ends with a document or where one is to be cut."""
    rest = np.empty(0, np.int32)
    for piece in pieces:
        ends = np.flatnonzero(piece == END)
        start = ends[-1] + 1 if len(ends) else -len(rest)  # of the unfinished document
        finished = start + max(len(piece) - start - 1, 0) // length * length
        if finished == -len(rest):
            rest = np.concatenate([rest, piece])
        else:
            yield rest, piece[:finished]
            rest = piece[finished:].copy()

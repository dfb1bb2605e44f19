"""Documents whose order means nothing -> the same documents in a random order that does not depend on the given one.

A window over a shuffled document is a fair sample of all its pairs, and a long one costs no more than its length.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from .._runtime.compiling import compiled
from .._runtime.hashing import scramble
from ..corpus.bags import MAX_BAG_TOKENS
from ..corpus.chunk import END, Chunk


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

"""Pairs that wait for one of their words to join the vocabulary.

A vocabulary that grows shard by shard admits a word only when one shard has it `min_count` times. Without these
pairs, all its earlier occurrences would be lost. Such a word is known by a hash, so that saved counts do not spell it.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_matrix, csr_matrix

from .._runtime.spilling import SpillStore
from ..corpus.tokens import Token

PAIR = np.dtype([("first", "i4"), ("second", "i4"), ("count", "f4")])


class Batch(NamedTuple):
    """One triangle of symmetric counts. A word is a row of the vocabulary or, if negative, `hashes[~word]`."""

    hashes: np.ndarray
    pairs: np.ndarray

    def checked(self, words: int) -> "Batch":
        """Raises ValueError unless a file could hold this beside so many words."""
        if [(array.dtype, array.ndim) for array in self] != [(np.uint64, 1), (PAIR, 1)]:
            raise ValueError("its waiting pairs are not of the right type")
        ids, counts = np.concatenate([self.pairs["first"], self.pairs["second"]]), self.pairs["count"]
        if not (((ids >= -len(self.hashes)) & (ids < words)).all() and ((counts > 0) & (counts < np.inf)).all()):
            raise ValueError("its waiting pairs are out of range")
        return self


@dataclass(frozen=True)
class Waiting:
    """All the pairs that wait."""

    batches: tuple[Callable[[], Batch], ...] = ()
    words_then: int = 0  # none of the first so many words of the vocabulary is waited for

    def may_release(self, words: int) -> bool:
        """Whether a vocabulary of this size may have words that are waited for."""
        return bool(self.batches) and words > self.words_then

    def including(self, batches: Iterable[Batch], words: int, store: SpillStore) -> "Waiting":
        """With batches that were counted beside a vocabulary of so many words."""
        stored = tuple(store.put(batch) for batch in batches if len(batch.pairs))
        return Waiting(self.batches + stored, self.words_then if self.batches else words)

    def released(self, keys: Sequence[Token], store: SpillStore) -> tuple[csr_matrix, "Waiting"]:
        """The counts of the pairs whose words are both among `keys` now, and what goes on waiting."""
        hashes = hash_words(keys[self.words_then :])
        order = np.argsort(hashes)
        joined_hashes, joined_rows = hashes[order], self.words_then + order
        ready = [np.empty(0, PAIR)]

        def still_waiting() -> Iterator[Batch]:
            for batch in (read() for read in self.batches):
                places = np.searchsorted(joined_hashes, batch.hashes).clip(max=len(order) - 1)
                now = np.where(joined_hashes[places] == batch.hashes, joined_rows[places], ~np.arange(len(places)))
                renumbered = np.concatenate([np.arange(len(keys)), now[::-1]])  # negative words index from its end
                pairs = batch.pairs.copy()
                pairs["first"], pairs["second"] = renumbered[pairs["first"]], renumbered[pairs["second"]]
                is_ready = (pairs["first"] >= 0) & (pairs["second"] >= 0)
                ready.append(pairs[is_ready])
                yield Batch(batch.hashes, pairs[~is_ready])

        rest = Waiting().including(still_waiting(), len(keys), store)
        pairs = np.concatenate(ready)
        triangle = coo_matrix((pairs["count"], (pairs["first"], pairs["second"])), (len(keys), len(keys))).tocsr()
        return triangle + triangle.T, rest


def to_batch(stripe: csr_matrix, rows: np.ndarray, known: int, hashes: np.ndarray) -> Batch:
    """From a stripe of symmetric counts that is empty for the first `known` words. The others have these hashes."""
    first, second = rows.repeat(np.diff(stripe.indptr)), stripe.indices
    in_triangle = second <= first
    first, second, counts = first[in_triangle], second[in_triangle], stripe.data[in_triangle]
    pairs = np.empty(len(counts), PAIR)
    pairs["first"], pairs["second"] = ~(first - known), np.where(second < known, second, ~(second - known))
    pairs["count"] = np.where(first == second, counts / 2, counts)  # the diagonal is its own mirror
    return Batch(hashes, pairs)


def hash_words(words: Iterable[Token]) -> np.ndarray:
    """64 bits for each word. Saved counts hold these."""
    # No UTF-8 has the byte that starts an integer.
    spellings = (word.encode("utf-8", "surrogatepass") if isinstance(word, str) else b"\xff%d" % word for word in words)
    digests = (hashlib.blake2b(spelling, digest_size=8).digest() for spelling in spellings)
    return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)


def joined(batches: Iterable[Batch], most_pairs: int = 2**21) -> Iterator[Batch]:
    """Batches that share their hashes, in fewer and larger pieces."""
    held: list[Batch] = []
    for batch in batches:
        held.append(batch)
        if sum(len(each.pairs) for each in held) >= most_pairs:
            yield Batch(batch.hashes, np.concatenate([each.pairs for each in held]))
            held = []
    if held:
        yield Batch(held[0].hashes, np.concatenate([each.pairs for each in held]))

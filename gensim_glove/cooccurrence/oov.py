"""Pairs with an out-of-vocabulary word, kept until that word joins a growing vocabulary.

Without them, a word would lose all that was read of it before it reached `min_count`. Such a word is known by a hash,
so that saved counts do not spell it.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_matrix, csr_matrix

from .._runtime.compiling import compiled
from .._runtime.spilling import SpillStore
from ..corpus.tokens import Token

PAIR = np.dtype([("first", "i4"), ("second", "i4"), ("count", "f4")])


class Piece(NamedTuple):
    """One triangle of symmetric counts. A word is a row of the vocabulary or, if negative, `hashes[~word]`."""

    hashes: np.ndarray
    pairs: np.ndarray

    def checked(self, words: int) -> "Piece":
        """Raises ValueError unless a file could hold this beside so many words."""
        if [(array.dtype, array.ndim) for array in self] != [(np.uint64, 1), (PAIR, 1)]:
            raise ValueError("its out-of-vocabulary pairs are not of the right type")
        ids, counts = np.concatenate([self.pairs["first"], self.pairs["second"]]), self.pairs["count"]
        if not (((ids >= -len(self.hashes)) & (ids < words)).all() and ((counts > 0) & (counts < np.inf)).all()):
            raise ValueError("its out-of-vocabulary pairs are out of range")
        return self


@dataclass(frozen=True)
class OovPairs:
    """All the pairs that wait."""

    pieces: tuple[Callable[[], Piece], ...] = ()
    words_then: int = 0  # none of the first so many words of the vocabulary is waited for

    def may_release(self, words: int) -> bool:
        """Whether a vocabulary of this size may have words that are waited for."""
        return bool(self.pieces) and words > self.words_then

    def including(self, pieces: Iterable[Piece], words: int, store: SpillStore) -> "OovPairs":
        """With pieces that were counted beside a vocabulary of so many words."""
        stored = tuple(store.put(piece) for piece in pieces if len(piece.pairs))
        return OovPairs(self.pieces + stored, self.words_then if self.pieces else words)

    def released(self, keys: Sequence[Token], store: SpillStore) -> tuple[csr_matrix, "OovPairs"]:
        """The counts of the pairs whose words are both among `keys` now, and what goes on waiting."""
        hashes = hash_words(keys[self.words_then :])
        order = np.argsort(hashes)
        joined_hashes, joined_rows = hashes[order], self.words_then + order
        ready = [np.empty(0, PAIR)]

        def still_waiting() -> Iterator[Piece]:
            for piece in (read() for read in self.pieces):
                places = np.searchsorted(joined_hashes, piece.hashes).clip(max=len(order) - 1)
                now = np.where(joined_hashes[places] == piece.hashes, joined_rows[places], ~np.arange(len(places)))
                pairs = piece.pairs.copy()
                waiting = _renumber(pairs, now)
                ready.append(pairs[waiting:].copy())
                yield Piece(piece.hashes, pairs[:waiting])

        rest = OovPairs().including(still_waiting(), len(keys), store)
        pairs = np.concatenate(ready)
        triangle = coo_matrix((pairs["count"], (pairs["first"], pairs["second"])), (len(keys), len(keys))).tocsr()
        return triangle + triangle.T, rest


@compiled
def _renumber(pairs: np.ndarray, now: np.ndarray) -> int:
    """Give word ~n the number `now[n]`. Move the pairs that still wait to the front, and return how many they are."""
    waiting = 0
    for pair in pairs:
        first = now[~pair.first] if pair.first < 0 else pair.first
        second = now[~pair.second] if pair.second < 0 else pair.second
        pair.first, pair.second = first, second
        if first < 0 or second < 0:
            front, count = pairs[waiting], pair.count
            pair.first, pair.second, pair.count = front.first, front.second, front.count
            front.first, front.second, front.count = first, second, count
            waiting += 1
    return waiting


def to_piece(stripe: csr_matrix, rows: np.ndarray, known: int, hashes: np.ndarray) -> Piece:
    """From a stripe of symmetric counts that is empty for the first `known` words. The others have these hashes."""
    first, second = rows.repeat(np.diff(stripe.indptr)), stripe.indices
    in_triangle = second <= first
    first, second, counts = first[in_triangle], second[in_triangle], stripe.data[in_triangle]
    pairs = np.empty(len(counts), PAIR)
    pairs["first"], pairs["second"] = ~(first - known), np.where(second < known, second, ~(second - known))
    pairs["count"] = np.where(first == second, counts / 2, counts)  # the diagonal is its own mirror
    return Piece(hashes, pairs)


def hash_words(words: Iterable[Token]) -> np.ndarray:
    """64 bits for each word. Saved counts hold these."""
    # No UTF-8 has the byte that starts an integer.
    spellings = (word.encode("utf-8", "surrogatepass") if isinstance(word, str) else b"\xff%d" % word for word in words)
    digests = (hashlib.blake2b(spelling, digest_size=8).digest() for spelling in spellings)
    return np.frombuffer(b"".join(digests), "<u8").astype(np.uint64)


def joined(pieces: Iterable[Piece], most_pairs: int = 2**21) -> Iterator[Piece]:
    """Pieces that share their hashes, in fewer and larger pieces."""
    held: list[Piece] = []
    for piece in pieces:
        held.append(piece)
        if sum(len(each.pairs) for each in held) >= most_pairs:
            yield Piece(piece.hashes, np.concatenate([each.pairs for each in held]))
            held = []
    if held:
        yield Piece(held[0].hashes, np.concatenate([each.pairs for each in held]))

"""Token lists and arrays of integers -> chunks, by the fastest way that their tokens allow."""

import contextlib
import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .._runtime.hashing import Numbering, scrambled
from .._runtime.resources import Resources
from .chunk import DOCUMENT_END, END, SPACE, Chunk, byte_kinds, tokenize
from .tokens import Token, is_integer_type, plain_token

SHAPE = "a corpus is an iterable of token lists, such as [['first', 'document'], ['second', 'one']]"

_ADVICE = f"{SHAPE}. Convert with int(), str() or decode(), and drop missing values"
_CONTROL_SEPARATORS = byte_kinds({0: SPACE, 1: DOCUMENT_END})
_SAFE_SEPARATORS = byte_kinds({0xFF: SPACE, 0xFE: DOCUMENT_END})


#: A document or a part of one. An array is of int64, and belongs to no one else.
type Tokens = list[Token] | np.ndarray

_SALT = 0x1D5  # of the hashes, which saved counts hold
_PADDED_ROWS = 5  # in fewer, an item may be at the edge by chance
_INT64 = np.iinfo(np.int64)


class _Batch(NamedTuple):
    documents: list[Tokens]
    is_whole: bool = True  # or else the last goes on in the next batch


def read_lists(documents: Iterable[Tokens], chunk_tokens: int, resources: Resources) -> Iterator[Chunk]:
    """What needs the interpreter is done on this thread, and the numbering on the others."""
    return resources.map(operator.call, itertools.starmap(numbering_of, _cut_and_joined(documents, chunk_tokens)))


def _cut_and_joined(documents: Iterable[Tokens], chunk_tokens: int) -> Iterator[_Batch]:
    """Cut and join documents into batches of so many tokens."""
    batch: list[Tokens] = []
    room = chunk_tokens
    for document in documents:
        start = 0
        while len(document) - start > room:
            yield _Batch([*batch, document[start : start + room]], is_whole=False)
            batch, start, room = [], start + room, chunk_tokens
        batch.append(document[start:])  # a slice of a list is also a copy, in case the corpus refills one
        if (room := room - (len(document) - start + 1)) <= 0:
            yield _Batch(batch)
            batch, room = [], chunk_tokens
    if batch:
        yield _Batch(batch)


def numbering_of(documents: list[Tokens], is_whole: bool = True) -> Callable[[], Chunk]:
    """The call, for any thread to make, that gives the chunk of some documents."""
    if not documents:
        return functools.partial(tokenize, b"", _CONTROL_SEPARATORS)
    with contextlib.suppress(TypeError):  # some token is no string
        return functools.partial(tokenize, *_as_block(documents, is_whole))

    ends = np.cumsum(list(map(len, documents)))[: None if is_whole else -1]
    if all(isinstance(document, np.ndarray) for document in documents):
        return functools.partial(number_integers, np.concatenate(documents), ends)

    tokens: list[Token] = list(itertools.chain.from_iterable(documents))
    if all(map(is_integer_type, set(map(type, tokens)))):
        with contextlib.suppress(OverflowError):
            return functools.partial(number_integers, np.fromiter(tokens, np.int64, len(tokens)), ends)
    return functools.partial(_number_any, list(map(checked_token, tokens)), ends)


def hash_tokens(tokens: list[Token]) -> np.ndarray:
    """The hashes that a chunk would have for these."""
    chunk = numbering_of([tokens])()
    return np.asarray(chunk.hashes[chunk.ids[:-1]])


def checked_token(token: object) -> Token:
    """A token of a corpus as Python's own `str` or `int`."""
    return plain_token(token, advice=_ADVICE)


def _number_any(tokens: list[Token], ends: np.ndarray) -> Chunk:
    """For strings among integers, and integers beyond 64 bits. Each token gets the hash that it has without them."""
    numbers: dict[Token, int] = {}
    ids = np.array([numbers.setdefault(token, len(numbers)) for token in tokens], np.int32)
    words, is_string = np.array(list(numbers), object), np.array([isinstance(word, str) for word in numbers])
    hashes = np.empty(len(words), np.uint64)
    hashes[is_string] = hash_tokens(words[is_string].tolist())
    hashes[~is_string] = hash_integers(words[~is_string])
    return Chunk(words, np.insert(ids, ends, END), np.bincount(ids), hashes, len(ends))


def _as_block(documents: list[Tokens], is_whole: bool) -> tuple[bytes, np.ndarray, int]:
    """The arguments of `tokenize`, which numbers words several times faster than a dict does."""
    block = ("\1".join(map("\0".join, documents)) + ("\1" if is_whole else "\0")).encode("utf-8", "surrogatepass")
    is_separator, lengths = np.frombuffer(block, np.uint8) <= 1, np.fromiter(map(len, documents), np.int64)
    separators, tokens = np.count_nonzero(is_separator), np.count_nonzero(is_separator[1:] > is_separator[:-1])
    if (separators, tokens) == (np.maximum(lengths, 1).sum(), lengths.sum()):
        return block, _CONTROL_SEPARATORS, 0

    # Some token is empty or holds one of those two characters. An underscore before each, and bytes that UTF-8 lacks,
    # are safe but slower to write.
    parts = (b"".join(b"\xff_" + token.encode("utf-8", "surrogatepass") for token in each) for each in documents)
    return b"\xfe".join(parts) + (b"\xfe" if is_whole else b"\xff"), _SAFE_SEPARATORS, 1


def is_integer_matrix(corpus: Any) -> bool:
    """Whether it is a 2-D array of integers: NumPy's, or one whose slices convert to that, as a tensor's do."""
    if getattr(corpus, "ndim", None) != 2 or not hasattr(corpus, "__array__"):
        return False
    return np.asarray(corpus[:1]).dtype.kind in "iu"


def read_matrix(matrix: Any, rows_per_chunk: int, resources: Resources) -> Iterator[Chunk]:
    """Each row is a document. Only a few chunks' rows are in memory at once, so it may be mapped from a file."""

    def read_rows(rows: np.ndarray) -> Chunk:
        is_padding = np.ma.getmaskarray(rows) if np.ma.isMaskedArray(rows) else _padding_in(rows := np.asarray(rows))
        if is_padding is None:
            return number_integers(rows.ravel(), rows.shape[1] * np.arange(1, len(rows) + 1))
        return number_integers(np.asarray(rows)[~is_padding], (~is_padding).sum(axis=1).cumsum())

    starts = range(0, matrix.shape[0], rows_per_chunk)
    return resources.map(read_rows, (np.asanyarray(matrix[start : start + rows_per_chunk]) for start in starts))


def _padding_in(rows: np.ndarray) -> np.ndarray | None:
    """Where rows were filled up with one negative number. Any other that looks like padding may be an item too."""
    for inwards in rows[:, ::-1], rows:
        values, times = np.unique(inwards[:, 0], return_counts=True)
        value = values[0] if values[0] < 0 else values[times.argmax()]
        is_value = inwards == value
        is_only_at_edge = (is_value[:, 1:] <= is_value[:, :-1]).all() and not is_value.all()
        if is_only_at_edge and value < 0 and not (inwards[~is_value] < 0).any():
            return np.asarray(rows == value)
        if is_only_at_edge and is_value[:, 1:2].any() and times.max() >= _PADDED_ROWS:
            raise ValueError(
                f"{value} only fills up the ends of this array's rows, so it looks like padding; to skip it, pass "
                f"np.ma.masked_equal(array, {value}), or to keep it as an item, np.ma.array(array)"
            )
    return None


def number_integers(tokens: np.ndarray, ends: np.ndarray) -> Chunk:
    """The chunk of these tokens, in which a document ends before each position in `ends`."""
    numbering = Numbering()
    ids = numbering.add(tokens.astype(np.int64).view(np.uint64))
    words = numbering.keys.view(np.int64).astype(tokens.dtype)
    counts = np.bincount(ids, minlength=len(words))
    return Chunk(words, np.insert(ids, ends, END), counts, hash_integers(words), len(ends))


def hash_integers(words: np.ndarray) -> np.ndarray:
    """64 bits for each integer of an array, which may hold Python's own, of any size."""
    is_large = (words < _INT64.min) | (words > _INT64.max)
    hashes: np.ndarray = scrambled(np.full(1, _SALT), np.where(is_large, 0, words).astype(np.int64))
    if is_large.any():  # the hash of the upper bits is folded into the lower 63, lest -1 pass for 2**64 - 1
        large = words[is_large].astype(object)
        folded = hash_integers(large >> 63) ^ (large & _INT64.max).astype(np.uint64)
        hashes[is_large] = hash_integers(folded.view(np.int64))
    return hashes

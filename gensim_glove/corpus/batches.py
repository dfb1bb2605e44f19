"""Token lists -> chunks, by the fastest way that their tokens allow."""

import contextlib
import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .._runtime.resources import Resources
from .chunk import DOCUMENT_END, END, SPACE, Chunk, byte_kinds, tokenize
from .integers import hash_integers, number_integers
from .tokens import Token, is_integer_type, plain_token

SHAPE = "a corpus is an iterable of token lists, such as [['first', 'document'], ['second', 'one']]"

_ADVICE = f"{SHAPE}. Convert with int(), str() or decode(), and drop missing values"
_CONTROL_SEPARATORS = byte_kinds({0: SPACE, 1: DOCUMENT_END})
_SAFE_SEPARATORS = byte_kinds({0xFF: SPACE, 0xFE: DOCUMENT_END})


#: A document or a part of one. An array is of int64, and belongs to no one else.
type Tokens = list[Token] | np.ndarray


class _Piece(NamedTuple):
    tokens: Tokens
    ends_document: bool


def read_lists(documents: Iterable[Tokens], chunk_tokens: int, resources: Resources) -> Iterator[Chunk]:
    """What needs the interpreter is done on this thread, and the numbering on the others."""
    return resources.map(operator.call, map(_prepare, _in_batches(documents, chunk_tokens)))


def _in_batches(documents: Iterable[Tokens], chunk_tokens: int) -> Iterator[list[_Piece]]:
    """Cut and join documents into batches of so many tokens."""
    batch: list[_Piece] = []
    size = 0
    for document in documents:
        start, finished = 0, False
        while not finished:
            # A slice of a list is also a copy, in case the corpus refills one.
            tokens = document[start : start + chunk_tokens - size]
            start += len(tokens)
            size += len(tokens) + 1
            finished = start == len(document)
            batch.append(_Piece(tokens, finished))
            if size >= chunk_tokens:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _prepare(batch: list[_Piece]) -> Callable[[], Chunk]:
    """The call that numbers a batch."""
    with contextlib.suppress(TypeError):  # some token is no string
        return functools.partial(tokenize, *_as_block(batch), prefix=1)

    ends = np.cumsum([len(piece.tokens) for piece in batch])[[piece.ends_document for piece in batch]]
    if all(isinstance(piece.tokens, np.ndarray) for piece in batch):
        return functools.partial(number_integers, np.concatenate([piece.tokens for piece in batch]), ends)

    tokens: list[Token] = []
    for piece in batch:
        tokens.extend(piece.tokens)
    if all(map(is_integer_type, set(map(type, tokens)))):
        with contextlib.suppress(OverflowError):
            return functools.partial(number_integers, np.fromiter(tokens, np.int64, len(tokens)), ends)
    return functools.partial(_number_any, list(map(checked_token, tokens)), ends)


def hash_tokens(tokens: list[Token]) -> np.ndarray:
    """The hashes that a chunk would have for these."""
    chunk = _prepare([_Piece(tokens, True)])()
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
    hashes[is_string] = tokenize(*_as_block([_Piece(words[is_string].tolist(), True)]), prefix=1).hashes
    hashes[~is_string] = hash_integers(words[~is_string])
    return Chunk(words, np.insert(ids, ends, END), np.bincount(ids), hashes, len(ends))


def _as_block(batch: list[_Piece]) -> tuple[bytes, np.ndarray]:
    """Bytes for the tokeniser, which numbers words several times faster than a dict does; and their separators.

    A separator and an underscore go before each token, so that empty tokens survive.
    """
    text = "".join(["\0_".join(["", *tokens]) + ("\1" if ends else "") for tokens, ends in batch]) + "\0"
    block = text.encode("utf-8", "surrogatepass")
    separators = sum(len(tokens) + 1 if ends else len(tokens) for tokens, ends in batch) + 1
    if np.count_nonzero(np.frombuffer(block, np.uint8) <= 1) == separators:
        return block, _CONTROL_SEPARATORS

    # Some token holds one of those two characters. Bytes that UTF-8 lacks are safe, but slower to write.
    parts = []
    for tokens, ends in batch:
        parts += [b"\xff_" + token.encode("utf-8", "surrogatepass") for token in tokens]
        if ends:
            parts.append(b"\xfe")
    return b"".join(parts) + b"\xff", _SAFE_SEPARATORS

"""Token lists and Gensim's corpus classes -> chunks."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._runtime.resources import Resources
from ..settings import ReadingSettings
from .bags import WordsById, is_bag, unpack_bags, words_by_id
from .chunk import DOCUMENT_END, SPACE, Chunk, byte_kinds, tokenize

#: Documents as lists of tokens, or as bags of (id, count) pairs. Gensim's corpus classes are one or the other.
Corpus = Iterable[Iterable[str]] | Iterable[Iterable[tuple[int, float]]]

CHUNK_TOKENS = 1_400_000

_CONTROL_SEPARATORS = byte_kinds({0: SPACE, 1: DOCUMENT_END})
_SAFE_SEPARATORS = byte_kinds({0xFF: SPACE, 0xFE: DOCUMENT_END})
_SHAPE = "a corpus is an iterable of token lists, such as [['first', 'document'], ['second', 'one']]"


class _Piece(NamedTuple):
    tokens: list[str]
    ends_document: bool


def read_documents(
    corpus: Any, dictionary: WordsById | None, settings: ReadingSettings, resources: Resources
) -> tuple[Iterator[Chunk], bool]:
    """Return the chunks of `corpus`, and whether it consists of bags of words. It is iterated once."""
    _check_corpus(corpus)
    documents = itertools.starmap(_as_list, enumerate(_in_word_order(corpus)))
    empty = 0
    for first in documents:
        if first:
            break
        empty += 1
    else:
        return iter(()), False

    everything: Iterable[list[Any]] = itertools.chain(itertools.repeat([], empty), [first], documents)
    if is_bag(first):
        dictionary = getattr(corpus, "id2word", None) if dictionary is None else dictionary
        if dictionary is None:
            raise TypeError("the corpus holds (id, count) pairs; pass the Dictionary that made them as dictionary=")
        everything = unpack_bags(everything, words_by_id(dictionary), settings)
    blocks = map(_as_block, _in_batches(everything))
    return resources.map(lambda block: tokenize(*block, prefix=1), blocks), is_bag(first)


def _check_corpus(corpus: Any) -> None:
    if isinstance(corpus, str | bytes | os.PathLike):
        raise TypeError(f"got the text or path {str(corpus)[:40]!r}, but {_SHAPE}; pass a file as corpus_file=")
    if not isinstance(corpus, Iterable) and not hasattr(corpus, "__getitem__"):
        raise TypeError(f"got {type(corpus).__name__}, but {_SHAPE}")
    if isinstance(corpus, Mapping):
        names = list(itertools.islice(corpus, 8))
        raise TypeError(f"got a mapping with the keys {names}, but {_SHAPE}; pass one entry, or its values()")
    if hasattr(corpus, "columns"):  # a table of pandas, Polars or Arrow
        names = list(getattr(corpus, "column_names", corpus.columns))[:8]
        raise TypeError(
            f"got a table with the columns {names}, but {_SHAPE}; "
            "pick the column, as in (text.split() for text in table['text'])"
        )


def _in_word_order(corpus: Any) -> Iterable[Any]:
    """Iterating a TextCorpus gives bags of words; its `get_texts` keeps their order."""
    if not hasattr(corpus, "get_texts"):
        return corpus
    texts: Iterable[Any] = corpus.get_texts()
    return (tokens for tokens, _ in texts) if getattr(corpus, "metadata", False) else texts


def _as_list(number: int, document: Any) -> list[Any]:
    if type(document) is list:
        return document
    if isinstance(document, str | bytes):
        raise TypeError(f"document {number} is the string {document[:40]!r}, but {_SHAPE}; split it into words")
    if not isinstance(document, Iterable):
        raise TypeError(f"document {number} is {document!r}, but {_SHAPE}; drop missing documents")
    if names := _field_names(document):
        pick = f"row.{names[0]}" if isinstance(document, tuple) else f"row[{names[0]!r}]"
        raise TypeError(
            f"document {number} is a row with the fields {names[:8]}, but {_SHAPE}; pick the column, as in "
            f"({pick}.split() for row in rows), or ({pick} for row in rows) if it holds tokens"
        )
    return list(document)


def _field_names(document: Any) -> list[str]:
    """The names in a dict, a named tuple or a row of pandas or of a database. Token lists have none."""
    names = document.keys() if hasattr(document, "keys") else getattr(document, "_fields", ())
    # A pandas Series of tokens has keys too, but they are numbers.
    return [name for name in names if isinstance(name, str) or isinstance(document, Mapping)]


def _in_batches(documents: Iterable[list[str]]) -> Iterator[list[_Piece]]:
    """Cut and join documents into batches of CHUNK_TOKENS."""
    batch: list[_Piece] = []
    size = 0
    for document in documents:
        start, finished = 0, False
        while not finished:
            # A slice is also a copy, in case the corpus refills one list.
            tokens = document[start : start + CHUNK_TOKENS - size]
            start += len(tokens)
            size += len(tokens) + 1
            finished = start == len(document)
            batch.append(_Piece(tokens, finished))
            if size >= CHUNK_TOKENS:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _as_block(batch: list[_Piece]) -> tuple[bytes, np.ndarray]:
    """Bytes for the tokeniser, which numbers words several times faster than a dict does; and their separators.

    A separator and an underscore go before each token, so that empty tokens survive.
    """
    try:
        text = "".join(["\0_".join(["", *tokens]) + ("\1" if ends else "") for tokens, ends in batch]) + "\0"
    except TypeError:
        bad = next(token for tokens, _ in batch for token in tokens if not isinstance(token, str))
        raise TypeError(f"tokens must be strings, got {bad!r:.40}; {_SHAPE}. Convert with str() or decode()") from None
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

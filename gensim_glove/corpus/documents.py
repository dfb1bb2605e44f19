"""Token lists, bags of words and Gensim's corpus classes -> chunks."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from gensim.corpora import Dictionary, HashDictionary
from gensim.utils import to_unicode

from .._runtime.resources import Resources
from .chunk import DOCUMENT_END, SPACE, Chunk, byte_kinds, tokenize

CHUNK_TOKENS = 1_400_000
MAX_BAG_TOKENS = 10**7

_CONTROL_SEPARATORS = byte_kinds({0: SPACE, 1: DOCUMENT_END})
_SAFE_SEPARATORS = byte_kinds({0xFF: SPACE, 0xFE: DOCUMENT_END})
_SHAPE = "a corpus is an iterable of token lists, such as [['first', 'document'], ['second', 'one']]"


def check_dictionary(dictionary: Any) -> None:
    """Raise TypeError unless `dictionary` is None or gives one word for each id."""
    if isinstance(dictionary, HashDictionary):
        raise TypeError("a HashDictionary gives several words one id; pass a gensim.corpora.Dictionary")
    if dictionary is not None and not isinstance(dictionary, Mapping):
        raise TypeError(f"dictionary must be a Gensim Dictionary or map ids to words, got {type(dictionary).__name__}")


def words_by_id(dictionary: Mapping[int, Any]) -> dict[int, str]:
    """The words of a `Dictionary` or of any other mapping from ids."""
    check_dictionary(dictionary)
    if isinstance(dictionary, Dictionary):
        return {number: word for word, number in dictionary.token2id.items()}
    if not all(isinstance(word, str | bytes) for word in dictionary.values()):
        raise TypeError("dictionary must map ids to words, not words to ids; pass the Dictionary itself")
    return {number: to_unicode(word) for number, word in dictionary.items()}


def read_documents(corpus: Any, dictionary: Any, seed: int, resources: Resources) -> tuple[Iterator[Chunk], bool]:
    """Return the chunks of `corpus`, and whether it consists of bags of words. It is iterated once."""
    if isinstance(corpus, str | bytes | os.PathLike):
        raise TypeError(f"got the text or path {str(corpus)[:40]!r}, but {_SHAPE}; pass a file as corpus_file=")
    if not isinstance(corpus, Iterable) and not hasattr(corpus, "__getitem__"):
        raise TypeError(f"got {type(corpus).__name__}, but {_SHAPE}")
    documents = _checked(_texts(corpus))
    empty = 0
    for document in documents:
        if first := list(document):
            break
        empty += 1
    else:
        return iter(()), False
    documents = itertools.chain(itertools.repeat((), empty), [first], documents)
    is_bag = isinstance(first[0], tuple | list) and len(first[0]) == 2 and not isinstance(first[0][1], str)
    if is_bag:
        dictionary = getattr(corpus, "id2word", None) if dictionary is None else dictionary
        if dictionary is None:
            raise TypeError("the corpus holds (id, count) pairs; pass the Dictionary that made them as dictionary=")
        documents = _unpack_bags(documents, words_by_id(dictionary), seed)
    return resources.map(lambda joined: tokenize(joined[0], joined[1], prefix=1), _join(documents)), is_bag


def _texts(corpus: Any) -> Iterable[Any]:
    """Iterating a TextCorpus gives bags of words; its `get_texts` keeps their order."""
    if not hasattr(corpus, "get_texts"):
        return corpus
    texts: Iterable[Any] = corpus.get_texts()
    return (tokens for tokens, _ in texts) if getattr(corpus, "metadata", False) else texts


def _checked(documents: Iterable[Any]) -> Iterator[Any]:
    for number, document in enumerate(documents):
        if type(document) is not list:
            if isinstance(document, str | bytes):
                raise TypeError(f"document {number} is the string {document[:40]!r}, but {_SHAPE}; split it into words")
            if not isinstance(document, Iterable):
                raise TypeError(f"document {number} is {document!r}, but {_SHAPE}; drop missing documents")
        yield document


def _unpack_bags(bags: Iterable[Any], words: dict[int, str], seed: int) -> Iterator[list[str]]:
    """Write each bag out in random order, so that a window over it is a fair sample of the whole document."""
    random = np.random.default_rng(seed)
    for number, bag in enumerate(bags):
        try:
            pairs = sorted(bag)
            spelled = np.array([words[word_id] for word_id, _ in pairs], dtype=object)
            counts = np.ceil(np.array([count for _, count in pairs], dtype=float))
        except KeyError as error:
            raise ValueError(f"document {number} has id {error}, which the dictionary lacks; pass its own") from None
        except (TypeError, ValueError):
            raise TypeError(f"document {number} is not a list of (id, count) pairs like those before it") from None
        if not all(count >= 0 for _, count in pairs):
            raise ValueError(f"document {number} has a negative or NaN count; pass counts, not a model's output")
        if counts.sum() > MAX_BAG_TOKENS:
            raise ValueError(f"document {number} counts over {MAX_BAG_TOKENS:,} words; split it or scale it down")
        yield random.permutation(spelled.repeat(counts.astype(np.int64))).tolist()


def _join(documents: Iterable[Any]) -> Iterator[tuple[bytes, np.ndarray]]:
    """Documents -> blocks for the tokeniser, which numbers words several times faster than a dict does."""
    pieces: list[tuple[list[str], bool]] = []
    size = 0
    for document in documents:
        tokens = document if type(document) is list else list(document)
        start = 0
        while True:
            # A slice is also a copy, in case the corpus refills one list.
            piece = tokens[start : start + CHUNK_TOKENS - size]
            start, size = start + len(piece), size + len(piece) + 1
            pieces.append((piece, ends := start == len(tokens)))
            if size >= CHUNK_TOKENS:
                yield _block(pieces, size - len(pieces))
                pieces, size = [], 0
            if ends:
                break
    if pieces:
        yield _block(pieces, size - len(pieces))


def _block(pieces: list[tuple[list[str], bool]], tokens: int) -> tuple[bytes, np.ndarray]:
    """Write a separator and an underscore before each token, so that empty tokens survive."""
    try:
        text = "".join(["\0_".join(["", *piece]) + "\1" * ends for piece, ends in pieces]) + "\0"
    except TypeError:
        bad = next(token for piece, _ in pieces for token in piece if not isinstance(token, str))
        raise TypeError(f"tokens must be strings, got {bad!r:.40}; {_SHAPE}. Convert with str() or decode()") from None
    block = text.encode("utf-8", "surrogatepass")
    if np.count_nonzero(np.frombuffer(block, np.uint8) <= 1) == tokens + sum(ends for _, ends in pieces) + 1:
        return block, _CONTROL_SEPARATORS
    # Some token holds one of those two characters. Bytes that UTF-8 lacks are safe, but slower to write.
    lines = (
        b"".join(b"\xff_" + token.encode("utf-8", "surrogatepass") for token in piece) + b"\xfe" * ends
        for piece, ends in pieces
    )
    return b"".join(lines) + b"\xff", _SAFE_SEPARATORS

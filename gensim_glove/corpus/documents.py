"""Token lists and Gensim's corpus classes -> chunks."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from .._runtime.resources import Resources
from ..settings import Settings
from .bags import WordsById, is_bag, unpack_bags, words_by_id
from .chunk import Chunk, Chunks
from .lists import SHAPE, Tokens, checked_token, is_integer_matrix, read_lists, read_matrix
from .tokens import Token, in_fixed_order

#: Documents as lists or sets of tokens, as rows of an array, or as bags of (id, count) pairs.
type Corpus = Iterable[Iterable[str | int]] | Iterable[Iterable[tuple[int, float]]] | np.ndarray | Chunks

CHUNK_TOKENS = 1_400_000  # a task for a thread: about 8 MB of text


class _Basket(list[Token]):
    """A document that came as a set."""


def read_documents(
    corpus: Any, dictionary: WordsById | None, settings: Settings, resources: Resources
) -> tuple[Iterator[Chunk], bool]:
    """Return the chunks of `corpus`, which is iterated once, and whether it consists of bags or sets."""
    check_corpus(corpus)
    if is_integer_matrix(corpus) and 0 < corpus.shape[1] < CHUNK_TOKENS:
        return read_matrix(corpus, CHUNK_TOKENS // (corpus.shape[1] + 1), resources), False

    random = np.random.default_rng(settings.seed)
    documents = (_as_tokens(number, document, random) for number, document in enumerate(in_word_order(corpus)))
    empty = 0
    for first in documents:
        if len(first):
            break
        empty += 1
    else:
        return iter(()), False

    everything: Iterable[Any] = itertools.chain(itertools.repeat([], empty), [first], documents)
    if is_bag(first):
        dictionary = getattr(corpus, "id2word", None) if dictionary is None else dictionary
        if dictionary is None:
            raise TypeError("the corpus holds (id, count) pairs; pass the Dictionary that made them as dictionary=")
        everything = unpack_bags(everything, words_by_id(dictionary), settings)
    return read_lists(everything, CHUNK_TOKENS, resources), is_bag(first) or isinstance(first, _Basket)


def check_corpus(corpus: Any) -> None:
    """Raise TypeError for what is no iterable of documents."""
    if isinstance(corpus, str | bytes | os.PathLike):
        raise TypeError(f"got the text or path {str(corpus)[:40]!r}, but {SHAPE}; pass a file as corpus_file=")
    if not isinstance(corpus, Iterable) and not hasattr(corpus, "__getitem__"):
        raise TypeError(f"got {type(corpus).__name__}, but {SHAPE}")
    if isinstance(corpus, Mapping):
        names = list(itertools.islice(corpus, 8))
        raise TypeError(f"got a mapping with the keys {names}, but {SHAPE}; pass one entry, or its values()")
    if hasattr(corpus, "columns"):  # a table of pandas, Polars or Arrow
        names = list(getattr(corpus, "column_names", corpus.columns))[:8]
        raise TypeError(f"got a table with the columns {names}, but {SHAPE}; pick one with column=")


def in_word_order(corpus: Any) -> Iterable[Any]:
    """Iterating a TextCorpus gives bags of words; its `get_texts` keeps their order."""
    if not hasattr(corpus, "get_texts"):
        return corpus
    texts: Iterable[Any] = corpus.get_texts()
    return (tokens for tokens, _ in texts) if getattr(corpus, "metadata", False) else texts


def _as_tokens(number: int, document: Any, random: np.random.Generator) -> Tokens:
    if type(document) is list:
        return document
    if getattr(document, "ndim", None) == 1 and not hasattr(document, "keys"):  # an array or a tensor, not a Series
        return _from_array(document)
    if isinstance(document, set | frozenset):
        return as_basket(document, random)
    if isinstance(document, int | np.integer):
        raise TypeError(f"document {number} is the integer {document}, but {SHAPE}; put a single sequence in a list")
    if isinstance(document, str | bytes):
        raise TypeError(
            f"document {number} is the string {document[:40]!r}, but {SHAPE}; split it, or pass tokenize=True"
        )
    if not isinstance(document, Iterable):
        raise TypeError(f"document {number} is {document!r}, but {SHAPE}; drop missing documents")
    if names := field_names(document):
        raise TypeError(f"document {number} is a row with the fields {names[:8]}, but {SHAPE}; pick one with column=")
    return list(document)


def _from_array(document: Any) -> Tokens:
    fits = type(document) is np.ndarray and document.dtype.kind in "iu" and np.can_cast(document.dtype, np.int64)
    return document.astype(np.int64) if fits else document.tolist()


def as_basket(document: set[Any] | frozenset[Any], random: np.random.Generator) -> list[Any]:
    """A set's own order changes from one process to the next, and a sorted one would make neighbours of like ids."""
    if all(isinstance(item, tuple) for item in document):  # a bag of words, which is sorted later
        return list(document)
    basket = _Basket(in_fixed_order(map(checked_token, document)))
    random.shuffle(basket)
    return basket


def field_names(document: Any) -> list[str]:
    """The names in a dict, a named tuple or a row of pandas or of a database. Token lists have none."""
    names = document.keys() if hasattr(document, "keys") else getattr(document, "_fields", ())
    # A pandas Series of tokens has keys too, but they are numbers.
    return [name for name in names if isinstance(name, str) or isinstance(document, Mapping)]

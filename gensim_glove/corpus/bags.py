"""Bags of words -> token lists."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from gensim.corpora import Dictionary, HashDictionary
from gensim.utils import to_unicode

from ..settings import Settings
from .tokens import Token, plain_token

#: A `gensim.corpora.Dictionary`, or any other mapping from ids to words.
type WordsById = Mapping[int, Token]

MAX_BAG_TOKENS = 10**7  # a limit, far above any real document

_WEIGHTS_FOR_UNIT = 100_000  # a sample that gives a steady median
_MOST_TOKENS_PER_WEIGHT = 16  # a bag of fractions that would average more is scaled down


class _Bag(NamedTuple):
    spellings: np.ndarray
    weights: np.ndarray


def check_dictionary(dictionary: object) -> None:
    """Raise TypeError unless `dictionary` is None or gives one word for each id."""
    if isinstance(dictionary, HashDictionary):
        raise TypeError("a HashDictionary gives several words one id; pass a gensim.corpora.Dictionary")
    if dictionary is not None and not isinstance(dictionary, Mapping):
        raise TypeError(f"dictionary must be a Gensim Dictionary or map ids to words, got {type(dictionary).__name__}")


def words_by_id(dictionary: WordsById) -> dict[int, Token]:
    """The words of a dictionary, as strings or integers."""
    check_dictionary(dictionary)
    if isinstance(dictionary, Dictionary):
        return {number: word for word, number in dictionary.token2id.items()}
    if any(isinstance(number, str | bytes) for number in dictionary):
        raise TypeError("dictionary must map ids to words, not words to ids; pass the Dictionary itself")
    decoded = {number: to_unicode(word) if isinstance(word, bytes) else word for number, word in dictionary.items()}
    return {number: plain_token(word, "the dictionary's words") for number, word in decoded.items()}


def is_bag(document: list[Any] | np.ndarray) -> bool:
    """Whether a document that is not empty consists of (id, count) pairs."""
    first = document[0]
    return isinstance(first, tuple | list) and len(first) == 2 and not isinstance(first[1], str)


def unpack_bags(bags: Iterable[list[Any]], words: dict[int, Token], settings: Settings) -> Iterator[list[Token]]:
    """Write each bag out in random order, so that a window over it is a fair sample of the whole document.

    Fractions of a token are rounded at random; but upwards in a word's first `min_count` bags, so that none drops out.
    """
    parsed = (_parse(bag, number, words) for number, bag in enumerate(bags))
    first = _take_first(parsed)
    unit, random, met = _unit_of(first), np.random.default_rng(settings.seed), Counter[Token]()
    for number, (spellings, counts) in enumerate(itertools.chain(first, parsed)):
        if unit and counts.any():
            counts = counts / max(unit, counts.mean() / _MOST_TOKENS_PER_WEIGHT)
        if (counts % 1).any():
            met.update(spellings[counts > 0])
            is_rare = [met[word] <= max(settings.min_count, 1) for word in spellings]
            counts = np.where(is_rare, np.ceil(counts), np.floor(counts + random.random(len(counts))))
        if counts.sum() > MAX_BAG_TOKENS:
            raise ValueError(f"document {number} counts over {MAX_BAG_TOKENS:,} words; split it or scale it down")
        yield random.permutation(spellings.repeat(counts.astype(np.int64))).tolist()


def _parse(bag: list[Any], number: int, words: dict[int, Token]) -> _Bag:
    try:
        pairs = sorted(bag)
        spellings = np.array([words[word_id] for word_id, _ in pairs], dtype=object)
        weights = np.array([weight for _, weight in pairs], dtype=float)
    except KeyError as error:
        raise ValueError(f"document {number} has id {error}, which the dictionary lacks; pass its own") from None
    except (TypeError, ValueError):
        raise TypeError(f"document {number} is not a list of (id, count) pairs like those before it") from None
    if not ((weights >= 0) & (weights < np.inf)).all():
        raise ValueError(f"document {number} has an infinite, negative or NaN count; pass counts, not a model's output")
    return _Bag(spellings, weights)


def _take_first(bags: Iterator[_Bag]) -> list[_Bag]:
    first, size = [], 0
    for bag in bags:
        first.append(bag)
        size += len(bag.weights)
        if size >= _WEIGHTS_FOR_UNIT:
            break
    return first


def _unit_of(bags: list[_Bag]) -> float | None:
    """If bags hold fractions, as from TF-IDF, their median weight stands for one token."""
    weights = np.concatenate([bag.weights for bag in bags])
    return float(np.median(weights[weights > 0])) if (weights % 1).any() else None

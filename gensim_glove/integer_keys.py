"""Gensim takes an integer that is no key for a row's number. Among integer keys, that row is some other item's."""

import copy
from typing import Any

from gensim.models import KeyedVectors

from .corpus.tokens import Token, is_integer_type, spelled_out


class IntegerKeyedVectors(KeyedVectors):
    """`KeyedVectors` in which an integer is a key and nothing else."""

    def get_index(self, key: Token, default: int | None = None) -> int:
        """The row of a key."""
        if (row := self.key_to_index.get(key, default)) is None:
            raise KeyError(f"Key '{key}' not present")
        return int(row)

    def save_word2vec_format(self, *arguments: Any, **options: Any) -> None:
        """As in Gensim, which by itself would write the first row twice if its key is 0."""
        KeyedVectors.save_word2vec_format(with_string_keys(self), *arguments, **options)

    def vectors_for_all(self, *arguments: Any, **options: Any) -> KeyedVectors:
        """As in Gensim."""
        return guarding_integers(super().vectors_for_all(*arguments, **options))


def with_string_keys(wv: KeyedVectors) -> KeyedVectors:
    """The same vectors, with digits for integer keys."""
    spelled = copy.copy(wv)
    spelled.index_to_key = spelled_out(wv.index_to_key)
    spelled.key_to_index = {key: row for row, key in enumerate(spelled.index_to_key)}
    return spelled


def guarding_integers(wv: KeyedVectors) -> KeyedVectors:
    """`wv` itself, which has become `IntegerKeyedVectors` if it was plain and has an integer key."""
    if type(wv) is KeyedVectors and any(map(is_integer_type, set(map(type, wv.index_to_key)))):
        wv.__class__ = IntegerKeyedVectors
    return wv

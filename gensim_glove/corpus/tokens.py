"""What a token may be: a string or an integer. 5 and "5" are different tokens."""

from collections.abc import Iterable
from typing import Any

import numpy as np

#: A `str` or an `int`. It is no union because type checkers would then refuse a dict of strings as a mapping of tokens.
type Token = Any


def is_integer_type(kind: type) -> bool:
    """Whether it is Python's integer or one of NumPy's. True and False are no ids."""
    return issubclass(kind, int | np.integer) and kind is not bool


def plain_token(value: object, role: str = "tokens", advice: str = "convert them with str() or int()") -> Token:
    """`value` as Python's own `str` or `int`, or a TypeError that speaks of its `role`."""
    if isinstance(value, str):
        return value if type(value) is str else "".join(value)  # str() would give an enumeration's name
    if isinstance(value, int | np.integer) and is_integer_type(type(value)):
        return int(value)
    raise TypeError(f"{role} must be strings or integers, got {value!r:.40}; {advice}")


def in_fixed_order(tokens: Iterable[Token]) -> list[Token]:
    """Sorted, with integers before strings."""
    return sorted(tokens, key=lambda token: (isinstance(token, str), token))


def spelled_out(tokens: Iterable[Token]) -> list[str]:
    """The tokens as a file of text has them, which cannot tell an integer from its digits."""
    plain = [plain_token(token, "keys") for token in tokens]
    strings = {token for token in plain if isinstance(token, str)}
    for token in plain:
        if isinstance(token, int) and str(token) in strings:
            raise ValueError(f"this format would write the keys {token} and '{token}' alike; use Gensim's format")
    return list(map(str, plain))

"""One line of vector text: a key, and then its values, with spaces or tabs between.

On a line with a tab, the key is what comes before the first one. On any other, the last fields are the values and
the key is what comes before them. So a key may hold spaces, but it neither holds a tab nor ends in a space, unless
whitespace is all that it is.
"""

import itertools
import re

import numpy as np

_NUMBER = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_ENOUGH_TO_SHOW_A_FORMAT = 10


def has_tab(line: bytes) -> bool:
    """Whether a tab separates any two fields."""
    return b"\t" in line.strip()


def count_values(line: bytes) -> int:
    """How many numbers end the line, not counting a key that is one."""
    if has_tab(line):
        fields = line.partition(b"\t")[2].split()
    elif line[:1].isspace():
        fields = line.split()
    else:
        fields = line.split()[1:]
    return len(list(itertools.takewhile(_NUMBER.fullmatch, reversed(fields))))


def parse_line(line: bytes, width: int) -> tuple[bytes, np.ndarray]:
    """The key and the `width` values. The ValueError for any other line says what it has instead."""
    key, values = _split_at_tab(line) if has_tab(line) else _split_at_spaces(line, width)
    if len(values) != width:
        raise ValueError(_describe(line))
    for value in values:
        if not _NUMBER.fullmatch(value):
            raise ValueError(f"{value[:60]!r} stands where a number should")
    with np.errstate(over="ignore"):
        vector = np.array([float(value) for value in values], np.float32)
    if not np.isfinite(vector).all():
        raise ValueError("one is NaN or infinite")
    return key.rstrip(b" ") or key, vector


def is_cut(last_lines: list[bytes], width: int) -> bool:
    """Whether the lines stop inside a number, as shown by all the others having a fixed count of digits."""
    if last_lines[-1][-1:].isspace():
        return False
    values = [value for line in last_lines for value in line.split()[1:][-width:]]
    if len(values) < _ENOUGH_TO_SHOW_A_FORMAT:
        return False
    for count_digits in _decimals, _significant_digits:
        *others, last = map(count_digits, values)
        if len(set(others)) == 1:
            return last < others[0]
    return False


def _split_at_tab(line: bytes) -> tuple[bytes, list[bytes]]:
    key, _, rest = line.partition(b"\t")
    values = rest.split()
    columns = [column for column in rest.split(b"\t") if column.strip()]
    if len(columns) not in (1, len(values)):
        raise ValueError(
            "tabs separate some and spaces others, so there may be a column that is not part of the vector"
        )
    return key, values


def _split_at_spaces(line: bytes, width: int) -> tuple[bytes, list[bytes]]:
    fields = line.rsplit(None, width)
    head = fields.pop(0) if len(fields) > width else b""
    values_start = len(line) - len(line[len(head) :].lstrip())
    has_key = values_start > 0
    if not has_key or _may_end_in_value(head, fields):
        raise ValueError(_describe(line))
    return line[: values_start - 1], fields


def _may_end_in_value(key: bytes, values: list[bytes]) -> bool:
    """Whether `key` is likelier a key and a surplus value. "route 66" is not, unless other values are whole too."""
    _, space, last = key.rpartition(b" ")
    if not space:
        return False
    if last.isdigit():
        return any(value.lstrip(b"-").isdigit() for value in values)
    return _NUMBER.fullmatch(last) is not None and not last.isalpha()


def _describe(line: bytes) -> str:
    return f"it has too many or too few: {line.strip()[:60]!r}"


def _decimals(value: bytes) -> int:
    return len(value.partition(b".")[2])


def _significant_digits(value: bytes) -> int:
    mantissa = value.lower().partition(b"e")[0]
    return len(mantissa.replace(b".", b"").lstrip(b"+-0"))

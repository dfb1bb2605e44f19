"""Vectors as text, a line for each: GloVe's, and word2vec's, which adds a header.

On a line with a tab, the key is what comes before the first one. On any other, the last fields are the values and
the key is what comes before them. So a key may hold spaces, but it neither holds a tab nor ends in a space, unless
whitespace is all that it is.
"""

import codecs
import contextlib
import itertools
import re
import statistics
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow
import pyarrow.compute

from ..corpus.tokens import Token, spelled_out
from .loaded import LoadedVectors, decode_key
from .recognition import parse_header

_SAMPLE_LINES = 100  # that show the width of all the others
_DECIMAL = rb"-?\d*\.\d+(e[-+]?\d+)?"
_KEY_WITH_A_VALUE = re.compile(rb"(\s|[,;|:]|\xc2\xa0)" + _DECIMAL + rb"[,;|]?$")
_UNUSUAL_IN_A_KEY = re.compile(r"[\s\ufeff]")
_MIN_NUMBERED_COLUMNS = 5  # a real vector may be 0 1 2

_Line = tuple[int, bytes]  # its number, and its text with the line ending

_NUMBER = re.compile(rb"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_ENOUGH_TO_SHOW_A_FORMAT = 10  # numbers with equally many digits


class _Outline(NamedTuple):
    """What the first lines show about all of them."""

    width: int  # of the values on a line
    size: int  # of a vector
    header_lines: int = 0
    declared_rows: int | None = None


def read_text(file: Iterable[bytes], rows: LoadedVectors, unicode_errors: str) -> None:
    """Add the file's vectors to `rows`."""
    lines = _numbered(file)
    sample = list(itertools.islice(lines, _SAMPLE_LINES))
    outline = _infer_outline(sample)
    lines = itertools.chain(sample[outline.header_lines :], lines)
    last_number = sample[0][0]
    for wanted in rows.block_sizes():
        block = list(itertools.islice(lines, wanted))
        if not block:
            break
        last_number = block[-1][0]
        if is_cut([line for _, line in block[-_SAMPLE_LINES:]], outline.width):
            raise ValueError(f"line {last_number} is cut short inside its last number")
        keys, values = _parse_block(block, outline.width, unicode_errors)
        rows.add(keys, values if outline.width == outline.size else _word_plus_context(values, outline.size))

    declared = outline.declared_rows
    if declared is not None and not rows.is_full and rows.seen not in (declared, declared + 1):  # Stanford omits <unk>
        raise ValueError(
            f"the header promises {declared} vectors, but the file ends at line {last_number} with {rows.seen}"
        )


def format_lines(keys: Iterable[Token], vectors: np.ndarray) -> Iterator[bytes]:
    """GloVe text. Nine significant digits tell every float32 from its neighbours."""
    template = " %#.9g" * vectors.shape[1] + "\n"
    for key, vector in zip(keys, vectors, strict=True):
        yield (str(key) + template % tuple(vector.tolist())).encode()


def check_keys(tokens: Iterable[Token]) -> None:
    """Raise ValueError unless GloVe text with these keys would read back as it was written."""
    keys = spelled_out(tokens)
    for key in keys:
        if _UNUSUAL_IN_A_KEY.search(key) and not _fits_on_a_line(key):
            raise ValueError(f"GloVe text cannot hold the key {key!r} unambiguously; use Gensim's format")
    first_keys, rows = list(keys[:_SAMPLE_LINES]), LoadedVectors()
    with contextlib.suppress(ValueError):
        read_text(format_lines(first_keys, np.ones((len(first_keys), 2))), rows, "strict")
    if list(rows.key_to_index) != first_keys:
        raise ValueError(f"in GloVe text, keys such as {keys[0]!r} would be read as values; use Gensim's format")


def _fits_on_a_line(key: str) -> bool:
    if "\n" in key or key.startswith("\ufeff"):
        return False
    try:
        return parse_line(f"{key} 0.5\n".encode(), 1)[0] == key.encode()
    except ValueError:
        return False


def _numbered(file: Iterable[bytes]) -> Iterator[_Line]:
    """The lines that are not blank."""
    for number, line in enumerate(file, 1):
        if number == 1:
            line = line.removeprefix(codecs.BOM_UTF8)
        if line and not line.isspace():
            yield number, line


def _infer_outline(sample: list[_Line]) -> _Outline:
    if not sample:
        raise ValueError("the file is empty")
    first_number, first = sample[0]
    if len(sample) == 1 and re.search(rb"\d ?\r\S", first):
        raise ValueError("line 1 has carriage returns in place of newlines; save the file with LF or CRLF endings")
    header = parse_header(first)
    body = [line for _, line in (sample[1:] if header else sample)]
    # Part of a key may look like a number, so no single line tells the width.
    width = statistics.mode([count_values(line) for line in body] or [0])

    if header:
        declared_rows, size = header
        is_first_vector = width == 1 and size != 1
        if size and not is_first_vector:
            has_both_sides = width == 2 * size + 2
            return _Outline(width if has_both_sides else size, size, 1, declared_rows)
    if not width:
        raise ValueError(f"line {first_number} is not a key and numbers with spaces or tabs between: {first[:60]!r}")
    header_lines = 1 if _numbers_the_columns(first, width) else 0
    _check_separation(sample[header_lines:], width)
    return _Outline(width, width, header_lines)


def _numbers_the_columns(line: bytes, width: int) -> bool:
    """Whether `line` is the 0, 1, 2, ... that pandas writes above a table."""
    fields = line.split()
    has_no_key = len(fields) == width
    is_numbering = fields[-width:] == [b"%d" % column for column in range(width)]
    return is_numbering and (has_no_key or width >= _MIN_NUMBERED_COLUMNS)


def _check_separation(sample: list[_Line], width: int) -> None:
    """With no header to give the width, refuse keys that all seem to have taken in a value, an indent or quotes."""
    keys = []
    for _, line in sample:
        with contextlib.suppress(ValueError):  # reported later, with its line
            keys.append(parse_line(line, width)[0])
    if not keys:
        return
    hold_values = all(_KEY_WITH_A_VALUE.search(key) for key in keys)
    are_decimals = all(re.fullmatch(_DECIMAL, key) for key in keys)
    are_values = are_decimals and any(key.startswith((b"-", b"0.")) for key in keys)  # unlike codes, such as 250.01
    are_indented = all(key[:1].isspace() and key.strip() for key in keys)
    are_quoted = all(re.fullmatch(rb'".+"', key) for key in keys)
    are_missing = not any(keys)
    if hold_values or are_values or are_indented or are_quoted or are_missing:
        raise ValueError(
            f"the keys would be like {keys[0][:60]!r}. Start each line with a bare key and then a space or a tab; "
            f"or, if such keys are meant, add a first line with the number of vectors and their size, {width}"
        )


def _parse_block(block: list[_Line], width: int, unicode_errors: str) -> tuple[list[str], np.ndarray]:
    with contextlib.suppress(ValueError):
        return _parse_regular_block([line for _, line in block], width, unicode_errors)
    keys, vectors = [], []
    for number, line in block:
        try:
            key, vector = parse_line(line, width)
        except ValueError as error:
            raise ValueError(f"line {number} should be a key and {width} numbers, but {error}") from None
        try:
            keys.append(decode_key(key, unicode_errors))
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None
        vectors.append(vector)
    return keys, np.array(vectors)


def _parse_regular_block(lines: list[bytes], width: int, unicode_errors: str) -> tuple[list[str], np.ndarray]:
    """The fast way, for lines with the same single separators. For any others, it raises ValueError."""
    if width > len(lines[0]):
        raise ValueError
    after_key = b"\t" if has_tab(lines[0]) else b" "
    keys, _, values = zip(*(line.rstrip().partition(after_key) for line in lines), strict=True)
    all_keys = b"\n".join(keys) + b"\n"
    if b"\t" in all_keys or b" \n" in all_keys:
        raise ValueError
    fields = pyarrow.compute.split_pattern(pyarrow.array(values), "\t" if b"\t" in values[0] else " ")
    numbers = fields.cast(pyarrow.list_(pyarrow.float32(), width))
    vectors = numbers.flatten().to_numpy().reshape(len(lines), width)
    if not np.isfinite(vectors).all():
        raise ValueError
    return [key.decode("utf-8", unicode_errors) for key in keys], vectors


def _word_plus_context(values: np.ndarray, size: int) -> np.ndarray:
    """Stanford's -model 0 writes the word vector, its bias, the context vector and its bias."""
    with np.errstate(over="ignore"):
        vectors = values[:, :size] + values[:, size + 1 : -1]
    if not np.isfinite(vectors).all():
        raise ValueError("a word and a context vector add up to more than float32 holds")
    return vectors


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

"""Vectors as text, a line for each: GloVe's, and word2vec's, which adds a header."""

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
from .lines import count_values, has_tab, is_cut, parse_line
from .recognition import parse_header
from .rows import Rows, decode_key

_SAMPLE_LINES = 100
_DECIMAL = rb"-?\d*\.\d+(e[-+]?\d+)?"
_KEY_WITH_A_VALUE = re.compile(rb"(\s|[,;|:]|\xc2\xa0)" + _DECIMAL + rb"[,;|]?$")
_UNUSUAL_IN_A_KEY = re.compile(r"[\s\ufeff]")
_MIN_NUMBERED_COLUMNS = 5  # a real vector may be 0 1 2

_Line = tuple[int, bytes]  # its number, and its text with the line ending


class _Layout(NamedTuple):
    """What the first lines show about all of them."""

    width: int  # of the values on a line
    size: int  # of a vector
    header_lines: int = 0
    declared_rows: int | None = None


def read_text(file: Iterable[bytes], rows: Rows, unicode_errors: str) -> None:
    """Add the file's vectors to `rows`."""
    lines = _numbered(file)
    sample = list(itertools.islice(lines, _SAMPLE_LINES))
    layout = _infer_layout(sample)
    lines = itertools.chain(sample[layout.header_lines :], lines)
    last_number = sample[0][0]
    for wanted in rows.block_sizes():
        block = list(itertools.islice(lines, wanted))
        if not block:
            break
        last_number = block[-1][0]
        if is_cut([line for _, line in block[-_SAMPLE_LINES:]], layout.width):
            raise ValueError(f"line {last_number} is cut short inside its last number")
        keys, values = _parse_block(block, layout.width, unicode_errors)
        rows.add(keys, values if layout.width == layout.size else _word_plus_context(values, layout.size))

    declared = layout.declared_rows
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
    first_keys, rows = list(keys[:_SAMPLE_LINES]), Rows()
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


def _infer_layout(sample: list[_Line]) -> _Layout:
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
            return _Layout(width if has_both_sides else size, size, 1, declared_rows)
    if not width:
        raise ValueError(f"line {first_number} is not a key and numbers with spaces or tabs between: {first[:60]!r}")
    header_lines = 1 if _numbers_the_columns(first, width) else 0
    _check_separation(sample[header_lines:], width)
    return _Layout(width, width, header_lines)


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

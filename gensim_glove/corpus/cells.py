"""The cells of a column, each a document: in batches, in Arrow's memory, and as chunks."""

import ast
import contextlib
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..settings import ReadingSettings
from . import blocks
from .chunk import DOCUMENT_END, SPACE, Chunk, byte_kinds, tokenize
from .integers import number_integers
from .raw import split_texts

#: Texts or token lists, of which some may be missing.
type Cells = pa.Array | list[Any]

BATCH_ROWS = 4096  # taken at a time where their size is not known beforehand

_NAMES_SHOWN = 30
_SEPARATORS = byte_kinds({0xFF: SPACE, 0xFE: DOCUMENT_END})  # bytes that UTF-8 lacks
_ITEM = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+)"""
_WRITTEN_LIST = rf"^\[\s*(?:{_ITEM}(?:,\s*{_ITEM})*)?\s*\]$"
_LIKE_A_LIST = rf"^\[\s*(?:(?:{_ITEM}|\.\.\.)[,\s]*)*\]$"  # NumPy leaves out commas, and the middle of a long one


def batch_bytes() -> int:
    """About how large a batch should be."""
    return blocks.BLOCK_BYTES


def check_column(column: str | None, names: Sequence[Any], table: str) -> str:
    """`column`, if exactly one of the table's has that name; else ValueError."""
    names = list(names)
    if column is not None and names.count(column) == 1:
        return column
    shown = ", ".join(f"{name!r:.40}" for name in names[:_NAMES_SHOWN]) + (", ..." if names[_NAMES_SHOWN:] else "")
    if column is None:
        raise ValueError(
            f"{table} is a table with the columns [{shown}]; name the one that holds the text or the tokens with "
            "column= (--column on the command line), or if it is plain text, end its name with .txt"
        )
    if column in names:
        raise ValueError(f"{table} has several columns called {column!r}; rename all but one")
    raise ValueError(
        f"{table} has no column {column!r}, only [{shown}]; choose one of those, "
        "or if it is not a table, let column be None"
    )


def is_missing(cell: Any) -> bool:
    """Whether it is None, an empty string, or one of the ways in which NumPy and pandas say None."""
    if isinstance(cell, str):
        return not cell
    return cell is None or (isinstance(cell, float) and cell != cell) or type(cell).__name__ == "NAType"


def without_missing(cells: Cells) -> Cells:
    """Arrow's cells come back as large strings or large lists."""
    if isinstance(cells, list):
        return [cell for cell in cells if not is_missing(cell)]
    if cells.null_count == len(cells):  # of whatever type a writer gave a column that it found empty
        return []
    cells = _plain(cells)
    if cells.null_count:
        cells = cells.drop_null()
    if pa.types.is_large_string(cells.type) and not pc.min(lengths := pc.binary_length(cells)).as_py():
        cells = cells.filter(pc.greater(lengths, 0))
    return cells


def in_batches(arrays: Iterable[pa.Array]) -> Iterator[pa.Array]:
    """Arrays of one type, cut and joined to about `batch_bytes`."""
    held: list[pa.Array] = []
    size = 0
    for array in arrays:
        if array.null_count == len(array):
            yield array
            continue
        for piece in _halved(_plain(array)):
            if held and size + piece.nbytes > batch_bytes():
                yield pa.concat_arrays(held)
                held, size = [], 0
            held.append(piece)
            size += piece.nbytes
    if held:
        yield pa.concat_arrays(held)


def with_lists_read(cells: Cells) -> Cells:
    """CSV has no lists, so pandas writes `['a', 'b']`. If most cells are like that, they become lists again."""
    first = cells[0] if isinstance(cells, list) else cells[:1].to_pylist()[0]
    if not (isinstance(first, str) and first.startswith("[")):
        return cells
    try:
        texts = pa.array(cells, pa.large_string())
    except (pa.ArrowException, UnicodeError):
        return cells
    if pc.mean(pc.match_substring_regex(texts, _LIKE_A_LIST)).as_py() <= 0.5:
        return cells
    if len(odd := texts.filter(pc.invert(pc.match_substring_regex(texts, _WRITTEN_LIST)))):
        raise _not_a_list(odd[0].as_py())
    return list(map(_read_list, texts.to_pylist()))


def split_strings(texts: pa.Array | list[str], settings: ReadingSettings) -> Chunk:
    """The chunk of texts, none of which is missing, by the built-in rules."""
    if isinstance(texts, list):
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        texts = pa.array(encoded, pa.large_binary())
    return split_texts(*_bytes_and_offsets(texts), settings)


def number_lists(lists: pa.Array) -> Chunk:
    """The chunk of lists of strings or integers. Missing tokens and empty lists are left out."""
    tokens, rows = lists.flatten(), pc.list_parent_indices(lists)
    if tokens.null_count:
        tokens, rows = tokens.drop_null(), rows.filter(tokens.is_valid())
    lengths = np.bincount(rows.to_numpy())
    ends = lengths[lengths > 0].cumsum()
    if pa.types.is_integer(tokens.type) or not len(tokens):
        return number_integers(tokens.to_numpy() if len(tokens) else np.empty(0, np.int64), ends)

    # An underscore goes before each token, so that empty ones survive.
    between, end, nothing = (pa.scalar(value, pa.large_binary()) for value in (b"\xff_", b"\xfe", b""))
    documents = pa.LargeListArray.from_arrays(np.concatenate([[0], ends]), tokens.cast(pa.large_binary()))
    joined = pc.binary_join_element_wise(between, pc.binary_join(documents, between), end, nothing)
    text, offsets = _bytes_and_offsets(joined)
    return tokenize(text[: offsets[-1]].data.toreadonly(), _SEPARATORS, prefix=1)


def _plain(cells: pa.Array) -> pa.Array:
    """Of the many types in which Arrow has strings and lists, the ones that this module works with."""
    if _is_string(cells.type):
        if pa.types.is_dictionary(cells.type):
            return cells.dictionary.cast(pa.large_string()).take(cells.indices)
        return cells.cast(pa.large_string())
    if pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type) or pa.types.is_fixed_size_list(cells.type):
        token = cells.type.value_type
        if pa.types.is_integer(token):
            return cells.cast(pa.large_list(token))
        if _is_string(token) or pa.types.is_null(token):
            return cells.cast(pa.large_list(pa.large_string()))
    raise TypeError(
        f"the column holds {str(cells.type)[:60]}; choose one that holds text, or lists of strings or of integers"
    )


def _is_string(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _halved(array: pa.Array) -> Iterator[pa.Array]:
    if array.nbytes > batch_bytes() and len(array) > 1:
        yield from _halved(array[: len(array) // 2])
        yield from _halved(array[len(array) // 2 :])
    elif array.nbytes > blocks.MAX_ROW_BYTES:
        raise ValueError(f"a cell has over {blocks.MAX_ROW_BYTES:,} bytes; divide it into shorter documents")
    else:
        yield array


def _read_list(text: str) -> Any:
    with contextlib.suppress(ValueError):  # JSON writes an emoji as two escapes, which Python would leave apart
        return json.loads(text)
    try:
        return ast.literal_eval(text)
    except (SyntaxError, ValueError):
        raise _not_a_list(text) from None


def _not_a_list(text: str) -> ValueError:
    return ValueError(
        f"the column holds lists written as text, but {text[:40]!r} is no list of strings or integers as Python or "
        "JSON writes one; save the table as Parquet or JSON Lines"
    )


def _bytes_and_offsets(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    _, offsets, data = texts.buffers()
    return np.frombuffer(data or b"", np.uint8), np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)

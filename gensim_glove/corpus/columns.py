"""The cells of a column, each a document: in batches, in Arrow's memory, and as chunks."""

import ast
import contextlib
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..settings import Settings
from . import blocks
from .chunk import DOCUMENT_END, SPACE, Chunk, byte_kinds, tokenize
from .lists import number_integers
from .raw import split_texts

#: Texts or token lists, of which some may be missing.
type Entries = pa.Array | list[Any]

#: A name; or, in a table that has none, a position.
type ColumnName = str | int

BATCH_ROWS = 4096  # taken at a time where their size is not known beforehand

_NAMES_SHOWN = 30  # in a message
_LIST_SEPARATORS = byte_kinds({0xFF: SPACE, 0xFE: DOCUMENT_END})  # bytes that UTF-8 lacks
_TEXT_TYPES = pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.null()
CELLS_TO_TRY = 40  # a sample that shows what kind of thing a column holds
_ITEM = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?[\d.]++L?|nan|NA|None|null)"""

# A collection as Python, NumPy, JSON or R prints one. NumPy leaves out commas, and the middle of a long array.
_COLLECTION = re.compile(
    rf"(?:c|list|array|set|frozenset)?[\[({{]++\s*+(?:(?:{_ITEM}|np\.\w+\({_ITEM}\)|dtype=\S+(?=\)))[,\s\]]*+)*+[\])}}]*+"
)


def check_column[C: ColumnName](column: C | None, names: Sequence[Any], table: str) -> C:
    """`column`, if exactly one of the table's has that name; else ValueError."""
    names = list(names)
    if column is not None and names.count(column) == 1:
        return column
    shown = ", ".join(f"{name!r:.40}" for name in names[:_NAMES_SHOWN]) + (", ..." if names[_NAMES_SHOWN:] else "")
    if column is None:
        raise ValueError(
            f"{table} is a table with the columns [{shown}]; name the one that holds the text or the tokens with "
            "column= (--column on the command line), by its position from 0 if there is no header. If it is plain "
            "text, end its name with .txt. If each row is a basket, pass the rows as the corpus: "
            "[list(filter(None, row)) for row in csv.reader(file)]"
        )
    if column in names:
        raise ValueError(f"{table} has several columns called {column!r}; rename all but one")
    raise ValueError(
        f"{table} has no column {column!r}, only [{shown}]; choose one of those, or a position from 0 if the file has "
        "no header; or if it is not a table, let column be None"
    )


def is_missing(cell: Any) -> bool:
    """Whether it is None, an empty string, or one of the ways in which NumPy and pandas say None."""
    if isinstance(cell, str):
        return not cell
    return cell is None or (isinstance(cell, float | np.floating) and cell != cell) or type(cell).__name__ == "NAType"


def without_missing(cells: Entries) -> Entries:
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


def with_missing_empty(cells: Entries) -> Entries:
    """Like `without_missing`, but each cell keeps its place."""
    if isinstance(cells, list):
        kinds = set(map(type, cells))
        empty: Any = "" if str in kinds else []
        return cells if kinds in ({str}, {list}) else [empty if is_missing(cell) else cell for cell in cells]
    if cells.null_count == len(cells):
        return [""] * len(cells)
    return cells.fill_null("") if pa.types.is_large_string((cells := _plain(cells)).type) else cells


def rebatched(arrays: Iterable[pa.Array]) -> Iterator[pa.Array]:
    """Arrays, cut and joined to about a block. Those with nothing but missing cells may be of any type."""
    for are_missing, run in itertools.groupby(arrays, lambda array: array.null_count == len(array)):
        if are_missing:
            yield from run
        else:
            pieces = (piece for array in run for piece in _halved(_plain(array)))
            yield from map(pa.concat_arrays, blocks.in_batches(pieces, lambda piece: piece.nbytes))


def with_lists_read(cells: Entries) -> Entries:
    """CSV has no lists, so pandas writes `['a', 'b']`. If many cells are like that, all must be, and become lists."""
    some = [cell for cell in _some(cells) if not is_missing(cell)]
    if 4 * sum(map(_is_collection, some)) <= len(some):
        return cells
    return [_read_list(cell or "[]") if isinstance(cell, str) else cell for cell in as_list(cells)]


def are_passages(cells: list[Any]) -> bool:
    """Whether they are lists whose strings mostly have several words, and so are not tokens."""
    lengths = [len(string.split()) for cell in cells for string in _strings_in(cell)]
    return sum(lengths) > 1.5 * len(lengths)


def with_passages_joined(cells: Entries) -> Entries:
    """For `tokenize`: lists of passages become texts."""
    return ["\n".join(_strings_in(cell)) or cell for cell in as_list(cells)] if are_passages(_some(cells)) else cells


def _strings_in(cell: Any) -> list[str]:
    return [item for item in cell if isinstance(item, str)] if isinstance(cell, list | tuple | np.ndarray) else []


def _some(cells: Entries) -> list[Any]:
    return as_list(cells[:: len(cells) // CELLS_TO_TRY + 1])


def as_list(cells: Entries) -> list[Any]:
    """As Python's values."""
    return cells if isinstance(cells, list) else list(cells.to_pylist())


def split_strings(texts: pa.Array | list[str], settings: Settings, keeps_empty: bool) -> Chunk:
    """The chunk of texts, none of which is missing, by the built-in rules."""
    if isinstance(texts, list):
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]  # `pa.array` would import pandas
        offsets = np.cumsum([0, *map(len, encoded)])
        return split_texts(np.frombuffer(b"".join(encoded), np.uint8), offsets, settings, keeps_empty)
    return split_texts(*_bytes_and_offsets(texts), settings, keeps_empty)


def number_lists(lists: pa.Array, keeps_empty: bool) -> Chunk:
    """The chunk of lists of strings or integers. Missing tokens are left out."""
    tokens, rows = lists.flatten(), pc.list_parent_indices(lists)
    if tokens.null_count:
        tokens, rows = tokens.drop_null(), rows.filter(tokens.is_valid())
    lengths = np.bincount(rows.to_numpy(), minlength=len(lists))
    ends = lengths[keeps_empty | (lengths > 0)].cumsum()
    if pa.types.is_integer(tokens.type) or not len(tokens):
        return number_integers(tokens.to_numpy() if len(tokens) else np.empty(0, np.int64), ends)

    # An underscore goes before each token, so that empty ones survive.
    before, end, nothing = (pa.scalar(value, pa.large_binary()) for value in (b"\xff_", b"\xfe", b""))
    marked = pc.binary_join_element_wise(before, tokens.cast(pa.large_binary()), nothing)
    documents = pc.binary_join(pa.LargeListArray.from_arrays(np.concatenate([[0], ends]), marked), nothing)
    joined = pc.binary_join_element_wise(documents, end, nothing)
    text, offsets = _bytes_and_offsets(joined)
    return tokenize(text[: offsets[-1]].data.toreadonly(), _LIST_SEPARATORS, prefix=1)


def _plain(cells: pa.Array) -> pa.Array:
    """Of the many types in which Arrow has strings and lists, the ones that this module works with."""
    if not (pa.types.is_nested(cells.type) and hasattr(cells.type, "value_type")):
        return _plain_tokens(cells, is_in_list=False)
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
    offsets, tokens = np.append(0, lengths.cumsum(dtype=np.int64)), _plain_tokens(cells.flatten(), is_in_list=True)
    return pa.LargeListArray.from_arrays(offsets, tokens, mask=cells.is_null())


def _plain_tokens(values: pa.Array, is_in_list: bool) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        return _plain_tokens(values.dictionary, is_in_list).take(values.indices)
    if is_in_list and pa.types.is_integer(values.type):
        return values
    if values.type in _TEXT_TYPES:
        return values.cast(pa.large_string())
    raise TypeError(
        f"the column holds {'lists of ' * is_in_list}{str(values.type)[:60]}; "
        "choose one that holds text, or lists of strings or of integers"
    )


def _halved(array: pa.Array) -> Iterator[pa.Array]:
    if array.nbytes > blocks.BLOCK_BYTES and len(array) > 1:
        yield from _halved(array[: len(array) // 2])
        yield from _halved(array[len(array) // 2 :])
    elif array.nbytes > blocks.MAX_ROW_BYTES:
        raise ValueError(f"a cell has over {blocks.MAX_ROW_BYTES:,} bytes; divide it into shorter documents")
    else:
        yield array


def _is_collection(cell: Any) -> bool:
    """One bare number in brackets, such as (2019), is as likely to be prose."""
    is_like = isinstance(cell, str) and cell[-1] in "])}" and _COLLECTION.fullmatch(cell)
    return bool(is_like) and not re.fullmatch(r"\(\d*\)", cell)


def _read_list(text: str) -> Any:
    with contextlib.suppress(ValueError):  # JSON writes an emoji as two escapes, which Python would leave apart
        if isinstance(value := json.loads(text), list):
            return value
    with contextlib.suppress(SyntaxError, ValueError, TypeError):
        value = ast.literal_eval(text)
        has_commas = len(re.findall(_ITEM, text)) == len(value)  # Python would join NumPy's ['a' 'b'] into one
        if isinstance(value, list | tuple | set) and has_commas:
            return value
    raise ValueError(
        f"the column holds lists written as text, but {text[:40]!r} is no list of strings or integers as Python or "
        "JSON writes one; save the table as Parquet or JSON Lines"
    )


def _bytes_and_offsets(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    _, offsets, data = texts.buffers()
    return np.frombuffer(data or b"", np.uint8), np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)

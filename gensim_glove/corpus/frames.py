"""Tables, rows and strings that Python holds -> batches of cells.

pandas, Polars and Hugging Face's datasets are known by what they can do, so none of them is imported.
"""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from operator import length_hint
from typing import Any

import numpy as np
import pyarrow as pa

from ..settings import Settings
from .bags import is_bag
from .blocks import in_batches
from .columns import BATCH_ROWS, CELLS_TO_TRY, ColumnName, Entries, are_passages, check_column, is_missing, rebatched


def read_column(table: Any, column: ColumnName) -> Iterator[Entries]:
    """The cells of a table, of a mapping from names to columns, or of an iterable of rows or of tables."""
    if isinstance(table, str | bytes | os.PathLike):
        raise TypeError(f"got the text or path {str(table)[:40]!r}; pass a file as corpus_file=")
    if isinstance(table, Mapping) and all(hasattr(split, "column_names") for split in table.values()):
        raise TypeError(f"got a dataset with the splits {list(table)}; pass one of them")
    if isinstance(table, Mapping):
        return cells_of(table[check_column(column, list(table), "the mapping")])

    if hasattr(table, "with_format"):  # Hugging Face's
        has_transform = getattr(table, "format", {}).get("type") == "custom"
        if has_transform or table.column_names is None:
            return _from_rows(table, column)
        alone = table.select_columns([check_column(column, table.column_names, "the dataset")])
        return _from_arrow(batch[column] for batch in alone.with_format("arrow").iter(BATCH_ROWS))
    if hasattr(table, "collect_batches"):  # Polars' lazy frames
        alone = table.select(check_column(column, table.collect_schema().names(), "the table"))
        return _from_arrow(pa.chunked_array(batch[column]) for batch in alone.collect_batches())
    if hasattr(table, "scanner"):  # Arrow's datasets
        table = table.scanner(columns=[check_column(column, table.schema.names, "the dataset")]).to_reader()
    if hasattr(table, "fetch_arrow_reader"):  # DuckDB's relations
        table = pa.RecordBatchReader.from_stream(table)
    if isinstance(table, pa.RecordBatchReader):
        check_column(column, table.schema.names, "the table")
        return _from_arrow(batch[column] for batch in table)
    if hasattr(table, "columns"):
        names = table.column_names if hasattr(table, "column_names") else table.columns
        return cells_of(table[check_column(column, names, "the table")])
    firsts, rows = peeked(table, 1)
    if firsts and hasattr(firsts[0], "columns") and not hasattr(firsts[0], "_asdict"):  # as read_csv(chunksize=) yields
        return (cells for part in rows for cells in read_column(part, column))
    return _from_rows(rows, column)


def cells_in(corpus: Any, settings: Settings) -> tuple[Iterator[Entries] | None, Any]:
    """The cells of `corpus` if it has text to split or is a table's column; and the corpus, as before this looked."""
    is_special = any(hasattr(corpus, name) for name in ("get_texts", "id2word", "collect_batches", "columns"))
    is_matrix = getattr(corpus, "ndim", 1) != 1
    if is_special or is_matrix or isinstance(corpus, str | bytes | Mapping) or not isinstance(corpus, Iterable):
        return None, corpus
    is_column, in_arrow = hasattr(corpus, "dtype") or hasattr(corpus, "type"), is_arrow(corpus)
    firsts, documents = peeked(corpus, CELLS_TO_TRY if settings.tokenize else 1)
    firsts = [first.as_py() if isinstance(first, pa.Scalar) else first for first in firsts]
    if firsts and isinstance(firsts[0], str):
        has_cells = settings.lowercase or bool(settings.tokenize)
        documents = documents if has_cells else itertools.chain(firsts, documents)  # for the error to show
    else:
        is_list = bool(firsts) and isinstance(firsts[0], list | np.ndarray) and not is_bag(firsts[0])
        has_cells = in_arrow or (is_list and is_column) or (bool(settings.tokenize) and are_passages(firsts))
    return cells_of(corpus if in_arrow else documents) if has_cells else None, documents


def peeked(items: Iterable[Any], number: int) -> tuple[list[Any], Iterator[Any]]:
    """So many of the first that are neither missing nor empty lists; and all of them."""
    rest, seen, found = iter(items), [], []
    for item in rest:
        seen.append(item.copy() if type(item) in (list, dict, np.ndarray) else item)  # in case one is refilled
        if not (is_missing(item) or (isinstance(item, list | tuple | np.ndarray) and not len(item))):
            found.append(seen[-1])
        if len(found) == number or isinstance(item, Iterator):
            break
    return found, itertools.chain(seen, rest)


def is_arrow(column: Any) -> bool:
    """Whether its cells are in Arrow's memory already. pandas offers to convert any, but all at once."""
    if isinstance(getattr(column, "dtype", None), np.dtype):
        return False
    return hasattr(column, "__arrow_c_stream__") or isinstance(column, pa.Array)


def cells_of(column: Any) -> Iterator[Entries]:
    """The cells of one column, or of any iterable."""
    if isinstance(column, str):
        raise TypeError("got a single row; pass a list of rows")
    if is_arrow(column):
        return _from_arrow([column if isinstance(column, pa.Array) else pa.chunked_array(column)])
    return _from_python(column)


def _from_arrow(columns: Iterable[pa.Array | pa.ChunkedArray]) -> Iterator[Entries]:
    arrays = (array for column in columns for array in getattr(column, "chunks", [column]))
    return rebatched(
        array[start : start + BATCH_ROWS] for array in arrays for start in range(0, len(array), BATCH_ROWS)
    )


def _from_python(cells: Iterable[Any]) -> Iterator[Entries]:
    if not isinstance(cells, list):  # a generator may refill one list
        cells = (list(cell) if isinstance(cell, (list, Iterator)) else cell for cell in cells)
    return in_batches(cells, length_hint)


def _from_rows(rows: Iterable[Any], column: ColumnName) -> Iterator[Entries]:
    return _from_python(_picked(rows, column))


def _picked(rows: Iterable[Any], column: ColumnName) -> Iterator[Any]:
    """A row may leave out what is missing, but one of the first must have the column."""
    names: dict[Any, None] = {}
    for number, row in enumerate(rows):
        fields = row if type(row) is dict else _as_mapping(number, row)
        if column not in names:
            names |= dict.fromkeys(fields)
            if number == BATCH_ROWS:
                break
        yield fields.get(column)
    if names:
        check_column(column, list(names), "the corpus")


def _as_mapping(number: int, row: Any) -> Mapping[Any, Any]:
    if hasattr(row, "_asdict"):
        return dict(row._asdict())
    if hasattr(row, "keys"):
        return dict(row)
    raise TypeError(
        f"column= picks from rows with named fields, but row {number} is {row!r:.40}; "
        "for token lists or strings, let column be None"
    )

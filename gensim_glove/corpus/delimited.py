"""CSV and TSV. The text is cut between rows here, so that Arrow can parse blocks of any size on several threads."""

import csv
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from .._runtime.compiling import compiled
from .blocks import BOM, CR, LF, Block, after_last_line

_DELIMITERS = ",\t;|"
_QUOTE = ord('"')
_HEADER_BYTES = 10**5
_ROWS_TO_SEARCH = 10  # spreadsheets put titles above the header


class Header(NamedTuple):
    """The row that names the columns."""

    names: list[str]
    delimiter: str
    end: int  # of its bytes

    def after_last_row(self, block: Block) -> int:
        """A cut that no quoted cell spans."""
        quotes = _Quotes(*_follow_quotes(np.frombuffer(block.text, np.uint8), ord(self.delimiter)))
        return after_last_line(block) if quotes.is_stray else quotes.rows_end

    def parse(self, block: Block, column: str) -> pa.Array:
        """One column of a block of whole rows."""
        text, misfits = block.checked(), []
        quotes = _Quotes(*_follow_quotes(text, ord(self.delimiter)))
        is_quoted = quotes.rows_end == len(text)
        if not is_quoted and self.delimiter != "\t":  # much TSV has no quoting, so its quotes are only text
            raise ValueError(
                f"{block.place(quotes.rows_end)}: a cell starts with a quote but does not end with one; "
                'close it, and double any quotes inside it ("")'
            )

        def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
            if row.text.strip(f' \t"{self.delimiter}'):
                misfits.append(row)
            return "error" if misfits else "skip"

        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(text if len(text) else b"\n"),
                pyarrow.csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=self.names),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter,
                    quote_char='"' if is_quoted else False,
                    newlines_in_values=True,
                    invalid_row_handler=skip_if_blank,
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False, include_columns=[column], column_types={column: pa.large_string()}
                ),
            )
        except pa.ArrowInvalid as error:
            if not misfits:
                raise ValueError(f"{block.part.name} cannot be read as a table ({error})") from None
            raise _misfit(block, misfits[0]) from None
        return table[column].combine_chunks()


def find_header(first: Block, column: str | None) -> Header:
    """The earliest row that has `column`, under the delimiter that gives it most cells; failing that, the widest."""
    first.checked()
    head = bytes(first.text[:_HEADER_BYTES])
    delimiters = sorted(_DELIMITERS, key=lambda each: each != "\t") if first.part.extension == ".tsv" else _DELIMITERS
    rows = [row for delimiter in delimiters for row in _first_rows(head, delimiter)]
    if fitting := [row for row in rows if column in row.names]:
        return min(fitting, key=lambda row: (row.end, -len(row.names)))
    return min(rows, key=lambda row: (not any(row.names), row.end, -len(row.names)), default=Header([], ",", 0))


def _first_rows(head: bytes, delimiter: str) -> Iterator[Header]:
    lines = head.splitlines(keepends=True)
    reader = csv.reader((line.decode(errors="ignore").lstrip(BOM) for line in lines), delimiter=delimiter)
    for cells in itertools.islice(reader, _ROWS_TO_SEARCH):
        yield Header([cell.strip() for cell in cells], delimiter, sum(map(len, lines[: reader.line_num])))


def _misfit(block: Block, row: pyarrow.csv.InvalidRow) -> ValueError:
    lines = (b"\n" + block.text + b"\n").replace(b"\r", b"\n")
    offset = lines.find(f"\n{row.text}\n".replace("\r", "\n").encode())
    return ValueError(
        f"{block.place(max(offset, 0))}: the header has {row.expected_columns} columns, but this row has "
        f"{row.actual_columns}: {row.text[:60]!r}; quote cells that hold the delimiter, and remove what is not a row"
    )


class _Quotes(NamedTuple):
    rows_end: int  # of the last whole row, before any stray quote
    is_stray: bool  # whether a cell goes on after its closing quote


@compiled
def _follow_quotes(text: np.ndarray, delimiter: int) -> tuple[int, bool]:
    """As for Arrow, a quote opens only at the start of a cell, and two inside a quoted cell stand for one."""
    rows_end, is_open, may_open, was_closed = 0, False, True, False
    for at in range(len(text)):
        byte = text[at]
        if is_open:
            is_open, may_open, was_closed = byte != _QUOTE, True, True
        elif byte == _QUOTE and may_open:
            is_open = True
        elif byte in (LF, CR):
            rows_end, may_open, was_closed = at + 1, True, False
        elif was_closed and byte != delimiter:
            return rows_end, True
        else:
            may_open, was_closed = byte == delimiter, False
    return rows_end, False

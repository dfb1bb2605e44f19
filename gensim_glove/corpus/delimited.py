"""The one reader of delimited text, for corpora and for test sets.

Arrow parses the cells. It takes a quote that does not close its cell in silence, and refuses ragged rows outright. So
the rows are first found here, checked, and made equally long; and each must then come back from Arrow.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.csv

from .._runtime.compiling import compiled
from .blocks import BOM, Block, after_last_line
from .columns import ColumnName, check_column

DELIMITERS = "\t;|,"  # where several fit, the first is meant: text itself seldom holds it

_QUOTE, _LF, _CR, _SPACE = b'"\n\r '
_FIRST_ROWS = 20  # that decide the delimiter
_FIRST_BYTES = 10**6  # in which those rows are sought

# What is known of a row. Cells of nothing but spaces are not `filled`.
_ROW = np.dtype([("end", "i8"), ("line_end", "i8"), ("cells", "i4"), ("filled", "i4"), ("lines", "i4")])

_ROWS_TO_SEARCH = 10  # spreadsheets put titles above the header


class RowError(ValueError):
    """A row that cannot be read. Its `args` are where its bytes start, and what is wrong with it."""


class Rows(NamedTuple):
    """The whole rows that some text starts with."""

    text: np.ndarray
    delimiter: str
    is_quoted: bool
    rows: np.ndarray  # of _ROW
    has_stray_quote: bool  # in the row after these: a cell goes on after its closing quote

    @classmethod
    def find(cls, text: np.ndarray, delimiter: str, is_quoted: bool = True) -> Self:
        """Without `is_quoted`, quotes are only text."""
        rows = np.empty(np.count_nonzero((text == _LF) | (text == _CR)), _ROW)
        found, has_stray_quote = _find_rows(text, ord(delimiter), is_quoted, rows)
        return cls(text, delimiter, is_quoted, rows[:found], has_stray_quote)

    @property
    def starts(self) -> np.ndarray:
        """Of each row's bytes, and of what follows the last."""
        return np.append(0, self.rows["line_end"])

    def columns(self, positions: Sequence[int] | None = None) -> list[pa.Array]:
        """Some or all, with a cell for each row. Short rows end in empty ones."""
        width = max(self.rows["cells"].max(initial=1), max(positions or [0]) + 1)
        names = [str(position) for position in (range(width) if positions is None else positions)]
        if not len(self.rows):
            return [pa.array([], pa.large_string()) for _ in names]
        text, missing = self.text[: self.starts[-1]], width - self.rows["cells"]
        if missing.any():
            text = np.insert(text, self.rows["end"].repeat(missing), ord(self.delimiter))
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(text), column_names=list(map(str, range(width)))),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                quote_char='"' if self.is_quoted else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, include_columns=names, column_types=dict.fromkeys(names, pa.large_string())
            ),
        )
        assert len(table) == len(self.rows)
        return [column.combine_chunks() for column in table.columns]

    def cells(self) -> list[list[str]]:
        """Each row's, up to the last that is filled, without the spaces around them."""
        columns = [column.to_pylist() for column in self.columns()]
        return [
            [cell.strip() for cell in row[:filled]] for *row, filled in zip(*columns, self.rows["filled"], strict=True)
        ]


class Shape(NamedTuple):
    """What the rows of a table look like."""

    delimiter: str
    least: int  # cells that a row must have
    most: int  # that it may fill
    is_ragged: bool = False  # whether other rows pass too, for the caller to judge

    def read(self, text: np.ndarray, is_whole: bool = True) -> Rows:
        """The rows, by the first way of quoting under which they all fit. Otherwise RowError.

        Python, R's `write.csv` and spreadsheets double a quote inside a cell. Spark and R's `write.table` put a
        backslash before it. Much TSV has no quoting at all.
        """
        rows = Rows.find(text, self.delimiter)
        if not (error := self._problem(rows, is_whole)):
            return rows
        doubled = re.sub(rb'(\\\\)|\\"', lambda found: found[1] or b'""', text.tobytes())
        if not self._problem(escaped := Rows.find(np.frombuffer(doubled, np.uint8), self.delimiter), is_whole):
            return escaped
        if self.delimiter != "\t":
            raise error
        if not (bare_error := self._problem(bare := Rows.find(text, "\t", is_quoted=False), is_whole)):
            return bare
        raise max(error, bare_error, key=lambda each: each.args[0])  # of the reading that got further

    def _fits(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray((rows["filled"] == 0) | ((rows["cells"] >= self.least) & (rows["filled"] <= self.most)))

    def _problem(self, found: Rows, is_whole: bool) -> RowError | None:
        rows, starts = found.rows, found.starts
        if not (self.is_ragged or (fits := self._fits(rows)).all()):
            row = fits.argmin()
            return RowError(
                starts[row],
                f"the table has {self.most} columns, but this row has {rows['cells'][row]}: "
                f"{found.text[starts[row] : rows['end'][row]][:60].tobytes().decode(errors='ignore')!r}; "
                "quote cells that hold the delimiter, and remove what is not a row",
            )
        if found.has_stray_quote or (is_whole and starts[-1] < len(found.text)):
            advice = 'close it, and double any quotes inside it ("")'
            return RowError(starts[-1], f"a cell starts with a quote but does not end with one; {advice}")

        # A quoted cell may span lines. But if each line of the text would be a row by itself, its quotes may be stray.
        spans = np.append(rows["lines"], np.count_nonzero(found.text[starts[-1] :] == _LF) - 1)
        if self.least > 1 and spans.max() > (1 if self.delimiter == "\t" else 2):
            lines = Rows.find(found.text, self.delimiter, is_quoted=False).rows
            if self._fits(lines).all() and np.count_nonzero(lines["filled"]) > np.count_nonzero(rows["filled"]):
                return RowError(
                    starts[spans.argmax()],
                    f"a quote opens a cell that takes in {spans.max()} lines, though each could be a row; "
                    'if it is only text, put its cell in quotes and double it ("")',
                )
        return None


def first_rows(text: bytes, delimiter: str) -> Rows:
    """For telling the delimiter and the header: a few rows, by the first way of quoting that gives them."""
    head = text[:_FIRST_BYTES] + b"\n"
    ways = [(head, True), (head.replace(b'\\"', b'""'), True), (head, False)][: 3 if delimiter == "\t" else 2]
    readings = [Rows.find(np.frombuffer(each, np.uint8), delimiter, is_quoted) for each, is_quoted in ways]
    found = max(readings, key=lambda each: len(each.rows) >= _FIRST_ROWS or each.starts[-1] == len(head))
    return found._replace(rows=found.rows[:_FIRST_ROWS])


def likeliest_shape(text: bytes, least: int, delimiters: str = DELIMITERS) -> Shape:
    """For a table whose header may be absent: the one that the most of its first rows have."""

    def usual(delimiter: str) -> tuple[int, int]:
        rows = first_rows(text, delimiter).rows
        widths, times = np.unique(rows["cells"][rows["filled"] >= least], return_counts=True)
        return (int(times.max()), int(widths[times.argmax()])) if len(times) else (0, least)

    delimiter = max(delimiters, key=lambda each: usual(each)[0])
    return Shape(delimiter, usual(delimiter)[1], usual(delimiter)[1])


@compiled
def _find_rows(text: np.ndarray, delimiter: int, is_quoted: bool, rows: np.ndarray) -> tuple[int, bool]:
    """As for Arrow, a quote opens only at the start of a cell, and two inside a quoted cell stand for one."""
    found, cells, filled, lines = 0, 1, 0, 1
    is_open, may_open, was_closed = False, is_quoted, False
    for at in range(len(text)):
        byte = text[at]
        if is_open:
            is_open, may_open, was_closed = byte != _QUOTE, True, True
            filled = cells if is_open and byte > _SPACE else filled
            lines += byte == _LF or (byte == _CR and at + 1 < len(text) and text[at + 1] != _LF)
        elif byte == _QUOTE and may_open:
            is_open, filled = True, cells if was_closed else filled
        elif byte == _LF and at and text[at - 1] == _CR:
            rows[found - 1].line_end = at + 1
        elif byte in (_LF, _CR):
            row = rows[found]
            row.end, row.line_end, row.cells, row.filled, row.lines = at, at + 1, cells, filled, lines
            found, cells, filled, lines, may_open, was_closed = found + 1, 1, 0, 1, is_quoted, False
        elif byte == delimiter:
            cells, may_open, was_closed = cells + 1, is_quoted, False
        elif was_closed:
            return found, True
        else:
            may_open, filled = False, cells if byte > _SPACE else filled
    return found, False


class Header(NamedTuple):
    """What the start of a file says of the rest."""

    shape: Shape
    position: int  # of the column
    end: int  # of the bytes that are no rows

    def after_last_row(self, block: Block) -> int:
        """A cut that no quoted cell spans."""
        try:
            return int(self.shape.read(block.array, is_whole=False).starts[-1])
        except RowError:  # which `parse` will report
            return after_last_line(block)

    def parse(self, block: Block) -> pa.Array:
        """The column, in a block of whole rows. As in pandas, blank lines are left out, but not empty cells."""
        try:
            found = self.shape.read(block.checked())
        except RowError as error:
            raise ValueError(f"{block.place(error.args[0])}: {error.args[1]}") from None
        has_cells = (found.rows["filled"] > 0) | (found.rows["cells"] > 1) | (found.text[found.starts[:-1]] == _QUOTE)
        return found.columns([self.position])[0].filter(has_cells)


class _Candidate(NamedTuple):
    names: list[str]
    delimiter: str
    number: int  # of the row
    end: int


def find_header(first: Block, column: ColumnName | None) -> Header:
    """The earliest row that names `column`, under the delimiter that gives it most cells. ValueError if none does."""
    text = first.checked().tobytes().removeprefix(BOM.encode())
    skipped, candidates = len(first.text) - len(text), []
    for delimiter in DELIMITERS if first.part.extension == ".tsv" else DELIMITERS[::-1]:
        found = first_rows(text, delimiter)
        rows = zip(found.cells()[:_ROWS_TO_SEARCH], found.starts[1:].tolist(), strict=False)
        candidates += [
            _Candidate(names, delimiter, n, min(end, len(text))) for n, (names, end) in enumerate(rows) if names
        ]
    candidates.sort(key=lambda row: (row.end, -len(row.names)))

    if str(column).isdecimal() and (position := int(str(column))) < (shape := likeliest_shape(text, position + 1)).most:
        names = next((row.names for row in candidates if row.delimiter == shape.delimiter), [])
        is_numbering = [name for name in names if name] == list(map(str, range(len(list(filter(None, names))))))
        if not is_numbering and any(len(row.names) > position for row in candidates):  # pandas writes 0, 1, 2
            return Header(shape, position, skipped)

    fitting = [row for row in candidates if str(column) in row.names] or candidates or [_Candidate([], ",", 0, 0)]
    names, delimiter, number, end = fitting[0]
    position = names.index(check_column(None if column is None else str(column), names, first.part.name))
    firsts = first_rows(text, delimiter).rows[number:]
    below, width = firsts[1:][firsts["filled"][1:] > 0], int(firsts["cells"][0])
    if len(below) and (below["cells"] == width + 1).all() and (below["filled"] > width).any():
        return Header(Shape(delimiter, width + 1, width + 1), position + 1, skipped + end)  # R does not name the first
    return Header(Shape(delimiter, len(names), width), position, skipped + end)

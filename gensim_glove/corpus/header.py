"""Where a column is in a delimited file, and where its rows begin."""

from typing import NamedTuple

import pyarrow as pa

from .blocks import BOM, Block, after_last_line
from .cells import Column, check_column
from .delimited import DELIMITERS, RowError, Shape, first_rows, likeliest_shape

_ROWS_TO_SEARCH = 10  # spreadsheets put titles above the header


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
        """The column, in a block of whole rows. Blank rows are left out."""
        try:
            found = self.shape.read(block.checked())
        except RowError as error:
            raise ValueError(f"{block.place(error.args[0])}: {error.args[1]}") from None
        return found.columns([self.position])[0].filter(found.rows["filled"] > 0)


class _Candidate(NamedTuple):
    names: list[str]
    delimiter: str
    number: int  # of the row
    end: int


def find_header(first: Block, column: Column | None) -> Header:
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

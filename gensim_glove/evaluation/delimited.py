"""The rows and columns of a test set, as an editor or a spreadsheet saved it."""

import re
from typing import IO, NamedTuple

import numpy as np

from ..corpus.delimited import DELIMITERS, RowError, likeliest_shape


class Row(NamedTuple):
    """One that is not blank."""

    number: int  # of its first line
    text: str  # of that line
    cells: list[str]  # up to the last that is filled

    def is_not(self, expected: str) -> ValueError:
        """The error for a row that should have been `expected`."""
        return ValueError(f"line {self.number} should be {expected}, got {self.text[:60]!r}")


class Column(NamedTuple):
    """The cells below a name, which is empty if the table has no header."""

    position: int  # from 1, as a spreadsheet's user counts
    name: str
    cells: list[str]

    def __str__(self) -> str:
        return f"{self.position} ({self.name})" if self.name else f"{self.position} (with {self.cells[0][:20]!r})"


def columns_of(header: list[str], rows: list[list[str]]) -> list[Column]:
    """The columns that are not empty."""
    return [
        Column(index + 1, header[index] if header else "", list(cells))
        for index, cells in enumerate(zip(*rows, strict=True))
        if any(cells)
    ]


def columns_called[C: Column](columns: list[C], chosen: str | int) -> list[C]:
    """The column at that position, or else those of that name."""
    placed = [column for column in columns if str(column.position) == str(chosen)]
    return placed or [column for column in columns if column.name.lower() == str(chosen).lower()]


def read_lines(file: IO[bytes]) -> list[str]:
    """Without their endings."""
    try:
        text = file.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it as UTF-8 (in Excel, as CSV UTF-8)") from None
    if "\0" in text:
        raise ValueError(f"line {text.count(chr(10), 0, text.index(chr(0))) + 1} has a NUL character; save it as UTF-8")
    return re.split(r"\r\n?|\n", re.sub(r"\Asep=.\s*?(?=[\r\n])", "", text))  # Excel may declare its delimiter


def without_comments(lines: list[str]) -> list[str]:
    """With blank lines in their place."""
    return ["" if line.startswith("#") else line for line in lines]


def split_rows(lines: list[str], least: int, may_use_spaces: bool) -> list[Row]:
    """By the delimiter that gives the most rows one number of cells, and at `least` so many. Titles are left out."""
    lines = [line if line.strip(" \t,;") else "" for line in lines]
    text = "\n".join(lines) + "\n"
    shape = likeliest_shape(text.encode(), least)
    filled = [line for line in lines if line.strip(f' "{DELIMITERS}')]
    if may_use_spaces and 2 * sum(line.count(shape.delimiter) >= least - 1 for line in filled) < len(filled):
        text, shape = "\n".join(" ".join(line.split()) for line in lines) + "\n", shape._replace(delimiter=" ")
    elif shape.delimiter != "\t":
        text = re.sub(rf'(?<=[{shape.delimiter}]) +(?=")|(?<=") +$', "", text, flags=re.M)
    content = text.encode()
    try:
        found = shape._replace(is_ragged=True).read(np.frombuffer(content, np.uint8))
    except RowError as error:
        raise ValueError(f"line {content.count(10, 0, error.args[0]) + 1}: {error.args[1]}") from None
    firsts = np.append(0, found.rows["lines"].cumsum()).tolist()
    rows = [Row(n + 1, lines[n], cells) for n, cells in zip(firsts, found.cells(), strict=False) if any(cells)]
    while len(rows) > 1 and _is_title(rows[0]):
        del rows[0]
    return rows


def _is_title(row: Row) -> bool:
    """One cell. If it ends in a decimal number, it is more likely an item whose delimiters are missing."""
    return len(list(filter(None, row.cells))) == 1 and not re.search(r"\s\d+[.,]\d+$", row.cells[-1])


def as_table(rows: list[Row], width: int, expected: str) -> list[list[str]]:
    """Rows of this width. Missing cells are empty, and others are an error."""
    for row in rows:
        if len(row.cells) > width:
            raise row.is_not(expected)
    return [row.cells + [""] * (width - len(row.cells)) for row in rows]

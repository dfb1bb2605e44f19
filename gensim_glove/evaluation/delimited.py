"""The lines, cells and columns of a test set, as an editor or a spreadsheet saved it."""

import csv
import re
from typing import NamedTuple

from ..formats.streams import Content

DELIMITERS = "\t;, "  # where several fit, the first is meant

# Blank, bare separators, a comment, or Excel's declaration of its delimiter.
_SKIPPED = re.compile(r'[\s,;"]*|#.*|sep=.\s*')


class Line(NamedTuple):
    """A line without its ending."""

    number: int
    text: str

    @property
    def is_skipped(self) -> bool:
        """Whether it is no part of the table."""
        return _SKIPPED.fullmatch(self.text) is not None

    def cells(self, delimiter: str) -> list[str]:
        """The fields, unquoted and trimmed."""
        text = " ".join(self.text.split()) if delimiter == " " else self.text
        try:
            fields = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise self.is_not(f"a row of a table ({error})") from None
        return [field.strip() for field in fields]

    def is_not(self, expected: str) -> ValueError:
        """The error for a line that should have been `expected`."""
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


def read_lines(content: Content) -> list[Line]:
    """The lines that say something."""
    return [line for line in read_all_lines(content) if not line.is_skipped]


def read_all_lines(content: Content) -> list[Line]:
    """Every line, for tables whose cells may span lines or start with a #."""
    try:
        text = content.file.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it as UTF-8 (in Excel, as CSV UTF-8)") from None
    lines = [Line(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1)]
    for line in lines:
        if "\0" in line.text:
            raise line.is_not("UTF-8 text without NUL characters")
    return lines

"""The rows and columns of a test set, as an editor or a spreadsheet saved it; and analogies, the plainest such set."""

import bisect
import re
from typing import IO, NamedTuple

import numpy as np

from .._runtime.files import PathLike
from ..corpus.delimited import DELIMITERS, RowError, likeliest_shape
from ..formats.streams import unpacked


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


class Analogy(NamedTuple):
    """The first word is to the second as the third is to the fourth."""

    words: list[str]
    section: str

    @property
    def is_syntactic(self) -> bool:
        """The convention of Google's set."""
        return self.section.startswith("gram")


def read_analogies(path: PathLike) -> list[Analogy]:
    """The analogies in a file, or a ValueError that names the line that is not one."""
    analogies = []
    with unpacked(path) as file:
        lines = without_comments(read_lines(file))
        sections = {
            n: line.strip('"\t;, ')[2:].strip() for n, line in enumerate(lines, 1) if line.lstrip('" ')[:2] == ": "
        }
        rows = split_rows(["" if n in sections else line for n, line in enumerate(lines, 1)], 4, may_use_spaces=True)
        numbers, names = [0, *sections], ["", *sections.values()]
        for row in rows:
            if len(words := list(filter(None, row.cells))) != 4:
                raise row.is_not("four words or ': section'")
            analogies.append(Analogy(words, names[bisect.bisect(numbers, row.number) - 1]))
        if not analogies:
            raise ValueError("it has no analogies; put four words on each line")
    return analogies

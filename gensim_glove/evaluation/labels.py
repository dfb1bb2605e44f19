"""Reading labelled texts or words: a table, or fastText's `__label__` lines."""

import csv
import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .._runtime.files import PathLike
from ..formats.streams import unpacked
from .delimited import DELIMITERS, Column, Line, columns_called, columns_of, read_all_lines
from .labelled import Item

_FASTTEXT_LABEL = re.compile(r'__label__[^,;"]+')
_LABEL_NAME = re.compile(r"labels?|class|target", re.IGNORECASE)
_TEXT_NAME = re.compile(r"texts?|words?", re.IGNORECASE)
_INDEX_NAME = re.compile(r"|unnamed: \d+|index", re.IGNORECASE)
_LONGEST_CELL = 2**31 - 1


class _Row(NamedTuple):
    line: Line  # its first
    cells: list[str]


def read_labels(
    path: PathLike, kind: str, label_column: str | int | None = None, text_column: str | int | None = None
) -> list[Item]:
    """The items of a `kind`, "text" or "word", in a file. Columns are chosen by name or by position from 1."""
    with unpacked(path) as content:
        lines = read_all_lines(content)
        filled = [line for line in lines if not line.is_skipped]
        if not filled:
            raise ValueError(f"it has no {kind}s; put a {kind} and its label on each line")
        if any(map(_FASTTEXT_LABEL.fullmatch, filled[0].text.split())):
            return [_fasttext_item(line) for line in lines if not line.is_skipped or "__label__" in line.text]

        rows, header = _rows(lines, kind), []
        if _starts_with_header(rows, [label_column, text_column]):
            header = rows.pop(0).cells
        columns = columns_of(header, [row.cells for row in rows])
        if header and len(columns) > 2 and _INDEX_NAME.fullmatch(columns[0].name):
            del columns[0]
        if len(rows) < 2:
            raise ValueError(f"it has only one row; a classifier needs many {kind}s")
        labels, texts = _labels_and_texts(columns, label_column, text_column)
        return list(zip(texts.cells, _checked_labels(labels, rows, kind), strict=True))


def _checked_labels(column: Column, rows: list[_Row], kind: str) -> list[str]:
    """Each row has one, and a label typed in two ways does not pass for two."""
    labels = [unicodedata.normalize("NFC", cell) for cell in column.cells]
    spellings: dict[str, str] = {}
    for row, label in zip(rows, labels, strict=True):
        if not label:
            raise row.line.is_not(f"a {kind} with a label in column {column.position}")
        first = spellings.setdefault(unicodedata.normalize("NFKC", label).lower().removesuffix("."), label)
        if label != first:
            raise ValueError(
                f"the label {label!r} on line {row.line.number} may or may not be {first!r}; "
                "spell them alike, or rename one"
            )
    return labels


def _fasttext_item(line: Line) -> Item:
    tokens = line.text.split()
    labels = [token for token in tokens if token.startswith("__label__")]
    if len(labels) != 1:
        raise line.is_not("a text with exactly one __label__")
    tokens.remove(labels[0])
    return " ".join(tokens), labels[0]


def _rows(lines: list[Line], kind: str) -> list[_Row]:
    """Rows of equal length, by the first delimiter that gives them. Tab-separated text often has bare quotes."""
    delimiters = DELIMITERS if kind == "word" else DELIMITERS.replace(" ", "")
    failures = []
    for delimiter in delimiters:
        rows = list(_split(lines, delimiter))
        if delimiter == "\t":
            bare = [_Row(line, [cell.strip() for cell in line.text.split("\t")]) for line in lines]
            bare = [row for row in bare if _says_something(row)]
            if not _misfits(bare) and (len(bare) > len(rows) or _misfits(rows)):
                return bare
        misfits = _misfits(rows)
        if not misfits:
            return rows
        failures.append(misfits)
    raise min(failures, key=len)[0].is_not(f"a {kind} and its label, in the other lines' columns and quoted as in CSV")


def _split(lines: list[Line], delimiter: str) -> Iterator[_Row]:
    """The rows that say something. One that is not CSV has no cells."""
    texts = (" ".join(line.text.split()) if delimiter == " " else line.text.rstrip(" ") for line in lines)
    reader = csv.reader((text + "\n" for text in texts), delimiter=delimiter, skipinitialspace=True, strict=True)
    usual_limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        while reader.line_num < len(lines):
            line = lines[reader.line_num]
            try:
                row = _Row(line, [cell.strip() for cell in next(reader)])
            except csv.Error:
                row = _Row(line, [])
            if _says_something(row):
                yield row
    finally:
        csv.field_size_limit(usual_limit)


def _says_something(row: _Row) -> bool:
    """A row that starts with a # is a comment only if it has no second cell: texts start with hashtags."""
    return not row.line.is_skipped or len([cell for cell in row.cells if cell]) > 1


def _misfits(rows: list[_Row]) -> list[Line]:
    width = max(2, statistics.mode(len(row.cells) for row in rows))
    return [row.line for row in rows if len(row.cells) != width]


def _starts_with_header(rows: list[_Row], chosen: list[str | int | None]) -> bool:
    """Whether the first row has a known name, or the only label that occurs once, or is pandas' 0, 1."""
    first = rows[0].cells
    names = [name for name in first if name]
    if len(rows) < 2:
        return False
    if names == [str(number) for number in range(max(2, len(names)))]:
        return not all(cell.isdecimal() for cell in rows[1].cells)
    below = [Counter(cells) for cells in zip(*(row.cells for row in rows[1:]), strict=True)]
    asked = [str(name).lower() for name in chosen if name is not None and not str(name).isdecimal()]
    is_known = [
        bool(_LABEL_NAME.fullmatch(name) or _TEXT_NAME.fullmatch(name)) or name.lower() in asked for name in names
    ]
    if all(is_known):
        return True
    if any(name and values[name] and 2 * len(values) <= len(rows) for name, values in zip(first, below, strict=True)):
        return False  # it has a label that other rows have
    return any(is_known) or any(name and min(values.values()) > 1 for name, values in zip(first, below, strict=True))


def _labels_and_texts(
    columns: list[Column], label_column: str | int | None, text_column: str | int | None
) -> tuple[Column, Column]:
    if len(columns) < 2:
        raise ValueError("only one column is filled; each line needs a label too")
    texts = None if text_column is None else _only(columns_called(columns, text_column), columns, "text")
    others = [column for column in columns if column is not texts]
    labels = _only(
        _likely_labels(others) if label_column is None else columns_called(others, label_column), others, "label"
    )
    others.remove(labels)
    return labels, texts or _only(_likely_texts(others), others, "text")


def _likely_labels(columns: list[Column]) -> list[Column]:
    """Those named so, or else those whose values repeat far more than the most varied column's."""
    named = [column for column in columns if _LABEL_NAME.fullmatch(column.name)]
    unnamed = [column for column in columns if not _TEXT_NAME.fullmatch(column.name)]
    variety = max(len(set(column.cells)) for column in columns)
    repeating = [column for column in unnamed if 2 * len(set(column.cells)) <= variety]
    return named or [column for column in repeating if len(set(column.cells)) > 1] or repeating or unnamed


def _likely_texts(columns: list[Column]) -> list[Column]:
    named = [column for column in columns if _TEXT_NAME.fullmatch(column.name)]
    with_letters = [column for column in columns if any(map(str.isalpha, "".join(column.cells)))]
    return named or with_letters or columns


def _only(candidates: list[Column], columns: list[Column], role: str) -> Column:
    if len(candidates) != 1:
        raise ValueError(
            f"the {role}s could be in column {' or '.join(map(str, candidates or columns))}; pass one's name or "
            f"number as {role}_column= (--{role}-column on the command line)"
        )
    return candidates[0]

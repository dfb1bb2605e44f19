"""Reading labelled texts or words: a table, or fastText's `__label__` lines."""

import re
import statistics
import unicodedata
from collections import Counter

from .._runtime.files import PathLike
from ..formats.streams import unpacked
from .labelled import Item
from .sheets import Column, Row, as_table, columns_called, columns_of, read_lines, split_rows

_FASTTEXT_LABEL = re.compile(r'__label__[^,;"]+')
_LABEL_NAME = re.compile(r"labels?|class|target", re.IGNORECASE)
_TEXT_NAME = re.compile(r"texts?|words?", re.IGNORECASE)
_INDEX_NAME = re.compile(r"|unnamed: \d+|index", re.IGNORECASE)


def read_labels(
    path: PathLike, kind: str, label_column: str | int | None = None, text_column: str | int | None = None
) -> list[Item]:
    """The items of a `kind`, "text" or "word", in a file. Columns are chosen by name or by position from 1."""
    with unpacked(path) as file:
        lines = read_lines(file)
        filled = [Row(n, line, []) for n, line in enumerate(lines, 1) if line.strip(' \t,;"') and line[0] != "#"]
        if not filled:
            raise ValueError(f"it has no {kind}s; put a {kind} and its label on each line")
        if any(map(_FASTTEXT_LABEL.fullmatch, filled[0].text.split())):
            tagged = [Row(n, line, []) for n, line in enumerate(lines, 1) if line[:1] == "#" and "__label__" in line]
            return list(map(_fasttext_item, sorted(filled + tagged)))

        # A row that starts with a # is a comment only if it has no second cell: texts start with hashtags.
        rows = [row for row in split_rows(lines, 2, kind == "word") if len(row.cells) > 1 or row.text[0] != "#"]
        width = max(2, statistics.mode(len(row.cells) for row in rows))
        if all(row.cells[0].isdecimal() for row in rows[1:]) and len(rows[0].cells) == width - 1 > 1:
            rows[0].cells.insert(0, "")  # R gives the column of row numbers no name
        expected = f"a {kind} and its label, in the other lines' columns and quoted as in CSV"
        table, header = as_table(rows, max(width, len(rows[0].cells)), expected), []
        if _starts_with_header(table, [label_column, text_column]):
            header, rows = table.pop(0), rows[1:]
        elif len(rows[0].cells) > width:
            raise rows[0].is_not(expected)
        columns = columns_of(header, table)
        if header and len(columns) > 2 and _INDEX_NAME.fullmatch(columns[0].name):
            del columns[0]
        if len(rows) < 2:
            raise ValueError(f"it has only one row; a classifier needs many {kind}s")
        labels, texts = _labels_and_texts(columns, label_column, text_column)
        return list(zip(texts.cells, _checked_labels(labels, rows, kind), strict=True))


def _checked_labels(column: Column, rows: list[Row], kind: str) -> list[str]:
    """Each row has one, and a label typed in two ways does not pass for two."""
    labels = [unicodedata.normalize("NFC", cell) for cell in column.cells]
    spellings: dict[str, str] = {}
    for row, label in zip(rows, labels, strict=True):
        if not label:
            raise row.is_not(f"a {kind} with a label in column {column.position}")
        first = spellings.setdefault(unicodedata.normalize("NFKC", label).lower().removesuffix("."), label)
        if label != first:
            raise ValueError(
                f"the label {label!r} on line {row.number} may or may not be {first!r}; spell them alike, or rename one"
            )
    return labels


def _fasttext_item(line: Row) -> Item:
    tokens = line.text.split()
    labels = [token for token in tokens if token.startswith("__label__")]
    if len(labels) != 1:
        raise line.is_not("a text with exactly one __label__")
    tokens.remove(labels[0])
    return " ".join(tokens), labels[0]


def _starts_with_header(rows: list[list[str]], chosen: list[str | int | None]) -> bool:
    """Whether the first row has a known name, or the only label that occurs once, or is pandas' 0, 1."""
    first = rows[0]
    names = [name for name in first if name]
    if len(rows) < 2:
        return False
    if names == [str(number) for number in range(max(2, len(names)))]:
        return not all(cell.isdecimal() for cell in rows[1])
    below = [Counter(cells) for cells in zip(*rows[1:], strict=True)]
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

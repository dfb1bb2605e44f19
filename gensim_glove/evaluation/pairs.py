"""Reading rated word pairs from a table, which may have a header and other columns."""

import math
import re
import statistics
from typing import NamedTuple

from .._runtime.files import PathLike
from ..formats.streams import unpacked
from .sheets import Column, Row, as_table, columns_called, columns_of, read_lines, split_rows, without_comments

_EXPECTED = "two words and a rating such as 7.5, in the same columns as the other lines"
_EXPECTED_FIRST = f"the names of the columns, or {_EXPECTED}"
_MAX_LABELS = 12  # distinct values in a column of tags, such as parts of speech

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_SPOILT_RATING = re.compile(r"^\W*$|^\W*\d|\d[.,]\d|^#[A-Z/]|^-?(nan|inf|infinity|n/?a|null|none)$", re.IGNORECASE)
_PUBLISHED_RATING_NAME = re.compile(r"simlex999|human \(mean\)", re.IGNORECASE)
_NOT_A_RATING_NAME = re.compile(r"unnamed: \d+|index|(\w+[ _])?(id|sd|std|stdev)", re.IGNORECASE)
_WORD_NAME = re.compile(r"(w|word|term)[ _]?[12ab]", re.IGNORECASE)


class Pair(NamedTuple):
    """Two words, and how alike people found them."""

    words: tuple[str, str]
    rating: float


class _Column(Column):
    @property
    def is_numeric(self) -> bool:
        return _are_mostly_numbers(self.cells)

    @property
    def is_row_number(self) -> bool:
        if self.position != 1 or not all(cell.isdecimal() for cell in self.cells):
            return False
        numbers = [int(cell) for cell in self.cells]
        rises = numbers == sorted(set(numbers))
        return rises or (not self.name and len(set(numbers)) == len(numbers))

    @property
    def is_label(self) -> bool:
        """Whether it holds something like a part of speech: a few values, letters or capitals."""
        values = set(self.cells)
        are_few = len(values) <= min(_MAX_LABELS, len(self.cells) // 3)
        return are_few or all(len(value) <= 1 or value.isupper() for value in values)


def read_pairs(path: PathLike, rating_column: str | int | None = None) -> list[Pair]:
    """The pairs in a file. `rating_column`, a name or a position from 1, chooses among several columns of numbers."""
    with unpacked(path) as file:
        lines = split_rows(without_comments(read_lines(file)), least=3, may_use_spaces=True)
        if not lines:
            raise ValueError("it has no pairs; put two words and a rating on each line")
        body, columns = _table(lines)
        ratings = _rating_column(columns, rating_column)
        has_header = len(body) < len(lines)
        if has_header and not _can_name_a_rating(ratings.name):
            raise lines[0].is_not(_EXPECTED_FIRST)
        _check_commas(ratings)
        first, second = _word_columns(columns, ratings)

        pairs = []
        for line, one, other, rating in zip(body, first.cells, second.cells, ratings.cells, strict=True):
            if not (one and other and _is_number(rating)):
                raise line.is_not(_EXPECTED)
            pairs.append(Pair((one, other), _to_number(rating)))
    return pairs


def _table(rows: list[Row]) -> tuple[list[Row], list[_Column]]:
    """The rows below any header, and their columns."""
    width = statistics.mode(len(row.cells) for row in rows[1:] + rows[:1])
    first, has_row_numbers = rows[0].cells, len(rows) > 1 and all(row.cells[0].isdecimal() for row in rows[1:])
    if not any(map(_is_number, first)):  # a header, which may name columns that few rows fill
        width = max(width, len(first))
    if has_row_numbers and len(first) == width - 1:  # R gives that column no name
        first.insert(0, "")
    table, header = as_table(rows, width, _EXPECTED), []
    if _starts_with_header(table):
        if len(list(filter(None, header := table.pop(0)))) < 3:
            raise rows[0].is_not(_EXPECTED_FIRST)
        rows = rows[1:]
    for row in rows:
        if not any(map(_is_number, row.cells)):
            raise row.is_not(_EXPECTED)
    columns = _columns(header, table)
    if len(columns) < 3 or not any(column.is_numeric for column in columns):
        raise rows[0].is_not(_EXPECTED)
    return rows, columns


def _can_name_a_rating(name: str) -> bool:
    """A first pair whose rating is missing or spoilt must not pass for a header. pandas names columns by number."""
    return name.isdecimal() or not _SPOILT_RATING.search(name)


def _starts_with_header(rows: list[list[str]]) -> bool:
    """Whether the first row has names where the others have numbers, or is pandas' 0, 1, 2."""
    first, *others = rows
    if not others:
        return False
    above_numbers = [name for name, *cells in zip(*rows, strict=True) if _are_mostly_numbers(cells)]
    has_names = bool(above_numbers) and not any(map(_is_number, above_numbers))
    names = [name for name in first if name]
    is_numbering = len(names) >= 3 and names == [str(number) for number in range(len(names))]
    has_words_below = not all(map(_is_number, others[0]))
    return has_names or (is_numbering and has_words_below)


def _columns(header: list[str], rows: list[list[str]]) -> list[_Column]:
    """The columns that are not empty, without any that only numbers the rows."""
    columns = [_Column(*column) for column in columns_of(header, rows)]
    others_have_numbers = any(column.is_numeric for column in columns[1:])
    if len(columns) > 3 and others_have_numbers and columns[0].is_row_number:
        return columns[1:]
    return columns


def _rating_column(columns: list[_Column], chosen: str | int | None) -> _Column:
    if len(columns) == 3 and columns[2].is_numeric:  # the words may be numbers too
        return columns[2]
    numeric = [column for column in columns if column.is_numeric]
    if len(numeric) == 1:
        return numeric[0]
    if chosen is not None:
        candidates = columns_called(numeric, chosen)
    else:
        published = [column for column in numeric if _PUBLISHED_RATING_NAME.fullmatch(column.name)]
        candidates = published or [column for column in numeric if not _NOT_A_RATING_NAME.fullmatch(column.name)]
    if len(candidates) != 1:
        raise ValueError(
            f"the rating could be in column {' or '.join(map(str, numeric))}; pass one's name or number as "
            "rating_column= (--rating-column on the command line)"
        )
    return candidates[0]


def _word_columns(columns: list[_Column], ratings: _Column) -> list[_Column]:
    others = [column for column in columns if column is not ratings]
    texts = [column for column in others if not column.is_numeric]
    before_rating = [column for column in texts if column.position < ratings.position]
    named = [column for column in others if _WORD_NAME.fullmatch(column.name)]
    varied = [column for column in before_rating or texts if not column.is_label]
    if len(named) == 1 and len(varied) == 1:
        raise ValueError(f"only column {named[0]} has words; each line needs two")
    for candidates in others, named, texts, before_rating, varied:
        if len(candidates) == 2:
            return candidates
    raise ValueError(
        f"the words could be in any two of the columns {', '.join(map(str, others))}; "
        "name theirs word1 and word2 in a first line, or remove the others"
    )


def _check_commas(ratings: _Column) -> None:
    """1,234 is a decimal beside 7,5 or 3, but may be a thousand beside 850 or 7.5."""
    with_comma = [cell for cell in ratings.cells if "," in cell]
    if not with_comma or not all(map(_THOUSANDS.fullmatch, with_comma)):
        return
    others = [cell for cell in ratings.cells if "," not in cell and _is_number(cell)]
    if any("." in cell or abs(_to_number(cell)) > 10 for cell in others):
        raise ValueError(f"the comma in the rating {with_comma[0]} may mark decimals or thousands; write it without")


def _are_mostly_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    numbers = [cell for cell in filled if _is_number(cell)]
    return bool(numbers) and 2 * len(numbers) >= len(filled)


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None and math.isfinite(_to_number(cell))


def _to_number(cell: str) -> float:
    return float(cell.replace(",", "."))

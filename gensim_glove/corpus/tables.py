"""Which format a file has, and a table's column in batches of cells."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from .._runtime.spilling import Held
from . import json_lines, parquet
from .blocks import Block, after_last_line, count_lines, cut_blocks, read_stretches
from .cells import Cells, Column, check_column
from .files import Part
from .header import find_header

type Format = Literal["text", "delimited", "json", "parquet"]

_BY_EXTENSION: dict[str, Format] = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".parquet": "parquet",
}


class OpenFile(NamedTuple):
    """A file whose start has been looked at."""

    format: Format
    first: Block
    stretches: Iterator[bytes]  # all of them, the first included

    def blocks(self, find_cut: Callable[[Block], int]) -> Iterator[Block]:
        """The whole file."""
        return cut_blocks(self.stretches, self.first._replace(text=b""), find_cut)


def is_named_as_table(part: Part) -> bool:
    """Whether the name alone shows that a file is not plain text."""
    return part.extension in _BY_EXTENSION


def open_file(part: Part, encoding: str, column: Column | None) -> OpenFile:
    """Tell a file's format by its name, or else by its start."""
    named = _BY_EXTENSION.get(part.extension)
    if named == "parquet" or part.in_row_groups:
        return OpenFile("parquet", Block(b"", part, encoding), iter(()))
    stretches = read_stretches(part, encoding)
    first = Block(start := next(stretches, b""), part, encoding)
    return OpenFile(named or format_of(first, column), first, itertools.chain([start], stretches))


def format_of(first: Block, column: Column | None) -> Format:
    """By the start of a part. Delimited text looks like any other, but has a column."""
    if first.part.start:  # only text and JSON Lines are split by bytes
        return "text" if column is None else "json"
    if first.text[:5] == parquet.MAGIC + b"\x15":  # that byte opens a page's header, and is in no text
        return "parquet"
    if json_lines.starts_with_object(first):
        return "json"
    return "text" if column is None else "delimited"


def read_table(file: OpenFile, column: Column | None) -> Iterator[Callable[[], Cells]]:
    """Calls, for any thread to make, that give the column's cells. ValueError if the table has no such column."""
    name = None if column is None else str(column)  # pandas writes a column's number as its name
    if file.format == "parquet":
        return map(Held, parquet.read_column(file.first.part, name))
    if not bytes(file.first.text).strip():  # an empty shard
        return iter(())
    return _read_json(file, name) if file.format == "json" else _read_delimited(file, column)


def refuse_table(file: OpenFile) -> None:
    """Raise ValueError, with the names of its columns, unless the table is empty."""
    next(read_table(file, None), None)


def _read_json(file: OpenFile, column: str | None) -> Iterator[Callable[[], Cells]]:
    part, blocks = file.first.part, file.blocks(after_last_line)
    first = next(block for block in blocks if block.text)
    if column is None or not part.start:
        column = check_column(column, json_lines.keys_until(column, first), part.name)
    for block in itertools.chain([first], blocks):
        yield functools.partial(json_lines.parse, block, column)


def _read_delimited(file: OpenFile, column: Column | None) -> Iterator[Callable[[], Cells]]:
    header = find_header(file.first, column)
    start = file.first._replace(text=b"", first_line=1 + count_lines(file.first.text[: header.end]))
    rows = itertools.chain([next(file.stretches)[header.end :]], file.stretches)
    for block in cut_blocks(rows, start, header.after_last_row):
        yield functools.partial(header.parse, block)

"""Which format a file has, and a table's column in batches: from delimited text, JSON Lines or Parquet."""

import contextlib
import functools
import io
import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import pyarrow as pa
import pyarrow.json
import smart_open

from .._runtime.spilling import Held
from . import blocks
from .blocks import BOM, Block, after_last_line, count_lines, cut_blocks, read_stretches
from .columns import BATCH_ROWS, ColumnName, Entries, check_column, rebatched
from .delimited import find_header
from .sources import STANDARD_INPUT, Part

type Format = Literal["text", "delimited", "json", "parquet"]

_BY_EXTENSION: dict[str, Format] = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".parquet": "parquet",
}

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

PARQUET_MAGIC = b"PAR1"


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


def open_file(part: Part, encoding: str, column: ColumnName | None) -> OpenFile:
    """Tell a file's format by its name, or else by its start."""
    named = _BY_EXTENSION.get(part.extension)
    if named == "parquet" or part.in_row_groups:
        return OpenFile("parquet", Block(b"", part, encoding), iter(()))
    stretches = read_stretches(part, encoding)
    first = Block(start := next(stretches, b""), part, encoding)
    return OpenFile(named or format_of(first, column), first, itertools.chain([start], stretches))


def format_of(first: Block, column: ColumnName | None) -> Format:
    """By the start of a part. Delimited text looks like any other, but has a column."""
    if first.part.start:  # only text and JSON Lines are split by bytes
        return "text" if column is None else "json"
    if first.text[:5] == PARQUET_MAGIC + b"\x15":  # that byte opens a page's header, and is in no text
        return "parquet"
    if starts_with_object(first):
        return "json"
    return "text" if column is None else "delimited"


def read_table(file: OpenFile, column: ColumnName | None) -> Iterator[Callable[[], Entries]]:
    """Calls, for any thread to make, that give the column's cells. ValueError if the table has no such column."""
    name = None if column is None else str(column)  # pandas writes a column's number as its name
    if file.format == "parquet":
        return map(Held, rebatched(read_parquet_column(file.first.part, name)))
    if not bytes(file.first.text).strip():  # an empty shard
        return iter(())
    return _read_json(file, name) if file.format == "json" else _read_delimited(file, column)


def refuse_table(file: OpenFile) -> None:
    """Raise ValueError, with the names of its columns, unless the table is empty."""
    next(read_table(file, None), None)


def text_blocks(files: Iterable[OpenFile], find_cut: Callable[[Block], int]) -> Iterator[Block]:
    """The blocks of files that must be plain text."""
    for file in files:
        if file.format == "text":
            yield from file.blocks(find_cut)
        else:
            refuse_table(file)


def _read_json(file: OpenFile, column: str | None) -> Iterator[Callable[[], Entries]]:
    part, blocks = file.first.part, file.blocks(after_last_line)
    first = next(block for block in blocks if block.text)
    if column is None or not part.start:
        column = check_column(column, keys_until(column, first), part.name)
    for block in itertools.chain([first], blocks):
        yield functools.partial(parse_json_column, block, column)


def _read_delimited(file: OpenFile, column: ColumnName | None) -> Iterator[Callable[[], Entries]]:
    header = find_header(file.first, column)
    start = file.first._replace(text=b"", first_line=1 + count_lines(file.first.text[: header.end]))
    rows = itertools.chain([next(file.stretches)[header.end :]], file.stretches)
    for block in cut_blocks(rows, start, header.after_last_row):
        yield functools.partial(header.parse, block)


def starts_with_object(first: Block) -> bool:
    """Whether the first line is a JSON object with a key."""
    if not bytes(first.text[:100]).removeprefix(BOM.encode()).lstrip().startswith(b"{"):
        return False
    try:
        return bool(next(_json_rows(first)))
    except ValueError:
        return False


def keys_until(column: str | None, first: Block) -> list[str]:
    """The keys in a block, up to the first row that has `column`. Rows may leave out what is missing."""
    first.checked()
    keys: dict[str, Any] = {}
    for row in _json_rows(first):
        keys |= row
        if column is None or column in keys:
            break
    return list(keys)


def parse_json_column(block: Block, column: str) -> pa.Array | list[Any]:
    """One column of a block of whole lines."""
    text = block.checked()
    # Left to infer types, Arrow would take some texts for dates, and trip over other columns.
    values = (row.get(column) for row in _json_rows(block))
    example = next((value for value in values if isinstance(value, str | list) and value), "")
    kind = pa.large_string()
    if isinstance(example, list):
        kind = pa.list_(pa.int64() if isinstance(example[0], int) else kind)
    try:
        table = pyarrow.json.read_json(
            pa.py_buffer(text),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
            pyarrow.json.ParseOptions(explicit_schema=pa.schema({column: kind}), unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid:
        # Python writes NaN for what pandas lacks, and halves of emoji from cut tweets; only it reads them back.
        return [row.get(column) for row in _json_rows(block)]
    return table[column].combine_chunks()


def _json_rows(block: Block) -> Iterator[dict[str, Any]]:
    offset = 0
    for line in io.BytesIO(block.text):
        if text := line.decode().lstrip(BOM).strip():
            try:
                row = json.loads(text)
            except ValueError:
                row = None
            if not isinstance(row, dict):
                raise ValueError(
                    f"{block.place(offset)} should be one JSON object, got {text[:60]!r}; "
                    "save the table as JSON Lines, as pandas does with to_json(orient='records', lines=True)"
                )
            yield row
        offset += len(line)


def read_parquet_column(part: Part, column: str | None) -> Iterator[pa.Array]:
    """The column, in the part's row groups."""
    with _opened(part) as file:
        check_column(column, file.schema_arrow.names, part.name)
        for group in range(file.num_row_groups)[part.start : part.stop]:
            yield from _read_group(file, group, column)


def group_sizes(part: Part, column: str | None) -> list[int]:
    """About how many bytes the column has in each row group."""
    with _opened(part) as file:
        return [_size_of(file, group, column) for group in range(file.num_row_groups)]


@contextlib.contextmanager
def _opened(part: Part) -> Iterator["ParquetFile"]:
    from pyarrow.parquet import ParquetFile

    if part.source == STANDARD_INPUT:
        raise ValueError("Parquet is read from its end, which standard input does not allow; give the file's path")
    with smart_open.open(part.source, "rb", compression="disable") as file:
        is_plain = file.read(4) == PARQUET_MAGIC  # `.parquet.gz` often names the compression of its pages
    with smart_open.open(part.source, "rb", compression="disable" if is_plain else "infer_from_extension") as file:
        try:
            source = pa.BufferReader(file.read()) if part.name.startswith(("http://", "https://")) else file
            # Without these two options Arrow reads a whole row group at once, and a file may be a single one.
            yield ParquetFile(source, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True)
        except (pa.ArrowException, OSError, EOFError) as error:
            raise ValueError(f"{part.name} is cut short, damaged or not Parquet ({error}); replace it") from None


def _read_group(file: "ParquetFile", group: int, column: str | None) -> Iterator[pa.Array]:
    fitting = file.metadata.row_group(group).num_rows * blocks.BLOCK_BYTES // max(_size_of(file, group, column), 1)
    for batch in file.iter_batches(min(fitting // 4 + 1, BATCH_ROWS), [group], [column], use_threads=False):
        batch[column].validate(full=True)  # Arrow takes a file's word that its strings are UTF-8
        yield batch[column]


def _size_of(file: "ParquetFile", group: int, column: str | None) -> int:
    metadata = file.metadata.row_group(group)
    leaves = map(metadata.column, range(metadata.num_columns))
    return sum(leaf.total_uncompressed_size for leaf in leaves if f"{leaf.path_in_schema}.".startswith(f"{column}."))

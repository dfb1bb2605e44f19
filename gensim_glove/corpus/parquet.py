"""Parquet, a few pages of one column at a time."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pyarrow as pa
import smart_open

from .cells import BATCH_ROWS, batch_bytes, check_column, in_batches
from .files import STANDARD_INPUT, Part

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

MAGIC = b"PAR1"


def read_column(part: Part, column: str | None) -> Iterator[pa.Array]:
    """The column, in the part's row groups."""
    with _opened(part) as file:
        check_column(column, file.schema_arrow.names, part.name)
        groups = range(file.num_row_groups)[part.start : part.stop]
        yield from in_batches(cells for group in groups for cells in _read_group(file, group, column))


def group_sizes(part: Part, column: str | None) -> list[int]:
    """About how many bytes the column has in each row group."""
    with _opened(part) as file:
        return [_size_of(file, group, column) for group in range(file.num_row_groups)]


@contextlib.contextmanager
def _opened(part: Part) -> Iterator["ParquetFile"]:
    from pyarrow.parquet import ParquetFile  # which brings in the clients of every cloud

    if part.source == STANDARD_INPUT:
        raise ValueError("Parquet is read from its end, which standard input does not allow; give the file's path")
    with smart_open.open(part.source, "rb", compression="disable") as file:
        is_plain = file.read(len(MAGIC)) == MAGIC  # `.parquet.gz` often names the compression of its pages
    with smart_open.open(part.source, "rb", compression="disable" if is_plain else "infer_from_extension") as file:
        try:
            source = pa.BufferReader(file.read()) if part.name.startswith(("http://", "https://")) else file
            # Without these two options Arrow reads a whole row group at once, and a file may be a single one.
            yield ParquetFile(source, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True)
        except (pa.ArrowException, OSError, EOFError) as error:
            raise ValueError(f"{part.name} is cut short, damaged or not Parquet ({error}); replace it") from None


def _read_group(file: "ParquetFile", group: int, column: str | None) -> Iterator[pa.Array]:
    fitting = file.metadata.row_group(group).num_rows * batch_bytes() // max(_size_of(file, group, column), 1)
    for batch in file.iter_batches(min(fitting // 4 + 1, BATCH_ROWS), [group], [column], use_threads=False):
        batch[column].validate(full=True)  # Arrow takes a file's word that its strings are UTF-8
        yield batch[column]


def _size_of(file: "ParquetFile", group: int, column: str | None) -> int:
    metadata = file.metadata.row_group(group)
    leaves = map(metadata.column, range(metadata.num_columns))
    return sum(leaf.total_uncompressed_size for leaf in leaves if f"{leaf.path_in_schema}.".startswith(f"{column}."))

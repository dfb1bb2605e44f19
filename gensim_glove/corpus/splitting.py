"""A file -> parts of a good size for a machine of a cluster to read."""

import itertools
import os
from collections.abc import Iterator
from typing import IO

import smart_open

from ..settings import Settings
from . import blocks, table_files
from .sources import Part
from .table_files import open_file

#: It does not depend on the cluster, so that a checkpoint knows its corpus again on another.
PART_BYTES = 2**26


def split_file(source: str, settings: Settings) -> list[Part]:
    """Parts of about PART_BYTES, or the whole file if it can only be read from its start.

    That is so if it is compressed or not UTF-8; for CSV, where a line may end inside a cell; and for a web server,
    which may ignore the range that it is asked for.
    """
    whole = Part(source)
    if whole.is_compressed or source.startswith(("http://", "https://")):
        return [whole]
    kind = open_file(whole, settings.encoding, settings.column).format
    if kind == "parquet":
        starts = _group_starts(table_files.group_sizes(whole, str(settings.column)))
    elif kind != "delimited" and blocks.is_utf8(settings.encoding):
        with smart_open.open(source, "rb") as file:
            starts = list(_line_starts(file, PART_BYTES))
    else:
        return [whole]
    ranges = itertools.zip_longest(starts, starts[1:])
    return [Part(source, start, stop, in_row_groups=kind == "parquet") for start, stop in ranges]


def _group_starts(sizes: list[int]) -> list[int]:
    starts, held = [0], 0
    for group, size in enumerate(sizes):
        if held >= PART_BYTES:
            starts.append(group)
            held = 0
        held += size
    return starts


def _line_starts(file: IO[bytes], step: int) -> Iterator[int]:
    yield 0
    size = file.seek(0, os.SEEK_END)
    start = 0
    while start + step < size:
        start = file.seek(start + step)
        while piece := file.readline(2**20):
            start += len(piece)
            if piece.endswith(b"\n"):
                break
        if start < size:
            yield start

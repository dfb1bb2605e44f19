"""Files -> parts of a good size for a thread or a machine to read."""

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import IO

import smart_open

from ..settings import Settings
from . import blocks, parquet
from .files import STANDARD_INPUT, Part
from .tables import open_file

#: It does not depend on the cluster, so that a checkpoint knows its corpus again on another.
PART_BYTES = 2**26

_LEAST_BLOCK_BYTES = 2**19
_BLOCKS_PER_THREAD = 2
_DESCRIPTORS = ("/dev/stdin", "/dev/fd/")  # on macOS, all who open these share one position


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
        starts = _group_starts(parquet.group_sizes(whole, str(settings.column)))
    elif kind != "delimited" and blocks.is_utf8(settings.encoding):
        with smart_open.open(source, "rb") as file:
            starts = list(_line_starts(file, PART_BYTES))
    else:
        return [whole]
    ranges = itertools.zip_longest(starts, starts[1:])
    return [Part(source, start, stop, in_row_groups=kind == "parquet") for start, stop in ranges]


def split_for_threads(part: Part, encoding: str, threads: int) -> Iterator[Part]:
    """A local file of plain text in parts of whole lines, each at most about a block unless a line is long."""
    is_descriptor = part.source == STANDARD_INPUT or part.name.startswith(_DESCRIPTORS)
    is_local = not is_descriptor and os.path.isfile(part.source)
    size = os.path.getsize(part.source) if is_local else 0  # what /proc and the like hold has no size either
    if not size or part != Part(part.source) or part.is_compressed or not blocks.is_utf8(encoding):
        yield part
        return
    step = min(max(size // (_BLOCKS_PER_THREAD * threads), _LEAST_BLOCK_BYTES), blocks.BLOCK_BYTES)
    if size <= step:
        yield Part(part.source, 0, size)
        return
    with open(part.source, "rb") as file:
        bounds = itertools.pairwise(itertools.chain(_line_starts(file, step), [size]))
        yield from (Part(part.source, start, stop) for start, stop in bounds)


def in_batches(ranges: Iterable[Part]) -> Iterator[list[Part]]:
    """Ranges of bytes, as many at a time as are worth a chunk. A folder may have a file for each document."""
    batch, size = [], 0
    for part in ranges:
        batch.append(part)
        size += (part.stop or 0) - part.start
        if size >= min(_LEAST_BLOCK_BYTES, blocks.BLOCK_BYTES):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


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

"""Any corpus -> chunks, with the settings `column`, `lowercase` and `tokenize` applied.

The reading thread turns a corpus into *tasks*, calls that each give a chunk, and the other threads make them.
"""

import functools
import itertools
import logging
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from .._runtime.resources import Resources
from .._runtime.spilling import Held
from ..settings import Settings
from . import frames
from .bags import WordsById
from .blocks import BOM, Block, after_last_line, before_last_token, in_batches
from .chunk import Chunk
from .columns import (
    Entries,
    is_missing,
    number_lists,
    split_strings,
    with_lists_read,
    with_passages_joined,
    without_missing,
)
from .documents import CHUNK_TOKENS, read_documents
from .lists import read_lists
from .raw import split_lines
from .sources import Part
from .table_files import is_named_as_table, open_file, read_table, refuse_table, text_blocks

logger = logging.getLogger(__name__)

type _Task = Callable[[], Chunk]


class Reader:
    """Reads one corpus, and counts its `missing` values."""

    def __init__(self, settings: Settings, resources: Resources) -> None:
        self._settings, self._resources = settings, resources
        self._missing: list[int] = []  # which several threads can append to

    @property
    def missing(self) -> int:
        """How many cells were skipped so far."""
        return sum(self._missing)

    def read_files(self, parts: Sequence[Part]) -> Iterator[Chunk]:
        """The chunks of tables if there is a `column`, and otherwise of plain text."""
        column, encoding = self._settings.column, self._settings.encoding
        files = (open_file(part, encoding, column) for part in parts)
        if column is not None:
            parsers = (parse for file in files for parse in read_table(file, column))
            return self._read_cells(self._resources.map(operator.call, parsers))

        for part in filter(is_named_as_table, parts):  # refused now, and not after the files before it
            refuse_table(open_file(part, encoding, None))
        if callable(self._settings.tokenize):
            blocks = (block.checked().tobytes() for block in text_blocks(files, after_last_line))
            lines = (line.decode().lstrip(BOM) for block in blocks for line in block.splitlines())
            return self._read_lists(self._call_tokenizer(lines))
        find_cut = functools.partial(before_last_token, letters_only=bool(self._settings.tokenize))
        batches = in_batches(text_blocks(files, find_cut), lambda block: len(block.text))  # files may be tiny
        return self._resources.map(self._split_blocks, batches)

    def read_sentences(self, corpus: Any, dictionary: WordsById | None) -> tuple[Iterator[Chunk], bool]:
        """The chunks of what Python holds or yields, and whether it consists of bags."""
        settings = self._settings
        if settings.column is not None:
            return self._read_cells(frames.read_column(corpus, settings.column)), False
        cells, corpus = frames.cells_in(corpus, settings)
        if cells is not None:
            return self._read_cells(cells), False
        chunks, is_bag = read_documents(corpus, dictionary, settings, self._resources)
        return map(self._in_case, chunks), is_bag

    def _split_blocks(self, blocks: list[Block]) -> Chunk:
        texts = [block.checked() for block in blocks]
        return split_lines(texts[0] if len(texts) == 1 else np.concatenate(texts), self._settings)

    def _read_cells(self, batches: Iterable[Entries]) -> Iterator[Chunk]:
        return self._resources.map(operator.call, (task for cells in batches for task in self._tasks_for_cells(cells)))

    def _tasks_for_cells(self, cells: Entries) -> Iterator[_Task]:
        present = without_missing(cells)
        self._missing.append(len(cells) - len(present))
        if not len(present):
            return
        present = with_lists_read(present)
        if self._settings.tokenize:
            present = with_passages_joined(present)
        if isinstance(present, list):
            for are_texts, run in itertools.groupby(present, lambda cell: isinstance(cell, str)):
                if are_texts:
                    yield from self._tasks_for_texts(list(run))
                else:
                    chunks = self._read_lists(map(self._checked_list, run))
                    yield from (Held(self._in_case(chunk)) for chunk in chunks)
        elif pa.types.is_large_string(present.type):
            yield from self._tasks_for_texts(present)
        else:
            yield lambda: self._in_case(number_lists(present))

    def _tasks_for_texts(self, texts: Entries) -> Iterator[_Task]:
        if callable(self._settings.tokenize):
            texts = texts if isinstance(texts, list) else texts.to_pylist()
            yield from map(Held, self._read_lists(self._call_tokenizer(texts)))
        else:
            yield functools.partial(split_strings, texts, self._settings)

    def _call_tokenizer(self, texts: Iterable[str]) -> Iterator[list[Any]]:
        """Only the reading thread calls the user's function, which may not be safe on several."""
        function = self._settings.tokenize
        assert callable(function)
        for text in filter(str.strip, texts):
            tokens = function(text.lower() if self._settings.lowercase else text)
            if isinstance(tokens, str | bytes | dict | set) or not isinstance(tokens, Iterable):
                raise TypeError(f"tokenize must return a list of tokens, but for {text[:40]!r} gave {tokens!r:.40}")
            yield list(tokens)

    def _checked_list(self, cell: Any) -> list[Any]:
        if isinstance(cell, bytes | dict) or not isinstance(cell, Iterable):
            raise TypeError(f"a cell holds {cell!r:.40}; each must be text, a list of tokens or missing")
        if isinstance(cell, set | frozenset) and self._settings.ordered:
            raise TypeError("a cell holds a set, whose tokens have no order; pass ordered=False")
        tokens: list[Any] = cell.tolist() if isinstance(cell, np.ndarray) else list(cell)
        if set(map(type, tokens)) <= {str, int}:
            return tokens
        return [token for token in tokens if isinstance(token, str) or not is_missing(token)]

    def _read_lists(self, documents: Iterable[list[Any]]) -> Iterator[Chunk]:
        """As in a file, what has no token is no document."""
        return read_lists(filter(None, documents), CHUNK_TOKENS, self._resources)

    def _in_case(self, chunk: Chunk) -> Chunk:
        """A chunk of token lists, in lower case if that is asked for. Each distinct word is lowered only once."""
        if not self._settings.lowercase:
            return chunk
        words = chunk.words.tolist()
        lowered = [word.lower() if isinstance(word, str) else word for word in words]
        if lowered == words:
            return chunk
        (merged,) = read_lists([lowered], len(lowered) + 1, self._resources)  # its last id is END, which -1 picks
        counts = np.bincount(merged.ids[:-1], chunk.counts).astype(np.int64)
        return Chunk(merged.words, merged.ids[chunk.ids], counts, merged.hashes, chunk.documents)


def report_missing(missing: int, settings: Settings) -> None:
    """Log how many cells were skipped, if any were."""
    if missing:
        where = "" if settings.column is None else f" in the column {settings.column!r}"
        logger.warning("skipped %i missing or empty values%s", missing, where)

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
from ..settings import Settings
from . import frames
from .bags import WordsById
from .blocks import BOM, Block, after_last_line, before_last_token, in_batches
from .chunk import Chunk
from .columns import (
    Entries,
    as_list,
    is_missing,
    number_lists,
    split_strings,
    with_lists_read,
    with_missing_empty,
    with_passages_joined,
    without_missing,
)
from .documents import CHUNK_TOKENS, read_documents
from .lists import numbering_of, read_lists
from .raw import split_lines
from .sources import Part
from .table_files import is_named_as_table, open_file, read_table, refuse_table, text_blocks

logger = logging.getLogger(__name__)

type _Task = Callable[[], Chunk]

_PLAIN_TOKENS = frozenset([str, int])


class Reader:
    """Reads one corpus, and counts its `missing` values. If it `keeps_empty`, each cell is a document, in one chunk."""

    def __init__(self, settings: Settings, resources: Resources, keeps_empty: bool = False) -> None:
        self._settings, self._resources, self._keeps_empty = settings, resources, keeps_empty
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
            return self.read_cells(self._resources.map(operator.call, parsers))

        for part in filter(is_named_as_table, parts):  # refused now, and not after the files before it
            refuse_table(open_file(part, encoding, None))
        if callable(self._settings.tokenize):
            blocks = (block.checked().tobytes() for block in text_blocks(files, after_last_line))
            lines = (line.decode().lstrip(BOM) for block in blocks for line in block.splitlines())
            return read_lists(filter(None, self._call_tokenizer(lines)), CHUNK_TOKENS, self._resources)
        find_cut = functools.partial(before_last_token, letters_only=bool(self._settings.tokenize))
        batches = in_batches(text_blocks(files, find_cut), lambda block: len(block.text))  # files may be tiny
        return self._resources.map(self._split_blocks, batches)

    def read_sentences(self, corpus: Any, dictionary: WordsById | None) -> tuple[Iterator[Chunk], bool]:
        """The chunks of what Python holds or yields, and whether it consists of bags."""
        settings = self._settings
        if settings.column is not None:
            return self.read_cells(frames.read_column(corpus, settings.column)), False
        cells, corpus = frames.cells_in(corpus, settings)
        if cells is not None:
            return self.read_cells(cells), False
        chunks, is_bag = read_documents(corpus, dictionary, settings, self._resources)
        return map(self._in_case, chunks), is_bag

    def _split_blocks(self, blocks: list[Block]) -> Chunk:
        texts = [block.checked() for block in blocks]
        return split_lines(texts[0] if len(texts) == 1 else np.concatenate(texts), self._settings)

    def read_cells(self, batches: Iterable[Entries]) -> Iterator[Chunk]:
        """The chunks of batches of cells."""
        return self._resources.map(operator.call, (task for cells in batches for task in self._tasks_for_cells(cells)))

    def _tasks_for_cells(self, cells: Entries) -> Iterator[_Task]:
        present = with_missing_empty(cells) if self._keeps_empty else without_missing(cells)
        self._missing.append(len(cells) - len(present))
        if not len(present):
            return
        present = with_lists_read(present)
        if self._settings.tokenize:
            present = with_passages_joined(present)
        if isinstance(present, list):
            for kind, run in itertools.groupby(present, type):
                tasks_for = self._tasks_for_texts if issubclass(kind, str) else self._tasks_for_lists
                yield from tasks_for(list(run))
        elif pa.types.is_large_string(present.type):
            yield from self._tasks_for_texts(present)
        else:
            yield lambda: self._in_case(number_lists(present, self._keeps_empty))

    def _tasks_for_texts(self, texts: Entries) -> Iterator[_Task]:
        if callable(self._settings.tokenize):
            yield self._numbering_of(list(self._call_tokenizer(as_list(texts))))
        else:
            yield functools.partial(split_strings, texts, self._settings, self._keeps_empty)

    def _tasks_for_lists(self, cells: Entries) -> Iterator[_Task]:
        """For cells of one type."""
        is_plain = type(cells[0]) is list and _PLAIN_TOKENS.issuperset(map(type, itertools.chain.from_iterable(cells)))
        numbering = self._numbering_of(cells if is_plain else list(map(self._checked_list, cells)))
        yield lambda: self._in_case(numbering())

    def _numbering_of(self, documents: list[Any]) -> _Task:
        """As in a file, what has no token is usually no document."""
        return numbering_of(documents if self._keeps_empty else list(filter(None, documents)))

    def _call_tokenizer(self, texts: Iterable[str]) -> Iterator[list[Any]]:
        """Only the reading thread calls the user's function, which may not be safe on several."""
        function = self._settings.tokenize
        assert callable(function)
        for text in texts:
            tokens = function(text.lower() if self._settings.lowercase else text) if text.strip() else []
            if isinstance(tokens, str | bytes | dict | set) or not isinstance(tokens, Iterable):
                raise TypeError(f"tokenize must return a list of tokens, but for {text[:40]!r} gave {tokens!r:.40}")
            yield list(tokens)

    def _checked_list(self, cell: Any) -> list[Any]:
        if isinstance(cell, bytes | dict) or not isinstance(cell, Iterable):
            raise TypeError(f"a cell holds {cell!r:.40}; each must be text, a list of tokens or missing")
        if isinstance(cell, set | frozenset) and self._settings.ordered:
            raise TypeError("a cell holds a set, whose tokens have no order; pass ordered=False")
        tokens: list[Any] = cell.tolist() if isinstance(cell, np.ndarray) else list(cell)
        return [token for token in tokens if isinstance(token, str | int) or not is_missing(token)]

    def _in_case(self, chunk: Chunk) -> Chunk:
        """A chunk of token lists, in lower case if that is asked for. Each distinct word is lowered only once."""
        if not self._settings.lowercase:
            return chunk
        words = chunk.words.tolist()
        lowered = [word.lower() if isinstance(word, str) else word for word in words]
        if lowered == words:
            return chunk
        merged = numbering_of([lowered])()  # its last id is END, which -1 picks
        counts = np.bincount(merged.ids[:-1], chunk.counts).astype(np.int64)
        return Chunk(merged.words, merged.ids[chunk.ids], counts, merged.hashes, chunk.documents)


def report_missing(missing: int, settings: Settings) -> None:
    """Log how many cells were skipped, if any were."""
    if missing:
        where = "" if settings.column is None else f" in the column {settings.column!r}"
        logger.warning("skipped %i missing or empty values%s", missing, where)

"""Any corpus -> chunks in which document n is text n, so that results line up with the user's rows.

Training skips what is missing or empty. Here that is a document without tokens, and no chunk cuts a document.
"""

from collections.abc import Iterator, Mapping
from copy import replace
from typing import Any

import numpy as np

from .._runtime.resources import Resources
from ..settings import Settings
from . import check_one_corpus, frames
from .bags import WordsById, is_bag, unpack_bags, words_by_id
from .blocks import BOM, after_last_line
from .chunk import Chunks
from .columns import ColumnName, Entries, as_list, check_column
from .documents import Corpus, as_basket, check_corpus, field_names, in_word_order, read_documents
from .lists import is_integer_matrix
from .reader import Reader
from .sources import CorpusFile, Part, list_files
from .table_files import open_file, read_parquet_column, read_table, text_blocks

_SIGNS_OF_TABLES = "collect_batches", "column_names", "columns", "schema"  # the first, since lazy frames warn of others


def read_aligned(
    texts: Corpus | None,
    corpus_file: CorpusFile | None,
    settings: Settings,
    resources: Resources,
    dictionary: WordsById | None = None,
) -> Chunks:
    """`column` applies only to what is a table."""
    check_one_corpus(texts, corpus_file)
    reader = Reader(replace(settings, ordered=False), resources, keeps_empty=True)  # so that sets pass
    if corpus_file is not None:
        parts = [Part(file) for file in list_files(corpus_file, of_tables=settings.column is not None)]
        if settings.column is not None:
            return Chunks(reader.read_files(parts))
        return Chunks(reader.read_cells(lines for part in parts for lines in _lines(part, settings.encoding)))
    if is_integer_matrix(texts):
        return Chunks(*read_documents(texts, None, settings, resources))
    if settings.column is not None and _is_table(texts):
        return Chunks(reader.read_cells(frames.read_column(texts, settings.column)))
    if isinstance(texts, str):
        raise TypeError(f"got one text or path, {texts[:40]!r}; put a text in a list, and pass a file as corpus_file=")
    check_corpus(texts)
    if frames.is_arrow(texts):
        return Chunks(reader.read_cells(frames.cells_of(texts)))

    documents: Any
    firsts, rest = frames.peeked(in_word_order(texts), 1)
    first, documents = firsts[0] if firsts else None, texts if type(texts) is list else rest
    if _is_table(first) or field_names(first):
        if settings.column is None:
            raise TypeError(f"the texts are rows with fields, such as {first!r:.60}; pick one with column=")
        return Chunks(reader.read_cells(frames.read_column(documents, settings.column)))
    if has_bags := isinstance(first, list | tuple) and is_bag(list(first)):
        if (dictionary := getattr(texts, "id2word", dictionary)) is None:
            raise TypeError("the texts hold (id, count) pairs; give the model their Dictionary, as dictionary=")
        documents = unpack_bags(documents, words_by_id(dictionary), settings)
    if has_sets := isinstance(first, set | frozenset):
        random = np.random.default_rng(settings.seed)
        documents = (as_basket(each, random) if isinstance(each, set | frozenset) else each for each in documents)
    return Chunks(reader.read_cells(frames.cells_of(documents)), has_bags or has_sets)


def read_labels(table: Any, corpus_file: CorpusFile | None, column: ColumnName, encoding: str) -> list[Any]:
    """Another column of a table, with a value of any type for each text that `read_aligned` finds there."""
    if corpus_file is not None:
        parts = map(Part, list_files(corpus_file, of_tables=True))
        return [label for part in parts for cells in _cells_in(part, column, encoding) for label in as_list(cells)]
    if not _is_table(table):
        return [label for cells in frames.read_column(table, column) for label in as_list(cells)]
    names = table if isinstance(table, Mapping) else getattr(table, "column_names", None) or table.columns
    labels = table[check_column(column, list(names), "the table")]
    return list(labels.to_pylist() if hasattr(labels, "to_pylist") else labels)


def _cells_in(part: Part, column: ColumnName, encoding: str) -> Iterator[Entries]:
    if (file := open_file(part, encoding, column)).format == "parquet":
        return read_parquet_column(part, str(column))
    return (parse() for parse in read_table(file, column))


def _is_table(value: Any) -> bool:
    return isinstance(value, Mapping) or any(hasattr(value, name) for name in _SIGNS_OF_TABLES)


def _lines(part: Part, encoding: str) -> Iterator[Entries]:
    """The lines of a plain file, blank ones too."""
    lines: list[str] = []
    for block in text_blocks([open_file(part, encoding, None)], after_last_line):
        yield lines
        text = block.checked().tobytes().decode().replace(BOM, "")
        lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")[:-1]
    yield lines if lines[-1:] != [""] or text.endswith("\r\n") else lines[:-1]  # the reader adds a line end to a file

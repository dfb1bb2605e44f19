"""Stage 1: any corpus -> chunks of word ids and a tally of words, read once."""

import os

from .._runtime.resources import Resources
from ..settings import Settings
from .bags import WordsById
from .chunk import Chunks
from .documents import Corpus
from .reader import Reader, report_missing
from .sources import CorpusFile, Part, list_files
from .tally import Tally, TrimRule
from .text import Text

__all__ = ["Corpus", "CorpusFile", "Text", "TrimRule", "WordsById", "as_arguments", "check_one_corpus", "read_corpus"]


def read_corpus(
    sentences: Corpus | None,
    corpus_file: CorpusFile | None,
    settings: Settings,
    resources: Resources,
    dictionary: WordsById | None = None,
    trim_rule: TrimRule | None = None,
) -> Text:
    """Read whichever of `sentences` and `corpus_file` is given."""
    check_one_corpus(sentences, corpus_file)
    reader = Reader(settings, resources)
    if corpus_file is not None:
        files = list_files(corpus_file, of_tables=settings.column is not None)
        chunks, is_bag = reader.read_files([Part(file) for file in files]), False
    elif isinstance(sentences, Chunks):
        chunks, is_bag = iter(sentences.chunks), sentences.is_bag
    else:
        chunks, is_bag = reader.read_sentences(sentences, dictionary)
    text = Text.read(chunks, Tally(settings.max_vocab_size, trim_rule), settings.ordered, is_bag, resources)
    report_missing(reader.missing, settings)
    return text


def check_one_corpus(sentences: Corpus | None, corpus_file: CorpusFile | None) -> None:
    """Raise TypeError unless exactly one of the two is given."""
    if (sentences is None) == (corpus_file is None):
        raise TypeError("pass either token lists or corpus_file, and not both")


def as_arguments(corpus: Corpus | str | os.PathLike[str]) -> tuple[Corpus | None, CorpusFile | None]:
    """(sentences, corpus_file), for functions that take token lists or a path in one argument."""
    return (None, corpus) if isinstance(corpus, str | os.PathLike) else (corpus, None)

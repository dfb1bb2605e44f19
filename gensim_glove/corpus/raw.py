"""Files of raw text -> token lists."""

from collections.abc import Iterator

import gensim.utils

from .files import CorpusFile, list_files, read_blocks


def read_raw_text(corpus_file: CorpusFile, encoding: str, lowercase: bool, tokenize: bool) -> Iterator[list[str]]:
    """A document a line, split by Gensim's tokeniser if `tokenize`, and otherwise at whitespace."""
    split = gensim.utils.tokenize if tokenize else str.split
    document: list[str] = []
    for file in list_files(corpus_file):
        for block in read_blocks(file, encoding):
            text = block.decode().lower() if lowercase else block.decode()
            *finished_lines, unfinished_line = text.split("\n")
            for line in finished_lines:
                document += split(line)
                if document:
                    yield document
                    document = []
            document += split(unfinished_line)

"""Reading files for --lowercase and --tokenize."""

from collections.abc import Iterable, Iterator

from gensim import utils

from ..corpus.files import read_blocks


def read_raw_text(files: Iterable[str | int], encoding: str, lowercase: bool, tokenize: bool) -> Iterator[list[str]]:
    """The tokens of each line that has any."""
    document: list[str] = []
    for block in (block for file in files for block in read_blocks(file, encoding)):
        text = block.decode().lower() if lowercase else block.decode()
        for number, line in enumerate(text.split("\n")):
            if number and document:
                yield document
                document = []
            document += utils.tokenize(line) if tokenize else line.split()

"""Reading analogies: four words a line, under optional `: section` lines."""

from typing import NamedTuple

from .._runtime.files import PathLike
from ..formats.streams import unpacked
from .delimited import Line, read_lines


class Analogy(NamedTuple):
    """The first word is to the second as the third is to the fourth."""

    words: list[str]
    section: str

    @property
    def is_syntactic(self) -> bool:
        """The convention of Google's set."""
        return self.section.startswith("gram")


def read_analogies(path: PathLike) -> list[Analogy]:
    """The analogies in a file, or a ValueError that names the line that is not one."""
    section, analogies = "", []
    with unpacked(path) as content:
        for line in read_lines(content):
            text = line.text.strip()
            if text.startswith(": "):
                section = text[2:].strip()
            else:
                analogies.append(Analogy(_four_words(line), section))
        if not analogies:
            raise ValueError("it has no analogies; put four words on each line")
    return analogies


def _four_words(line: Line) -> list[str]:
    for delimiter in "\t;,":
        words = [cell for cell in line.cells(delimiter) if cell]
        # Between spaces, a comma may be part of a word, as in 1,000.
        splits_words = delimiter != "\t" and any(" " in word for word in words) and len(line.text.split()) == 4
        if len(words) == 4 and not splits_words:
            return words
    words = line.text.split()
    if len(words) != 4:
        raise line.is_not("four words or ': section'")
    return words

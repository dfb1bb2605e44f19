"""Reading analogies: four words a line, under optional `: section` lines."""

import bisect
from typing import NamedTuple

from .._runtime.files import PathLike
from ..formats.streams import unpacked
from .delimited import read_lines, split_rows, without_comments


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
    analogies = []
    with unpacked(path) as content:
        lines = without_comments(read_lines(content.file))
        sections = {
            n: line.strip('"\t;, ')[2:].strip() for n, line in enumerate(lines, 1) if line.lstrip('" ')[:2] == ": "
        }
        rows = split_rows(["" if n in sections else line for n, line in enumerate(lines, 1)], 4, may_use_spaces=True)
        numbers, names = [0, *sections], ["", *sections.values()]
        for row in rows:
            if len(words := list(filter(None, row.cells))) != 4:
                raise row.is_not("four words or ': section'")
            analogies.append(Analogy(words, names[bisect.bisect(numbers, row.number) - 1]))
        if not analogies:
            raise ValueError("it has no analogies; put four words on each line")
    return analogies

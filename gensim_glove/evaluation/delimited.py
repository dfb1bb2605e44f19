"""The lines and cells of a test set, as an editor or a spreadsheet saved it."""

import csv
import re
from typing import NamedTuple

from ..formats.streams import Content

DELIMITERS = "\t;, "  # where several fit, the first is meant

# Blank, bare separators, a comment, or Excel's declaration of its delimiter.
_SKIPPED = re.compile(r'[\s,;"]*|#.*|sep=.\s*')


class Line(NamedTuple):
    """A line without its ending."""

    number: int
    text: str

    def cells(self, delimiter: str) -> list[str]:
        """The fields, unquoted and trimmed."""
        text = " ".join(self.text.split()) if delimiter == " " else self.text
        try:
            fields = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise self.is_not(f"a row of a table ({error})") from None
        return [field.strip() for field in fields]

    def is_not(self, expected: str) -> ValueError:
        """The error for a line that should have been `expected`."""
        return ValueError(f"line {self.number} should be {expected}, got {self.text[:60]!r}")


def read_lines(content: Content) -> list[Line]:
    """The lines that say something."""
    try:
        text = content.file.read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it as UTF-8 (in Excel, as CSV UTF-8)") from None
    lines = [Line(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1)]
    for line in lines:
        if "\0" in line.text:
            raise line.is_not("UTF-8 text without NUL characters")
    return [line for line in lines if not _SKIPPED.fullmatch(line.text)]

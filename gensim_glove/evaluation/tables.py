"""Results that print as a table in a terminal or a notebook, and save as CSV or JSON."""

import csv
import html
import json
import math
from pathlib import Path
from typing import Any

from tabulate import tabulate

from .._runtime.files import PathLike, check_writable, replacing


def check_table_path(path: PathLike) -> None:
    """Raise unless `Table.save` could write to `path`."""
    if Path(path).suffix.lower() not in (".csv", ".json"):
        raise ValueError(f"a table is saved as .csv or .json, got {path}")
    check_writable(path)


class Table:
    """Subclasses supply `cells` for reading and `records` for saving."""

    def cells(self) -> list[list[str]]:
        """The header and the rows, as text."""
        raise NotImplementedError

    def records(self) -> list[dict[str, object]]:
        """The data, as one flat dict a row; `pandas.DataFrame` takes this."""
        raise NotImplementedError

    def notes(self) -> list[str]:
        """Lines to show under the table."""
        return []

    def save(self, path: PathLike) -> None:
        """Write `records` as CSV or JSON, by the extension of `path`."""
        check_table_path(path)
        records = [
            {name: None if isinstance(value, float) and math.isnan(value) else value for name, value in record.items()}
            for record in self.records()
        ]
        with replacing(path) as draft, open(draft, "w", encoding="utf-8", newline="") as file:
            if draft.suffix.lower() == ".json":
                json.dump(records, file, indent=1, ensure_ascii=False)
            elif records:
                rows: list[list[Any]] = [list(records[0]), *(list(record.values()) for record in records)]
                csv.writer(file).writerows(map(_as_text, row) for row in rows)

    def __repr__(self) -> str:
        return "\n".join([self._render("simple"), *self.notes()])

    def _repr_html_(self) -> str:
        return "".join([self._render("html"), *(f"<p>{html.escape(note)}</p>" for note in self.notes())])

    def _render(self, style: str) -> str:
        header, *rows = self.cells()
        align = ["left"] + ["right"] * (len(header) - 1) if rows else None
        return str(tabulate(rows, header, style, disable_numparse=True, colalign=align))


def _as_text(value: object) -> object:
    """Spreadsheets run text that starts like a formula, unless an apostrophe comes first."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value

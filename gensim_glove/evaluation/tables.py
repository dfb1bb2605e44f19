"""Results that print as a table in a terminal or a notebook, and save as CSV or JSON."""

import csv
import html
import json
import math
from pathlib import Path
from typing import Any

from tabulate import tabulate

from .._runtime.files import PathLike, replacing
from ..formats.streams import check_target

_STARTS_OF_FORMULAS = ("=", "+", "-", "@", "\t", "\r")


def check_table_path(path: PathLike) -> None:
    """Raise unless `Table.save` could write to `path`."""
    if Path(path).suffix.lower() not in (".csv", ".json"):
        raise ValueError(f"a table is saved as .csv or .json, got {path}")
    check_target(path)


class Table:
    """The base of results that print as a table, in a terminal or a notebook, and that can be saved."""

    def cells(self) -> list[list[str]]:
        """The header and the rows, as text."""
        raise NotImplementedError

    def records(self) -> list[dict[str, object]]:
        """The data, as one flat dict a row."""
        raise NotImplementedError

    def to_pandas(self) -> Any:
        """The `records` as a `pandas.DataFrame`."""
        import pandas

        return pandas.DataFrame(self.records())

    def notes(self) -> list[str]:
        """Lines to show under the table."""
        return []

    def save(self, path: PathLike) -> None:
        """Write `records` to a `.csv` or a `.json` file.

        In a CSV, text that a spreadsheet would run as a formula gets a leading apostrophe.

        Examples
        --------
        >>> from gensim_glove import probability_ratios
        >>> probability_ratios([["ice", "water", "steam"]], probes=["water"]).save("ratios.csv")
        >>> Path("ratios.csv").read_text().splitlines()[0]
        'k,P(k|ice),P(k|steam),ratio'
        """
        check_table_path(path)
        records = [{name: _without_nan(value) for name, value in record.items()} for record in self.records()]
        with replacing(path) as draft, open(draft, "w", encoding="utf-8", newline="") as file:
            if draft.suffix.lower() == ".json":
                json.dump(records, file, indent=1, ensure_ascii=False)
            elif records:
                writer = csv.writer(file)
                writer.writerow(map(_as_text, records[0]))
                writer.writerows(map(_as_text, record.values()) for record in records)

    def __repr__(self) -> str:
        return "\n".join([self._render("simple"), *self.notes()])

    def _repr_html_(self) -> str:
        notes = [f"<p>{html.escape(note)}</p>" for note in self.notes()]
        return self._render("html") + "".join(notes)

    def _render(self, style: str) -> str:
        header, *rows = self.cells()
        align = ["left"] + ["right"] * (len(header) - 1)
        return str(tabulate(rows, header, style, disable_numparse=True, colalign=align if rows else None))


def _without_nan(value: object) -> object:
    return None if isinstance(value, float) and math.isnan(value) else value


def _as_text(value: object) -> object:
    """Spreadsheets run text that starts like a formula, unless an apostrophe comes first."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_STARTS_OF_FORMULAS) else value

"""The README's picture: each system's mean on the scorecard against its time, from a table that peers.py printed.

python benchmarks/peers.py corpus.txt --data data/ --stanford GloVe/build --systems glove cbow skip-gram > table.md
python benchmarks/picture.py table.md docs/images/quality-time.png
"""

import argparse
import statistics
from pathlib import Path

from matplotlib import ticker
from matplotlib.figure import Figure

#: The systems to draw: each one's label, and on which side of its point that goes.
LABELS = {
    "glove": ("Glove (this library)", "right"),
    "fasttext": ("fastText", "above"),
    "skip-gram": ("Skip-gram", "below"),
    "tuned-cbow": ("CBOW, tuned", "above"),
    "cbow": ("CBOW, Gensim's defaults", "below"),
    "stanford": ("Stanford's GloVe", "above"),
}
SIDES = {
    "right": {"xytext": (10, 0), "ha": "left", "va": "center"},
    "above": {"xytext": (0, 7), "ha": "center", "va": "bottom"},
    "below": {"xytext": (0, -8), "ha": "center", "va": "top"},
}


def read_points(markdown: str) -> dict[str, tuple[float, float]]:
    """Each system's best time and its mean score, over all its rows in any number of tables."""
    runs: dict[str, list[dict[str, str]]] = {}
    header: list[str] = []
    for line in markdown.splitlines():
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if cells[0] == "system":
            header = cells
        elif cells[0] in LABELS and {"seconds", "mean"} <= set(header):
            runs.setdefault(cells[0], []).append(dict(zip(header, cells, strict=True)))
    return {
        system: (min(float(row["seconds"]) for row in rows), statistics.fmean(float(row["mean"]) for row in rows))
        for system, rows in runs.items()
    }


def draw(points: dict[str, tuple[float, float]]) -> Figure:
    figure = Figure(figsize=(7, 3.2), dpi=110, layout="constrained")
    ax = figure.subplots()
    for system, point in points.items():
        label, side = LABELS[system]
        colour, weight = ("#c2410c", "bold") if system == "glove" else ("#475569", "normal")
        ax.plot(*point, "o", color=colour, markersize=8)
        ax.annotate(label, point, textcoords="offset points", color=colour, weight=weight, **SIDES[side])
    ax.set(xscale="log", xlabel="Seconds from text file to vectors (log scale)", ylabel="Quality (mean score)")
    ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    ax.yaxis.set_major_locator(ticker.MultipleLocator(5))
    ax.margins(0.13, 0.18)
    ax.grid(color="#e2e8f0")
    ax.spines[["top", "right"]].set_visible(False)
    return figure


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path, help="what `peers.py --data` printed")
    parser.add_argument("output", type=Path, help="the picture's file")
    options = parser.parse_args(arguments)
    points = read_points(options.table.read_text(encoding="utf-8"))
    if not points:
        parser.error(f"{options.table} has no table with the columns system, seconds and mean; run peers.py --data")
    draw(points).savefig(options.output)


if __name__ == "__main__":
    main()

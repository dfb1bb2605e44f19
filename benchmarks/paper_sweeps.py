"""The paper's figures 2 to 4: quality against dimension, window, corpus size and training time.

    python benchmarks/paper_sweeps.py corpus.txt --sets eval/ --output docs/images

The size sweep uses the whole corpus; the others its first --tokens, and the time sweep its first --time-tokens.
"""

import itertools
import tempfile
import time
from pathlib import Path
from typing import Any

import common
from gensim.models import Word2Vec
from matplotlib import pyplot

from gensim_glove import PAPER, Glove
from gensim_glove.evaluation import comparison

RECIPES: dict[str, dict[str, Any]] = {"Glove": {}, "Glove.paper": {**PAPER, **common.STANFORD_DEMO}}
ANALOGY_PARTS = {
    "semantic": "questions-words semantic",
    "syntactic": "questions-words syntactic",
    "total": "questions-words",
}


def head(corpus: Path, tokens: int, path: Path) -> Path:
    """Copy whole lines until there are at least `tokens`."""
    with open(corpus, encoding="utf-8") as source, open(path, "w", encoding="utf-8") as target:
        for line in source:
            if tokens <= 0:
                break
            target.write(line)
            tokens -= len(line.split())
    return path


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tokens", type=int, default=17_002_727)
    parser.add_argument("--time-tokens", type=int, default=5_000_000)
    parser.add_argument("--output", type=Path, default=Path())
    parser.add_argument("--only", nargs="+", choices=["settings", "time"], default=["settings", "time"])
    options = parser.parse_args()
    common.warm_up()

    def run(make: Any, path: Path, **settings: Any) -> dict[str, Any]:
        started = time.perf_counter()
        model = make(corpus_file=str(path), workers=options.workers, **settings)
        row = {"seconds": time.perf_counter() - started, "million tokens": model.corpus_total_words / 1e6}
        return settings | row | common.scores(model.wv, options.sets)

    def sweep_settings(folder: Path) -> None:
        base = head(options.corpus, options.tokens, folder / "base.txt")
        sizes = [head(options.corpus, n, folder / f"{n}.txt") for n in (2 * 10**6, 5 * 10**6)] + [base, options.corpus]
        sweeps = [
            ("vector_size", "dimensions", [(base, {"vector_size": n}) for n in (25, 50, 100, 200, 300)]),
            ("window", "window, both sides", [(base, {"window": n}) for n in (2, 4, 6, 10)]),
            ("window", "window, left only", [(base, {"window": n, "symmetric": False}) for n in (2, 4, 6, 10)]),
            ("million tokens", "million tokens", [(path, {}) for path in sizes]),
        ]
        figure, axes = pyplot.subplots(2, 4, figsize=(12, 6), sharey=True, layout="constrained")
        for ax, (name, (x, label, runs)) in zip(axes.flat, itertools.product(RECIPES, sweeps), strict=True):
            rows = [run(Glove, path, **RECIPES[name] | settings) for path, settings in runs]
            for part, key in ANALOGY_PARTS.items():
                ax.plot([row[x] for row in rows], [row[key] for row in rows], marker="o", label=part)
            ax.set(xlabel=label, title=name)
            common.report(
                [{name: label, x: row[x]} | {part: row[key] for part, key in ANALOGY_PARTS.items()} for row in rows]
            )
        for ax in axes[:, 0]:
            ax.set_ylabel("analogy accuracy, %")
        axes[0, 0].legend()
        figure.savefig(options.output / "sweeps.png", dpi=80)

    def sweep_time(folder: Path) -> None:
        path, table = head(options.corpus, options.time_tokens, folder / "time.txt"), []
        systems = {name: (Glove, settings, (2, 5, 10, 25, 50)) for name, settings in RECIPES.items()}
        for name, epochs in ("CBOW", (2, 5, 15)), ("skip-gram", (1, 3, 10)):
            systems[name] = Word2Vec, {k: v for k, v in comparison.SYSTEMS[name].items() if k != "model"}, epochs
        figure, axes = pyplot.subplots(1, 2, figsize=(10, 4), layout="constrained")
        for name, (make, settings, counts) in systems.items():
            rows = [run(make, path, **settings | {"epochs": epochs}) for epochs in counts]
            for ax, key, label in zip(
                axes, ("questions-words", "score"), ("analogy accuracy, %", "score"), strict=True
            ):
                ax.plot([row["seconds"] for row in rows], [row.get(key) for row in rows], marker="o", label=name)
                ax.set(xscale="log", xlabel="seconds, text file to vectors", ylabel=label)
            table += [
                {"system": name} | {k: row.get(k) for k in ("epochs", "seconds", "questions-words", "score")}
                for row in rows
            ]
        axes[0].legend()
        figure.savefig(options.output / "time.png", dpi=80)
        common.report(table)

    with tempfile.TemporaryDirectory() as folder:
        for name in options.only:
            {"settings": sweep_settings, "time": sweep_time}[name](Path(folder))


if __name__ == "__main__":
    main()

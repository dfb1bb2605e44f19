"""What the benchmarks share: the score, the machine's description, and running a job in a process of its own."""

import argparse
import multiprocessing
import os
import platform
import resource
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from gensim.models import KeyedVectors
from llvmlite.binding import get_host_cpu_name
from tabulate import tabulate

from gensim_glove import Counts, Glove, evaluate
from gensim_glove._runtime.resources import Resources
from gensim_glove.corpus.sample import GENSIM_DATA
from gensim_glove.evaluation.scores import ANALOGIES, PAIRS
from gensim_glove.training.survey import survey_counts

SKIP_GRAM = {"sg": 1, "window": 10, "sample": 1e-4}
STANFORD_DEMO = {"window": 10, "x_max": 10, "epochs": 15}
IN_SCORE = ("questions-words", "wordsim353", "simlex999", "men3000", "rw")
OUTSIDE_SCORE = ("msr", "scws", "rg65", "mc30")


def parser(description: str | None) -> argparse.ArgumentParser:
    """Arguments that most benchmarks take."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sets", type=Path, help="folder of test sets: word pairs in *.tsv, analogies in *.txt")
    parser.add_argument("--workers", type=int, default=2)
    return parser


def scores(wv: KeyedVectors, folder: Path | None) -> dict[str, float]:
    """Scores x 100 on Gensim's sets and those under `folder`. "score" and "outside" are means; see docs/figures.md."""
    analogies, pairs = list(ANALOGIES), list(PAIRS)
    if folder:
        analogies += sorted(folder.rglob("*.txt"))
        others = (path for path in folder.rglob("*.tsv") if path.parent.name != "categories")
        pairs += sorted(path for path in others if path.stem != "ws353")  # Gensim has that one
    found = evaluate(wv, analogies, restrict_vocab=30_000) | evaluate(wv, pairs=pairs)
    values = {name: 100 * score.value for name, score in found.items() if score.coverage > 0.01}
    means = {"score": IN_SCORE, "outside": OUTSIDE_SCORE}
    means = {name: sets for name, sets in means.items() if values.keys() >= set(sets)}
    return {name: statistics.fmean(values[each] for each in sets) for name, sets in means.items()} | values


def warm_up() -> None:
    """Load the compiled code, so that timings leave that out as they leave out imports."""
    Glove(corpus_file=GENSIM_DATA / "lee_background.cor", epochs=1, backend="cpu")


def nonzero(counts: Counts) -> int:
    """Cells in the whole matrix."""
    return survey_counts(counts, Resources().configure(1, None, None)).nonzero


def peak_gigabytes(who: int = resource.RUSAGE_SELF) -> float:
    """The largest resident size so far."""
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def isolated(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function` in a fresh process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        result = pool.submit(function, *arguments).result()
    print(result, file=sys.stderr, flush=True)  # so that a long run that is stopped has not lost all
    return result


def report(rows: list[dict[str, Any]]) -> None:
    """Print a Markdown table, and the machine it was measured on."""
    print(tabulate(rows, "keys", "github", floatfmt=".2f"))
    print(f"\n{os.process_cpu_count()} cores ({get_host_cpu_name()}), Python {platform.python_version()}\n", flush=True)

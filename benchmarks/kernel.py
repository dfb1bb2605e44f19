"""The CPU kernel's speed on one core, beside the limits that the core's arithmetic and its L3 cache set.

python benchmarks/kernel.py corpus.txt --vector-sizes 100 300 --min-counts 5 1

A pair of words takes four multiply-adds for each dimension, and its context's row is read and written once.
"""

import time
import timeit
from pathlib import Path
from typing import Any

import common
import numpy as np

from gensim_glove import Counts, count_cooccurrence
from gensim_glove._runtime.resources import Resources
from gensim_glove._runtime.simd import LANES
from gensim_glove._runtime.threads import one_blas_thread
from gensim_glove.parameters import Parameters
from gensim_glove.settings import Settings
from gensim_glove.training.backends.cpu import CpuBackend
from gensim_glove.training.cells import Cells
from gensim_glove.training.layout import Layout, padded, row_width
from gensim_glove.training.objective import make_objective
from gensim_glove.training.packing import pack_cells
from gensim_glove.training.survey import survey_counts

_MULTIPLY_ADDS = 4


def limits(vector_size: int) -> dict[str, float]:
    """Nanoseconds a pair, at BLAS's rate of multiply-adds and at NumPy's rate of updating 4 MB in place."""
    square, line = np.ones((768, 768), np.float32), np.ones(2**20, np.float32)
    with one_blas_thread():
        multiply_add = min(timeit.repeat(lambda: square @ square, number=1, repeat=20)) / len(square) ** 3
    update = min(timeit.repeat(lambda: np.negative(line, out=line), number=1, repeat=200)) / len(line)
    return {
        "arithmetic": 1e9 * multiply_add * _MULTIPLY_ADDS * padded(vector_size),
        "cache": 1e9 * update * row_width(vector_size),
    }


def cells_of(counts: Counts, workers: int) -> Cells:
    resources = Resources().configure(workers, None, None)
    objective = make_objective(survey_counts(counts, resources), Settings(), halved=True)
    return pack_cells(counts, objective, Layout.of(len(counts.words), objective.size), resources)


def measure(cells: Cells, vector_size: int) -> dict[str, Any]:
    words, backend = cells.layout.words, CpuBackend(cells, vector_size, workers=1)
    weights = Parameters.empty(vector_size, tied=True).grown(words, Settings())
    backend.load(cells.layout.to_table(weights, np.ones(words)), None)
    times = []
    for number in range(cells.rounds):
        started = time.perf_counter()
        backend.fit(number, None, rate=0.5, salt=number)
        times.append(1e9 * (time.perf_counter() - started) / (LANES * cells.groups_in(number)))
    row = {"words": words, "dimensions": vector_size, "weights MB": backend.table().nbytes / 1e6}
    limit = limits(vector_size)
    return row | {"ns a pair": np.median(times)} | limit | {"% of limit": 100 * max(limit.values()) / np.median(times)}


def main(arguments: list[str] | None = None) -> None:
    parser = common.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--vector-sizes", type=int, nargs="+", default=[100, 300])
    parser.add_argument("--min-counts", type=int, nargs="+", default=[5, 1], help="a lower one gives more words")
    options = parser.parse_args(arguments)
    rows = []
    for min_count in options.min_counts:
        counts = count_cooccurrence(corpus_file=options.corpus, min_count=min_count, workers=options.workers)
        cells = cells_of(counts, options.workers)
        rows += [measure(cells, size) for size in options.vector_sizes]
    common.report(rows)


if __name__ == "__main__":
    main()

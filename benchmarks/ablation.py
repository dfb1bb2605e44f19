"""What each departure from the paper gains: the defaults with one switched off at a time.

python benchmarks/ablation.py corpus.txt data/ --language en --seeds 1 2
"""

import statistics
import time
from pathlib import Path
from typing import Any

import common
from scorecard import scorecard

from gensim_glove import Glove

CHANGES: list[dict[str, Any]] = [
    {},
    {"initial_accumulator": 400},
    {"unseen": 0},
    {"spelling": 0},
    {"word_order": 0},
    {"spelling": 0, "word_order": 0},
    {"sample": 0},
    {"min_alpha": None},
    {"flattening": 0},
    {"shrinkage": 0},
    {"tied": False},
    {"repeat_weight": 1},
    {"x_max": 100},
    {"thinning": False},
]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("corpus")
    parser.add_argument("data", type=Path, help="folder of the scorecard's sets")
    parser.add_argument("--language", default="en")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    options, rows = parser.parse_args(), []
    common.warm_up()
    for change in CHANGES:
        runs = []
        for seed in options.seeds:
            started = time.perf_counter()
            wv = Glove(corpus_file=options.corpus, workers=options.workers, seed=seed, **change).wv
            runs.append({"seconds": time.perf_counter() - started} | scorecard(wv, options.data, options.language))
        rows.append({"change": change} | {name: statistics.fmean(run[name] for run in runs) for name in runs[0]})
    common.report(rows)


if __name__ == "__main__":
    main()

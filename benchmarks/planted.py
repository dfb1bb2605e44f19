"""Planted categories in small, dense vocabularies: the share of each word's three nearest that are of its category.

python benchmarks/planted.py
"""

import functools
import sys
from pathlib import Path

import common
from gensim.models import Word2Vec

from gensim_glove import Glove

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from checks import found  # noqa: E402
from generators import planted  # noqa: E402

# Words, categories, tokens, document length, signal, Zipf exponent, and a stronger split into two groups.
CASES = [
    (30, 6, 400_000, 2, 0.2, 0, 0),
    (100, 10, 300_000, 10, 0.15, 1, 0),
    (200, 20, 600_000, 20, 0.1, 0, 0.9),
    (500, 25, 1_000_000, 20, 0.1, 0, 0),
    (1000, 50, 3_000_000, 20, 0.2, 0, 0),
    (2000, 50, 300_000, 10, 0.4, 1, 0),
    (2000, 50, 800_000, 20, 0.15, 0, 0),
    (20_000, 200, 600_000, 10, 0.5, 0, 0),
]
SYSTEMS = {
    "Glove": Glove,
    "adaptive=False": functools.partial(Glove, adaptive=False),
    "Glove.paper": Glove.paper,
    "CBOW": Word2Vec,
}


def main() -> None:
    options, rows = common.parser(__doc__).parse_args(), []
    for case in CASES:
        corpus = planted(*case, seed=11)
        row = dict(zip(("words", "categories", "tokens", "length", "signal", "Zipf", "split"), case, strict=True))
        for name, make in SYSTEMS.items():
            try:
                row[name] = 100 * found(make(corpus, workers=options.workers), case[1])
            except AssertionError:  # the vectors have collapsed to zero
                row[name] = float("nan")
        rows.append(row)
    common.report(rows)


if __name__ == "__main__":
    main()

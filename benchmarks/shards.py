"""Word2Vec's loops over shards, beside one call on all the text: how long each takes, and what it scores.

python benchmarks/shards.py corpus.txt data/ --shards 10 100
"""

import itertools
import time
from pathlib import Path

import common
from scorecard import scorecard

from gensim_glove import Glove

Corpus = list[list[str]]


def loop(corpus: Corpus, shards: int, update: bool, sweeps: int, epochs: int, workers: int) -> Glove:
    """Train shard by shard, on a vocabulary that is built first or else is updated for each."""
    model = Glove(workers=workers)
    if not update:
        model.build_vocab(corpus)
    for _, n in itertools.product(range(sweeps), range(shards)):
        shard = corpus[len(corpus) * n // shards : len(corpus) * (n + 1) // shards]
        if update:
            model.build_vocab(shard, update=len(model.wv) > 0)
        model.train(shard, epochs=epochs)
    return model


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("data", type=Path, help="folder of the scorecard's sets")
    parser.add_argument("--shards", type=int, nargs="+", default=[10, 100])
    options, rows = parser.parse_args(), []
    corpus = [line.split() for line in options.corpus.read_text(encoding="utf-8").splitlines()]
    common.warm_up()
    started = time.perf_counter()
    whole = Glove(corpus, workers=options.workers).wv
    one_call = time.perf_counter() - started

    for shards, update, (sweeps, epochs) in itertools.product(options.shards, (False, True), ((1, 10), (5, 1))):
        started = time.perf_counter()
        wv = loop(corpus, shards, update, sweeps, epochs, options.workers).wv
        row = {"shards": shards, "update": update, "sweeps": sweeps, "epochs": epochs}
        row["times one call"] = (time.perf_counter() - started) / one_call
        rows.append(row | {"words": len(wv)} | scorecard(wv, options.data))
    print(f"One call takes {one_call:.1f} s, and scores {scorecard(whole, options.data)['mean']:.1f}.\n")
    common.report(rows)


if __name__ == "__main__":
    main()

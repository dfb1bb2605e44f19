"""Small corpora: how far two seeds agree, and the time beside CBOW's.

python benchmarks/small.py corpus.txt --tokens 50000 250000 1000000 --data data/

"shared" is the percentage of a word's ten neighbours that two seeds both have, over all words.
Times are medians of three.
"""

import functools
import statistics
import tempfile
import timeit
from pathlib import Path

import common
import numpy as np
import scorecard
from gensim.models import KeyedVectors, Word2Vec

from gensim_glove import Glove

NEIGHBOURS, MOST_WORDS = 10, 2000


def shared_neighbours(first: KeyedVectors, second: KeyedVectors) -> float:
    words = first.index_to_key[:: len(first) // MOST_WORDS + 1]
    ours, theirs = ([dict(wv.most_similar(word, topn=NEIGHBOURS)) for word in words] for wv in (first, second))
    return 100 * np.mean([len(a.keys() & b.keys()) for a, b in zip(ours, theirs, strict=True)]) / NEIGHBOURS


def write_sample(corpus: Path, tokens: int, path: Path) -> None:
    """So many tokens of documents taken at random."""
    lines = corpus.read_text("utf-8").splitlines()
    with open(path, "w", encoding="utf-8") as file:
        for number in np.random.default_rng(0).permutation(len(lines)):
            if document := lines[number].split()[:tokens]:
                print(*document, file=file)
                tokens -= len(document)


def main(arguments: list[str] | None = None) -> None:
    parser = common.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tokens", type=int, nargs="+", default=[50_000, 250_000, 1_000_000])
    parser.add_argument("--data", type=Path, help="report the scorecard's mean, whose sets are in this folder")
    parser.add_argument("--language", choices=scorecard.CARDS, default="en")
    options = parser.parse_args(arguments)
    common.warm_up()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for tokens in options.tokens:
            write_sample(options.corpus, tokens, path := Path(folder, "sample.txt"))
            shared = {"corpus_file": str(path), "workers": options.workers}
            first, second = (Glove(seed=seed, **shared).wv for seed in (1, 2))
            row = {"tokens": tokens, "shared": shared_neighbours(first, second)}
            for name, model in ("seconds", Glove), ("CBOW's", Word2Vec):
                row[name] = statistics.median(timeit.repeat(functools.partial(model, **shared), number=1, repeat=3))
            if options.data:
                row["mean"] = scorecard.scorecard(first, options.data, options.language)["mean"]
            rows.append(row)
    common.report(rows)


if __name__ == "__main__":
    main()

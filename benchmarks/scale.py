"""Time and peak memory under memory limits, on a corpus or on generated text.

python benchmarks/scale.py --corpus corpus.txt --limits none 1GB
python benchmarks/scale.py --tokens 400000000 --limits 4GB
python benchmarks/scale.py --tokens 100000000 --line 100000000 --limits 2GB
"""

import argparse
import contextlib
import hashlib
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import common
import numpy as np

from gensim_glove import Glove

_BLOCK = 3_000_000
_PHRASES = 0.5  # the share of tokens that the one before them decides


def generate(path: Path, tokens: int, line: int) -> None:
    """Text whose vocabulary and pairs keep growing: Zipf's law with an endless tail, and favourite successors."""
    random = np.random.default_rng(0)
    with open(path, "wb") as file:
        for start in range(0, tokens, _BLOCK):
            size = min(_BLOCK, tokens - start)
            # Chances fall as 1/rank up to rank 8,000 and as 1/rank**1.9 beyond, much as in English.
            head, tail = np.exp(random.random(size) * np.log(8000)), 8000 * (1 + random.pareto(0.9, size))
            ranks = np.where(random.random(size) < 0.89, head, tail.clip(max=26**6 - 1)).astype(np.int64)
            follows = np.flatnonzero(random.random(size - 1) < _PHRASES)
            ranks[follows + 1] = 1 + (ranks[follows] * 7919 + 104729) % np.maximum(ranks[follows + 1] // 4, 1)
            letters = np.full((size, 7), ord(" "), np.uint8)
            for place in range(6):
                letters[:, place] = np.where(ranks >= 26**place, ord("a") + ranks // 26**place % 26, 0)
            letters[(-start - 1) % line :: line, 6] = ord("\n")
            file.write(letters[letters > 0].data)


def measure(path: Path, limit: str, options: argparse.Namespace) -> dict[str, Any]:
    common.warm_up()
    started = time.perf_counter()
    model = Glove(corpus_file=path, memory_limit=None if limit == "none" else limit, workers=options.workers)
    row = {"limit": limit, "peak GB": common.peak_gigabytes(), "seconds": time.perf_counter() - started}
    cells = common.nonzero(model.counts)
    row |= model.timings | {"tokens": model.corpus_total_words, "words": len(model.wv), "nonzero": cells}
    row["ns per token + cell"] = 1e9 * row["seconds"] / (model.corpus_total_words + cells)
    return row | {"hash of vectors": hashlib.sha256(model.wv.vectors.data).hexdigest()[:8]}


def add_source(parser: argparse.ArgumentParser) -> None:
    """The arguments that `corpus_of` reads."""
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--corpus", type=Path)
    source.add_argument("--tokens", type=int, help="generate so many tokens, at about 3 bytes each")
    parser.add_argument("--line", type=int, default=2000, help="tokens in a generated line")


@contextlib.contextmanager
def corpus_of(options: argparse.Namespace) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = options.corpus or Path(folder, "generated.txt")
        if options.tokens:
            common.isolated(generate, path, options.tokens, options.line)
        yield path


def main(arguments: list[str] | None = None) -> None:
    parser = common.parser(__doc__)
    add_source(parser)
    parser.add_argument("--limits", nargs="+", default=["none", "1GB"])
    options = parser.parse_args(arguments)
    with corpus_of(options) as path:
        common.report([common.isolated(measure, path, limit, options) for limit in options.limits])


if __name__ == "__main__":
    main()

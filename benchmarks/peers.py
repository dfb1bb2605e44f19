"""Glove beside Word2Vec and Stanford's programs: seconds per stage, peak memory and scores, in one run.

python benchmarks/peers.py corpus.txt --sets eval/ --stanford GloVe/build
python benchmarks/peers.py corpus.txt --systems glove tensorflow      # on a machine with a GPU
"""

import argparse
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import common
from gensim.models import KeyedVectors, Word2Vec

from gensim_glove import PAPER, Glove, load_vectors

GLOVE: dict[str, dict[str, Any]] = {
    "glove": {"backend": "cpu"},
    "tensorflow": {"backend": "tensorflow"},
    "paper": {**PAPER, **common.STANFORD_DEMO, "backend": "cpu"},
    "paper-tensorflow": {**PAPER, **common.STANFORD_DEMO, "backend": "tensorflow"},
    "glove-30-epochs": {"epochs": 30},
    "glove-word2vec-values": {"alpha": 0.025, "min_alpha": 0.0001, "window": 5, "sample": 1e-3, "epochs": 5},
}
WORD2VEC: dict[str, dict[str, Any]] = {"cbow": {}, "skip-gram": common.SKIP_GRAM}
Run = tuple[KeyedVectors, dict[str, Any]]


def run_glove(system: str, options: argparse.Namespace, shared: dict[str, Any]) -> Run:
    common.warm_up()
    started = time.perf_counter()
    model = Glove(corpus_file=options.corpus, **GLOVE[system], **shared)
    row = {"seconds": time.perf_counter() - started, **model.timings, "GB": common.peak_gigabytes()}
    cells = sum(stripe().nnz for stripe in model.counts.stripes)
    speed = cells * model.epochs / model.timings["train"] / 1e6
    return model.wv, row | {"nonzero": cells, "M cells/s": speed, "loss x 100": 100 * model.losses[-1]}


def run_word2vec(system: str, options: argparse.Namespace, shared: dict[str, Any]) -> Run:
    started = time.perf_counter()
    model = Word2Vec(corpus_file=str(options.corpus), **WORD2VEC[system], **shared)
    seconds, training = time.perf_counter() - started, model.total_train_time
    return model.wv, {"seconds": seconds, "read": seconds - training, "train": training, "GB": common.peak_gigabytes()}


def run_stanford(system: str, options: argparse.Namespace, shared: dict[str, Any]) -> Run:
    demo, row = common.STANFORD_DEMO, {}
    fit = f"-vector-size {shared['vector_size']} -threads {shared['workers']}"
    fit += f" -iter {demo['epochs']} -x-max {demo['x_max']}"
    stages = [
        ("read", "vocab_count -min-count 5", options.corpus.resolve(), "vocab.txt"),
        ("count", f"cooccur -memory 4 -window-size {demo['window']}", options.corpus.resolve(), "counts.bin"),
        ("cells", f"shuffle -memory 4 -seed {shared['seed']}", "counts.bin", "shuffled.bin"),
        ("train", f"glove {fit} -input-file shuffled.bin -binary 1 -seed {shared['seed']}", "vocab.txt", "output.txt"),
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for stage, command, source, target in stages:
            program, *flags = command.split()
            with open(folder / source, "rb") as stdin, open(folder / target, "wb") as stdout:
                started = time.perf_counter()
                log = subprocess.run(
                    [options.stanford.resolve() / program, *flags],
                    stdin=stdin, stdout=stdout, stderr=subprocess.PIPE, cwd=folder, check=True,
                ).stderr  # fmt: skip
                row[stage] = time.perf_counter() - started
        row = {"seconds": sum(row.values()), **row, "GB": common.peak_gigabytes(resource.RUSAGE_CHILDREN)}
        row["nonzero"] = (folder / "counts.bin").stat().st_size // 16
        row["M cells/s"] = row["nonzero"] * demo["epochs"] / row["train"] / 1e6
        row["loss x 100"] = 100 * float(log.rpartition(b"cost:")[2].split()[0])
        return load_vectors(folder / "vectors.bin", vocab=folder / "vocab.txt"), row


def measure(system: str, seed: int, options: argparse.Namespace) -> dict[str, Any]:
    run = run_glove if system in GLOVE else run_word2vec if system in WORD2VEC else run_stanford
    wv, row = run(system, options, {"vector_size": options.vector_size, "workers": options.workers, "seed": seed})
    if options.save:
        wv.save(str(options.save / f"{system}-{seed}.kv"))
    return {"system": system, "seed": seed} | row | common.scores(wv, options.sets)


def main(arguments: list[str] | None = None) -> None:
    parser = common.parser(__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a document a line")
    parser.add_argument("--systems", nargs="+", choices=[*GLOVE, *WORD2VEC], default=["glove", "paper", *WORD2VEC])
    parser.add_argument("--stanford", type=Path, help="folder with Stanford's four programs")
    parser.add_argument("--vector-size", type=int, default=100)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--save", type=Path, help="folder to keep each system's vectors in")
    options = parser.parse_args(arguments)
    systems = options.systems + ["stanford"] * bool(options.stanford)
    common.report([common.isolated(measure, system, seed, options) for system in systems for seed in options.seeds])


if __name__ == "__main__":
    main()

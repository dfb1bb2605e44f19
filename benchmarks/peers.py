"""Glove beside Word2Vec, FastText and Stanford's programs: seconds per stage, peak memory and scores, in one run.

python benchmarks/peers.py corpus.txt --sets eval/ --stanford GloVe/build
python benchmarks/peers.py corpus.txt --data data/ --language en --systems glove subwords tuned-cbow fasttext
python benchmarks/peers.py corpus.txt --systems glove tensorflow      # on a machine with a GPU
"""

import argparse
import copy
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import common
import numpy as np
import scorecard
from gensim.models import FastText, KeyedVectors, Word2Vec

from gensim_glove import PAPER, Glove, count_cooccurrence, load_vectors
from gensim_glove.evaluation.systems import BUCKETS, SYSTEMS
from gensim_glove.parameters import Parameters, projected
from gensim_glove.postprocessing import Evidence, postprocess
from gensim_glove.settings import Settings

GLOVE: dict[str, dict[str, Any]] = {
    "glove": {"backend": "cpu"},
    "fit-alone": {"spelling": 0, "word_order": 0, "backend": "cpu"},
    "subwords": {"subwords": True, "backend": "cpu"},
    "tensorflow": {"backend": "tensorflow"},
    "paper": {**PAPER, **common.STANFORD_DEMO, "backend": "cpu"},
    "paper-tensorflow": {**PAPER, **common.STANFORD_DEMO, "backend": "tensorflow"},
    "glove-30-epochs": {"epochs": 30},
    "glove-word2vec-values": {"alpha": 0.025, "min_alpha": 0.0001, "window": 5, "sample": 1e-3, "epochs": 5},
}
GENSIM: dict[str, dict[str, Any]] = {
    "cbow": {"model": "word2vec"},
    "tuned-cbow": {**SYSTEMS["CBOW"]},
    "post-processed-cbow": {**SYSTEMS["CBOW"]},
    "skip-gram": {**SYSTEMS["skip-gram"]},
    "skip-gram-15": {**SYSTEMS["skip-gram"], "epochs": 15},
    "fasttext": {**SYSTEMS["fastText"], "bucket": BUCKETS},
}
DEFAULT_SYSTEMS = ["glove", "paper", "cbow", "skip-gram"]
Run = tuple[KeyedVectors, dict[str, Any]]


def run_glove(system: str, options: argparse.Namespace, shared: dict[str, Any]) -> Run:
    common.warm_up()
    started = time.perf_counter()
    model = Glove(corpus_file=options.corpus, **GLOVE[system], **shared)
    row = {"seconds": time.perf_counter() - started, **model.timings, "GB": common.peak_gigabytes()}
    return model.wv, row | {"nonzero": common.nonzero(model.counts), "loss x 100": 100 * model.losses[-1]}


def run_gensim(system: str, options: argparse.Namespace, shared: dict[str, Any]) -> Run:
    settings = GENSIM[system] | shared
    model_class = FastText if settings.pop("model") == "fasttext" else Word2Vec
    started = time.perf_counter()
    model = model_class(corpus_file=str(options.corpus), **settings)
    if system == "post-processed-cbow":
        post_process(model.wv, options)
    seconds, training = time.perf_counter() - started, model.total_train_time
    return model.wv, {"seconds": seconds, "read": seconds - training, "train": training, "GB": common.peak_gigabytes()}


def post_process(wv: KeyedVectors, options: argparse.Namespace) -> None:
    """Give another trainer's vectors our flattening, spelling and word order."""
    counts, settings = count_cooccurrence(corpus_file=options.corpus, workers=options.workers), Settings()
    keys, frequencies = list(counts.words), np.array(list(counts.words.values()), np.float64)
    parameters = Parameters.empty(wv.vector_size, tied=True).grown(len(keys), settings)
    parameters = copy.replace(parameters, vectors=wv[keys][None] / 2, fitted_sums=frequencies)
    evidence = Evidence(frequencies, frequencies > 0, common.nonzero(counts) / 2, is_exact=False, copies=1)
    projection = postprocess(parameters, frequencies > 0, keys, counts.neighbours, evidence, settings, options.workers)
    wv.vectors[[wv.key_to_index[key] for key in keys]] = projected(parameters, projection, options.workers)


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
        row["loss x 100"] = 100 * float(log.rpartition(b"cost:")[2].split()[0])
        return load_vectors(folder / "vectors.bin", vocab=folder / "vocab.txt"), row


def measure(system: str, seed: int, options: argparse.Namespace) -> dict[str, Any]:
    run = run_glove if system in GLOVE else run_gensim if system in GENSIM else run_stanford
    wv, row = run(system, options, {"vector_size": options.vector_size, "workers": options.workers, "seed": seed})
    if options.save:
        wv.save(str(options.save / f"{system}-{seed}.kv"))
    if options.data:
        row |= scorecard.scorecard(wv, options.data, options.language)
    if options.sets or not options.data:
        row |= common.scores(wv, options.sets)
    return {"system": system, "seed": seed} | row


def main(arguments: list[str] | None = None) -> None:
    parser = common.parser(__doc__)
    parser.add_argument("corpus", type=Path, help="plain text, a document a line")
    parser.add_argument("--systems", nargs="+", choices=[*GLOVE, *GENSIM], default=DEFAULT_SYSTEMS)
    parser.add_argument("--data", type=Path, help="report the scorecard, whose sets are in this folder")
    parser.add_argument("--language", choices=scorecard.CARDS, default="en", help="of the scorecard")
    parser.add_argument("--stanford", type=Path, help="folder with Stanford's four programs")
    parser.add_argument("--vector-size", type=int, default=100)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--save", type=Path, help="folder to keep each system's vectors in")
    options = parser.parse_args(arguments)
    if options.data:
        scorecard.check_data(options.data, options.language)
    systems = options.systems + ["stanford"] * bool(options.stanford)
    common.report([common.isolated(measure, system, seed, options) for system in systems for seed in options.seeds])


if __name__ == "__main__":
    main()

"""Seconds for each public call and command on a corpus, with Gensim's own where it has one.

python benchmarks/interfaces.py corpus.txt --rows 400000
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import common
import numpy as np
from gensim.corpora import Dictionary
from gensim.models import KeyedVectors

import gensim_glove
from gensim_glove import Counts, Glove, evaluate, load_vectors, probability_ratios, save_model2vec, save_vectors
from gensim_glove.evaluation.scores import ANALOGIES
from gensim_glove.formats import stanford
from gensim_glove.sklearn import GloveVectorizer
from gensim_glove.studies import compare_groups, resample


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("corpus", type=os.path.abspath)
    parser.add_argument("--rows", type=int, default=400_000, help="vectors in the generated text file")
    options, rows = parser.parse_args(), []
    corpus, workers = options.corpus, options.workers

    def timed(name: str, call: Callable[[], Any]) -> Any:
        started = time.perf_counter()
        result = call()
        rows.append({"call": name, "seconds": time.perf_counter() - started})
        print(rows[-1], file=sys.stderr, flush=True)
        return result

    def process(name: str, *arguments: str, folder: str = ".") -> None:
        timed(name, lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True, cwd=folder))

    def command(*words: str) -> None:
        process(f"gensim-glove {words[0]}", "-m", "gensim_glove", *words)

    model = timed("Glove(corpus_file), first call", lambda: Glove(corpus_file=corpus, workers=workers))
    timed("Glove(corpus_file)", lambda: Glove(corpus_file=corpus, workers=workers))
    lists = [line.split() for line in Path(corpus).read_text(encoding="utf-8").splitlines()]
    timed("Glove(token lists)", lambda: Glove(lists, workers=workers))
    dictionary = Dictionary(lists)
    bags = list(map(dictionary.doc2bow, lists))
    from_bags = timed(
        "Glove(bags of words)", lambda: Glove(bags, dictionary=dictionary, min_count=5, workers=workers).wv
    )
    print("bags of words:", {name: round(value, 1) for name, value in common.scores(from_bags, options.sets).items()})
    timed(
        "probability_ratios", lambda: probability_ratios(corpus, model.wv.index_to_key[:2], model.wv.index_to_key[:9])
    )
    timed("evaluate, analogies", lambda: evaluate(model.wv, ANALOGIES))
    timed("Gensim: evaluate_word_analogies", lambda: model.wv.evaluate_word_analogies(str(ANALOGIES[0])))
    timed("evaluate", lambda: evaluate(model.wv))
    timed("Glove(subwords=True)", lambda: Glove(corpus_file=corpus, workers=workers, subwords=True))
    sentences = [tokens[start : start + 20] for tokens in lists for start in range(0, len(tokens), 20)]
    timed("embed, 20 tokens a text", lambda: model.embed(sentences))
    timed("Gensim: get_mean_vector, a 20th", lambda: list(map(model.wv.get_mean_vector, sentences[::20])))
    timed("GloveVectorizer(model), a 20th", lambda: GloveVectorizer(model).fit_transform(sentences[::20]))
    timed("resample", lambda: resample(lists, workers=workers))
    groups = np.random.default_rng(0).random(len(lists)) < 0.5
    timed("compare_groups(model=)", lambda: compare_groups(lists, groups, model=model, workers=workers))

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        timed("cooccurrence", lambda: model.cooccurrence)
        timed(
            "from_cooccurrence, 1 epoch",
            lambda: Glove.from_cooccurrence(model.cooccurrence, model.wv.index_to_key, epochs=1),
        )
        timed("save", lambda: model.save("model"))
        timed("load", lambda: Glove.load("model"))
        timed("Counts.save", lambda: model.counts.save("counts"))
        timed("Counts.load", lambda: Counts.load("counts"))
        stanford.write_vocab(model.counts.words, "vocab.txt")
        timed("write_cooccurrence", lambda: stanford.write_cooccurrence(model.counts, "counts.bin"))
        timed("read_cooccurrence", lambda: stanford.read_cooccurrence("counts.bin", "vocab.txt"))
        timed("save_vectors", lambda: save_vectors(model.wv, "vectors.txt"))
        timed("save_model2vec", lambda: save_model2vec(model, "export"))
        timed("train(epochs=1)", lambda: model.train(epochs=1))
        command("--help")
        command("train", corpus, "-o", "trained")
        command("count", corpus, "-o", "counted")
        command("similar", "trained", model.wv.index_to_key[0])
        command("embed", "trained", corpus, "-o", "rows.npy")
        shutil.copytree(gensim_glove.__path__[0], "cold/gensim_glove", ignore=shutil.ignore_patterns("*.nb?"))
        script = f"import {{}} as package; package.{{}}(corpus_file={corpus!r}, workers={workers})"
        for name in "a process, nothing compiled", "a process":
            process(name, "-c", script.format("gensim_glove", "Glove"), folder="cold")
        if model.corpus_total_words < 10**6:
            process("Gensim: a process", "-c", script.format("gensim.models", "Word2Vec"))

        values, line = np.random.default_rng(0).normal(0, 0.4, (1000, 100)), " %.5g" * 100 + "\n"
        lines = [line % tuple(vector) for vector in values]
        Path("big.txt").write_text("".join(f"w{n}{lines[n % 1000]}" for n in range(options.rows)))
        timed(f"load_vectors, {options.rows} x 100", lambda: load_vectors("big.txt"))
        timed("Gensim: load_word2vec_format", lambda: KeyedVectors.load_word2vec_format("big.txt", no_header=True))
        os.chdir("..")
    common.report(rows)


if __name__ == "__main__":
    main()

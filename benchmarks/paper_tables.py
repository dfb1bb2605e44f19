"""The paper's tables 2 to 4: analogies, word similarity and named-entity recognition for each system.

    python benchmarks/paper_tables.py corpus.txt --sets eval/ --ner ner/ --vectors skip-gram=kept/skip-gram-1.kv

Systems are those of `compare`, plus Glove.paper; --vectors replaces or adds one with trained KeyedVectors.
The --ner folder has wikigold.tsv and wnut17-{train,dev,test}.tsv: a token and a tag on each line, and a blank
line between sentences. The CRF needs python-crfsuite.
"""

import tempfile
from pathlib import Path
from typing import Any

import common
import numpy as np
import pycrfsuite
from gensim.models import KeyedVectors

from gensim_glove import PAPER, compare
from gensim_glove._runtime.rows import unit_rows

Sentence = list[tuple[str, str]]


def read_tagged(path: Path) -> list[Sentence]:
    blocks = path.read_text(encoding="utf-8").strip().split("\n\n")
    return [[tuple(line.rsplit("\t", 1)) for line in block.split("\n")] for block in blocks]


def features(sentence: Sentence, vectors: dict[str, dict[str, float]]) -> list[dict[str, Any]]:
    """Spelling features of each word and its neighbours, and their vectors."""
    words = [word for word, _ in sentence]
    spelling = [
        {"word": word.lower(), "prefix": word[:3], "suffix": word[-3:],
         "title": word.istitle(), "upper": word.isupper(), "digit": word.isdigit(),
         "vector": vectors.get(word.lower(), {"unknown": float(bool(vectors))})}
        for word in words
    ]  # fmt: skip
    padded = [{"edge": 1.0}, *spelling, {"edge": 1.0}]
    return [
        {"bias": 1.0, "before": padded[n], "here": padded[n + 1], "after": padded[n + 2]} for n in range(len(words))
    ]


def entities(tags: list[str]) -> set[tuple[int, int, str]]:
    """(start, end, type) of each entity, under BIO or IO tags."""
    found, start = set(), 0
    for n, (before, tag) in enumerate(zip(["O", *tags], [*tags, "O"], strict=True)):
        if tag.startswith("B-") or tag[2:] != before[2:]:
            if before != "O":
                found.add((start, n, before[2:]))
            start = n
    return found


def entity_f1(train: list[Sentence], test: list[Sentence], wv: KeyedVectors | None) -> str:
    """Train a CRF, and give its F1 with a 95% interval from resampling the test sentences."""
    words = sorted({word.lower() for sentence in train + test for word, _ in sentence if wv and word.lower() in wv})
    vectors = {}
    if words:  # centred and of one length, so that one penalty suits every system
        scaled = 3 * unit_rows(wv[words] - wv.vectors.mean(axis=0))
        vectors = {
            word: {str(k): x for k, x in enumerate(row)} for word, row in zip(words, scaled.tolist(), strict=True)
        }
    trainer, tagger = pycrfsuite.Trainer(params={"c2": 1.0, "max_iterations": 60}, verbose=False), pycrfsuite.Tagger()
    for sentence in train:
        trainer.append(features(sentence, vectors), [tag for _, tag in sentence])
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(f"{folder}/crf")
        tagger.open(f"{folder}/crf")
        pairs = [(entities([tag for _, tag in s]), entities(tagger.tag(features(s, vectors)))) for s in test]
    tallies = np.array([(200 * len(true & found), len(true) + len(found)) for true, found in pairs])
    resampled = tallies[np.random.default_rng(0).integers(len(test), size=(1000, len(test)))].sum(axis=1)
    return f"{np.divide(*tallies.sum(axis=0)):.1f} ±{1.96 * np.divide(*resampled.T).std():.1f}"


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--ner", type=Path)
    parser.add_argument("--vectors", nargs="+", default=[], metavar="NAME=FILE")
    options = parser.parse_args()
    supplied = {name: KeyedVectors.load(path) for name, path in (item.split("=", 1) for item in options.vectors)}
    systems = {"Glove.paper": {**PAPER, **common.STANFORD_DEMO}} | supplied
    table = compare(options.corpus, systems=systems, workers=options.workers)
    common.report(
        [{"system": name, "seconds": r.seconds} | common.scores(r.wv, options.sets) for name, r in table.items()]
    )
    if options.ner:
        gold = read_tagged(options.ner / "wikigold.tsv")
        tasks = {
            "WikiGold": (gold[: len(gold) * 2 // 3], gold[len(gold) * 2 // 3 :]),
            "WNUT-17": (read_tagged(options.ner / "wnut17-train.tsv"), read_tagged(options.ner / "wnut17-test.tsv")),
        }
        vectors = {"none": None} | {name: result.wv for name, result in table.items()}
        common.report(
            [
                {"vectors": name} | {task: entity_f1(*data, wv) for task, data in tasks.items()}
                for name, wv in vectors.items()
            ]
        )


if __name__ == "__main__":
    main()

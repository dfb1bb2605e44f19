"""Adapt general vectors to other corpora: do general scores survive, and do words take their new meanings?

python benchmarks/fine_tuning.py general.txt domain.txt ... --sets eval/

Meanings are planted by renaming words of the domain. If *river* becomes *piano*, then *piano* has changed its meaning
and should end nearer to the general *river* than to the general *piano*: the columns headed by a number of
occurrences show those two cosines, as new/old. If *river* becomes a made-up word, that too should end near *river*:
"new words" is that cosine. "Others" is the mean cosine of all other known words to their general vectors.
"""

import copy
import functools
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import common
import numpy as np
from gensim.models import KeyedVectors

from gensim_glove import Glove

OCCURRENCES = 10, 30, 100, 300
WORDS_EACH = 8


@dataclass
class Domain:
    """A corpus with planted meanings. Each mapping leads from a word to the one whose place it took."""

    text: list[list[str]]
    changed: dict[int, dict[str, str]]  # by number of occurrences
    invented: dict[str, str]


def plant(path: Path, general: KeyedVectors) -> Domain:
    """Give the places of some content words to words that the corpus hardly uses, and of others to made-up ones."""
    text = [line.split() for line in path.read_text(encoding="utf-8").splitlines()]
    counts = Counter(word for line in text for word in line)
    absent = [word for word in general.index_to_key[1500:6000] if counts[word] <= max(1, counts.total() / 60_000)]
    np.random.default_rng(0).shuffle(absent)
    content = [word for word in general.index_to_key[120:12_000] if len(word) > 3 and word not in absent]
    changed: dict[int, dict[str, str]] = {}
    invented: dict[str, str] = {}
    for times in OCCURRENCES:
        fitting = sorted((abs(counts[word] - times), word) for word in content if 2 / 3 < counts[word] / times < 3 / 2)
        donors = [word for _, word in fitting[: 2 * WORDS_EACH]]
        changed[times] = {absent.pop(): donor for donor in donors[::2]}
        invented |= {f"<{donor}>": donor for donor in donors[1::2]}
    names = {donor: word for pairs in (*changed.values(), invented) for word, donor in pairs.items()}
    taken = set(names.values())
    return Domain([[names.get(word, word) for word in line if word not in taken] for line in text], changed, invented)


def cosine(first: np.ndarray, second: np.ndarray) -> float:
    """The mean cosine of corresponding rows."""
    return float(np.mean((first * second).sum(axis=1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)))


def measure(general: KeyedVectors, tuned: KeyedVectors, domain: Domain, sets: Path | None) -> dict[str, float | str]:
    """Score the general vocabulary with the tuned vectors in place, planted words apart, and follow the planted."""
    planted = {word for pairs in domain.changed.values() for word in pairs}
    others = [word for word in tuned.index_to_key if word in general and word not in planted]
    merged = copy.deepcopy(general)
    merged.vectors[[general.key_to_index[word] for word in others]], merged.norms = tuned[others], None
    row: dict[str, float | str] = {"score": score(merged, sets), "others": cosine(tuned[others], general[others])}
    for times, pairs in domain.changed.items():
        if words := list(pairs):
            new, old = cosine(tuned[words], general[list(pairs.values())]), cosine(tuned[words], general[words])
            row[f"{times} times"] = f"{new:.2f}/{old:.2f}"
    return row | {"new words": cosine(tuned[list(domain.invented)], general[list(domain.invented.values())])}


def score(wv: KeyedVectors, sets: Path | None) -> float:
    """The usual score or, without all its sets, the mean of those there are."""
    scores = common.scores(wv, sets)
    return float(scores.get("score", np.mean(list(scores.values()))))


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("general", type=Path, help="a corpus, or vectors saved as *.kv")
    parser.add_argument("domains", type=Path, nargs="+")
    parser.add_argument("--mu", type=float, nargs="+", default=[0, 0.01, 0.1, 1, 10])
    parser.add_argument("--update", action="store_true", help="also train the general model on; needs its corpus")
    options = parser.parse_args()
    glove = functools.partial(Glove, workers=options.workers)
    model = None if options.general.suffix == ".kv" else glove(corpus_file=options.general)
    if options.update and model is None:
        parser.error("--update needs the general corpus, not its vectors")
    general = KeyedVectors.load(str(options.general)) if model is None else model.wv
    print(f"The general vectors score {score(general, options.sets):.2f}\n")
    for path in options.domains:
        domain = plant(path, general)
        results = {f"mu={mu:g}": glove(domain.text, pretrained=general, mu=mu).wv for mu in options.mu}
        if model is not None and options.update:
            for accumulate in False, True:
                updated = copy.deepcopy(model)
                updated.build_vocab(domain.text, update=True)
                updated.train(domain.text, accumulate=accumulate)
                results[f"update, accumulate={accumulate}"] = updated.wv
        print(f"{path.name}, {sum(map(len, domain.text)):,} tokens\n")
        common.report([{"vectors": name} | measure(general, wv, domain, options.sets) for name, wv in results.items()])


if __name__ == "__main__":
    main()

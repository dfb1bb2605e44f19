"""Whether `resample`'s intervals cover, and `compare_groups` finds what was planted and nothing else.

python benchmarks/calibration.py corpus.txt --tokens 100000 500000

For each size, the documents are dealt into disjoint samples. "covered" is how often an interval from one sample holds
the cosine in another, for random pairs of the words that the first has ten times or more. "alarms" is the share of
p-values under 0.05 with random labels: half and half, nine to one, and for the rarer words that cluster most.
"found" is the share of planted changes with a q-value under 0.05, where each group's 50 uses are another word's.
"""

import time
from collections import Counter
from pathlib import Path
from typing import Any

import common
import numpy as np

from gensim_glove import Glove
from gensim_glove.studies import compare_groups, resample

PAIRS, PLANTED, USES = 500, 40, 50
LABELLINGS = 3  # words that follow one trait of the documents go wrong together, so a single one is noisy

type Documents = list[list[str]]


def samples_of(documents: Documents, tokens: int, most: int) -> list[Documents]:
    shuffled = [documents[n] for n in np.random.default_rng(0).permutation(len(documents))]
    numbers = np.cumsum(list(map(len, shuffled))) // tokens
    return [[shuffled[n] for n in np.flatnonzero(numbers == number)] for number in range(min(most, numbers[-1]))]


def coverage(samples: list[Documents], **settings: Any) -> dict[str, float]:
    random, is_covered = np.random.default_rng(0), []
    started = time.perf_counter()
    others = [Glove(sample, seed=n + 2, **settings).wv for n, sample in enumerate(samples)]
    between = time.perf_counter()
    studies = [resample(sample, **settings) for sample in samples]
    fits = (time.perf_counter() - between) / (between - started)
    for n, study in enumerate(studies):
        words = np.array([word for word, count in study.model.counts.words.items() if count >= 10], object)
        for a, b in (random.choice(words, 2, replace=False) for _ in range(PAIRS)):
            _, low, high = study.interval(lambda wv, a=a, b=b: wv.similarity(a, b))
            rest = [wv for wv in others[:n] + others[n + 1 :] if a in wv and b in wv]
            is_covered += [low <= wv.similarity(a, b) <= high for wv in rest]
    return {"covered": 100 * np.mean(is_covered), "cost in fits": fits}


def alarms(documents: Documents, **settings: Any) -> dict[str, float]:
    random, spread = np.random.default_rng(0), Counter(word for document in documents for word in set(document))
    started = time.perf_counter()
    model = Glove(documents, **settings)
    between = time.perf_counter()
    even = list(compare_groups(documents, random.random(len(documents)) < 0.5, **settings))
    fits, words = (time.perf_counter() - between) / (between - started), len(even)
    uneven = []
    for share, rows in [(0.5, even)] * (LABELLINGS - 1) + [(0.1, uneven)] * LABELLINGS:
        rows += compare_groups(documents, random.random(len(documents)) < share, model=model)
    rarer = [row for row in even if sum(row.uses.values()) < len(documents)]
    clustered = sorted(rarer, key=lambda row: spread[row.word] / sum(row.uses.values()))[: len(rarer) // 3]
    kinds = {"alarms": even, "nine to one": uneven, "clustered": clustered}
    shares = {name: 100 * np.mean([row.p_value < 0.05 for row in rows]) for name, rows in kinds.items()}
    return shares | {"q < 0.05": sum(row.q_value < 0.05 for row in even), "words": words, "scan in fits": fits}


def plant(documents: Documents, groups: np.ndarray, number: int = PLANTED) -> tuple[Documents, list[str]]:
    """Each planted word takes USES of one word's places in the first group, and of another's in the second."""
    random, changed, places = np.random.default_rng(0), list(map(list, documents)), ({}, {})
    for n, (document, group) in enumerate(zip(documents, groups, strict=True)):
        for at, word in enumerate(document):
            places[int(group)].setdefault(word, []).append((n, at))
    donors = [word for word in places[0] if all(USES <= len(own.get(word, ())) <= 6 * USES for own in places)]
    names = [f"planted{n}" for n in range(min(number, len(donors) // 2))]
    for name, pair in zip(names, random.permutation(donors)[: 2 * len(names)].reshape(-1, 2), strict=True):
        for own, donor in zip(places, pair, strict=True):
            for n, at in random.permutation(own[donor])[:USES]:
                changed[n][at] = name
    return changed, names


def power(documents: Documents, **settings: Any) -> dict[str, float]:
    groups = np.random.default_rng(0).random(len(documents)) < 0.5
    changed, names = plant(documents, groups)
    found = {row.word for row in compare_groups(changed, groups, **settings) if row.q_value < 0.05}
    return {"found": 100 * np.mean([name in found for name in names]), "others": len(found.difference(names))}


def main(arguments: list[str] | None = None) -> None:
    parser = common.parser(__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tokens", type=int, nargs="+", default=[100_000, 500_000], help="in a sample")
    parser.add_argument("--samples", type=int, default=4)
    options = parser.parse_args(arguments)
    common.warm_up()
    documents = [line.split() for line in options.corpus.read_text(encoding="utf-8").splitlines()]
    rows, settings = [], {"workers": options.workers}
    for tokens in options.tokens:
        samples = samples_of(documents, tokens, options.samples)
        rows.append({"tokens": tokens, "documents": len(samples[0])} | coverage(samples, **settings))
    common.report(rows)
    pooled = [document for sample in samples for document in sample]
    common.report([{"tokens": sum(map(len, pooled))} | alarms(pooled, **settings) | power(pooled, **settings)])


if __name__ == "__main__":
    main()

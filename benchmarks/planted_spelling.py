"""Does a word's spelling overrule its use? Plants words whose spelling misleads, and fails if it does.

    python benchmarks/planted_spelling.py corpus.txt

Each figure is a mean cosine between words that should have nothing in common:

    renamed   a word gives up its uses and takes an unrelated word's; its cosine to its former plural
    tagged    two unrelated words are renamed `stem_dem` and `stem_rep`; their cosine to each other
    invented  a word is renamed to an unrelated word plus "ini"; its cosine to that word
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from gensim_glove import Glove

ALLOWED = 0.07  # above the cosine with spelling=0
FREQUENT, MOST_PAIRS = range(30, 201), 20

type Corpus = list[list[str]]
type Tests = dict[str, list[tuple[str, str]]]


def plant(corpus: Corpus) -> tuple[Corpus, Tests]:
    """The changed corpus, and the pairs of each test."""
    counts, random = Counter(word for text in corpus for word in text), np.random.default_rng(0)
    stems = sorted(w for w in counts if len(w) > 5 and w.isalpha() and min(counts[w], counts[w + "s"]) >= FREQUENT[0])
    renamed, tagged, invented = random.choice(stems, (3, min(MOST_PAIRS, len(stems) // 3)), replace=False).tolist()
    tests = {
        "renamed": [(stem, stem + "s") for stem in renamed],
        "tagged": [(stem + "_dem", stem + "_rep") for stem in tagged],
        "invented": [(stem + "ini", stem) for stem in invented],
    }
    new_names = [first for pairs in tests.values() for first, _ in pairs] + [second for _, second in tests["tagged"]]
    taken = {*renamed, *tagged, *invented}
    others = sorted(word for word in counts if counts[word] in FREQUENT and not {word, word[:-1]} & taken)
    names = dict(zip(random.choice(others, len(new_names), replace=False).tolist(), new_names, strict=True))
    emptied = set(renamed)
    return [[names.get(word, word) for word in text if word not in emptied] for text in corpus], tests


def cosines(corpus: Corpus) -> list[dict[str, float]]:
    """For each test: under the defaults, and under spelling=0."""
    corpus, tests = plant(corpus)
    return [
        {name: float(np.mean([wv.similarity(*pair) for pair in pairs])) for name, pairs in tests.items()}
        for wv in (Glove(corpus).wv, Glove(corpus, spelling=0).wv)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    with parser.parse_args().corpus.open(encoding="utf-8") as lines:
        default, plain = cosines([line.split() for line in lines])
    for name in default:
        print(f"{name:10} default {default[name]:.2f}, spelling=0 {plain[name]:.2f}")
    raise SystemExit(max(default[name] - plain[name] for name in default) > ALLOWED)


if __name__ == "__main__":
    main()

"""Made-up corpora whose answers are known."""

import string

import numpy as np
from hypothesis import strategies as st

corpora = st.lists(st.lists(st.sampled_from("abcdefghijklmnopqrst"), max_size=40), max_size=8).map(
    lambda corpus: [*corpus, ["a", "b", "a", "b"]]
)


def planted(words, categories, tokens, length, signal, zipf=0.0, split=0.0, groups=2, seed=7):
    """Word i is in category i % categories, and in group i % groups.

    A token is from its document's category with chance `signal`, or else from its group with chance `split`.
    """
    random, chances = np.random.default_rng(seed), (np.arange(words) + 1.0) ** -zipf
    shape = tokens // length, length
    own, ids = np.broadcast_to(random.integers(categories, size=(shape[0], 1)), shape), np.zeros(shape, int)
    for kinds, chance in (1, 1), (groups, split), (categories, signal):
        chosen = random.random(shape) < chance
        for kind in range(kinds):
            places, among = chosen & (own % kinds == kind), chances[kind::kinds]
            ids[places] = kind + kinds * random.choice(len(among), places.sum(), p=among / among.sum())
    return np.arange(words).astype(str).astype(object)[ids].tolist()


def sessions(groups, number, repeats):
    """Each visits four items of one group of ten, and stays on each for so many tokens on average."""
    random = np.random.default_rng(0)
    visits = random.integers(groups, size=(number, 1)) + groups * random.integers(10, size=(number, 4))
    return [row.repeat(random.geometric(1 / repeats, 4)).astype(str).tolist() for row in visits]


def gibberish(number, random):
    return ["".join(letters) for letters in random.choice(list(string.ascii_lowercase), (number, 7))]


def shards(corpus, number):
    return [corpus[len(corpus) * n // number : len(corpus) * (n + 1) // number] for n in range(number)]

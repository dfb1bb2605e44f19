"""The defaults find planted categories at any size, density and signal, and in any unit."""

import numpy as np
import pytest
from checks import found, long
from generators import planted, sessions
from gensim.corpora import Dictionary
from gensim.models import TfidfModel, Word2Vec

from gensim_glove import Glove
from gensim_glove._runtime.resources import Resources
from gensim_glove.settings import Settings
from gensim_glove.training.objective import make_objective
from gensim_glove.training.survey import survey_counts


def agreement(one, other):
    """The lowest cosine between a word's two vectors."""
    return (one.wv.get_normed_vectors() * other.wv.get_normed_vectors()).sum(axis=1).min()


CLEAR = {  # words, categories, tokens, document length, signal, Zipf exponent, split, groups
    "tiny": (30, 5, 5_000, 10, 0.5),
    "tiny, full and weak": (30, 5, 300_000, 10, 0.13),
    "pairs": (300, 30, 300_000, 2, 0.3),
    "sparse pairs": (3_000, 100, 200_000, 2, 0.7),
    "long documents": (300, 10, 400_000, 200, 0.15),
    "half full": (500, 25, 60_000, 10, 0.3),
    "full and weak": (500, 25, 1_000_000, 20, 0.13),
    "zipf": (100, 10, 400_000, 10, 0.3, 1.0),
    "categories never meet": (60, 6, 200_000, 10, 1.0),
    "under a strong split": (200, 20, 600_000, 20, 0.15, 0.0, 0.9),
    "under a total split": (200, 20, 400_000, 20, 0.15, 0.0, 1.0),
    "in ten islands": (200, 50, 300_000, 10, 0.25, 0.0, 1.0, 10),
    "large and sparse": (20_000, 200, 600_000, 10, 0.5),
}


@pytest.mark.parametrize("name", [long(name) if name == "large and sparse" else name for name in CLEAR])
def test_clear_categories_are_found(name):
    case = CLEAR[name]
    assert found(Glove(planted(*case), workers=1), case[1]) > 0.95


@pytest.mark.parametrize("name", ["tiny, full and weak", "half full"])
@pytest.mark.parametrize("settings", [{"vector_size": 16}, {"vector_size": 300}, {"symmetric": False}], ids=str)
def test_other_shapes_of_model_find_them_too(name, settings):
    case = CLEAR[name]
    assert found(Glove(planted(*case), workers=1, **settings), case[1]) > 0.93


@pytest.mark.parametrize(
    "case",
    [
        (30, 6, 200_000, 2, 0.2),
        (100, 10, 300_000, 10, 0.15, 1.0),
        (100, 10, 300_000, 20, 0.1, 0.0, 0.9),
        (500, 25, 20_000, 10, 0.35),
    ],
    ids=str,
)
def test_faint_categories_are_found_as_well_as_by_cbow_and_the_paper(case):
    corpus = planted(*case)
    peers = [found(peer(corpus, workers=1), case[1]) for peer in (Word2Vec, Glove.paper)]
    assert found(Glove(corpus, workers=1), case[1]) > max(peers) - 0.1


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize(("groups", "number", "repeats"), [(500, 40_000, 3), (200, 16_000, 8), (50, 20_000, 3)])
def test_items_that_repeat_keep_their_groups(groups, number, repeats, ordered):
    assert found(Glove(sessions(groups, number, repeats), ordered=ordered, workers=1), groups) > 0.95


def test_a_product_of_counts_with_its_heavy_diagonal_gives_the_groups():
    from sklearn.feature_extraction.text import CountVectorizer

    bags = (vectorizer := CountVectorizer(analyzer=list)).fit_transform(sessions(200, 16_000, 3))
    assert found(Glove.from_cooccurrence(bags.T @ bags, vectorizer.vocabulary_, workers=1), 200) > 0.95


@pytest.mark.parametrize(("name", "value"), [("x_max", 10), ("flattening", 0.2)])
def test_a_usual_value_means_itself(lee_model, name, value):
    matrix, keys = lee_model.cooccurrence * 1000, lee_model.wv.index_to_key
    exact, near, unset = (
        Glove.from_cooccurrence(matrix, keys, vector_size=16, **{name: each}) for each in (value, value + 1e-6, None)
    )
    assert agreement(exact, near) > 0.999 > agreement(exact, unset)


def test_overlapping_kmers_are_neighbours():
    reads = map("".join, np.random.default_rng(7).choice(list("ACGT"), (2000, 100)))
    wv = Glove([[read[i : i + 3] for i in range(98)] for read in reads], workers=1).wv
    pairs = [(kmer, other) for kmer in wv.index_to_key for other, _ in wv.most_similar(kmer, topn=3)]
    assert np.mean([bool({a[1:], a[:-1]} & {b[1:], b[:-1]}) for a, b in pairs]) > 0.95


def test_text_keeps_the_plain_recipes_weights_and_shrinkage(lee_model):
    survey = survey_counts(lee_model.counts, Resources().configure(1, None, None))
    adapted, plain = (make_objective(survey, Settings(adaptive=each), halved=True) for each in (True, False))
    for name in "weighting", "shrinkage", "on_diagonal", "is_exact":
        assert getattr(adapted, name) == getattr(plain, name)


@pytest.mark.parametrize("name", ["lee", "under a total split"])
def test_the_unit_of_a_matrix_does_not_matter(name, lee):
    own = Glove(lee if name == "lee" else planted(*CLEAR[name]), workers=1)
    plain, *scaled = (
        Glove.from_cooccurrence(own.cooccurrence * unit, own.wv.index_to_key, workers=1) for unit in (1, 1e-20, 1e20)
    )
    assert min(agreement(plain, model) for model in scaled) > 0.995
    if name == "lee":
        np.testing.assert_array_equal(plain.word_vectors, own.word_vectors)
    else:
        assert found(plain, CLEAR[name][1]) > 0.95


def from_bags(bags, **settings):
    model = Glove(dictionary=dict(enumerate("abcde")), sample=0, workers=1, **settings)
    model.build_vocab(bags)
    model.build_cooccurrence()
    return model


@pytest.mark.parametrize("unit", [1, 1e-9, 1234.5])
def test_weights_in_bags_count_in_proportion(unit):
    model = from_bags([[(0, 0.1 * unit), (1, 0.3 * unit), (2, 0.9 * unit)], [(3, 0.05 * unit), (4, 0.4 * unit)]] * 4000)
    counts = np.array([model.wv.get_vecattr(word, "count") for word in "abcde"])
    assert counts / counts[1] * 0.3 == pytest.approx([0.1, 0.3, 0.9, 0.05, 0.4], rel=0.1)
    a, b, c = (model.wv.key_to_index[word] for word in "abc")
    assert model.cooccurrence[b, c] / model.cooccurrence[a, c] == pytest.approx(3, rel=0.1)


def test_no_word_is_lost_for_its_small_weights():
    assert "a" in from_bags([[(0, 1e-9), (1, 0.5), (2, 0.7)]] * 5, min_count=5).wv


def test_a_huge_weight_among_fractions_costs_little():
    assert from_bags([[(0, 0.1), (1, 0.2)]] * 10 + [[(2, 1e15), (3, 0.1)]]).corpus_total_words < 100


def test_tfidf_bags_give_the_categories():
    corpus = planted(300, 10, 60_000, 30, 0.4)
    dictionary = Dictionary(corpus)
    bags = [dictionary.doc2bow(document) for document in corpus]
    assert found(Glove(TfidfModel(bags)[bags], dictionary=dictionary, workers=1), 10) > 0.95

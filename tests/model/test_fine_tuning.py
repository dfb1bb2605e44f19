"""Fine-tuning on a planted answer: in the domain, one word of topic 0 is used as a word of topic 1."""

import copy
import pickle

import numpy as np
import pytest
from checks import ctrl_c_after
from gensim.models import Word2Vec
from scipy.linalg import orthogonal_procrustes

from gensim_glove import Glove
from gensim_glove._runtime.resources import Resources
from gensim_glove.settings import Settings
from gensim_glove.training.problem import pose_problem

MOVED, NEW = "t0w0", "new"
QUICK = {"workers": 1, "epochs": 4}


def documents(count, seed):
    """Each draws mostly on one of twelve topics, whose words are named t<topic>w<n>."""
    random = np.random.default_rng(seed)
    topics = np.where(
        random.random((count, 15)) < 0.9, np.arange(count)[:, None], random.integers(12, size=(count, 15))
    )
    return [[f"t{topic % 12}w{random.integers(20)}" for topic in line] for line in topics]


def domain(count=600):
    names = {"t1w0": MOVED, "t2w0": NEW}
    return [[names.get(word, word) for word in document if word != MOVED] for document in documents(count, 1)]


def tune(general, text=None, **settings):
    return Glove(text or domain(), pretrained=general, **QUICK, **settings).wv


def ordinary(tuned):
    return [word for word in tuned.index_to_key if word not in (MOVED, NEW)]


def cosines(general, tuned, words):
    return (general[words] * tuned[words]).sum(axis=1) / np.prod(
        [np.linalg.norm(wv[words], axis=1) for wv in (general, tuned)], axis=0
    )


def topic(general, vector):
    return general.similar_by_vector(vector, topn=1)[0][0].split("w")[0]


@pytest.fixture(scope="module")
def general():
    return Glove(documents(2400, 0), vector_size=24, workers=1).wv


@pytest.fixture(scope="module", params=["glove", "paper", "word2vec"])
def any_general(request):
    make = {"glove": Glove, "paper": Glove.paper, "word2vec": Word2Vec}[request.param]
    return make(documents(2400, 0), vector_size=24, workers=1, epochs=10).wv


@pytest.mark.parametrize("tied", [True, False])
def test_by_default_a_changed_word_moves_and_the_others_stay(any_general, tied):
    tuned = tune(any_general, tied=tied)
    assert topic(any_general, tuned[MOVED]) == "t1"
    assert topic(any_general, tuned[NEW]) == "t2"
    assert cosines(any_general, tuned, ordinary(tuned)).mean() > 0.98
    assert np.linalg.norm(tuned[ordinary(tuned)]) == pytest.approx(np.linalg.norm(any_general[ordinary(tuned)]), 0.2)


def test_a_small_text_gets_extra_passes_only_in_a_model_that_knows_no_more(lee, lee_model):
    def passes(model):
        return pose_problem(model.counts, model.weights, Settings(), Resources().configure(1, None, None)).repeats

    continued = copy.deepcopy(lee_model)
    continued.train(lee[:30], accumulate=False)
    assert passes(Glove(lee, pretrained=lee_model.wv, epochs=1)) == passes(continued) == 1 < passes(lee_model)


def test_mu_runs_from_free_to_held(general):
    models = [tune(general, mu=mu) for mu in (0, 0.1, 1, 10, 100)]
    moved = [np.linalg.norm(wv[MOVED] - general[MOVED]) for wv in models]
    others = [np.linalg.norm(wv[ordinary(wv)] - general[ordinary(wv)]) for wv in models]
    assert moved == sorted(moved, reverse=True)
    assert others == sorted(others, reverse=True)
    assert others[0] > 2 * others[1]
    assert (topic(general, models[0][MOVED]), topic(general, models[-1][MOVED])) == ("t1", "t0")


def test_a_huge_mu_holds_every_known_word(any_general):
    tuned = tune(any_general, mu=1e6)
    known = [*ordinary(tuned), MOVED]
    assert np.linalg.norm(tuned[known] - any_general[known], axis=1).max() < 1e-3
    assert topic(any_general, tuned[NEW]) == "t2"


def test_the_scale_of_the_pretrained_vectors_only_scales_the_result(general):
    scaled, factor = copy.deepcopy(general), 10
    scaled.vectors *= factor
    np.testing.assert_allclose(tune(scaled).vectors / factor, tune(general).vectors, atol=1e-3)


def test_a_free_space_does_not_rotate(general):
    tuned = tune(general, mu=0)
    after, before = tuned[ordinary(tuned)], general[ordinary(tuned)]
    turned_back = after @ orthogonal_procrustes(after, before)[0]
    assert np.linalg.norm(after - turned_back) < 0.1 * np.linalg.norm(before)


@pytest.mark.parametrize("text", [domain(3), [["t0w1", "t5w1"]], [["t0w1", NEW]]])
def test_a_few_sentences_change_little(general, text):
    tuned = tune(general, text, min_count=1)
    assert cosines(general, tuned, [word for word in tuned.index_to_key if word in general]).min() > 0.99


def test_a_word_added_later_can_change_too(general):
    general = copy.deepcopy(general)
    general.vectors *= 10
    model = Glove([[word for word in line if word != MOVED] for line in domain()], pretrained=general, **QUICK)
    model.build_vocab(domain(), update=True)
    np.testing.assert_allclose(model.wv[MOVED], general[MOVED], rtol=1e-5)
    model.train(domain())
    assert topic(general, model.wv[MOVED]) == "t1"


def test_a_lock_holds_even_a_changed_word(general):
    model = Glove(pretrained=general, **QUICK)
    model.build_vocab(domain())
    model.wv.vectors_lockf = np.array([word != MOVED for word in model.wv.index_to_key], np.float32)
    model.train()
    np.testing.assert_allclose(model.wv[MOVED], general[MOVED], rtol=1e-5)


def test_pickling_before_training_changes_nothing(general):
    model = Glove(pretrained=general, **QUICK)
    model.build_vocab(domain())
    model = pickle.loads(pickle.dumps(model))
    model.train(domain())
    np.testing.assert_array_equal(model.wv.vectors, tune(general).vectors)


def test_a_resumed_run_and_its_sequel_match_an_unbroken_one(general, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        tune(general, checkpoint_dir=tmp_path, callbacks=[ctrl_c_after(3)])
    resumed, unbroken = (Glove(domain(), pretrained=general, **QUICK, checkpoint_dir=at) for at in (tmp_path, None))
    for model in resumed, unbroken:
        model.train(epochs=1)
    np.testing.assert_array_equal(resumed.wv.vectors, unbroken.wv.vectors)


def test_merged_vectors_answer_queries_and_save(general):
    general.most_similar("t1w0")  # Gensim now holds their lengths
    model = Glove(domain(), pretrained=general, **QUICK)
    merged = model.merged_vectors()
    assert merged.index_to_key == [*general.index_to_key, NEW] and NEW not in general
    np.testing.assert_array_equal(merged[[MOVED, "t1w0"]], [model.wv[MOVED], general["t1w0"]])
    assert merged.most_similar(NEW, topn=1)[0][0].startswith("t2")
    merged.save_word2vec_format("merged.txt")

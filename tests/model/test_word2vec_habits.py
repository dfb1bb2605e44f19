"""What scripts written for Word2Vec do beyond its documented life cycle."""

import numpy as np
import pytest
from checks import assert_same_counts, assert_same_vectors, callback, cell, counted, purity
from gensim.test.utils import common_texts

from gensim_glove import Glove

SMALL = {"vector_size": 8, "min_count": 1, "epochs": 2, "workers": 1}


def test_no_seed_draws_one_that_repeats_the_run():
    first, second = (Glove(common_texts, seed=None, **SMALL) for _ in range(2))
    assert first.seed != second.seed
    assert_same_vectors(first, Glove(common_texts, seed=first.seed, **SMALL))
    assert_same_counts(counted(common_texts, seed=None), first)


def test_whole_floats_are_integers():
    model = Glove(common_texts, window=np.float32(5), **{name: float(value) for name, value in SMALL.items()})
    assert_same_vectors(model, Glove(common_texts, window=5, **SMALL))
    with pytest.raises(TypeError, match="window"):
        Glove(window=5.5)


@pytest.mark.parametrize("settings", [{}, {"accumulate": False}, {"checkpoint_dir": "run"}])
def test_a_batch_without_a_known_pair_changes_nothing(settings):
    model, untouched = Glove(common_texts, **SMALL, **settings), Glove(common_texts, **SMALL)
    assert model.train([["hello", "world"]], total_examples=1, epochs=1) == (0, 2)
    assert model.train([["hello", "human"]], epochs=3) == (0, 6)
    assert model.train([]) == model.train([[], []]) == model.train(np.empty((0, 5), int)) == (0, 0)
    assert_same_vectors(model, untouched)
    assert_same_counts(model, untouched)
    assert model.train([["human", "trees"]])[0] > 0


def test_a_loop_may_begin_with_such_batches(topics):
    model = Glove(vector_size=8)
    model.build_vocab(topics)
    for batch in [], [["t0w0"], ["t1w1"]], topics:
        model.train(batch)
    assert purity(model.wv) == 1


def test_a_whole_corpus_that_teaches_nothing_is_still_an_error():
    model, once = Glove(**SMALL), iter(common_texts)
    model.build_vocab(once)
    with pytest.raises(ValueError, match="generator"):
        model.train(once)
    with pytest.raises(ValueError, match="no two words"):
        model.train([[word.upper() for word in text] for text in common_texts])


@pytest.mark.parametrize("settings", [{}, {"subwords": True, "bucket": 50}, {"symmetric": False}])
def test_added_vectors_stay_until_text_has_their_words(settings):
    model = Glove(common_texts, **SMALL, **settings)
    model.wv.add_vectors(["<pad>", "<unk>"], [np.zeros(8), np.ones(8)])
    model.save("model")
    for model in model, Glove.load("model"):  # noqa: B020
        model.train(common_texts)
        model.wv.add_vectors([np.int64(77)], np.ones((1, 8)))
        model.build_vocab([["<unk>", "new"]], update=True)
        np.testing.assert_array_equal(model.wv[["<pad>", "<unk>", 77]], np.repeat([[0], [1], [1]], 8, axis=1))
        model.train([["<unk>", "new"]])
        model.save("again")
        assert cell(Glove.load("again").counts, "<unk>", "new") == 1
        assert not model.wv["<pad>"].any() and (model.wv["<unk>"] != 1).any()


def test_the_loop_that_lowers_alpha_past_zero(topics):
    model = Glove(vector_size=8, workers=1)
    model.build_vocab(topics)
    with pytest.warns(UserWarning, match="no longer above 0"):
        for _ in range(16):
            model.train(topics, total_examples=model.corpus_count, epochs=1)
            model.alpha -= 0.002
            model.min_alpha = model.alpha
    model.save("model")
    assert purity(Glove.load("model").wv) == 1


def test_the_steps_and_attributes_that_scripts_use():
    model, seen = Glove(**SMALL), []
    model.scan_vocab(common_texts)
    model.prepare_vocab()
    model.prepare_weights()
    model.train(epochs=3, callbacks=[callback(on_train_begin=lambda model: seen.append(model.epochs))])
    assert (model.layer1_size, model.sg, model.epochs, seen) == (8, 0, 3, [3])
    with pytest.warns(UserWarning, match="sg"):
        assert Glove(sg=1).sg == 1

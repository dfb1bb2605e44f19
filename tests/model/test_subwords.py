import copy
from pathlib import Path

import numpy as np
import pytest
from checks import assert_same_vectors, ctrl_c_after
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors, load_facebook_vectors, save_facebook_model

from gensim_glove import Glove

SMALL = {"subwords": True, "bucket": 50_000, "vector_size": 24}


@pytest.fixture(scope="module")
def model(lee):
    return Glove(lee, **SMALL)


def assert_gensim_rebuilds(wv):
    """Gensim does not save `vectors`, but makes them again from the n-grams."""
    wv.save("wv")
    loaded = KeyedVectors.load("wv")
    np.testing.assert_allclose(loaded.vectors, wv.vectors, atol=1e-4)
    np.testing.assert_array_equal(loaded["goverment"], wv["goverment"])


def test_known_words_are_unchanged_and_unseen_ones_get_vectors(model, lee_model):
    assert type(model.wv) is FastTextKeyedVectors
    assert_same_vectors(model, lee_model)
    for typo, word in ("goverment", "government"), ("palestinain", "palestinian"), ("afganistan", "afghanistan"):
        assert word in dict(model.wv.most_similar(typo, topn=3))
        assert 0.2 < np.linalg.norm(model.wv[typo]) / np.linalg.norm(model.wv[word]) < 2
    assert_gensim_rebuilds(model.wv)
    with pytest.raises(KeyError):
        lee_model.wv["goverment"]


@pytest.mark.parametrize("settings", [{"min_n": 1, "max_n": 2, "bucket": 97}, {"max_n": 0}, {"bucket": 0}], ids=str)
def test_the_settings_are_fasttexts(settings):
    corpus, settings = [["año", "中文", "a", "tea"]] * 5, {"vector_size": 4, "bucket": 100} | settings
    ours, theirs = Glove(corpus, subwords=True, **settings).wv, FastText(corpus, **settings).wv
    assert ours.vectors_ngrams.shape == theirs.vectors_ngrams.shape and ("unseen" in ours) == ("unseen" in theirs)
    for word in corpus[0]:
        assert list(ours.buckets_word[ours.get_index(word)]) == list(theirs.buckets_word[theirs.get_index(word)])


@pytest.mark.parametrize(("sep_limit", "mmap"), [(10**7, None), (0, "r")])
def test_it_saves_loads_and_updates(model, lee, sep_limit, mmap):
    model.save("m", sep_limit=sep_limit)
    twins = Glove.load("m", mmap=mmap), copy.deepcopy(model)
    for each in twins:
        for word in "zookeeper", "beekeeper":  # the second update fits only the new word
            more = [[word if token == "police" else token for token in text] for text in lee if "police" in text][:9]
            each.build_vocab(more, update=True)
            assert_gensim_rebuilds(each.wv)
            each.train(more)
            assert_gensim_rebuilds(each.wv)
        assert "zookeeper" in dict(each.wv.most_similar("zookeepers", topn=2))
    assert_same_vectors(*twins)
    np.testing.assert_array_equal(*(each.wv.vectors_ngrams for each in twins))


def test_with_fine_tuning_edits_and_a_checkpoint(model, lee):
    def run(folder, *callbacks):
        tuned = Glove(pretrained=model.wv, epochs=3, checkpoint_dir=folder, **SMALL)
        tuned.build_vocab(lee[:50])
        tuned.wv.vectors[0], tuned.wv.vectors_lockf = 1, np.arange(len(tuned.wv), dtype=np.float32).clip(0, 1)
        tuned.train(callbacks=callbacks)
        return tuned

    with pytest.raises(KeyboardInterrupt):
        run("run", ctrl_c_after(2))
    resumed, unbroken = run("run"), run(None)
    np.testing.assert_array_equal(resumed.wv["goverment"], unbroken.wv["goverment"])
    assert_gensim_rebuilds(resumed.wv)


def test_buckets_that_cannot_fit_are_refused_at_once():
    with pytest.raises(MemoryError, match="bucket"):
        Glove(subwords=True, memory_limit="500MB")


def test_fasttexts_own_format_can_be_written(model):
    save_facebook_model(model, "model.bin")
    words = ["government", "goverment"]
    np.testing.assert_allclose(load_facebook_vectors("model.bin")[words], model.wv[words], atol=1e-4)


def test_fasttexts_keywords_and_locks(model, lee):
    with pytest.warns(UserWarning, match="word_ngrams"):
        assert Glove(word_ngrams=1).word_ngrams == 1
    with pytest.warns(UserWarning, match="without subwords=True"):
        Glove(min_n=2)
    locked = copy.deepcopy(model)
    locked.wv.vectors_vocab_lockf, locked.wv.vectors_ngrams_lockf = np.array([0, 1]), np.zeros(1)
    locked.train(epochs=1)
    assert (locked.wv.vectors == model.wv.vectors).all(axis=1).tolist()[:4] == [True, False, True, False]
    np.testing.assert_array_equal(locked.wv["goverment"], model.wv["goverment"])


def test_merged_vectors_keep_absent_words_and_guess_new_ones(model, lee):
    merged = Glove(lee[:3], pretrained=model.wv, **SMALL).merged_vectors()
    np.testing.assert_array_equal(merged["afghanistan"], model.wv["afghanistan"])
    assert "afghanistan" in dict(merged.most_similar("afganistan", topn=3))
    assert_gensim_rebuilds(merged)


def test_a_save_follows_the_vocabulary_and_not_the_buckets(lee):
    model = Glove(lee, subwords=True)
    model.wv.vectors_ngrams[7] = 1
    model.save("model")
    assert sum(path.stat().st_size for path in Path().iterdir()) < 25e6
    loaded = Glove.load("model").wv
    assert loaded.vectors_ngrams.shape == (2_000_000, 100) and (loaded.vectors_ngrams[7] == 1).all()
    np.testing.assert_array_equal(loaded["palestinianz"], model.wv["palestinianz"])

import functools
import inspect
import re

import numpy as np
import pytest
from checks import assert_close_counts, assert_same_vectors, callback, counted
from gensim.corpora import Dictionary
from gensim.models import KeyedVectors, TranslationMatrix, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from gensim.similarities import SparseTermSimilarityMatrix, WordEmbeddingSimilarityIndex
from gensim.test.utils import common_texts, datapath

from gensim_glove import Glove
from gensim_glove._runtime.machine import available_cores
from gensim_glove._runtime.rows import unit_rows
from gensim_glove.settings import SETTINGS


def test_steps_equal_the_constructor(lee, lee_model):
    model = Glove(vector_size=24)
    model.build_vocab(lee)
    effective, raw = model.train(lee, total_examples=model.corpus_count, epochs=model.epochs)
    assert_same_vectors(model, lee_model)
    assert effective < raw == 10 * model.corpus_total_words
    assert model.train_count == 1 and model.total_train_time > 0


def test_positions_and_ignored_settings():
    with pytest.warns(UserWarning, match="no effect on Glove: sg, negative$") as warned:
        model = Glove.paper(common_texts, None, 12, 0.03, 2, 1, sg=1, negative=5, epochs=1)
    assert len(warned) == 1
    assert (model.vector_size, model.alpha, model.window, model.min_count, model.negative) == (12, 0.03, 2, 1, 0)


@pytest.mark.parametrize("settings", [{}, {"max_final_vocab": 500}, {"max_vocab_size": 3000}, {"sorted_vocab": 0}])
def test_vocabulary_is_word2vecs(lee, settings):
    ours, theirs = Glove(**settings), Word2Vec(**settings)
    for model in ours, theirs:
        model.build_vocab(lee)
    counts = [{key: model.wv.get_vecattr(key, "count") for key in model.wv.index_to_key} for model in (ours, theirs)]
    assert counts[0] == counts[1]
    assert ours.effective_min_count == theirs.effective_min_count


def test_order_of_calls():
    with pytest.raises(RuntimeError, match="build vocabulary"):
        Glove().train(common_texts)
    with pytest.raises(RuntimeError, match="earlier vocabulary"):
        Glove().build_vocab(common_texts, update=True)
    model = Glove()
    model.build_vocab_from_freq({"a": 9, "b": 7})
    with pytest.raises(RuntimeError, match="pass a corpus"):
        model.train()


def test_a_loop_of_single_epochs_improves(lee, lee_model):
    model = Glove(vector_size=24)
    model.build_vocab(lee)
    for _ in range(10):
        model.train(epochs=1)
        assert model.get_latest_training_loss() == model.losses[-1]
    assert model.losses[0] > model.losses[3] > model.losses[6] > model.losses[9]
    assert "arafat" in dict(model.wv.most_similar("yasser", topn=3))
    assert lee_model.get_latest_training_loss() == pytest.approx(sum(lee_model.losses))


def test_callbacks_see_current_vectors(topics, backend):
    calls = []

    class Watcher(CallbackAny2Vec):
        def on_train_begin(self, model):
            calls.append("begin")

        def on_epoch_begin(self, model):
            self.before = model.wv.get_normed_vectors()

        def on_epoch_end(self, model):
            np.testing.assert_allclose(np.linalg.norm(model.wv.get_normed_vectors(), axis=1), 1, rtol=1e-5)
            calls.append(not np.allclose(self.before, model.wv.get_normed_vectors()))

        def on_train_end(self, model):
            calls.append("end")

    watched = Glove(topics, epochs=2, vector_size=8, callbacks=[Watcher()], backend=backend)
    assert calls == ["begin", True, True, "end"]
    assert_same_vectors(watched, Glove(topics, epochs=2, vector_size=8, backend=backend))


def test_edits_and_locks(topics, backend):
    model = Glove(vector_size=8, backend=backend, epochs=2)
    model.build_vocab(topics)
    model.wv.vectors[:2] = seed = np.linspace(0.1, 0.9, 8, dtype=np.float32)
    model.train(start_alpha=1e-9, end_alpha=0)
    np.testing.assert_allclose(model.wv.vectors[1], seed, atol=1e-4)

    def lock(model):
        model.wv.vectors[0], model.wv.vectors_lockf = -seed, np.array([0, 1], np.float32)

    model.train(epochs=1, callbacks=[callback(on_epoch_end=lock)])
    before = model.wv.vectors.copy()
    model.train()
    np.testing.assert_array_equal(model.wv.vectors[0], -seed)
    np.testing.assert_array_equal(model.wv.vectors[::2], before[::2])
    assert (model.wv.vectors[1::2] != before[1::2]).any(axis=1).all()


def test_train_takes_all_that_build_vocab_read():
    model = Glove(min_count=1.0, max_vocab_size=2e7)
    model.build_vocab([["a", "b"]])
    model.build_vocab([["c", "d"]], update=True)
    model.train()
    assert model.cooccurrence.nnz == 4


def test_reordered_words_are_noticed():
    model = Glove(common_texts, min_count=1, sorted_vocab=False)
    model.wv.sort_by_descending_frequency()
    with pytest.raises(ValueError, match="no longer match"):
        model.train()
    model.build_vocab([["new", "words"]], update=True)
    with pytest.raises(ValueError, match="no longer match"):
        model.train([["new", "words"]])
    model.train([*common_texts, ["new", "words"]], accumulate=False)
    assert_close_counts(model, counted([*common_texts, ["new", "words"]]))


@pytest.mark.parametrize("accumulate", [True, False])
def test_a_renamed_word_keeps_its_row(lee, accumulate):
    model, renamed = (
        Glove(lee[:50], epochs=1),
        [["THE" if word == "the" else word for word in text] for text in lee[:50]],
    )
    before = model.cooccurrence
    model.wv.key_to_index["the"] = model.wv.key_to_index.pop("the")
    model.train(lee[:50], accumulate=accumulate)
    assert (model.cooccurrence != before).nnz == 0
    model.wv.key_to_index["THE"], model.wv.index_to_key[0] = model.wv.key_to_index.pop("the"), "THE"
    model.train(None if accumulate else renamed, accumulate=accumulate)
    assert (model.cooccurrence != before).nnz == 0 and next(iter(model.counts.words)) == "THE"


def test_raw_vocab_can_be_prepared_twice():
    model = Glove(min_count=3)
    model.build_vocab(common_texts, keep_raw_vocab=True)
    model.prepare_vocab(update=True, keep_raw_vocab=True, min_count=1)
    model.train()
    assert_close_counts(model, counted(common_texts))


def test_words_added_without_text_ask_for_it():
    model = Glove(common_texts, min_count=1)
    model.build_vocab_from_freq({"new": 5}, update=True)
    with pytest.raises(RuntimeError, match="newest words.*pass a corpus"):
        model.train()


def test_every_setting_is_a_documented_keyword_and_attribute():
    parameters, model = inspect.signature(Glove).parameters, Glove()
    for name in parameters:
        assert re.search(rf"^(\*\*|\w+, )?{name}\b", Glove.__doc__, re.M), name
    for name, setting in SETTINGS.items():
        assert parameters[name].default in (setting.default, None)
        assert getattr(model, name) == (available_cores() if name == "workers" else setting.default)
    changed = {
        name: not s.default if s.kind is bool else 0.125 for name, s in SETTINGS.items() if s.kind in (bool, float)
    }
    assert {name: getattr(Glove(**changed), name) for name in changed} == changed


def test_repr_shows_what_is_unusual(lee_model):
    assert repr(lee_model) == "<Glove: 1,759 words, 24 dimensions, 10 epochs trained>"
    assert repr(Glove(window=3)).endswith("0 epochs trained; window=3>")


def test_reset_from_word2vec_copies():
    other, model = Word2Vec(common_texts, min_count=1), Glove(min_count=1)
    model.reset_from(other)
    model.build_vocab([["new", "words"]], update=True)
    assert model.wv.index_to_key[:-2] == other.wv.index_to_key and len(other.wv) == 12


def test_estimate_memory(lee_model):
    report = lee_model.estimate_memory()
    assert report["vectors"] == lee_model.wv.vectors.nbytes
    assert report["total"] == report["vocab"] + report["vectors"] + report["weights"]


def test_pretrained_words_stay_near_and_new_ones_join_them(topics, backend):
    general = Glove(topics, vector_size=16).wv
    domain = [[word.replace("w1", "new") for word in document] for document in topics[:120]]

    def tuned(mu):
        wv = Glove(domain, pretrained=general, mu=mu, backend=backend).wv
        known = [word for word in wv.index_to_key if word in general]
        return wv, np.linalg.norm(wv[known] - general[known], axis=1).mean()

    (_, free), (wv, held), (_, fixed) = tuned(0), tuned(1), tuned(1e6)
    assert free > held > fixed and fixed < 1e-3
    new = [word for word in wv.index_to_key if "new" in word]
    assert np.mean([general.similar_by_vector(wv[word], topn=1)[0][0][:2] == word[:2] for word in new]) > 0.95


def test_unfit_pretrained_vectors(lee_model):
    with pytest.raises(ValueError, match="pretrained has 24"):
        Glove(vector_size=10, pretrained=lee_model.wv)
    with pytest.raises(ValueError, match="none of the corpus's words"):
        Glove([["Ω", "Ψ"]], min_count=1, pretrained=lee_model.wv)


def test_word_movers_distance(lee_model):
    pytest.importorskip("ot")
    distance = functools.partial(lee_model.wv.wmdistance, ["israeli", "army"])
    assert distance(["palestinian", "gunmen"]) < distance(["test", "match"])


def test_downstream_tools(lee, lee_model):
    wv = lee_model.wv
    assert wv.doesnt_match(["israeli", "palestinian", "arafat", "cricket"]) == "cricket"
    assert wv.evaluate_word_pairs(datapath("wordsim353.tsv"))[2] < 100

    dictionary = Dictionary([["yasser", "arafat"]])
    assert SparseTermSimilarityMatrix(WordEmbeddingSimilarityIndex(wv), dictionary).matrix[0, 1] > 0.5

    other = Glove(lee, vector_size=24, seed=2).wv
    translation = TranslationMatrix(wv, other, [(word, word) for word in wv.index_to_key[:500] if word != "qantas"])
    assert "qantas" in translation.translate(["qantas"], topn=3)["qantas"]

    wv.save_word2vec_format("vectors.txt")
    np.testing.assert_allclose(KeyedVectors.load_word2vec_format("vectors.txt").vectors, wv.vectors)
    seeded = Word2Vec(vector_size=24)
    seeded.build_vocab(lee)
    seeded.wv.vectors[:] = wv[seeded.wv.index_to_key]
    seeded.train(lee, total_examples=len(lee), epochs=1)
    assert (unit_rows(seeded.wv[wv.index_to_key]) * unit_rows(wv.vectors)).sum(axis=1).mean() > 0.5

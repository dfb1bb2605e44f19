"""Training on more text, in one call or in many."""

import random

import numpy as np
import pytest
from checks import assert_close_counts, assert_same_counts, assert_same_vectors, callback, cell, counted, purity
from hypothesis import given
from hypothesis import strategies as st
from test_planted import found, planted

from gensim_glove import Counts, Glove
from gensim_glove.corpus import documents, ledger, signature


def shards(corpus, number):
    return [corpus[len(corpus) * n // number : len(corpus) * (n + 1) // number] for n in range(number)]


@pytest.fixture(scope="module")
def faint():
    """Categories that no shard shows alone, and how well one call finds them."""
    corpus = planted(words=1000, categories=25, tokens=60_000, length=20, signal=0.35, zipf=0.5)
    return corpus, found(Glove(corpus, vector_size=32), 25)


@pytest.mark.parametrize("update", [False, True])
@pytest.mark.parametrize(("number", "sweeps", "epochs"), [(10, 1, 10), (10, 3, 1), (40, 1, 1)])
def test_a_loop_over_shards_ends_near_one_call(faint, number, sweeps, epochs, update):
    (corpus, one_call), model = faint, Glove(vector_size=32)
    if not update:
        model.build_vocab(corpus)
    for shard in shards(corpus, number) * sweeps:
        if update:
            model.build_vocab(shard, update=len(model.wv) > 0)
        model.train(shard, epochs=epochs)
    assert found(model, 25) > one_call - 0.04 > 0.5
    assert len(model.losses) == number * sweeps * epochs


def test_shards_give_the_counts_of_one_call(lee, lee_model):
    model = Glove(vector_size=8, epochs=1)
    model.build_vocab(lee)
    for shard in shards(lee, 3):
        model.train(shard)
    assert_close_counts(model, lee_model)


@pytest.mark.parametrize("how", ["with the corpus", "without", "counting apart"])
def test_counts_accumulate(lee, how):
    model = Glove(lee[:30], min_count=1, epochs=1, sample=0)
    model.build_vocab(lee[30:60], update=True)
    if how == "counting apart":
        model.build_cooccurrence()
    model.train(lee[30:60] if how == "with the corpus" else None)
    assert_close_counts(model, counted(lee[:60], sample=0))


@given(st.lists(st.lists(st.integers(0, 11), min_size=1, max_size=6, unique=True), max_size=4), st.integers(50, 900))
def test_documents_that_come_again_are_counted_once(topics, batches, chunk_tokens):
    texts = [[f"{word}-{n % 3}" for word in topics[n] * 2] for n in range(12)]
    model = Glove(texts[:2], min_count=1, vector_size=2, epochs=1, adaptive=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "CHUNK_TOKENS", chunk_tokens)
        for batch in batches:
            model.build_vocab([texts[n] for n in batch], update=True)
            model.train([texts[n] for n in batch])
    assert_close_counts(model, counted([texts[n] for n in {0, 1}.union(*batches)]))


def test_the_same_text_is_known_however_it_is_read(lee, lee_file):
    model = Glove(lee, vector_size=8, epochs=1)
    model.counts.save("counts")
    for each in model, Glove.from_cooccurrence(Counts.load("counts"), vector_size=8, epochs=1):
        before = each.cooccurrence
        each.train(corpus_file=lee_file)
        each.train(random.Random(0).sample(lee, 40))
        assert (each.cooccurrence != before).nnz == 0


def test_a_text_of_very_many_documents_is_known_as_a_whole(topics, monkeypatch):
    for module in signature, ledger:
        monkeypatch.setattr(module, "MAX_DOCUMENTS", 100)
    model = Glove(topics[:300], vector_size=8, epochs=1)
    for part in topics[300:], topics[299::-1], topics[300:]:
        model.train(part)
    assert_close_counts(model, counted(topics))


def test_short_documents_that_recur_by_chance_all_count():
    baskets = np.random.default_rng(0).integers(10, size=(2000, 2)).astype(str).tolist()
    model = Glove(baskets[:500], vector_size=2, epochs=1, sample=0)
    for shard in shards(baskets, 4) * 2:
        model.train(shard)
    assert_close_counts(model, counted(baskets, sample=0))


def test_documents_of_one_length_that_end_alike_are_not_taken_for_each_other():
    footer = list(range(50, 120))
    first, second = (
        [body + footer for body in np.random.default_rng(n).integers(50, size=(40, 30)).tolist()] for n in (0, 1)
    )
    model = Glove(first, epochs=1, min_count=1, sample=0)
    before = model.cooccurrence.sum()
    model.train(second)
    assert model.cooccurrence.sum() == pytest.approx(2 * before)


def test_old_text_is_counted_for_new_words_only(lee):
    model = Glove(lee[:40], vector_size=8, epochs=1, window=1, sample=0)
    known, before = len(model.wv), model.cooccurrence
    model.build_vocab(lee[:20], update=True, min_count=1)
    model.train(lee[:20])
    assert (model.cooccurrence[:known, :known] != before).nnz == 0
    words = dict(enumerate(model.wv.index_to_key))
    fresh, new = counted(lee[:20], dictionary=words, window=1, sample=0), model.wv.index_to_key[known]
    assert all(cell(model.counts, new, word) == cell(fresh, new, word) for word in list(fresh.words)[:300])


def test_a_word_that_joins_late_keeps_its_earlier_occurrences(topics):
    model = Glove(topics[:300], vector_size=8, epochs=1, window=1)
    parts = [[["t0w0", "late", "later"]] * 2, [["late", "late", "t1w0"]], [["late"] * 5], [["later"] * 5]]
    for part in parts:
        model.save("model", sep_limit=0)
        model = Glove.load("model")
        model.build_vocab(part, update=True)
        model.train(part)
    model.train(parts[0])
    model.train()
    assert_close_counts(model, counted(sum(parts, topics[:300]), window=1))


@pytest.mark.parametrize("settings", [{}, {"tied": False}, {"symmetric": False}], ids=str)
def test_each_small_update_places_its_new_words_at_once(topics, backend, settings):
    model = Glove(topics, vector_size=16, **settings)
    model.train(topics[:10])
    model.backend = backend
    for topic in range(2):
        part = [
            [f"t{topic}new" if place % 5 == 2 else word for place, word in enumerate(text)]
            for text in topics[topic:36:6]
        ]
        model.build_vocab(part, update=True)
        before, epochs = model.wv.vectors.copy(), []
        model.train(part, callbacks=[callback(on_epoch_end=epochs.append)])
        assert model.wv.most_similar(f"t{topic}new", topn=1)[0][0].startswith(f"t{topic}")
        assert len(epochs) == model.epochs and (model.wv.vectors == before).all(axis=1).mean() > 0.8
    assert purity(model.wv) > 0.95


def test_changed_settings_apply_when_all_the_text_comes_again(lee):
    model = Glove(lee[:30], vector_size=8, epochs=1)
    model.window = 2
    model.train(lee[:30])
    assert_same_counts(model, counted(lee[:30], min_count=5, window=2))


@pytest.mark.parametrize(("setting", "argument"), [(False, None), (True, False)])
def test_forgetting_leaves_absent_words_alone(topics, setting, argument):
    old, new = ([document for document in topics if (document[0][1] in "45") == late] for late in (False, True))
    model = Glove(old, vector_size=16, accumulate=setting)
    before, keys = model.wv.vectors.copy(), list(model.wv.index_to_key)
    model.build_vocab(new, update=True)
    assert model.cooccurrence.shape == (180, 180)
    model.train(new, accumulate=argument)
    assert model.wv.index_to_key[:120] == keys and model.cooccurrence[:120].nnz == 0
    np.testing.assert_array_equal(model.wv.vectors[:120], before)
    assert purity(model.wv) > 0.95


def test_updates_do_not_depend_on_threads_or_memory(lee):
    def updated(**machine):
        model = Glove(lee[:100], vector_size=8, epochs=2, **machine)
        for shard in shards(lee[100:160], 6):
            model.build_vocab(shard, update=True)
            model.train(shard)
        return model

    assert_same_vectors(updated(workers=1, memory_limit="2MB"), updated(workers=4))

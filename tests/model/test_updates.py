"""Training on more text, in one call or in many."""

import random

import numpy as np
import pytest
from checks import (
    assert_close_counts,
    assert_same_counts,
    assert_same_vectors,
    callback,
    cell,
    counted,
    ctrl_c_after,
    found,
    long,
    long_on_tensorflow,
    purity,
)
from generators import planted, shards
from hypothesis import given
from hypothesis import strategies as st

from gensim_glove import Counts, Glove


@pytest.fixture(scope="module")
def faint():
    """Categories that no shard shows alone, and how well one call finds them."""
    corpus = planted(words=1000, categories=25, tokens=60_000, length=20, signal=0.35, zipf=0.5)
    return corpus, found(Glove(corpus, vector_size=32), 25)


@pytest.mark.parametrize("update", [False, True])
@pytest.mark.parametrize(("number", "sweeps", "epochs"), [(10, 1, 10), long(10, 5, 1), long(40, 1, 10)])
def test_a_loop_over_shards_ends_near_one_call(faint, number, sweeps, epochs, update):
    (corpus, one_call), model = faint, Glove(vector_size=32)
    if not update:
        model.build_vocab(corpus)
    for shard in shards(corpus, number) * sweeps:
        if update:
            model.build_vocab(shard, update=len(model.wv) > 0)
        model.train(shard, epochs=epochs)
    assert found(model, 25) > one_call - (0.06 if update else 0.04) > 0.5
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


def test_a_long_batch_that_repeats_exactly_is_another_epoch(lee, lee_file, caplog):
    model = Glove(lee, vector_size=8, epochs=1)
    model.counts.save("counts")
    for each in model, Glove.from_cooccurrence(Counts.load("counts"), vector_size=8, epochs=1):
        before, vectors = each.cooccurrence, each.wv.vectors
        with caplog.at_level("INFO"):
            each.train(corpus_file=lee_file)
        assert (each.cooccurrence != before).nnz == 0 and (each.wv.vectors != vectors).any(axis=1).all()
    assert caplog.text.count("another epoch") == 2


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([1, 4, 6]), st.booleans()), max_size=5))
def test_all_other_text_counts(topics, batches):
    model, texts, long_ones = Glove(topics[-2:], min_count=1, vector_size=2, epochs=1), topics[-2:], []
    for start, size, is_reversed in batches:
        batch = topics[start : start + size][:: -1 if is_reversed else 1]
        model.build_vocab(batch, update=True)
        model.train(batch)
        texts = texts + batch * (batch not in long_ones)
        long_ones += [batch] * (size == 6)
    assert_close_counts(model, expected := counted(texts))
    assert model.counts.words == expected.words


def test_fresh_baskets_all_count():
    days = np.random.default_rng(0).integers(10, size=(5, 2000, 2))
    model = Glove(days[0], vector_size=2, epochs=1, sample=0)
    for day in days[1:]:
        model.train(day)
    assert_close_counts(model, counted(np.concatenate(days), sample=0))


def test_a_loop_that_shuffles_its_text_is_as_good(faint):
    (corpus, one_call), model = faint, Glove(vector_size=32)
    model.build_vocab(corpus)
    for sweep in range(20):
        model.train(random.Random(sweep).sample(corpus, len(corpus)), epochs=1)
    assert found(model, 25) > one_call - 0.04


def test_a_word_joins_once_all_batches_together_have_enough_of_it(lee):
    model = Glove(lee[:5], vector_size=8, epochs=1)
    for batch in shards(lee[:100], 20)[1:] * 2:
        model.build_vocab(batch, update=True)
        model.train(batch)
    assert model.counts.words == counted(lee[:100], min_count=5).words
    assert np.linalg.norm(model.wv.vectors, axis=1).min() > 0.3  # a random vector is ten times shorter


def test_the_smallest_batch_moves_its_words_and_has_losses_of_its_own(lee):
    model, words = Glove(lee[:280], vector_size=16), ["police", "said", "the", "government", "fire"]
    model.train(lee[280:282])
    before, epochs = model.wv.vectors.copy(), len(model.losses)
    assert model.train([words], epochs=30)[0] > 0
    assert (model.wv[words] != before[[model.wv.key_to_index[word] for word in words]]).any(axis=1).all()
    assert len(set(model.losses[epochs:])) == 30


@pytest.mark.parametrize("first", ["interrupted", "counted"])
@pytest.mark.parametrize("then", ["the same", "other text", "nothing"])
def test_words_whose_update_did_not_finish_are_trained_by_the_next_call(topics, first, then):
    model, more = Glove(topics, vector_size=16), [["new", *text[:5]] for text in topics[:120:6]]
    model.train(topics[:6])
    model.build_vocab(more, update=True)
    if first == "counted":
        model.build_cooccurrence()
    else:
        with pytest.raises(KeyboardInterrupt):
            model.train(more, callbacks=[ctrl_c_after(len(model.losses))])
    model.train({"the same": more, "other text": topics[7:9], "nothing": None}[then])
    assert model.wv.most_similar("new", topn=1)[0][0].startswith("t0")


@pytest.mark.parametrize("is_saved", [False, True])
def test_text_that_build_vocab_read_is_trained_or_asked_for(topics, is_saved):
    model, first = Glove(topics[:300], vector_size=8, epochs=1), [["new", *text] for text in topics[300:310]]
    for batch in first, topics[310:]:
        model.build_vocab(batch, update=True)
    if is_saved:
        model.save("model")
        model = Glove.load("model")
    model.train(topics[310:])
    if is_saved:
        with pytest.raises(RuntimeError, match="pass a corpus"):
            model.train()
    model.train(first if is_saved else None)
    assert_close_counts(model, counted(topics[:300] + first + topics[310:]))


def test_the_text_of_the_vocabulary_is_not_added_to_another_corpus(topics):
    model = Glove(vector_size=8, epochs=1)
    model.build_vocab(topics)
    model.train(topics[:100])
    model.train()
    assert model.counts.origin.tokens == 100 * 20


@pytest.mark.parametrize("unit", [1, 1e-7, 1e6])
def test_text_is_added_only_to_a_matrix_in_its_own_unit(topics, unit):
    counts = counted(topics[:300])
    model = Glove.from_cooccurrence(counts.matrix * unit, list(counts.words), vector_size=8, epochs=1)
    if unit == 1:
        model.train(topics[300:])
        assert_close_counts(model, counted(topics))
    else:
        with pytest.raises(ValueError, match="cannot be added"):
            model.train(topics[300:])


def test_saved_counts_remember_how_text_was_split():
    counted(["Tea, with MILK!"], lowercase=True, tokenize=True).save("counts")
    model = Glove.from_cooccurrence("counts", vector_size=2)
    model.build_vocab(["Milk; TEA?"], update=True)
    assert set(model.wv.index_to_key) == {"tea", "with", "milk"}
    counted(["a-b"], tokenize=lambda text: text.split("-")).save("counts")
    with pytest.raises(RuntimeError, match="set model.tokenize"):
        Glove.from_cooccurrence("counts", vector_size=2).train(["b-a"])


def test_an_argument_does_what_its_setting_does(lee):
    first, second = Glove(vector_size=8, epochs=2), Glove(vector_size=8, epochs=2, sample=0)
    first.build_vocab(lee[:200], sample=0)
    second.build_vocab(lee[:200])
    first.train(), second.train()
    second.accumulate = False
    first.train(lee[200:], accumulate=False), second.train(lee[200:])
    assert_same_vectors(first, second)


def test_a_callback_may_reset_the_running_loss(topics):
    def take_loss(model):
        seen.append(model.get_latest_training_loss())
        model.running_training_loss = 0.0

    seen = []
    assert Glove(topics, vector_size=8, epochs=3, callbacks=[callback(on_epoch_end=take_loss)]).losses == seen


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
    model = Glove(lee[20:40], vector_size=8, epochs=1, window=1, sample=0)
    model.train(lee[:20])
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
    assert_close_counts(model, counted(sum(parts, topics[:300]), window=1))


@pytest.mark.parametrize("settings", [{}, {"tied": False}, {"symmetric": False}], ids=str)
@long_on_tensorflow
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

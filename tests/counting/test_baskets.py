"""Documents without an order, and predicting what goes with some words."""

from pathlib import Path

import numpy as np
import pytest
import sequences
from checks import assert_same_counts, assert_same_vectors, cell, counted, ctrl_c_after, purity
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_glove import Counts, Glove
from gensim_glove.corpus import documents
from gensim_glove.counting import encoding
from gensim_glove.postprocessing import flattening

SMALL = {"vector_size": 8, "epochs": 3, "workers": 1, "ordered": False}
# Longer than the window, and with one item so common that it is subsampled.
LONG = np.minimum(np.random.default_rng(0).zipf(1.3, size=(120, 50)), 90)


def reordered(corpus):
    return np.random.default_rng(1).permuted(corpus, axis=1)


def test_each_item_meets_all_others_alike():
    counts = counted([list(range(21))], ordered=False, window=2, symmetric=False)
    np.testing.assert_array_equal(counts.matrix.toarray(), 1 - np.eye(21))
    assert counts.neighbours is None


def test_long_baskets_are_sampled_fairly():
    matrix = counted(np.tile(np.arange(60), (900, 1)), ordered=False).matrix.toarray()
    shares = matrix[np.triu_indices(60, 1)] / 900
    assert shares.max() - shares.min() < 0.15


@settings(max_examples=20)
@given(
    st.lists(st.lists(st.sampled_from([*range(20), "5", "tea"]), min_size=1, max_size=40), min_size=1, max_size=5),
    st.randoms(use_true_random=True),
    st.integers(3, 60),
)
def test_neither_order_nor_chunks_change_the_counts(corpus, random, chunk_tokens):
    expected = counted(corpus, ordered=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "CHUNK_TOKENS", chunk_tokens)
        counts = counted([random.sample(basket, len(basket)) for basket in corpus], ordered=False)
    assert_same_counts(counts, expected)
    assert counts.origin.batches == expected.origin.batches


def test_files_and_a_cluster_count_as_lists_do():
    expected = counted(LONG.astype(str), ordered=False, sample=1000)
    assert not expected.is_raw
    for name, part in zip("ab", np.split(reordered(LONG), 2), strict=True):
        np.savetxt(name, part, "%d")
    assert_same_counts(counted(corpus_file=["a", "b"], ordered=False, sample=1000), expected)
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        assert_same_counts(counted(corpus_file=["a", "b"], ordered=False, sample=1000, client=client), expected)


def test_a_checkpoint_and_an_update_know_reordered_baskets():
    with pytest.raises(KeyboardInterrupt):
        Glove(LONG, checkpoint_dir="run", callbacks=[ctrl_c_after(1)], **SMALL)
    model, unbroken = Glove(reordered(LONG), checkpoint_dir="run", **SMALL), Glove(LONG, **SMALL | {"workers": 3})
    assert_same_vectors(model, unbroken)
    model.save("model")
    model = Glove.load("model")
    model.train(LONG[:, ::-1])
    assert_same_counts(model, unbroken)
    with pytest.raises(ValueError, match="made with ordered=False"):
        Glove.from_cooccurrence(model.counts, ordered=True)


def test_counts_of_format_1_were_ordered():
    assert Counts.load(Path(__file__).parents[1] / "data" / "format1" / "plain.counts").settings["ordered"] is True


def test_an_endless_basket_is_refused(monkeypatch):
    monkeypatch.setattr(documents, "CHUNK_TOKENS", 50)
    monkeypatch.setattr(encoding, "MAX_BAG_TOKENS", 100)
    with pytest.raises(ValueError, match="one basket"):
        counted([range(300)], ordered=False)


def test_sets_have_no_order(topics):
    assert cell(counted([set(range(15))]), 0, 14) == 1
    assert purity(Glove(map(set, topics), vector_size=8).wv) == 1
    # These collide in a set, whose order then follows that of insertion, as that of strings follows PYTHONHASHSEED.
    first, second = ([set(basket) for basket in corpus.tolist()] for corpus in (LONG << 20, reordered(LONG) << 20))
    assert first == second and list(map(list, first)) != list(map(list, second))
    assert_same_counts(counted(first), counted(second))


@pytest.fixture(scope="module")
def shop():
    """100 goes with 101 more often than with 102, and 200 with 201 and 202 likewise."""
    corpus = [[n, n + other] for n in (100, 200) for other in [1] * 300 + [2] * 100] + [[100, 200]] * 5
    return Glove(corpus, epochs=200, workers=1)


def test_predictions_follow_the_counts(shop):
    predicted = shop.predict_output_word([100], topn=99)
    assert [item for item, _ in predicted[:2]] == [101, 102] and predicted[-1] == (100, 0)
    assert sum(dict(predicted).values()) == pytest.approx(1) and predicted[0][1] == pytest.approx(0.74, abs=0.15)
    assert set(dict(shop.predict_output_word(np.array([100, 200] * 40), topn=2))) == {101, 201}


def test_an_unknown_id_is_no_row_number(shop, lee_model):
    assert shop.predict_output_word([0, "100"]) is None
    assert shop.predict_output_word([0, 100]) == shop.predict_output_word([100])
    row = lee_model.wv.key_to_index["police"]
    assert lee_model.predict_output_word([row, "unheard"]) == lee_model.predict_output_word(["police"])


def test_left_contexts_predict_what_follows():
    model = Glove([list("abcdefgh")] * 100, symmetric=False, window=1, epochs=200)
    assert model.predict_output_word(["c"])[0][0] == "d"


def test_untrained_words_are_not_predicted():
    model = Glove(min_count=1)
    model.build_vocab([["tea", "milk"]])
    with pytest.raises(RuntimeError, match="not been trained"):
        model.predict_output_word(["tea"])
    model.train()
    model.build_vocab([["new"]], update=True)
    assert model.predict_output_word(["tea"], 1) == [("milk", 1)] and model.predict_output_word(["new"]) is None
    with pytest.raises(TypeError, match="in a list"):
        model.predict_output_word("tea")


def test_exact_counts_are_not_flattened(monkeypatch):
    monkeypatch.setattr(flattening, "_LEAST_CELLS", 0)
    random = np.random.default_rng(0)
    corpus = random.integers(10, size=(4000, 1)) * 10 + random.integers(40, size=(4000, 10))
    plain, default, asked = (Glove(corpus, flattening=power, **SMALL) for power in (0, None, 0.2))
    assert_same_vectors(default, plain)
    assert not np.allclose(asked.wv.vectors, plain.wv.vectors)


def test_the_benchmark(capsys, monkeypatch):
    monkeypatch.setattr(sequences, "warm_up", lambda: None)
    monkeypatch.setattr(sequences, "WALK_LENGTH", 5)
    np.savetxt("two-edges.tsv", [(a, b) for a in range(20) for b in range(a % 2, a, 2)], "%d")
    np.savetxt("two-labels.tsv", [(node, node % 2) for node in range(20)], "%d")
    np.savetxt("shop-baskets.txt", LONG[:, :5], "%d")
    sequences.main([".", "--workers", "1", "--cache", "."])
    lines = capsys.readouterr().out.splitlines()
    assert lines[3].count("100.00") == 2 and any("popularity" in line for line in lines)

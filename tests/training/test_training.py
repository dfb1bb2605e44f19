import io
import logging
import sys
import threading

import numpy as np
import pytest
import small
from checks import assert_same_vectors, callback, long_on_tensorflow, purity
from generators import planted
from gensim.models import KeyedVectors
from scipy import sparse

from gensim_glove import PAPER, Glove
from gensim_glove.counting import plan
from gensim_glove.postprocessing import flattening
from gensim_glove.training import problem
from gensim_glove.training.adaptation import part_of_a_pass
from gensim_glove.training.backends import kernel
from gensim_glove.training.backends.cpu import CpuBackend
from gensim_glove.training.cells import DRAWN, GROUP, encode_targets, encode_weights


@pytest.mark.parametrize("settings", [{}, {**PAPER, "x_max": 10, "epochs": 25}, {"symmetric": False}, {"tied": False}])
def test_finds_planted_topics(topics, backend, settings):
    model = Glove(topics, vector_size=16, backend=backend, **settings)
    # The paper's loss is silent on words that never meet, so nothing pushes the topics apart.
    assert purity(model.wv) > (0.95 if model.unseen else 0.8)
    assert model.losses[-1] < model.losses[0]


def test_backends_reach_the_same_loss(lee, lee_model):
    pytest.importorskip("tensorflow")
    model = Glove(lee, vector_size=24, backend="tensorflow")
    assert model.losses[-1] == pytest.approx(lee_model.losses[-1], rel=0.02)


@pytest.mark.parametrize("make", [Glove, Glove.paper])
def test_a_seed_fixes_the_vectors_at_any_number_of_workers(make):
    corpus, running = planted(3000, 10, 300_000, 50, 0.3), []
    settings = {"epochs": 2, "callbacks": [callback(on_epoch_end=lambda _: running.append(threading.active_count()))]}
    one, five, other = (make(corpus, workers=n, seed=seed, **settings) for n, seed in [(1, 1), (5, 1), (1, 2)])
    assert running[2] >= running[0] + 2
    assert_same_vectors(one, five)
    assert one.losses == five.losses
    assert not np.allclose(one.wv.vectors, other.wv.vectors)


def test_many_stripes(topics, backend, monkeypatch):
    monkeypatch.setattr(plan, "stripes_for", lambda cells: 64)
    assert purity(Glove(topics, vector_size=16, backend=backend).wv) > 0.95


@pytest.mark.parametrize("partitions", [2, 64])
def test_saved_counts_train_in_any_layout(topics, partitions, monkeypatch):
    Glove(topics, vector_size=16, epochs=1).save("model", sep_limit=0)
    monkeypatch.setattr(problem.Layout, "of", lambda words, cells: problem.Layout(words, partitions))
    model = Glove.load("model")
    model.train(epochs=10)
    assert purity(model.wv) > 0.95


def test_result_is_plain_keyed_vectors(lee_model):
    wv = lee_model.wv
    assert type(wv) is KeyedVectors and type(lee_model.cooccurrence) is sparse.csr_matrix
    assert wv.vectors.dtype == np.float32 and wv.expandos["count"].dtype == np.int64
    assert (np.diff(wv.expandos["count"]) <= 0).all()
    assert "arafat" in dict(wv.most_similar("yasser", topn=3))


@pytest.mark.parametrize(
    "settings", [{"alpha": 1000}, {"vector_size": 1000}, {**PAPER, "alpha": 5, "epochs": 20, "x_max": 1}]
)
@long_on_tensorflow
def test_extreme_settings_still_learn(topics, backend, settings):
    model = Glove(topics, backend=backend, **{"vector_size": 16} | settings)
    assert purity(model.wv) > (0.95 if model.unseen else 0.8)
    assert abs(model.wv.vectors).max() < 20


@pytest.mark.parametrize("scale", [1e-6, 1e12, 1e30])
def test_counts_of_any_scale(lee_model, backend, scale):
    model = Glove.from_cooccurrence(
        lee_model.cooccurrence * scale, lee_model.wv.index_to_key, epochs=3, vector_size=8, backend=backend
    )
    assert np.isfinite(model.wv.vectors).all() and abs(model.wv.vectors).max() < 100
    assert model.losses[-1] < model.losses[0]


def test_a_matrix_of_probabilities_still_teaches(topics):
    counts = Glove(topics, epochs=1).counts
    model = Glove.from_cooccurrence(counts.matrix / counts.matrix.sum(), counts.words, vector_size=16)
    assert purity(model.wv) > 0.95


def test_a_chosen_x_max_is_in_the_matrixs_own_unit(lee_model):
    small, large = (
        Glove.from_cooccurrence(lee_model.cooccurrence * unit, lee_model.counts.words, x_max=50 * unit, vector_size=8)
        for unit in (2**-20, 2**20)
    )
    np.testing.assert_allclose(small.wv.vectors, large.wv.vectors, atol=0.02)


def test_a_supplied_matrix_trains_like_its_corpus(lee_model):
    """Only the matrix's words lack an order."""
    model = Glove.from_cooccurrence(lee_model.cooccurrence.tocoo(), lee_model.wv.index_to_key, vector_size=24)
    np.testing.assert_array_equal(model.word_vectors, lee_model.word_vectors)


def test_left_context_puts_the_earlier_word_in_the_row():
    model = Glove([["early", "late"]] * 7, symmetric=False, epochs=100)
    early, late = model.wv.key_to_index["early"], model.wv.key_to_index["late"]
    assert (model.cooccurrence[early, late], model.cooccurrence.nnz) == (7, 1)
    fitted = model.word_vectors[early] @ model.context_vectors[late] + model.word_biases[early]
    assert fitted + model.context_biases[late] > 1 > model.word_biases[late] + model.context_biases[early]


def test_divergence_is_reported_and_the_last_good_weights_stay(topics, monkeypatch):
    model = Glove(topics, vector_size=8)
    before = model.wv.vectors.copy()
    monkeypatch.setattr(CpuBackend, "fit", lambda self, *_: self.table().fill(np.nan) or np.nan)
    with pytest.raises(FloatingPointError, match="diverged in epoch 0"):
        model.train()
    np.testing.assert_array_equal(model.wv.vectors, before)


def test_ctrl_c_keeps_what_was_learned(topics, monkeypatch):
    model, fit = Glove(vector_size=16), CpuBackend.fit
    model.build_vocab(topics)

    def interrupted(self, *arguments):
        if len(model.losses) == 8:
            raise KeyboardInterrupt
        return fit(self, *arguments)

    monkeypatch.setattr(CpuBackend, "fit", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.train()
    assert purity(model.wv) > 0.9


def test_progress(topics, monkeypatch, caplog, capsys):
    with caplog.at_level(logging.INFO):
        Glove(topics, epochs=2)
    assert "EPOCH 1: loss" in caplog.text and "GloVe" not in capsys.readouterr().err
    monkeypatch.setattr(sys, "stderr", terminal := type("Terminal", (io.StringIO,), {"isatty": lambda _: True})())
    model = Glove(topics, epochs=2)
    assert "epoch 2.0/2" in terminal.getvalue() and f"loss {model.losses[-1]:.4f}" in terminal.getvalue()


class TestFlattening:
    @pytest.fixture(autouse=True)
    def at_any_size(self, monkeypatch):
        monkeypatch.setattr(flattening, "_LEAST_CELLS", 0)

    def test_damps_strong_directions_and_keeps_the_mean(self, lee):
        seen = []
        watch = callback(on_epoch_end=lambda model: seen.append(model.wv.vectors))
        model = Glove(lee, vector_size=24, spelling=0, word_order=0, callbacks=[watch])
        sums = model.word_vectors + model.context_vectors
        before, after = (np.linalg.eigvalsh(np.cov(vectors.T)) for vectors in (sums, model.wv.vectors))
        np.testing.assert_allclose(after, before * np.maximum(before / np.median(before), 1) ** -0.4, rtol=1e-3)
        np.testing.assert_allclose(model.wv.vectors.mean(axis=0), sums.mean(axis=0), atol=1e-5)
        np.testing.assert_array_equal(seen[-1], model.wv.vectors)

    def test_without_it_wv_is_word_plus_context(self, lee):
        model = Glove(lee, epochs=1, tied=False, flattening=0, spelling=0, word_order=0)
        np.testing.assert_array_equal(model.wv.vectors, model.word_vectors + model.context_vectors)

    def test_edits_and_locks_pass_through(self, lee):
        model = Glove(lee, vector_size=24)
        model.wv.vectors[:2] = np.linspace(-1, 1, 24)
        model.wv.vectors_lockf = np.arange(len(model.wv), dtype=np.float32).clip(0, 1)
        before = model.wv.vectors.copy()
        model.train(epochs=1, start_alpha=1e-8, end_alpha=0)
        np.testing.assert_allclose(model.wv.vectors[:2], before[:2], atol=1e-3)
        model.train(epochs=1)
        np.testing.assert_array_equal(model.wv.vectors[0], before[0])

    def test_leaves_a_users_space_alone(self, lee, lee_model):
        model = Glove(lee, pretrained=lee_model.wv, epochs=1)
        scale = np.linalg.norm(model.wv.vectors) / np.linalg.norm(model.word_vectors)
        np.testing.assert_allclose(model.wv.vectors, scale * model.word_vectors, rtol=1e-4)

    def test_follows_the_text_as_it_grows(self, lee):
        model = Glove(vector_size=24, spelling=0, word_order=0)
        model.build_vocab(lee)
        for part in lee[:10], lee[10:]:
            model.train(part)
        before, after = (
            np.linalg.eigvalsh(np.cov(vectors.T)) for vectors in (2 * model.word_vectors, model.wv.vectors)
        )
        np.testing.assert_allclose(after, before * np.maximum(before / np.median(before), 1) ** -0.4, rtol=1e-3)


def test_a_column_that_is_both_counted_and_drawn_gets_both_steps():
    groups, table = np.zeros(1, GROUP), np.zeros((3, 16), np.float32)
    table[:, 9:12] = 1  # AdaGrad's sums, and the step's scale
    groups["columns"], groups["targets"][0, :2] = [1, DRAWN, 2, 2, 2, 2, 2, 2], encode_targets(np.array([1, -1]))
    groups["weights"][0, :2] = encode_weights(np.ones(2))
    kernel.fit_groups(groups, table, table, np.ones((1, 8), np.uint16), 0, 8, 0.5, 0.0)
    assert table[1, 8] == 0 and table[1, 10] == 3  # the bias was pulled both ways, and its sum has both squares


def test_large_matrices_get_fewer_passes():
    assert [round(10 * part_of_a_pass(cells)) for cells in (10, 1e7, 6.6e7, 1e10)] == [10, 10, 5, 4]


def test_two_seeds_agree_on_a_small_corpus(lee):
    assert small.shared_neighbours(*(Glove(lee, seed=seed).wv for seed in (1, 2))) > 60

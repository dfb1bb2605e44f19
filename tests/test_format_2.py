"""What was saved in format 2 opens whole, and trains on. data/format2/write.py made the files."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from checks import assert_same_counts

from gensim_glove import Counts, Glove

DATA = Path(__file__).parent / "data" / "format2"
EXPECTED = dict(np.load(DATA / "expected.npz"))
FIRST, SECOND = (
    [line.split() for line in (DATA.parent / "format1" / name).read_text().splitlines()]
    for name in ("first.txt", "second.txt")
)
MODELS = [name.removesuffix(" keys") for name in EXPECTED if name.endswith(" keys")]


def assert_as_then(model, name):
    """Another CPU rounds otherwise, so the words' products are compared."""
    now, then = (vectors @ vectors.T for vectors in (model.wv.vectors, EXPECTED[name]))
    assert np.corrcoef(now.ravel(), then.ravel())[0, 1] > 0.95


@pytest.mark.parametrize("name", MODELS)
def test_models(name):
    model = Glove.load(DATA / name, mmap="r" if "apart" in name else None)
    assert model.wv.index_to_key == EXPECTED[f"{name} keys"].tolist()
    np.testing.assert_array_equal(model.wv.vectors, EXPECTED[f"{name} vectors"])
    np.testing.assert_array_equal(model.word_vectors, EXPECTED[f"{name} fitted"])
    np.testing.assert_array_equal(model.cooccurrence.toarray(), EXPECTED[f"{name} counts"])
    assert (model.lowercase, model.ordered) == ("raw" in name, "integers" not in name)
    model.train()
    assert_as_then(model, f"{name} again")


def test_an_unseen_word():
    np.testing.assert_allclose(Glove.load(DATA / "subwords.model").wv["t1w99"], EXPECTED["unseen"], atol=1e-6)


def test_a_grown_model_remembers_its_text_and_its_waiting_words():
    loaded, fresh = Glove.load(DATA / "grown.model"), Glove(FIRST, vector_size=8, epochs=4)
    fresh.build_vocab(SECOND[:9], update=True)
    fresh.train(SECOND[:9])
    for model in loaded, fresh:
        model.build_vocab(SECOND[9:], update=True)
        model.train(SECOND[9:])
        model.train(FIRST)
    assert_same_counts(loaded, fresh)


def test_counts():
    counts = Counts.load(DATA / "first.counts")
    np.testing.assert_array_equal(counts.matrix.toarray(), EXPECTED["apart.model counts"])
    np.testing.assert_array_equal(counts.neighbours.matrix.toarray(), EXPECTED["neighbours"])


def test_a_checkpoint(caplog):
    shutil.copytree(DATA / "run", "run")
    with caplog.at_level("INFO"):
        model = Glove(FIRST, vector_size=8, epochs=4, checkpoint_dir="run")
    assert "after 2 epochs" in caplog.text
    assert_as_then(model, "run")

"""What was saved in format 2 opens whole, and trains on. data/format2/write.py made the files."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from checks import purity
from gensim.utils import SaveLoad

from gensim_glove import Counts, Glove

DATA = Path(__file__).parents[1] / "data" / "format2"
EXPECTED = dict(np.load(DATA / "expected.npz"))
FIRST, SECOND = (
    [line.split() for line in (DATA.parent / "format1" / name).read_text().splitlines()]
    for name in ("first.txt", "second.txt")
)
MODELS = [name.removesuffix(" keys") for name in EXPECTED if name.endswith(" keys")]


def assert_as_then(model, name):
    """Another CPU rounds otherwise, so the words' products are compared."""
    now, then = (vectors @ vectors.T for vectors in (model.wv.vectors, (EXPECTED | MORE_EXPECTED)[name]))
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
    model = Glove.load(DATA / "grown.model")
    tokens, late = model.counts.origin.tokens, next(w for text in SECOND[:9] for w in text if w not in model.wv)
    model.build_vocab_from_freq({late: 9}, update=True)
    model.train(SECOND[:9])
    assert model.counts.origin.tokens == tokens and model.cooccurrence[model.wv.key_to_index[late]].sum() > 0


def test_defaults_of_then_still_follow_the_counts():
    model, fresh = opened("unit.model"), opened("unit.model")
    fresh.x_max = fresh.flattening = None
    model.save("again")
    for each in model, Glove.load("again"), fresh:
        each.train()
        assert each.losses == model.losses
    assert model.x_max == 10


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


# The other kinds of file, which data/format2/more/write.py made.

MORE = DATA / "more"
MORE_EXPECTED = dict(np.load(MORE / "expected.npz"))
MORE_SETTINGS = json.loads((MORE / "settings.json").read_text())


def opened(name):
    if name.endswith(".pickle"):
        return pickle.loads((MORE / name).read_bytes())
    if name.endswith(".counts"):
        return Counts.load(MORE / name)
    return SaveLoad.load(str(MORE / name)).model if name == "holder.gensim" else Glove.load(MORE / name)


@pytest.mark.parametrize("name", MORE_SETTINGS)
def test_each_kind_of_model_opens_whole_and_trains_on(name):
    model = opened(name)
    assert model.wv.index_to_key == MORE_EXPECTED[f"{name} keys"].tolist()
    np.testing.assert_array_equal(model.wv.vectors, MORE_EXPECTED[f"{name} vectors"])
    for part in "word_vectors", "context_vectors", "word_biases", "context_biases", "losses":
        np.testing.assert_array_equal(getattr(model, part), MORE_EXPECTED[f"{name} {part}"])
    assert {setting: getattr(model, setting) for setting in MORE_SETTINGS[name]} == MORE_SETTINGS[name]
    if has_counts := f"{name} counts" in MORE_EXPECTED:
        np.testing.assert_array_equal(model.cooccurrence.toarray(), MORE_EXPECTED[f"{name} counts"])

    model.train(None if has_counts or name == "reading.pickle" else FIRST, epochs=100)
    if name == "locked.model":
        assert (model.wv.vectors[0] == 0.5).all() and not model.wv["<pad>"].any()
    words = [word for word in model.wv.index_to_key if word != "<pad>"]
    assert purity(model.wv.vectors_for_all(words)) > (0.5 if name == "paper.model" else 0.8)


@pytest.mark.parametrize("name", ["left.counts", "oblong.counts", "waiting.counts", "counts.pickle"])
def test_each_kind_of_counts(name):
    counts, name = opened(name), name.replace("counts.pickle", "waiting.counts")
    assert list(counts.words) == MORE_EXPECTED[f"{name} words"].tolist()
    np.testing.assert_array_equal(counts.matrix.toarray(), MORE_EXPECTED[f"{name} matrix"])


def update():
    model = Glove(FIRST, vector_size=8, epochs=4, checkpoint_dir="run")
    model.build_vocab(SECOND, update=True)
    model.train(SECOND)
    return model


def tune():
    return Glove(SECOND, pretrained=opened("bare.model").wv, epochs=4, checkpoint_dir="run")


def lock():
    model = Glove(vector_size=8, epochs=4, checkpoint_dir="run")
    model.build_vocab(FIRST)
    model.wv.add_vectors(["<pad>"], np.zeros((1, 8), np.float32))
    model.wv.vectors[0] = 0.5
    model.wv.vectors_lockf = np.array([0] + [1] * (len(model.wv) - 1), np.float32)
    model.train()
    return model


@pytest.mark.parametrize("run", [update, tune, lock])
def test_each_kind_of_checkpoint(run, caplog):
    shutil.copytree(MORE / f"{run.__name__}-run", "run")
    with caplog.at_level("INFO"):
        model = run()
    assert "after 2 epochs" in caplog.text
    assert_as_then(model, f"{run.__name__} run")

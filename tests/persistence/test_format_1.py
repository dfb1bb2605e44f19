"""What release 0.1.0 saved opens whole, and trains on by its old recipe. data/format1/write.py made the files."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from checks import assert_same_counts, assert_same_vectors
from gensim.test.utils import common_texts

from gensim_glove import Counts, Glove

DATA = Path(__file__).parents[1] / "data" / "format1"
EXPECTED = dict(np.load(DATA / "expected.npz"))
FIRST, SECOND = (
    [line.split() for line in (DATA / name).read_text().splitlines()] for name in ("first.txt", "second.txt")
)
MODELS = ["flattened.model", "untied.model", "tuned.model", "tuned-apart.model", "compressed.model.gz", "apart.model"]


def assert_as_then(model, name):
    """Cells are visited in another order than they were then, so the words' products agree only roughly."""
    now, then = (vectors @ vectors.T for vectors in (model.wv.vectors, EXPECTED[name]))
    assert np.corrcoef(now.ravel(), then.ravel())[0, 1] > (0.99 if "tuned" in name or "untied" in name else 0.9)


@pytest.mark.parametrize("name", ["apart.model", "tuned-apart.model"])
def test_the_optimisers_state_is_as_it_was_saved(name):
    weights = Glove.load(DATA / name).weights
    loaded = vars(weights) | {"anchors": weights.anchors and weights.anchors.vectors, "scalars": weights.scalars}
    loaded["evidence"] = weights.fitted_sums
    files = list(DATA.glob(f"{name}.*.weights.*.npy"))
    assert len(files) == 3
    for file in files:
        np.testing.assert_array_equal(loaded[file.name.split(".")[-2]], np.load(file))


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_models(name, saved_again):
    model = Glove.load(DATA / name, mmap="r" if "apart" in name else None)
    if saved_again:
        model.save("again")
        model = Glove.load("again")
    np.testing.assert_array_equal(model.wv.vectors, EXPECTED[f"{name} saved"])
    np.testing.assert_array_equal(model.cooccurrence.toarray(), EXPECTED[f"{name} counts"])
    assert (len(model.losses), model.train_count, model.accumulate, model.adaptive) == (4, 1, False, False)
    assert (model.spelling, model.word_order, model.subwords) == (0, 0, False)
    assert model.comment == ("left context" if name == "untied.model" else None)

    model.train()
    assert_as_then(model, f"{name} again")
    model.build_vocab(SECOND, update=True)
    model.train(SECOND)
    assert_as_then(model, f"{name} updated")


def test_counts():
    counts = Counts.load(DATA / "first.counts")
    np.testing.assert_array_equal(counts.matrix.toarray(), EXPECTED["first.counts"])
    assert counts.is_raw and counts.settings["window"] == 10
    assert_as_then(Glove.from_cooccurrence(counts, vector_size=6, epochs=4, adaptive=False), "run")


def test_the_plainest_files():
    """These are of Glove(common_texts, vector_size=4, min_count=1, window=2)."""
    fresh = Glove(common_texts, min_count=1, window=2)
    assert_same_counts(Glove.load(DATA / "plain.model"), fresh)
    assert_same_counts(Counts.load(DATA / "plain.counts"), fresh)


@pytest.mark.parametrize("name", ["run", "tuned-run"])
def test_checkpoints(name, caplog):
    shutil.copytree(DATA / name, name)
    corpus, settings = FIRST, {"vector_size": 6}
    if name == "tuned-run":
        corpus, settings = SECOND, {"pretrained": Glove.load(DATA / "apart.model").wv}
    with caplog.at_level("INFO"):
        model = Glove(corpus, epochs=4, checkpoint_dir=name, **settings)
    assert "after 2 epochs" in caplog.text
    assert_as_then(model, name)
    assert_same_vectors(Glove(corpus, epochs=4, checkpoint_dir=name, **settings), model)
    with pytest.raises(ValueError, match="different x_max"):
        Glove(corpus, epochs=4, checkpoint_dir=name, x_max=3, **settings)


def test_a_checkpoint_of_added_text(caplog):
    shutil.copytree(DATA / "added-run", "run")
    model = Glove(FIRST, vector_size=6, epochs=4, checkpoint_dir="run")
    with caplog.at_level("INFO"):
        model.train(SECOND, accumulate=True)
    assert str(Path("train-1", "weights.npz")) in caplog.text and len(model.losses) == 8


def test_a_checkpoint_of_text_that_is_now_read_in_other_pieces(caplog):
    """The command of 0.1.0 turned raw text into lists of tokens, as this run had."""
    shutil.copytree(DATA / "run", "run")
    Path("loud.txt").write_text((DATA / "first.txt").read_text().upper().replace(" ", "  "))
    settings = {"vector_size": 6, "epochs": 4, "checkpoint_dir": "run"}
    with pytest.raises(ValueError, match="different corpus"):
        Glove([*FIRST[1:], FIRST[1]], **settings)
    with caplog.at_level("INFO"):
        model = Glove(corpus_file="loud.txt", lowercase=True, **settings)
    assert "after 2 epochs" in caplog.text
    assert_as_then(model, "run")


def test_a_model_without_side_files_is_a_plain_pickle():
    model = pickle.loads((DATA / "tuned.model").read_bytes())
    np.testing.assert_array_equal(model.wv.vectors, EXPECTED["tuned.model saved"])

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from checks import OnEpochEnd, assert_same_counts, assert_same_vectors
from gensim import utils
from gensim.test.utils import common_texts

from gensim_glove import Counts, Glove, persistence

DATA = Path(__file__).parent / "data"


@pytest.fixture
def model(topics):
    return Glove(topics, vector_size=8, epochs=2)


@pytest.mark.parametrize(
    ("name", "sep_limit", "mmap"),
    [("m", 10**7, None), ("m.model", 0, None), ("m[1].model", 0, "r"), ("m.gz", 0, None), ("m.bz2", 10**7, None)],
)
def test_a_loaded_model_continues_exactly(model, name, sep_limit, mmap):
    model.save(Path(name), sep_limit=sep_limit)
    loaded = Glove.load(Path(name), mmap=mmap)
    assert isinstance(loaded.wv.vectors, np.memmap) == bool(mmap)
    assert_same_counts(loaded, model)
    for each in model, loaded:
        each.train()
    assert_same_vectors(loaded, model)
    assert loaded.losses == model.losses


def test_pickles_and_open_files_after_side_files(model):
    model.save("apart", sep_limit=0)
    for source in model, Glove.load("apart"):
        with open("whole", "wb") as file:
            source.save(file)
        Path("pickled").write_bytes(pickle.dumps(source))
        for name in "whole", "pickled":
            assert_same_vectors(Glove.load(name), model)
            assert_same_counts(Glove.load(name), model)


def test_saving_a_mapped_model_over_itself(model):
    model.save("m", sep_limit=0)
    files = len(os.listdir())
    mapped = Glove.load("m", mmap="r")
    mapped.save("m", sep_limit=0)
    assert_same_vectors(mapped, model)
    assert_same_vectors(Glove.load("m"), model)
    assert_same_counts(mapped, Glove.load("m"))
    assert len(os.listdir()) == files


def test_files_can_be_renamed_together(model):
    model.save("old", sep_limit=0)
    for name in os.listdir():
        os.rename(name, name.replace("old", "new", 1))
    assert_same_vectors(Glove.load("new"), model)


def test_a_failed_save_leaves_the_earlier_one(model, monkeypatch):
    model.save("m", sep_limit=0)
    before, files = model.wv.vectors.copy(), sorted(os.listdir())
    model.train()

    def full_disk(value, name, protocol):
        Path(name).write_bytes(b"half")
        raise OSError("no space")

    monkeypatch.setattr(utils, "pickle", full_disk)
    with pytest.raises(OSError, match="no space"):
        model.save("m", sep_limit=0)
    assert sorted(os.listdir()) == files
    np.testing.assert_array_equal(Glove.load("m").wv.vectors, before)
    model.train()


def test_without_the_matrix(model, topics):
    model.save("m", ignore=["cooccurrence"])
    loaded = Glove.load("m")
    assert loaded.cooccurrence is None and model.cooccurrence is not None
    with pytest.raises(RuntimeError, match="pass a corpus"):
        loaded.train()
    for each in model, loaded:
        each.train(topics)
    assert_same_vectors(loaded, model)


@pytest.mark.parametrize(("first", "second"), [("cpu", "tensorflow"), ("tensorflow", "cpu")])
def test_the_other_backend_continues(topics, first, second):
    model = Glove(topics, vector_size=8, backend=first)
    model.save("m")
    loaded = Glove.load("m")
    loaded.backend = second
    loaded.train(epochs=1, start_alpha=0.001)
    assert loaded.losses[-1] == pytest.approx(model.losses[-1], rel=0.1)
    assert (loaded.weights.scalars[..., 1:] >= model.weights.scalars[..., 1:]).all()


def test_saving_from_a_callback(topics):
    model = Glove(topics, epochs=2, callbacks=[OnEpochEnd(lambda model: model.save(f"epoch{len(model.losses)}"))])
    assert_same_vectors(Glove.load("epoch2"), model)
    assert len(Glove.load("epoch1").losses) == 1


def test_a_newer_format_is_refused(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(persistence, "FORMAT_VERSION", 99)
        model.save("m")
    with pytest.raises(ValueError, match="upgrade"):
        Glove.load("m")


def test_another_class_is_refused(model):
    model.wv.save("wv")
    with pytest.raises(AttributeError, match="KeyedVectors.load"):
        Glove.load("wv")


def test_files_of_format_1_open():
    """These were saved from Glove(common_texts, vector_size=4, min_count=1, window=2). Never regenerate them."""
    model, fresh = Glove.load(DATA / "format1" / "plain.model"), Glove(common_texts, min_count=1, window=2)
    assert_same_counts(model, fresh)
    assert (Counts.load(DATA / "format1" / "plain.counts").matrix != fresh.cooccurrence).nnz == 0
    np.testing.assert_array_equal(model.wv.vectors, model.word_vectors + model.context_vectors)
    model.train()
    assert len(model.losses) == 20 and model.losses[-1] < model.losses[0]

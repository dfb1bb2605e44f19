import copy
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil
import pytest
from checks import assert_same_counts, assert_same_vectors, callback
from gensim import utils

from gensim_glove import Counts, Glove
from gensim_glove.persistence import envelope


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

    def full_disk(*arguments):
        raise OSError("no space")

    monkeypatch.setattr(pickle, "dump", full_disk)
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
    pytest.importorskip("tensorflow")
    model = Glove(topics, vector_size=8, backend=first)
    model.save("m")
    loaded = Glove.load("m")
    loaded.backend = second
    loaded.train(epochs=1, start_alpha=0.001)
    assert loaded.losses[-1] == pytest.approx(model.losses[-1], rel=0.1)
    assert (loaded.weights.scalars[..., 1:] >= model.weights.scalars[..., 1:]).all()


def test_saving_from_a_callback(topics):
    model = Glove(
        topics, epochs=2, callbacks=[callback(on_epoch_end=lambda model: model.save(f"epoch{len(model.losses)}"))]
    )
    assert_same_vectors(Glove.load("epoch2"), model)
    assert len(Glove.load("epoch1").losses) == 1


def test_a_newer_format_is_refused(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(envelope, "FORMAT_VERSION", 99)
        model.save("m")
    with pytest.raises(ValueError, match="upgrade"):
        Glove.load("m")


def test_another_class_is_refused(model):
    model.wv.save("wv")
    with pytest.raises(AttributeError, match="KeyedVectors.load"):
        Glove.load("wv")


def test_a_fine_tuned_model_saves_whole(model, topics):
    tuned = Glove([text for text in topics if text[0] < "t3"], pretrained=model.wv, epochs=2)
    tuned.save("whole")
    tuned.save("apart", sep_limit=0)
    twins = [Glove.load("whole"), Glove.load("apart", mmap="r"), copy.deepcopy(tuned), copy.copy(tuned)]
    for each in tuned, *twins:
        each.build_vocab(topics, update=True)
        np.testing.assert_array_equal(each.wv["t5w0"], model.wv["t5w0"])
        each.train(topics)
        assert_same_vectors(each, tuned)


def test_text_that_waits_is_copied_but_never_saved(model):
    secret = [["t0w0", "newcomer", "t0w1"] * 5 + ["confidential"]]
    model.build_vocab(secret, update=True)
    model.save("m")
    assert b"confidential" not in Path("m").read_bytes()
    loaded, twins = Glove.load("m"), [copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
    with pytest.raises(RuntimeError, match="pass a corpus"):
        loaded.train()
    loaded.train(secret)
    for each in model, *twins:
        each.train()
        assert_same_vectors(each, model)
        assert_same_counts(each, loaded)
    model.save("m")
    assert b"confidential" not in Path("m").read_bytes()


class Subclass(Glove):
    pass


def test_a_users_own_attributes_and_classes_survive(topics):
    model = Subclass(topics, epochs=1, comment={"run": 7})
    model.labels = np.arange(5)
    model.wv.set_vecattr("t0w0", "colour", "red")
    holder = utils.SaveLoad()
    holder.model = model
    holder.save("holder", sep_limit=0)
    model.save("m", separately=["labels"])
    assert len(list(Path().glob("m.*"))) == 1
    for loaded in Subclass.load("m"), utils.SaveLoad.load("m"), utils.SaveLoad.load("holder").model:
        assert (type(loaded), loaded.comment, loaded.labels.tolist()) == (Subclass, {"run": 7}, [0, 1, 2, 3, 4])
        assert loaded.wv.get_vecattr("t0w0", "colour") == "red"
        assert_same_vectors(loaded, model)


@pytest.mark.parametrize("name", ["m", "m.gz"])
def test_a_model_whose_files_are_links_to_blobs(model, name):
    for folder in "snapshot", "blobs":
        Path(folder).mkdir()
    model.save(f"snapshot/{name}", sep_limit=0)
    for number, path in enumerate(sorted(Path("snapshot").iterdir())):
        path.symlink_to(path.rename(f"blobs/{number}").resolve())
    assert_same_vectors(Glove.load(f"snapshot/{name}"), model)


@pytest.mark.parametrize("name", ["m", "m.gz"])
def test_a_link_to_a_model(model, name):
    Path("runs").mkdir()
    Path("latest").symlink_to(f"runs/{name}")
    model.save("latest", sep_limit=0)
    for path in "latest", f"runs/{name}":
        assert_same_vectors(Glove.load(path), model)


def test_a_tilde_is_the_home_folder(topics, lee_file, monkeypatch):
    monkeypatch.setenv("HOME", os.path.abspath("home"))
    Path("home").mkdir()
    shutil.copy(lee_file, "home/corpus.txt")
    model = Glove(corpus_file="~/corpus.txt", epochs=1, scratch_dir="~/scratch", checkpoint_dir="~/run")
    model.save("~/m", sep_limit=0)
    model.counts.save("~/counts")
    assert_same_counts(Glove.load("~/m"), Glove.from_cooccurrence("~/counts", epochs=1))
    assert os.listdir() == ["home"]


def test_a_compressed_model_unpacks_under_its_own_name(model):
    model.save("glove.model.gz")
    header = Path("glove.model.gz").read_bytes()[:60]
    has_name = header[3] & 8
    assert not has_name or header[10:].startswith(b"glove.model\0")


def test_saving_over_open_files_as_on_windows(model, monkeypatch):
    """Windows neither replaces nor deletes a file that is open."""

    def refusing(operation, which):
        def guarded(*paths, **options):
            is_open = os.path.realpath(paths[which]) in {file.path for file in psutil.Process().open_files()}
            if is_open and options.get("dir_fd") is None:
                raise PermissionError(13, "The process cannot access the file")
            return operation(*paths, **options)

        return guarded

    monkeypatch.setattr(os, "replace", refusing(os.replace, 1))
    monkeypatch.setattr(os, "unlink", refusing(os.unlink, 0))
    with tempfile.NamedTemporaryFile(dir=".", delete=False) as file:
        model.save(file.name, sep_limit=0)
        loaded = Glove.load(file.name)
        loaded.save(file.name, sep_limit=0)
    assert_same_counts(Glove.load(file.name), loaded)

    counts = Counts.load(shutil.copy(Path(__file__).parents[1] / "data" / "format1" / "first.counts", "counts"))
    counts.save("counts")
    assert_same_counts(counts, Counts.load("counts"))


SAVER = """
import sys
from gensim_glove import Glove

model = Glove.load(sys.argv[1])
print(flush=True)
input()
while True:
    model.save("shared", sep_limit=0)
    print(flush=True)
"""


@pytest.mark.long
def test_processes_that_save_to_one_path_and_are_killed(model, topics):
    models = {"first": model, "second": Glove(topics, vector_size=8, seed=2)}
    savers = []
    for name, each in models.items():
        each.save(name)
        savers.append(subprocess.Popen([sys.executable, "-c", SAVER, name], stdin=-1, stdout=-1, bufsize=0))
    try:
        for saver in savers:
            saver.stdout.readline()
        for saver in savers:
            saver.stdin.write(b"\n")
        for _ in range(30):
            assert all(saver.stdout.readline() for saver in savers)
    finally:
        for saver in savers:
            saver.kill()
            saver.communicate()
    loaded = Glove.load("shared")
    assert_same_vectors(loaded, models["first" if loaded.seed == 1 else "second"])
    assert not list(Path().glob(".*"))
    model.save("shared")
    assert sorted(os.listdir()) == ["first", "second", "shared"]


def test_saving_again_keeps_a_model_private(lee_model):
    lee_model.save("model", sep_limit=1000)
    Path("model").chmod(0o600)
    lee_model.save("model", sep_limit=1000)
    assert {path.stat().st_mode & 0o777 for path in Path().glob("model.*")} == {0o600}

"""A run that is stopped and continued ends exactly as an unbroken one."""

import logging
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from checks import assert_same_counts, assert_same_vectors, callback, ctrl_c_after, long

from gensim_glove import Glove
from gensim_glove.postprocessing import flattening

KILLED_RUN = """
import logging, os, signal, sys
from gensim_glove import Glove

class DieAt(logging.Handler):
    def emit(self, record):
        if sys.argv[2] in record.getMessage():
            os.kill(os.getpid(), signal.SIGKILL)

logging.basicConfig(level=logging.INFO, handlers=[DieAt()])
Glove(corpus_file=sys.argv[1], vector_size=24, checkpoint_dir="run")
"""


@pytest.mark.parametrize(("moment", "epochs_left"), [long("counting", 10), long("the matrix has", 10), ("EPOCH 4", 6)])
def test_a_killed_run_continues(lee_file, lee_model, moment, epochs_left, caplog):
    assert subprocess.run([sys.executable, "-c", KILLED_RUN, lee_file, moment]).returncode == -signal.SIGKILL
    with caplog.at_level(logging.INFO):
        model = Glove(corpus_file=lee_file, vector_size=24, checkpoint_dir="run", workers=1, memory_limit="9MB")
    assert_same_vectors(model, lee_model)
    assert model.losses == lee_model.losses
    assert caplog.text.count("EPOCH") == epochs_left
    assert ("counting co-occurrences" in caplog.text) == (moment == "counting")


@pytest.mark.parametrize("stop", [1, 3, 8, 13])
def test_a_script_of_many_calls_resumes_and_then_replays(lee, stop, monkeypatch, caplog):
    monkeypatch.setattr(flattening, "_LEAST_CELLS", 0)

    def script(folder, callbacks=()):
        model = Glove(lee[:100], vector_size=8, epochs=2, checkpoint_dir=folder, callbacks=callbacks)
        for start in 100, 110, 120, 110, 130, 140:
            model.build_vocab(lee[start : start + 10], update=True)
            model.train(lee[start : start + 10], callbacks=callbacks)
        return model

    expected = script(None)
    with pytest.raises(KeyboardInterrupt):
        script("run", [ctrl_c_after(stop)])
    assert_same_vectors(script("run"), expected)
    with caplog.at_level(logging.INFO):
        replayed = script("run")
    assert_same_vectors(replayed, expected)
    assert replayed.losses == expected.losses and "EPOCH" not in caplog.text


def test_what_callbacks_set_survives_a_resume(topics):
    def seed_and_lock(model):
        model.wv.vectors[:40] = 0.5
        model.wv.vectors_lockf = (np.arange(len(model.wv)) >= 20).astype(np.float32)

    def lock_more(model):
        if len(model.losses) == 1:
            model.wv.vectors_lockf[100:] = 0

    def run(folder, *more):
        hooks = callback(on_train_begin=seed_and_lock, on_epoch_end=lock_more)
        return Glove(topics, vector_size=8, epochs=5, checkpoint_dir=folder, callbacks=[hooks, *more])

    with pytest.raises(KeyboardInterrupt):
        run("run", ctrl_c_after(3))
    resumed, expected = run("run"), run(None)
    assert_same_vectors(resumed, expected)
    np.testing.assert_array_equal(resumed.wv.vectors_lockf, expected.wv.vectors_lockf)


@pytest.mark.parametrize("with_corpus", [False, True])
@pytest.mark.parametrize("stop", [0, 2, 5])
def test_the_same_object_continues_after_ctrl_c(topics, stop, with_corpus):
    def script(folder, callbacks):
        model = Glove(vector_size=8, epochs=4, checkpoint_dir=folder)
        model.build_vocab(topics)
        for part in topics[:300], topics[300:]:
            try:
                model.train(part, callbacks=callbacks)
            except KeyboardInterrupt:
                model.train(part if with_corpus else None)
        return model

    model, expected = script("run", [ctrl_c_after(stop)]), script(None, [])
    assert_same_counts(model, expected)
    assert_same_vectors(model, expected)
    assert model.losses == expected.losses


def test_after_ctrl_c_another_request_goes_on_from_what_was_learned(topics):
    model = Glove(vector_size=8, checkpoint_dir="run")
    model.build_vocab(topics)
    with pytest.raises(KeyboardInterrupt):
        model.train(callbacks=[ctrl_c_after(3)])
    model.train(epochs=2)
    assert len(model.losses) == 5 and model.losses[3] < model.losses[0]


def test_another_runs_checkpoint_is_refused(topics):
    Glove(topics, epochs=1, checkpoint_dir="run")
    swapped = [topics[0][::-1], *topics[1:]]
    for corpus, settings, cause in (
        (swapped, {}, "corpus"),
        (topics, {"x_max": 5}, "x_max"),
        (topics, {"epochs": 2}, "epochs"),
    ):
        with pytest.raises(ValueError, match=f"different {cause}"):
            Glove(corpus, checkpoint_dir="run", **{"epochs": 1} | settings)


def test_a_second_run_is_told_that_the_folder_is_in_use(topics):
    def start_another(model):
        with pytest.raises(RuntimeError, match="another run is using the checkpoint in run"):
            Glove(topics, epochs=2, checkpoint_dir="run")

    model = Glove(topics, epochs=2, checkpoint_dir="run", callbacks=[callback(on_epoch_end=start_another)])
    assert_same_vectors(model, Glove(topics, epochs=2))


@pytest.mark.parametrize("name", ["weights.npz", "counts.npz", "run.json"])
def test_a_damaged_checkpoint_is_named(topics, name):
    Glove(topics, epochs=1, checkpoint_dir="run")
    path = Path("run/train-0", name)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match=name):
        Glove(topics, epochs=1, checkpoint_dir="run")


def test_a_finished_run_gives_its_model_on_any_backend(topics, backend):
    assert_same_vectors(*(Glove(topics, epochs=2, vector_size=8, checkpoint_dir="run", backend=backend) for _ in "ab"))

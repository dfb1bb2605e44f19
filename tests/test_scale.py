"""The memory limit, checkpoints and Dask. Each must leave the result exactly as it is without them."""

import errno
import gc
import logging
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from checks import OnEpochEnd, assert_same_counts, assert_same_vectors, counted
from distributed import Client, LocalCluster, WorkerPlugin

from gensim_glove import Glove
from gensim_glove._runtime import resources
from gensim_glove.corpus import documents
from gensim_glove.settings import parse_size
from gensim_glove.training import loop as training


@pytest.mark.parametrize(
    ("text", "size"), [("1GB", 10**9), ("1.5 GiB", 3 * 2**29), ("20m", 2 * 10**7), (4e9, 4 * 10**9), (7, 7)]
)
def test_sizes(text, size):
    assert parse_size(text) == size


def test_a_container_limit_counts(monkeypatch):
    Path("max").write_text("123456\n")
    Path("unlimited").write_text("max\n")
    monkeypatch.setattr(resources, "_CONTAINER_LIMITS", ("max", "unlimited", "absent"))
    assert resources.machine_memory() == 123456


def test_spilling_changes_nothing_and_leaves_nothing(lee, backend, monkeypatch):
    monkeypatch.setattr(documents, "CHUNK_TOKENS", 5000)
    settings = {"vector_size": 8, "epochs": 2, "backend": backend}
    expected, seen = Glove(lee, **settings), []

    def scratch_files():
        folder = Path(f"/proc/{os.getpid()}/fd")
        return sum("my-scratch" in os.path.realpath(link) for link in folder.glob("*"))

    watcher = OnEpochEnd(lambda _: seen.append(scratch_files()))
    model = Glove(lee, memory_limit="1.5MB", scratch_dir="my-scratch", callbacks=[watcher], **settings)
    assert_same_vectors(model, expected)
    assert_same_counts(model, expected)
    assert os.listdir("my-scratch") == []
    del model
    gc.collect()
    if psutil.LINUX:
        assert 1 <= seen[0] <= 3 and scratch_files() == 0


def test_weights_that_cannot_fit_are_refused_before_counting(lee, caplog):
    with caplog.at_level(logging.INFO), pytest.raises(MemoryError, match="1,759 words.*vector_size"):
        Glove(lee, memory_limit="1MB")
    assert "counting" not in caplog.text


def test_a_bad_scratch_folder_is_refused_at_once():
    Path("file").touch()
    with pytest.raises(OSError, match="scratch folder file/inside"):
        Glove(scratch_dir="file/inside")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk(lee, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda dir: open("/dev/full", "rb+"))  # noqa: SIM115
    with pytest.raises(OSError, match="free some space") as raised:
        Glove(lee, memory_limit="20MB")
    assert raised.value.errno == errno.ENOSPC


KILLED_RUN = """
import os, signal, sys
from gensim_glove import Glove

replace, left = os.replace, int(sys.argv[2])

def dying(*paths):
    global left
    if not (left := left - 1):
        os.kill(os.getpid(), signal.SIGKILL)
    replace(*paths)

os.replace = dying
Glove(corpus_file=sys.argv[1], vector_size=24, checkpoint_dir="run")
"""


@pytest.mark.parametrize(("write", "epochs_left"), [(2, 10), (3, 10), (7, 6)])
def test_a_killed_run_continues(lee_file, lee_model, write, epochs_left, caplog):
    """The writes are the run's description, its counts, and then one an epoch."""
    assert subprocess.run([sys.executable, "-c", KILLED_RUN, lee_file, str(write)]).returncode == -signal.SIGKILL
    with caplog.at_level(logging.INFO):
        model = Glove(corpus_file=lee_file, vector_size=24, checkpoint_dir="run", workers=1, memory_limit="9MB")
    assert_same_vectors(model, lee_model)
    assert model.losses == lee_model.losses
    assert caplog.text.count("EPOCH") == epochs_left
    assert ("counting" in caplog.text) == (write == 2)
    assert sorted(os.listdir("run/train-0")) == ["counts.npz", "run.json", "weights.npz"]


def test_a_finished_script_replays_without_training(lee, monkeypatch, caplog):
    monkeypatch.setattr(training, "_FLATTEN_CELLS", 0)

    def script(folder):
        model = Glove(lee[:200], epochs=2, checkpoint_dir=folder)
        model.build_vocab(lee[200:], update=True)
        model.train(lee[200:], accumulate=True)
        return model

    expected = script(None)
    assert_same_vectors(script("run"), expected)
    with caplog.at_level(logging.INFO):
        assert_same_vectors(script("run"), expected)
    assert "EPOCH" not in caplog.text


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


def test_a_cluster_counts_like_one_machine_though_a_worker_dies(lee, lee_model, tmp_path):
    shards, marker = [tmp_path / f"{n}.txt" for n in range(6)], tmp_path / "killed"
    for n, shard in enumerate(shards):
        shard.write_text("\n".join(map(" ".join, lee[50 * n : 50 * n + 50])))

    class DieAfterCountingAShard(WorkerPlugin):
        def transition(self, key, start, finish, **details):
            if "count_shard" in str(key) and finish == "memory":
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        client.register_plugin(DieAfterCountingAShard())
        model = Glove(corpus_file=[shard.as_uri() for shard in shards], vector_size=24, client=client)
        assert marker.exists()
        assert_same_counts(counted(corpus_file=shards, client=client, symmetric=False), counted(lee, symmetric=False))
        with pytest.raises(TypeError, match="corpus_file"):
            Glove(lee, client=client)
        model.save("model")
    assert_same_counts(model, lee_model)
    assert_same_vectors(model, lee_model)
    assert model.corpus_count == 300

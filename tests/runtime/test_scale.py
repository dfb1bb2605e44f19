"""The memory limit and Dask. Each must leave the result exactly as it is without them."""

import errno
import functools
import gc
import http.server
import logging
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import psutil
import pytest
from checks import assert_same_counts, assert_same_vectors, callback, counted
from distributed import Client, LocalCluster, SchedulerPlugin, WorkerPlugin
from gensim.utils import RULE_DEFAULT, RULE_KEEP

from gensim_glove import Counts, Glove
from gensim_glove._runtime import machine
from gensim_glove.corpus import blocks, documents, splitting
from gensim_glove.counting import exchange
from gensim_glove.settings import Settings, parse_size


@pytest.mark.parametrize(
    ("text", "size"), [("1GB", 10**9), ("1.5 GiB", 3 * 2**29), ("20m", 2 * 10**7), (4e9, 4 * 10**9), (7, 7)]
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/job/step", {"job/memory.max": "123456", "job/step/memory.max": "max", "job/cpu.max": "50000 100000"}),
        ("0::/", {"memory.max": "123456", "cpu.max": "100000 100000"}),
        (
            "4:memory:/slurm/job\n2:cpu,cpuacct:/job",
            {
                "memory/slurm/job/memory.limit_in_bytes": "123456",
                "cpu,cpuacct/cpu.cfs_quota_us": "-1",
                "cpu,cpuacct/cpu.cfs_period_us": "1000",
                "cpu,cpuacct/job/cpu.cfs_quota_us": "1000",
                "cpu,cpuacct/job/cpu.cfs_period_us": "1000",
            },
        ),
    ],
    ids=["Slurm", "Docker", "version 1"],
)
def test_the_limits_of_control_groups_count(groups, files, monkeypatch):
    for name, content in (files | {"own": groups}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content + "\n")
    monkeypatch.setattr(machine, "_OWN_GROUPS", Path("own"))
    monkeypatch.setattr(machine, "_GROUPS", Path())
    assert (machine.available_memory(), machine.available_cores()) == (123456, 1)


@pytest.mark.skipif(not psutil.LINUX, reason="sets the process's affinity")
def test_only_the_allowed_cores_count():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert machine.available_cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_spilling_changes_nothing_and_leaves_nothing(lee, backend, monkeypatch):
    monkeypatch.setattr(documents, "CHUNK_TOKENS", 5000)
    settings = {"vector_size": 8, "epochs": 2, "backend": backend}
    expected, seen = Glove(lee, **settings), []

    def scratch_files():
        folder = Path(f"/proc/{os.getpid()}/fd")
        return sum("my-scratch" in os.path.realpath(link) for link in folder.glob("*"))

    watcher = callback(on_epoch_end=lambda _: seen.append(scratch_files()))
    model = Glove(lee, memory_limit="2MB", scratch_dir="my-scratch", callbacks=[watcher], **settings)
    assert_same_vectors(model, expected)
    assert_same_counts(model, expected)
    assert os.listdir("my-scratch") == []
    del model
    gc.collect()
    if psutil.LINUX:
        assert seen[0] and scratch_files() == 0


def test_weights_that_cannot_fit_are_refused_before_counting(lee, caplog):
    with caplog.at_level(logging.INFO), pytest.raises(MemoryError, match="1,759 words.*vector_size"):
        Glove(lee, memory_limit="1MB")
    assert "counting co-occurrences" not in caplog.text


def test_a_bad_scratch_folder_is_refused_at_once():
    Path("file").touch()
    with pytest.raises(OSError, match="scratch folder file/inside"):
        Glove(scratch_dir="file/inside")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk(lee, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: open("/dev/full", "rb+", buffering=0))  # noqa: SIM115
    with pytest.raises(OSError, match="free some space") as raised:
        Glove(lee, memory_limit="20MB")
    assert raised.value.errno == errno.ENOSPC


@pytest.mark.skipif(not psutil.LINUX, reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("source", ["spilled", "loaded"])
def test_forked_workers_share_counts(lee, source):
    counts = counted(lee, min_count=5, memory_limit="2MB")
    if source == "loaded":
        counts.save("counts")
        counts = Counts.load("counts")

    def vectors():
        return Glove.from_cooccurrence(counts, vector_size=8, epochs=1, memory_limit="3MB").wv.vectors

    def work():
        sys.exit(not all((vectors() == expected).all() for _ in range(4)))

    expected, workers = vectors(), [multiprocessing.get_context("fork").Process(target=work) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(120)
    assert [worker.exitcode for worker in workers] == [0, 0, 0]


def test_many_threads_read_one_file_of_counts(lee_model):
    lee_model.counts.save("counts")
    counts = Counts.load("counts")
    with ThreadPoolExecutor(8) as pool:
        sums = list(pool.map(lambda row: counts.row(row).sum(), range(64)))
    assert sums == [lee_model.counts.row(row).sum() for row in range(64)]


@pytest.fixture
def shards(lee, tmp_path):
    paths = [tmp_path / f"{n}.txt" for n in range(6)]
    for n, path in enumerate(paths):
        path.write_text("\n".join(map(" ".join, lee[50 * n : 50 * n + 50])))
    return paths


@pytest.fixture
def client():
    """One worker in this process, so that tests can watch it."""
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, memory_limit="100GB", **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_a_cluster_prunes_words_like_one_machine(shards, client):
    def keep_long_words(word, count, min_count):
        return RULE_KEEP if len(word) > 12 else RULE_DEFAULT

    settings = {"corpus_file": shards, "max_vocab_size": 2500, "trim_rule": keep_long_words}
    here, there = counted(**settings), counted(client=client, **settings)
    assert here.words == there.words
    assert_same_counts(here, there)


def test_a_cluster_adds_shards_like_one_machine(shards, client):
    models = [Glove(corpus_file=shards[:2], vector_size=8, epochs=1, client=each) for each in (None, client)]
    for model in models:
        for part in shards[1:4], shards[3:]:
            model.build_vocab(corpus_file=part, update=True)
            model.train(corpus_file=part)
    assert_same_counts(*models)
    assert_same_vectors(*models)


@pytest.mark.parametrize("whose", ["the user's", "the worker's own"])
def test_workers_keep_to_a_memory_limit_and_use_the_scratch_folder(shards, client, whose, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 5000)
    expected, folders, write = counted(corpus_file=shards), set(), tempfile.TemporaryFile

    def spying(dir, **options):
        if options and threading.current_thread() is not threading.main_thread():
            folders.add(dir)
        return write(dir=dir, **options)

    monkeypatch.setattr(tempfile, "TemporaryFile", spying)
    if whose == "the worker's own":
        monkeypatch.setattr(client.cluster.workers[0].memory_manager, "memory_pause_fraction", False)
        monkeypatch.setattr(client.cluster.workers[0].memory_manager, "memory_limit", 10**6)
        with pytest.raises(MemoryError, match="limit of 1 MB"):
            counted(corpus_file=shards, client=client)
        monkeypatch.setattr("gensim_glove.counting.cluster._LEAST_WORKER_BYTES", 0)
        monkeypatch.setattr("gensim_glove.counting.cluster._INTERPRETER_BYTES", 0)
    limit = "1MB" if whose == "the user's" else None
    assert_same_counts(counted(corpus_file=shards, client=client, memory_limit=limit, scratch_dir="scratch"), expected)
    assert folders == {"scratch"}


def test_one_large_file_is_split(lee, lee_file, lee_model, client, monkeypatch, caplog):
    monkeypatch.setattr(splitting, "PART_BYTES", 100_000)
    table = pd.DataFrame({"text": [None, *(" ".join(document).upper() for document in lee)]})
    table.to_parquet("t.parquet", row_group_size=20)
    table.to_json("t.jsonl", orient="records", lines=True)
    table.to_csv("t.csv")
    raw = {"column": "text", "lowercase": True}
    for path, parts, settings in (
        (lee_file, 4, {}),
        ("t.parquet", 4, raw | {"tokenize": True}),
        ("t.jsonl", 4, raw | {"tokenize": lambda text: text.split()}),
        ("t.csv", 1, raw),
    ):
        assert len(splitting.split_file(str(path), Settings(**settings))) == parts
        assert_same_counts(counted(corpus_file=path, client=client, min_count=5, word_order=0, **settings), lee_model)
    assert caplog.text.count("skipped 1 missing") == 3
    assert not exchange._shelves


def test_baskets_of_integers_on_a_cluster(client, monkeypatch):
    monkeypatch.setattr(splitting, "PART_BYTES", 1000)
    baskets = np.random.default_rng(0).integers(50, size=(300, 30))
    pd.DataFrame({"items": list(baskets)}).to_parquet("t.parquet", row_group_size=100)
    there = counted(corpus_file="t.parquet", column="items", ordered=False, client=client)
    assert_same_counts(there, counted(baskets, ordered=False))


def test_tasks_are_as_many_as_shards_plus_stripes(shards, client):
    keys = set()

    class Watch(SchedulerPlugin):
        def transition(self, key, *_, **__):
            keys.add(key)

    client.cluster.scheduler.add_plugin(Watch())
    counted(corpus_file=shards, client=client, word_order=0)
    assert 16 < len(keys) <= 4 * len(shards) + 16 + 3 + len(client.nthreads())


def test_sums_that_vanish_are_counted_again(shards, client, monkeypatch):
    collect, pending = exchange.collect, [5]

    def forgetting(holders, stripe):
        if stripe in pending:
            pending.clear()
            exchange.forget(holders.run)
        return collect(holders, stripe)

    monkeypatch.setattr(exchange, "collect", forgetting)
    assert_same_counts(counted(corpus_file=shards, client=client), counted(corpus_file=shards))
    assert not pending


@pytest.mark.long
def test_a_cluster_counts_like_one_machine_though_a_worker_dies(lee, lee_model, shards, tmp_path):
    marker = tmp_path / "killed"

    class DieWithSumsOnDisk(WorkerPlugin):
        def transition(self, key, start, finish, **details):
            if "merge_stripe" in str(key) and finish == "memory":
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    impatient = dask.config.set({"distributed.comm.timeouts.connect": "3s"})
    with impatient, LocalCluster(**options) as cluster, Client(cluster) as client:
        client.register_plugin(DieWithSumsOnDisk())
        model = Glove(corpus_file=[shard.as_uri() for shard in shards], vector_size=24, client=client)
        assert marker.exists()
        assert_same_counts(counted(corpus_file=shards, client=client, symmetric=False), counted(lee, symmetric=False))
        with pytest.raises(TypeError, match="corpus_file"):
            Glove(lee, client=client)
        model.save("model")
    assert_same_counts(model, lee_model)
    assert_same_vectors(model, lee_model)
    assert model.corpus_count == 300


@pytest.mark.long
def test_a_worker_counts_a_shard_larger_than_its_memory():
    tokens = np.random.default_rng(0).integers(20_000, size=1_000_000)
    Path("text.txt").write_text(" ".join(map(str, tokens.tolist())))
    limit, options = 620 * 10**6, {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    never_paused = dask.config.set({"distributed.worker.memory.pause": False})  # so that a failure is no hang
    with never_paused, LocalCluster(n_workers=1, memory_limit=limit, **options) as cluster, Client(cluster) as client:
        workers = client.nthreads()
        counts = counted(corpus_file="text.txt", client=client, window=60, symmetric=False, sample=0, word_order=0)
        assert client.nthreads() == workers  # Dask restarts one that nears its limit
    assert 12 * sum(stripe().nnz for stripe in counts.stripes) > limit


def test_a_file_that_has_changed_is_not_counted(lee_file, client):
    model = Glove(vector_size=8, client=client)
    model.build_vocab(corpus_file=shutil.copy(lee_file, "day.txt"))
    Path("day.txt").write_text("the next day\n")
    with pytest.raises(ValueError, match="day.txt has changed"):
        model.train()


def test_a_worker_that_holds_sums_never_looks_idle(shards, client, monkeypatch):
    collect, busy = exchange.collect, []

    def watching(holders, stripe):
        tasks = list(client.cluster.scheduler.tasks.values())
        busy.append({task.processing_on.address for task in tasks if "hold-" in str(task.key) and task.processing_on})
        return collect(holders, stripe)

    monkeypatch.setattr(exchange, "collect", watching)
    counted(corpus_file=shards, client=client, word_order=0)
    assert busy[-1] and not exchange._shelves


def test_a_worker_that_restarted_on_its_port_has_its_shards_counted_again(shards, client, monkeypatch):
    collect, restarts = exchange.collect, [1]

    def restarting(holders, stripe):
        if restarts and restarts.pop():
            for worker in client.cluster.workers.values():
                worker.handlers.pop("gensim_glove_sums", None)
        return collect(holders, stripe)

    monkeypatch.setattr(exchange, "collect", restarting)
    assert_same_counts(counted(corpus_file=shards, client=client), counted(corpus_file=shards))


def test_a_web_server_that_ignores_ranges_is_read_whole(lee_file, client, monkeypatch):
    monkeypatch.setattr(splitting, "PART_BYTES", 100_000)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=lee_file.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        found = counted(corpus_file=f"http://127.0.0.1:{server.server_port}/{lee_file.name}", client=client)
        server.shutdown()
    assert_same_counts(found, counted(corpus_file=lee_file))

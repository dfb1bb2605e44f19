"""What the TensorFlow backend promises about devices, checked on logical CPU devices."""

import gc
import os
import subprocess
import sys
import tracemalloc
import weakref

import numpy as np
import pytest
from checks import callback, counted, purity

pytest.importorskip("tensorflow")

from gensim_glove import Glove
from gensim_glove._runtime.spilling import Cache
from gensim_glove.cli import main
from gensim_glove.settings import Settings
from gensim_glove.training.backends import batches, devices, graph, rehearsal
from gensim_glove.training.backends.batches import Batches, Uploads
from gensim_glove.training.backends.devices import tf
from gensim_glove.training.backends.tensorflow import TensorFlowBackend


def train(corpus, **settings):
    """Models of one shape share a compiled graph."""
    return Glove(corpus, **{"vector_size": 16, "epochs": 3, "backend": "tensorflow"} | settings)


@pytest.fixture(scope="module")
def on_lee(lee):
    return rehearsal.Rehearsal.of(counted(lee), Settings.of({"vector_size": 8}))


def test_resident_streamed_and_spilled_rounds_give_the_same_vectors(topics, monkeypatch):
    vectors = [train(topics).wv.vectors]
    monkeypatch.setattr(Cache, "admit", lambda self, stored: stored.spill())
    for memory in 10**9, 100_000, 0:
        monkeypatch.setattr(devices, "memory_of", lambda device, memory=memory: memory)
        np.testing.assert_array_equal(train(topics).wv.vectors, vectors[0])


@pytest.mark.parametrize("tied", [False, True])
def test_rounds_that_fit_are_sent_once(topics, monkeypatch, tied):
    sent, groups = [], Batches.groups
    monkeypatch.setattr(devices, "memory_of", lambda device: 10**9)
    monkeypatch.setattr(
        Batches, "groups", lambda self, number, *rest: sent.append(number) or groups(self, number, *rest)
    )
    assert purity(train(topics, epochs=10, tied=tied).wv) > 0.95
    assert sorted(sent) == list(range(16))


def test_the_next_upload_begins_between_a_rounds_small_arrays_and_its_launch(topics, monkeypatch):
    events, send, to_device, fit_round = [], Uploads.send, TensorFlowBackend._to_device, graph.fit_round

    def watched(self, array):
        assert array.dtype != np.int32  # which would stay on the host
        if array.shape == (2,):
            events.append("small")
        return to_device(self, array)

    monkeypatch.setattr(TensorFlowBackend, "_to_device", watched)
    monkeypatch.setattr(Uploads, "send", lambda self, number: events.append(number) or send(self, number))
    monkeypatch.setattr(graph, "fit_round", lambda *arguments: events.append("launch") or fit_round(*arguments))
    train(topics)
    first, second = events[0], events[3]
    assert first != second and events[:6] == [first, "small", "small", second, "launch", second]


def test_the_host_holds_at_most_two_rounds_even_of_spilled_cells(on_lee):
    cells, cut = on_lee.cells, Batches(on_lee.cells, sides=1)
    for stripe in cells.tiles:
        for tile in stripe:
            tile.spill()
    uploads = Uploads(cut, len, room=0, threads=1)
    tracemalloc.start()
    for number in range(cells.rounds - 1):
        assert uploads.take(number) == cut.length
        uploads.send(number + 1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    uploads.close()
    assert cut.round_bytes < peak < 2.5 * cut.round_bytes


def test_a_round_is_not_copied_on_its_way_to_tensorflow(on_lee):
    backend, groups = TensorFlowBackend(on_lee.cells, 8, threads=1), Batches(on_lee.cells, sides=1).groups(0)
    assert np.shares_memory(np.asarray(memoryview(backend._to_device(groups))), groups)


def test_training_without_callbacks_fetches_the_weights_only_at_the_end(topics, monkeypatch):
    model, table = Glove(vector_size=16, epochs=3, backend="tensorflow"), TensorFlowBackend.table
    monkeypatch.setattr(TensorFlowBackend, "table", lambda self: table(self) if len(model.losses) == 3 else None)
    model.build_vocab(topics)
    model.train()
    assert purity(model.wv) > 0.5


def test_training_frees_the_device_without_a_garbage_collection(topics, monkeypatch):
    held, fit_round = [], graph.fit_round

    def watched(table, round_, size):
        held.extend(map(weakref.ref, [*table, *round_]))
        return fit_round(table, round_, size)

    monkeypatch.setattr(devices, "memory_of", lambda device: 10**9)
    monkeypatch.setattr(graph, "fit_round", watched)
    gc.disable()
    try:
        model = train(topics, vector_size=5)
        assert model.losses and held and [each() for each in held if each() is not None] == []
    finally:
        gc.enable()


@pytest.mark.long
def test_everything_lives_on_the_chosen_device_and_is_compiled_once():
    script = """
import os
from gensim_glove import Glove
from gensim_glove.training.backends import devices, graph
from gensim_glove.training.backends.devices import tf

cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
places, fit_round = set(), graph.fit_round

def watched(table, round_, size):
    loss = fit_round(table, round_, size)
    places.update(each.device[-5:] for each in (*table, *round_, loss))
    return loss

graph.fit_round = watched
with tf.device("CPU:1"):
    model = Glove([list("abcdef")], min_count=1, epochs=1, backend="tensorflow")
    compiled = os.listdir("dumps")
    model.train(epochs=2, start_alpha=0.01)
    assert compiled and os.listdir("dumps") == compiled and fit_round.experimental_get_tracing_count() == 1
    requested = devices.proven_device()
assert places == {"CPU:1"}, places
assert devices.describe(requested) == "CPU:1"
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"XLA_FLAGS": "--xla_dump_to=dumps"})


def test_running_out_of_device_memory_names_the_fix(topics, monkeypatch):
    def exhausted(*arguments):
        raise tf.errors.ResourceExhaustedError(None, None, "OOM")

    monkeypatch.setattr(TensorFlowBackend, "_to_device", exhausted)
    with pytest.raises(MemoryError, match="backend='cpu'"):
        train(topics)


def test_strong_shrinkage_is_stable_when_a_word_is_often_in_a_batch(lee, monkeypatch):
    monkeypatch.setattr(batches, "MIN_BATCHES", 32)
    settings = {"shrinkage": 1.0, "adaptive": False, "min_count": 2, "epochs": 2}
    assert train(lee, **settings).losses == pytest.approx(train(lee, backend="cpu", **settings).losses, rel=0.1)


def test_a_callback_that_edits_the_weights_reaches_the_device(topics):
    def freeze(model):
        model.wv.vectors_lockf[:] = 0
        frozen.append(model.word_vectors.copy())

    frozen = []
    train(topics, callbacks=[callback(on_epoch_end=freeze)])
    assert frozen[0].any()
    np.testing.assert_array_equal(frozen[0], frozen[-1])


def test_the_check_passes_a_sound_device_and_fails_a_faulty_one(lee_file, capsys, monkeypatch):
    command = ["check-gpu", str(lee_file), "--vector-size", "8", "--device", "CPU:0"]
    assert main(command) == 0
    output = capsys.readouterr().out
    assert "device: CPU:0" in output and "results: correct" in output and output.count("million cells a second") == 2

    fit_round = graph.fit_round
    for factors in [1.01, 1], [1, 0], [np.nan, 1]:  # of the rate and the shrinkage

        def faulty(table, round_, size, factors=factors):
            return fit_round(table, round_._replace(step=round_.step * factors), size)

        monkeypatch.setattr(graph, "fit_round", faulty)
        assert main(command) == 1 and "backend='cpu'" in capsys.readouterr().err


def test_the_check_does_not_mistake_the_cpu_for_a_gpu(capsys, monkeypatch):
    monkeypatch.setattr(devices, "is_gpu", lambda device: False)
    assert main(["check-gpu"]) == 1 and "gpu extra" in capsys.readouterr().err

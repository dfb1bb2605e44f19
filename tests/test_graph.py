"""What the TensorFlow backend promises about devices, checked on logical CPU devices."""

import subprocess
import sys

import numpy as np
import pytest
from checks import OnEpochEnd

from gensim_glove import Glove
from gensim_glove.training.backends import tensorflow as graph


@pytest.fixture
def calls(monkeypatch):
    """Each call of the methods that move data, as (name, object)."""
    calls = []

    def watch(owner, name):
        method = getattr(owner, name)

        def watched(self, *arguments):
            calls.append((name, self))
            return method(self, *arguments)

        monkeypatch.setattr(owner, name, watched)

    watch(graph.Batches, "round")
    watch(graph.TensorFlowBackend, "table")
    return calls


def test_resident_and_streamed_rounds_give_the_same_vectors(topics, calls, monkeypatch):
    uploads, vectors = [], []
    for memory in 10**9, 100_000, 0:
        monkeypatch.setattr(graph, "cell_memory", lambda device, memory=memory: memory)
        calls.clear()
        vectors.append(Glove(topics, vector_size=8, epochs=3, backend="tensorflow").wv.vectors)
        uploads.append(sum(name == "round" for name, _ in calls))
    assert 16 == uploads[0] < uploads[1] < uploads[2] == 48
    np.testing.assert_array_equal(vectors[0], vectors[1])
    np.testing.assert_array_equal(vectors[0], vectors[2])


@pytest.mark.parametrize(("callbacks", "downloads"), [([], 1), ([OnEpochEnd(lambda model: None)], 3)])
def test_one_trace_and_no_needless_download(topics, calls, callbacks, downloads):
    Glove(topics, vector_size=8, epochs=3, backend="tensorflow", callbacks=callbacks)
    assert sum(name == "table" for name, _ in calls) == downloads
    assert calls[-1][1].fit_round.experimental_get_tracing_count() == 1


def test_everything_lives_on_the_chosen_device():
    script = """
from gensim_glove import Glove
from gensim_glove.training.backends.tensorflow import TensorFlowBackend, tf

cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
devices, to_device = set(), TensorFlowBackend._to_device

def watched(self, array):
    tensor = to_device(self, array)
    devices.update([tensor.device[-5:], self.variable.device[-5:]])
    return tensor

TensorFlowBackend._to_device = watched
with tf.device("CPU:1"):
    Glove([list("abcdef")], min_count=1, epochs=1, backend="tensorflow")
assert devices == {"CPU:1"}, devices
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_running_out_of_device_memory_names_the_fix(topics, monkeypatch):
    def exhausted(*arguments):
        raise graph.tf.errors.ResourceExhaustedError(None, None, "OOM")

    monkeypatch.setattr(graph.TensorFlowBackend, "_to_device", exhausted)
    with pytest.raises(MemoryError, match="backend='cpu'"):
        Glove(topics, backend="tensorflow")

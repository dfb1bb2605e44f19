"""What the TensorFlow backend promises about devices, checked on logical CPU devices."""

import subprocess
import sys

import numpy as np
import pytest
from checks import callback, purity

from gensim_glove import Glove
from gensim_glove.training.backends import tensorflow as graph


def test_resident_and_streamed_rounds_give_the_same_vectors(topics, monkeypatch):
    vectors = []
    for memory in 10**9, 100_000, 0:
        monkeypatch.setattr(graph, "cell_memory", lambda device, memory=memory: memory)
        vectors.append(Glove(topics, vector_size=8, epochs=3, backend="tensorflow").wv.vectors)
    np.testing.assert_array_equal(vectors[0], vectors[1])
    np.testing.assert_array_equal(vectors[0], vectors[2])


def test_rounds_that_fit_stay_on_the_device(topics, monkeypatch):
    monkeypatch.setattr(graph, "cell_memory", lambda device: 10**9)
    lose_the_hosts_cells = callback(on_epoch_end=lambda model: monkeypatch.setattr(graph.Batches, "round", None))
    assert purity(Glove(topics, vector_size=16, backend="tensorflow", callbacks=[lose_the_hosts_cells]).wv) > 0.95


def test_training_without_callbacks_fetches_the_weights_only_at_the_end(topics, monkeypatch):
    model, table = Glove(vector_size=8, epochs=3, backend="tensorflow"), graph.TensorFlowBackend.table
    monkeypatch.setattr(graph.TensorFlowBackend, "table", lambda self: table(self) if len(model.losses) == 3 else None)
    model.build_vocab(topics)
    model.train()
    assert purity(model.wv) > 0.5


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

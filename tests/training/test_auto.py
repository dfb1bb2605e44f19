"""backend="auto" with stand-ins for a GPU.

The stand-in trains a copy of the weights with the CPU's code. So a job that loses nothing, however it moves between
the two, ends with exactly the vectors of backend="cpu".
"""

import logging
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from checks import assert_same_vectors, callback, ctrl_c_after, purity

pytest.importorskip("tensorflow")

from gensim_glove import Glove
from gensim_glove._runtime.spilling import Cache
from gensim_glove.training import backends
from gensim_glove.training.backends import auto, devices, interface, tensorflow
from gensim_glove.training.backends.cpu import CpuBackend
from gensim_glove.training.backends.devices import tf
from gensim_glove.training.backends.tensorflow import TensorFlowBackend

SETTINGS = {"vector_size": 16, "epochs": 3, "adaptive": False}  # three passes of 16 rounds
TAKES_OVER = "the CPU takes over"


def raising(error):
    def fail(*arguments):
        raise error

    return fail


@pytest.fixture
def gpu(monkeypatch, caplog):
    """A machine with a fast GPU. `fault` is (the call that goes wrong, at which turn), and `calls` lists them all."""
    gpu = SimpleNamespace(fault=None, calls=[], open=set())

    def goes_wrong(name):
        gpu.calls.append(name)
        return gpu.fault == (name, gpu.calls.count(name))

    def call(name):
        if goes_wrong(name):
            raise tf.errors.InternalError(None, None, "Graph execution error:\n\nCUDA_ERROR_LAUNCH_FAILED\n [[node]]")

    class Loss(SimpleNamespace):
        def __float__(self):
            call("loss")
            return float(self.value)

    class StandIn(CpuBackend):
        def __init__(self, cells, vector_size, threads, device):
            super().__init__(cells, vector_size, threads)
            gpu.open.add(self)

        def load(self, table, anchors):
            call("load")
            super().load(table.copy(), anchors)

        def fit(self, *arguments):
            self._table = self._table.copy()  # the host may hold the last one
            loss = float(super().fit(*arguments))
            call("fit")
            if goes_wrong("nan"):
                self._table[:] = np.nan
            return Loss(value=1e30 if goes_wrong("diverge") else loss)

        def pull(self, strength):
            super().pull(strength)
            call("pull")

        def table(self):
            call("table")
            return super().table()

        def close(self):
            super().close()
            gpu.open.remove(self)

    caplog.set_level(logging.INFO)
    auto._warn_once.cache_clear()
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(auto.shutil, "which", lambda name: name)
    monkeypatch.setattr(auto, "_LONG_JOB_SECONDS", 0)
    monkeypatch.setattr(auto, "_START_BYTES", 0)
    monkeypatch.setattr(auto, "seconds_a_round", lambda backend, *_: 1e-9 if backend in gpu.open else 1.0)
    monkeypatch.setattr(devices, "has_gpu", lambda: True)
    monkeypatch.setattr(devices, "is_gpu", lambda device: True)
    monkeypatch.setattr(tensorflow, "TensorFlowBackend", StandIn)
    yield gpu
    assert not gpu.open


def assert_as_on_the_cpu(model, corpus, **settings):
    expected = Glove(corpus, backend="cpu", **SETTINGS | settings)
    assert_same_vectors(model, expected)
    assert model.losses == expected.losses


NO_LIBDEVICE = tf.errors.InternalError(None, None, "libdevice not found")


@pytest.mark.parametrize(
    ("owner", "name", "value", "reason", "warns"),
    [
        (auto.shutil, "which", lambda name: None, "there is no NVIDIA GPU", False),
        (auto, "_LONG_JOB_SECONDS", 30, "the job is too short", False),
        (auto, "_START_BYTES", 10**18, "there is too little memory", False),
        (devices, "has_gpu", lambda: False, "RuntimeError: TensorFlow sees no GPU", True),
        (devices, "_probe", raising(NO_LIBDEVICE), "InternalError: libdevice not found", True),
        (devices, "is_gpu", lambda device: False, "TensorFlow has been told to use the CPU", False),
        (devices, "is_deterministic", lambda: True, "TensorFlow is set to be deterministic", False),
        (auto, "seconds_a_round", lambda *_: 1, "the GPU runs at 1.00 times the CPU's speed", False),
        (auto, "seconds_a_round", raising(MemoryError()), "the GPU has too little free memory", False),
        (auto, "seconds_a_round", raising(RuntimeError("no ptxas")), "RuntimeError: no ptxas", True),
    ],
)
def test_auto_stays_on_the_cpu_and_says_why(topics, gpu, monkeypatch, caplog, owner, name, value, reason, warns):
    monkeypatch.setattr(owner, name, value)
    model, _ = (Glove(topics, **SETTINGS) for _ in range(2))
    assert f"using the cpu backend: {reason}" in caplog.text and "fit" not in gpu.calls
    assert caplog.text.count("check-gpu") == warns
    assert_as_on_the_cpu(model, topics)


def test_auto_survives_a_tensorflow_that_does_not_import(topics, gpu, monkeypatch, caplog):
    monkeypatch.delattr(backends, "devices")
    monkeypatch.delitem(sys.modules, devices.__name__)
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    assert_as_on_the_cpu(Glove(topics, **SETTINGS), topics)
    assert "using the cpu backend: ImportError: TensorFlow is not installed" in caplog.text


def test_auto_respects_a_hidden_gpu(topics, gpu, monkeypatch, caplog):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    Glove(topics, **SETTINGS)
    assert "there is no NVIDIA GPU" in caplog.text and not gpu.calls


def test_a_faster_gpu_does_all_the_work(topics, gpu, caplog):
    assert_as_on_the_cpu(Glove(topics, **SETTINGS), topics)
    assert "using the tensorflow backend: the GPU runs at" in caplog.text and TAKES_OVER not in caplog.text
    assert gpu.calls.count("fit") == 3 * 16


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize(
    "fault",
    [("load", 1), ("diverge", 1), ("fit", 1), ("fit", 30), ("loss", 20), ("table", 1), ("nan", 20), ("diverge", 20)],
    ids=str,
)
def test_a_gpu_that_fails_hands_the_job_back(topics, gpu, caplog, fault, tied):
    gpu.fault = fault
    assert_as_on_the_cpu(Glove(topics, tied=tied, **SETTINGS), topics, tied=tied)
    assert caplog.text.count(TAKES_OVER) == 1
    assert fault[0] in ("nan", "diverge") or "InternalError: CUDA_ERROR_LAUNCH_FAILED\n" in caplog.text


@pytest.mark.parametrize("fault", [("fit", 32), ("table", 2), ("nan", 32)], ids=str)
def test_the_cpu_repeats_only_the_epoch_that_failed(topics, gpu, monkeypatch, fault):
    on_cpu, fit, gpu.fault = [], CpuBackend.fit, fault
    monkeypatch.setattr(CpuBackend, "fit", lambda self, *rest: on_cpu.append(type(self)) or fit(self, *rest))
    model = Glove(topics, **SETTINGS)
    assert len(on_cpu) == 4 * 16 and on_cpu[-1] is CpuBackend
    assert_as_on_the_cpu(model, topics)


@pytest.mark.parametrize("fault", [("fit", 20), ("table", 2), ("load", 3)], ids=str)
def test_handing_back_with_spilled_cells_and_a_callback_that_edits(topics, gpu, monkeypatch, caplog, fault):
    def slow_down(model):
        model.wv.vectors_lockf *= 0.5

    monkeypatch.setattr(Cache, "admit", lambda self, stored: stored.spill())
    gpu.fault, settings = fault, {"callbacks": [callback(on_epoch_end=slow_down)]}
    assert_as_on_the_cpu(Glove(topics, **SETTINGS | settings), topics, **settings)
    assert TAKES_OVER in caplog.text


def test_handing_back_under_a_checkpoint_that_is_then_resumed(topics, gpu, caplog):
    gpu.fault = "fit", 20
    with pytest.raises(KeyboardInterrupt):
        Glove(topics, checkpoint_dir="run", callbacks=[ctrl_c_after(2)], **SETTINGS)
    assert TAKES_OVER in caplog.text
    assert_as_on_the_cpu(Glove(topics, checkpoint_dir="run", **SETTINGS), topics)


@pytest.mark.parametrize("fault", [("pull", 5), ("fit", 80)], ids=["in the trial", "after it"])
def test_handing_back_while_fine_tuning(topics, gpu, caplog, fault):
    gpu.fault, pretrained = fault, Glove(topics[:300], backend="cpu", **SETTINGS).wv
    assert_as_on_the_cpu(Glove(topics, pretrained=pretrained, **SETTINGS), topics, pretrained=pretrained)
    assert TAKES_OVER in caplog.text


def test_divergence_on_both_is_still_reported(topics, gpu, monkeypatch, caplog):
    monkeypatch.setattr(CpuBackend, "fit", lambda *_: np.nan)
    with pytest.raises(FloatingPointError, match="diverged"):
        Glove(topics, **SETTINGS)
    assert TAKES_OVER in caplog.text


def test_the_real_graph_is_timed_takes_over_and_hands_back(topics, gpu, monkeypatch, caplog):
    def break_uploads(model):
        if len(model.losses) == 5:
            monkeypatch.setattr(TensorFlowBackend, "_to_device", raising(out_of_memory))

    out_of_memory = tf.errors.ResourceExhaustedError(None, None, "OOM")
    monkeypatch.setattr(tensorflow, "TensorFlowBackend", TensorFlowBackend)
    monkeypatch.setattr(auto, "seconds_a_round", interface.seconds_a_round)
    monkeypatch.setattr(auto, "_MARGIN", 0)
    model = Glove(topics, vector_size=16, callbacks=[callback(on_epoch_end=break_uploads)])
    assert "using the tensorflow backend" in caplog.text and f"{TAKES_OVER} with nothing lost: Memory" in caplog.text
    assert purity(model.wv) > 0.95


def test_asking_for_tensorflow_gets_it_or_its_error(topics, gpu, monkeypatch):
    monkeypatch.setattr(tensorflow, "TensorFlowBackend", TensorFlowBackend)
    monkeypatch.setattr(TensorFlowBackend, "fit", raising(NO_LIBDEVICE))
    with pytest.raises(tf.errors.InternalError):
        Glove(topics, backend="tensorflow", **SETTINGS)

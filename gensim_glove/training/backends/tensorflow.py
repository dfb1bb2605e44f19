"""The TensorFlow backend: one XLA-compiled call a round, with the weights staying on the device."""

import contextlib
import os
from collections.abc import Iterator
from concurrent.futures import Future
from typing import Any

import numpy as np

# Read when TensorFlow first touches a GPU; without it, TensorFlow claims all the memory there is.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")

import tensorflow as tf
from tensorflow.python.client import device_lib

from ..._runtime.threads import thread_pool
from ..cells import Cells
from ..layout import padded
from . import graph
from .batches import Batches

__all__ = ["TensorFlowBackend", "tf"]


def cell_memory(device: str) -> int:
    """Bytes of cells that may stay on `device`: half a GPU's memory. On a CPU they would be a second copy."""
    gpus = device_lib.list_local_devices() if "GPU" in device else []
    return sum(gpu.memory_limit // 2 for gpu in gpus if device.endswith(gpu.name))


@contextlib.contextmanager
def _memory_errors() -> Iterator[None]:
    try:
        yield
    except tf.errors.ResourceExhaustedError as error:
        raise MemoryError(
            "the device ran out of memory; free it, lower vector_size or max_final_vocab, or pass backend='cpu'"
        ) from error


class TensorFlowBackend:
    """Trains on TensorFlow's current device. Rounds that fit stay there; the others are sent one round ahead."""

    def __init__(self, cells: Cells, vector_size: int) -> None:
        self._cells, self._span = cells, padded(vector_size)
        self._open = contextlib.ExitStack()
        self._uploader = self._open.enter_context(thread_pool(1))
        self._uploads: dict[int, Future[tf.Tensor]] = {}
        self.variable: Any = None
        self.fit_round = tf.function(self._fit_round, jit_compile=True, autograph=False)
        self._pull_compiled = tf.function(self._pull, jit_compile=True, autograph=False)

    @_memory_errors()
    def load(self, table: np.ndarray, anchors: np.ndarray | None) -> None:
        self._shape, flat = table.shape, table.reshape(-1, table.shape[-1])
        if self.variable is None:
            self.variable, self.batches = tf.Variable(flat, trainable=False), Batches(self._cells, table.shape)
            self._resident = cell_memory(self.variable.device) // self.batches.round_bytes
            self._draws = self._to_device(self.batches.draws)
        else:
            self.variable.assign(flat)
        self._anchors = None if anchors is None else self._to_device(anchors.reshape(-1, self._span))

    @_memory_errors()
    def fit(self, number: int, following: int | None, rate: float, salt: int) -> Any:
        for wanted in (number, following):
            if wanted is not None and wanted not in self._uploads:
                self._uploads[wanted] = self._uploader.submit(lambda n: self._to_device(self.batches.round(n)), wanted)
        stays = number < self._resident
        groups = (self._uploads[number] if stays else self._uploads.pop(number)).result()
        with tf.device(self.variable.device):
            loss = self.fit_round(
                groups, self._draws, tf.constant(rate, tf.float32), tf.constant(self.batches.shuffle(salt))
            )
        # Waiting for a streamed round keeps the host from queueing more rounds than the device has room for.
        return loss if stays else float(loss)

    @_memory_errors()
    def pull(self, strength: float) -> None:
        with tf.device(self.variable.device):
            self._pull_compiled(self._anchors, tf.constant(strength, tf.float32))

    def table(self) -> np.ndarray:
        return np.reshape(self.variable.numpy(), self._shape)

    def close(self) -> None:
        self._open.close()
        self._uploads.clear()

    def _to_device(self, array: np.ndarray) -> tf.Tensor:
        with tf.device(self.variable.device):
            return tf.identity(array)

    def _fit_round(self, groups: tf.Tensor, draws: tf.Tensor, rate: tf.Tensor, shuffle: tf.Tensor) -> tf.Tensor:
        step = graph.Step(self._span, rate, self._cells.shrinkage)
        return graph.fit_round(self.variable, graph.Round(groups, draws, shuffle, self.batches.size), step)

    def _pull(self, anchors: tf.Tensor, strength: tf.Tensor) -> None:
        graph.pull(self.variable, anchors, strength)

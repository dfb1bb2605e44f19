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

from ..._runtime.resources import thread_pool
from ..._runtime.simd import LANES
from ...weights import BIAS, BIAS_SUM, LOCK, MAX_GAIN, NORM_SCALE, TINY, VECTOR_SUM, padded
from ..objective import GROUP, Cells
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
        self._cells, self._span = cells, padded(int(vector_size))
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
            round_bytes = self.batches.size * self.batches.count * GROUP.itemsize
            self._resident = cell_memory(self.variable.device) // round_bytes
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
        def step(batch: tf.Tensor, loss: tf.Tensor, table: tf.Tensor, sums: tf.Tensor) -> tuple[tf.Tensor, ...]:
            visits = tf.cast(batch, tf.int64) * self.batches.size + tf.range(self.batches.size, dtype=tf.int64)
            chosen = tf.gather(groups, (visits * shuffle[0] + shuffle[1]) % groups.shape[0])
            rows, columns, targets, weights = tf.split(chosen, [1, LANES, LANES, LANES], axis=1)
            lines = tf.cast((visits + shuffle[1]) % draws.shape[1], tf.int32)[:, None]
            places = (tf.maximum(-1 - columns, 0) * draws.shape[1] + lines) * LANES + tf.range(LANES)
            columns = tf.where(columns < 0, tf.gather(tf.reshape(draws, [-1]), places), columns)
            cells = tf.concat([rows, columns], axis=1), tf.bitcast(targets, tf.float32), tf.bitcast(weights, tf.float32)
            batch_loss, table, sums = self._fit_batch(table, sums, *cells, rate)
            return batch + 1, loss + batch_loss, table, sums

        # During a round AdaGrad's sums live apart, so that a step reads the big table once and writes it once.
        first, last = self._span + VECTOR_SUM, self._span + BIAS_SUM + 1
        start = 0, 0.0, self.variable.value(), self.variable[:, first:last]
        _, loss, table, sums = tf.while_loop(lambda batch, *_: batch < self.batches.count, step, start)
        self.variable.assign(tf.concat([table[:, :first], sums, table[:, last:]], axis=1))
        return loss

    def _fit_batch(
        self,
        table: tf.Tensor,
        sums: tf.Tensor,
        rows: tf.Tensor,
        targets: tf.Tensor,
        weights: tf.Tensor,
        rate: tf.Tensor,
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The kernel's step for many groups at once. `rows` has each group's word and then its eight contexts."""
        span, old = self._span, tf.gather(table, rows)
        vectors, biases = old[..., :span], old[..., span + BIAS]
        w, c = vectors[:, :1], vectors[:, 1:]
        errors = tf.reduce_sum(w * c, axis=2) + biases[:, :1] + biases[:, 1:] - targets
        g = weights * errors

        def with_word(contexts: tf.Tensor) -> tf.Tensor:
            return tf.concat([tf.reduce_sum(contexts, axis=1, keepdims=True), contexts], axis=1)

        gradients = tf.concat([tf.reduce_sum(g[..., None] * c, axis=1, keepdims=True), g[..., None] * w], axis=1)
        norms, bias_gradients = tf.reduce_sum(tf.square(gradients), axis=2), with_word(g)
        squares = tf.stack([NORM_SCALE * norms, tf.square(bias_gradients)], axis=2)
        sums = tf.tensor_scatter_nd_add(sums, rows[..., None], squares)
        rates = rate * tf.math.rsqrt(tf.gather(sums, rows))

        steps = tf.minimum(rates[..., 0], MAX_GAIN * (with_word(g * errors) + TINY) / norms) * old[..., span + LOCK]
        shrunk = tf.minimum(steps * with_word(weights) * self._cells.shrinkage, 1.0)
        vector_changes = steps[..., None] * gradients + shrunk[..., None] * vectors
        changes = tf.concat([vector_changes, (rates[..., 1] * bias_gradients)[..., None]], axis=2)
        changes = tf.pad(-changes, [[0, 0], [0, 0], [0, table.shape[1] - span - 1]])
        return tf.reduce_sum(g * errors), tf.tensor_scatter_nd_add(table, rows[..., None], changes), sums

    def _pull(self, anchors: tf.Tensor, strength: tf.Tensor) -> None:
        span, table = self._span, tf.reshape(self.variable, [self._shape[0], -1, self._shape[-1]])
        anchored = tf.cast(tf.reduce_any(anchors != 0, axis=1), tf.float32)
        steps = (strength * anchored * table[..., span + LOCK] * tf.math.rsqrt(table[..., span + VECTOR_SUM]))[
            ..., None
        ]
        gaps = (table[0, :, :span] + table[-1, :, :span] - anchors) / (1 + steps[0] + steps[-1])
        changes = tf.reshape(steps * gaps, [-1, span])
        self.variable.assign_sub(tf.pad(changes, [[0, 0], [0, self._shape[-1] - span]]))

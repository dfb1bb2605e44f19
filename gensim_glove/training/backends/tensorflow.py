"""The TensorFlow backend: one XLA-compiled call a round, with the weights staying on the device."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import SupportsFloat

import numpy as np

from ..cells import Cells
from . import devices, graph
from .batches import Batches, Uploads, columns_of
from .devices import tf


@contextlib.contextmanager
def _memory_errors() -> Iterator[None]:
    try:
        yield
    except tf.errors.ResourceExhaustedError as error:
        raise MemoryError(
            "the device ran out of memory; free it, lower vector_size or max_final_vocab, or pass backend='cpu'"
        ) from error


class TensorFlowBackend:
    """Trains on a device, by default TensorFlow's current one.

    Parameters cross a partition at a time, because TensorFlow copies what it sends, and keeps that memory.
    """

    def __init__(self, cells: Cells, vector_size: int, threads: int, device: str | None = None) -> None:
        self._cells, self._threads, self.device = cells, threads, device or tf.identity(0.0).device
        self._vector, self._scalars = columns_of(vector_size)
        self._uploads: Uploads[tf.Tensor] | None = None
        self._drop_arrays()

    @_memory_errors()
    def load(self, table: np.ndarray, anchors: np.ndarray | None) -> None:
        self._drop_arrays()
        self._shape, partitions = table.shape, table.reshape(-1, *table.shape[2:])
        with tf.device(self.device):
            parts = (self._joined(partitions[..., part]) for part in (self._vector, self._scalars))
            self.weights = graph.Variables(*(tf.Variable(part, trainable=False) for part in parts))
            self._anchors = None if anchors is None else self._joined(anchors[..., self._vector])
        self._draws = self._to_device(self._cells.draws)
        if self._uploads is None:
            self.batches = Batches(self._cells, sides=len(table))
            room = (devices.memory_of(self.device) - 2 * table.nbytes) // 2
            self._uploads = Uploads(self.batches, self._to_device, room, self._threads)

    @_memory_errors()
    def fit(self, number: int, following: int | None, rate: float, salt: int) -> SupportsFloat:
        # An upload waits for the computations launched before it, and for earlier uploads. So the next round is
        # prepared while the previous one runs, and is sent between this round's small arrays and its launch.
        assert self._uploads is not None
        groups = self._uploads.take(number)
        if following is not None:
            self._uploads.prepare(following)
        round_ = graph.Round(groups, self._draws, *map(self._to_device, self.batches.directions(number, rate, salt)))
        if following is not None:
            self._uploads.send(following)
        with tf.device(self.device):
            loss: SupportsFloat = graph.fit_round(self.weights, round_, self.batches.size)
        return loss

    @_memory_errors()
    def pull(self, strength: float) -> None:
        with tf.device(self.device):
            graph.pull(self.weights, self._anchors, tf.constant(strength, tf.float32))

    @_memory_errors()
    def table(self) -> np.ndarray:
        table, rows = np.zeros(self._shape, np.float32), self._shape[2]
        with tf.device(self.device):
            for n, partition in enumerate(table.reshape(-1, *self._shape[2:])):
                vectors, scalars = (variable[n * rows : (n + 1) * rows] for variable in self.weights)
                partition[:, self._vector], partition[:, self._scalars] = vectors, scalars
        return table

    def close(self) -> None:
        if self._uploads is not None:
            self._uploads.close()
        self._uploads = None
        self._drop_arrays()

    def _drop_arrays(self) -> None:
        self.weights, self._anchors, self._draws = graph.Variables(None, None), None, None

    def _to_device(self, array: np.ndarray) -> tf.Tensor:
        """tf.constant would first copy the array on the host, at a speed that a GPU would have to wait for."""
        with tf.device(self.device):
            return tf.identity(tf.__internal__.EagerTensor(array, self.device))

    def _joined(self, partitions: Iterable[np.ndarray]) -> tf.Tensor:
        return tf.concat([self._to_device(partition) for partition in partitions], axis=0)

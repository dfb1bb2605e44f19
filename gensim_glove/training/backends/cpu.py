"""The CPU backend: a vectorised Numba kernel, on threads that never share a row."""

import contextlib

import numpy as np

from ..._runtime.threads import thread_pool
from ..cells import Cells, Tile
from ..layout import padded
from . import kernel


class CpuBackend:
    """Runs the tiles of a round side by side. The result does not depend on the number of threads."""

    def __init__(self, cells: Cells, vector_size: int, workers: int) -> None:
        self._cells, self._span, self._workers = cells, padded(vector_size), workers
        self._open = contextlib.ExitStack()
        self._pool = self._open.enter_context(thread_pool(workers))

    def load(self, table: np.ndarray, anchors: np.ndarray | None) -> None:
        self._table, self._anchors = table, anchors

    def fit(self, number: int, following: int | None, rate: float, salt: int) -> float:
        step = kernel.Step(salt, self._span, np.float32(rate), np.float32(self._cells.shrinkage))
        tasks = self._tasks(self._cells.round(number))
        # Threads take tasks from one queue: a future for each task would cost small corpora more than the work.
        queue, losses = enumerate(tasks), [0.0] * len(tasks)

        def work(_: int) -> None:
            for place, tiles in queue:
                losses[place] = sum(self._fit_tile(tile, step) for tile in tiles)

        list(self._pool.map(work, range(min(self._workers, len(tasks)))))
        return sum(losses)

    def pull(self, strength: float) -> None:
        def pull_partition(words: np.ndarray, contexts: np.ndarray, anchors: np.ndarray) -> None:
            kernel.pull(words, contexts, anchors, np.float32(strength))

        assert self._anchors is not None
        list(self._pool.map(pull_partition, self._table[0], self._table[-1], self._anchors))

    def table(self) -> np.ndarray:
        return self._table

    def close(self) -> None:
        self._open.close()

    def _tasks(self, tiles: list[Tile]) -> list[list[Tile]]:
        """With tied weights, tiles (a, b) and (b, a) touch the same rows, so one thread takes both."""
        is_tied = len(self._table) == 1
        if not is_tied:
            return [[tile] for tile in tiles]
        return [[tiles[partition] for partition in sorted({a, b})] for a, b, _ in tiles if a <= b]

    def _fit_tile(self, tile: Tile, step: kernel.Step) -> float:
        words, contexts = self._table[0, tile.row_partition], self._table[-1, tile.column_partition]
        loss: float = kernel.fit_groups(tile.groups(), words, contexts, self._cells.draws[tile.column_partition], step)
        return loss

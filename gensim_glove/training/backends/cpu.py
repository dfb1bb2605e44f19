"""The CPU backend: a vectorised Numba kernel, on threads that never share a row."""

import contextlib
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from ..._runtime.threads import thread_pool
from ..cells import Cells, Tile
from ..layout import padded
from . import kernel

_LEAST_SHARED = 200_000  # groups x dimensions in a round; for less, waking a thread costs more than it saves


class _Loss(NamedTuple):
    """The loss of a round that may still be running."""

    tasks: list[Future[float]]

    def __float__(self) -> float:
        return sum((task.result() for task in self.tasks), 0.0)


class CpuBackend:
    """Starts a tile as soon as the earlier ones with its rows are done, so the result is that of a single thread."""

    def __init__(self, cells: Cells, vector_size: int, workers: int) -> None:
        self._cells, self._span = cells, padded(vector_size)
        self._is_shared = workers > 1 and cells.groups_in(0) * self._span >= _LEAST_SHARED
        self._open = contextlib.ExitStack()
        self._pool = self._open.enter_context(thread_pool(workers))
        self._running = _Loss([])
        self._last_user: dict[tuple[int, int], Future[float]] = {}  # by side and partition

    def load(self, table: np.ndarray, anchors: np.ndarray | None) -> None:
        self._table, self._anchors = table, anchors

    def fit(self, number: int, following: int | None, rate: float, salt: int) -> _Loss | float:
        table, cells = self._table, self._cells
        row_side, column_side = (side % len(table) for side in cells.sides(number))

        def fit_tiles(tiles: list[Tile], after: list[Future[float]]) -> float:
            for task in after:
                task.result()
            loss = 0.0
            for row, column, groups in tiles:
                rows, columns, draws = table[row_side, row], table[column_side, column], cells.draws[column]
                loss += kernel.fit_groups(groups(), rows, columns, draws, salt, self._span, rate, cells.shrinkage)
            return loss

        tasks = self._tasks(cells.round(number))
        if not self._is_shared:
            return sum((fit_tiles(tiles, []) for tiles in tasks), 0.0)

        previous, self._running = self._running, _Loss([])
        for tiles in tasks:
            used = (row_side, tiles[0].row_partition), (column_side, tiles[0].column_partition)
            task = self._pool.submit(fit_tiles, tiles, [self._last_user[n] for n in used if n in self._last_user])
            self._running.tasks.append(task)
            self._last_user.update(dict.fromkeys(used, task))
        float(previous)  # so that the caller is never more than a round ahead
        return self._running

    def pull(self, strength: float) -> None:
        assert self._anchors is not None
        table = self.table()
        partitions = zip(table[0], table[-1], self._anchors, strict=True)
        for task in [self._pool.submit(kernel.pull, *partition, np.float32(strength)) for partition in partitions]:
            task.result()

    def table(self) -> np.ndarray:
        for task in self._last_user.values():
            task.result()
        return self._table

    def close(self) -> None:
        self._open.close()

    def _tasks(self, tiles: list[Tile]) -> list[list[Tile]]:
        """With tied weights, tiles (a, b) and (b, a) touch the same rows, so one thread takes both."""
        is_tied = len(self._table) == 1
        if not is_tied:
            return [[tile] for tile in tiles]
        return [[tiles[partition] for partition in sorted({a, b})] for a, b, _ in tiles if a <= b]

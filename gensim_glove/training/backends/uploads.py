"""Getting rounds to a device while it computes. This needs no TensorFlow."""

import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from ..._runtime.threads import thread_pool
from .batches import Batches


class Uploads[Uploaded]:
    """Rounds go through `prepare`, `send` and `take`, one round ahead. As many as fit in `room` bytes are sent once.

    The host holds only the round on its way, the tiles being read for it, and the driver's copy. A round is as large
    as a packed stripe, so this is within what `Resources` sets aside for a thread that packs one.
    """

    def __init__(self, batches: Batches, to_device: Callable[[np.ndarray], Uploaded], room: int, threads: int) -> None:
        self._batches, self._to_device, self._resident = batches, to_device, room // batches.round_bytes
        self._open = contextlib.ExitStack()
        self._courier, self._copiers = (self._open.enter_context(thread_pool(size)) for size in (1, threads))
        self._prepared: dict[int, Future[np.ndarray]] = {}
        self._sent: dict[int, Future[Uploaded]] = {}

    def prepare(self, number: int) -> None:
        """Start to put a round together on the host, unless that has been done."""
        number = self._unmirrored(number)
        if number not in self._prepared and number not in self._sent:
            self._prepared[number] = self._courier.submit(self._batches.groups, number, self._copiers.map)

    def send(self, number: int) -> None:
        """Return as soon as a round's upload has begun."""
        self.prepare(number := self._unmirrored(number))
        if number in self._sent:
            return
        groups, begun = self._prepared.pop(number).result(), threading.Event()

        def upload() -> Uploaded:
            begun.set()
            return self._to_device(groups)

        self._sent[number] = self._courier.submit(upload)
        begun.wait()

    def take(self, number: int) -> Uploaded:
        """A round's groups, on the device."""
        self.send(number := self._unmirrored(number))
        return (self._sent[number] if number < self._resident else self._sent.pop(number)).result()

    def close(self) -> None:
        """Stop the threads, and drop the rounds."""
        self._open.close()
        self._prepared.clear()
        self._sent.clear()

    def _unmirrored(self, number: int) -> int:
        """A round and its mirror image have the same groups."""
        return number % len(self._batches.cells.tiles)

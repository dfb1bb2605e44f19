"""An open file that threads and forked processes can read at once, because no read uses the file's position."""

import io
import mmap
import os
import weakref
from typing import IO

import numpy as np


class SharedFile:
    """Owns an open binary file, and closes it when nothing refers to it any more."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        weakref.finalize(self, file.close)

    def read(self, start: int, size: int) -> np.ndarray:
        """A copy of `size` bytes."""
        if not size:
            return np.empty(0, np.uint8)
        skipped = start % mmap.ALLOCATIONGRANULARITY
        window = mmap.mmap(self.file.fileno(), skipped + size, offset=start - skipped, access=mmap.ACCESS_COPY)
        return np.frombuffer(window, np.uint8, offset=skipped).copy()


class Cursor(io.RawIOBase):
    """A `SharedFile` as an ordinary file with a position of its own."""

    def __init__(self, shared: SharedFile) -> None:
        self._shared, self._position = shared, 0
        self._size = os.fstat(shared.file.fileno()).st_size

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        if origin + offset < 0:
            raise OSError("cannot seek before the start of a file")
        self._position = origin + offset
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = max(self._size - self._position, 0)
        data = self._shared.read(self._position, left if size < 0 else min(size, left))
        self._position += len(data)
        return data.tobytes()

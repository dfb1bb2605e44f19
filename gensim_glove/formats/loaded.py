"""Keys and vectors, gathered a block at a time from a file of any format."""

from collections.abc import Iterator, Sequence

import numpy as np

_BLOCK_ROWS = 4096  # parsed at once, to bound memory


class LoadedVectors:
    """The first vector of each key, up to `limit` of them."""

    def __init__(self, limit: int | None = None) -> None:
        self.key_to_index: dict[str, int] = {}
        self.repeated: list[str] = []
        self._limit, self._size = limit, 0
        self._values = bytearray()  # it grows in place, so there is never a second copy, and no header decides its size

    @property
    def vectors(self) -> np.ndarray:
        """All that were added."""
        return np.frombuffer(self._values, np.float32).reshape(len(self.key_to_index), self._size)

    @property
    def seen(self) -> int:
        """How many rows have been added, repeats included."""
        return len(self.key_to_index) + len(self.repeated)

    @property
    def is_full(self) -> bool:
        """Whether the limit has been reached."""
        return len(self.key_to_index) == self._limit

    def block_sizes(self) -> Iterator[int]:
        """How many rows to add next, for as long as more are wanted."""
        while not self.is_full:
            yield _BLOCK_ROWS if self._limit is None else min(_BLOCK_ROWS, self._limit - len(self.key_to_index))

    def add(self, keys: Sequence[str], vectors: np.ndarray) -> None:
        """Add a block."""
        key_to_index, fresh = self.key_to_index, []
        for row, key in enumerate(keys):
            if key in key_to_index:
                self.repeated.append(key)
            else:
                key_to_index[key] = len(key_to_index)
                fresh.append(row)
        self._values += vectors[fresh].astype(np.float32, copy=False).tobytes()
        self._size = vectors.shape[1]


def decode_key(key: bytes, unicode_errors: str) -> str:
    """A key as text, or a ValueError that says how to go on."""
    try:
        return key.decode("utf-8", unicode_errors)
    except UnicodeDecodeError:
        raise ValueError(
            f"the key {key[:60]!r} is not UTF-8; pass unicode_errors='replace' or 'ignore' "
            "(--unicode-errors on the command line)"
        ) from None

"""Long documents -> several shorter ones."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from .chunk import END


def cut_documents(
    pieces: Iterable[np.ndarray], length: int, map_: Callable[..., Iterator[Any]] = map
) -> Iterator[np.ndarray]:
    """Put an END after every `length` tokens of a document. Each result holds only whole documents."""

    def cut(parts: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        ids = np.concatenate(parts)
        ends = np.concatenate([[-1], np.flatnonzero(ids == END), [len(ids) + 1]])
        too_long = np.flatnonzero(np.diff(ends) > length)
        return np.insert(ids, [cut for n in too_long for cut in range(ends[n] + 1 + length, ends[n + 1], length)], END)

    return map_(cut, _up_to_last_cut(pieces, length))


def _up_to_last_cut(pieces: Iterable[np.ndarray], length: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """What earlier pieces left over, and as much of this one as ends with a document or where one is to be cut."""
    rest = np.empty(0, np.int32)
    for piece in pieces:
        ends = np.flatnonzero(piece == END)
        start = ends[-1] + 1 if len(ends) else -len(rest)  # of the unfinished document
        finished = start + max(len(piece) - start - 1, 0) // length * length
        if finished == -len(rest):
            rest = np.concatenate([rest, piece])
        else:
            yield rest, piece[:finished]
            rest = piece[finished:].copy()

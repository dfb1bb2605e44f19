"""The file of counts: a zip of a JSON header and NumPy arrays. docs/files.md describes it."""

import contextlib
import io
import json
import lzma
import operator
import threading
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

import numpy as np

from .._runtime.files import PathLike, expand
from .._runtime.shared_file import Cursor, SharedFile

FORMAT_VERSION = 3

_HEADER = "counts.json"
# All that zipfile, json and NumPy raise for bytes that are not what they should be.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, tokenize.TokenError, SyntaxError, EOFError, OSError),
    *(ValueError, TypeError, LookupError, AttributeError, OverflowError, RuntimeError),
)


def write_archive(file: IO[bytes], header: dict[str, Any], arrays: Iterable[tuple[str, np.ndarray]]) -> None:
    """Write named arrays one at a time. The header may hold NumPy's integers."""
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_HEADER, json.dumps({"format": FORMAT_VERSION} | header, default=operator.index))
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)


class Archive:
    """An open file of counts. Each thread has a position of its own in it, and so has a forked process."""

    def __init__(self, name: str, open_cursor: Callable[[], Any]) -> None:
        self._name, self._open_cursor, self._own = name, open_cursor, threading.local()
        with self.reporting_damage():
            self.header: dict[str, Any] = json.loads(self._read([_HEADER])[0])
            self.members = len(self._own.archive.filelist)
            is_newer = self.header["format"] > FORMAT_VERSION
        if is_newer:
            raise ValueError(f"{name} has format {self.header['format']}; upgrade gensim_glove to read it")

    @classmethod
    def from_path(cls, path: PathLike) -> "Archive":
        """Keep the file open, so that it can be replaced or deleted while in use."""
        shared = SharedFile(open(expand(path), "rb"))  # noqa: SIM115
        return cls(str(path), lambda: Cursor(shared))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Archive":
        """Read from memory."""
        return cls("the matrix in this model", lambda: io.BytesIO(content))

    def arrays(self, *names: str) -> list[np.ndarray]:
        """Arrays by name, whose checksums have held."""
        members = self._read([f"{name}.npy" for name in names])
        return [np.lib.format.read_array(io.BytesIO(member)) for member in members]

    @contextlib.contextmanager
    def reporting_damage(self) -> Iterator[None]:
        """Turn whatever goes wrong while making sense of the file into one error."""
        try:
            yield
        except _DAMAGE as error:
            raise ValueError(
                f"{self._name} is not a whole file of counts from Counts.save or `gensim-glove count` ({error}); "
                "restore it or count again"
            ) from None

    def _read(self, members: list[str]) -> list[bytes]:
        if not hasattr(self._own, "archive"):
            self._own.archive = zipfile.ZipFile(self._open_cursor())
        return [self._own.archive.read(member) for member in members]

"""The bytes in a file or at a URL, out of any compression or zip, which are recognised by their first bytes."""

import contextlib
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, NamedTuple

import numpy as np
import smart_open
from smart_open.compression import compression_wrapper

from .._runtime.files import PathLike, expand, is_url

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_START_BYTES = 2**16
_BUFFER_BYTES = 2**20
_MAX_LAYERS = 4
_MEMBERS_SHOWN = 20
_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_COMPRESSION_SIGNATURES = {
    ".gz": rb"\x1f\x8b\x08",
    ".bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    ".xz": rb"\xfd7zXZ\x00",
    ".zst": rb"\x28\xb5\x2f\xfd",
    ".lz4": rb"\x04\x22\x4d\x18",
}
# bz2 and gzip report damage as OSError; zipfile reports a password or an unknown method as RuntimeError.
_UNPACKING_ERRORS = (zstd.ZstdError, OSError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class Content(NamedTuple):
    """Unpacked bytes in `file`, with `start` as a preview. `plain_path` is any local file with just them."""

    start: bytes
    file: IO[bytes]
    plain_path: str | None

    def whole(self) -> np.ndarray:
        """All the bytes, mapped rather than read where that is possible."""
        if self.plain_path and self.start:
            return np.memmap(self.plain_path, np.uint8, "r")
        return np.frombuffer(self.file.read(), np.uint8)


@contextlib.contextmanager
def unpacked(path: PathLike, member: str | None = None) -> Iterator[Content]:
    """Open a file for reading. Damage, and any ValueError in the block, become a ValueError that names the file."""
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(smart_open.open(expand(path), "rb", compression="disable"))
        try:
            yield _unpack(file, expand(path), member, stack)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        except EOFError:
            raise ValueError(f"{path}: the compressed data is cut short; copy or download it again") from None
        except _UNPACKING_ERRORS as error:
            raise ValueError(f"{path}: it is damaged or cannot be unpacked ({error})") from error


def _unpack(file: IO[bytes], path: str, member: str | None, stack: contextlib.ExitStack) -> Content:
    plain_path = path if os.path.isfile(path) else None
    for layer in range(_MAX_LAYERS):
        start = file.read(_START_BYTES)
        rejoined = io.BufferedReader(_Rejoined(start, file), _BUFFER_BYTES)
        if start.startswith(_ZIP_SIGNATURES):
            can_seek = layer == 0 and _can_seek(path)
            archive = stack.enter_context(zipfile.ZipFile(file if can_seek else _spool(rejoined, stack)))
            file = stack.enter_context(archive.open(_choose_member(archive, member)))
            member = None
        elif compression := _compression_in(start):
            file = stack.enter_context(compression_wrapper(rejoined, "rb", compression))
        elif member is not None:
            raise ValueError("member= is for zip files, and this is not one")
        else:
            return Content(start, rejoined, plain_path)
        plain_path = None
    raise ValueError("it is packed too many times over; unpack it first")


def _compression_in(start: bytes) -> str | None:
    for extension, signature in _COMPRESSION_SIGNATURES.items():
        if re.match(signature, start):
            return extension
    return None


def _can_seek(path: str) -> bool:
    """Only trying shows whether a server sends ranges, and a failed try spoils the stream, so this opens another."""
    if not is_url(path):
        return os.path.isfile(path)
    try:
        with smart_open.open(path, "rb", compression="disable") as file:
            file.seek(-1, os.SEEK_END)
            return len(file.read(2)) == 1
    except (OSError, ValueError):
        return False


def _spool(file: IO[bytes], stack: contextlib.ExitStack) -> IO[bytes]:
    """A zip lists its files at its end, which a pipe, or a server that sends no ranges, cannot skip to."""
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(file, copy)
    return copy


def _choose_member(archive: zipfile.ZipFile, member: str | None) -> str:
    files = [name for name in archive.namelist() if not name.endswith("/")]
    if member in files:
        return member
    visible = [name for name in files if not PurePosixPath(name).name.startswith(".")]  # macOS adds hidden ones
    if not visible:
        raise ValueError("the zip is empty")
    if member is None and len(visible) == 1:
        return visible[0]
    raise ValueError(f"choose a file in this zip with member=: {', '.join(visible[:_MEMBERS_SHOWN])}")


class _Rejoined(io.RawIOBase):
    """A stream whose start has been read, as if it had not been."""

    def __init__(self, start: bytes, rest: IO[bytes]) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._start.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

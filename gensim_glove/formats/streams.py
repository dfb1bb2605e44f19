"""Opening a file to read, out of any zip or compression; and checking, before the work, that one can be written."""

import contextlib
import glob
import io
import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import smart_open
from smart_open.compression import compression_wrapper

from .._runtime.files import PathLike, drafting, expand, is_url, real_path
from .names import compression_of, extension_of, file_name

_BUFFER_BYTES = 2**20  # and so the most that `peek` gives
_MEMBERS_SHOWN = 20  # in a message

type Input = PathLike | int  # a path, a URL or a file descriptor


@contextlib.contextmanager
def unpacked(path: PathLike, member: str | None = None) -> Iterator[io.BufferedReader]:
    """Open a file for reading. Damage, and any ValueError in the block, become a ValueError that names the file."""
    name = file_name(path)
    with contextlib.ExitStack() as stack:
        file: Any = stack.enter_context(
            smart_open.open(expand(path), "rb", compression=compression_of(name) or "disable")
        )
        try:
            if name.suffix.lower() == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(file))
                file = stack.enter_context(archive.open(_choose_member(archive, member)))
            elif member is not None:
                raise ValueError("member= is for files whose name ends in .zip")
            yield stack.enter_context(io.BufferedReader(file, _BUFFER_BYTES))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        except MemoryError:
            raise
        except Exception as error:  # each compression has errors of its own
            problem = f"{path}: it is cut short, damaged or not packed as its name says ({error})"
            raise ValueError(problem + "; download it first" * is_url(path)) from error


def read_all(file: io.BufferedReader) -> np.ndarray:
    """All the bytes. A plain local file is mapped, not read."""
    is_plain = isinstance(file.raw, io.BufferedReader) and isinstance(file.raw.raw, io.FileIO) and file.seekable()
    return np.memmap(file, np.uint8, "r") if is_plain and file.peek() else np.frombuffer(file.read(), np.uint8)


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


def check_target(path: PathLike, can_compress: bool = True) -> None:
    """Raise unless a file can be written at `path`, packed as its name says."""
    if is_url(path):
        raise ValueError(f"cannot write {path}: write a local file, and then upload it")
    if not os.path.basename(path):
        raise ValueError(f"cannot write {os.fspath(path)!r}: it names a folder; give a file name")
    if compression := compression_of(path):
        if not can_compress:
            raise ValueError(f"cannot write {path}: this format is not compressed; drop the {compression}")
        _check_compressor(compression, path)
    with drafting(path) as draft:  # only trying shows a name that is too long, or a disk that takes no files
        draft.touch()


def check_not_zip(path: PathLike) -> None:
    """Raise ValueError for a name that promises an archive."""
    if extension_of(path) in (".zip", ".tar", ".tgz", ".7z"):
        raise ValueError(f"cannot write {path}: archives are not written; to compress, end the name with .gz")


def check_distinct(outputs: Sequence[PathLike], inputs: Iterable[Input] = ()) -> None:
    """Raise ValueError if writing an output would replace an input or another output, under whatever name."""
    taken = {_identity(source) for source in inputs}
    for output in outputs:
        if _identity(output) in taken:
            raise ValueError(f"{output} is also an input or another output; choose another name")
        taken.add(_identity(output))


def side_files(path: PathLike) -> list[Path]:
    """The files that belong to a model saved at `path`, by Glove or by Gensim."""
    if is_url(path):
        return []
    files = {
        _identity(file): file
        for model in (Path(expand(path)), real_path(path))
        for pattern in (".glove-*", ".*.np[yz]")
        for file in model.parent.glob(glob.escape(model.name) + pattern)
    }
    return list(files.values())


def _check_compressor(compression: str, path: PathLike) -> None:
    try:
        compression_wrapper(io.BytesIO(), "wb", compression).close()
    except ImportError as error:
        raise ValueError(f"cannot write {path}: {compression} needs a package ({error}); or use .gz") from None


def _identity(file: Input) -> object:
    """What all names of one file have in common, hard links included."""
    if not isinstance(file, int):
        file = expand(os.fspath(file).removeprefix("file://"))
    try:
        status = os.stat(file)
    except OSError:
        return file if isinstance(file, int) else os.path.normcase(real_path(file))
    return status.st_dev, status.st_ino

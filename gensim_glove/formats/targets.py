"""Checks that a file can be written, to be made before the work whose result it will hold."""

import glob
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from smart_open.compression import compression_wrapper

from .._runtime.files import PathLike, drafting, expand, is_url, real_path
from .names import compression_of, extension_of

type Input = PathLike | int  # a path, a URL or a file descriptor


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

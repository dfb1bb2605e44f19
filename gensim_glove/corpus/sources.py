"""Which files a corpus has."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import urlsplit

from smart_open.compression import get_supported_extensions

from .._runtime.files import DRAFT_FOLDER, DRAFT_LOCK, PathLike, expand, is_url

#: A path, a URL or a folder, or a list of those.
type CorpusFile = PathLike | Sequence[PathLike | int]

STANDARD_INPUT = 0  # its file descriptor


class Part(NamedTuple):
    """A file, or whole documents of one: a range of its bytes, or of Parquet's row groups."""

    source: str | int
    start: int = 0
    stop: int | None = None
    in_row_groups: bool = False

    @property
    def name(self) -> str:
        """What messages call the file."""
        return "standard input" if self.source == STANDARD_INPUT else str(self.source)

    @property
    def is_compressed(self) -> bool:
        """Whether smart_open decompresses it."""
        return self._path.suffix in get_supported_extensions()

    @property
    def extension(self) -> str:
        """The one that tells the format: `.csv` for `reviews.CSV.gz`."""
        return (self._path.with_suffix("") if self.is_compressed else self._path).suffix

    @property
    def _path(self) -> PurePath:
        name = self.name.lower()
        return PurePath(urlsplit(name).path if is_url(name) else name)  # a signed URL ends in a query


def list_files(corpus_file: CorpusFile, of_tables: bool = False) -> list[str | int]:
    """The files meant by a path, a URL, a folder, or a list of those and STANDARD_INPUT."""
    hidden = (".", "_") if of_tables else (".",)  # Spark and Dask put _SUCCESS and _metadata beside their shards
    files: list[str | int] = []
    for source in corpus_file if isinstance(corpus_file, list | tuple) else [corpus_file]:
        if type(source) is int and source == STANDARD_INPUT:
            files.append(source)
        elif not isinstance(source, str | os.PathLike):
            raise TypeError(f"corpus_file must be a path, got {type(source).__name__}; pass token lists as sentences")
        elif is_url(source):
            files.append(os.fspath(source))
        elif (path := Path(expand(source))).is_dir():
            files += _files_below(path, hidden, visited=set())
        elif path.exists():
            files.append(str(path))
        else:
            raise FileNotFoundError(f"the corpus file {source} does not exist")
    return files


def _files_below(folder: Path, hidden: tuple[str, ...], visited: set[Path]) -> Iterator[str]:
    """All that is not hidden, in name order. Links are followed, but nothing is visited twice."""
    visited.add(real_folder := folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith(hidden) or path.name.endswith((DRAFT_FOLDER, DRAFT_LOCK)):
            continue
        if not path.exists():
            raise FileNotFoundError(f"{path} is a link that leads nowhere; mend or remove it")
        real = path.resolve() if path.is_symlink() or path.is_dir() else real_folder / path.name
        if real in visited:
            continue
        if path.is_dir():
            yield from _files_below(path, hidden, visited)
        elif path.is_file():
            visited.add(real)
            yield str(path)

"""Writing and opening a model's files, without ever harming an earlier save.

A large model is a pickle and side files, which cannot be replaced in one step. So the side files of each save carry
a fresh tag in their names, the pickle records that tag, and replacing the pickle switches to the new set.
"""

import contextlib
import glob
import os
import pickle
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

import smart_open

from .._runtime.files import PathLike, drafting, expand, is_url, publish, real_path, reporting_damage
from ..cooccurrence import Counts
from .envelope import Envelope, Part, SideFiles, seal
from .schema import Fields

_LOAD_ATTEMPTS = 5  # while another process saves over and over


class SaveOptions(NamedTuple):
    """The options of Gensim's `SaveLoad.save`."""

    apart: list[object]  # values that get side files whatever their size
    sep_limit: int
    pickle_protocol: int

    def is_large(self, part: Part) -> bool:
        """Whether a part gets a side file."""
        if any(part is value for value in self.apart):
            return True
        return part.has_at_least(self.sep_limit) if isinstance(part, Counts) else part.size >= self.sep_limit


class _StandIn:
    """Pickles as an object of another class, with the given state."""

    def __init__(self, kind: type, state: Envelope) -> None:
        self._kind, self._state = kind, state

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (self._kind,), self._state


def save_file(kind: type, fields: Fields, target: PathLike | IO[bytes], options: SaveOptions) -> None:
    """Write a pickle of an object of this `kind` with these fields."""
    if not isinstance(target, str | os.PathLike):
        pickle.dump(_StandIn(kind, seal(fields)), target, options.pickle_protocol)
    elif is_url(target):
        with smart_open.open(target, "wb") as file:
            save_file(kind, fields, file, options)
    else:
        _save_with_side_files(kind, fields, _name_to_open(target), options)


def load_file[T](path: PathLike, mmap: str | None, load: Callable[[str, str | None], T]) -> T:
    """Call `load`, which is Gensim's, again if a save replaces the files meanwhile; and explain any damage."""
    if mmap not in (None, "r", "c"):
        raise ValueError(f"mmap must be None, 'r' or 'c', got {mmap!r}; to change a saved model, save it again")
    name = _name_to_open(path)
    with reporting_damage(f"cannot load {path}", "if it is damaged or cut short, restore it from a copy"):
        for _ in range(_LOAD_ATTEMPTS - 1):
            with contextlib.suppress(FileNotFoundError):
                return load(name, mmap)
        return load(name, mmap)


def side_files_prefix(envelope: Envelope, name: str) -> str:
    """How the names of a model's side files start: beside its name or, if that is a link, beside its target."""
    tag = envelope.get("_side_tag", "")
    beside_name = name + tag
    return beside_name if not tag or glob.glob(glob.escape(beside_name) + ".*") else f"{real_path(name)}{tag}"


def _save_with_side_files(kind: type, fields: Fields, name: str, options: SaveOptions) -> None:
    target, tag = real_path(name), f".glove-{secrets.token_hex(4)}"
    with drafting(name) as draft:
        earlier = list(target.parent.glob(f"{glob.escape(target.name)}.glove-{'[0-9a-f]' * 8}.*"))
        side_files = SideFiles(draft.with_name(target.name + tag), tag, _compression_of(name), options.is_large)
        with smart_open.open(draft, "wb") as file:
            pickle.dump(_StandIn(kind, seal(fields, side_files)), file, options.pickle_protocol)
        for side_file in set(draft.parent.iterdir()) - {draft}:
            with contextlib.suppress(FileNotFoundError):  # a private model stays so
                shutil.copymode(target, side_file)
            publish(side_file, target.with_name(side_file.name))
        publish(draft, target)
        for side_file in earlier:
            with contextlib.suppress(PermissionError):  # Windows keeps one that is open, until a later save
                side_file.unlink()


def _name_to_open(path: PathLike) -> str:
    """The extension chooses the compression. A link may have it and its target not, or the other way round."""
    name = expand(path)
    if is_url(name) or _compression_of(name) or not _compression_of(target := str(real_path(name))):
        return name
    return target


def _compression_of(name: str) -> str:
    extension = Path(name).suffix
    return extension if extension in smart_open.compression.get_supported_extensions() else ""

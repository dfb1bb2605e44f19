"""A model's fields as the state of its pickle, sealed with checksums so that damage is noticed.

Arrays and counts are taken out of the fields as *parts*. Each is a NumPy file, which is kept in the envelope as bytes
or, if large, is a side file.
"""

import io
import pickle
import zlib
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import smart_open

from ..cooccurrence import Counts
from .migrations import FormerObject, format_1_has_side_files, from_format_1, from_format_2
from .schema import Fields

FORMAT_VERSION = 3

#: The state of a pickled model.
type Envelope = dict[str, Any]

Part = np.ndarray | Counts


class SideFiles(NamedTuple):
    """Where the large parts of one save go."""

    prefix: Path  # of their names
    tag: str  # the end of the prefix, which follows the model's own name
    compression: str  # an extension, or nothing
    is_large: Callable[[Part], bool]


def seal(fields: Fields, side_files: SideFiles | None = None) -> Envelope:
    """Wrap up the fields, writing any side files."""
    sealer = _Sealer(content := io.BytesIO(), side_files)
    sealer.dump(fields)
    is_apart = len(sealer.inside) < len(sealer.references)
    return {
        "format_version": FORMAT_VERSION,
        "_side_tag": side_files.tag if side_files and is_apart else "",
        "checksum": zlib.crc32(content.getvalue()),
        "fields": content.getvalue(),
        "parts": sealer.inside,
    }


def needs_side_files(envelope: Envelope) -> bool:
    """Whether `unseal` must be told where the model's file is."""
    return format_1_has_side_files(envelope) if envelope["format_version"] == 1 else bool(envelope.get("_side_tag"))


def unseal(envelope: Envelope, prefix: str | None = None, mmap: str | None = None) -> Fields:
    """The fields, in today's format. `prefix` starts the names of the side files, and `mmap` is how to map them."""
    version = envelope["format_version"]
    if version > FORMAT_VERSION:
        raise ValueError(f"this model has format {version}; upgrade gensim_glove to load it")
    if version == 1:
        return from_format_2(from_format_1(envelope, prefix, mmap))
    _verify(zlib.crc32(envelope["fields"]), envelope["checksum"], "its fields")
    fields: Fields = _Unsealer(envelope, prefix, mmap).load()
    return from_format_2(fields) if version == 2 else fields


class _Sealer(pickle.Pickler):
    """Pickles each part as a reference: its name, and the checksum of its bytes."""

    def __init__(self, file: io.BytesIO, side_files: SideFiles | None) -> None:
        super().__init__(file, protocol=4)
        self._side_files = side_files
        self.inside: dict[str, bytes] = {}
        self.references: dict[int, tuple[Part, tuple[str, int]]] = {}  # holding the part keeps its id its own

    def persistent_id(self, value: Any) -> tuple[str, int] | None:
        is_array = type(value) in (np.ndarray, np.memmap) and not value.dtype.hasobject
        if not (is_array or isinstance(value, Counts)):
            return None
        if id(value) not in self.references:
            name = f"{len(self.references)}.{'npy' if is_array else 'counts.npz'}"
            self.references[id(value)] = value, self._put(value, name)
        return self.references[id(value)][1]

    def _put(self, part: Part, name: str) -> tuple[str, int]:
        if not (self._side_files and self._side_files.is_large(part)):
            _write(part, content := io.BytesIO())
            self.inside[name] = content.getvalue()
            return name, zlib.crc32(self.inside[name])
        if not isinstance(part, Counts):  # which are read a piece at a time
            name += self._side_files.compression
        with smart_open.open(path := f"{self._side_files.prefix}.{name}", "wb") as file:
            _write(part, file)
        return name, _checksum_of(path)


class _Unsealer(pickle.Unpickler):
    def __init__(self, envelope: Envelope, prefix: str | None, mmap: Any) -> None:
        super().__init__(io.BytesIO(envelope["fields"]))
        self._inside, self._prefix, self._mmap = envelope["parts"], prefix, mmap
        self._loaded: dict[str, Part] = {}

    def find_class(self, module: str, name: str) -> Any:
        return FormerObject if module.startswith(FormerObject.MODULES) else super().find_class(module, name)

    def persistent_load(self, reference: tuple[str, int]) -> Part:
        name, checksum = reference
        if name not in self._loaded:
            read = self._from_inside if name in self._inside else self._from_side_file
            self._loaded[name] = read(name, checksum)
        return self._loaded[name]

    def _from_inside(self, name: str, checksum: int) -> Part:
        content = self._inside[name]
        _verify(zlib.crc32(content), checksum, "one of its arrays")
        return Counts.from_bytes(content) if name.endswith(".npz") else np.lib.format.read_array(io.BytesIO(content))

    def _from_side_file(self, name: str, checksum: int) -> Part:
        if self._prefix is None:
            raise ValueError("one of its arrays is missing")
        path, is_counts = f"{self._prefix}.{name}", name.endswith(".npz")
        if not (is_counts and self._mmap):  # whoever maps a model wants it at once, and counts check what is read
            _verify(_checksum_of(path), checksum, path)
        if is_counts:
            return Counts.load(path)
        if not self._mmap:
            with smart_open.open(path, "rb") as file:
                return np.lib.format.read_array(_as_stream(file))
        if not name.endswith(".npy"):
            raise PermissionError(f"cannot map the compressed file {path}; load it without mmap")
        return np.lib.format.open_memmap(path, self._mmap)


def _write(part: Part, file: Any) -> None:
    if isinstance(part, Counts):
        part.write(file)
    else:
        np.lib.format.write_array(_as_stream(file), part)


def _as_stream(file: Any) -> Any:
    """Given smart_open's file itself, NumPy would go past the compression to the file descriptor."""
    return SimpleNamespace(read=file.read, write=file.write)


def _checksum_of(path: str) -> int:
    checksum = 0
    with open(path, "rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _verify(found: int, expected: int, what: str) -> None:
    if found != expected:
        raise ValueError(f"the checksum of {what} is wrong")

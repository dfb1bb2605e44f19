"""Saved models.

`schema` names what is saved, and `migrations` brings older saves up to that. `envelope` wraps the fields with
checksums, as the state of a pickle, and `files` writes that pickle and its side files.
"""

from .envelope import Envelope, needs_side_files, seal, unseal
from .files import SaveOptions, load_file, save_file, side_files_prefix
from .schema import Fields, from_fields, to_fields

__all__ = [
    "Envelope",
    "Fields",
    "SaveOptions",
    "from_fields",
    "load_file",
    "needs_side_files",
    "save_file",
    "seal",
    "side_files_prefix",
    "to_fields",
    "unseal",
]

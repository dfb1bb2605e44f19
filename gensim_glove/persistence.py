"""Saving through Gensim's SaveLoad without ever harming an earlier save.

A large model is a pickle and side files, which cannot be replaced in one step. So the side files of each save
carry a fresh tag in their names, the pickle records that tag, and replacing the pickle switches to the new set.
"""

import copy
import glob
import re
import secrets
from collections.abc import Collection
from pathlib import Path
from typing import Any, Self

from gensim.utils import PICKLE_PROTOCOL, SaveLoad

from ._runtime.files import check_writable, publish
from .cooccurrence import Counts

FORMAT_VERSION = 1

# Where SaveLoad lists an object's side files. It never clears them, so they would mislead the next save.
_SIDE_FILE_LISTS = ("__numpys", "__scipys", "__ignoreds", "__recursive_saveloads")


class Persistent(SaveLoad):
    """`save`, `load` and pickling for `Glove`."""

    counts: Counts | None

    #: What belongs to this process or this machine, and is None in a saved model.
    _LOCAL = ("_resources", "_scanned", "_client", "_pretrained", "scratch_dir", "checkpoint_dir")

    def save(
        self,
        fname_or_handle: Any,
        separately: list[str] | None = None,
        sep_limit: int = 10 * 1024**2,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int = PICKLE_PROTOCOL,
    ) -> None:
        """Save to a path or an open binary file. `ignore=["cooccurrence"]` leaves out the matrix.

        Arrays of `sep_limit` elements or more go into side files, whose names begin with the path.
        """
        saved = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, SaveLoad):
                setattr(saved, name, part := copy.copy(value))
                for stale in _SIDE_FILE_LISTS:
                    vars(part).pop(stale, None)
        if {"cooccurrence", "counts"} & set(ignore):
            saved.counts = None
        ignore = set(ignore) - {"cooccurrence", "counts"}
        if hasattr(fname_or_handle, "write") or "://" in str(fname_or_handle):
            SaveLoad.save(saved, fname_or_handle, separately, sep_limit, ignore, pickle_protocol)
            return

        check_writable(path := Path(fname_or_handle).expanduser())
        path = path.resolve()
        tag = f".glove-{secrets.token_hex(4)}"
        saved._side_tag = tag + path.suffix  # the suffix chooses the compression
        draft, written = path.with_name(path.name + saved._side_tag), False
        try:
            if saved.counts is not None and saved.counts.has_at_least(sep_limit):
                saved.counts.save(f"{draft}.counts.npz")
                saved.counts, saved._counts_apart = None, True
            SaveLoad.save(saved, str(draft), separately, sep_limit, ignore, pickle_protocol)
            written = True
            publish(draft, path)
        finally:
            done = written and not draft.exists()  # then the old set goes; otherwise the new one does
            for file in path.parent.glob(glob.escape(path.name) + ".glove-*"):
                found = re.match(r"\.glove-[0-9a-f]{8}", file.name[len(path.name) :])
                if found and (found[0] == tag) != done:
                    file.unlink(missing_ok=True)

    @classmethod
    def load(cls, fname: Any, mmap: str | None = None) -> Self:
        """Load a saved model. With `mmap="r"`, large arrays are mapped, and copied only if it trains again."""
        model: Self = super().load(fname if "://" in str(fname) else str(Path(fname).expanduser().resolve()), mmap)
        if not isinstance(model, cls):
            raise AttributeError(f"{fname} holds a {type(model).__name__}; use {type(model).__name__}.load instead")
        return model

    def _load_specials(self, fname: str, *options: Any) -> None:
        fname += self.__dict__.pop("_side_tag", "")
        super()._load_specials(fname, *options)
        if self.__dict__.pop("_counts_apart", False):
            self.counts = Counts.load(f"{fname}.counts.npz")
        for stale in _SIDE_FILE_LISTS:
            self.__dict__.pop(stale, None)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(self._LOCAL) | {"_texts": (), "format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format_version"] > FORMAT_VERSION:
            raise ValueError(f"this model has format {state['format_version']}; upgrade gensim_glove to load it")
        self.__dict__.update(state)

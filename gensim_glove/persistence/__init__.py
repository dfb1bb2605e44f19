"""Saved models: Gensim's `SaveLoad`, with a format that is checked and that outlives our classes.

`schema` names what is saved, and `migrations` brings older saves up to that. `envelope` wraps the fields with
checksums, as the state of a pickle, and `saving` writes that pickle and its side files.
"""

import copy
from collections.abc import Collection
from typing import IO, Any, Self

from gensim.utils import PICKLE_PROTOCOL, SaveLoad

from .._runtime.files import PathLike
from .envelope import Envelope, needs_side_files, seal, unseal
from .saving import SaveOptions, load_file, save_file, side_files_prefix
from .schema import Fields, from_fields, to_fields


class Persistent(SaveLoad):
    """How `Glove` is saved, loaded and copied."""

    def save(
        self,
        fname_or_handle: PathLike | IO[bytes],
        separately: list[str] | None = None,
        sep_limit: int = 10 * 1024**2,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int = PICKLE_PROTOCOL,
    ) -> None:
        """Save the model, which then goes on exactly as the original would. A failure leaves any earlier save.

        Large arrays go in side files named `<path>.glove-<tag>...`. Each save uses a new tag and then removes the old
        one's files, so it is safe to save over a memory-mapped model, or from two processes.

        Not saved: callbacks, `trim_rule`, a `tokenize` function, the Dask client, `scratch_dir`, `checkpoint_dir`, and
        your text. So if `build_vocab` has read text that nothing has counted, the loaded model's `train` asks for it.
        A copy or a plain pickle does keep that text, and the function.

        Parameters
        ----------
        fname_or_handle : path, URL or open binary file
            A URL or an open file is written directly, in one piece.
        separately : list of str, optional
            Attributes that get side files whatever their size.
        sep_limit : int
            Arrays of so many elements go into side files, whose names begin with the path.
        ignore : collection of str
            What to leave out. "cooccurrence" and "pretrained" are large, and serve only for training on more text.
        pickle_protocol : int
            As for `pickle.dump`.

        Examples
        --------
        >>> from gensim_glove import Glove
        >>> Glove([["tea", "with", "milk"]], min_count=1).save("drinks.model", ignore=["cooccurrence"])
        """
        self.add_lifecycle_event("saving", fname_or_handle=str(fname_or_handle), ignore=sorted(ignore))
        apart = [vars(self).get(name) for name in separately or ()]
        options = SaveOptions(apart, sep_limit, pickle_protocol)
        save_file(type(self), to_fields(vars(self), ignore), fname_or_handle, options)

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        """Open a model that this or an earlier release saved. It is a pickle, so open only files that you trust.

        Parameters
        ----------
        fname : path or URL
            Checksums cover all of a model, and a damaged one is refused.
        mmap : "r" or "c", optional
            Map the side files into memory, unless the save is compressed. They are copied only if the model trains
            again. "r+" is refused, since its edits would break the checksums.

        Examples
        --------
        >>> from gensim_glove import Glove
        >>> Glove([["tea", "with", "milk"]], min_count=1).save("drinks.model")
        >>> len(Glove.load("drinks.model").wv)
        3
        """
        model = load_file(fname, mmap, super().load)
        if not isinstance(model, cls):
            raise AttributeError(f"{fname} holds a {type(model).__name__}; use {type(model).__name__}.load instead")
        return model

    def __getstate__(self) -> Envelope:
        return seal(to_fields(vars(self), with_text=True)) | {"_tokenize": vars(self)["tokenize"]}

    def __setstate__(self, envelope: Envelope) -> None:
        if needs_side_files(envelope):
            self._envelope = envelope  # Gensim's `load` goes on to `_load_specials`, which is told where they are
        else:
            self._restore(unseal(envelope))
            self.tokenize: Any = envelope.get("_tokenize", self.tokenize)

    def _load_specials(self, fname: str, mmap: str | None, *_: object) -> None:
        if "_envelope" in vars(self):
            envelope = self.__dict__.pop("_envelope")
            self._restore(unseal(envelope, side_files_prefix(envelope, fname), mmap))

    def _save_specials(self, *_: object) -> list[Any]:
        """Gensim calls this when it saves an object that holds a model. Our envelope has all the arrays."""
        return []

    def _restore(self, fields: Fields) -> None:
        self._start_in_this_process()
        self.__dict__.update(from_fields(fields))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        other = memo[id(self)] = object.__new__(type(self))
        other._restore(copy.deepcopy(to_fields(vars(self)), memo))
        other._history.pending, other._history.missing = self._history.pending, self._history.missing
        other.__dict__.update({name: vars(self)[name] for name in ("_client", "_scanned", "scratch_dir", "tokenize")})
        return other

"""Opening any file that the command line writes, saved models included."""

import os
import pickle

from gensim.models import KeyedVectors
from gensim.utils import SaveLoad

from .._runtime.files import PathLike, expand, real_path
from ..cooccurrence import Counts
from ..model import Glove
from . import stanford
from .names import FORMAT_BY_EXTENSION, extension_of
from .recognition import is_pickle
from .streams import unpacked
from .vectors import check_vectors, load_vectors

_CLASS_NAME_BYTES = 128  # a pickle starts with the module and name of its class


def open_vectors(
    path: PathLike,
    vocab: PathLike | None = None,
    member: str | None = None,
    limit: int | None = None,
    unicode_errors: str = "strict",
) -> KeyedVectors:
    """The vectors of a model that Glove or Gensim saved, or of any file that `load_vectors` reads.

    A pickle can run code, so only a local file that is not named or described as vectors is opened as one.
    """
    is_named_as_vectors = extension_of(path) in (*FORMAT_BY_EXTENSION, ".zip")
    is_described_as_vectors = vocab is not None or member is not None
    if os.path.isfile(expand(path)) and not is_named_as_vectors and not is_described_as_vectors:
        with unpacked(path) as content:
            start = content.start
        if is_pickle(start):
            return _saved_vectors(path, is_glove=b"gensim_glove" in start[:_CLASS_NAME_BYTES])
    return load_vectors(path, vocab, member, limit, unicode_errors)


def open_counts(path: PathLike, vocab: PathLike | None = None) -> Counts:
    """Our counts or, with a vocabulary, Stanford's."""
    return Counts.load(expand(path)) if vocab is None else stanford.read_cooccurrence(path, vocab)


def _saved_vectors(path: PathLike, is_glove: bool) -> KeyedVectors:
    try:
        saved = Glove.load(expand(path)) if is_glove else _load_gensims(path)
        wv = getattr(saved, "wv", saved)
        check_vectors(wv)
    except (pickle.UnpicklingError, EOFError, AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a whole saved model with usable vectors: {error}") from error
    return wv


def _load_gensims(path: PathLike) -> SaveLoad:
    """If `path` is a link, the side files may be beside it or beside its target."""
    try:
        return SaveLoad.load(expand(path))
    except FileNotFoundError:
        return SaveLoad.load(str(real_path(path)))

"""The files that a command reads and writes. Making an output checks all that can be known before the work."""

import os
import pickle
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from gensim.models import KeyedVectors
from gensim.utils import SaveLoad

from .._runtime.files import PathLike, expand, real_path, replacing
from ..cooccurrence import Counts
from ..corpus.tokens import Token
from ..formats import stanford
from ..formats.names import FORMAT_BY_EXTENSION, extension_of, format_for
from ..formats.recognition import is_pickle
from ..formats.streams import check_not_zip, check_target, side_files, unpacked
from ..formats.vectors import check_keys, check_vectors, load_vectors, write_vectors
from ..model import Glove

_CLASS_NAME_BYTES = 128  # a pickle starts with the module and name of its class
_GROUP_ROWS = 2**16  # of Parquet, whose writer holds a whole group


def open_vectors(
    path: PathLike,
    vocab: PathLike | None = None,
    member: str | None = None,
    limit: int | None = None,
    unicode_errors: str = "strict",
) -> KeyedVectors:
    """The vectors of what `open_model` gives."""
    model = open_model(path, vocab, member, limit, unicode_errors)
    return model.wv if isinstance(model, Glove) else model


def open_model(
    path: PathLike, vocab: PathLike | None, member: str | None, limit: int | None, unicode_errors: str
) -> Glove | KeyedVectors:
    """A saved `Glove`; or the vectors of a model that Gensim saved, or of any file that `load_vectors` reads.

    A pickle can run code, so only a local file that is not named or described as vectors is opened as one.
    """
    is_named_as_vectors = extension_of(path) in (*FORMAT_BY_EXTENSION, ".zip")
    is_described_as_vectors = vocab is not None or member is not None
    if os.path.isfile(expand(path)) and not is_named_as_vectors and not is_described_as_vectors:
        with unpacked(path) as file:
            start = file.peek()
        if is_pickle(start):
            return _saved_model(path, is_glove=b"gensim_glove" in start[:_CLASS_NAME_BYTES])
    return load_vectors(path, vocab, member, limit, unicode_errors)


def open_counts(path: PathLike, vocab: PathLike | None, symmetric: bool) -> Counts:
    """Our counts or, with a vocabulary, Stanford's."""
    return Counts.load(expand(path)) if vocab is None else stanford.read_cooccurrence(path, vocab, symmetric)


def _saved_model(path: PathLike, is_glove: bool) -> Glove | KeyedVectors:
    try:
        saved = Glove.load(expand(path)) if is_glove else _load_gensims(path)
        wv = getattr(saved, "wv", saved)
        check_vectors(wv)
    except (pickle.UnpicklingError, EOFError, AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a whole saved model with usable vectors: {error}") from error
    return saved if is_glove else wv


def _load_gensims(path: PathLike) -> SaveLoad:
    """If `path` is a link, the side files may be beside it or beside its target."""
    try:
        return SaveLoad.load(expand(path))
    except FileNotFoundError:
        return SaveLoad.load(str(real_path(path)))


class ModelOutput:
    """A file for a model, in one of `names.FORMATS`; by default, the one that its name suggests.

    `vocab` is where Stanford's format puts the words, if they are to be written. `keep_counts` is for Gensim's.
    """

    def __init__(
        self, path: PathLike, format: str | None = None, vocab: PathLike | None = None, keep_counts: bool = False
    ) -> None:
        self.path, self.vocab, self.keep_counts = path, vocab, keep_counts
        self.format = format or format_for(path, default="gensim")
        if self.format == "stanford":
            stanford.check_targets(path, vocab)
        elif self.format == "glove" and extension_of(path) == ".bin":
            raise ValueError(f"cannot write {path}: GloVe text is not binary; end the name with .txt or .txt.gz")
        else:
            check_not_zip(path)
            check_target(path)

    def replaced_files(self) -> list[PathLike]:
        """All that writing may replace or remove."""
        if self.format == "gensim":
            return [self.path, *side_files(self.path)]
        return [self.path] if self.vocab is None else [self.path, self.vocab]

    def check_words(self, words: Sequence[Token]) -> None:
        """Raise ValueError for words that the format cannot hold."""
        if self.format not in ("gensim", "stanford"):
            check_keys(words, self.format)
        elif self.vocab is not None:
            stanford.check_words(words)

    def write(self, model: Glove) -> None:
        """Write the model, whose words have passed `check_words`."""
        if self.format == "gensim":
            model.save(expand(self.path), ignore=[] if self.keep_counts else ["cooccurrence", "pretrained"])
        elif self.format != "stanford":
            write_vectors(model.wv, self.path, self.format)
        elif self.vocab is None:
            stanford.write_parameters(model, self.path)
        else:
            stanford.save_model(model, self.path, self.vocab)


class CountsOutput:
    """A file for counts: ours or, with a `vocab`, Stanford's."""

    def __init__(self, path: PathLike, vocab: PathLike | None = None) -> None:
        self.path, self.vocab = path, vocab
        if vocab is None:
            check_target(path, can_compress=False)
        else:
            stanford.check_targets(path, vocab)

    def replaced_files(self) -> list[PathLike]:
        """All that writing may replace."""
        return [self.path] if self.vocab is None else [self.path, self.vocab]

    def write(self, counts: Counts) -> None:
        """Write the counts."""
        if self.vocab is None:
            counts.save(expand(self.path))
        else:
            stanford.save_counts(counts, self.path, self.vocab)


class RowsOutput:
    """A file for the vectors of texts."""

    def __init__(self, path: PathLike) -> None:
        self.path, self._extension = path, Path(path).suffix.lower()
        if self._extension not in (".npy", ".parquet"):
            raise ValueError(f"cannot write {path}: end its name with .npy or .parquet")
        check_target(path, can_compress=False)

    def write(self, rows: np.ndarray) -> None:
        """Write an array, or a table with one column."""
        from pyarrow import parquet

        with replacing(self.path) as draft, open(draft, "wb") as file:
            if self._extension == ".npy":
                np.save(file, rows)
            else:
                column = pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1])
                parquet.write_table(pa.table({"embedding": column}), file, _GROUP_ROWS, use_dictionary=False)

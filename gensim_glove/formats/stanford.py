"""`vocab.txt`, `cooccurrence.bin` and `vectors.bin`, so that either Stanford's programs or ours can do any stage."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import smart_open
from scipy.sparse import coo_matrix

from .._runtime.files import PathLike, replacing
from ..cooccurrence import Counts
from ..vocabulary import word_counts
from ..weights import BIAS

if TYPE_CHECKING:
    from ..model import Glove

RECORD = np.dtype([("row", "i4"), ("column", "i4"), ("count", "f8")])  # ids start at 1
_MAX_WORD_BYTES = 999
_ROWS_AT_ONCE = 2**12
_RECORDS_AT_ONCE = 2**22


def read_vocab(path: PathLike) -> dict[str, int]:
    """Words and their counts, in the file's order."""
    words: dict[str, int] = {}
    with smart_open.open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                word, count = line.rstrip().rsplit(b" ", 1)
                key, words_before = word.decode("utf-8-sig" if number == 1 else "utf-8"), len(words)
                words[key] = int(count)
            except ValueError:
                raise ValueError(f"{path}, line {number}: expected 'word count' in UTF-8, got {line[:60]!r}") from None
            if len(words) == words_before:
                raise ValueError(f"{path}, line {number}: {key!r} is listed twice, so ids are ambiguous")
    if not words:
        raise ValueError(f"{path} lists no words")
    return words


def check_words(words: Iterable[str]) -> None:
    """Raise ValueError for a word that Stanford's programs would misread."""
    for word in words:
        if not re.fullmatch(r"[^ \t\r\n\v\f\0\ufeff]+", word) or len(word.encode()) > _MAX_WORD_BYTES:
            raise ValueError(
                f"Stanford's programs cannot take the word {word[:60]!r}: they split at whitespace and stop at "
                f"{_MAX_WORD_BYTES} bytes; replace it in the corpus or drop it with trim_rule"
            )


def write_vocab(words: Mapping[str, int], path: PathLike) -> None:
    """Write words and their counts, such as `counts.words`."""
    check_words(words)
    if "<unk>" in words:
        warnings.warn("Stanford's glove writes no text for a vocabulary with <unk>; give it -binary 1", stacklevel=2)
    with replacing(path) as draft, smart_open.open(draft, "wb") as file:
        file.writelines(f"{word} {count}\n".encode() for word, count in words.items())


def read_cooccurrence(path: PathLike, vocab: PathLike) -> Counts:
    """The counts in a `cooccurrence.bin`, shuffled or not. Records of the same pair add up."""
    words, size = read_vocab(vocab), os.path.getsize(path)
    if not size or size % RECORD.itemsize:
        raise ValueError(f"{path} has {size} bytes, not whole {RECORD.itemsize}-byte records; it is empty or cut short")
    records = np.memmap(path, RECORD, "r")
    rows, columns = records["row"] - 1, records["column"] - 1
    if len(bad := np.flatnonzero((np.minimum(rows, columns) < 0) | (np.maximum(rows, columns) >= len(words)))):
        raise ValueError(
            f"{path}, record {bad[0] + 1}: ids {rows[bad[0]] + 1} and {columns[bad[0]] + 1} are not both among the "
            f"{len(words)} words of {vocab}; pass the vocabulary it was counted with"
        )
    matrix = coo_matrix((records["count"], (rows, columns)), shape=(len(words), len(words))).tocsr()
    return Counts.from_matrix(matrix, words, words.values())


def write_cooccurrence(counts: Counts, path: PathLike) -> None:
    """Write records sorted by both ids, as `cooccur` does. `write_vocab(counts.words, ...)` gives their ids."""
    _check_uncompressed(path)
    matrix = counts.matrix
    with replacing(path) as draft, open(draft, "wb") as file:
        for start in range(0, matrix.nnz, _RECORDS_AT_ONCE):
            cells = np.arange(start, min(start + _RECORDS_AT_ONCE, matrix.nnz))
            records = np.empty(len(cells), RECORD)
            records["row"] = np.searchsorted(matrix.indptr, cells, side="right")
            records["column"], records["count"] = matrix.indices[cells] + 1, matrix.data[cells]
            file.write(records.data)


def read_parameters(path: PathLike, words: int) -> np.ndarray:
    """Map a `vectors.bin` as (word or context, word, vector and then bias)."""
    width, extra = divmod(os.path.getsize(path), 2 * words * 8)
    if not extra and width >= 2:
        parameters = np.memmap(path, np.float64, "r", shape=(2, words, width))
        # Any other format of a fitting size shows as absurd magnitudes.
        sample = abs(parameters[:, :: words // _ROWS_AT_ONCE + 1])
        if ((sample < 1e6) & ((sample > 1e-50) | (sample == 0))).all():
            return parameters
    raise ValueError(
        f"{path} is not a whole Stanford vectors.bin for {words} words; check that the vocabulary is its own. "
        "For word2vec's binary format use KeyedVectors.load_word2vec_format(binary=True)"
    )


def write_parameters(model: "Glove", path: PathLike) -> None:
    """Write a model's vectors and biases as `vectors.bin`. Word plus context vector is the one in `model.wv`."""
    _check_uncompressed(path)
    shift = (model.wv.vectors - (model.word_vectors + model.context_vectors)) / 2  # nonzero after flattening
    with replacing(path) as draft, open(draft, "wb") as file:
        for vectors, biases in (model.word_vectors, model.word_biases), (model.context_vectors, model.context_biases):
            file.write(np.column_stack([vectors + shift, biases]).astype(np.float64).data)


def load_model(path: PathLike, vocab: PathLike, **settings: Any) -> "Glove":
    """A `Glove.paper` model with the vectors and biases of a `vectors.bin`, ready to train further."""
    from ..model import Glove

    words = read_vocab(vocab)
    parameters = read_parameters(path, len(words))
    model = Glove.paper(vector_size=parameters.shape[2] - 1, **settings | {"tied": False})
    model.set_vocabulary(words)
    assert model.weights is not None
    model.weights.vectors[:], model.weights.scalars[..., BIAS] = parameters[..., :-1], parameters[..., -1]
    model.weights.seeded = True
    model.weights.expose(model.wv, np.arange(len(words)))
    return model


def save_model(model: "Glove", path: PathLike, vocab: PathLike) -> None:
    """Write `vectors.bin` and `vocab.txt`, which `load_model` and `glove -load-init-param 1` read."""
    write_vocab(word_counts(model.wv), vocab)
    write_parameters(model, path)


def _check_uncompressed(path: PathLike) -> None:
    if str(path).endswith(tuple(smart_open.compression.get_supported_extensions())):
        raise ValueError(f"Stanford's binary files are not compressed; drop the last extension of {path}")

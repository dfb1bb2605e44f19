"""`vocab.txt`, `cooccurrence.bin` and `vectors.bin`, so that either Stanford's programs or ours can do any stage."""

import codecs
import io
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import smart_open
from scipy.sparse import coo_matrix, csr_matrix

from .._runtime.files import PathLike, replacing, replacing_together
from ..cooccurrence import Counts
from ..corpus.tokens import Token, spelled_out
from ..model import Glove
from ..settings import PAPER
from .loaded import LoadedVectors, decode_key
from .streams import check_distinct, check_not_zip, check_target, read_all, unpacked

__all__ = [
    "load_model",
    "read_cooccurrence",
    "read_vocab",
    "save_counts",
    "save_model",
    "write_cooccurrence",
    "write_parameters",
    "write_vocab",
]

RECORD = np.dtype([("row", "i4"), ("column", "i4"), ("count", "f8")])  # ids start at 1

_VOCAB_LINE = re.compile(rb"(?P<word>[^\t\r]*[^ \t\r])[ \t]+(?P<count>\d{1,15})\s*")
_WORD = re.compile(r"[^ \t\r\n\v\f\0\ufeff]+")
_MAX_WORD_BYTES = 999  # MAX_STRING_LENGTH in Stanford's source, less its NUL
_RECORDS_AT_ONCE = 2**22  # 64 MB
# Other formats of a fitting size show as float64 values outside these magnitudes.
_SMALLEST_PARAMETER, _LARGEST_PARAMETER = 1e-50, 1e6


def read_vocab(path: PathLike, unicode_errors: str = "strict") -> dict[str, int]:
    """Read a `vocab.txt` as each word's count, in the file's order.

    `unicode_errors` says what to do with a word that is not UTF-8, as for `bytes.decode`.

    Examples
    --------
    >>> write_vocab({"ice": 3, "steam": 2}, "vocab.txt")
    >>> read_vocab("vocab.txt")
    {'ice': 3, 'steam': 2}
    """
    words: dict[str, int] = {}
    with unpacked(path) as file:
        for number, line in enumerate(file, 1):
            if number == 1:
                line = line.removeprefix(codecs.BOM_UTF8)
            if not line.strip():
                continue
            entry = _VOCAB_LINE.fullmatch(line)
            if not entry:
                raise ValueError(f"line {number} should be a word and its count, got {line[:60]!r}")
            word = decode_key(entry["word"], unicode_errors)
            if word in words:
                raise ValueError(f"line {number} lists {word!r} again, so ids are ambiguous")
            words[word] = int(entry["count"])
        if not words:
            raise ValueError("it lists no words")
    return words


def write_vocab(words: Mapping[Token, int], path: PathLike) -> None:
    """Write word counts, such as `counts.words`, as a `vocab.txt`.

    Words with ASCII whitespace or over 999 bytes are refused, since Stanford's programs would misread them.
    """
    check_targets(vocab=path)
    with replacing(path) as draft:
        _write_words(words, draft)


def read_cooccurrence(path: PathLike, vocab: PathLike, symmetric: bool = True) -> Counts:
    """Read a `cooccurrence.bin`, shuffled or not, and the `vocab.txt` that it was counted with.

    The result is for `Glove.from_cooccurrence`. Records of the same pair add up. With a small vocabulary Stanford's
    `cooccur` doubles its first record, which is read as written.

    The file has no length or checksum, so a record without its mirror image is taken to show that it was cut short. For
    the output of `cooccur -symmetric 0`, pass `symmetric=False`.

    Examples
    --------
    >>> save_counts(Counts.from_matrix([[0, 2], [2, 1]], ["ice", "steam"]), "cooccurrence.bin", "vocab.txt")
    >>> read_cooccurrence("cooccurrence.bin", "vocab.txt").matrix.toarray().tolist()
    [[0.0, 2.0], [2.0, 1.0]]
    """
    words = read_vocab(vocab)
    with unpacked(path) as file:
        matrix = _matrix_in(file, len(words))
        counts = Counts.from_matrix(matrix, list(words), list(words.values()))
        if symmetric and not counts.symmetric and (matrix.astype(bool) != matrix.T.astype(bool)).nnz:
            raise ValueError(
                "it is cut short, since some records lack their mirror image; copy or count it again. If it holds "
                "one-sided counts, pass symmetric=False (--no-symmetric on the command line)"
            )
    return counts


def write_cooccurrence(counts: Counts, path: PathLike) -> None:
    """Write counts, such as `model.counts`, as a `cooccurrence.bin`, sorted by both ids as `cooccur` does.

    Examples
    --------
    >>> write_cooccurrence(Counts.from_matrix([[0, 2], [2, 1]], ["ice", "steam"]), "cooccurrence.bin")
    >>> np.fromfile("cooccurrence.bin", RECORD).tolist()
    [(1, 2, 2.0), (2, 1, 2.0), (2, 2, 1.0)]
    """
    check_targets(path)
    with replacing(path) as draft:
        _write_records(counts.matrix, draft)


def save_counts(counts: Counts, path: PathLike, vocab: PathLike) -> None:
    """Write `cooccurrence.bin` to `path` and `vocab.txt` to `vocab`: both, or after a failure neither."""
    check_targets(path, vocab)
    with replacing_together(path, vocab) as (records_draft, vocab_draft):
        _write_words(counts.words, vocab_draft)
        _write_records(counts.matrix, records_draft)


def load_model(path: PathLike, vocab: PathLike, **settings: Any) -> Glove:
    """Read a `vectors.bin` and its `vocab.txt` as a model that can train further.

    `settings` are as for `Glove.paper`, but the file decides `vector_size`. It has no AdaGrad sums, so they start
    afresh.

    Examples
    --------
    >>> from gensim.test.utils import common_texts
    >>> save_model(Glove.paper(common_texts, vector_size=4, min_count=1), "vectors.bin", "vocab.txt")
    >>> load_model("vectors.bin", "vocab.txt", x_max=10).context_vectors.shape
    (12, 4)
    """
    words = read_vocab(vocab)
    with unpacked(path) as file:
        parameters = _parameters_in(file, len(words))
        _check_magnitudes(parameters, len(words))
    size = parameters.shape[2] - 1
    if settings.setdefault("vector_size", size) != size:
        raise ValueError(f"vector_size is {settings['vector_size']}, but {path} has {size}; leave it out")
    return Glove.from_parameters(words, parameters[..., :-1], parameters[..., -1], **{**PAPER, **settings})


def save_model(model: Glove, path: PathLike, vocab: PathLike) -> None:
    """Write `vectors.bin` and `vocab.txt`, for `load_model` or `glove -load-init-param 1`: both, or neither.

    The file has the fitted vectors and biases, and no room for post-processing. To keep `wv`, use `save_vectors`.
    """
    check_targets(path, vocab)
    words = {word: int(model.wv.get_vecattr(word, "count")) for word in model.wv.index_to_key}
    with replacing_together(path, vocab) as (parameters_draft, vocab_draft):
        _write_words(words, vocab_draft)
        _write_sides(model, parameters_draft)


def write_parameters(model: Glove, path: PathLike) -> None:
    """Write `vectors.bin` alone.

    Examples
    --------
    >>> from gensim.test.utils import common_texts
    >>> write_parameters(Glove.paper(common_texts, vector_size=4, min_count=1), "vectors.bin")
    >>> np.fromfile("vectors.bin").reshape(2, 12, -1).shape  # word or context, word, vector and then bias
    (2, 12, 5)
    """
    check_targets(path)
    with replacing(path) as draft:
        _write_sides(model, draft)


def read_sums(file: io.BufferedReader, words: Sequence[str], rows: LoadedVectors) -> None:
    """Add to `rows` each word's vector plus its context vector, from a `vectors.bin`."""
    parameters = _parameters_in(file, len(words))
    for wanted in rows.block_sizes():
        if rows.seen == len(words):
            break
        block = slice(rows.seen, rows.seen + wanted)
        _check_magnitudes(parameters[:, block], len(words))
        rows.add(words[block], parameters[:, block, :-1].sum(axis=0))


def check_targets(binary: PathLike | None = None, vocab: PathLike | None = None) -> None:
    """Raise unless one of the binary files, a vocabulary, or both could be written to these paths."""
    if binary is not None:
        check_not_zip(binary)
        check_target(binary, can_compress=False)
    if vocab is not None:
        check_not_zip(vocab)
        check_target(vocab)
    check_distinct([path for path in (binary, vocab) if path is not None])


def check_words(words: Iterable[Token]) -> None:
    """Raise ValueError for a word that Stanford's programs would misread."""
    for word in spelled_out(words):
        if not _WORD.fullmatch(word) or len(word.encode()) > _MAX_WORD_BYTES:
            raise ValueError(
                f"Stanford's programs cannot take the word {word[:60]!r}: they split at whitespace and stop at "
                f"{_MAX_WORD_BYTES} bytes; replace it in the corpus or drop it with trim_rule"
            )


def _matrix_in(file: io.BufferedReader, words: int) -> csr_matrix:
    data = read_all(file)
    if not len(data) or len(data) % RECORD.itemsize:
        raise ValueError(
            f"its {len(data)} bytes are not whole {RECORD.itemsize}-byte records; it is empty or cut short"
        )
    records = data.view(RECORD)
    rows, columns, counts = records["row"], records["column"], records["count"]
    is_known = (np.minimum(rows, columns) >= 1) & (np.maximum(rows, columns) <= words)
    if not is_known.all():
        bad = is_known.argmin()
        raise ValueError(
            f"record {bad + 1} has the ids {rows[bad]} and {columns[bad]}, but the vocabulary has {words} words; "
            "pass the one that it was counted with"
        )
    is_count = (counts >= 0) & (counts <= np.finfo(np.float32).max)
    if not is_count.all():
        bad = is_count.argmin()
        raise ValueError(f"record {bad + 1} has the count {counts[bad]}, so the file is damaged")
    matrix = coo_matrix((counts, (rows - 1, columns - 1)), shape=(words, words)).tocsr()
    matrix.eliminate_zeros()
    return matrix


def _parameters_in(file: io.BufferedReader, words: int) -> np.ndarray:
    """A `vectors.bin` as an array indexed by word or context, by word, and by the vector and then the bias."""
    data = read_all(file)
    width, extra = divmod(len(data), 2 * words * np.dtype(np.float64).itemsize)
    if extra or width < 2:
        raise _not_parameters(words)
    return data.view(np.float64).reshape(2, words, width)


def _check_magnitudes(parameters: np.ndarray, words: int) -> None:
    for side in parameters:
        sizes = abs(side)
        is_tiny = (sizes > 0) & (sizes < _SMALLEST_PARAMETER)
        if is_tiny.any() or not (sizes < _LARGEST_PARAMETER).all():
            raise _not_parameters(words)


def _not_parameters(words: int) -> ValueError:
    return ValueError(
        f"it is not a whole Stanford vectors.bin for {words} words; check that the vocabulary is its own, "
        "and that training did not end in NaN"
    )


def _write_words(words: Mapping[Token, int], draft: Path) -> None:
    check_words(words)
    if "<unk>" in words:
        warnings.warn("Stanford's glove writes no text for a vocabulary with <unk>; give it -binary 1", stacklevel=3)
    with smart_open.open(draft, "wb") as file:
        file.writelines(f"{word} {count}\n".encode() for word, count in words.items())


def _write_records(matrix: csr_matrix, draft: Path) -> None:
    with open(draft, "wb") as file:
        for start in range(0, matrix.nnz, _RECORDS_AT_ONCE):
            cells = np.arange(start, min(start + _RECORDS_AT_ONCE, matrix.nnz))
            records = np.empty(len(cells), RECORD)
            records["row"] = np.searchsorted(matrix.indptr, cells, side="right")
            records["column"] = matrix.indices[cells] + 1
            records["count"] = matrix.data[cells]
            file.write(records.data)


def _write_sides(model: Glove, draft: Path) -> None:
    sides = (model.word_vectors, model.word_biases), (model.context_vectors, model.context_biases)
    with open(draft, "wb") as file:
        for vectors, biases in sides:
            file.write(np.column_stack([vectors, biases]).astype(np.float64, order="C").data)

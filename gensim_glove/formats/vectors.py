"""`load_vectors` and `save_vectors`."""

import codecs
import io
import numbers
import re
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import smart_open
from gensim.models import KeyedVectors

from .._runtime.files import PathLike, replacing
from ..corpus.tokens import Token, spelled_out
from ..integer_keys import guarding_integers, with_string_keys
from . import stanford, vector_text
from .binary import read_binary
from .loaded import LoadedVectors
from .names import format_for
from .recognition import VectorFormat, explain_unknown, recognise
from .streams import check_not_zip, check_target, unpacked

_START_BYTES = 2**16  # that tell the format: several lines of the longest vectors in use
_INTEGER = re.compile(r"0|-?[1-9][0-9]*")  # as `str` writes one, so that "007" stays apart from 7


def load_vectors(
    path: PathLike,
    vocab: PathLike | None = None,
    member: str | None = None,
    limit: int | None = None,
    unicode_errors: str = "strict",
    integer_keys: bool = False,
) -> KeyedVectors:
    """Read vectors, in whichever format the file's content shows. Nothing is ever unpickled.

    In text:

    - A header is optional. It must match the number of rows, or be one short, as Stanford's is. The `0 1 2 ...` that
      pandas writes is skipped, and so are blank lines, a byte-order mark and the CR of CRLF.
    - A key is what comes before a line's first tab or, without one, before the values. Leading and inner spaces,
      no-break spaces, U+0085, quotes and digits are kept. Without a tab after it, a key that ends in a space and a
      decimal number looks like one value too many.
    - Stanford's `<unk>` is an ordinary key. Its `-model 0` gives word plus context vectors if there is a header, and
      otherwise vectors of 2d + 2 values.
    - Too few or too many values, NaN, a cut file and lines ended by CR alone are errors, with the line's or the
      vector's number. So are keys that all seem to hold a value, as in `river,0.1 0.2`, or are all indented or quoted,
      unless a header says that they are meant.
    - Plain text with no header has nothing that gives its length, so a cut between lines shows only if `vocab` is
      given. A cut inside the last number shows if the numbers have a fixed count of digits, as Stanford's and ours do.

    Parameters
    ----------
    path : path or URL
        GloVe or word2vec text with spaces or tabs, word2vec's binary format, or Stanford's `vectors.bin`: each
        plain, or with a name that ends in `.gz`, `.bz2`, `.xz`, `.zst` or `.zip`.
    vocab : path or URL, optional
        Stanford's `vocab.txt`. `vectors.bin` needs it; for other formats it supplies word counts.
    member : str, optional
        The file to read from a zip that has several.
    limit : int, optional
        Read only so many vectors.
    unicode_errors : str, default "strict"
        What to do with a key that is not UTF-8, as for `bytes.decode`: "replace" and "ignore" read on.
    integer_keys : bool, default False
        Turn keys such as "17" into integers. These formats write both alike.

    Returns
    -------
    KeyedVectors
        Finite float32 vectors, in the file's order. Of a repeated key the first is kept, with a warning.

    Examples
    --------
    >>> from gensim.test.utils import datapath
    >>> wv = load_vectors(datapath("test_glove.txt"), limit=10)
    >>> wv.index_to_key[0], wv.vectors.shape
    ('the', (10, 50))
    """
    if limit is not None and (not isinstance(limit, numbers.Integral) or limit < 1):
        raise ValueError(f"limit must be a positive integer or None, got {limit!r}")
    try:
        codecs.lookup_error(unicode_errors)
    except LookupError:
        raise ValueError(f"unicode_errors must be 'strict', 'replace' or 'ignore', got {unicode_errors!r}") from None

    counts = None if vocab is None else stanford.read_vocab(vocab, unicode_errors)
    rows = LoadedVectors(None if limit is None else int(limit))
    with unpacked(path, member) as file:
        _read(file, counts, rows, unicode_errors)
        _check_complete(rows, counts)
    if rows.repeated:
        warnings.warn(f"kept the first vector of {len(rows.repeated)} repeated keys: {rows.repeated[:5]}", stacklevel=2)
    wv = _keyed_vectors(rows, counts)
    if integer_keys:
        wv.index_to_key = [int(key) if _INTEGER.fullmatch(key) else key for key in wv.index_to_key]
        wv.key_to_index = {key: row for row, key in enumerate(wv.index_to_key)}
    return guarding_integers(wv)


def save_vectors(wv: KeyedVectors, path: PathLike) -> None:
    """Write word2vec's text to a `.vec`, its binary format to a `.bin`, and otherwise GloVe text, which has no header.

    Values read back bit for bit. Keys that would not are refused, as is a vocabulary with both 5 and "5", and a name
    that stands for another format, such as `.npy`.

    Parameters
    ----------
    wv : KeyedVectors
        Any vectors, such as `model.wv`. Integer keys read back as such with `integer_keys=True`.
    path : path
        Compressed if it ends in `.gz`, `.bz2`, `.xz` or `.zst`.

    Examples
    --------
    >>> from gensim.test.utils import datapath
    >>> wv = load_vectors(datapath("test_glove.txt"))
    >>> save_vectors(wv, "vectors.txt.gz")
    >>> bool((load_vectors("vectors.txt.gz").vectors == wv.vectors).all())
    True
    """
    if (format := format_for(path, default="glove")) == "gensim":
        raise ValueError(f"cannot write {path}: that name is a pickle's; call wv.save, or end it with .txt or .vec")
    write_vectors(wv, path, format)


def write_vectors(wv: KeyedVectors, path: PathLike, format: str) -> None:
    """As "glove", "word2vec" or "word2vec-binary"."""
    check_not_zip(path)
    check_target(path)
    check_vectors(wv)
    check_keys(wv.index_to_key, format)
    with replacing(path) as draft:
        if format == "glove":
            with smart_open.open(draft, "wb") as file:
                file.writelines(vector_text.format_lines(wv.index_to_key, wv.vectors))
        else:
            with_string_keys(wv).save_word2vec_format(str(draft), binary=format == "word2vec-binary")


def check_keys(keys: Sequence[Token], format: str) -> None:
    """Raise ValueError for a key that would not read back."""
    if format == "glove":
        return vector_text.check_keys(keys)
    for key in spelled_out(keys):
        if re.search(r"[ \t\n\0]", key):
            raise ValueError(f"word2vec's formats cannot hold the key {key!r}; use Gensim's format")


def check_vectors(wv: KeyedVectors) -> None:
    """Raise unless `wv` has one vector for each key, and values that float32 holds."""
    if not isinstance(wv, KeyedVectors):
        raise TypeError(f"expected KeyedVectors, such as model.wv; got {type(wv).__name__}")
    if not wv.vectors.size:
        raise ValueError("there are no vectors")
    if wv.vectors.shape != (len(wv.index_to_key), wv.vector_size):
        raise ValueError(f"{len(wv)} keys of size {wv.vector_size} do not go with vectors of shape {wv.vectors.shape}")
    largest = np.finfo(np.float32).max
    if not -largest <= wv.vectors.min() <= wv.vectors.max() <= largest:
        raise ValueError("some of the vectors' values are NaN or infinite")


def _read(file: io.BufferedReader, counts: Mapping[str, int] | None, rows: LoadedVectors, unicode_errors: str) -> None:
    match recognise(start := file.peek()[:_START_BYTES]):
        case VectorFormat.TEXT:
            vector_text.read_text(file, rows, unicode_errors)
        case VectorFormat.WORD2VEC_BINARY:
            read_binary(file, rows, unicode_errors)
        case _ if counts is not None:
            stanford.read_sums(file, list(counts), rows)
        case _:
            raise ValueError(explain_unknown(start))


def _check_complete(rows: LoadedVectors, counts: Mapping[str, int] | None) -> None:
    found = len(rows.key_to_index)
    if not found:
        raise ValueError("it has no vectors")
    if counts is None or rows.is_full or found >= len(counts):
        return
    if list(rows.key_to_index) == list(counts)[:found]:
        raise ValueError(
            f"it stops after {found} of the vocabulary's {len(counts)} words; if meant, pass limit={found}"
        )


def _keyed_vectors(rows: LoadedVectors, counts: Mapping[str, int] | None) -> KeyedVectors:
    wv = KeyedVectors(rows.vectors.shape[1])
    wv.vectors = rows.vectors
    wv.key_to_index = rows.key_to_index
    wv.index_to_key = list(rows.key_to_index)
    if counts is None:
        # Falling numbers keep the order through save_word2vec_format, as in Gensim's loader.
        wv.expandos["count"] = np.arange(len(wv), 0, -1, dtype=np.int64)
    else:
        wv.expandos["count"] = np.array([counts.get(key, 0) for key in wv.index_to_key], np.int64)
    return wv

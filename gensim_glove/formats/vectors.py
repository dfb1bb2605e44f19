"""Vectors as GloVe text: on each line a key and its values, separated by single spaces.

Only a newline ends a line and only the ASCII space ends a field. The last fields are the values, and whatever
comes before them is the key, untouched.
"""

import codecs
import contextlib
import itertools
import re
import statistics
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
import pyarrow
import pyarrow.compute
import smart_open
from gensim.models import KeyedVectors

from .._runtime.files import PathLike, replacing
from . import stanford

_BLOCK_LINES = 4096
_Line = tuple[int, bytes]  # its number, and its text with the line ending


def load_vectors(
    path: PathLike, vocab: PathLike | None = None, member: str | None = None, limit: int | None = None
) -> KeyedVectors:
    """Read GloVe vectors.

    Parameters
    ----------
    path : path or URL
        Text with or without a header, plain, compressed or in a zip; or Stanford's `vectors.bin`.
    vocab : path, optional
        Stanford's `vocab.txt`. `vectors.bin` needs it; for text it supplies word counts.
    member : str, optional
        The file to read from a zip that has several.
    limit : int, optional
        Read only so many vectors.

    Of a repeated key the first vector is kept, with a warning.
    """
    if limit is not None and (not isinstance(limit, int | np.integer) or limit < 1):
        raise ValueError(f"limit must be a positive integer or None, got {limit!r}")
    counts = None if vocab is None else stanford.read_vocab(vocab)
    if not str(path).endswith(".bin"):
        try:
            with _open(path, member) as file:
                rows, vectors = _read_text(file, limit)
        except (ValueError, EOFError, zipfile.BadZipFile) as error:
            raise ValueError(f"{path}: {error}") from None
    elif counts is None:
        raise ValueError(
            f"{path} has no words in it: pass Stanford's vocab.txt as vocab=. "
            "For word2vec's binary format use KeyedVectors.load_word2vec_format(binary=True)"
        )
    else:
        words, contexts = stanford.read_parameters(path, len(counts))[:, :limit, :-1]
        vectors = np.add(words, contexts, out=np.empty(words.shape, np.float32))
        rows = dict(zip(counts, range(len(vectors)), strict=False))
    wv = KeyedVectors(vectors.shape[1])
    wv.vectors, wv.index_to_key, wv.key_to_index = vectors, list(rows), rows
    # Without counts, falling numbers keep the order through save_word2vec_format, as Gensim's loader has it.
    ranks = np.arange(len(rows), 0, -1) if counts is None else [counts.get(key, 0) for key in rows]
    wv.expandos["count"] = np.array(ranks, np.int64)
    return wv


def save_vectors(wv: KeyedVectors, path: PathLike) -> None:
    """Write GloVe text without a header, compressed if the extension says so. It reads back bit for bit."""
    if str(path).endswith((".bin", ".zip")):
        raise ValueError(f"{path} would not be read as text; end the name with .txt or .txt.gz")
    if not len(wv) or not np.isfinite(wv.vectors).all():
        raise ValueError("there are no vectors, or some are NaN or infinite")
    for key in wv.index_to_key:
        if not isinstance(key, str) or "\n" in key or key.startswith("\ufeff") or _may_end_in_value(key.encode(), []):
            raise ValueError(f"GloVe text cannot hold the key {key!r} unambiguously; use KeyedVectors.save")
    values = " %#.9g" * wv.vector_size + "\n"
    with replacing(path) as draft:
        with smart_open.open(draft, "wb") as file:
            for key, vector in zip(wv.index_to_key, wv.vectors, strict=True):
                file.write((key + values % tuple(vector.tolist())).encode())
        if load_vectors(draft, limit=1).index_to_key != wv.index_to_key[:1]:
            raise ValueError("most keys end in a number, which would be read as a value; use KeyedVectors.save")


@contextlib.contextmanager
def _open(path: PathLike, member: str | None) -> Iterator[IO[bytes]]:
    with smart_open.open(path, "rb") as file:
        if not str(path).lower().endswith(".zip"):
            if member is not None:
                raise ValueError("member= is for zip files")
            yield file
            return
        with zipfile.ZipFile(file) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX/" not in name]
            member = names[0] if member is None and len(names) == 1 else member
            if member not in names:
                raise ValueError(f"choose a file in this zip with member=: {', '.join(names)}")
            with archive.open(member) as inner:
                yield inner


def _read_text(file: Iterable[bytes], limit: int | None) -> tuple[dict[str, int], np.ndarray]:
    lines = _numbered(file)
    start = list(itertools.islice(lines, 100))
    if not start:
        raise ValueError("the file is empty")
    if len(start) == 1 and re.search(rb"\d ?\r\S", start[0][1]):
        raise ValueError("line 1 has carriage returns in place of newlines; save the file with LF or CRLF endings")
    fields = start[0][1].split()
    like_header = len(fields) == 2 and all(map(bytes.isdigit, fields))
    # Part of a key may look like a number, so no single line tells the width.
    width = statistics.mode([_trailing_numbers(line) for _, line in start[like_header:]] or [0])
    declared, size = None, width
    if like_header and (width != 1 or fields[1] == b"1"):
        declared, size = map(int, fields)
        width = width if width == 2 * size + 2 else size  # Stanford's -model 0 has w, b, c and b~
    if not width:
        raise ValueError(f"line {start[0][0]} is not a key and numbers with spaces between: {start[0][1][:60]!r}")

    rows: dict[str, int] = {}
    vectors, repeated, last = np.empty((0, size), np.float32), [], 0
    lines = itertools.chain(start[declared is not None :], lines)
    while block := list(itertools.islice(lines, min(_BLOCK_LINES, limit - len(rows)) if limit else _BLOCK_LINES)):
        keys, values = _parse(block, width)
        fresh = []
        for n, key in enumerate(keys):
            if key in rows:
                repeated.append(key)
            else:
                rows[key] = len(rows)
                fresh.append(n)
        vectors.resize((len(rows), size), refcheck=False)  # grows in place, so there is never a second copy
        vectors[len(rows) - len(fresh) :] = (values if size == width else values[:, :size] + values[:, -size - 1 : -1])[
            fresh
        ]
        last = block[-1][0]
    found = len(rows) + len(repeated)
    if declared is not None and len(rows) != limit and found - declared not in (0, 1):  # Stanford omits <unk>
        raise ValueError(f"the header promises {declared} vectors, but the file ends at line {last} with {found}")
    if repeated:
        warnings.warn(f"kept the first vector of {len(repeated)} repeated keys: {repeated[:5]}", stacklevel=3)
    return rows, vectors


def _numbered(file: Iterable[bytes]) -> Iterator[_Line]:
    number = 0
    try:
        for number, line in enumerate(file, 1):
            if number == 1:
                line = line.removeprefix(codecs.BOM_UTF8)
            if line and not line.isspace():
                yield number, line
    except EOFError:
        raise ValueError(f"the compressed data is cut short after line {number}") from None


def _parse(block: list[_Line], width: int) -> tuple[list[str], np.ndarray]:
    """Keys and values. Most blocks have no space in any key, and need no more than a split at the first one."""
    _check_ending(block[-1])
    with contextlib.suppress(ValueError):
        keys, _, values = zip(*(line.rstrip().partition(b" ") for _, line in block), strict=True)
        fields = pyarrow.compute.split_pattern(pyarrow.array(values), " ").cast(pyarrow.list_(pyarrow.float32(), width))
        vectors = fields.flatten().to_numpy().reshape(len(block), width)
        if np.isfinite(vectors).all():
            return [key.decode() for key in keys], vectors
    rows = [_parse_line(number, line, width) for number, line in block]
    return [key for key, _ in rows], np.array([vector for _, vector in rows])


def _parse_line(number: int, line: bytes, width: int) -> tuple[str, np.ndarray]:
    key, *values = line.rstrip().rsplit(b" ", width)
    try:
        if len(values) < width or _may_end_in_value(key, values):
            raise ValueError(f"it has {_trailing_numbers(line)}")
        with np.errstate(over="ignore"):
            vector = np.array(list(map(float, values)), np.float32)
        if not np.isfinite(vector).all():
            raise ValueError("one is NaN or infinite")
        return key.decode(), vector
    except ValueError as error:
        raise ValueError(f"line {number} should be a UTF-8 key and {width} numbers, but: {error}") from None


def _check_ending(last: _Line) -> None:
    """A file without a final newline may have been cut inside a number. Fixed decimals give that away."""
    number, line = last
    if not line.endswith(b"\n"):
        decimals = [len(value.partition(b".")[2]) for value in line.split()[1:]]
        if len(decimals) > 3 and len(set(decimals[:-1])) == 1 and decimals[-1] < decimals[0]:
            raise ValueError(f"line {number} is cut short inside its last number")


def _may_end_in_value(key: bytes, values: list[bytes]) -> bool:
    """Whether `key` is likelier a key and a surplus value. "route 66" is not, unless other values are whole too."""
    _, space, last = key.rpartition(b" ")
    if last.isdigit():
        return bool(space) and any(value.lstrip(b"-").isdigit() for value in values)
    return bool(space) and _is_number(last) and not last.isalpha()


def _trailing_numbers(line: bytes) -> int:
    return len(list(itertools.takewhile(_is_number, reversed(line.rstrip().split(b" ")[1:]))))


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True

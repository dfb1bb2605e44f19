"""Text files -> chunks. A line is a document, and whitespace separates tokens as it does for `str.split`."""

import lzma
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import smart_open

from .._runtime.files import PathLike, expand, is_draft_folder, is_url
from .._runtime.resources import Resources
from .chunk import LINE_END, SPACE, Chunk, byte_kinds, tokenize

#: A path, a URL or a folder, or a list of those.
CorpusFile = PathLike | Sequence[PathLike | int]

STANDARD_INPUT = 0  # its file descriptor
BLOCK_CHARACTERS = 2**23
MAX_TOKEN_CHARACTERS = 10**6

# U+FEFF is the byte-order mark, which joining files leaves at the start of any line.
_WIDE_SPACES = [character for character in map(chr, range(128, 0x3001)) if character.isspace()] + ["\ufeff"]
_NEWLINE = ord("\n")
_KINDS = byte_kinds({byte: SPACE for byte in range(128) if chr(byte).isspace()} | {_NEWLINE: LINE_END})

# How files begin that are not text in any encoding.
_NOT_TEXT = {
    b"PAR1": "a Parquet file; read its text column, and pass that as token lists",
    b"ARROW1": "an Arrow file; read its text column, and pass that as token lists",
    b"SQLite format": "a database; read its text column, and pass that as token lists",
    b"PK\x03\x04": "a zip archive or an Office file; extract the text from it first",
    b"%PDF-": "a PDF file; extract the text from it first",
    b"\x1f\x8b": "compressed with gzip; end its name with .gz",
    b"BZh91AY": "compressed with bzip2; end its name with .bz2",
    b"\xfd7zXZ": "compressed with xz; end its name with .xz",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard; decompress it first",
}


def list_files(corpus_file: CorpusFile) -> list[str | int]:
    """The files meant by a path, a URL, a folder, or a list of those and STANDARD_INPUT."""
    files: list[str | int] = []
    for source in corpus_file if isinstance(corpus_file, list | tuple) else [corpus_file]:
        if type(source) is int and source == STANDARD_INPUT:
            files.append(source)
        elif not isinstance(source, str | os.PathLike):
            raise TypeError(f"corpus_file must be a path, got {type(source).__name__}; pass token lists as sentences")
        elif is_url(source):
            files.append(os.fspath(source))
        elif (path := Path(expand(source))).is_dir():
            files += _files_below(path, visited=set())
        elif path.exists():
            files.append(str(path))
        else:
            raise FileNotFoundError(f"the corpus file {source} does not exist")
    return files


def _files_below(folder: Path, visited: set[Path]) -> Iterator[str]:
    """All that is not hidden, in name order. Links are followed, but nothing is visited twice."""
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or is_draft_folder(path):
            continue
        if not path.exists():
            raise FileNotFoundError(f"{path} is a link that leads nowhere; mend or remove it")
        if path.resolve() in visited:
            continue
        if path.is_dir():
            yield from _files_below(path, visited)
        elif path.is_file():
            visited.add(path.resolve())
            yield str(path)


def read_files(files: Iterable[str | int], encoding: str, resources: Resources) -> Iterator[Chunk]:
    """Decode on this thread and tokenise on the others."""
    blocks = (block for file in files for block in read_blocks(file, encoding))
    return resources.map(lambda block: tokenize(block, _KINDS), blocks)


def read_blocks(source: str | int, encoding: str) -> Iterator[bytes]:
    """Cut a file before a token into blocks of UTF-8, the last of which ends a line."""
    name, line, rest = "standard input" if source == STANDARD_INPUT else str(source), 1, ""
    for decoded in _decode(source, name, encoding):
        text = rest + decoded
        if not text.isascii():
            for space in _WIDE_SPACES:
                text = text.replace(space, " ")
        cut = _start_of_last_token(text, name)
        if len(text) < BLOCK_CHARACTERS:  # the file has ended: spare small files a second block
            rest = text
            break
        block, rest = _encode(text[:cut], name, line, encoding), text[cut:]
        line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == _NEWLINE))
        yield block
    yield _encode(rest + "\n", name, line, encoding)


def _decode(source: str | int, name: str, encoding: str) -> Iterator[str]:
    """Bytes that `encoding` lacks arrive as lone surrogates, so that `_encode` can tell their place."""
    with smart_open.open(source, encoding=encoding, errors="surrogateescape") as file:
        try:
            while text := file.read(BLOCK_CHARACTERS):
                yield text
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise ValueError(f"{name} is cut short or damaged ({error}); replace it with a whole copy") from None
        except UnicodeError as error:
            raise ValueError(f"{name} is cut short or is not {encoding} text ({error})") from None


def _start_of_last_token(text: str, name: str) -> int:
    end = len(text.rstrip())
    tokens = text[max(end - MAX_TOKEN_CHARACTERS, 0) : end].rsplit(None, 1)
    length = len(tokens[-1]) if tokens else 0
    if length == MAX_TOKEN_CHARACTERS:
        raise ValueError(f"{name} has {length:,} characters without a space; split its text into words")
    return end - length


def _encode(text: str, name: str, first_line: int, encoding: str) -> bytes:
    try:
        if "\0" not in text:
            return text.encode()
        bad = text.index("\0")
    except UnicodeEncodeError as error:
        bad = error.start

    start = text[:20].encode("utf-8", "surrogateescape")
    for magic, what in _NOT_TEXT.items():
        if first_line == 1 and start.startswith(magic):
            raise ValueError(f"{name} is not text but {what}")
    line = first_line + text.count("\n", 0, bad)
    where = f"{name}, line {line}"
    if text[bad] != "\0":
        raise ValueError(
            f"{where}: byte 0x{ord(text[bad]) & 0xFF:02x} is not {encoding} text; "
            "name the file's encoding, as in encoding='cp1252' (--encoding on the command line)"
        )
    if line == 1 and bad < 100:
        raise ValueError(
            f"{where}: {encoding} text has no NUL bytes; if the file is text at all, name its encoding, "
            "as in encoding='utf-16' or 'utf-16-le' (--encoding on the command line)"
        )
    raise ValueError(f"{where}: found a NUL byte, so the file is damaged or is not text; remove its NUL bytes")

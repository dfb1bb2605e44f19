"""Text files -> chunks. A line is a document, and whitespace separates tokens as it does for `str.split`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import smart_open

from .._runtime.resources import Resources
from .chunk import LINE_END, SPACE, Chunk, byte_kinds, tokenize

STANDARD_INPUT = 0  # its file descriptor
BLOCK_CHARACTERS = 2**23
MAX_TOKEN_CHARACTERS = 10**6

# U+FEFF is the byte-order mark, which joining files leaves at the start of any line.
_WIDE_SPACES = [character for character in map(chr, range(128, 0x3001)) if character.isspace()] + ["\ufeff"]
_NEWLINE = ord("\n")
_KINDS = byte_kinds({byte: SPACE for byte in range(128) if chr(byte).isspace()} | {_NEWLINE: LINE_END})


def list_files(corpus_file: Any) -> list[Any]:
    """The files meant by a path, a URL, a folder, STANDARD_INPUT, or a list of those."""
    files: list[Any] = []
    for source in corpus_file if isinstance(corpus_file, list | tuple) else [corpus_file]:
        if (type(source) is int and source == STANDARD_INPUT) or (isinstance(source, str) and "://" in source):
            files.append(source)
        elif not isinstance(source, str | os.PathLike):
            raise TypeError(f"corpus_file must be a path, got {type(source).__name__}; pass token lists as sentences")
        elif (path := Path(source).expanduser()).is_dir():
            inside = sorted(file for file in path.rglob("*") if file.is_file())
            files += [str(f) for f in inside if not any(part.startswith(".") for part in f.relative_to(path).parts)]
        elif path.exists():
            files.append(str(path))
        else:
            raise FileNotFoundError(f"the corpus file {source} does not exist")
    return files


def read_files(files: Iterable[Any], encoding: str, resources: Resources) -> Iterator[Chunk]:
    """Decode on this thread and tokenise on the others."""
    return resources.map(
        lambda block: tokenize(block, _KINDS), (block for file in files for block in read_blocks(file, encoding))
    )


def read_blocks(source: Any, encoding: str) -> Iterator[bytes]:
    """Cut a file before a token into blocks of UTF-8, the last of which ends a line."""
    name, line, rest = "standard input" if source == STANDARD_INPUT else source, 1, ""
    try:
        with smart_open.open(source, encoding=encoding, errors="surrogateescape") as file:
            while text := file.read(BLOCK_CHARACTERS):
                text = rest + text
                if not text.isascii():
                    for space in _WIDE_SPACES:
                        text = text.replace(space, " ")
                end = len(text.rstrip())
                last = "".join(text[max(end - MAX_TOKEN_CHARACTERS, 0) : end].rsplit(None, 1)[-1:])
                if len(last) == MAX_TOKEN_CHARACTERS:
                    raise ValueError(f"{name} has {len(last):,} characters without a space; split its text into words")
                text, rest = text[: end - len(last)], text[end - len(last) :]
                block = _encode(text, name, line, encoding)
                line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == _NEWLINE))
                if len(text) + len(rest) < BLOCK_CHARACTERS:  # the file has ended: spare small files a second block
                    yield block + _encode(rest + "\n", name, line, encoding)
                    return
                yield block
    except (EOFError, UnicodeError) as error:
        raise ValueError(f"{name} is cut short, damaged or not {encoding}, after line {line} ({error})") from None
    yield _encode(rest + "\n", name, line, encoding)


def _encode(text: str, name: str, first_line: int, encoding: str) -> bytes:
    """Undecodable bytes arrive as lone surrogates, which tell the place. UTF-16 read as UTF-8 has NULs."""
    bad = text.find("\0")
    try:
        block = text.encode()
    except UnicodeEncodeError as error:
        bad = bad if 0 <= bad < error.start else error.start
    if bad >= 0:
        line = first_line + text.count("\n", 0, bad)
        raise ValueError(
            f"{name}, line {line}: byte 0x{ord(text[bad]) & 0xFF:02x} is not {encoding} text; "
            "name the file's encoding, as in encoding='cp1252' or 'utf-16' (--encoding on the command line)"
        )
    return block

"""Text files -> chunks. A line is a document, and whitespace separates tokens as it does for `str.split`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import smart_open

from ..compiling import compiled
from ..resources import Resources
from .chunk import END, Chunk

STANDARD_INPUT = 0  # its file descriptor
BLOCK_CHARACTERS = 2**22
MAX_TOKEN_CHARACTERS = 10**6

# U+FEFF is the byte-order mark, which joining files leaves at the start of any line.
_WIDE_SPACES = [character for character in map(chr, range(128, 0x3001)) if character.isspace()] + ["\ufeff"]
_IS_SPACE = np.array([byte < 128 and chr(byte).isspace() for byte in range(256)])
_NEWLINE = ord("\n")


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
    return resources.map(_tokenize, (block for file in files for block in read_blocks(file, encoding)))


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


def _tokenize(block: bytes) -> Chunk:
    size = len(block)
    slots = np.zeros(1 << size.bit_length(), np.int32)
    ids, starts, spellings = np.empty(size, np.int32), np.zeros(size + 1, np.int32), np.empty(size, np.uint8)
    tokens, used = _number_tokens(np.frombuffer(block, np.uint8), slots, ids, starts, spellings)
    return Chunk.of(spellings[:used].tobytes().decode().split("\n")[:-1], ids[:tokens].copy())


@compiled
def _number_tokens(
    text: np.ndarray, slots: np.ndarray, ids: np.ndarray, starts: np.ndarray, spellings: np.ndarray
) -> tuple[int, int]:
    """Give each distinct token of `text`, which ends in whitespace, the next number.

    `slots` is a hash table of numbers plus one; word n is `spellings[starts[n]:starts[n + 1]]` with a newline.
    """
    one = np.uint64(1)
    mask = np.uint64(len(slots) - 1)
    tokens = words = 0
    at = np.uint64(0)
    while at < np.uint64(len(text)):
        if _IS_SPACE[text[at]]:
            if text[at] == _NEWLINE and tokens and ids[tokens - 1] != END:
                ids[tokens] = END
                tokens += 1
            at += one
            continue
        begin = at
        digest = np.uint64(0)
        while not _IS_SPACE[text[at]]:
            digest = (digest + text[at]) * np.uint64(0x9E3779B97F4A7C15)
            at += one
        length = at - begin
        slot = (digest >> np.uint64(36)) & mask
        while slots[slot]:
            known = np.uint64(starts[slots[slot] - 1])
            if np.uint64(starts[slots[slot]]) == known + length + one:
                difference = 0
                for offset in range(length):
                    difference |= spellings[known + offset] ^ text[begin + offset]
                if not difference:
                    break
            slot = (slot + one) & mask
        if not slots[slot]:
            free = np.uint64(starts[words])
            for offset in range(length):
                spellings[free + offset] = text[begin + offset]
            spellings[free + length] = _NEWLINE
            words += 1
            starts[words] = free + length + one
            slots[slot] = words
        ids[tokens] = slots[slot] - 1
        tokens += 1
    return tokens, starts[words]

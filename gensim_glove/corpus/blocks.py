"""A file in any encoding -> blocks of UTF-8.

One thread cuts a stream for all the others, so a block is checked only by the thread that uses it.
"""

import codecs
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import smart_open

from .._runtime.compiling import compiled
from .sources import STANDARD_INPUT, Part

BLOCK_BYTES = 2**22  # a task for a thread; smaller ones cost more in merging their word lists
MAX_TOKEN_CHARACTERS = 10**6  # beyond this, the text was never split into words
MAX_ROW_BYTES = 2**27  # of a row of a table, or of a line that must be read whole

_ITEM_BYTES = 64  # about what an item of a batch costs beyond its content

LF, CR = b"\n\r"
BOM = "\ufeff"  # joining files leaves one at the start of any line

_LAST_LETTER = re.compile(r"[^\W\d][\W\d]*+\Z")

# How files begin that are not text in any encoding.
_NOT_TEXT = {
    b"ARROW1": "an Arrow file; save it as Parquet, or open it and pass the table with column=",
    b"SQLite format": "a database; pass the rows of a query with column=",
    b"PK\x03\x04": "a zip archive or an Office file; extract the text from it first",
    b"%PDF-": "a PDF file; extract the text from it first",
    b"\x1f\x8b": "compressed with gzip; end its name with .gz",
    b"BZh91AY": "compressed with bzip2; end its name with .bz2",
    b"\xfd7zXZ": "compressed with xz; end its name with .xz",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard; end its name with .zst",
}


class Block(NamedTuple):
    """Bytes that should be UTF-8, and where they come from."""

    text: bytes | memoryview
    part: Part
    encoding: str  # of the file
    first_line: int = 1

    @property
    def array(self) -> np.ndarray:
        """The bytes."""
        return np.frombuffer(self.text, np.uint8)

    def checked(self) -> np.ndarray:
        """The bytes as an array. ValueError, naming the line, if they are not text."""
        text = self.array
        buffers = [None, pa.py_buffer(np.array([0, len(text)], np.int64)), pa.py_buffer(text)]
        try:
            pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)  # unlike decode, frees the GIL
        except pa.ArrowInvalid:
            raise self._not_text() from None
        if not text.min(initial=1):
            raise self._not_text()
        return text

    def place(self, offset: int) -> str:
        """The file and the line of a byte, for messages."""
        before = read_stretches(Part(self.part.source, 0, self.part.start), self.encoding) if self.part.start else ()
        line = sum(map(count_lines, before)) + self.first_line + count_lines(self.text[:offset])
        return f"{self.part.name}, line {line}"

    def _not_text(self) -> ValueError:
        text, is_start = bytes(self.text), self.first_line == 1 and not self.part.start
        for magic, what in _NOT_TEXT.items():
            if is_start and text.startswith(magic):
                return ValueError(f"{self.part.name} is not text but {what}")
        if (nul := text.find(0)) < 0:
            try:
                text.decode()
            except UnicodeDecodeError as error:
                bad = error.start
            byte = text[bad]
            if not is_utf8(self.encoding):
                byte = ord(text[bad : bad + 3].decode("utf-8", "surrogatepass")) & 0xFF
            return ValueError(
                f"{self.place(bad)}: byte 0x{byte:02x} is not {self.encoding} text; "
                "name the file's encoding, as in encoding='cp1252' (--encoding on the command line)"
            )
        if is_start and nul < 100 and LF not in text[:nul]:
            return ValueError(
                f"{self.place(nul)}: {self.encoding} text has no NUL bytes; if the file is text at all, name its "
                "encoding, as in encoding='utf-16' or 'utf-16-le' (--encoding on the command line)"
            )
        return ValueError(
            f"{self.place(nul)}: found a NUL byte, so the file is damaged or is not text; remove its NUL bytes"
        )


def is_utf8(encoding: str) -> bool:
    """Whether files in this encoding are read as they are."""
    return codecs.lookup(encoding).name == "utf-8"


def read_stretches(part: Part, encoding: str) -> Iterator[bytes]:
    """The content, about BLOCK_BYTES at a time. No character is cut, and no CRLF."""
    mode: dict[str, Any] = {"mode": "rb"} if is_utf8(encoding) else {"encoding": encoding, "errors": "surrogateescape"}
    if part.source == STANDARD_INPUT:
        mode["compression"] = "disable"  # else smart_open warns that it has no name
    with smart_open.open(part.source, **mode) as file:
        try:
            if is_utf8(encoding):
                yield from _utf8_stretches(_reader_of(file, part))
            else:  # a byte that the encoding lacks is now a lone surrogate, which `Block.checked` will find
                while text := file.read(BLOCK_BYTES):
                    yield text.encode("utf-8", "surrogatepass")
        except UnicodeError as error:
            raise ValueError(f"{part.name} is cut short or is not {encoding} text ({error})") from None
        except Exception as error:  # each compression has errors of its own
            raise ValueError(f"{part.name} is cut short or damaged ({error}); replace it with a whole copy") from None


def in_batches[Item](items: Iterable[Item], bytes_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Items, as many at a time as make about a block."""
    batch: list[Item] = []
    size = 0
    for item in items:
        size += (own := bytes_of(item) + _ITEM_BYTES)
        if size > BLOCK_BYTES and batch:
            yield batch
            batch, size = [], own
        batch.append(item)
    if batch:
        yield batch


def cut_blocks(stretches: Iterable[bytes], start: Block, find_cut: Callable[[Block], int]) -> Iterator[Block]:
    """Cut what follows `start` where `find_cut` allows. The last block ends a line."""
    rest = start
    for stretch in stretches:
        held = rest._replace(text=b"".join([rest.text, stretch]))
        cut = find_cut(held)
        if len(held.text) < BLOCK_BYTES:  # spare small files a second block
            rest = held
            continue
        text = held.text[cut:]
        if len(text) > MAX_ROW_BYTES:
            raise ValueError(
                f"{held.place(cut)} goes on for over {MAX_ROW_BYTES:,} bytes; "
                "divide it into shorter documents, or if a quote opens there, close it"
            )
        rest = held._replace(text=text, first_line=held.first_line + count_lines(held.text) - count_lines(text))
        yield held._replace(text=memoryview(held.text)[:cut])
    yield rest._replace(text=b"".join([rest.text, b"\n"]))


def before_last_token(block: Block, letters_only: bool = False) -> int:
    """A cut for text in which a line may be of any length.

    A line end closes a document only in a chunk that has one of its tokens, so the next block must start with one.
    """
    size = 256
    while True:
        # An ideographic space is as long as the mark.
        tail = str(block.text[-size:], "utf-8", "surrogateescape").replace(BOM, "\u3000")
        end = len(tail.rstrip())
        if letters_only:
            end = letter.start() + 1 if (letter := _LAST_LETTER.search(tail)) else 0
        *earlier, token = tail[:end].rsplit(None, 1) or [""]
        if len(token) >= MAX_TOKEN_CHARACTERS:
            raise ValueError(
                f"{block.part.name} has {MAX_TOKEN_CHARACTERS:,} characters without a space; split its text into words"
            )
        if earlier or size >= len(block.text):
            rest = tail[end - len(token) :]
            return len(block.text) - len(rest.encode("utf-8", "surrogateescape"))
        size *= 16


def after_last_line(block: Block) -> int:
    """A cut for text whose lines must stay whole."""
    text = bytes(block.text)
    last_lf = text.rfind(LF)
    return max(last_lf, text.rfind(CR, last_lf + 1)) + 1


def count_lines(text: bytes | memoryview) -> int:
    """How many lines end in `text`."""
    return int(_count_lines(np.frombuffer(text, np.uint8))) if text else 0


def _reader_of(file: IO[bytes], part: Part) -> Callable[[int], bytes]:
    if part.start:
        file.seek(part.start)
    left = sys.maxsize if part.stop is None else part.stop - part.start

    def read(size: int) -> bytes:
        nonlocal left
        data = file.read(min(size, left))
        left -= len(data)
        return data

    return read


def _utf8_stretches(read: Callable[[int], bytes]) -> Iterator[bytes]:
    """A character's end shows only at the start of the next, so each stretch is read with one byte more."""
    ahead = read(1)
    while ahead:
        pieces = [ahead, read(BLOCK_BYTES)]
        ahead = read(1)
        for _ in range(3):  # the most that a character has after its first byte
            if ahead and (ahead[0] & 0xC0 == 0x80 or pieces[-1][-1:] + ahead == b"\r\n"):
                pieces.append(ahead)
                ahead = read(1)
        yield b"".join(pieces)


@compiled
def _count_lines(text: np.ndarray) -> int:
    """Written without branches, so that it compiles to vector instructions."""
    lines, later = np.int32((text[0] == LF) | (text[0] == CR)), text[1:]
    for at in range(len(later)):
        byte = later[at]
        lines = np.int32(lines + ((byte == np.uint8(CR)) | ((byte == np.uint8(LF)) & (text[at] != np.uint8(CR)))))
    return int(lines)

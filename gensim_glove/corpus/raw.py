"""UTF-8 -> a chunk, by the built-in rules: `str.lower`, and then `str.split` or runs of letters with their marks.

Compiled code rewrites the text with a space for each character that is no part of a token. What it knows of
characters it learns from this Python, so the two agree whichever version of Unicode that has.
"""

import functools
import sys
import unicodedata
from typing import NamedTuple

import numpy as np

from .._runtime.compiling import compiled, inlined, read_only
from ..settings import Settings
from .blocks import BOM, CR, LF
from .chunk import DOCUMENT_END, LINE_END, SPACE, Chunk, byte_kinds, tokenize

_BLANK = ord(" ")
_KINDS = byte_kinds({_BLANK: SPACE, LF: LINE_END, CR: DOCUMENT_END})

# The two capitals that have no one small letter: İ becomes i and a dot, and Σ depends on its neighbours.
_DOTTED_I, _SMALL_I, _DOT = map(ord, "İi\u0307")
_SIGMA, _FINAL_SIGMA = map(ord, "Σς")
_UNCASED, _CASED, _IGNORED = range(3)  # what a neighbour of a sigma can be

_FIRST_OF_FOUR_BYTES = 0xF0  # in UTF-8
_FIRST_WITHOUT_MARKS = 0x20000  # of the planes that follow, one has variation selectors and none has marks
_ONLY_IN_WORD = 2**31  # added to a character that is kept only after another


class _Rule(NamedTuple):
    """Tables by code point."""

    rewritten: np.ndarray
    casing: np.ndarray  # empty unless the text is put in lower case


def split_lines(text: np.ndarray, settings: Settings) -> Chunk:
    """The chunk of valid UTF-8 in which a line is a document. It must not end inside a token."""
    return _split(text, np.array([0, len(text)], np.int64), settings, ending=_BLANK)


def split_texts(text: np.ndarray, offsets: np.ndarray, settings: Settings, keeps_empty: bool) -> Chunk:
    """The chunk of valid UTF-8 in which document n is `text[offsets[n]:offsets[n + 1]]`."""
    return _split(text, offsets, settings, ending=CR if keeps_empty else LF)


def _split(text: np.ndarray, offsets: np.ndarray, settings: Settings, ending: int) -> Chunk:
    used, by_lines = text[offsets[0] : offsets[-1]], ending == _BLANK
    highest = used.max(initial=0)
    # Most text lies in the first of Unicode's 17 planes, whose tables take no time to make.
    characters = 2**16 if highest < _FIRST_OF_FOUR_BYTES else sys.maxunicode + 1
    rule = _rule_for(characters, settings.lowercase, bool(settings.tokenize), by_lines)
    if by_lines and highest < 0x80 and not settings.lowercase:  # each byte is a letter that stays, or a separator
        return tokenize(read_only(text).data, _KINDS[rule.rewritten[:0x80]])
    out = np.empty(len(used) * 3 // 2 + len(offsets), np.uint8)  # a capital of two bytes may become three
    size = _rewrite(read_only(text), read_only(offsets), rule, ending, out)
    return tokenize(read_only(out[:size]).data, _KINDS)


@functools.cache
def _rule_for(characters: int, lowercase: bool, letters_only: bool, by_lines: bool) -> _Rule:
    codes = np.arange(characters, dtype=np.uint32)
    casing = _casing_of(codes) if lowercase else np.empty(0, np.uint8)
    if lowercase:
        codes = _lowered(np.where(codes == _DOTTED_I, np.uint32(_SMALL_I), codes), before=" ")
    as_text = codes.view("U1")
    if letters_only:  # Gensim's pattern is \w without \d
        is_kept = (np.strings.isalnum(as_text) | (as_text == "_")) & ~np.strings.isdecimal(as_text)
    else:
        is_kept = ~np.strings.isspace(as_text) & (as_text != BOM)
    rewritten = np.where(is_kept, codes, np.uint32(_BLANK))
    if letters_only:
        marks = [code for code in range(0x300, min(characters, _FIRST_WITHOUT_MARKS)) if _joins_letters(chr(code))]
        rewritten[marks] = codes[marks] | _ONLY_IN_WORD
    if by_lines:
        rewritten[[LF, CR]] = LF
    return _Rule(rewritten, casing)


def _joins_letters(character: str) -> bool:
    """Accents and vowel signs, and the joiners of Persian and Indic words; but not what styles an emoji."""
    is_mark = unicodedata.category(character)[0] == "M"
    return (is_mark and not "\ufe00" <= character <= "\ufe0f") or character in "\u200c\u200d"


def _casing_of(codes: np.ndarray) -> np.ndarray:
    """Python does not tell what is cased and what is ignored, except by how it lowers a sigma that follows."""
    codes = np.where(codes == _DOTTED_I, np.uint32(_SMALL_I), codes)
    is_cased = _lowered(codes, before=" ", after="Σ") == _FINAL_SIGMA
    lets_case_through = _lowered(codes, before=" A", after="Σ") == _FINAL_SIGMA
    casing = np.select([is_cased, lets_case_through], [_CASED, _IGNORED], _UNCASED).astype(np.uint8)
    casing[ord(BOM)] = _UNCASED  # it counts as a space
    return casing


def _lowered(codes: np.ndarray, before: str, after: str = "") -> np.ndarray:
    """For each code point, the last of those in `(before + character + after).lower()`."""
    rows = np.column_stack(np.broadcast_arrays(*map(ord, before), codes, *map(ord, after))).astype("<u4")
    text = rows.tobytes().decode("utf-32-le", "surrogatepass").lower()
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").reshape(rows.shape)[:, -1].copy()


@compiled
def _rewrite(text: np.ndarray, offsets: np.ndarray, rule: _Rule, ending: int, out: np.ndarray) -> int:
    """Write each range of `text`, and `ending` after it. Return how many bytes that makes."""
    rewritten, casing = rule
    one, size = np.uint64(1), np.uint64(0)
    for n in range(len(offsets) - 1):
        at, end = np.uint64(offsets[n]), np.uint64(offsets[n + 1])
        while at < end:
            if text[at] < 0x80:
                out[size] = rewritten[text[at]]
                at += one
                size += one
                continue
            code, length = _decode(text, at)
            new = rewritten[code]
            if code == _DOTTED_I and len(casing):
                size = _encode(new, out, size)
                new = rewritten[_DOT]
            elif code == _SIGMA and len(casing) and _ends_word(text, offsets[n], np.int64(at), offsets[n + 1], casing):
                new = rewritten[_FINAL_SIGMA]
            if new >= _ONLY_IN_WORD:
                new = np.uint32(new - _ONLY_IN_WORD if size and out[size - one] > _BLANK else _BLANK)
            size = _encode(new, out, size)
            at += length
        out[size] = ending
        size += one
    return int(size)


@inlined
def _ends_word(text: np.ndarray, begin: int, sigma: int, end: int, casing: np.ndarray) -> bool:
    """Whether a cased letter comes before the sigma and none after it, apart from what is ignored, such as accents."""
    before, at = _IGNORED, sigma - 1
    while before == _IGNORED and at >= begin:
        if text[at] & 0xC0 != 0x80:
            before = casing[_decode(text, np.uint64(at))[0]]
        at -= 1
    after, at = _IGNORED, sigma + 1
    while after == _IGNORED and at < end:
        if text[at] & 0xC0 != 0x80:
            after = casing[_decode(text, np.uint64(at))[0]]
        at += 1
    return before == _CASED and after != _CASED


@inlined
def _decode(text: np.ndarray, at: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The code point that starts at a byte, and how many bytes it has."""
    code = np.int64(text[at])
    length = 1 if code < 0x80 else 2 if code < 0xE0 else 3 if code < _FIRST_OF_FOUR_BYTES else 4
    if length > 1:
        code &= 0x7F >> length
    for offset in range(1, length):
        code = code << 6 | text[at + np.uint64(offset)] & 0x3F
    return np.uint64(code), np.uint64(length)


@inlined
def _encode(code: int, out: np.ndarray, at: np.uint64) -> np.uint64:
    """Write a code point as UTF-8, and return where it ends."""
    more = 0 if code < 0x80 else 1 if code < 0x800 else 2 if code < 0x10000 else 3
    out[at] = (0xFF80 >> more | code >> 6 * more) & 0xFF if more else code
    for offset in range(1, more + 1):
        out[at + np.uint64(offset)] = 0x80 | code >> 6 * (more - offset) & 0x3F
    return at + np.uint64(more + 1)

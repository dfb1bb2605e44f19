"""Which format of vectors a file has, from its first bytes."""

import codecs
import enum
import re

_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})\s*")
_ENDS_IN_NUMBER = re.compile(rb"[ \t][-+.,\deE]+\s*$")
_CONTROL_CHARACTER = re.compile(r"[\0-\x08\x0e-\x1f]")
_PICKLE = rb"\x80[\x02-\x05]"
_TAR = rb"(?s).{257}ustar(\x0000|  \0)"
_OTHER_FORMATS = {
    _PICKLE: "a pickle, which can run code; if you trust it, open it with Glove.load or KeyedVectors.load",
    _TAR: "a tar archive; unpack it first",
    rb"PK\x03\x04": "a zip archive; end its name with .zip",
    rb"\x1f\x8b\x08": "compressed with gzip; end its name with .gz",
    rb"BZh[1-9]1AY": "compressed with bzip2; end its name with .bz2",
    rb"\xfd7zXZ": "compressed with xz; end its name with .xz",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard; end its name with .zst",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text; save it as UTF-8",
    rb"\xba\x16\x4f\x2f": "a fastText model; open it with gensim.models.fasttext.load_facebook_vectors",
    rb"\x93NUMPY": "a NumPy array, which has no words; give them to KeyedVectors.add_vectors with it",
    rb"PAR1": "a Parquet table; read its columns and give them to KeyedVectors.add_vectors",
}


class VectorFormat(enum.Enum):
    """Stanford's `vectors.bin` has no signature, so it is among the unknown."""

    TEXT = enum.auto()
    WORD2VEC_BINARY = enum.auto()
    UNKNOWN = enum.auto()


def recognise(start: bytes) -> VectorFormat:
    """The format of the file that begins with `start`."""
    if re.match(_TAR, start):
        return VectorFormat.UNKNOWN
    first_line, _, rest = start.partition(b"\n")
    if parse_header(first_line):
        return VectorFormat.TEXT if _is_text(rest) else VectorFormat.WORD2VEC_BINARY
    return VectorFormat.TEXT if _is_text(start) else VectorFormat.UNKNOWN


def parse_header(line: bytes) -> tuple[int, int] | None:
    """The number of vectors and their size, if `line` can be word2vec's header."""
    header = _HEADER.fullmatch(line)
    return (int(header[1]), int(header[2])) if header else None


def is_pickle(start: bytes) -> bool:
    """Whether the file that begins with `start` may be a saved model."""
    return re.match(_PICKLE, start) is not None


def explain_unknown(start: bytes) -> str:
    """What a file of unknown format seems to be, and what to do with it."""
    for signature, explanation in _OTHER_FORMATS.items():
        if re.match(signature, start):
            return f"it is {explanation}"
    return (
        "it is neither vector text nor word2vec's binary format. Stanford's vectors.bin needs its vocab.txt as vocab="
    )


def _is_text(start: bytes) -> bool:
    """Keys may hold any bytes, so lines that end in numbers are text whatever else they have."""
    lines = [line for line in start.split(b"\n") if line.strip()]
    numeric = [line for line in lines if _ENDS_IN_NUMBER.search(line[-64:])]
    if 2 * len(numeric) > len(lines):
        return True
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(start)  # `start` may end inside a character
    except UnicodeDecodeError:
        return False
    return not _CONTROL_CHARACTER.search(text)

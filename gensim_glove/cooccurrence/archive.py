"""The file of counts: a zip of a JSON header and NumPy arrays, which docs/files.md describes."""

import contextlib
import functools
import io
import json
import operator
import threading
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from .._runtime.files import PathLike, expand, reporting_damage
from .._runtime.spilling import Cursor, Held, SharedFile
from ..corpus.tokens import Token
from ..settings import COUNTING, AbsentTokenizer, Settings
from ..vocabulary import checked_keys, keep_chances
from .bigrams import bigram_shape
from .compact import Compact
from .oov import OovPairs, Piece
from .origin import Origin
from .stripes import Stripe, check_stripe_count, checked_stripe, lower, stripe_shape

FORMAT_VERSION = 3

_HEADER = "counts.json"


def write_archive(file: IO[bytes], header: dict[str, Any], arrays: Iterable[tuple[str, np.ndarray]]) -> None:
    """Write named arrays one at a time. The header may hold NumPy's integers."""
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_HEADER, json.dumps({"format": FORMAT_VERSION} | header, default=operator.index))
        for name, array in arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)


class Archive:
    """An open file of counts. Each thread has a position of its own in it, and so has a forked process."""

    def __init__(self, name: str, open_cursor: Callable[[], Any]) -> None:
        self._name, self._open_cursor, self._own = name, open_cursor, threading.local()
        with self.reading():
            self.header: dict[str, Any] = json.loads(self._read([_HEADER])[0])
            self.members = len(self._own.archive.filelist)
            is_newer = self.header["format"] > FORMAT_VERSION
        if is_newer:
            raise ValueError(f"{name} has format {self.header['format']}; upgrade gensim_glove to read it")

    @classmethod
    def from_path(cls, path: PathLike) -> "Archive":
        """Keep the file open, so that it can be replaced or deleted while in use."""
        shared = SharedFile(open(expand(path), "rb"))  # noqa: SIM115
        return cls(str(path), lambda: Cursor(shared))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Archive":
        """Read from memory."""
        return cls("the matrix in this model", lambda: io.BytesIO(content))

    def arrays(self, *names: str) -> list[np.ndarray]:
        """Arrays by name, whose checksums have held."""
        members = self._read([f"{name}.npy" for name in names])
        return [np.lib.format.read_array(io.BytesIO(member)) for member in members]

    def reading(self) -> contextlib._GeneratorContextManager[None]:
        """For any code that makes sense of the file."""
        problem = f"{self._name} is not a whole file of counts from Counts.save or `gensim-glove count`"
        return reporting_damage(problem, "restore it or count again")

    def _read(self, members: list[str]) -> list[bytes]:
        if not hasattr(self._own, "archive"):
            self._own.archive = zipfile.ZipFile(self._open_cursor())
        return [self._own.archive.read(member) for member in members]


class Contents(NamedTuple):
    """The arguments of `Counts`."""

    words: dict[Token, int]
    stripes: Sequence[Stripe]
    symmetric: bool
    origin: Origin
    contexts: Sequence[Token] | None
    bigrams: Sequence[Stripe] | None = None


def write_contents(file: IO[bytes], contents: Contents) -> None:
    """Write today's format."""
    origin = contents.origin
    header = {
        "stripes": len(contents.stripes),
        "neighbour_stripes": len(contents.bigrams or ()),
        "words": list(contents.words),  # not as the keys of an object, which JSON would turn into strings
        "occurrences": list(contents.words.values()),
        "contexts": contents.contexts,
        "symmetric": contents.symmetric,
        "settings": origin.settings,
        "splitting": {key: AbsentTokenizer.of(on).name if callable(on) else on for key, on in origin.splitting.items()},
        "tokens": [origin.counted_tokens, origin.tokens],
        "raw": origin.is_raw,
        "texts": list(origin.batches.items()),
        "waiting": {"batches": len(origin.oov.pieces), "words_then": origin.oov.words_then},
    }

    def arrays() -> Iterator[tuple[str, np.ndarray]]:
        for prefix, stripes in ("", contents.stripes), ("neighbours.", contents.bigrams or ()):
            for number, stripe in enumerate(read() for read in stripes):
                compact = Compact.of(stripe)._asdict()
                yield from ((f"{prefix}{number}.{name}", array) for name, array in compact.items())
        yield "frequencies", origin.frequencies
        for number, piece in enumerate(read() for read in origin.oov.pieces):
            yield from ((f"waiting.{number}.{name}", array) for name, array in piece._asdict().items())

    write_archive(file, header, arrays())


def read_contents(archive: Archive, at_once: bool) -> Contents:
    """Read any format. The large pieces are read `at_once`, or else each time they are needed."""

    def stripes(prefix: str, shape: tuple[int, int], count: int) -> Sequence[Stripe]:
        def read(number: int) -> csr_matrix:
            if header["format"] == 1:
                arrays = archive.arrays(*(f"{number}.{name}" for name in ("data", "indices", "indptr")))
                return _stripe_of_format_1(arrays, shape, number, count, header["symmetric"])
            compact = Compact(*archive.arrays(*(f"{prefix}{number}.{name}" for name in Compact._fields)))
            return checked_stripe(*compact.expanded(), stripe_shape(shape, number, count))

        check_stripe_count(count)
        return pieces(read, count)

    def read_oov(number: int) -> Piece:
        return Piece(*archive.arrays(*(f"waiting.{number}.{name}" for name in Piece._fields))).checked(shape[0])

    def pieces[T](read: Callable[[int], T], count: int) -> tuple[Callable[[], T], ...]:
        if count > archive.members:
            raise ValueError("pieces are missing")
        if at_once:
            return tuple(Held(read(number)) for number in range(count))
        return tuple(functools.partial(archive.reading()(read), number) for number in range(count))

    with archive.reading():
        if archive.header["format"] == 1:
            header = _from_format_1(archive.header)
        else:
            header = {"splitting": {}} | archive.header | {"frequencies": archive.arrays("frequencies")[0]}
        shape = len(header["words"]), len(header["contexts"] or header["words"])
        oov = OovPairs(pieces(read_oov, header["waiting"]["batches"]), int(header["waiting"]["words_then"]))
        contents = _checked(header, stripes("", shape, header["stripes"]), oov)
        if count := header.get("neighbour_stripes"):
            return contents._replace(bigrams=stripes("neighbours.", bigram_shape(shape[0]), count))
        return contents


def _checked(header: dict[str, Any], stripes: Sequence[Stripe], oov: OovPairs) -> Contents:
    check_stripe_count(len(stripes))
    occurrences = np.array(header["occurrences"], np.int64).reshape(len(header["words"]))
    words = dict(zip(checked_keys(header["words"]), occurrences.tolist(), strict=True))
    counted_tokens, tokens = map(int, header["tokens"])
    frequencies = np.array(header["frequencies"], np.int64).ravel()
    if len(frequencies) > len(words) or not 0 <= oov.words_then <= len(words) or tokens < 0:
        raise ValueError("its record of the text does not fit its words")
    if frequencies.sum() < counted_tokens:  # formats 1 and 2 did not always record them
        frequencies = occurrences
    splitting = {key: AbsentTokenizer(on) if isinstance(on, str) else on for key, on in header["splitting"].items()}
    settings = Settings.of(header["settings"] | splitting)
    origin = Origin(
        settings.chosen(name for name in COUNTING if name in header["settings"]),
        settings.chosen(name for name in ("lowercase", "tokenize") if name in splitting),
        counted_tokens,
        tokens,
        bool(header["raw"]),
        frequencies,
        {int(text): int(np.int32(words_then)) for text, words_then in header["texts"]},
        oov,
    )
    return Contents(words, stripes, bool(header["symmetric"]), origin, checked_keys(header["contexts"] or ()) or None)


def unpickled_from_format_1(state: dict[str, Any]) -> Contents:
    """Format 1 pickled the attributes, with each stripe as its three arrays and its shape when it was counted."""
    stripes, (*_, (_, words_then)) = len(state["stripes"]), state["stripes"][0]
    if words_then > len(state["words"]):
        raise ValueError("the matrix has more columns than words")
    held = [
        Held(_stripe_of_format_1(arrays, (words_then, words_then), number, stripes, state["symmetric"]))
        for number, (*arrays, _) in enumerate(state["stripes"])
    ]
    return _checked(_from_format_1(state), held, OovPairs())


def _stripe_of_format_1(
    arrays: Sequence[np.ndarray], shape: tuple[int, int], number: int, stripes: int, symmetric: bool
) -> csr_matrix:
    """Format 1 kept both triangles."""
    data, indices, indptr = arrays
    stripe = checked_stripe(data, indices, indptr, stripe_shape(shape, number, stripes))
    return lower(stripe, number, stripes) if symmetric else stripe


def _from_format_1(header: dict[str, Any]) -> dict[str, Any]:
    """Format 1 did not record subsampling. Its word counts tell, if they are those of the text that was counted."""
    occurrences, sample = np.array(list(header["words"].values())), header["settings"].get("sample")
    of_this_text = occurrences.sum() == header["tokens"][0]
    keep = keep_chances(occurrences, Settings(sample=sample, adaptive=False))
    return header | {
        "words": list(header["words"]),
        "occurrences": occurrences,
        "frequencies": occurrences,
        "contexts": None,
        "settings": header["settings"] and {"ordered": True} | header["settings"],  # a supplied matrix has none
        "splitting": {},
        "raw": not sample or (of_this_text and (keep == 1).all()),
        "texts": [],
        "waiting": {"batches": 0, "words_then": 0},
    }

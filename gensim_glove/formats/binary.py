"""Reading word2vec's binary format: a header line, then each key, a space and little-endian float32 values.

Gensim's reader allocates what the header claims and accepts any values, so it is not used.
"""

import itertools
from collections.abc import Iterator
from typing import IO

import numpy as np

from .loaded import LoadedVectors, decode_key

_VALUE = np.dtype("<f4")
_CHUNK_BYTES = 2**20  # read at once
_MAX_KEY_BYTES = 2**16  # a limit, far above any real key
_MAX_MAGNITUDE = 1e15  # bytes read out of step give numbers of any size
_LIKELY_CAUSES = "the file is damaged, its header is wrong, or a key has a space in it"


def read_binary(file: IO[bytes], rows: LoadedVectors, unicode_errors: str) -> None:
    """Add the file's vectors to `rows`."""
    declared, size = map(int, file.readline().split())
    if not size:
        raise ValueError("the header gives the vectors no dimensions")
    records = _records(file, size * _VALUE.itemsize)
    for wanted in rows.block_sizes():
        block = list(itertools.islice(records, wanted))
        if not block:
            break
        vectors = np.frombuffer(b"".join(values for _, values in block), _VALUE).reshape(-1, size)
        with np.errstate(invalid="ignore"):
            plausible = (abs(vectors) < _MAX_MAGNITUDE).all(axis=1)
        if not plausible.all():
            raise ValueError(f"vector {rows.seen + plausible.argmin() + 1} has a NaN or absurd value: {_LIKELY_CAUSES}")
        rows.add([decode_key(key, unicode_errors) for key, _ in block], vectors)
    if rows.seen != declared and not rows.is_full:
        raise ValueError(f"the header promises {declared} vectors, but the file has {rows.seen}")


def _records(file: IO[bytes], value_bytes: int) -> Iterator[tuple[bytes, bytes]]:
    """Each key and its values."""
    buffer, count = b"", 0
    while chunk := file.read(max(_CHUNK_BYTES, len(buffer))):
        buffer, start = buffer + chunk, 0
        while (space := buffer.find(b" ", start)) >= 0:
            end = space + 1 + value_bytes
            if end > len(buffer):
                break
            count += 1
            key = buffer[start:space].lstrip(b"\n")  # word2vec.c ends each vector with a newline; Gensim does not
            if b"\n" in key or b"\0" in key or len(key) > _MAX_KEY_BYTES:
                raise ValueError(f"vector {count} has the key {key[:60]!r}: {_LIKELY_CAUSES}")
            yield key, buffer[space + 1 : end]
            start = end
        buffer = buffer[start:]
    if buffer.strip():
        raise ValueError(f"vector {count + 1} is cut short: {_LIKELY_CAUSES}")

"""Whatever happens to a file, its reader gives sound values or a ValueError that names the file."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from gensim_glove import evaluate, load_vectors
from gensim_glove.formats import stanford

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.filterwarnings("ignore:kept the first vector")]

WORDS = ["a", "b", "c", "é"]
VALUES = np.random.default_rng(0).normal(size=(4, 4)).astype(np.float32)
VOCAB = "".join(f"{word} 5\n" for word in WORDS).encode()
TEXT = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, VALUES, strict=True)).encode()
BINARY = b"4 4\n" + b"".join(word.encode() + b" " + row.tobytes() for word, row in zip(WORDS, VALUES, strict=True))
RECORDS = np.array([(i, j, i + j) for i in range(1, 5) for j in range(1, 5)], stanford.RECORD).tobytes()
PARAMETERS = np.stack([VALUES, -2 * VALUES]).astype(np.float64).tobytes()

SNIPPETS = [
    b"",
    b"nan",
    b"1e99",
    b"9" * 20,
    b"\xff\xff\xff\x7f",
    b"\xf0\x7f",
    *(bytes([c]) for c in b' \t\r\n\0",;.-0#:'),
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 400),
        st.sampled_from([0, 1, 1, 2, 4, 16, 400]),
        st.sampled_from(SNIPPETS) | st.binary(max_size=4),
    ),
    min_size=1,
    max_size=4,
)


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("inner"), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def check_vectors(path, vocab=None):
    wv = load_vectors(path, vocab)
    assert wv.vectors.shape == (len(wv.key_to_index), wv.vector_size) and wv.vectors.size
    assert wv.vectors.dtype == np.float32 and np.isfinite(wv.vectors).all()
    assert [wv.key_to_index[key] for key in wv.index_to_key] == list(range(len(wv)))


def check_parameters(path):
    check_vectors(path, "vocab.txt")


def check_vocab(path):
    assert all(word and 0 <= count < 2**63 for word, count in stanford.read_vocab(path).items())


def check_records(path):
    matrix = stanford.read_cooccurrence(path, "vocab.txt").matrix
    matrix.check_format(full_check=True)
    assert matrix.shape == (4, 4) and np.isfinite(matrix.data).all() and (matrix.data > 0).all()


def check_scores(**files):
    wv = KeyedVectors(4)
    wv.add_vectors(WORDS, VALUES)
    for score in evaluate(wv, **files).values():
        assert score.covered <= score.total and not abs(score.value) > 1


def check_pairs(path):
    check_scores(pairs=path)


def check_analogies(path):
    check_scores(analogies=path)


READERS = {
    "text": (TEXT, check_vectors),
    "text with a header and tabs": (b"4 4\n" + TEXT.replace(b" ", b"\t"), check_vectors),
    "binary": (BINARY, check_vectors),
    ".gz": (gzip.compress(TEXT, mtime=0), check_vectors),
    ".bz2": (bz2.compress(BINARY), check_vectors),
    ".xz": (lzma.compress(TEXT), check_vectors),
    ".zip": (zipped(TEXT), check_vectors),
    "vocab.txt": (VOCAB, check_vocab),
    "cooccurrence.bin": (RECORDS, check_records),
    "vectors.bin": (PARAMETERS, check_parameters),
    "pairs": (b"a\tb\t1.5\nb\tc\t2\na\tc\t7\nc\tc\t9\n", check_pairs),
    "pairs with more columns": (b';w1;w2;pos;r\n0;a;"b";N;1,5\n1;b;c;N;2\n2;a;c;V;7\n3;c;c;V;9\n', check_pairs),
    "analogies": (": one\na b c é\n: gram\nb a é c\n".encode(), check_analogies),
}


def read_edited(reader, edits):
    content, check = READERS[reader]
    for place, removed, inserted in edits:
        place %= len(content) + 1
        content = content[:place] + inserted + content[place + removed :]
    Path("vocab.txt").write_bytes(VOCAB)
    Path(name := "edited" + reader * reader.startswith(".")).write_bytes(content)
    try:
        check(name)
    except ValueError as error:
        assert edits and str(error).startswith(f"{name}: ")


@pytest.mark.parametrize("reader", READERS)
def test_whole_files(reader):
    read_edited(reader, [])


@pytest.mark.parametrize("reader", READERS)
@given(edits=EDITS)
def test_edited_files(reader, edits):
    read_edited(reader, edits)

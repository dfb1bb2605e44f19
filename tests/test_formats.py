import gzip
import os
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from checks import counted
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gensim_glove import Glove, load_vectors, save_vectors
from gensim_glove.formats import stanford, vectors

TEXT = b"the 0.1000 -0.2000 0.5000 3.0000\nof 1.0000 2.0000 3.0000 4.0000\n<unk> 0.0010 0.5000 0.2500 0.7500\n"
VALUES = np.array([[0.1, -0.2, 0.5, 3], [1, 2, 3, 4], [0.001, 0.5, 0.25, 0.75]], np.float32)
KEYS = [
    ". . .",
    "at name@domain.com",
    "a\xa0b",
    "\x85",
    "\u2028",
    '"',
    "#",
    "1.5",
    "nan",
    "route 66",
    " ",
    "",
    "\t",
    "中",
]


def loaded(content, name="vectors.txt", **options):
    Path(name).write_bytes(content)
    return load_vectors(name, **options)


def keyed(keys, values):
    wv = KeyedVectors(values.shape[1])
    wv.add_vectors(keys, values)
    return wv


@pytest.mark.parametrize(
    "content",
    [
        TEXT, b"3 4\n" + TEXT, b"2 4\n" + TEXT, b"\xef\xbb\xbf3 4\n" + TEXT, TEXT.replace(b"\n", b"\r\n"),
        TEXT.rstrip(), TEXT.replace(b"\n", b" \n\n"), TEXT.replace(b"0.0010", b"1e-3"),
    ],
)  # fmt: skip
def test_text_variants(content):
    wv = loaded(content)
    assert wv.index_to_key == ["the", "of", "<unk>"]
    np.testing.assert_array_equal(wv.vectors, VALUES)


def test_agrees_with_gensim(monkeypatch):
    monkeypatch.setattr(vectors, "_BLOCK_LINES", 7)
    theirs = KeyedVectors.load_word2vec_format(path := datapath("test_glove.txt"), no_header=True)
    assert load_vectors(path).index_to_key == theirs.index_to_key
    np.testing.assert_array_equal(load_vectors(path).vectors, theirs.vectors)
    np.testing.assert_array_equal(load_vectors(path, limit=10).vectors, theirs.vectors[:10])


@pytest.mark.parametrize("first", range(len(KEYS)))
def test_every_key_survives(first):
    keys = KEYS[first:] + KEYS[:first]
    wv = loaded("".join(f"{key} {n}.5 0.25\n" for n, key in enumerate(keys)).encode())
    assert wv.index_to_key == keys
    assert wv.vectors[:, 0].tolist() == [n + 0.5 for n in range(len(keys))]


def test_the_first_of_a_repeated_key_is_kept():
    with pytest.warns(UserWarning, match="1 repeated keys"):
        wv = loaded(b"a 1 1\nb 2 2\na 3 3\nc 4 4\n")
    assert wv.index_to_key == ["a", "b", "c"] and wv.vectors[:, 0].tolist() == [1, 2, 4]


def test_stanfords_model_0_gives_word_plus_context():
    assert loaded(b"1 2\na 1 2 9 10 20 9\n<unk> 0 0 0 0 0 0\n")["a"].tolist() == [11, 22]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT + b"short 1.0 2.0\n", "line 4"),
        (TEXT + b"bare\n", "line 4"),
        (TEXT + b"long 1.0 2.0 3.0 4.0 5.0\n", "line 4"),
        (b"long 1 2 3 4 5\n" + TEXT, "line 1"),
        (TEXT[:-3], "line 3 is cut short"),
        (TEXT.replace(b"2.0000", b"two"), "line 2"),
        (TEXT.replace(b"2.0000", b"nan"), "line 2"),
        (TEXT.replace(b"of", b"\xe9"), "line 2"),
        (b"9 4\n" + TEXT, "promises 9 vectors, but the file ends at line 4"),
        (b"3 5\n" + TEXT, "line 2"),
        (b"just some text\n", "line 1"),
        (TEXT.replace(b"\n", b"\r"), "carriage returns"),
        (b"", "empty"),
    ],
)
def test_damage_is_located(content, message):
    with pytest.raises(ValueError, match=f"vectors.txt: .*{message}"):
        loaded(content)


def test_archives():
    assert len(loaded(gzip.compress(TEXT), "vectors.txt.gz")) == 3
    with pytest.raises(ValueError, match="cut short"):
        loaded(gzip.compress(TEXT)[:-10], "vectors.txt.gz")
    with zipfile.ZipFile("glove.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("4d.txt", TEXT)
    assert len(load_vectors("glove.zip")) == 3
    with zipfile.ZipFile("glove.zip", "a") as archive:
        archive.writestr("1d.txt", b"7 1.5\n8 2.5\n")
    with pytest.raises(ValueError, match="member=: 4d.txt, 1d.txt"):
        load_vectors("glove.zip")
    assert load_vectors("glove.zip", member="1d.txt").index_to_key == ["7", "8"]


@given(
    st.lists(st.text("a1. \t\r\n\x85é\ufeff", max_size=4), min_size=3, max_size=3, unique=True),
    arrays(
        np.float32,
        st.tuples(st.just(3), st.integers(1, 4)),
        elements=st.floats(allow_nan=False, allow_infinity=False, width=32),
    ),
)
def test_what_is_written_reads_back(keys, values):
    Path("out.txt.gz").unlink(missing_ok=True)
    try:
        save_vectors(keyed(keys, values), "out.txt.gz")
    except ValueError:
        assert os.listdir() == [] and any(set(key) & set(" \n\ufeff") for key in keys)
    else:
        assert load_vectors("out.txt.gz").index_to_key == keys
        np.testing.assert_array_equal(load_vectors("out.txt.gz").vectors, values)


def test_cooccurrence_bytes():
    counts = counted([["b", "a", "c", "a"]], window=2, symmetric=False).counts
    stanford.write_vocab(counts.words, "vocab.txt")
    stanford.write_cooccurrence(counts, "cooccurrence.bin")
    assert Path("vocab.txt").read_bytes() == b"a 2\nc 1\nb 1\n"
    records = list(struct.iter_unpack("iid", Path("cooccurrence.bin").read_bytes()))
    assert records == [(1, 1, 0.5), (1, 2, 1), (2, 1, 1), (3, 1, 1), (3, 2, 0.5)]

    Path("shuffled.bin").write_bytes(b"".join(struct.pack("iid", *record) for record in records[::-1]))
    back = stanford.read_cooccurrence("shuffled.bin", "vocab.txt")
    assert (back.matrix != counts.matrix).nnz == 0 and back.words == counts.words and not back.symmetric

    Path("cut.bin").write_bytes(Path("shuffled.bin").read_bytes()[:-1])
    with pytest.raises(ValueError, match="cut short"):
        stanford.read_cooccurrence("cut.bin", "vocab.txt")
    Path("other.txt").write_text("a 2\nc 1\n")
    with pytest.raises(ValueError, match="record 4"):
        stanford.read_cooccurrence("cooccurrence.bin", "other.txt")


@pytest.mark.parametrize("word", ["two words", "", "x" * 1000])
def test_words_stanford_would_misread_are_refused(word):
    with pytest.raises(ValueError, match="cannot take"):
        stanford.write_vocab({word: 1}, "vocab.txt")


def test_unk_is_an_ordinary_word():
    with pytest.warns(UserWarning, match="-binary 1"):
        stanford.write_vocab({"<unk>": 1}, "vocab.txt")
    assert stanford.read_vocab("vocab.txt") == {"<unk>": 1}


def test_vectors_bin(topics):
    model = Glove.paper(topics, vector_size=5, epochs=20)
    stanford.save_model(model, "vectors.bin", "vocab.txt")
    raw = np.fromfile("vectors.bin").reshape(2, 180, 6)
    np.testing.assert_array_equal(raw[1], np.column_stack([model.context_vectors, model.context_biases]))
    wv = load_vectors("vectors.bin", vocab="vocab.txt", limit=100)
    np.testing.assert_array_equal(wv.vectors, model.wv.vectors[:100])
    assert wv.get_vecattr(wv.index_to_key[0], "count") == model.wv.expandos["count"][0]

    resumed = stanford.load_model("vectors.bin", "vocab.txt")
    resumed.train(topics, epochs=1, start_alpha=0.001)
    assert resumed.losses[0] <= model.losses[-1]

    with pytest.raises(ValueError, match="vocab="):
        load_vectors("vectors.bin")
    with pytest.raises(ValueError, match="not a whole Stanford"):
        loaded(b"text" * 2160, "other.bin", vocab="vocab.txt")

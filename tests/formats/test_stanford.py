"""`vocab.txt`, `cooccurrence.bin` and `vectors.bin`."""

import errno
import gzip
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from checks import counted

from gensim_glove import Glove, load_vectors
from gensim_glove.formats import stanford


@pytest.fixture(scope="module")
def small_model(topics):
    return Glove.paper(topics, vector_size=5, epochs=20)


def test_cooccurrence_bytes():
    counts = counted([["b", "a", "c", "a"]], window=2, symmetric=False)
    stanford.write_vocab(counts.words, "vocab.txt")
    stanford.write_cooccurrence(counts, "cooccurrence.bin")
    assert Path("vocab.txt").read_bytes() == b"a 2\nc 1\nb 1\n"
    records = list(struct.iter_unpack("iid", Path("cooccurrence.bin").read_bytes()))
    assert records == [(1, 1, 0.5), (1, 2, 1), (2, 1, 1), (3, 1, 1), (3, 2, 0.5)]

    Path("shuffled.bin").write_bytes(b"".join(struct.pack("iid", *record) for record in records[::-1]))
    back = stanford.read_cooccurrence("shuffled.bin", "vocab.txt", symmetric=False)
    assert (back.matrix != counts.matrix).nnz == 0 and back.words == counts.words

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


def test_vectors_bin(topics, small_model):
    model = small_model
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
    Path("packed.gz").write_bytes(gzip.compress(raw.tobytes()))
    np.testing.assert_array_equal(load_vectors("packed.gz", vocab="vocab.txt").vectors, model.wv.vectors)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_every_parameter_is_checked(value):
    stanford.write_vocab({f"w{n}": 1 for n in range(10_000)}, "vocab.txt")
    parameters = np.random.default_rng(0).normal(size=(2, 10_000, 3))
    parameters[1, 9_997, 2] = value
    parameters.tofile("vectors.bin")
    for load in load_vectors, stanford.load_model:
        with pytest.raises(ValueError, match="not a whole Stanford"):
            load("vectors.bin", "vocab.txt")


@pytest.mark.parametrize(
    "content", [b"a 2\nb -1\n", b"a 2\nb " + b"9" * 30, b"a 2\na 1\n", b"a 2\nb\n", b"a 2\nb 0.5\n"]
)
def test_a_damaged_vocabulary(content):
    Path("vocab.txt").write_bytes(content)
    with pytest.raises(ValueError, match="vocab.txt: line 2"):
        stanford.read_vocab("vocab.txt")


@pytest.mark.parametrize("shuffled", [False, True])
def test_records_cut_at_a_disk_block(lee, shuffled):
    counts = counted(lee[:40], min_count=3)
    stanford.save_counts(counts, "whole.bin", "vocab.txt")
    records = np.fromfile("whole.bin", stanford.RECORD)
    if shuffled:
        np.random.default_rng(0).shuffle(records)
    records.tofile("whole.bin")
    assert stanford.read_cooccurrence("whole.bin", "vocab.txt").matrix.nnz == len(records)
    blocks = records.nbytes // 4096
    for kept in 1, blocks // 10, blocks // 2, blocks - 1:
        Path("cut.bin").write_bytes(records.tobytes()[: kept * 4096])
        with pytest.raises(ValueError, match="cut.bin: it is cut short"):
            stanford.read_cooccurrence("cut.bin", "vocab.txt")


@pytest.mark.parametrize("symmetric", [True, False])
def test_whole_files_may_have_empty_rows(lee, symmetric):
    titles = [[f"title{n}"] for n in range(20)]
    users_and_items = [[f"user{n % 50}", f"item{n % 401}"] for n in range(2000)]
    for corpus in titles + lee[:20], lee[:20] + titles, users_and_items, [["a", "b"]]:
        counts = counted(corpus, symmetric=symmetric, sample=0)
        stanford.save_counts(counts, "cooccurrence.bin", "vocab.txt")
        assert (stanford.read_cooccurrence("cooccurrence.bin", "vocab.txt", symmetric).matrix != counts.matrix).nnz == 0


@pytest.mark.parametrize("fits", [0, 1])
def test_a_full_disk_leaves_the_earlier_pair(small_model, fits, monkeypatch):
    earlier = {"data.bin": b"earlier data", "vocab.txt": b"earlier 1\n"}
    for name, content in earlier.items():
        Path(name).write_bytes(content)

    for save, what in (stanford.save_model, small_model), (stanford.save_counts, small_model.counts):
        room = iter(range(fits))

        def fsync(descriptor, room=room):
            if next(room, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match="No space"):
            save(what, "data.bin", "vocab.txt")
        assert {path.name: path.read_bytes() for path in Path().iterdir()} == earlier


@pytest.mark.parametrize(("name", "message"), [("vectors.bin.gz", "not compressed"), ("vocab.txt", "another output")])
def test_an_impossible_pair_writes_nothing(small_model, name, message):
    with pytest.raises(ValueError, match=message):
        stanford.save_model(small_model, name, "vocab.txt")
    assert os.listdir() == []


def test_the_default_recipe_is_saved_as_it_was_fitted(lee_model):
    stanford.save_model(lee_model, "vectors.bin", "vocab.txt")
    loaded = stanford.load_model("vectors.bin", "vocab.txt")
    for part in "word_vectors", "context_vectors", "word_biases", "context_biases":
        np.testing.assert_array_equal(getattr(loaded, part), getattr(lee_model, part))

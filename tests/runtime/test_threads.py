"""Work that is shared between threads gives what one thread would."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from checks import assert_same_counts, assert_same_vectors, counted
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from reading import chunks_of
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_info, threadpool_limits

from gensim_glove import Glove
from gensim_glove._runtime.rows import product
from gensim_glove._runtime.threads import one_blas_thread
from gensim_glove.corpus import blocks
from gensim_glove.counting import index
from gensim_glove.parameters import Parameters
from gensim_glove.postprocessing import flattening
from gensim_glove.postprocessing.letters import END, START, letters_of
from gensim_glove.settings import Settings

ROOMY = {"memory_limit": "100GB"}  # so that memory does not cap the threads


@pytest.mark.long
def test_64_threads_give_the_vectors_of_one(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2**11)
    monkeypatch.setattr(index, "_LEAST_SHARE", 1)
    monkeypatch.setattr(flattening, "_LEAST_CELLS", 0)
    settings = {"corpus_file": datapath("head500.noblanks.cor"), "min_count": 1, "vector_size": 16, "epochs": 2}
    one, many = (Glove(workers=workers, backend="cpu", **settings, **ROOMY) for workers in (1, 64))
    assert len(one.wv) > 20_000 and len(one._embeddings.projection.extra) == len(one.wv)
    assert_same_counts(one, many)
    assert_same_vectors(one, many)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_wrong_byte_is_placed_in_the_whole_file(line_end, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2**11)
    Path("text.txt").write_bytes((b"a b" + line_end) * 900 + b"caf\xe9" + (line_end + b"c d") * 99)
    with pytest.raises(ValueError, match="text.txt, line 901: byte 0xe9"):
        counted(corpus_file="text.txt", workers=8, **ROOMY)


def test_a_file_for_each_document(lee, lee_model):
    Path("folder").mkdir()
    for number, document in enumerate(lee):
        Path("folder", f"{number:03}").write_text(" ".join(document), encoding="utf-8-sig")
    assert len(chunks_of(corpus_file="folder")) == 1
    assert_same_counts(counted(corpus_file="folder", min_count=5), lee_model)
    Path("folder", "123").write_bytes(b"tea\ncaf\xe9")
    with pytest.raises(ValueError, match="123, line 2: byte 0xe9"):
        counted(corpus_file="folder")


@pytest.mark.parametrize("column", [None, "text"])
def test_compressed_shards_are_one_text(lee, lee_model, column, caplog):
    names = [f"{number}.gz" for number in range(10)]
    for number, name in enumerate(names):
        lines = [" ".join(document) for document in lee[30 * number : 30 * number + 30]]
        rows = [json.dumps({column: line}) for line in [*lines, None]] if column else lines
        Path(name).write_bytes(gzip.compress("\n".join(rows).encode()))
    settings = {"corpus_file": names, "column": column, "workers": 4, **ROOMY}
    assert_same_counts(counted(min_count=5, **settings), lee_model)
    assert ("skipped 10 missing" in caplog.text) == bool(column)

    Path("7.gz").write_bytes(Path("7.gz").read_bytes()[:-100])
    with pytest.raises(ValueError, match="7.gz is cut short"):
        counted(**settings)


def test_starting_vectors_are_one_stream_of_random_numbers():
    weights = Parameters.empty(33, tied=False).grown(20_001, Settings(seed=7), threads=3)
    expected = (np.random.default_rng([7, 0]).random((2, 20_001, 33), np.float32) - 0.5) / 33
    np.testing.assert_array_equal(weights.vectors, expected)


@given(st.integers(0, 99), st.sampled_from([0, 1, 30, 9000]), st.integers(1, 35), st.floats(0, 1))
def test_a_sparse_product_is_that_of_numpy(seed, rows, size, density):
    random = np.random.default_rng(seed)
    matrix = random.random((rows, 9), np.float32) * (random.random((rows, 9)) < density)
    vectors, earlier = random.random((9, size), np.float32), random.random((rows, size), np.float32)
    found = product(csr_matrix(matrix), vectors, 3, onto=earlier.copy())
    np.testing.assert_allclose(found, earlier + matrix @ vectors, atol=1e-5)


@given(st.lists(st.text("ab1 \0é\ud800\uffff😀", max_size=4), min_size=1))
def test_letters_are_in_the_order_that_python_sorts_them(keys):
    letters = letters_of(keys)
    rows = sorted((row for row, key in enumerate(keys) if "1" not in key), key=keys.__getitem__)
    assert letters.rows.tolist() == rows
    assert letters.characters.tolist() == [code for row in rows for code in (START, *map(ord, keys[row]), END)]


def test_blas_gets_its_threads_back_when_the_last_holder_is_done():
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        between = threads()
        second.__exit__(None, None, None)
        assert between <= {1} and threads() == before

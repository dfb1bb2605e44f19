"""The small structures in which words and counts are kept."""

import io

import numpy as np
import pytest
from checks import counted
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix, random_array

from gensim_glove import Counts
from gensim_glove._runtime.hashing import ABSENT, Numbering
from gensim_glove._runtime.resources import Resources
from gensim_glove.cooccurrence.compact import Compact
from gensim_glove.corpus.chunk import DOCUMENT_END, SPACE, byte_kinds, tokenize

keys = st.lists(st.integers(0, 20) | st.integers(0, 2**64 - 1), max_size=30)
seeds = st.integers(0, 99)


def random_counts(seed, size, symmetric):
    matrix = random_array((size, size), density=0.3, rng=seed, dtype=np.float32).toarray() + np.eye(size, dtype="f4")
    matrix = matrix + matrix.T if symmetric else matrix
    return matrix, Counts.from_matrix(matrix, range(size))


@given(st.lists(keys, max_size=4), keys)
def test_keys_are_numbered_as_they_first_come(batches, sought):
    numbering, expected = Numbering(), {}
    for batch in batches:
        numbers = [expected.setdefault(key, len(expected)) for key in batch]
        assert numbering.add(np.array(batch, np.uint64)).tolist() == numbers
    assert numbering.keys.tolist() == list(expected)
    assert numbering.find(np.array(sought, np.uint64)).tolist() == [expected.get(key, ABSENT) for key in sought]


@given(st.lists(st.text("aé中\0\ud800", min_size=1, max_size=3), min_size=1))
def test_spellings_give_back_their_words(words):
    text = b"\xff".join(word.encode("utf-8", "surrogatepass") for word in words) + b"\xfe"
    chunk = tokenize(text, byte_kinds({0xFF: SPACE, 0xFE: DOCUMENT_END}))
    assert chunk.words.take(chunk.ids[:-1]).tolist() == words


@given(seeds, st.integers(0, 600), st.sampled_from([9, 2**16, 2**20]), st.integers(1, 400))
def test_a_compact_stripe_loses_no_bit(seed, cells, columns, distinct):
    random = np.random.default_rng(seed)
    values = random.choice(random.lognormal(0, 9, distinct).astype(np.float32), cells)
    stripe = csr_matrix((values, (random.integers(5, size=cells), random.integers(columns, size=cells))), (5, columns))
    for found, expected in zip(
        Compact.of(stripe).expanded(), (stripe.data, stripe.indices, stripe.indptr), strict=True
    ):
        np.testing.assert_array_equal(found, expected)


def test_exact_sums_are_kept_small_and_to_the_bit():
    random = np.random.default_rng(0)
    halves_like_floats = [2**31, 0x7F800001, 0xFFC00000, 2**63 - 1]  # minus zero, and NaNs
    sums = random.choice([*halves_like_floats, 2**30, 2**30 // 3], (60, 500))
    sums[0] = random.integers(1, 2**63, 500)
    compact = Compact.of(csr_matrix(sums))
    assert (csr_matrix(compact.expanded(np.int64)).toarray() == sums).all()
    assert sum(array.nbytes for array in compact) < 5 * sums.size


@pytest.mark.parametrize("name", ["palette", "rare", "jumps"])
def test_a_compact_stripe_whose_arrays_do_not_fit_is_refused(name):
    compact = Compact.of(csr_matrix(np.random.default_rng(0).random((30, 30), np.float32)))
    with pytest.raises(ValueError, match="its arrays"):
        compact._replace(**{name: getattr(compact, name)[:-1]}).expanded()


def test_saved_counts_take_under_four_bytes_a_cell(lee):
    counts = counted(lee)
    counts.write(file := io.BytesIO())
    assert file.tell() < 4 * counts.matrix.nnz


@given(seeds, st.integers(1, 40), st.booleans())
def test_rows_are_whole_though_only_a_triangle_is_kept(seed, size, symmetric):
    matrix, counts = random_counts(seed, size, symmetric)
    wanted = np.random.default_rng(seed).permutation(size)[:5]
    np.testing.assert_array_equal(counts.matrix.toarray(), matrix)
    np.testing.assert_array_equal(counts.rows(wanted).toarray(), matrix[wanted])


@pytest.mark.parametrize("kinds", [(True, True), (True, False), (False, True)])
def test_counts_add_up_whether_or_not_they_are_symmetric(kinds):
    (first, own), (second, other) = (random_counts(seed, 30, symmetric) for seed, symmetric in enumerate(kinds))
    total = own.plus(other, Resources().configure(2, 10**9, None))
    np.testing.assert_array_equal(total.matrix.toarray(), first + second)
    assert total.symmetric == all(kinds)

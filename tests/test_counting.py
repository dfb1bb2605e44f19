import numpy as np
import pytest
import reference
from checks import assert_same_counts, counted
from hypothesis import given
from hypothesis import strategies as st

from gensim_glove import Counts, Glove, counting
from gensim_glove._runtime.resources import Resources
from gensim_glove.corpus import documents

corpora = st.lists(st.lists(st.sampled_from("abcdefghijklmnopqrst"), max_size=40), max_size=8).map(
    lambda corpus: [*corpus, ["a", "b", "a", "b"]]
)


def cut_small(patch, tokens):
    """Make chunks and segments end in the middle of documents."""
    configure = Resources.configure

    def configure_small(self, *arguments):
        configure(self, *arguments)
        self.segment_tokens = 2 * tokens

    patch.setattr(documents, "CHUNK_TOKENS", tokens)
    patch.setattr(Resources, "configure", configure_small)


@pytest.mark.parametrize("make", [Glove, Glove.paper])
def test_hand_counted_matrix(make):
    corpus = [text.split() for text in ("I like deep learning .", "I like NLP .", "I enjoy flying .")]
    model = make(corpus, window=1, min_count=1, epochs=1)
    rows = [model.wv.key_to_index[word] for word in ["I", "like", "enjoy", "deep", "learning", "NLP", "flying", "."]]
    assert model.cooccurrence.toarray()[np.ix_(rows, rows)].tolist() == [
        [0, 2, 1, 0, 0, 0, 0, 0],
        [2, 0, 0, 1, 0, 1, 0, 0],
        [1, 0, 0, 0, 0, 0, 1, 0],
        [0, 1, 0, 0, 1, 0, 0, 0],
        [0, 0, 0, 1, 0, 0, 0, 1],
        [0, 1, 0, 0, 0, 0, 0, 1],
        [0, 0, 1, 0, 0, 0, 0, 1],
        [0, 0, 0, 0, 1, 1, 1, 0],
    ]


def test_reference_by_hand():
    corpus = [["a", "?", "b", "a"]]
    assert reference.count(corpus, "ab", 2).tolist() == [[1, 2], [2, 0]]
    assert reference.count(corpus, "ab", 2, symmetric=False).tolist() == [[0.5, 1], [1, 0]]
    assert reference.count(corpus, "ab", 2, repeat_weight=0.5).tolist() == [[0.75, 1.5], [1.5, 0]]


@given(corpora, st.integers(1, 50), st.booleans(), st.booleans(), st.integers(1, 2), st.integers(1, 30))
def test_counts_match_reference_however_the_text_is_cut(corpus, window, symmetric, weighting, min_count, tokens):
    with pytest.MonkeyPatch.context() as patch:
        cut_small(patch, tokens)
        model = counted(corpus, window=window, symmetric=symmetric, distance_weighting=weighting, min_count=min_count)
    expected = reference.count(corpus, model.wv.index_to_key, window, symmetric, weighting)
    np.testing.assert_allclose(model.cooccurrence.toarray(), expected, rtol=1e-6)
    assert model.cooccurrence.has_canonical_format


@given(corpora, st.integers(1, 8), st.booleans(), st.integers(2, 15), st.integers(1, 30))
def test_repeats_in_a_passage_are_discounted(corpus, window, symmetric, passage, tokens):
    with pytest.MonkeyPatch.context() as patch:
        cut_small(patch, tokens)
        patch.setattr(counting, "PASSAGE", passage)
        patch.setattr(counting, "keep_chances", lambda counts, _: np.full(len(counts), 1 - 1e-12))
        model = counted(corpus, window=window, symmetric=symmetric, repeat_weight=0.25)
    passages = [document[start : start + passage] for document in corpus for start in range(0, len(document), passage)]
    expected = reference.count(passages, model.wv.index_to_key, window, symmetric, repeat_weight=0.25)
    np.testing.assert_allclose(model.cooccurrence.toarray(), expected, rtol=1e-6)


def test_subsampled_counts_do_not_depend_on_the_cuts(lee, monkeypatch):
    whole = counted(lee)
    cut_small(monkeypatch, 3001)
    assert_same_counts(counted(lee, workers=1), whole)
    assert (whole.cooccurrence != whole.cooccurrence.T).nnz == 0


def test_subsampling_keeps_the_expected_share():
    model = counted([["common", f"rare{n % 100}"] for n in range(16_000)], window=1, sample=4000)
    assert model.cooccurrence[0].sum() == pytest.approx(16_000 * (4000 / 16_000) ** 0.5, rel=0.03)


def test_sums_do_not_stall_at_float32_precision():
    model = counted([["a"] * 3_000_000], window=10, sample=0)
    expected = sum(2 * (3_000_000 - distance) / distance for distance in range(1, 11))
    assert model.cooccurrence[0, 0] == pytest.approx(expected, rel=1e-7)


def test_a_window_wider_than_any_document():
    assert counted([list("abc")], window=10**9, distance_weighting=False).cooccurrence.sum() == 6


def test_more_words_than_fit_in_16_bits():
    model = counted([[f"w{n}" for n in range(70_000)]], window=1)
    assert model.cooccurrence.nnz == 2 * 69_999
    assert model.cooccurrence[model.wv.key_to_index["w0"], model.wv.key_to_index["w1"]] == 1


def test_adding_counts_with_different_stripes(lee, monkeypatch):
    few = counted(lee)
    monkeypatch.setattr(counting, "stripes_for", lambda cells: 64)
    many = counted(lee)
    total = few.counts.plus(many.counts, Resources(few))
    assert len(total.stripes) == 64
    assert (total.matrix != 2 * few.cooccurrence).nnz == 0


def test_saved_counts_train_like_the_corpus(lee, lee_model):
    counted(lee, min_count=5).counts.save("counts.npz")
    assert Counts.load("counts.npz").words == lee_model.counts.words
    np.testing.assert_array_equal(
        Glove.from_cooccurrence("counts.npz", vector_size=24).wv.vectors, lee_model.wv.vectors
    )
    with pytest.raises(ValueError, match="made with window=10"):
        Glove.from_cooccurrence("counts.npz", window=3)


def test_cut_counts_are_refused(lee_model, tmp_path):
    lee_model.counts.save(path := tmp_path / "counts.npz")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match="not a whole file"):
        Counts.load(path)

import numpy as np
import pytest
import reference
from checks import assert_same_counts, cell, counted
from generators import corpora
from gensim.corpora import Dictionary
from hypothesis import given
from hypothesis import strategies as st
from reading import cut_small

from gensim_glove import Counts, Glove, count_cooccurrence, probability_ratios
from gensim_glove._runtime.resources import Resources
from gensim_glove.counting import index, plan, segments, texts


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
        counts = counted(corpus, window=window, symmetric=symmetric, distance_weighting=weighting, min_count=min_count)
    expected = reference.count(corpus, counts.words, window, symmetric, weighting)
    np.testing.assert_allclose(counts.matrix.toarray(), expected, rtol=1e-6)
    assert counts.matrix.has_canonical_format


@given(corpora, st.integers(1, 8), st.booleans(), st.integers(2, 15), st.integers(1, 30))
def test_repeats_in_a_passage_are_discounted(corpus, window, symmetric, passage, tokens):
    with pytest.MonkeyPatch.context() as patch:
        cut_small(patch, tokens)
        patch.setattr(segments, "PASSAGE", passage)
        patch.setattr(texts, "keep_chances", lambda counts, _: np.full(len(counts), 1 - 1e-12))
        counts = counted(corpus, window=window, symmetric=symmetric, repeat_weight=0.25)
    passages = [document[start : start + passage] for document in corpus for start in range(0, len(document), passage)]
    expected = reference.count(passages, counts.words, window, symmetric, repeat_weight=0.25)
    np.testing.assert_allclose(counts.matrix.toarray(), expected, rtol=1e-6)


def test_subsampled_counts_do_not_depend_on_the_cuts(lee, monkeypatch):
    whole = counted(lee)
    cut_small(monkeypatch, 3001)
    monkeypatch.setattr(index, "PASSAGE", segments.PASSAGE)
    assert_same_counts(counted(lee, workers=1), whole)
    assert (whole.matrix != whole.matrix.T).nnz == 0


def test_subsampling_keeps_the_expected_share():
    counts = counted([["common", f"rare{n % 100}"] for n in range(16_000)], window=1, sample=4000)
    assert counts.matrix[0].sum() == pytest.approx(16_000 * (4000 / 16_000) ** 0.5, rel=0.03)


def test_sums_do_not_stall_at_float32_precision():
    counts = counted([["a"] * 3_000_000], window=10, sample=0)
    expected = sum(2 * (3_000_000 - distance) / distance for distance in range(1, 11))
    assert counts.matrix[0, 0] == pytest.approx(expected, rel=1e-7)


def test_a_window_wider_than_any_document():
    assert counted([list("abc")], window=10**9, distance_weighting=False).matrix.sum() == 6


def test_more_words_than_fit_in_16_bits():
    counts = counted([[f"w{n}" for n in range(70_000)]], window=1)
    assert counts.matrix.nnz == 2 * 69_999
    assert cell(counts, "w0", "w1") == 1


def test_adding_counts_with_different_stripes(lee, monkeypatch):
    few = counted(lee)
    monkeypatch.setattr(plan, "stripes_for", lambda cells: 64)
    many = counted(lee)
    total = few.plus(many, Resources().configure(1, None, None))
    assert (total.matrix != 2 * few.matrix).nnz == 0


def test_saved_counts_train_like_the_corpus(lee, lee_model):
    counted(lee, min_count=5).save("counts.npz")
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


def test_counting_without_a_model_gives_a_models_counts(lee, lee_file, lee_model):
    assert_same_counts(count_cooccurrence(lee), lee_model)
    assert_same_counts(count_cooccurrence(corpus_file=lee_file, workers=1, memory_limit="2MB"), lee_model)
    with pytest.raises(ValueError, match="min_count=5"):
        count_cooccurrence([["too", "little"]])


def test_a_count_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(segments, "UNIT", 2**50)  # lowers the limit to 8,192
    assert counted([["a"] * 90], window=100, distance_weighting=False, repeat_weight=1).matrix[0, 0] == 90 * 89
    for tokens in 10**6, 30:  # in one segment, and when segments are merged
        cut_small(monkeypatch, tokens)
        with pytest.raises(OverflowError, match="above the limit.*narrow the window"):
            counted([["a"] * 60] * 9, window=100, distance_weighting=False)


def test_counts_record_whether_they_were_subsampled(lee):
    model = Glove(lee[:30], epochs=1, sample=1000)
    assert model.counts.is_raw
    model.train(lee * 3, epochs=1)
    model.counts.save("counts")
    assert not model.counts.is_raw and not Counts.load("counts").is_raw
    with pytest.raises(ValueError, match="raw counts"):
        probability_ratios(model, ["he", "it"], ["said"])

    model = Glove(min_count=1)
    model.build_vocab_from_freq({"rare": 1, "here": 1} | {f"common{n}": 10**9 for n in range(3)})
    assert model.build_cooccurrence([["rare", "here"]]).is_raw


def test_rows_and_columns_have_their_own_keys():
    counts = Counts.from_matrix([[1, 0, 2], [0, 3, 0]], ["a", "b"], contexts={"z": 2, "x": 0, "y": 1})
    counts.save("counts")
    for each in counts, Counts.load("counts"):
        assert (list(each.words), each.contexts, each.shape) == (["a", "b"], ["x", "y", "z"], (2, 3))
        assert each.matrix.toarray().tolist() == [[1, 0, 2], [0, 3, 0]]
        assert each.row(-1).toarray().tolist() == [[0, 3, 0]]
    with pytest.raises(ValueError, match="columns are the words"):
        Glove.from_cooccurrence(counts)


@pytest.mark.parametrize(
    "keys",
    [
        {"pear": 2, "apple": 0, "fig": 1},
        {"pear": np.int64(2), "apple": np.int64(0), "fig": np.int64(1)}.keys(),
        {2: "pear", 0: "apple", 1: "fig"},
        Dictionary([["pear", "fig", "apple"]]),
        {"apple": 7, "fig": 9, "pear": 7},
        np.array(["apple", "fig", "pear"]),
    ],
    ids=["rows", "keys of rows", "words by row", "Dictionary", "frequencies", "array"],
)
def test_the_numbers_of_a_mapping_are_the_rows(keys):
    model = Glove.from_cooccurrence([[0, 1, 5], [1, 0, 2], [5, 2, 0]], keys, epochs=1)
    assert model.wv.index_to_key == ["apple", "fig", "pear"]
    assert cell(model.counts, "apple", "pear") == 5

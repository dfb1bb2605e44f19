import calibration
import numpy as np
import pytest
from generators import planted

from gensim_glove import Glove
from gensim_glove.studies import resample


@pytest.fixture(scope="module")
def study(topics):
    return resample(iter(topics), vector_size=16)


def test_the_estimate_is_the_plain_models(study, topics):
    np.testing.assert_array_equal(study.model.wv.vectors, Glove(topics, vector_size=16).wv.vectors)
    again = resample(topics, vector_size=16, workers=1)
    assert all(np.array_equal(a.vectors, b.vectors) for a, b in zip(study.refits, again.refits, strict=True))


def test_a_planted_bias_excludes_zero_and_an_absent_one_does_not(study):
    real = study.interval(lambda wv: wv.similarity("t0w0", "t0w1") - wv.similarity("t0w0", "t1w1"))
    absent = study.interval(lambda wv: wv.similarity("t0w0", "t1w0") - wv.similarity("t0w0", "t1w1"))
    assert 0 < real.low < real.estimate < real.high and absent.low < 0 < absent.high
    narrow, wide = (study.interval(lambda wv: wv.rank("t0w0", "t0w1"), level) for level in (0.5, 0.99))
    assert wide.low < narrow.low < narrow.high < wide.high


def test_intervals_cover_other_text():
    documents = planted(400, 10, 120_000, 100, signal=0.4, zipf=0.7)
    assert 92 < calibration.coverage(calibration.samples_of(documents, 30_000, 3), vector_size=24)["covered"] < 98.5


def test_neighbours_recur_only_if_they_are_real(study):
    assert [recurs for _, _, recurs in study.neighbours("t0w0", 29)] == [1] * 29
    assert study.neighbours("t0w0", 3).to_pandas()["recurs"].mean() < 0.6  # a topic's words are interchangeable


def test_a_word_of_one_document_is_in_every_refit_and_is_uncertain(topics):
    study = resample([*topics, ["rare", "t0w0", "t0w1"] * 6], vector_size=16)
    rare, usual = (study.interval(lambda wv, word=word: wv.similarity(word, "t0w0")) for word in ("rare", "t0w2"))
    assert rare.high - rare.low > 2 * (usual.high - usual.low)


def test_tables_and_fine_tuning(topics, study):
    table = {"text": [None, *map(" ".join, topics)]}
    tuned = resample(table, column="text", pretrained=study.model.wv, mu=1e6, refits=2)
    estimate, low, high = tuned.interval(lambda wv: wv.similarity("t0w0", "t0w1"))
    assert estimate == pytest.approx(study.model.wv.similarity("t0w0", "t0w1"), abs=1e-3) and high - low < 0.02


def test_too_few_documents_are_refused(topics):
    for documents in topics[:19], [*topics[:100], topics[0] * 100], []:
        with pytest.raises(ValueError, match="needs 20 documents"):
            resample(documents)

import numpy as np
import pytest
from gensim.corpora import Dictionary, HashDictionary
from gensim.test.utils import common_texts

from gensim_glove import Glove

DICTIONARY = Dictionary(common_texts)


def unread():
    raise AssertionError("the corpus was read before the settings were checked")
    yield


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("vector_size", 0), ("vector_size", 2.5), ("window", 0), ("window", "5"), ("epochs", 0), ("epochs", True),
        ("x_max", 0), ("x_max", float("nan")), ("exponent", -1), ("alpha", 0), ("alpha", float("inf")),
        ("min_alpha", -1), ("sample", -1), ("workers", 0), ("seed", -1), ("min_count", -1), ("mu", -1),
        ("symmetric", "no"), ("backend", "gpu"), ("encoding", "utf-9"), ("memory_limit", "lots"), ("memory_limit", 0),
        ("pretrained", {"a": [1]}), ("dictionary", ["a"]), ("size", 10), ("windows", 3),
    ],
)  # fmt: skip
def test_meaningless_settings_are_named_before_reading(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        Glove(unread(), **{name: value})


@pytest.mark.parametrize(
    ("corpus", "settings", "error", "message"),
    [
        (["plain text", "not tokens"], {}, TypeError, "document 0 is the string"),
        ([["fine"], "not tokens"], {}, TypeError, "document 1 is the string"),
        ("corpus.txt", {}, TypeError, "corpus_file="),
        (5, {}, TypeError, "token lists"),
        ([["a"], float("nan")], {}, TypeError, "document 1 is nan"),
        ([[1, 2, 3]], {}, TypeError, "must be strings, got 1"),
        ([[["nested", "list", "here"]]], {}, TypeError, "must be strings"),
        ([], {}, ValueError, "empty"),
        ([[], []], {}, RuntimeError, "empty"),
        (common_texts, {}, ValueError, "min_count=5 times .the commonest occurs 4"),
        ([["a"], ["b"]], {"min_count": 1}, ValueError, "no two words co-occur"),
        ([["a"]], {"corpus_file": "x"}, TypeError, "not both"),
        (None, {"corpus_file": "missing.txt"}, FileNotFoundError, "missing.txt"),
        (None, {"corpus_file": common_texts}, TypeError, "must be a path"),
        ([[(0, 1)]], {}, TypeError, "dictionary="),
        ([[(99, 1)]], {"dictionary": DICTIONARY}, ValueError, "id 99"),
        ([[(0, -0.5)]], {"dictionary": DICTIONARY}, ValueError, "negative"),
        ([[(0, 1e12)]], {"dictionary": DICTIONARY}, ValueError, "scale it down"),
        ([["a", "b"]], {"dictionary": DICTIONARY}, ValueError, "dictionary"),
        (common_texts, {"dictionary": DICTIONARY.token2id}, TypeError, "ids to words"),
        (common_texts, {"dictionary": HashDictionary(common_texts)}, TypeError, "HashDictionary"),
    ],
)
def test_bad_corpora(corpus, settings, error, message):
    with pytest.raises(error, match=message):
        Glove(corpus, **settings)


@pytest.mark.parametrize(
    ("matrix", "keys", "message"),
    [
        (np.ones((2, 3)), "ab", "square"),
        (np.ones(2), "ab", "square"),
        (np.ones((2, 2)), "abc", "2 rows but there are 3 keys"),
        (np.ones((2, 2)), "aa", "'a' appears twice"),
        (np.ones((2, 2)), [1, 2], "strings"),
        (np.ones((2, 2)), None, "needs keys"),
        ([[1, 1], [-1, 1]], "ab", "-1.0 for 'b' and 'a'"),
        ([[1, np.nan], [1, 1]], "ab", "finite"),
        ([[1, 1e300], [1, 1]], "ab", "finite"),
        (np.zeros((2, 2)), "ab", "nothing to train on"),
    ],
)
def test_bad_matrices(matrix, keys, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Glove.from_cooccurrence(matrix, keys)


def test_a_refused_call_loses_nothing():
    model = Glove(common_texts, min_count=1)
    vectors, matrix = model.wv.vectors.copy(), model.cooccurrence
    for call in model.train, model.build_vocab:
        with pytest.raises(ValueError):
            call([])
    with pytest.raises(ValueError, match="no two words"):
        model.train([["unknown", "words"]])
    with pytest.raises(ValueError, match="start_alpha"):
        model.train(start_alpha=-1)
    assert model.cooccurrence is matrix
    np.testing.assert_array_equal(model.wv.vectors, vectors)
    assert model.train(epochs=1) == (29, 29)

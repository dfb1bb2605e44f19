import numpy as np
import pandas as pd
import pytest
from checks import long_on_tensorflow
from gensim.corpora import Dictionary, HashDictionary
from gensim.test.utils import common_texts
from scipy import sparse

from gensim_glove import Glove
from gensim_glove.settings import SETTINGS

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
        ("scratch_dir", 5), ("encoding", None),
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
        ([[1.5, 2, 3]], {}, TypeError, "must be strings or integers, got 1.5"),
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
        (np.ones((2, 2)), [1.5, 2], "strings or integers"),
        (np.ones((2, 2)), {"a", "b"}, "no order"),
        (np.ones((2, 2)), {"a": 0, "b": 5}, "does not number its words from 0 to 1"),
        (np.ones((3, 3)), {"a": 3, "b": 1, "c": 2}, "does not number"),
        (pd.DataFrame(np.ones((2, 2)), list("ab"), list("ba")), "ab", "not in the order of keys"),
        (sparse.csr_matrix(([1.0], [10**6], [0, 1, 1]), (2, 2)), "ab", "malformed.*only 2 columns"),
        (sparse.csr_array(([1.0], [-7], [0, 1, 1]), (2, 2)), "ab", "malformed"),
        (sparse.csc_matrix(([1.0], [1], [0, 10**6, 1]), (2, 2)), "ab", "malformed.*indptr"),
        (np.full((2, 2), 1e-60), "ab", "multiply the matrix"),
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
    with pytest.raises(ValueError):
        model.build_vocab([])
    assert model.train([]) == (0, 0)
    model.column = "text"
    with pytest.raises(ValueError, match="no column"):
        model.train([{"body": "unknown words"}], accumulate=False)
    model.column = None
    with pytest.raises(ValueError, match="start_alpha"):
        model.train(start_alpha=-1)
    assert model.cooccurrence is matrix
    np.testing.assert_array_equal(model.wv.vectors, vectors)
    assert model.train(epochs=1) == (29, 29)


@pytest.mark.parametrize(("integer", "real"), [(np.int32, np.float32), (np.uint8, np.float64), (np.int16, np.float16)])
def test_numpy_scalars_work_as_plain_ones(topics, integer, real):
    plain = {"vector_size": 100, "window": 120, "epochs": 2, "seed": 200, "min_count": 2, "max_final_vocab": 250}
    plain |= {"workers": 2, "x_max": 8.0, "alpha": 0.03125, "mu": 0.5, "sample": 0.125, "flattening": 0.25}
    scalars = {name: (integer if SETTINGS[name].kind is int else real)(value) for name, value in plain.items()}
    model = Glove(topics, tied=np.True_, memory_limit=np.int32(10**9), checkpoint_dir="run", **scalars)
    model.counts.save("counts")
    np.testing.assert_array_equal(model.wv.vectors, Glove(topics, **plain).wv.vectors)
    assert model.train(epochs=integer(1), start_alpha=real(0.01))[1] == 12_000
    assert model.estimate_memory(np.int32(10**8))["vectors"] == 4 * 10**10


@pytest.mark.parametrize(("name", "value"), [("vector_size", 1000), ("vector_size", 2), ("tied", False)])
@long_on_tensorflow
def test_settings_of_the_weights_wait_for_new_weights(topics, backend, name, value):
    changed, unchanged = (Glove(topics, vector_size=8, epochs=1, backend=backend) for _ in range(2))
    setattr(changed, name, value)
    for model in changed, unchanged:
        model.build_vocab([["new"] * 5], update=True)
        model.train()
    np.testing.assert_array_equal(changed.wv.vectors, unchanged.wv.vectors)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda wv: wv.key_to_index.update(human=10**6), "key_to_index"),
        (lambda wv: wv.key_to_index.update(human=-1), "key_to_index"),
        (lambda wv: wv.index_to_key.append("extra"), "wv has 13 words"),
        (lambda wv: setattr(wv, "vectors", wv.vectors[:, :3]), "shape"),
        (lambda wv: setattr(wv, "vectors_lockf", np.array([np.nan])), "vectors_lockf"),
        (lambda wv: setattr(wv, "vectors_lockf", np.empty(0)), "vectors_lockf"),
        (lambda wv: wv.vectors.fill(np.inf), "infinite"),
    ],
)
def test_a_spoiled_wv_never_reaches_a_kernel(spoil, message):
    model = Glove(common_texts, min_count=1)
    spoil(model.wv)
    with pytest.raises(ValueError, match=message):
        model.train(common_texts)

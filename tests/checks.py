"""Measures and marks that several test files share."""

import numpy as np
import pyarrow as pa
import pytest
from gensim.models.callbacks import CallbackAny2Vec

from gensim_glove import count_cooccurrence


def long(*values):
    """A case of a test that `tox` leaves to `tox -e long`."""
    return pytest.param(*values, marks=pytest.mark.long)


long_on_tensorflow = pytest.mark.parametrize("backend", ["cpu", long("tensorflow")], indirect=True)


def purity(wv):
    """The share of the `topics` words whose nearest neighbour has the same topic."""
    return np.mean([wv.most_similar(word, topn=1)[0][0][:2] == word[:2] for word in wv.index_to_key])


def counted(corpus=None, corpus_file=None, **settings):
    """Counts of every word."""
    return count_cooccurrence(corpus, corpus_file, **{"min_count": 1} | settings)


def cell(counts, row, column):
    words = list(counts.words)
    return counts.matrix[words.index(row), words.index(column)]


def assert_same_counts(first, second):
    """Each is a model or counts."""
    first, second = (getattr(each, "counts", each) for each in (first, second))
    assert list(first.words) == list(second.words)
    assert (first.matrix != second.matrix).nnz == 0


def assert_close_counts(first, second):
    """As sums in another order are, whatever the order of the words."""
    first, second = (getattr(each, "counts", each) for each in (first, second))
    assert first.words.keys() == second.words.keys()
    row_of = {word: row for row, word in enumerate(second.words)}
    rows = [row_of[word] for word in first.words]
    np.testing.assert_allclose(first.matrix.toarray(), second.matrix[rows][:, rows].toarray(), rtol=1e-5)


def assert_same_vectors(model, other):
    assert model.wv.index_to_key == other.wv.index_to_key
    np.testing.assert_array_equal(model.wv.vectors, other.wv.vectors)


def callback(**hooks):
    """A callback with these hooks, such as on_epoch_end=function."""
    return type("Callback", (CallbackAny2Vec,), {name: staticmethod(hook) for name, hook in hooks.items()})()


def ctrl_c_after(epochs):
    """A callback that interrupts training, once, when the model has had so many epochs."""
    pending = [KeyboardInterrupt]

    def interrupt(model):
        if len(model.losses) == epochs and pending:
            raise pending.pop()

    return callback(on_epoch_begin=interrupt)


def zstd_compress(content):
    return pa.compress(content, "zstd", asbytes=True)


def found(model, categories):
    """The share of a word's three nearest neighbours that are of its category."""
    vectors, kinds = model.wv.get_normed_vectors(), np.array(model.wv.index_to_key, int) % categories
    asked = np.arange(len(vectors))[:: len(vectors) // 500 + 1]
    cosines = vectors[asked] @ vectors.T
    assert np.isfinite(cosines).all()
    cosines[np.arange(len(asked)), asked] = -9
    return np.mean(kinds[np.argpartition(-cosines, 3)[:, :3]] == kinds[asked, None])

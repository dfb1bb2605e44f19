"""Measures that several test files share."""

import numpy as np

from gensim_glove import Glove


def purity(wv):
    """The share of the `topics` words whose nearest neighbour has the same topic."""
    return np.mean([wv.most_similar(word, topn=1)[0][0][:2] == word[:2] for word in wv.index_to_key])


def counted(corpus=None, corpus_file=None, **settings):
    """A model that has counted but not trained."""
    model = Glove(**{"min_count": 1, "vector_size": 1} | settings)
    model.build_vocab(corpus, corpus_file)
    model.build_cooccurrence()
    return model


def assert_same_counts(model, other):
    assert model.wv.index_to_key == other.wv.index_to_key
    assert (model.cooccurrence != other.cooccurrence).nnz == 0


def assert_same_vectors(model, other):
    assert model.wv.index_to_key == other.wv.index_to_key
    np.testing.assert_array_equal(model.wv.vectors, other.wv.vectors)


class OnEpochEnd:
    """A callback that calls `action(model)` after each epoch."""

    def __init__(self, action):
        self.on_epoch_end = action
        self.on_train_begin = self.on_train_end = self.on_epoch_begin = lambda model: None

"""`GloveVectorizer` among scikit-learn's tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from gensim_glove import Glove
from gensim_glove.sklearn import GloveVectorizer

TEXTS = ["Police closed the road.", None, "the police closed a road", "Xyzzy plugh", "xyzzy plughs"]


@pytest.mark.filterwarnings("ignore:Can't test estimator")
def test_scikit_learns_checks():
    estimator_checks.check_estimator(GloveVectorizer())
    for name in "no_attributes_set_in_init", "parameters_default_constructible", "get_params_invariance", "set_params":
        getattr(estimator_checks, f"check_{name}")("GloveVectorizer", GloveVectorizer())


def test_rows_are_the_models_beside_a_lexical_part(lee_model):
    settings = {"lowercase": True, "tokenize": True}
    dense = GloveVectorizer(lee_model, lexical=False, **settings).fit_transform(TEXTS)
    np.testing.assert_array_equal(dense, lee_model.embed(TEXTS, **settings))
    vectorizer = GloveVectorizer(lee_model.wv)
    rows = vectorizer.fit_transform(iter(TEXTS))
    assert abs(rows - vectorizer.transform(TEXTS)).max() < 1e-6 > abs(rows[2] - vectorizer.transform(TEXTS[2:3])).max()
    assert rows.shape[1] == len(vectorizer.get_feature_names_out()) and rows.dtype == np.float32
    np.testing.assert_allclose(rows[:3, :24].toarray(), 0.3**0.5 * dense[:3], atol=1e-6)
    cosines = (rows @ rows.T).toarray()
    np.testing.assert_allclose(cosines.diagonal(), [1, 0, 1, 1, 1], atol=1e-6)
    assert cosines[3, 4] > 0.5 and cosines[0, 3] < 0.01  # unknown words meet by their letters
    assert vectorizer.transform([]).shape == (0, rows.shape[1]) and not vectorizer.transform([""]).nnz


def test_a_grid_search_finds_planted_topics_and_no_random_ones(topics):
    texts, labels = [text[:4] for text in topics], np.arange(len(topics)) % 6
    pipeline = make_pipeline(GloveVectorizer(vector_size=12), RidgeClassifier())
    search = GridSearchCV(pipeline, {"glovevectorizer__lexical": [False, 0.5]}, cv=2).fit(texts, labels)
    assert min(search.cv_results_["mean_test_score"]) > 0.95
    assert (pickle.loads(pickle.dumps(search)).predict(texts) == search.predict(texts)).all()
    assert cross_val_score(pipeline, texts, np.random.default_rng(0).permutation(labels), cv=2).mean() < 0.25


def test_clones_and_fitted_ones_do_not_follow_the_model(lee):
    model = Glove(lee[:100], vector_size=8)
    fitted = GloveVectorizer(model, lexical=False).fit(lee)
    before, copied = fitted.transform(lee), clone(fitted)
    model.build_vocab(lee[100:], update=True)
    model.train()
    for vectorizer in fitted, copied.fit(lee), pickle.loads(pickle.dumps(fitted)):
        np.testing.assert_array_equal(vectorizer.transform(lee), before)


def test_a_column_of_a_frame_and_baskets():
    frame = pd.DataFrame({"text": TEXTS})
    assert make_column_transformer((GloveVectorizer(min_count=1), "text")).fit_transform(frame).shape[0] == 5
    vectorizer = GloveVectorizer(vector_size=4).fit([{1, 2, 3}, {2, 3, 4}, {1, 4}])
    assert abs(vectorizer.transform([[1, 2, 3]]) - vectorizer.transform([[3, 1, 2]])).max() < 1e-6


def test_mistakes_are_named():
    with pytest.raises(NotFittedError):
        GloveVectorizer().transform(TEXTS)
    with pytest.raises(ValueError, match="lexical must"):
        GloveVectorizer(lexical=2).fit(TEXTS)
    with pytest.raises(TypeError, match="trained Glove"):
        GloveVectorizer("glove.model").fit(TEXTS)

"""Gensim's own Word2Vec tests, imported unedited from its wheel, with Glove in Word2Vec's place.

The rest of that suite tests word2vec's internals, old pickles, or the differences in docs/word2vec.md.
"""

from types import SimpleNamespace

import pytest
from gensim.test import test_word2vec as upstream

from gensim_glove import Glove

NAMES = {
    "TestWord2VecModel": """
        build_vocab_from_freq cbow_hs_online cbow_neg_online compute_training_loss cosmul
        evaluate_word_analogies file_should_not_be_compressed lambda_rule large_mmap load_on_class_error locking
        max_final_vocab negative_ns_exp no_training_c_format online_learning online_learning_after_save
        online_learning_after_save_from_file online_learning_from_file persistence persistence_from_file
        persistence_keyed_vectors_format_with_vocab persistence_with_constructor_rule
        persistence_word2vec_format persistence_word2vec_format_combination_with_standard_persistence
        persistence_word2vec_format_non_binary persistence_word2vec_format_with_vocab prune_vocab r_n_g
        reset_from rule rule_with_min_count sentences_should_not_be_a_generator sg_hs_online sg_neg_online
        similar_by similarities too_short_binary_word2vec_format too_short_text_word2vec_format total_word_count
    """,
    "TestWMD": "identical_sentences nonzero symmetry",
}


@pytest.mark.filterwarnings("ignore:these Word2Vec settings")
@pytest.mark.parametrize(("case", "name"), [(case, name) for case, names in NAMES.items() for name in names.split()])
def test_upstream(case, name, monkeypatch):
    if case == "TestWMD":
        pytest.importorskip("ot")
    monkeypatch.setattr(upstream, "word2vec", SimpleNamespace(**vars(upstream.word2vec) | {"Word2Vec": Glove}))
    getattr(upstream, case)(f"test_{name}").debug()

"""Integer tokens, from the corpus to the files."""

import pickle

import matplotlib
import numpy as np
import pandas as pd
import pytest
from checks import assert_same_counts, assert_same_vectors, cell, counted, ctrl_c_after
from gensim.corpora import Dictionary
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import documents_of, text_of

from gensim_glove import Counts, Glove, evaluate, load_vectors, probability_ratios, save_vectors
from gensim_glove.cli.paths import ModelOutput
from gensim_glove.cooccurrence.oov import hash_words
from gensim_glove.corpus import documents
from gensim_glove.formats import stanford
from gensim_glove.plots import plot_words

matplotlib.use("Agg")

# Row n draws on the ids that end in the digit n % 4. None is a row number.
WALKS = 1000 + 10 * np.random.default_rng(0).integers(15, size=(300, 12)) + np.arange(300)[:, None] % 4
SMALL = {"vector_size": 8, "epochs": 3, "workers": 1}


@pytest.fixture(scope="module")
def model():
    return Glove(WALKS, **SMALL)


def refilling(walks):
    row = np.empty_like(walks[0])
    for row[:] in walks:
        yield row


def are_integers(keys):
    return {type(key) for key in keys} == {int}


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        list,
        lambda walks: [walks[0].tolist(), *walks[1:-1].astype(np.int16), walks[-1].astype(np.uint64)],
        refilling,
        np.asfortranarray,
        lambda walks: walks.astype(">u2"),
        lambda walks: walks.astype(object),
        lambda walks: map(tuple, walks),
        lambda walks: pd.Series(list(walks)),
    ],
)
def test_every_container_gives_the_same_model(model, convert):
    other = Glove(convert(WALKS), **SMALL)
    assert are_integers(other.wv.index_to_key)
    assert_same_vectors(other, model)
    assert other.counts.origin.batches == model.counts.origin.batches


def test_integers_learn_what_their_digits_do(model):
    np.testing.assert_array_equal(model.wv.vectors, Glove(WALKS.astype(str), **SMALL).wv.vectors)
    assert {key % 10 for key, _ in model.wv.most_similar(np.int32(1002))} == {2}


def test_a_mapped_array_is_read_in_pieces(model, monkeypatch):
    np.save("walks.npy", WALKS)
    for tokens in 100, 7:
        monkeypatch.setattr(documents, "CHUNK_TOKENS", tokens)
        assert_same_counts(counted(np.load("walks.npy", mmap_mode="r")), model)


TOKENS = st.sampled_from([0, 5, "5", -1, "-1", 2**63 - 1, 2**63, 2**64 - 1, 2**64 + 5, -(2**70), "", "tea"])


@settings(max_examples=20)
@given(st.lists(st.lists(TOKENS, max_size=6), max_size=6), st.integers(2, 12))
def test_any_tokens_count_as_distinct_strings_do(corpus, chunk_tokens):
    corpus = [[5, "5"], *corpus]
    whole, named = counted(corpus), counted([list(map(repr, document)) for document in corpus])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "CHUNK_TOKENS", chunk_tokens)
        counts = pickle.loads(pickle.dumps(counted(corpus)))
    assert list(map(repr, counts.words)) == list(named.words)
    assert (counts.matrix != named.matrix).nnz == 0
    assert counts.origin.batches == whole.origin.batches


def test_unsigned_ids_keep_their_values_and_hashes():
    ids = np.array([[2**64 - 1, 2**63, 3]], np.uint64)
    counts = counted(ids)
    assert set(counts.words) == {2**64 - 1, 2**63, 3}
    assert text_of(ids).signature == text_of([list(ids[0])]).signature != text_of([[-1, -(2**63), 3]]).signature
    assert len(set(hash_words([5, "5"]))) == 2


def test_pairs_of_integers_are_not_bags_nor_the_reverse():
    for edges in [(1, 2), (2, 3)], [[1, 2], [2, 3]], np.array([[1, 2], [2, 3]]):
        assert cell(counted(edges), 1, 2) == 1
    assert counted([[(0, 2), (1, 1)]], dictionary={0: 70, 1: np.int8(9)}).words == {70: 2, 9: 1}
    with pytest.raises(TypeError, match="dictionary="):
        counted([[(1, 2), (2, 3)]])
    with pytest.raises(TypeError, match=r"strings or integers, got \(1, 2\)"):
        counted([[1, 2], [(1, 2)]])
    with pytest.raises(ValueError, match="not ids in a dictionary"):
        counted([(0, 2), (1, 1)], dictionary=Dictionary([["tea", "milk"]]))


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        (WALKS.astype(float), {}, "strings or integers.*int()"),
        (WALKS > 1050, {}, "strings or integers"),
        ([[1, True]], {}, "got True"),
        ([[1, None]], {}, "missing values"),
        (WALKS[0], {}, "single sequence in a list"),
        (WALKS[:0], {}, "empty"),
        (WALKS[:, :0], {}, "empty"),
        (WALKS, {"subwords": True, "bucket": 10}, "integer tokens lack"),
    ],
)
def test_what_is_refused(corpus, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Glove(corpus, **options)


def test_a_saved_model_grows_and_knows_its_text_again():
    model = Glove(WALKS, **SMALL)
    for batch in [[7, 1000]] * 3, np.array([[1000, 7, "7"]] * 5, object):
        model.build_vocab(batch, update=True)
        model.train(batch)
        model.save("model", sep_limit=0)
        model = Glove.load("model")
    model.train()
    assert cell(model.counts, 7, 1000) == 8 and cell(model.counts, "7", 1000) == 2.5  # three pairs waited for 7
    before = cell(model.counts, 1000, 1010)
    model.train(WALKS.tolist())
    assert cell(model.counts, 1000, 1010) == before


def test_a_checkpoint_continues(model):
    with pytest.raises(KeyboardInterrupt):
        Glove(WALKS, checkpoint_dir="run", callbacks=[ctrl_c_after(1)], **SMALL)
    assert_same_vectors(Glove(WALKS, checkpoint_dir="run", **SMALL), model)
    with pytest.raises(ValueError, match="different corpus"):
        Glove(WALKS.astype(str), checkpoint_dir="run", **SMALL)


def test_counts_and_keys(model):
    model.counts.save("counts")
    assert_same_vectors(Glove.from_cooccurrence("counts", **SMALL), model)
    for keys in np.array([9, 4]), {4: 1, 9: 0}, {4: 1, 9: 0}.keys(), pd.Index([9, 4]):
        words = Counts.from_matrix(np.ones((2, 2)), keys).words
        assert list(words) == [9, 4] and are_integers(words)
    with pytest.raises(ValueError, match="either side"):
        Counts.from_matrix(np.ones((3, 3)), {1: 0, 2: 1, 0: 2})
    other = Glove()
    other.build_vocab_from_freq({np.int64(3): 9})
    assert are_integers(other.wv.index_to_key)


def test_vector_files_and_fine_tuning(model):
    save_vectors(model.wv, "vectors.txt")
    stanford.save_model(model, "vectors.bin", "vocab.txt")
    assert load_vectors("vectors.bin", "vocab.txt", integer_keys=True).index_to_key == model.wv.index_to_key
    with pytest.raises(ValueError, match="integer_keys=True"):
        Glove(WALKS, pretrained=load_vectors("vectors.txt"))
    tuned = Glove([[1000, 3]] * 5, pretrained=load_vectors("vectors.txt", integer_keys=True), epochs=1)
    assert tuned.merged_vectors().index_to_key == [*model.wv.index_to_key, 3]


def test_keys_that_equal_their_rows_are_written_once():
    model = Glove([[0, 0, 0, 1, 1, 9]], min_count=1, **SMALL)
    ModelOutput("vectors.bin", "word2vec-binary").write(model)
    assert load_vectors("vectors.bin", integer_keys=True).index_to_key == [0, 1, 9]


def test_files_refuse_keys_that_would_merge():
    wv = KeyedVectors(2)
    wv.add_vectors([5, "05"], np.eye(2))
    save_vectors(wv, "vectors.txt")
    assert load_vectors("vectors.txt", integer_keys=True).index_to_key == [5, "05"]
    wv.add_vectors(["5"], np.ones((1, 2)))
    with pytest.raises(ValueError, match="5 and '5' alike"):
        save_vectors(wv, "vectors.txt")


def test_evaluation_and_plots(model, tmp_path):
    (tmp_path / "pairs.tsv").write_text("1000\t1010\t9\n1000\t1011\t1\n1002\t1013\t2\n1003\t3\t5\n")
    labels, texts = {key: key % 10 for key in model.wv.index_to_key}, zip(WALKS, WALKS[:, 0] % 10, strict=True)
    scores = evaluate(model.wv, pairs="pairs.tsv", words=labels | {3: 0}, texts=texts)
    assert scores["labelled words"].value == scores["labelled texts"].value == 1
    assert (scores["labelled words"].covered, scores["pairs"].covered) == (60, 3)
    assert "inf" in str(probability_ratios(WALKS, np.array([1000, 1001]), [1010]))
    assert "1010" in [text.get_text() for text in plot_words(model.wv, [1010], pairs=[(1000, 1001)]).texts]
    with pytest.raises(KeyError, match="vocabulary: 3"):
        plot_words(model.wv, [1000, 3])


def test_evaluation_tells_an_integer_from_its_digits():
    wv = KeyedVectors(2)
    wv.add_vectors([*range(10), *map(str, range(10))], np.eye(2).repeat(10, axis=0))
    labels = {key: type(key).__name__ for key in wv.index_to_key}
    assert evaluate(wv, words=labels)["labelled words"].value == 1


RAGGED = [[0, 1, 2], [1, 2], [2], [2, 0, 1, 0], [1], [1, 0]] * 3


def padded(value, is_left=False):
    return np.array([[value] * (4 - len(walk)) + walk if is_left else (walk + [value] * 3)[:4] for walk in RAGGED])


@pytest.mark.parametrize("is_left", [False, True])
def test_padding_is_skipped_or_refused_by_name(is_left):
    assert documents_of(padded(-1, is_left)) == documents_of(np.ma.masked_equal(padded(9, is_left), 9)) == RAGGED
    with pytest.raises(ValueError, match="9 .*padding"):
        Glove(padded(9, is_left))
    assert documents_of(np.ma.array(padded(9, is_left))) == padded(9, is_left).tolist()
    assert documents_of(signed := np.array([[1, -1, 0], [0, 1, -1]])) == signed.tolist()


def test_an_integer_that_is_no_key_has_no_vector():
    model = Glove([[0, 10, 0, 20, 30, 40]] * 9 + [[3, 10]], vector_size=4)
    model.save("model")
    model.wv.save_word2vec_format("items.vec")
    for wv in model.wv, Glove.load("model").wv, load_vectors("items.vec", integer_keys=True):
        assert 3 not in wv and wv.index_to_key == model.wv.index_to_key
        with pytest.raises(KeyError):
            wv[3]

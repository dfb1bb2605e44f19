"""Spelling and word order count as far as the data support them, in a toy language whose grammar is known."""

import copy
import itertools
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import planted_spelling
import pytest
from checks import assert_same_vectors, counted
from generators import corpora, gibberish, planted
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from reading import cut_small
from scipy.linalg import orthogonal_procrustes
from threadpoolctl import threadpool_info, threadpool_limits

from gensim_glove import Counts, Glove
from gensim_glove._runtime.rows import unit_rows
from gensim_glove._runtime.threads import one_blas_thread
from gensim_glove.cooccurrence import bigrams
from gensim_glove.postprocessing.inflections import find_links, moves_to_inflections
from gensim_glove.postprocessing.letters import letters_of

PLAIN = {"spelling": 0, "word_order": 0}


def agreement(wv, kinds):
    """The share of words whose nearest neighbour is of their kind."""
    words = [word for word in kinds if word in wv]
    vectors = np.array([wv.get_vector(word, norm=True) for word in words])
    nearest = (vectors @ vectors.T - 9 * np.eye(len(words))).argmax(axis=1)
    return np.mean([kinds[word] == kinds[words[other]] for word, other in zip(words, nearest, strict=True)])


@pytest.fixture(scope="module")
def inflected():
    """Stems have topics and four forms. The last is too rare to be placed by its own contexts."""
    random = np.random.default_rng(0)
    stems = np.array(gibberish(300, random)).reshape(10, 30)
    endings = random.choice(["", "en", "ar", "ot"], (1500, 12), p=[0.33, 0.33, 0.32, 0.02])
    topics = np.where(
        random.random((1500, 12)) < 0.6, np.arange(1500)[:, None] % 10, random.integers(10, size=(1500, 12))
    )
    corpus = np.char.add(stems[topics, random.integers(30, size=(1500, 12))], endings).tolist()
    return corpus, {stem + "ot": topic for topic, row in enumerate(stems) for stem in row}


@pytest.fixture(scope="module")
def grammatical():
    """Two kinds of word have the same contexts, but on opposite sides. Keys have digits, so spelling is silent."""
    random = np.random.default_rng(0)
    corpus = []
    for topic in range(2500):
        phrases = [
            (f"f{random.integers(8)}", f"t{topic % 8}w{random.integers(40)}", f"g{random.integers(8)}")
            for _ in range(4)
        ]
        is_turned = [(int(word.split("w")[1]) % 2 == 1) != (random.random() < 0.08) for _, word, _ in phrases]
        corpus.append(
            [word for phrase, turned in zip(phrases, is_turned, strict=True) for word in phrase[:: -1 if turned else 1]]
        )
    words = {f"t{topic}w{n}": (topic, n % 2) for topic in range(8) for n in range(40)}
    return corpus, words


def test_spelling_places_rare_forms(inflected):
    corpus, topics = inflected
    plain, spelt = (Glove(corpus, min_count=1, vector_size=32, **settings).wv for settings in (PLAIN, {}))
    assert agreement(spelt, topics) > agreement(plain, topics) + 0.15
    np.testing.assert_allclose(np.linalg.norm(spelt.vectors, axis=1), np.linalg.norm(plain.vectors, axis=1), rtol=1e-4)


def test_spelling_yields_to_use():
    with open(datapath("head500.noblanks.cor"), encoding="utf-8") as lines:  # stemmed, so plurals are made up
        random = np.random.default_rng(0)
        corpus = [[word + "s" * (len(word) > 5 and random.random() < 0.3) for word in line.split()] for line in lines]
    default, plain = planted_spelling.cosines(corpus)
    assert max(default[test] - plain[test] for test in default) < planted_spelling.ALLOWED


def test_an_ending_does_not_overrule_a_words_place_in_the_sentence(grammatical):
    corpus, kinds = grammatical
    stems = iter(gibberish(len(kinds), np.random.default_rng(0)))
    is_misleading = {word: word.endswith(("w0", "w1")) for word in kinds}
    names = {word: next(stems) + ["ly", "tion"][side ^ is_misleading[word]] for word, (_, side) in kinds.items()}
    corpus = [[names.get(word, word) for word in text] for text in corpus]

    def leaning(wv):
        """Of the misleading words, towards the others on their own side."""
        sides = [wv.get_mean_vector([names[word] for word in kinds if kinds[word][1] == side]) for side in (0, 1)]
        odd = [word for word in kinds if is_misleading[word]]
        return np.mean([wv.get_mean_vector([names[w]]) @ (sides[0] - sides[1]) * (-1) ** kinds[w][1] for w in odd])

    assert leaning(Glove(corpus).wv) > 0.9 * leaning(Glove(corpus, spelling=0).wv) > 0


def likeness_of_plurals(wv):
    return np.mean([wv.similarity(word, word + "s") for word in wv.index_to_key if word + "s" in wv and len(word) > 3])


@pytest.mark.parametrize("has_trained", [False, True])
@pytest.mark.parametrize("change", ["pad", "edit", "lock"])
def test_a_row_of_the_users_stays_and_costs_the_others_nothing(lee, change, has_trained):
    model, word = Glove(vector_size=24), "<pad>" if change == "pad" else "police"
    model.build_vocab(lee[:100])
    if has_trained:
        model.train()
    untouched, plain = copy.deepcopy(model), copy.deepcopy(model)
    vars(plain).update(PLAIN)
    if change != "lock":
        model.wv.add_vectors([word], np.full((1, 24), 0.25 * (change == "edit"), np.float32), replace=True)
    if change != "pad":
        model.wv.vectors_lockf = np.array([key != word for key in model.wv.index_to_key], np.float32)
    before = model.wv[word].copy()
    for each in model, untouched, plain:
        each.build_vocab(lee[100:], update=True)
        each.train()
    np.testing.assert_array_equal(model.wv[word], before)
    assert likeness_of_plurals(model.wv) > likeness_of_plurals(untouched.wv) - 0.02 > likeness_of_plurals(plain.wv)


def test_word_order_tells_roles_apart_and_keeps_topics(grammatical):
    corpus, kinds = grammatical
    plain, ordered = (Glove(corpus, vector_size=32, **settings).wv for settings in (PLAIN, {}))
    assert agreement(ordered, kinds) > agreement(plain, kinds) + 0.15


@pytest.mark.parametrize("keys", ["numbers", "letters"])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_baskets_are_left_as_fitted(keys, is_sorted):
    names = gibberish(500, np.random.default_rng(1)) if keys == "letters" else range(500)
    corpus = [[str(names[int(item)]) for item in basket] for basket in planted(500, 25, 60_000, 10, 0.4)]
    corpus = list(map(sorted, corpus)) if is_sorted and keys == "numbers" else corpus
    assert_same_vectors(Glove(corpus, vector_size=16, epochs=3), Glove(corpus, vector_size=16, epochs=3, **PLAIN))


@given(corpora, st.integers(1, 3), st.integers(1, 30), st.booleans())
def test_neighbours_are_counted_however_the_text_is_cut(corpus, min_count, tokens, symmetric):
    with pytest.MonkeyPatch.context() as patch:
        cut_small(patch, tokens)
        patch.setattr(bigrams, "COMMON_WORDS", 5)
        counts = counted([*corpus, ["a"]], min_count=min_count, symmetric=symmetric).neighbours
        found, columns = counts.matrix.toarray(), counts.contexts
    expected, rows = np.zeros_like(found), list(counts.words)
    for first, second in (pair for document in corpus for pair in zip(document, document[1:], strict=False)):
        for word, column in (second, f"{first} _"), (first, f"_ {second}"):
            if word in rows and column in columns:
                expected[rows.index(word), columns.index(column)] += 1
    np.testing.assert_array_equal(found, expected)


def test_neighbours_add_up_over_updates_and_are_saved(lee):
    model = Glove(lee[:60], vector_size=8, epochs=1)
    model.train(lee[60:100])
    model.build_vocab(lee[:60], update=True, min_count=2)
    for part in lee[:60], lee[60:100]:
        model.train(part)
    model.counts.save("counts")
    fresh = Glove(vector_size=1)
    fresh.reset_from(model)
    expected, found = fresh.build_cooccurrence(lee[:100]).neighbours.matrix, Counts.load("counts").neighbours.matrix
    assert (found != expected).nnz == 0


def test_more_epochs_are_finished_afresh(inflected):
    corpus, topics = inflected
    model = Glove(corpus, min_count=1, vector_size=32, epochs=1)
    for _ in range(6):
        model.train(corpus, epochs=1)
    assert agreement(model.wv, topics) > agreement(Glove(corpus, min_count=1, vector_size=32).wv, topics) - 0.1


def test_edits_locks_and_forgetting_pass_through(lee, lee_model):
    model = copy.deepcopy(lee_model)
    model.train(lee[:5], accumulate=False)
    absent = [word for word in model.wv.index_to_key if not any(word in document for document in lee[:5])]
    np.testing.assert_array_equal(model.wv[absent], lee_model.wv[absent])

    model.wv.vectors[:2] = np.linspace(-1, 1, 24)
    model.wv.vectors_lockf = np.arange(len(model.wv), dtype=np.float32).clip(0, 1)
    before = model.wv.vectors.copy()
    model.train(lee, epochs=1, start_alpha=1e-8, end_alpha=0)
    np.testing.assert_allclose(model.wv.vectors[:2], before[:2], atol=1e-3)
    model.train(epochs=1)
    np.testing.assert_array_equal(model.wv.vectors[0], before[0])


def test_the_threads_of_blas_do_not_matter(lee):
    def trained(threads):
        with threadpool_limits(threads):
            return Glove(lee, min_count=1, epochs=1, workers=threads)

    assert_same_vectors(trained(1), trained(2))


def test_the_users_blas_is_limited_and_restored_from_any_thread(lee):
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        assert pool.submit(one_blas_thread()(threads)).result() == {1}
        pool.submit(Glove, lee[:50], epochs=1).result()
        assert threads() == {2}


@pytest.mark.parametrize("vector_size", [1, 2, 7, 300])
def test_any_size_and_any_keys(lee, vector_size):
    odd = [["", "\ud800", "a b", "中文", "😀", "x" * 5000] * 5]
    assert np.isfinite(Glove(lee[:150] + odd, vector_size=vector_size, epochs=1).wv.vectors).all()


def test_an_update_keeps_the_space_in_place(lee):
    model = Glove(lee[:250])
    before = model.wv.get_normed_vectors()
    model.train(lee[250:])
    after = model.wv.get_normed_vectors()
    best_rotated = after @ orthogonal_procrustes(after, before)[0]
    assert (before * after).sum(axis=1).mean() > (before * best_rotated).sum(axis=1).mean() - 0.02 > 0.8


def test_a_word_moves_towards_its_other_forms_only_if_such_forms_are_alike():
    random = np.random.default_rng(0)
    keys = [stem + ending for stem in gibberish(200, random) for ending in ("", "ed")]
    noise, stems = unit_rows(random.normal(size=(400, 30))), unit_rows(random.normal(size=(200, 30))).repeat(2, axis=0)
    links, counts, alike = find_links(letters_of(keys)), np.full(400, 20), unit_rows(stems + noise)
    assert moves_to_inflections(noise, links, counts, 1) is None
    moves = unit_rows(moves_to_inflections(alike, links, counts, 1))
    assert (moves[::2] * alike[1::2]).sum(axis=1).mean() > 0.9


@given(st.sets(st.text("ab", max_size=5), max_size=8), st.sets(st.text("abs", max_size=7), max_size=6))
def test_links_are_the_pairs_whose_endings_recur(stems, endings):
    keys, pairs = sorted({f"x{stem}{ending}" for stem in stems for ending in endings}), defaultdict(set)
    for (n, first), (m, second) in itertools.combinations(enumerate(keys), 2):
        stem = len(list(itertools.takewhile(bool, map(str.__eq__, first, second))))
        if stem >= 3 and max(len(first), len(second)) - stem <= 6:
            pairs[min(stem, 4), first[stem:], second[stem:]].add((n, m))
    found = defaultdict(set)
    for first, second, rule in zip(*find_links(letters_of(keys)), strict=True):
        found[rule].add((first, second))
    assert sorted(map(sorted, found.values())) == sorted(sorted(each) for each in pairs.values() if len(each) >= 4)

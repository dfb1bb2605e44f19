"""Scores on a user's labelled texts and words, and on unseen words."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors

from gensim_glove import compare, evaluate, plots
from gensim_glove.cli import main
from gensim_glove.evaluation.labels import read_labels

WORDS = {f"t{topic}w{n}": f"topic {topic}" for topic in range(6) for n in range(30)}
ITEMS = [("good, very", "a"), ('"fine" it is', "b"), ("#tag first", "a"), ("so; so", "b"), ("more", "a"), ("last", "b")]


def vectors(signal):
    wv = KeyedVectors(12)
    noise = np.random.default_rng(0).normal(size=(180, 12))
    wv.add_vectors(list(WORDS), noise + signal * np.eye(12)[np.arange(180) // 30])
    return wv


def score(wv, **options):
    (only,) = evaluate(wv, **options).values()
    return only


def write(rows, delimiter=","):
    with open("set.csv", "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return "set.csv"


@pytest.fixture(scope="module")
def texts(topics):
    return [(document[:3], n % 6) for n, document in enumerate(topics)]


@pytest.fixture(scope="module")
def fasttext(topics):
    return FastText(topics, vector_size=12, sample=0, bucket=5000, workers=1)


def test_labels_are_found_only_where_the_vectors_know_them(texts):
    assert score(vectors(9), texts=texts).low > 0.95 and score(vectors(9), words=WORDS).low > 0.9
    random = np.random.default_rng(0)
    shuffled = (dict(zip(WORDS, random.permutation(list(WORDS.values())), strict=True)) for _ in range(100))
    by_chance = [score(vectors(9), words=words) for words in shuffled]
    assert np.mean([found.low < 1 / 6 < found.high for found in by_chance]) >= 0.9


def test_form_and_order_do_not_matter_but_the_seed_does(texts):
    expected = score(vectors(1), texts=texts)
    raw = [(", ".join(tokens).upper() + "!", label) for tokens, label in reversed(texts)]
    assert score(vectors(1), texts=iter(raw)) == score(vectors(1), texts=write(raw)) == expected
    assert len({score(vectors(1), texts=texts, seed=seed).value for seed in range(4)}) > 1


def test_copies_neither_leak_nor_narrow_the_interval():
    wv = KeyedVectors(30)
    wv.add_vectors(list(WORDS)[:30], np.eye(30))  # a word's label can be learnt only from a copy of it
    items = [(word + "!" * copy, n % 2) for n, word in enumerate(wv.index_to_key) for copy in range(20)]
    copied = score(wv, texts=items)
    assert copied.value < 0.7 and copied.margin > 0.15


def test_rare_labels_uncovered_items_and_tiny_sets(texts):
    found = score(vectors(9), texts=[*texts, ("t0w0", "rare"), ("unknown", 0), ("", 1)])
    assert (found.covered, found.total) == (601, 603) and 0.98 < found.value < 1
    assert math.isnan(score(vectors(9), texts=texts[:9]).value)
    assert score(vectors(9), texts=[("", 0), ("", 1), ("", 1)]).covered == 0


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([], "empty"),
        ([("a", 1), ("b", 1)], "two or more"),
        ([("a", "one text"), ("a", "another")], "swapped"),
        ([("a", math.nan)], "its one label"),
        ([(None, 1)], "its one label"),
        ([("a", [1, 2])], "its one label"),
    ],
)
def test_unusable_sets(items, message):
    with pytest.raises(ValueError, match=message):
        evaluate(vectors(0), texts=items)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "rows",
    [
        ITEMS,
        [item[::-1] for item in ITEMS],
        [("Review", "Mood"), *ITEMS],
        [("0", "1"), *ITEMS],
        [("", "text", "stars", "label"), *((n, text, n % 2, label) for n, (text, label) in enumerate(ITEMS))],
    ],
)
def test_tables(rows, delimiter):
    assert read_labels(write(rows, delimiter), "text") == ITEMS


@pytest.mark.parametrize("line", ["{1}\t{0}\n", "__label__{1} {0}\n", "{0} __label__{1}\n"])
def test_unquoted_lines(line):
    Path("set.txt").write_text("".join(line.format(*item) for item in ITEMS))
    assert [(text, label[-1]) for text, label in read_labels("set.txt", "text")] == ITEMS


def test_long_cells_of_several_lines():
    items = [("one\n\n# two " + "long " * 40_000 + "end", "a"), *ITEMS]
    assert read_labels(write(items), "text") == items


def test_ambiguous_and_broken_files():
    write([("review", "mood", "shop"), *((*item, "xy"[n // 3]) for n, item in enumerate(ITEMS))])
    with pytest.raises(ValueError, match=r"2 \(mood\) or 3 \(shop\).*label_column="):
        read_labels("set.csv", "text")
    assert read_labels("set.csv", "text", "mood", 1) == ITEMS
    for last in ("no label", ""), ("too", "many", "cells"), ("a slip", "B"):
        with pytest.raises(ValueError, match="line 7"):
            read_labels(write([*ITEMS, last]), "text")
    Path("set.txt").write_text("__label__a __label__b both\n")
    with pytest.raises(ValueError, match="exactly one"):
        read_labels("set.txt", "text")


def test_unseen_words_are_scored_only_on_request(fasttext):
    words = WORDS | {f"{word}X": label for word, label in WORDS.items()}
    assert score(fasttext.wv, words=words).covered == 180
    by_ngrams, as_zeros = (score(wv, words=words, unseen=True) for wv in (fasttext.wv, vectors(9)))
    assert by_ngrams.covered == as_zeros.covered == 360 and by_ngrams.low > as_zeros.high
    Path("pairs.txt").write_text("".join(f"t0w1x t{n % 3}w{n} {int(n % 3 == 0)}\n" for n in range(12)))
    assert score(fasttext.wv, pairs="pairs.txt").covered == 0
    assert score(fasttext.wv, pairs="pairs.txt", unseen=True).value > 0.7


def test_compare_gives_each_system_the_same_folds(topics, texts, fasttext):
    systems = dict.fromkeys(["GloVe", "CBOW", "skip-gram", "fastText", "SVD"]) | {"a": vectors(1), "b": fasttext.wv}
    table = compare(topics, texts=texts, systems=systems, seed=3, unseen=True)
    for name in "ab":
        assert table[name].scores == evaluate(systems[name], texts=texts, seed=3)


def test_commands(topics, fasttext, capsys):
    Path("corpus.txt").write_text("".join(" ".join(document) + "\n" for document in topics[:100]))
    assert main(["compare", "corpus.txt", "--words", write(WORDS.items()), "--unseen", "--vector-size", "8"]) == 0
    assert "180 of 180" in capsys.readouterr().out
    fasttext.save("fasttext.model")
    assert main(["similar", "fasttext.model", "t2w1x", "-n", "1"]) == 0
    assert capsys.readouterr().out.startswith("t2w")
    assert main(["similar", "fasttext.model", ""]) == 1


def test_maps_show_unseen_words(fasttext):
    assert len(plots.plot_words(fasttext.wv, ["t0w1", "t1w1x"]).texts) == 2

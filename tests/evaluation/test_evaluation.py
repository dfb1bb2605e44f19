import csv
import json
import math
import warnings
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from checks import counted
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

from gensim_glove import Glove, compare, evaluate, plots, probability_ratios

matplotlib.use("Agg")


@pytest.fixture
def topic_pairs():
    rows = [f"t{a}w{a + b}\tt{b}w29\t{10 * (a == b)}\n" for a in range(6) for b in range(6)]
    Path("pairs.tsv").write_text("".join(rows))
    return "pairs.tsv"


@pytest.mark.parametrize(("restrict_vocab", "case_insensitive"), [(300_000, True), (900, True), (1500, False)])
def test_same_numbers_as_gensim(restrict_vocab, case_insensitive, lee_model):
    wv = lee_model.wv
    options = {"restrict_vocab": restrict_vocab, "case_insensitive": case_insensitive}
    scores = evaluate(wv, **options)
    accuracy, sections = wv.evaluate_word_analogies(datapath("questions-words.txt"), **options)
    assert scores["questions-words"].value == accuracy
    assert scores["questions-words"].covered == len(sections[-1]["correct"] + sections[-1]["incorrect"])
    syntactic = [section for section in sections if section["section"].startswith("gram")]
    assert scores["questions-words syntactic"].covered == sum(len(s["correct"] + s["incorrect"]) for s in syntactic)
    _, spearman, unknown = wv.evaluate_word_pairs(datapath("simlex999.txt"), **options)
    assert scores["simlex999"].value == pytest.approx(spearman.statistic)
    assert scores["simlex999"].coverage == pytest.approx(1 - unknown / 100)
    assert scores["simlex999"].low < scores["simlex999"].value < scores["simlex999"].high


def test_analogies_across_blocks_agree_with_gensim():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(3000, 12))
    vectors[1500:] = vectors[:1500] + 1 + 0.2 * random.normal(size=(1500, 12))
    wv = KeyedVectors(12)
    wv.add_vectors([f"词{n}" for n in range(3000)], vectors)
    lines = [f"词{a} 词{a + 1500} 词{b} 词{b + 1500}\n" for a, b in random.integers(1500, size=(300, 2))]
    Path("analogies.txt").write_text(": shift\n" + "".join(lines), encoding="utf-8")
    accuracy = wv.evaluate_word_analogies("analogies.txt")[0]
    assert 0.2 < evaluate(wv, "analogies.txt")["analogies"].value == accuracy < 1


def keyed(vectors):
    wv = KeyedVectors(len(next(iter(vectors.values()))))
    wv.add_vectors(list(vectors), np.array(list(vectors.values())))
    return wv


@pytest.mark.parametrize(("first", "second"), [("kır", "kir"), ("maße", "masse"), ("Polish", "polish"), (1, 0)])
def test_a_word_that_is_there_as_written_is_that_word(first, second):
    wv = keyed({first: [1.0, 0.1], second: [0.2, 1.0], "x": [1.0, 0.0], "y": [0.0, 1.0]})
    Path("pairs.txt").write_text(f"{first} x 4\n{second} y 3\n{second} x 2\n{first} y 1\n", encoding="utf-8")
    assert evaluate(wv, pairs="pairs.txt")["pairs"].value == pytest.approx(1)


@pytest.mark.parametrize(
    ("key", "written", "is_found"),
    [
        ("paris", "Paris", True),
        ("Paris", "PARIS", True),
        ("istanbul", "İstanbul", True),
        ("ırmak", "Irmak", True),
        ("caf\xe9", "cafe\u0301", True),
        ("kir", "kır", False),
        ("masse", "maße", False),
    ],
)
def test_other_spellings_stand_in_but_other_words_do_not(key, written, is_found):
    Path("pairs.txt").write_text(f"{written} x 4\n", encoding="utf-8")
    assert evaluate(keyed({key: [1.0, 0.1], "x": [1.0, 0.0]}), pairs="pairs.txt")["pairs"].covered == is_found


@pytest.mark.parametrize(
    ("c", "d", "nearest", "accuracy"),
    [("c", "kır", "kir", 0), ("kır", "kir", "kir", 1), ("essen", "Essen", "Essen", 1), ("c", "paris", "Paris", 1)],
)
def test_which_answers_are_right(c, d, nearest, accuracy):
    vectors = {"a": [1.0, 0, 0], "b": [1.0, 1, 0], c: [0, 0, 1.0], d: [-1.0, -1, -1], "other": [0, -1.0, 0]}
    Path("analogies.txt").write_text(f"a b {c} {d}\n", encoding="utf-8")
    assert evaluate(keyed(vectors | {nearest: [0, 1.0, 1]}), "analogies.txt").mean == accuracy


def test_intervals_allow_for_analogies_that_share_pairs():
    """Sets made of 20 pairs out of many, of which half are sound; an analogy is right if both its pairs are."""
    random = np.random.default_rng(0)
    bases = random.normal(size=(200, 100))
    partners = np.where(np.arange(200)[:, None] % 2, bases + 1, 9 * random.normal(size=(200, 100)))
    wv = keyed({f"{side}{n}": vectors[n] for side, vectors in (("a", bases), ("b", partners)) for n in range(200)})
    scores = []
    for _ in range(40):
        chosen = random.choice(200, 20, replace=False)
        Path("set.txt").write_text("".join(f"a{i} b{i} a{j} b{j}\n" for i in chosen for j in chosen if i != j))
        scores.append(evaluate(wv, "set.txt")["set"])
    truth = np.mean([score.value for score in scores])
    assert np.mean([score.low < truth < score.high for score in scores]) >= 0.85
    assert np.mean([score.margin for score in scores]) < 3 * np.std([score.value for score in scores])


def test_sets_that_are_not_covered():
    scores = evaluate(keyed({"x": [1.0, 0.0]}))
    assert math.isnan(scores.mean) and "not covered" in repr(scores)


def test_vectors_with_nan_are_not_scored():
    with pytest.raises(ValueError, match="NaN"):
        evaluate(keyed({"x": [1.0, math.nan]}))


def test_compare(topics, topic_pairs):
    noise = KeyedVectors(5)
    noise.add_vectors(
        [f"t{t}w{w}" for t in range(6) for w in range(1, 30)], np.random.default_rng(0).normal(size=(174, 5))
    )
    systems = {"=<b>noise": noise, "narrow": {"window": 2}, "CBOW": {"sample": 0}}
    table = compare(iter(topics), pairs=topic_pairs, vector_size=16, workers=1, systems=systems)
    assert list(table) == ["GloVe", "CBOW", "skip-gram", "fastText", "SVD", "=<b>noise", "narrow"]
    assert {frozenset(table[name].wv.index_to_key) for name in list(table)[:5]} == {frozenset(sum(topics, []))}
    assert {result.scores["pairs"].covered for result in table.values()} == {35}
    assert min(table[name].scores.mean for name in ("GloVe", "CBOW", "SVD")) > 0.55 > table["=<b>noise"].scores.mean
    assert "sg=1" in table["skip-gram"].settings and "window=2" in repr(table)
    assert table["fastText"].wv.bucket < 10**5 and table["fastText"].wv["t0w99"].any()
    assert "<b>" not in table._repr_html_() and "* " not in str(table.cells())

    table.save("table.json")
    table.save("table.csv")
    assert json.loads(Path("table.json").read_text())[5]["system"] == "=<b>noise"
    rows = list(csv.DictReader(Path("table.csv").read_text().splitlines()))
    assert rows[5]["system"] == "'=<b>noise" and float(rows[0]["value"]) == table["GloVe"].scores.mean
    assert len(plots.plot_quality(table, "pairs").get_legend().get_texts()) == 6


def test_compare_checks_settings_first():
    with pytest.raises(TypeError, match="windw"):
        compare(corpus_file="never opened", systems={"mine": {"windw": 3}})


def test_word2vec_gets_all_of_a_long_document(topic_pairs):
    """Word2Vec stops after 10,000 words of a line, and the vector of a word that it never trains stays tiny."""
    start, end = [f"w{n % 100}" for n in range(20_000)], ["two words", "last"] * 500
    systems = {"GloVe": None, "SVD": None, "skip-gram": None, "fastText": None, "CBOW": {"sample": 0}}
    wv = compare([start + end], pairs=topic_pairs, vector_size=16, workers=1, systems=systems)["CBOW"].wv
    assert len(wv) == 102 and np.linalg.norm(wv["last"]) > 1


def test_probability_ratios(lee):
    corpus = [["ice", "solid"]] * 3 + [["ice", "water"], ["steam", "water"], ["steam", "gas"]]
    for source in corpus, counted(corpus):
        table = probability_ratios(source, probes=["solid", "gas", "water"])
        assert table.probabilities.tolist() == [[0.75, 0, 0.25], [0, 0.5, 0.5]]
        assert table.ratios.tolist() == [math.inf, 0, 0.5] and "P(k|ice)" in repr(table)
    with pytest.raises(KeyError, match="fashion"):
        probability_ratios(corpus)
    with pytest.raises(ValueError, match="raw counts"):
        probability_ratios(Glove(lee, sample=1000, epochs=1), ["he", "she"], ["said"])


def test_plots(lee_model):
    assert plots.plot_loss(lee_model).lines[0].get_ydata().tolist() == lee_model.losses
    words = [r"$\broken{$", "_b", "c"]
    ax = plots.plot_words(Glove([words], min_count=1).wv, words, [("_b", "c")])
    assert [text.get_text() for text in ax.texts] == ["", *words]
    with warnings.catch_warnings(action="error"):
        ax.figure.savefig("words.png")

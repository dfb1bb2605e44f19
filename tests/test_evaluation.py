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
from gensim_glove.evaluation import comparison

matplotlib.use("Agg")


@pytest.fixture
def topic_pairs():
    rows = [f"t{a}w{a + b}\tt{b}w29\t{10 * (a == b)}\n" for a in range(6) for b in range(6)]
    Path("pairs.tsv").write_text("".join(rows))
    return "pairs.tsv"


@pytest.mark.parametrize(("restrict_vocab", "case_insensitive"), [(300_000, True), (900, True), (1500, False)])
def test_same_numbers_as_gensim(restrict_vocab, case_insensitive):
    wv = Glove(corpus_file=datapath("lee_background.cor"), vector_size=16, min_count=3).wv  # cased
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


def test_users_files(topics, topic_pairs):
    wv, clean = Glove(topics, vector_size=8).wv, Path(topic_pairs).read_text()
    expected = evaluate(wv, pairs=topic_pairs)
    assert list(expected) == ["pairs"] and expected.mean > 0.6
    quoted = "".join('"' + line.replace("\t", '","') + '"\n' for line in clean.splitlines())
    for text in quoted, "\ufeff" + clean.replace("\n", "\r\n\r\n"), "a\tb\tscore\n" + clean, clean.replace("\t", " "):
        Path(topic_pairs).write_text(text, encoding="utf-8")
        assert evaluate(wv, pairs=topic_pairs) == expected
    Path(topic_pairs).write_text(clean + "a\tb\t7,5\n")
    with pytest.raises(ValueError, match="pairs.tsv, line 37"):
        evaluate(wv, pairs=topic_pairs)
    Path(topic_pairs).write_text("a\tb\tNaN\n" + clean)
    with pytest.raises(ValueError, match="pairs.tsv, line 1"):
        evaluate(wv, pairs=topic_pairs)
    assert math.isnan(evaluate(wv).mean) and "not covered" in repr(evaluate(wv))


def test_compare(topics, topic_pairs):
    noise = KeyedVectors(5)
    noise.add_vectors(
        [f"t{t}w{w}" for t in range(6) for w in range(1, 30)], np.random.default_rng(0).normal(size=(174, 5))
    )
    systems = {"=<b>noise": noise, "narrow": {"window": 2}, "CBOW": {"sample": 0}}
    table = compare(iter(topics), pairs=topic_pairs, vector_size=16, workers=1, systems=systems)
    assert list(table) == ["GloVe", "CBOW", "skip-gram", "SVD", "=<b>noise", "narrow"]
    assert {frozenset(table[name].wv.index_to_key) for name in comparison.SYSTEMS} == {frozenset(sum(topics, []))}
    assert {result.scores["pairs"].covered for result in table.values()} == {35}
    assert min(table[name].scores.mean for name in ("GloVe", "CBOW", "SVD")) > 0.55 > table["=<b>noise"].scores.mean
    assert "sg=1" in table["skip-gram"].settings and "window=2" in repr(table)
    assert "<b>" not in table._repr_html_() and "* " not in str(table.cells())

    table.save("table.json")
    table.save("table.csv")
    assert json.loads(Path("table.json").read_text())[4]["system"] == "=<b>noise"
    rows = list(csv.DictReader(Path("table.csv").read_text().splitlines()))
    assert rows[4]["system"] == "'=<b>noise" and float(rows[0]["value"]) == table["GloVe"].scores.mean
    assert len(plots.plot_quality(table, "pairs").get_legend().get_texts()) == 5


def test_compare_checks_settings_first():
    with pytest.raises(TypeError, match="windw"):
        compare(corpus_file="never opened", systems={"mine": {"windw": 3}})


def test_word2vec_gets_all_of_a_long_document(monkeypatch):
    monkeypatch.setattr("gensim_glove.corpus.documents.CHUNK_TOKENS", 7000)
    model = Glove(min_count=1)
    model.build_vocab([["a b", "c"], ["x"] * 25_000])
    comparison._write_lines(model._texts[0], "lines.txt")
    assert [len(line.split()) for line in Path("lines.txt").read_text().splitlines()] == [2, 10_000, 10_000, 5000]


def test_probability_ratios(lee_model):
    corpus = [["ice", "solid"]] * 3 + [["ice", "water"], ["steam", "water"], ["steam", "gas"]]
    for source in corpus, counted(corpus):
        table = probability_ratios(source, probes=["solid", "gas", "water"])
        assert table.probabilities.tolist() == [[0.75, 0, 0.25], [0, 0.5, 0.5]]
        assert table.ratios.tolist() == [math.inf, 0, 0.5] and "P(k|ice)" in repr(table)
    with pytest.raises(KeyError, match="fashion"):
        probability_ratios(corpus)
    with pytest.raises(ValueError, match="raw counts"):
        probability_ratios(lee_model, ["he", "she"], ["said"])


def test_plots(lee_model):
    assert plots.plot_loss(lee_model).lines[0].get_ydata().tolist() == lee_model.losses
    words = [r"$\broken{$", "_b", "c"]
    ax = plots.plot_words(Glove([words], min_count=1).wv, words, [("_b", "c")])
    assert [text.get_text() for text in ax.texts] == ["", *words]
    with warnings.catch_warnings(action="error"):
        ax.figure.savefig("words.png")

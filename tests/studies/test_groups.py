import itertools
import math

import calibration
import numpy as np
import pandas as pd
import pytest
from generators import planted
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from gensim_glove import Glove
from gensim_glove.cli import main
from gensim_glove.plots import plot_groups
from gensim_glove.pooling import Pooling
from gensim_glove.studies import compare_groups
from gensim_glove.studies.permutation import Distances


@pytest.fixture(scope="module")
def documents():
    return planted(600, 30, 100_000, 100, signal=0.5, zipf=0.3)


@pytest.fixture(scope="module")
def frame(topics):
    """`bank` keeps to one topic in 1990 and 2000, and to another in 2010. `coin` is in all alike."""
    years = np.random.default_rng(0).choice([1990, 2000, 2010], len(topics))
    texts = [
        " ".join([*text[:7], "coin", *text[7:14], *["bank"] * (n % 6 == int(year == 2010)), *text[14:]])
        for n, (text, year) in enumerate(zip(topics, years, strict=True))
    ]
    return pd.DataFrame({"text": [None, *texts], "year": [1990, *years]})


@given(st.lists(st.integers(2, 5), min_size=2, max_size=4))
def test_the_distance_is_the_references(sizes):
    labels = np.arange(len(sizes)).repeat(sizes)
    rows = np.random.default_rng(0).normal(size=(len(labels), 3)).astype(np.float32) + labels[:, None].astype("f")
    groups = [rows[labels == group] for group in range(len(sizes))]
    own = [np.mean([a @ b for a, b in itertools.permutations(group, 2)]) for group in groups]
    pairs = list(itertools.combinations(range(len(sizes)), 2))
    each = [own[g] + own[h] - 2 * groups[g].mean(axis=0) @ groups[h].mean(axis=0) for g, h in pairs]
    expected = np.average(each, weights=[sizes[g] * sizes[h] for g, h in pairs])
    assert Distances(rows, labels).observed == pytest.approx(expected, abs=1e-4)


def test_shuffles_deal_every_labelling_equally_often():
    labels, rows = np.array([5, 0, 5, 2, 0, 2, 5]), np.random.default_rng(0).normal(size=(7, 3)).astype(np.float32)
    exact = [Distances(rows, np.array(each)).observed for each in set(itertools.permutations(labels))]
    shuffled = Distances(rows, labels).shuffled(20_000, salt=1)
    assert abs(shuffled[:, None] - exact).min(axis=1).max() < 1e-4
    cuts = np.linspace(min(exact), max(exact), 30)[1:-1, None]
    assert (shuffled < cuts).mean(axis=1) == pytest.approx((exact < cuts).mean(axis=1), abs=0.015)


def test_contexts_are_the_references(lee, lee_model):
    texts, pooling = [[], ["said"], ["unheard", "said", "said"], *lee[:40]], Pooling.of(lee_model.wv)
    expected = {}
    for number, text in enumerate(texts):
        near = [
            (word, 1 / abs(place - use))
            for use in np.flatnonzero(np.array(text) == "said")
            for place, word in enumerate(text)
            if abs(place - use) <= 6 and word != "said" and word in lee_model.wv
        ]
        if near:
            words, weights = zip(*near, strict=True)
            expected[number] = np.average(pooling.table(words), axis=0, weights=weights)
    contexts = compare_groups(texts, np.arange(len(texts)) % 2, ["said"], model=lee_model)._grouped.contexts
    documents, rows = contexts.by_document(contexts.number_of["said"])
    assert documents.tolist() == list(expected) and np.allclose(rows, list(expected.values()), atol=1e-4)


def test_rounding_is_no_difference(lee_model):
    text = ["the", "police", "have", "said", "that", "a", "fire"]
    (row,) = compare_groups([text] * 30 + [text[::-1]] * 30, [0] * 30 + [1] * 30, ["said"], model=lee_model)
    assert row.p_value == 1 and row.distance < 0.01


def test_random_labels_raise_few_alarms(documents):
    found = calibration.alarms(documents, vector_size=40)
    assert all(2 < found[kind] < 8 for kind in ("alarms", "nine to one")) and found["q < 0.05"] == 0


def test_planted_changes_are_found(documents):
    found = calibration.power(documents, vector_size=40)
    assert found["found"] >= 90 and found["others"] <= 5


def test_many_groups(frame):
    result = compare_groups(frame, "year", ["coin", "bank"], column="text", vector_size=16)
    coin, bank = result
    assert bank.p_value < 1e-3 < 0.05 < coin.p_value and bank.distance > 1 and coin.distance < 0.1
    assert [row.q_value for row in result] == false_discovery_control([coin.p_value, bank.p_value]).tolist()
    assert coin.uses == frame["year"][1:].value_counts().to_dict()
    assert [{word[:2] for word in words} for words in bank.nearest.values()] == [{"t0"}, {"t0"}, {"t1"}]
    leaning = result.leaning("bank", "t1w0")
    assert leaning[2010].low > leaning[1990].high and leaning[2000].low < leaning[1990].high
    assert list(result.to_pandas()["uses 2010"]) == [coin.uses[2010], bank.uses[2010]] and "bank" in repr(result)
    assert [label.get_text() for label in plot_groups(result, "bank").get_xticklabels()] == ["1990", "2000", "2010"]


def test_labels_come_from_any_table_or_list(frame, capsys):
    model = Glove(frame, column="text", vector_size=16)
    expected = compare_groups(frame["text"], frame["year"].to_numpy(), model=model.wv, workers=1)
    assert expected[0].word == "bank"
    frame.to_parquet("t.parquet"), frame.to_csv("t.csv"), frame.to_json("t.jsonl", orient="records", lines=True)
    sources = [{"corpus": frame}, {"corpus": iter(frame.to_dict("records"))}]
    for source in *sources, {"corpus_file": "t.parquet"}, {"corpus_file": "t.jsonl"}:
        assert list(compare_groups(groups="year", model=model, **source)) == list(expected)
    model.save("model")
    assert main(["groups", "t.csv", "--by", "year", "--model", "model", "-n", "1", "-o", "all.csv"]) == 0
    assert capsys.readouterr().out.splitlines()[2].startswith("bank")
    assert pd.read_csv("all.csv")["p_value"].tolist() == pytest.approx([row.p_value for row in expected])


def test_labels_that_look_the_same_are_one_group(topics):
    (row,) = compare_groups(topics, ["café", "cafe\u0301 ", "tea", " ", "tea"] * 120, ["t0w0"], vector_size=4)
    assert list(row.uses) == ["café", "tea"]


def test_one_document_is_no_evidence_and_unlabelled_ones_do_not_count(topics):
    texts = [*topics, ["odd", "t0w0"] * 50, ["odd", "t1w0"] * 50, ["odd", "t1w0"] * 50, ["odd", "t0w0"] * 50]
    (row,) = compare_groups(texts, ["a", "b"] * 300 + ["a", "b", "b", None], ["odd"], vector_size=8)
    assert row.uses == {"a": 50, "b": 100} and math.isnan(row.p_value) and row.nearest["a"] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"groups": [0, 1]}, "600 documents but 2 labels"),
        ({"groups": [0] * 600}, "1 different labels"),
        ({"groups": range(600)}, "several documents each"),
        ({"groups": ["Left", "Right", "LEFT"] * 200}, "'Left' and 'LEFT' may be one group"),
        ({"words": ["t0w0", "absent"]}, "absent"),
        ({"words": "t0w0"}, "as a list"),
        ({"min_uses": 1000}, "min_uses=1000"),
    ],
)
def test_mistakes_are_named(topics, arguments, message):
    with pytest.raises((ValueError, KeyError, TypeError), match=message):
        compare_groups(topics, **{"groups": [0, 1] * 300} | arguments, vector_size=4)

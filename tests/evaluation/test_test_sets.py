"""Pairs and analogies, in the shapes in which people publish and save them."""

from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors

from gensim_glove import evaluate

WORDS = ["old", "new", "smart", "bright", "hard", "tough", "café", "bar", "take", "remove", "1,000", "many"]
RATINGS = [1.58, 9.2, 8.75, 3, 6.81, 0.5]
PAIRS = list(zip(WORDS[::2], WORDS[1::2], RATINGS, strict=True))
SIMLEX = "word1\tword2\tPOS\tSimLex999\tconc(w1)\tconc(w2)\tconcQ\tAssoc(USF)\tSimAssoc333\tSD(SimLex)\n"


@pytest.fixture(scope="module")
def wv():
    """The cosines of the pairs are in the order of their ratings."""
    angles = np.ravel([(0, 1 - rating / 10) for rating in RATINGS])
    wv = KeyedVectors(2)
    wv.add_vectors(WORDS, np.column_stack([np.cos(angles), np.sin(angles)]))
    return wv


def table(row):
    lines = []
    for n, (a, b, rating) in enumerate(PAIRS):
        comma = str(rating).replace(".", ",")
        lines.append(row.format(n=n, a=a, b=b, r=rating, comma=comma, other=9.5 - n, shuffled=n * 5 % 6) + "\n")
    return "".join(lines)


def scored(wv, text, **options):
    Path("pairs.csv").write_bytes(text.encode())
    return evaluate(wv, pairs="pairs.csv", **options)["pairs"]


TABS = table("{a}\t{b}\t{r}")
SHAPES = {
    "tabs": TABS,
    "spaces": table("{a}   {b} {r}"),
    "a title": "Ratings of 2024\n\n" + TABS,
    "a title and a header": "Ratings,,\n,,\nfirst,second,score\n" + table('"{a}",{b},{r}'),
    "quoted": table('"{a}","{b}","{r}"'),
    "byte-order mark, CRLF and blank lines": "\ufeff" + TABS.replace("\n", "\r\n\r\n"),
    "CR": TABS.replace("\n", "\r"),
    "comments and a header": "# a set\nWord 1\tWord 2\tHuman (mean)\n" + TABS,
    "SimLex-999": SIMLEX + table("{a}\t{b}\tA\t{r}\t{other}\t2.81\t2\t7.25\t1\t0.41"),
    "SimVerb-3500": table("{a}\t{b}\tV\t{r}\tHYPER/HYPONYMS"),
    "German Excel": "sep=;\nWort1;Wort2;Wert\n" + table("{a};{b};{comma}") + ";;\n;;\n",
    "quoted decimal commas": table('"{a}",{b},"{comma}"') + ",,\n",
    "empty columns": table("\t{a}\t{b}\t{r}\t\t"),
    "pandas": ",first,second,score\n" + table('{n},"{a}",{b},{r}'),
    "pandas, shuffled": ",first,second,score\n" + table('{shuffled},"{a}",{b},{r}'),
    "pandas, twice": ",Unnamed: 0,first,second,score\n" + table('{n},{n},"{a}",{b},{r}'),
    "pandas, without names": ",0,1,2\n" + table('{n},"{a}",{b},{r}'),
    "pandas, without a header": table('{n},"{a}",{b},{r}'),
    "R": '"w1" "w2" "sim"\n' + table('"{n}" "{a}" "{b}" {r}'),
    "rating first": table("{r}\t{a}\t{b}"),
    "tag first": table("noun\t{a}\t{b}\t{r}"),
    "named words": "pair\tword1\tword2\tmean\tsd\n" + table("p{n}\t{a}\t{b}\t{r}\t{other}"),
    "a few notes": "a\tb\tscore\tnote\n" + TABS.replace("\n", "\tcheck this\n", 1),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_of_pairs(wv, shape):
    score = scored(wv, SHAPES[shape])
    assert (score.value, score.covered, score.total) == (pytest.approx(1), 6, 6)


@pytest.mark.parametrize("column", ["relatedness", 4, "4"])
def test_an_ambiguous_rating_is_for_the_user_to_choose(wv, column):
    text = "a\tb\tsimilarity\trelatedness\n" + table("{a}\t{b}\t{other}\t{r}")
    for wrong in None, "typo":
        with pytest.raises(ValueError, match=r"3 \(similarity\) or 4 \(relatedness\).*rating_column="):
            scored(wv, text, rating_column=wrong)
    assert scored(wv, text, rating_column=column).value == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((f"a\tb\t{rating}\n{TABS}", "line 1 ") for rating in ("NaN", "n/a", "", "#DIV/0!", "about 7.5", "1e999")),
        (TABS + "a\tb\tseven\n", "line 7 "),
        (TABS + "Total\t\t29.84\n", "line 7 "),
        (TABS + "a\tb\t7\t5\n", "line 7 "),
        (TABS.replace("\t", " ", 2), "line 1 "),
        ("word1\tword2\tPOS\tscore\n" + table("\t{b}\tN\t{r}"), "only column 2"),
        (TABS + "a\tb\t1,234\n", "decimals or thousands"),
        ("a,b,7,5\nc,d,3,25\n", "rating could be in"),
        (table("p{n}\t{a}\t{b}\t{r}"), "words could be in"),
        ("just some words\n", "line 1 "),
        ("", "no pairs"),
    ],
)
def test_what_is_not_a_pair_is_refused(wv, text, message):
    with pytest.raises(ValueError, match=f"pairs.csv: .*{message}"):
        scored(wv, text)


@pytest.mark.parametrize("between", [" ", "\t", ";", "; "])
def test_shapes_of_analogies(wv, between):
    lines = [": words", between.join(WORDS[:4]), ";;;", ": gram1", between.join(WORDS[-4:])]
    Path("set.txt").write_text("\n".join(lines), encoding="utf-8")
    covered = {name: score.covered for name, score in evaluate(wv, "set.txt").items()}
    assert covered == {"set semantic": 1, "set syntactic": 1, "set": 2}


def test_what_is_not_an_analogy_is_refused(wv):
    Path("set.txt").write_text("a, b, c, d\na b c\n")
    with pytest.raises(ValueError, match="set.txt: line 2 "):
        evaluate(wv, "set.txt")

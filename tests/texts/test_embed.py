"""`Glove.embed`, its command, and its export."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from gensim.corpora import Dictionary
from hypothesis import given
from hypothesis import strategies as st
from model2vec import StaticModel

from gensim_glove import Glove, save_model2vec, save_vectors
from gensim_glove.cli import main

TEXTS = ["Police closed the road.", "", None, "?!", "zzz qqq", "Fire, fire near\nSydney", None]
TOKENS = [["police", "closed", "the", "road"], [], [], [], ["zzz", "qqq"], ["fire", "fire", "near", "sydney"], []]


@pytest.fixture(scope="module")
def model(lee):
    return Glove(lee, vector_size=24, lowercase=True, tokenize=True)


def reference(wv, texts):
    shares = wv.expandos["count"] / wv.expandos["count"].sum()
    idf = 1 - np.log(1 - np.exp(-100 * shares))
    centred = wv.vectors - np.average(wv.vectors, axis=0, weights=shares * idf)
    variances, axes = np.linalg.eigh(np.cov(centred.T, aweights=shares * idf))
    table = centred @ axes * np.maximum(variances, 0.1 * variances.mean()) ** -0.25 @ axes.T * idf[:, None]
    sums = [table[[wv.key_to_index[word] for word in text if word in wv.key_to_index]].sum(axis=0) for text in texts]
    return np.array([total / (np.linalg.norm(total) or 1) for total in sums]).reshape(-1, wv.vector_size)


def assert_rows(rows, model, tokens=TOKENS):
    assert rows.dtype == np.float32
    np.testing.assert_allclose(rows, reference(model.wv, tokens), atol=1e-4)


@given(st.lists(st.lists(st.sampled_from(["police", "the", "fire", "zzz", "", "\0"]), max_size=5), max_size=6))
def test_rows_are_the_references(model, texts):
    assert_rows(model.embed(texts), model, texts)
    assert_rows(model.embed(pa.array(texts, pa.list_(pa.string()))), model, texts)


@pytest.mark.parametrize("kind", [list, iter, tuple, pd.Series, pl.Series, pa.array, lambda x: np.array(x, object)])
def test_each_text_keeps_its_row(model, kind):
    assert_rows(model.embed(kind(TEXTS)), model)


def test_strings_and_lists_may_be_mixed(model):
    assert_rows(model.embed([TOKENS[0], None, *TEXTS[2:]]), model)
    assert_rows(model.embed([None, float("nan")]), model, [[], []])
    assert_rows(model.embed(TEXTS, tokenize=lambda text: text.replace(",", "").strip(".").split()), model)


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.jsonl", "t.parquet", "frame", "rows", "lazy"])
@pytest.mark.parametrize("others", [{}, {"n": range(7)}])
def test_tables_keep_their_missing_rows(model, name, others):
    frame = pd.DataFrame({"text": TEXTS, **others})
    frame.to_csv("t.csv", index=False), frame.to_csv("t.tsv", sep="\t", index=False), frame.to_parquet("t.parquet")
    frame.to_json("t.jsonl", orient="records", lines=True)
    held = {"frame": frame, "rows": iter(frame.to_dict("records")), "lazy": pl.from_pandas(frame).lazy()}
    assert_rows(model.embed(held.get(name), None if name in held else name, column="text"), model)


def test_a_model_of_a_table_reads_tables_and_plain_strings(lee):
    model = Glove({"body": lee}, column="body", vector_size=8)
    for texts in {"body": TOKENS}, TOKENS, list(map(" ".join, TOKENS)):
        assert_rows(model.embed(texts), model)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("tokens", [TOKENS, TOKENS[:-1], []])
def test_each_line_is_a_row(model, end, tokens):
    text = "\ufeff" + "".join(" ".join(each) + end for each in tokens)
    Path("t.txt.gz").write_bytes(gzip.compress(text.encode()))
    Path("unended.txt").write_bytes(f"{text}police".encode())
    assert_rows(model.embed(corpus_file=["unended.txt", "t.txt.gz"]), model, [*tokens, ["police"], *tokens])


def test_baskets_bags_and_integers(topics):
    dictionary = Dictionary(topics)
    model = Glove(list(map(dictionary.doc2bow, topics)), dictionary=dictionary, vector_size=8)
    assert_rows(model.embed([[], *map(dictionary.doc2bow, topics[:3])]), model, [[], *topics[:3]])
    assert_rows(model.embed(map(set, topics[:3])), model, list(map(set, topics[:3])))
    ids = np.array(list(map(dictionary.doc2idx, topics)))
    model = Glove(ids, vector_size=8)
    for texts in ids[:5], ids[:5].tolist():
        assert_rows(model.embed(texts), model, ids[:5].tolist())


def test_planted_topics_are_found_and_random_texts_have_none(topics):
    model = Glove(topics, vector_size=16)
    halves = model.embed([text[:5] for text in topics]), model.embed([text[-5:] for text in topics])
    assert ((halves[0] @ halves[1].T).argmax(axis=1) % 6 == np.arange(600) % 6).all()
    first, second = map(model.embed, np.random.default_rng(0).choice(model.wv.index_to_key, (2, 600, 5)).tolist())
    assert abs((first * second).sum(axis=1).mean()) < 0.1


def test_subwords_give_unseen_words_a_part(lee):
    model = Glove(lee, vector_size=24, subwords=True, bucket=50_000)
    rows = model.embed(["palestinianz", "palestinian", "cricket", "§"])
    assert rows[0] @ rows[1] > 0.6 > rows[0] @ rows[2] and not rows[3].any()


def test_it_follows_updates_edits_and_saves(lee):
    model = Glove(lee[:150], vector_size=8)
    assert_rows(model.embed(TOKENS), model)
    model.build_vocab(lee[150:], update=True)
    model.train()
    assert_rows(model.embed(TOKENS), model)
    model.wv.vectors[:20] *= -3
    model.save("model")
    assert_rows(model.embed(TOKENS), model)
    np.testing.assert_array_equal(Glove.load("model", mmap="r").embed(TOKENS), model.embed(TOKENS))


@pytest.mark.parametrize("path", sorted((Path(__file__).parents[1] / "data").glob("format?/*.model")), ids=str)
def test_models_of_released_formats(path):
    model = Glove.load(path)
    texts = [model.wv.index_to_key[:3], model.wv.index_to_key[3:9]]
    assert_rows(model.embed(texts), model, texts)


@pytest.mark.skipif(sys.platform != "linux", reason="the peak's unit differs")
@pytest.mark.long
def test_only_the_result_stays_in_memory():
    script = """
import resource
from gensim_glove import Glove
model = Glove([["tea", "with", "milk"]], min_count=1, workers=1)
for texts in 200_000, 1_000_000:
    size = model.embed("tea " * 30 for _ in range(texts)).nbytes
    print(1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - size)
"""
    few, many = map(int, subprocess.check_output([sys.executable, "-c", script]).split())
    assert many < few + 60e6  # the result grows by 320 MB, and the text by 100


def test_mistakes_are_named(model, lee_model, caplog):
    for texts, message in ("one text", "in a list"), (pd.DataFrame({"a": ["b"]}), "column="), ([{"a": "b"}], "column="):
        with pytest.raises(TypeError, match=message):
            model.embed(texts)
    with pytest.raises(TypeError, match="window"):
        model.embed(TEXTS, window=3)
    with pytest.raises(RuntimeError, match="build_vocab"):
        Glove().embed(TEXTS)
    lee_model.embed(["Police Closed The Road."])
    assert "lowercase=True" in caplog.text


def test_the_command(model, capsys):
    model.save("model")
    save_vectors(model.wv, "vectors.txt")
    pd.DataFrame({"text": TEXTS}).to_csv("t.csv")
    for output in "rows.npy", "rows.parquet":
        assert main(["embed", "model", "t.csv", "--column", "text", "-o", output]) == 0
    assert_rows(np.load("rows.npy"), model)
    assert_rows(np.stack(pd.read_parquet("rows.parquet")["embedding"]), model)
    assert main(["embed", "vectors.txt", "t.csv", "--column", "text", "--lowercase", "--tokenize", "-o", "v.npy"]) == 0
    assert np.load("v.npy")[0] @ np.load("rows.npy")[0] > 0.9
    for output, message in ("rows.parquet", "also an input"), ("rows.csv", ".npy or .parquet"):
        assert main(["embed", "model", "rows.parquet", "-o", output]) == 1 and message in capsys.readouterr().err


@pytest.mark.parametrize("tokenize", [False, True])
@pytest.mark.parametrize("lowercase", [False, True])
def test_model2vec_gives_the_same_rows(lowercase, tokenize):
    texts = [
        "ΟΔΟΣ, İzmir: naïve x2y snake_case",
        "हिन्दी भाषा café\u00a0می\u200cروم ❤\ufe0f",
        "Tea ½ tea, 東京\u3000milk",
    ]
    table = {"text": [*texts, " ".join(texts)]}
    model = Glove(table, column="text", min_count=1, vector_size=8, lowercase=lowercase, tokenize=tokenize)
    save_model2vec(model, "export")
    save_model2vec(model, "export")
    texts += ["", "unseen", "milk " * 3000 + texts[0] * 3000]
    np.testing.assert_allclose(StaticModel.from_pretrained("export").encode(texts), model.embed(texts), atol=1e-3)


def test_an_export_needs_none_of_us_and_replaces_nothing_else(model):
    save_model2vec(model, "export")
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['gensim_glove', 'gensim', 'numba', 'tensorflow']));"
        "from model2vec import StaticModel; print(StaticModel.from_pretrained('export').encode('Police!').tolist())"
    )
    assert_rows(np.float32([json.loads(subprocess.check_output([sys.executable, "-c", script]))]), model, [["police"]])
    with pytest.raises(FileExistsError, match="new folder"):
        save_model2vec(model, ".")
    with pytest.raises(ValueError, match="tokenize function"):
        save_model2vec(Glove(["a b"], min_count=1, tokenize=str.split), "other")

"""`column`: tables in files and in memory."""

import csv
import gzip
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
import readers
from checks import assert_same_vectors, zstd_compress
from hypothesis import given
from hypothesis import strategies as st
from reading import chunks_of, documents_of, text_of

from gensim_glove import Glove
from gensim_glove.corpus import blocks


def written(name, write):
    def save(table):
        write(table, name)
        return {"corpus_file": name}

    return pytest.param(save, id=name)


def held(name, convert):
    return pytest.param(lambda table: {"corpus": convert(table)}, id=name)


def to_json(table, name):
    table.to_json(name, orient="records", lines=True)


def to_shards(table, name):
    Path(name).mkdir()
    Path(name, "_SUCCESS").write_text("done")
    Path(name, "empty.csv").touch()
    table[:1].to_parquet(f"{name}/part-0")
    table[1:3].to_csv(f"{name}/part-1.txt")
    to_json(table[3:], f"{name}/part-2.gz")


CONTAINERS = [
    written("t.csv", pd.DataFrame.to_csv),
    written("t.TSV.gz", lambda table, name: table.to_csv(name, sep="\t")),
    written("t.jsonl.xz", to_json),
    written("t.parquet", lambda table, name: table.to_parquet(name, row_group_size=70)),
    written("shards", to_shards),
    held("pandas", lambda table: table),
    held("objects", lambda table: table.astype(object)),
    held("arrow", pa.Table.from_pandas),
    held("stream", lambda table: pa.Table.from_pandas(table).to_reader(50)),
    held("columns", lambda table: table.to_dict("list")),
    held("dicts", lambda table: iter(table.to_dict("records"))),
    held("named tuples", pd.DataFrame.itertuples),
]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("kind", ["text", "strings", "integers"])
def test_every_container_gives_the_same_text(lee, container, kind, monkeypatch, caplog):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 3001)
    expected = [document[:12] for document in lee[:150]]
    if kind == "integers":
        expected = [[len(token) - 3 for token in document] for document in expected]
        cells = expected
    elif kind == "strings":
        expected[5] = ["two words", "", "it's", "é😀"]
        cells = [[token.upper() for token in document] for document in expected]
    else:
        cells = ['"' + ",\r\n".join(document).title() + '" 42' for document in expected]
    table = pd.DataFrame({"label": 1.5, "text": [None, *cells[:9], None, *cells[9:]], "after": "x"})
    settings = container(table) | {"column": "text", "lowercase": True, "tokenize": True}
    text, plain = text_of(**settings), text_of(expected)
    assert list(text.tally.counts().items()) == list(plain.tally.counts().items())
    assert text.signature == plain.signature
    assert len(text.stored_chunks) > 1 and "skipped 2 missing" in caplog.text


def test_a_table_gives_the_same_vectors_and_is_known_again(lee, lee_model):
    pd.DataFrame({"text": map(" ".join, lee)}).to_parquet("t.parquet")
    model = Glove(corpus_file="t.parquet", column="text", vector_size=24, memory_limit="20MB", checkpoint_dir="run")
    assert_same_vectors(model, lee_model)
    model.save("model")
    model = Glove.load("model")
    model.train([{"text": document} for document in lee], epochs=1)
    assert model.counts.origin.tokens == lee_model.counts.origin.tokens


@given(
    st.lists(st.tuples(*[st.text('ab,;"\t \n\ré', max_size=9)] * 2), max_size=8),
    st.sampled_from(",;\t|"),
    st.integers(12, 40),
)
def test_any_csv_that_python_writes(rows, delimiter, block):
    csv.writer(content := io.StringIO(), delimiter=delimiter).writerows([("x", "text"), *rows])
    Path("t.csv").write_bytes(content.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", block)
        assert documents_of(corpus_file="t.csv", column="text") == [text.split() for _, text in rows if text.split()]


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("t.csv", "\ufefftext,n\r\nNA é,1\r\n\r\n,\r\n  \r\n007,2", "utf-8"),
        ("t.csv", "sep=;\nReviews;\n\nn; text\n1,5;NA é\n2;007\n", "cp1252"),
        ("t.txt", "n\ttext\r1\tNA é\r2\t007\r", "utf-16"),
        ("t.tsv", 'n\ttext\n"1\tNA é\n"2" b\t007\n', "utf-8"),
        ("t.json", '\ufeff{"n": 1}\r\n\r\n{"text": "NA é", "n": "x"}\r\n{"text": "007"}', "utf-8"),
        ("t.jsonl", '{"text": NaN}\n{"text": "NA é", "n": "\\ud83d"}\n{"text": ["007", null]}\n', "utf-8"),
        ("t.jsonl", '{"text": []}\n{"text": ["NA", null, "é"]}\n{"text": ["007"]}\n', "utf-16"),
    ],
)
def test_tables_as_people_save_them(name, content, encoding):
    Path(name).write_bytes(content.encode(encoding))
    assert documents_of(corpus_file=name, column="text", encoding=encoding) == [["NA", "é"], ["007"]]


@pytest.mark.parametrize(
    "cells",
    [
        pa.array(["a b", None, "a b"]).dictionary_encode(),
        pa.array(["a b", "", "a b"], pa.string_view()),
        pa.array([["x", "y"], ["a", "b"], ["a", "b"]], pa.list_(pa.string(), 2))[1:],
        pa.array([["x"], ["a", None, "b"], [], ["a", "b"]], pa.large_list(pa.large_string()))[1:],
        pa.chunked_array([[None], ["a b"], ["a b"]], pa.string()),
    ],
)
def test_arrows_types(cells):
    assert documents_of(pa.table({"text": cells}), column="text") == [["a", "b"]] * 2


def test_one_large_row_group_comes_in_small_chunks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 10_000)
    pq.write_table(pa.table({"text": ["word " * 100] * 1000}), "t.parquet")
    assert max(chunk.tokens for chunk in chunks_of(corpus_file="t.parquet", column="text")) <= 2000


@pytest.mark.parametrize("container", CONTAINERS[:4])
@pytest.mark.parametrize(("column", "message"), [(None, "is a table with the columns"), ("Text", "no column 'Text'")])
def test_a_table_needs_one_of_its_columns(container, column, message):
    with pytest.raises(ValueError, match=f"{message}.*'label', 'text'"):
        Glove(**container(pd.DataFrame({"label": [1], "text": "a b"})), column=column)


def test_tables_are_known_by_content_too():
    table = pd.DataFrame({"text": ["a b c"]})
    table.to_parquet("first")
    to_json(table, "second.txt")
    for name in "first", "second.txt":
        with pytest.raises(ValueError, match=rf"{name} is a table with the columns \['text'\]"):
            Glove(corpus_file=name)
    Path("text.txt").write_text("{ a b }\nPAR1\n")
    assert len(documents_of(corpus_file="text.txt")) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b'n,text\n1,"a\nb"\n2,c,d\n', "line 4: the table has 2 columns, but this row has 3"),
        ("t.csv", b'n,text\n1,a\n2,"b\n3,c\n', "line 3: a cell starts with a quote"),
        ("t.csv", b'n,text\n1,"a\n2,"b" c\n', "line 2: a cell starts with a quote"),
        ("t.csv", b"n,text\n1,a\n2,caf\xe9\n", "line 3: byte 0xe9.*encoding="),
        ("t.csv", "text\na".encode("utf-16"), "encoding='utf-16'"),
        ("t.csv", b"text,text\na,b\n", "several columns"),
        ("t.csv", b"text\n['a' 'b']\n", "lists written as text"),
        ("t.csv", b"text\n[1]\n[nan]\n[2]\n", r"but '\[nan\]' is no list"),
        ("t.csv", b'text\n"' + b"a\n" * 300, "line 2 goes on for over 500 bytes"),
        ("t.csv.gz", gzip.compress(b"text\na b\n")[:-9], "cut short"),
        ("t.jsonl", b'{"text": "a"}\n{"text": "b', "line 2 should be one JSON object"),
        ("t.json", json.dumps([{"text": "a"}], indent=1).encode(), "line 1 should be one JSON object.*JSON Lines"),
        ("t.jsonl", b'{"text": 5}\n', "a cell holds 5"),
        ("t.jsonl", b'{"text": [1.5]}\n', "got 1.5"),
        ("t.parquet", b"PAR1\x15 and no more", "t.parquet is cut short"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_tables(name, content, message, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 40)
    monkeypatch.setattr(blocks, "MAX_ROW_BYTES", 500)
    Path(name).write_bytes(content)
    with pytest.raises((TypeError, ValueError), match=message):
        Glove(corpus_file=name, column="text")


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (pa.table({"text": [1, 2]}), "holds int64"),
        (pd.DataFrame({"body": ["a"]}), r"no column 'text', only \['body'\]"),
        ([{"body": "a"}], r"no column 'text', only \['body'\]"),
        ([["a", "b"]], "let column be None"),
        ({"text": "a b"}, "single row"),
        ([{"text": {"a", "b"}}], "ordered=False"),
        ("t.csv", "corpus_file="),
    ],
)
def test_bad_frames(corpus, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Glove(corpus, column="text")


def test_the_benchmarks_files_hold_one_text(lee):
    Path("corpus.txt").write_text("\n".join(map(" ".join, lee[:5])))
    readers.write_inputs(Path("corpus.txt"))
    texts = [text_of(corpus_file=name, **settings) for name, settings in readers.FILES.items()]
    assert len({tuple(text.tally.counts().values()) for text in texts}) == 1


TEXTS = ['she said "tea", then left', "one\ttab", "two\nlines", "a \\ b"]


@pytest.mark.parametrize(
    ("name", "content", "column"),
    [
        pytest.param(
            "t.csv",
            'id,text\n1,"she said \\"tea\\", then left"\n2,one\ttab\n3,"two\nlines"\n4,a \\ b\n',
            "text",
            id="Spark",
        ),
        pytest.param(
            "t.tsv",
            '"id"\t"text"\n' + "".join(f'"{n}"\t7\t"{text.replace('"', '\\"')}"\n' for n, text in enumerate(TEXTS)),
            "text",
            id="R",
        ),
        pytest.param(
            "t.csv", pd.DataFrame({"id": 1, "text": TEXTS}).to_csv(index=False, header=False), 1, id="no header"
        ),
        pytest.param(
            "t.csv",
            pd.DataFrame({"id": 1, "text": TEXTS}).to_csv(sep=";", header=False),
            "2",
            id="no header, by the command",
        ),
        pytest.param("t.csv", pd.DataFrame({0: 1, 1: TEXTS}).to_csv(), 1, id="numbers for names"),
        pytest.param(
            "t.csv",
            "text,id\n" + pd.DataFrame({"text": TEXTS, "id": 1, "": ""}).to_csv(index=False, header=False),
            "text",
            id="a comma ends each row",
        ),
    ],
)
def test_tables_as_programs_write_them(name, content, column):
    Path(name).write_text(content, newline="")
    assert documents_of(corpus_file=name, column=column) == [text.split() for text in TEXTS]


@pytest.mark.parametrize("block", [200, 10**6])
@pytest.mark.parametrize("closing", [11, 900, None])
def test_stray_quotes_swallow_no_rows(closing, block, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block)
    titles = ['"Heroes' if n == 10 else 'Single 12"' if n == closing else "title" for n in range(1000)]
    Path("t.tsv").write_text("title\ttext\n" + "".join(f"{title}\ttea\n" for title in titles))
    assert documents_of(corpus_file="t.tsv", column="text") == [["tea"]] * 1000
    if closing != 11:
        Path("t.csv").write_text(Path("t.tsv").read_text().replace("\t", ","))
        with pytest.raises(ValueError, match="line 12: .*quote"):
            documents_of(corpus_file="t.csv", column="text")


@pytest.mark.parametrize(
    ("cell", "is_read"),
    [
        ("('a', 'b')", True),
        ("{'a', 'b'}", True),
        ("[np.str_('a'), np.str_('b')]", False),
        ("array(['a', 'b'], dtype='<U1')", False),
        ("frozenset({'a', 'b'})", False),
        ('c("a", "b")', False),
    ],
)
def test_written_collections_are_never_split_as_prose(cell, is_read):
    pd.DataFrame({"text": [cell] * 3}).to_csv("t.csv")
    if is_read:
        assert list(map(sorted, documents_of(corpus_file="t.csv", column="text", ordered=False))) == [["a", "b"]] * 3
    else:
        with pytest.raises(ValueError, match="Parquet"):
            documents_of(corpus_file="t.csv", column="text", ordered=False)


def test_prose_in_brackets_stays_prose():
    cells = ["[deleted]", "(2019)", "[1] see above", "{sic}"]
    assert documents_of({"text": cells}, column="text") == [cell.split() for cell in cells]


LISTS = [["a", None, "b"], ["b", "c"]]


def as_dataset():
    pq.write_table(pa.table({"text": LISTS}), "t.parquet")
    return pyarrow.dataset.dataset("t.parquet")


@pytest.mark.parametrize(
    ("make", "settings"),
    [
        (lambda: pd.read_csv(io.StringIO("text\na b\nb c\n"), chunksize=1), {"column": "text", "tokenize": True}),
        (lambda: pa.table({"text": LISTS}).to_batches(1), {"column": "text"}),
        (lambda: pd.DataFrame({"text": [["a", np.nan, "b"], ["b", "c", pd.NA]]}), {"column": "text"}),
        (lambda: pd.Series([["a", np.nan, "b"], ["b", "c"]]), {}),
        (lambda: pa.table({"text": LISTS})["text"], {}),
        (lambda: pa.array(LISTS, pa.list_view(pa.string_view())), {}),
        (lambda: pl.Series(LISTS), {}),
        (lambda: pl.Series(LISTS, dtype=pl.List(pl.Categorical)), {}),
        (lambda: pl.DataFrame({"text": LISTS}), {"column": "text"}),
        (lambda: pl.LazyFrame({"text": LISTS}), {"column": "text"}),
        (as_dataset, {"column": "text"}),
        (lambda: [["A, b.", ""], ["b - c!"]], {"lowercase": True, "tokenize": True}),
        (lambda: pa.table({"text": [["A, b."], ["b - c!"]]}), {"column": "text", "lowercase": True, "tokenize": True}),
    ],
)
def test_columns_and_tables_in_their_many_forms(make, settings):
    assert documents_of(make(), **settings) == [["a", "b"], ["b", "c"]]


@pytest.mark.parametrize("is_gzipped", [False, True])
def test_parquet_named_for_either_compression(is_gzipped):
    pq.write_table(pa.table({"text": ["a b"]}), path := Path("t.parquet.gz"), compression="gzip")
    path.write_bytes(gzip.compress(path.read_bytes()) if is_gzipped else path.read_bytes())
    assert documents_of(corpus_file=path, column="text") == [["a", "b"]]


def test_damage_that_a_format_can_detect_is_named():
    options = {"compression": None, "write_page_checksum": True, "write_statistics": False}
    pq.write_table(pa.table({"text": ["some words"]}), "t.parquet", **options)
    Path("t.parquet").write_bytes(Path("t.parquet").read_bytes().replace(b"words", b"wards"))
    Path("t.csv.zst").write_bytes(zstd_compress(b"text\n" + b"a b\n" * 99)[:5] + b"\xff" * 40)
    for name in "t.parquet", "t.csv.zst":
        with pytest.raises(ValueError, match=f"{name} is cut short"):
            Glove(corpus_file=name, column="text")


def test_the_advice_for_a_file_of_baskets_works():
    Path("till.csv").write_text("oat milk,jam,\njam,figs,tea\n")
    with pytest.raises(ValueError, match="basket") as error:
        Glove(corpus_file="till.csv", ordered=False)
    with open("till.csv") as file:
        baskets = eval(str(error.value).rpartition(": ")[2], {"csv": csv, "file": file})
    assert baskets == [["oat milk", "jam"], ["jam", "figs", "tea"]]

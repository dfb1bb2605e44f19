import bz2
import gzip
import logging
import lzma
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from checks import assert_same_counts, cell, counted, purity, zstd_compress
from gensim import corpora, models
from gensim.models import word2vec
from gensim.test.utils import common_texts, datapath
from hypothesis import given
from hypothesis import strategies as st
from reading import documents_of, text_of

from gensim_glove import Glove
from gensim_glove.corpus import blocks


@pytest.mark.parametrize(
    "wrap",
    [iter, pd.Series, lambda corpus: (iter(document) for document in corpus), lambda corpus: map(np.array, corpus)],
)
def test_any_iterable_of_token_lists(lee, wrap):
    counts = counted(wrap(lee))
    assert_same_counts(counts, counted(lee))
    assert {type(key) for key in counts.words} == {str}
    assert Glove().scan_vocab(wrap(lee)) == (sum(map(len, lee)), len(lee))


def test_gensim_readers(lee, lee_file):
    expected = counted(lee)
    assert_same_counts(counted(corpus_file=lee_file), expected)
    assert_same_counts(counted(word2vec.LineSentence(str(lee_file))), expected)
    assert_same_counts(counted(word2vec.PathLineSentences(str(lee_file.parent))), expected)
    text8 = word2vec.Text8Corpus(str(lee_file))
    assert_same_counts(counted(text8), counted(list(text8)))


def test_phrases_over_a_generator(lee):
    phrases = models.Phrases(lee)
    model = Glove(vector_size=8, epochs=1)
    model.build_vocab(once := phrases[(document for document in lee)])
    with pytest.raises(ValueError, match=r"call train\(\) without a corpus"):
        model.train(once)
    model.train()
    assert "bin_laden" in model.wv and model.losses


def test_text_corpora_keep_their_word_order(lee_file):
    wiki = datapath("enwiki-table-markup.xml.bz2")
    for corpus in (
        corpora.TextCorpus(str(lee_file)),
        corpora.TextDirectoryCorpus(str(lee_file.parent), lines_are_documents=True),
        corpora.WikiCorpus(wiki, dictionary={}, processes=1),
    ):
        expected = counted(list(corpus.get_texts()), window=1)
        for metadata in False, True:
            corpus.metadata = metadata
            assert_same_counts(counted(corpus, window=1), expected)


def test_dictionary_is_the_word_list():
    dictionary = corpora.Dictionary([*common_texts, ["absent"]])
    dictionary.filter_tokens([dictionary.token2id["system"]])
    model = Glove(common_texts, dictionary=dictionary)
    assert set(model.wv.index_to_key) == set(dictionary.token2id) - {"absent"}
    assert set(Glove(common_texts, dictionary=dictionary, min_count=3).wv.index_to_key) == {"user", "trees", "graph"}


def test_a_short_bag_is_counted_exactly(caplog):
    with caplog.at_level(logging.INFO):
        counts = counted([[(0, 3), (1, 2), (2, 1)], [], [(2, 1.0)]], dictionary={0: "a", 1: b"b", 2: "c", 3: "d"})
    rows = [list(counts.words).index(word) for word in "abc"]
    assert counts.matrix.toarray()[np.ix_(rows, rows)].tolist() == [[6, 6, 3], [6, 2, 2], [3, 2, 0]]
    assert "whole document is the context" in caplog.text


def test_bags_give_useful_vectors(topics):
    dictionary = corpora.Dictionary(topics)
    bags = [dictionary.doc2bow(document) for document in topics]
    corpora.MmCorpus.serialize("bags.mm", bags)
    corpora.UciCorpus.serialize("bags.uci", bags, dictionary)
    assert_same_counts(
        counted(corpora.MmCorpus("bags.mm"), dictionary=dictionary), counted(bags, dictionary=dictionary)
    )
    assert purity(Glove(corpora.UciCorpus("bags.uci"), vector_size=16).wv) > 0.95
    assert purity(Glove(models.TfidfModel(bags)[bags], dictionary=dictionary, vector_size=16).wv) > 0.95


def test_a_long_bag_costs_in_proportion_to_its_length():
    counts = counted([[(n, 1) for n in range(50_000)]], dictionary={n: str(n) for n in range(50_000)})
    assert 30 * 50_000 < counts.matrix.nnz <= 40 * 50_000


def test_long_documents_are_not_cut_short():
    counts = counted([["filler"] * 30_000 + ["last", "words"]], window=1, sample=0)
    assert cell(counts, "last", "words") == 1


def test_odd_tokens_are_ordinary_words():
    tokens = ["<unk>", "two words", "", "line\nbreak", "\0", "中文"]
    assert set(Glove([tokens], min_count=1, epochs=1).wv.index_to_key) == set(tokens)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("crlf.txt", lambda text: text.replace(b"\n", b"\r\n")),
        ("cr.txt", lambda text: text.replace(b"\n", b"\r")),
        ("bom.txt", lambda text: b"\xef\xbb\xbf" + text),
        ("tabs.txt", lambda text: text.replace(b" ", b"\t ")),
        ("wide.txt", lambda text: text.replace(b" ", "\u3000".encode())),
        ("blank.txt", lambda text: b"\n" + text.replace(b"\n", b" \n\n  \n")),
        ("unended.txt", bytes.rstrip),
        ("a.txt.gz", gzip.compress),
        ("a.txt.bz2", bz2.compress),
        ("a.txt.xz", lzma.compress),
        ("a.txt.zst", zstd_compress),
    ],
)
def test_files_as_people_save_them(lee_file, lee_model, name, change, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 50_001)
    Path(name).write_bytes(change(lee_file.read_bytes()))
    counts = counted(corpus_file=name, min_count=5)
    assert_same_counts(counts, lee_model)
    assert Glove().scan_vocab(corpus_file=name)[1] == 300


def test_folders_and_lists_of_files(lee, lee_model):
    Path("shards/inner").mkdir(parents=True)
    Path("shards/.hidden").write_bytes(b"\xff")
    for name, part in ("shards/a.txt", lee[:100]), ("shards/b.txt", []), ("shards/inner/c.txt", lee[100:]):
        Path(name).write_text("\n".join(map(" ".join, part)))
    assert_same_counts(counted(corpus_file="shards", min_count=5), lee_model)
    assert_same_counts(counted(corpus_file=["shards/a.txt", Path("shards/inner")], min_count=5), lee_model)


@given(st.text("ab é中😀\n\t\x85\xa0\x1c\u2028", max_size=80), st.integers(1, 30))
def test_tokeniser_agrees_with_str_split(text, block):
    Path("text.txt").write_text(text, encoding="utf-8")
    lines = [line.split() for line in text.split("\n") if line.split()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", block)
        model = Glove()
        assert model.scan_vocab(corpus_file="text.txt") == (sum(map(len, lines)), len(lines))
    assert model.raw_vocab == Counter(text.split())


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 3), ("utf-16", 1), ("utf-16-le", 1)])
def test_other_encodings(encoding, line):
    Path("text.txt").write_bytes("one two\nthree four\nun café\n".encode(encoding))
    with pytest.raises(ValueError, match=f"text.txt, line {line}: .*encoding="):
        counted(corpus_file="text.txt")
    assert "café" in counted(corpus_file="text.txt", encoding=encoding).words


def test_cut_and_unsegmented_files(lee_file):
    Path("cut.gz").write_bytes(gzip.compress(lee_file.read_bytes())[:-1000])
    with pytest.raises(ValueError, match="cut.gz is cut short"):
        counted(corpus_file="cut.gz")
    Path("solid.txt").write_text("x" * 2_000_000)
    with pytest.raises(ValueError, match="without a space"):
        counted(corpus_file="solid.txt")


def test_linked_folders_and_files_are_read_once(lee, lee_model):
    for name, part in ("corpus/a.txt", lee[:100]), ("elsewhere/b.txt", lee[100:]):
        Path(name).parent.mkdir()
        Path(name).write_text("\n".join(map(" ".join, part)))
    for link, target in ("b", "elsewhere"), ("b-again", "elsewhere"), ("circle", "corpus"), ("c.txt", "corpus/a.txt"):
        Path("corpus", link).symlink_to(Path(target).resolve())
    assert_same_counts(counted(corpus_file="corpus", min_count=5), lee_model)
    Path("corpus/lost").symlink_to("unmounted")
    with pytest.raises(FileNotFoundError, match="corpus/lost is a link"):
        counted(corpus_file="corpus")


def flipped(content):
    return content[:5000] + bytes(byte ^ 0x55 for byte in content[5000:5020]) + content[5020:]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("a.gz", lambda text: flipped(gzip.compress(text)), "a.gz is cut short or damaged"),
        ("a.bz2", lambda text: flipped(bz2.compress(text)), "a.bz2 is cut short or damaged"),
        ("a.xz", lambda text: flipped(lzma.compress(text)), "a.xz is cut short or damaged"),
        ("plain.gz", lambda text: text, "plain.gz is cut short or damaged"),
        ("packed.txt", gzip.compress, "packed.txt is not text but compressed with gzip"),
        ("holed.txt", lambda text: text + b"\0\0", "holed.txt, line 301: found a NUL byte"),
    ],
)
def test_a_damaged_shard_is_named(lee_file, name, change, message):
    Path(name).write_bytes(change(lee_file.read_bytes()))
    with pytest.raises(ValueError, match=message):
        counted(corpus_file=[lee_file, name])


@given(
    st.text("ab é中😀\n\r\t\xa0\u3000\ufeff", max_size=60), st.integers(1, 12), st.sampled_from(["utf-8", "gb18030"])
)
def test_a_text_is_the_same_wherever_it_is_cut(text, size, encoding):
    """A plain file in UTF-8 is read in parts, and the others as streams."""
    lines = [line.split() for line in text.replace("\ufeff", " ").splitlines() if line.split()]
    Path("text.txt").write_bytes(text.encode(encoding))
    Path("text.gz").write_bytes(gzip.compress(text.encode(encoding)))
    expected = text_of(lines)
    for name in "text.txt", "text.gz":
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(blocks, "BLOCK_BYTES", size)
            found = text_of(corpus_file=name, encoding=encoding)
            assert documents_of(corpus_file=name, encoding=encoding) == lines
        assert found.signature == expected.signature
        assert list(found.tally.counts().items()) == list(expected.tally.counts().items())


def test_a_wrong_byte_is_placed_across_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 7)
    Path("text.txt").write_bytes("é b\r\n\r".encode() * 20 + b"caf\x81")
    for encoding in "utf-8", "cp1252":
        with pytest.raises(ValueError, match="line 41: byte 0x81"):
            counted(corpus_file="text.txt", encoding=encoding)


TABLE = pd.DataFrame({"text": ["a b c"] * 10, "label": 0})


@pytest.mark.parametrize(
    "rows",
    [TABLE, TABLE.to_dict("records"), list(TABLE.itertuples(index=False)), [row for _, row in TABLE.iterrows()]],
    ids=["table", "dicts", "named tuples", "series"],
)
def test_rows_of_a_table_are_not_read_as_tokens(rows):
    with pytest.raises(TypeError, match=r"\['text', 'label'\].*(pick the column|column=)"):
        Glove(rows)


def test_documents_that_are_series_or_a_refilled_list(lee):
    def refilled(document=[]):  # noqa: B006
        for tokens in lee[:20]:
            document[:] = tokens
            yield document

    for corpus in map(pd.Series, lee[:20]), refilled():
        assert_same_counts(counted(corpus), counted(lee[:20]))

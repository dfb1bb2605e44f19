"""`load_vectors` and `save_vectors`."""

import bz2
import contextlib
import gzip
import http.server
import io
import lzma
import os
import pickle
import tarfile
import threading
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gensim_glove import load_vectors, save_vectors

TEXT = b"the 0.1000 -0.2000 0.5000 3.0000\nof 1.0000 2.0000 3.0000 4.0000\n<unk> 0.0010 0.5000 0.2500 0.7500\n"
WORDS = ["the", "of", "<unk>"]
VALUES = np.array([[0.1, -0.2, 0.5, 3], [1, 2, 3, 4], [0.001, 0.5, 0.25, 0.75]], np.float32)
ODD_KEYS = [". . .", "at name@domain.com", "a\xa0b", "\x85", "\u2028", '"', "#", "1.5", "nan", "route 66", "中"]
BLANK_KEYS = [" ", "", "\t"]


def binary(keys=WORDS, values=VALUES, ending=b"\n"):
    keys = [key if isinstance(key, bytes) else key.encode() for key in keys]
    records = [key + b" " + vector.tobytes() + ending for key, vector in zip(keys, values, strict=True)]
    return b"%d %d\n" % values.shape + b"".join(records)


def zipped(content, name="inner"):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        (entry := tarfile.TarInfo("inner")).size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def tab_after_key(text):
    return b"".join(line.replace(b" ", b"\t", 1) for line in text.splitlines(keepends=True))


def loaded(content, name="vectors.txt", **options):
    Path(name).write_bytes(content)
    return load_vectors(name, **options)


def keyed(keys, values):
    wv = KeyedVectors(values.shape[1])
    wv.add_vectors(keys, values)
    return wv


def assert_is_the_sample(wv):
    assert wv.index_to_key == WORDS
    np.testing.assert_array_equal(wv.vectors, VALUES)


FORMS = {
    "plain": TEXT,
    "header": b"3 4\n" + TEXT,
    "header without <unk>": b"2 4\n" + TEXT,
    "byte-order mark": b"\xef\xbb\xbf3 4\n" + TEXT,
    "CRLF": TEXT.replace(b"\n", b"\r\n"),
    "no last newline": TEXT.rstrip(),
    "blank lines": TEXT.replace(b"\n", b" \n\n"),
    "exponent": TEXT.replace(b"0.0010", b"1e-3"),
    "tab after the key": tab_after_key(TEXT),
    "tab after one key": TEXT.replace(b"of ", b"of\t"),
    "header and tab": b"3 4\n" + tab_after_key(TEXT),
    "all tabs": TEXT.replace(b" ", b"\t"),
    "spaces and tabs": TEXT.replace(b" ", b" \t"),
    "aligned columns": TEXT.replace(b" ", b"   "),
    "two spaces after one key": TEXT.replace(b"of ", b"of  "),
    "from pandas": b"\t0\t1\t2\t3\n" + TEXT.replace(b" ", b"\t"),
    "word2vec.c's binary": binary(),
    "Gensim's binary": binary(ending=b""),
}


@pytest.mark.parametrize("form", FORMS)
def test_ways_of_writing_vectors(form):
    assert_is_the_sample(loaded(FORMS[form]))
    assert loaded(FORMS[form], limit=2).index_to_key == WORDS[:2]


PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".ZIP": zipped}


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v"])
@pytest.mark.parametrize("ending", PACKERS)
def test_the_name_tells_the_packing_and_the_content_the_format(name, ending):
    for content in TEXT, b"3 4\n" + TEXT, binary():
        assert_is_the_sample(loaded(PACKERS[ending](content), name + ending))
        if ending:
            with pytest.raises(ValueError, match=f"end its name with {ending.lower()}"):
                loaded(PACKERS[ending](content), name)
            with pytest.raises(ValueError, match="not packed as its name says"):
                loaded(content, name + ending)


@pytest.mark.parametrize(
    ("name", "options"),
    [("test_glove.txt", {"no_header": True}), ("lee_fasttext.vec", {}), ("euclidean_vectors.bin", {"binary": True})],
)
def test_agrees_with_gensim(name, options):
    ours, theirs = load_vectors(datapath(name)), KeyedVectors.load_word2vec_format(datapath(name), **options)
    assert ours.index_to_key == theirs.index_to_key
    np.testing.assert_array_equal(ours.vectors, theirs.vectors)


@pytest.mark.parametrize("limit", [None, 9000])
def test_long_files(limit):
    wv = keyed([f"w{n}" for n in range(10_000)], np.random.default_rng(0).normal(size=(10_000, 30)))
    save_vectors(wv, "text")
    wv.save_word2vec_format("binary", binary=True)
    for name in "text", "binary":
        np.testing.assert_array_equal(load_vectors(name, limit=limit).vectors, wv.vectors[:limit])


@pytest.mark.parametrize("first", range(len(ODD_KEYS + BLANK_KEYS)))
def test_every_key_survives(first):
    keys = ODD_KEYS + BLANK_KEYS
    keys = keys[first:] + keys[:first]
    wv = loaded("".join(f"{key} {n}.5 0.25\n" for n, key in enumerate(keys)).encode())
    assert wv.index_to_key == keys
    assert wv.vectors[:, 0].tolist() == [n + 0.5 for n in range(len(keys))]


@pytest.mark.parametrize("between", " \t")
def test_a_tab_ends_any_key(between):
    keys = ["ENTITY/Apollo 11", "ENTITY/Web 2.0", *ODD_KEYS]
    wv = loaded("".join(f"{key}\t{n}{between}0.25\n" for n, key in enumerate(keys)).encode())
    assert wv.index_to_key == keys and wv.vector_size == 2


def test_the_first_of_a_repeated_key_is_kept():
    with pytest.warns(UserWarning, match="1 repeated keys"):
        wv = loaded(b"a 1 1\nb 2 2\na 3 3\nc 4 4\n")
    assert wv.index_to_key == ["a", "b", "c"] and wv.vectors[:, 0].tolist() == [1, 2, 4]


def test_stanfords_model_0_gives_word_plus_context():
    assert loaded(b"1 2\na 1 2 9 10 20 9\n<unk> 0 0 0 0 0 0\n")["a"].tolist() == [11, 22]


@pytest.mark.parametrize("content", [TEXT.replace(b"of", b"of\xc3"), binary(["the", b"of\xc3", "<unk>"])])
def test_a_key_cut_inside_a_character(content):
    with pytest.raises(ValueError, match="unicode_errors="):
        loaded(content)
    assert_is_the_sample(loaded(content, unicode_errors="ignore"))
    assert loaded(content, unicode_errors="replace").index_to_key[1] == "of\ufffd"


DAMAGE = {
    "short line": (TEXT + b"short 1.0 2.0\n", "line 4"),
    "bare key": (TEXT + b"bare\n", "line 4"),
    "long line": (TEXT + b"long 1.0 2.0 3.0 4.0 5.0\n", "line 4"),
    "long first line": (b"long 1 2 3 4 5\n" + TEXT, "line 1"),
    "long line with a tab": (TEXT + b"long\t1 2 3 4 5\n", "line 4"),
    "cut": (TEXT[:-3], "line 3 is cut short"),
    "cut, with nine digits": (b"a" + b" 1.00000000 0.0500000007" * 5 + b" 0.25000", "line 1 is cut short"),
    "word for a value": (TEXT.replace(b"2.0000", b"two"), "line 2"),
    "NaN": (TEXT.replace(b"2.0000", b"nan"), "line 2"),
    "beyond float32": (TEXT.replace(b"2.0000", b"1e39"), "line 2"),
    "sum beyond float32": (b"1 1\na 3e38 0 3e38 0\n", "float32"),
    "not UTF-8": (TEXT.replace(b"of", b"\xe9"), "line 2"),
    "too few rows": (b"9 4\n" + TEXT, "promises 9 vectors, but the file ends at line 4"),
    "wrong size": (b"3 5\n" + TEXT, "line 2"),
    "huge size": (b"3 99999999999999\n" + TEXT, "line 2"),
    "header alone": (b"0 4\n", "no vectors"),
    "prose": (b"just some text\n", "line 1"),
    "CR": (TEXT.replace(b"\n", b"\r"), "carriage returns"),
    "empty": (b"", "empty"),
    "column of tags": (TEXT.replace(b" ", b"\t").replace(b"\t", b"\tN\t", 1), "line 1"),
    "column of counts": (b"a\t12\t0.5 0.25\nb\t7\t0.5 0.25\n", "line 1"),
    "comma after the key": (b"a,0.5 0.25 1.5\nb,-0.5 0.25 1.5\n", "keys would be like"),
    "commas and spaces": (TEXT.replace(b" ", b", "), "keys would be like"),
    "decimal commas": (b"2 2\na 0,1 0,2\nb 0,3 0,4\n", "line 2"),
    "no keys": (b"0.5\t0.25\t1.5\n-0.5\t0.25\t1.5\n", "keys would be like"),
    "quoted": (b'"a" 0.5 0.25\n"b" 0.5 0.25\n', "keys would be like"),
    "indented": (b"  a 0.5 0.25\n  b 0.5 0.25\n", "keys would be like"),
    "cut binary": (binary()[:-5], "vector 3 is cut short"),
    "binary with too few rows": (b"4" + binary()[1:], "promises 4"),
    "binary with too many rows": (b"2" + binary()[1:], "promises 2"),
    "binary with a huge header": (b"99999999999 99999999999" + binary()[3:], "vector 1"),
    "binary NaN": (binary(values=VALUES * np.float32("nan")), "vector 1"),
    "binary with a space in a key": (binary(["new york", "of", "a"]), "has a space"),
    "tar": (tarred(TEXT), "tar archive"),
    "UTF-16": (TEXT.decode().encode("utf-16"), "UTF-16"),
    "pickle": (pickle.dumps(keyed(WORDS, VALUES)), "pickle"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_located(damage):
    content, message = DAMAGE[damage]
    with pytest.raises(ValueError, match=f"vectors.txt: .*{message}"):
        loaded(content)


@pytest.mark.parametrize("ending", list(PACKERS)[1:])
def test_a_cut_package(ending):
    with pytest.raises(ValueError, match=f"v{ending}: it is cut short"):
        loaded(PACKERS[ending](TEXT)[:-10], f"v{ending}")


def test_a_vocabulary_shows_that_text_is_cut_between_lines():
    Path("vocab.txt").write_text("the 9\nof 8\nand 7\n")
    content = TEXT[: TEXT.index(b"<unk>")]
    with pytest.raises(ValueError, match="2 of the vocabulary's 3"):
        loaded(content, vocab="vocab.txt")
    assert loaded(content, vocab="vocab.txt", limit=2).get_vecattr("of", "count") == 8


def test_a_zip_with_several_files():
    Path("glove.zip").write_bytes(zipped(TEXT, "4d.txt"))
    with zipfile.ZipFile("glove.zip", "a") as archive:
        archive.writestr("__MACOSX/._4d.txt", b"\0")
    assert_is_the_sample(load_vectors("glove.zip"))
    with zipfile.ZipFile("glove.zip", "a") as archive:
        archive.writestr("1d.txt", b"7 1.5\n8 2.5\n")
    with pytest.raises(ValueError, match="member=: 4d.txt, 1d.txt"):
        load_vectors("glove.zip")
    assert load_vectors("glove.zip", member="1d.txt").index_to_key == ["7", "8"]


@contextlib.contextmanager
def serving(content, ranges):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked = self.headers["Range"] if ranges else None
            start = int(asked.removeprefix("bytes=").partition("-")[0]) if asked else 0
            self.send_response(206 if asked else 200)
            self.send_header("Content-Length", str(len(content) - start))
            if ranges:
                self.send_header("Accept-Ranges", "bytes")
            if asked:
                self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
            self.end_headers()
            self.wfile.write(content[start:])

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize("ranges", [False, True])
@pytest.mark.parametrize(("name", "pack"), [("v.zip", zipped), ("v.txt.gz", gzip.compress), ("v.txt", bytes)])
def test_urls_with_a_query(name, pack, ranges, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(pack(TEXT), ranges) as url:
        if name == "v.zip" and not ranges:
            with pytest.raises(ValueError, match="download it first"):
                load_vectors(f"{url}/{name}")
        else:
            assert_is_the_sample(load_vectors(f"{url}/{name}?download=true"))


def test_gunzip_would_restore_the_name():
    save_vectors(keyed(WORDS, VALUES), "v.txt.gz")
    assert Path("v.txt.gz").read_bytes()[10:].startswith(b"v.txt\0")


@pytest.mark.parametrize("name", ["v.npy", "v.CSV.gz", "v.zip", "v.tar.gz", "new/", "s3://bucket/v.txt"])
def test_misleading_names_are_refused(name):
    with pytest.raises(ValueError, match="cannot write"):
        save_vectors(keyed(WORDS, VALUES), name)
    assert os.listdir() == []


@given(
    st.lists(st.text("a1. \t\r\n\x85é\ufeff", max_size=4), min_size=3, max_size=3, unique=True),
    arrays(
        np.float32,
        st.tuples(st.just(3), st.integers(1, 4)),
        elements=st.floats(allow_nan=False, allow_infinity=False, width=32),
    ),
)
def test_what_is_written_reads_back(keys, values):
    Path("out.txt.gz").unlink(missing_ok=True)
    try:
        save_vectors(keyed(keys, values), "out.txt.gz")
    except ValueError:
        assert os.listdir() == [] and any(set(key) & set(" \t\r\n\ufeff") for key in keys)
    else:
        with warnings.catch_warnings(action="error"):
            wv = load_vectors("out.txt.gz")
        assert wv.index_to_key == keys
        np.testing.assert_array_equal(wv.vectors, values)


def test_a_name_gets_its_format_or_a_refusal(lee_model):
    for name, is_binary in ("v.vec", False), ("v.bin.gz", True):
        save_vectors(lee_model.wv, name)
        found = KeyedVectors.load_word2vec_format(name, binary=is_binary)
        np.testing.assert_array_equal(found[lee_model.wv.index_to_key], lee_model.wv.vectors)
    for name in "v.npy", "v.csv.gz", "v.kv":
        with pytest.raises(ValueError, match=f"cannot write {name}"):
            save_vectors(lee_model.wv, name)

import gzip
import io
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from checks import assert_same_vectors
from gensim.models import Word2Vec

from gensim_glove import Counts, Glove, evaluate, load_vectors, save_vectors
from gensim_glove.cli import main
from gensim_glove.formats import stanford


def run(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, **options)


def test_help_imports_nothing_heavy():
    result = run("-X", "importtime", "-m", "gensim_glove", "train", "--help", text=True)
    assert "--x-max" in result.stdout and "--no-symmetric" in result.stdout
    assert "numpy" not in result.stderr


def test_the_default_job(capsys):
    assert main(["train"]) == 0
    assert "palestinian: palestinians" in capsys.readouterr().out


def test_standard_input_and_streams(lee_file, lee_model):
    result = run("-m", "gensim_glove", "train", "-", "-o", "m", "--vector-size", 24, input=lee_file.read_bytes())
    assert result.returncode == 0 and b"EPOCH 9" in result.stderr and b"EPOCH" not in result.stdout
    assert_same_vectors(Glove.load("m"), lee_model)


@pytest.mark.parametrize(
    ("name", "start"),
    [("m.model", b"\x80"), ("v.txt.gz", b"the "), ("v.vec", b"1759 24\nthe "), ("v.bin", b"1759 24\nthe ")],
)
def test_output_formats_read_back(lee_file, lee_model, name, start, capsys):
    assert main(["train", str(lee_file), "-o", name, "--vector-size", "24"]) == 0
    content = Path(name).read_bytes()
    assert (gzip.decompress(content) if name.endswith(".gz") else content).startswith(start)
    wv = Glove.load(name).wv if name == "m.model" else load_vectors(name)
    np.testing.assert_array_equal(wv.vectors, lee_model.wv.vectors)
    capsys.readouterr()
    assert main(["similar", name, "israeli", "arafat", "--minus", "palestinian", "-n", "2"]) == 0
    expected = lee_model.wv.most_similar(["israeli", "arafat"], ["palestinian"], topn=2)
    assert capsys.readouterr().out == "".join(f"{word}\t{cosine:.4f}\n" for word, cosine in expected)


def test_raw_text_and_flags():
    Path("raw.txt").write_bytes("Hello, World!\r\n\r\nHELLO café.".encode("cp1252"))
    flags = "--lowercase --tokenize --encoding cp1252 --paper --x-max 3 --no-symmetric --min-count 1 --epochs 1"
    assert main(["train", "raw.txt", "-o", "m", "--keep-counts", *flags.split()]) == 0
    model = Glove.load("m")
    assert set(model.wv.index_to_key) == {"hello", "world", "café"}
    assert (model.x_max, model.unseen, model.cooccurrence.nnz, model.corpus_count) == (3, 0, 2, 2)


def test_each_command_reads_a_table(topics, capsys):
    Path("shards").mkdir()
    Path("shards/_SUCCESS").write_text("done")
    Path("shards/0.csv").write_text("id,text\n" + "".join(f'1,"{" ".join(row).upper()}"\n' for row in topics))
    flags = ["shards", "--column", "text", "--lowercase", "--no-ordered"]
    assert main(["train", *flags, "--vector-size", "8", "-o", "m"]) == 0
    assert_same_vectors(Glove.load("m"), Glove(topics, vector_size=8, ordered=False))
    assert main(["count", *flags, "-o", "counts"]) == 0
    assert list(Counts.load("counts").words) == Glove.load("m").wv.index_to_key
    Path("words.tsv").write_text("".join(f"t{topic}w{n}\t{'ab'[topic]}\n" for topic in range(2) for n in range(20)))
    assert main(["compare", *flags, "--vector-size", "4", "--words", "words.tsv"]) == 0
    assert "40 of 40" in capsys.readouterr().out
    assert main(["train", "shards/0.csv"]) == 1
    assert "['id', 'text']" in capsys.readouterr().err


@pytest.mark.parametrize("vocab", [[], ["--vocab", "vocab.txt"]])
def test_count_then_train(lee_file, lee_model, vocab):
    assert main(["count", str(lee_file), "-o", "counts", *vocab]) == 0
    plain = ["--spelling", "0", "--word-order", "0"] if vocab else []  # Stanford's file has no word order
    output = ["-o", "vectors.bin", "--format", "stanford"] if vocab else ["-o", "vectors.txt"]
    assert main(["train", "--counts", "counts", "--vector-size", "24", *plain, *vocab, *output]) == 0
    np.testing.assert_array_equal(
        load_vectors(output[1], *vocab[1:]).vectors, 2 * lee_model.word_vectors if vocab else lee_model.wv.vectors
    )


def test_compare(capsys):
    assert main(["compare", "--vector-size", "8", "-o", "table.json"]) == 0
    assert "skip-gram" in capsys.readouterr().out
    assert len(json.loads(Path("table.json").read_text())) == 5 * 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train missing.txt", "missing.txt does not exist"),
        ("train text.txt -o nowhere/v.txt", "does not exist"),
        ("train text.txt -o .", "folder"),
        ("train text.txt -o text.txt", "also an input"),
        ("train text.txt --window 0", "window"),
        ("train text.txt --column text", "no column 'text'"),
        ("train --column text", "needs a table"),
        ("train text.txt -o old.txt", "min_count"),
        ("train text.txt -o v.bin --format stanford", "--vocab"),
        ("train text.txt -o v.bin.gz --format stanford --vocab vocab.txt", "not compressed"),
        ("train text.txt -o v.bin --format stanford --vocab nowhere/vocab.txt", "does not exist"),
        ("train text.txt -o v.bin --format stanford --vocab v.bin", "another output"),
        ("train text.txt -o v.bin.gz --format glove", "not binary"),
        ("train text.txt -o v.zip", "archives"),
        ("train text.txt -o new/", "folder"),
        ("train text.txt --output=", "folder"),
        ("train text.txt -o run --checkpoint-dir run/first", "also an input"),
        ("train text.txt -o s3://bucket/v.txt", "local file"),
        ("train text.txt --vocab vocab.txt", "--vocab"),
        (f"train text.txt -o {'v' * 300}", "too long"),
        ("count text.txt -o co.bin.gz --vocab vocab.txt", "not compressed"),
        ("count text.txt -o counts.gz", "not compressed"),
        ("similar old.txt nothing", "not in the vocabulary: nothing"),
        ("compare text.txt -o table.xls", ".csv or .json"),
    ],
)
def test_errors_are_one_line_and_harmless(arguments, message, capsys):
    Path("text.txt").write_text("few words\n")
    Path("old.txt").write_text("a 1.0 2.0\n")
    assert main(arguments.split()) == 1
    out, error = capsys.readouterr()
    assert not out and message in error and error.count("\n") == 1
    assert sorted(os.listdir()) == ["old.txt", "text.txt"] and Path("old.txt").read_text() == "a 1.0 2.0\n"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home folder, with a small corpus, that is not the working folder."""
    (folder := tmp_path / "home").mkdir()
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(folder))
    (folder / "text.txt").write_text("один два три четыре\n" * 10, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    "arguments",
    [
        "train ~/text.txt --pretrained v.txt -o v.txt",
        "train ~/text.txt --pretrained v.txt -o symbolic.txt",
        "train ~/text.txt --pretrained symbolic.txt -o v.txt",
        "train ~/text.txt --pretrained v.txt -o hard.txt",
        "train ~/text.txt --pretrained ~/../v.txt -o v.txt",
        "train ~/text.txt --pretrained v.txt -o v.bin --format stanford --vocab v.txt",
        "train ~/text.txt --pretrained w2v -o w2v.wv.vectors.npy --format gensim",
        "train ~/text.txt --pretrained glove -o glove.glove-0123abcd.npy --format gensim",
        "train glove.glove-0123abcd.npy -o glove",
        "train home -o ~/text.txt",
        "train --counts co.bin --vocab vocab.txt -o vocab.txt",
        "train --counts co.bin --vocab vocab.txt -o co.bin",
        "count ~/text.txt -o new.bin --vocab home/text.txt",
        "compare ~/text.txt --vectors v.csv -o v.csv",
        "compare ~/text.txt --pairs ~/../v.csv -o v.csv",
        "compare ~/text.txt --analogies v.csv -o v.csv",
        "compare ~/text.txt --texts v.csv -o v.csv",
        "compare ~/text.txt --words v.csv -o v.csv",
    ],
)
def test_no_output_replaces_an_input(arguments, home, capsys):
    models = ["w2v", "w2v.wv.vectors.npy", "glove", "glove.glove-0123abcd.npy"]
    for name in "v.txt", "v.csv", "co.bin", "vocab.txt", *models:
        Path(name).write_text("precious")
    os.symlink("v.txt", "symbolic.txt")
    os.link("v.txt", "hard.txt")
    assert main(arguments.split()) == 1
    assert "also an input" in capsys.readouterr().err


def test_no_output_replaces_standard_input(home, capsys):
    with open(home / "text.txt") as text, open(os.dup(0)) as original:
        os.dup2(text.fileno(), 0)
        try:
            assert main(["count", "-", "-o", text.name]) == 1
        finally:
            os.dup2(original.fileno(), 0)
    assert "also an input" in capsys.readouterr().err


def test_a_tilde_works_in_every_path(home):
    (home / "pairs.csv").write_text("a,b,x,y\nодин,два,1,2\n", encoding="utf-8")
    (home / "analogies.txt").write_text("один два три четыре\n", encoding="utf-8")
    for arguments in (
        "count ~/text.txt --sample 0 --output=~/counts --scratch-dir=~",
        "count ~/text.txt --sample 0 -o ~/co.bin --vocab ~/vocab.txt",
        "train --counts ~/counts -o ~/model --checkpoint-dir ~/run",
        "train --counts ~/co.bin --vocab ~/vocab.txt -o ~/vectors.bin --format stanford",
        "train ~/text.txt --sample 0 --pretrained ~/model -o ~/v.vec",
        "similar ~/vectors.bin один --vocab ~/vocab.txt",
        "compare ~/text.txt --vectors ~/v.vec -o ~/table.csv "
        "--pairs ~/pairs.csv --rating-column y --analogies ~/analogies.txt",
    ):
        assert main(arguments.split()) == 0, arguments
    save_vectors(stanford.load_model("~/vectors.bin", "~/vocab.txt").wv, "~/v.txt")
    evaluate(load_vectors("~/v.txt"), "~/analogies.txt").save("~/scores.json")
    assert os.listdir() == ["home"] and (home / "scores.json").exists()


def test_a_console_that_lacks_the_words(home, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(console := io.BytesIO(), "cp1252"))
    assert main(["train", "~/text.txt", "--sample", "0", "-o", "v.txt"]) == 0
    assert main(["similar", "v.txt", "один"]) == 0
    assert "два".encode("cp1252", "backslashreplace") in console.getvalue()


@pytest.mark.parametrize("name", ["v.txt", "v.vec", "v.bin"])
def test_gunzip_would_restore_the_name(name, home):
    assert main(["train", "~/text.txt", "--sample", "0", "-o", f"{name}.gz"]) == 0
    assert Path(f"{name}.gz").read_bytes()[10:].startswith(name.encode() + b"\0")
    assert len(load_vectors(f"{name}.gz")) == 4


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize("name", ["v.txt", "v.VEC", "v.bin", "v.bin.gz", "v.zip"])
def test_files_named_as_vectors_are_never_unpickled(name, capsys):
    content = pickle.dumps(MakesAFolder())
    Path(name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    assert main(["similar", name, "word"]) == 1
    assert ("not a zip" if name.endswith(".zip") else "pickle") in capsys.readouterr().err
    assert os.listdir() == [name]


def test_gensims_models_open_through_links(topics, capsys):
    Path("store").mkdir()
    Word2Vec(topics, vector_size=4, epochs=1).save("store/w2v", sep_limit=1)
    os.symlink("store/w2v", "latest")
    assert main(["similar", "latest", "t0w0"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 10


def test_unicode_errors(capsys):
    Path("v.bin").write_bytes(b"2 2\ncaf\xc3 1.0 0.0\ntea 1.0 0.0\n")
    assert main(["similar", "v.bin", "tea", "--unicode-errors", "ignore"]) == 0
    assert capsys.readouterr().out == "caf\t1.0000\n"

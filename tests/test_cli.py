import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from checks import assert_same_vectors

from gensim_glove import Glove, load_vectors
from gensim_glove.cli import main
from gensim_glove.cli.commands import _open_vectors


def run(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, **options)


def test_help_imports_nothing_heavy():
    result = run("-X", "importtime", "-m", "gensim_glove", "train", "--help", text=True)
    assert "--x-max" in result.stdout and "--no-symmetric" in result.stdout
    assert "numpy" not in result.stderr


def test_the_default_job(capsys):
    assert main(["train"]) == 0
    assert "arafat" in capsys.readouterr().out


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
    np.testing.assert_array_equal(_open_vectors(name).vectors, lee_model.wv.vectors)
    capsys.readouterr()
    assert main(["similar", name, "israeli", "arafat", "--minus", "palestinian", "-n", "2"]) == 0
    expected = lee_model.wv.most_similar(["israeli", "arafat"], ["palestinian"], topn=2)
    assert capsys.readouterr().out == "".join(f"{word}\t{cosine:.4f}\n" for word, cosine in expected)


def test_raw_text_and_flags(monkeypatch):
    monkeypatch.setattr("gensim_glove.corpus.files.BLOCK_CHARACTERS", 7)
    Path("raw.txt").write_bytes("Hello, World!\r\n\r\nHELLO café.".encode("cp1252"))
    flags = "--lowercase --tokenize --encoding cp1252 --paper --x-max 3 --no-symmetric --min-count 1 --epochs 1"
    assert main(["train", "raw.txt", "-o", "m", "--keep-counts", *flags.split()]) == 0
    model = Glove.load("m")
    assert set(model.wv.index_to_key) == {"hello", "world", "café"}
    assert (model.x_max, model.unseen, model.cooccurrence.nnz, model.corpus_count) == (3, 0, 2, 2)


@pytest.mark.parametrize("vocab", [[], ["--vocab", "vocab.txt"]])
def test_count_then_train(lee_file, lee_model, vocab):
    assert main(["count", str(lee_file), "-o", "counts", *vocab]) == 0
    output = ["-o", "vectors.bin", "--format", "stanford"] if vocab else ["-o", "vectors.txt"]
    assert main(["train", "--counts", "counts", "--vector-size", "24", *vocab, *output]) == 0
    np.testing.assert_array_equal(load_vectors(output[1], *vocab[1:]).vectors, lee_model.wv.vectors)


def test_compare(capsys):
    assert main(["compare", "--vector-size", "8", "-o", "table.json"]) == 0
    assert "skip-gram" in capsys.readouterr().out
    assert len(json.loads(Path("table.json").read_text())) == 4 * 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train missing.txt", "missing.txt does not exist"),
        ("train text.txt -o nowhere/v.txt", "does not exist"),
        ("train text.txt -o .", "folder"),
        ("train text.txt -o text.txt", "also an input"),
        ("train text.txt --window 0", "window"),
        ("train text.txt -o old.txt", "min_count"),
        ("train text.txt -o v.bin --format stanford", "--vocab"),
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

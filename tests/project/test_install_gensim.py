"""The script that installs Gensim. The test command itself runs it for real."""

import subprocess
from pathlib import Path

import install_gensim
import pytest
from gensim.similarities.fastss import FastSS, editdist


def test_a_missing_compiler_is_named(monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler -O2")
    with pytest.raises(SystemExit, match="compiler no-such-compiler is missing.*Python 3.13"):
        install_gensim.check_compiler()


def test_a_mend_that_no_longer_applies_is_named():
    Path("setup.py").write_text("")
    with pytest.raises(SystemExit, match="no longer applies: Gensim's setup.py lacks"):
        install_gensim.mend(Path())


def test_nothing_is_built_where_there_is_a_wheel(monkeypatch):
    commands = []
    monkeypatch.setattr(
        install_gensim, "pip", lambda *words: commands.append(words) or subprocess.CompletedProcess((), 0)
    )
    install_gensim.main()
    assert commands and all(words[:2] == ("install", "--only-binary=gensim") for words in commands)


def test_the_mended_module_works():
    assert editdist("kitten", "sitting") == 3
    index = FastSS(["tea", "team", "thé", "nails"], max_dist=1)
    assert {distance: sorted(words) for distance, words in index.query("tea").items()} == {0: ["tea"], 1: ["team"]}
    with pytest.raises(ValueError, match="max_dist"):
        index.query("tea", max_dist=2)

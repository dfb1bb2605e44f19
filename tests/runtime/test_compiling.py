"""Numba's cache serves where it can, never serves stale code, and leaves other people's functions alone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import gensim_glove

SAMPLE = """
import numpy as np
from scipy.sparse import csr_matrix
from gensim_glove.training.dealing import sampled

print(sampled(np.arange(8), csr_matrix(np.ones((8, 8), np.float32)), np.full(8, 0.5), 1).sum())
"""

FULL_DISK = """
import tempfile

def refuse(*arguments, **options):
    raise OSError(28, "No space left on device")

tempfile.TemporaryFile = refuse  # with which Numba tries a folder
"""


@pytest.fixture
def package():
    """A copy, which the working folder puts ahead of the installed one."""
    source = Path(gensim_glove.__file__).parent
    return Path(shutil.copytree(source, "gensim_glove", ignore=shutil.ignore_patterns("__pycache__")))


def run(script=SAMPLE, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", script]
    return subprocess.run(command, env=inherited | environment, check=True, capture_output=True, text=True)


def test_a_change_in_another_file_reaches_a_cached_kernel(package):
    first, second = run(), run()
    assert "compiling" in first.stderr and "compiling" not in second.stderr
    hashing = package / "_runtime" / "hashing.py"
    hashing.write_text(hashing.read_text().replace("return bits ^ (bits >> np.uint64(31))", "return np.uint64(0)"))
    assert int(second.stdout) < int(run().stdout) == 64


def test_nothing_needs_to_be_writable(package):
    for folder in [path.parent for path in package.rglob("__init__.py")]:
        (folder / "__pycache__").touch()  # unlike permissions, a file in the way stops root too
    Path("home").touch()
    assert int(run(HOME="home", XDG_CACHE_HOME="home/cache").stdout) > 0


def test_a_damaged_cache_is_replaced(package):
    expected = run().stdout
    for pattern in "*.nbc", "*.nbi":
        for path in package.rglob(pattern):
            path.write_bytes(path.read_bytes()[:40])
        assert run().stdout == expected
    assert "compiling" not in run().stderr


@pytest.mark.parametrize("is_warm", [False, True])
def test_a_cache_that_cannot_be_written_to_is_still_read(package, is_warm):
    if is_warm:
        run()
    assert ("compiling" not in run(FULL_DISK + SAMPLE).stderr) == is_warm


def test_other_peoples_functions_compile(lee_model):
    namespace = {}
    exec("def double(x): return 2 * x", namespace)
    assert namespace["double"].__module__ is None
    assert numba.njit(namespace["double"])(4) == 8


WARM_UP = """
from gensim_glove import Glove
from gensim_glove.cli import main
from gensim_glove.training import ahead

Glove([["walk", "walks", "talk", "talks"]], min_count=1, workers=2)
assert main(["compile"]) == 0
by_another_process = ahead.filter_cells, ahead.deal, ahead.fit_in_scratch, ahead.add_rows
print([len(each.stats.cache_hits) for each in by_another_process])
"""

USE = """
import numpy as np
from gensim_glove import Glove, evaluate
from gensim_glove.corpus.sample import GENSIM_DATA

model = Glove(corpus_file=GENSIM_DATA / "lee_background.cor", tokenize=True, subwords=True, bucket=999, tied=False)
model.save("model", sep_limit=0)
mapped = Glove.load("model", mmap="r")
mapped.build_vocab(["Καλημέρα ΣΑΣ police"] * 9, update=True)
mapped.train(), evaluate(mapped.wv), mapped.embed(["police"])
Glove(np.random.default_rng(0).integers(3000, size=(2000, 200)), window=20, epochs=1)
"""


@pytest.mark.long
def test_an_install_that_was_warmed_never_compiles(package):
    assert run(WARM_UP).stdout == "[1, 1, 1, 1]\n"
    kernels = sum(path.read_bytes().count(b"\n@compiled") for path in package.rglob("*.py"))
    assert len(list(package.rglob("*.nbi"))) == kernels
    for path in package.rglob("*.py"):
        os.utime(path, (0, 0))  # as a container's layers may
    assert "compiling" not in run(FULL_DISK + USE).stderr

"""What the tests share with the examples in docstrings."""

import gc
from importlib.util import find_spec

import pytest

gc.set_threshold(50_000)  # with TensorFlow loaded, each full collection is slow

if not find_spec("tensorflow"):  # as on Python 3.15
    collect_ignore = [f"gensim_glove/training/backends/{name}.py" for name in ("devices", "graph", "tensorflow")]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

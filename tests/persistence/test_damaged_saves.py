"""A saved model or file of counts with damage anywhere is refused, or loads as it was. None reaches a kernel."""

import io
import json
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from checks import assert_same_counts, assert_same_vectors
from gensim.test.utils import common_texts
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_glove import Counts, Glove

FORMAT_1 = Path(__file__).parents[1] / "data" / "format1"

edits = st.tuples(st.sampled_from(["flip", "flip", "flip", "cut", "zero"]), st.integers(0, 10**6), st.integers(0, 7))
thorough = settings(max_examples=max(150, settings().max_examples))


def damaged(content, edit):
    kind, place, bit = edit
    place = place * 7919 % len(content)
    middle = {"flip": bytes([content[place] ^ 1 << bit]), "zero": bytes(len(content[place : place + 64]))}.get(kind)
    return content[:place] if kind == "cut" else content[:place] + middle + content[place + len(middle) :]


@pytest.fixture(scope="module")
def model():
    model = Glove(common_texts[:5], vector_size=3, min_count=2, epochs=1)
    model.build_vocab(common_texts[5:], update=True)
    model.train()
    return model


@pytest.mark.parametrize("sep_limit", [10**6, 10])
@thorough
@given(st.integers(0, 50), edits)
def test_models(model, sep_limit, which, edit):
    model.save("m", sep_limit=sep_limit)
    files = sorted(Path().iterdir())
    path = files[which % len(files)]
    path.write_bytes(damaged(path.read_bytes(), edit))
    try:
        loaded = Glove.load("m")
    except (ValueError, FileNotFoundError, MemoryError) as error:
        assert re.search(r"^cannot load m\b|No such file.*\bm\.glove-", str(error))
    else:
        assert_same_vectors(loaded, model)
        assert_same_counts(loaded, model)
        assert (repr(loaded), loaded.losses) == (repr(model), model.losses)
        np.testing.assert_array_equal(loaded.weights.scalars, model.weights.scalars)


@thorough
@given(edits)
def test_counts(model, edit):
    model.counts.save(path := Path("counts"))
    path.write_bytes(damaged(path.read_bytes(), edit))
    try:
        assert_same_counts(Counts.load(path), model)
    except ValueError as error:
        assert "counts is not a whole file" in str(error)


def rewritten(path, change):
    """With checksums that hold, as another program that writes this format could leave it."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in change(members).items():
            archive.writestr(name, content)


def train_or_refuse(path):
    try:
        trained = Glove.from_cooccurrence(path, vector_size=2, epochs=1)
        trained.build_vocab([["interface", "response", "minors", "eps"] * 5], update=True)
        trained.train()
    except ValueError:
        return False
    assert np.isfinite(trained.wv.vectors).all()
    return True


@thorough
@given(st.integers(0, 10**4), edits)
def test_counts_whose_members_are_wrong(model, which, edit):
    def change(members):
        names = [name for name in members if not name[0].isdigit() or name[:2] in ("0.", "1.")]
        name = names[which % len(names)]
        return members | {name: damaged(members[name], edit)}

    model.counts.save("counts")
    rewritten("counts", change)
    assert not train_or_refuse("counts") or Counts.load("counts").matrix.nnz


@pytest.mark.parametrize(
    "header",
    [
        {"stripes": 0},
        {"stripes": 3},
        {"stripes": 10**12},
        {"words": {"a": 1}},
        {"words": 7},
        {"settings": {"window": -1}},
    ],
    ids=str,
)
def test_counts_whose_header_is_wrong(model, header):
    model.counts.save("counts")
    rewritten(
        "counts", lambda members: members | {"counts.json": json.dumps(json.loads(members["counts.json"]) | header)}
    )
    assert not train_or_refuse("counts")


@pytest.mark.parametrize(("name", "value"), [("indices", 10**6), ("indices", -1), ("indptr", 99), ("data", np.nan)])
def test_counts_of_format_1_are_checked_too(name, value):
    def change(members):
        array = np.load(io.BytesIO(members[f"0.{name}.npy"]))
        array[1] = value
        np.save(file := io.BytesIO(), array)
        return members | {f"0.{name}.npy": file.getvalue()}

    rewritten(shutil.copy(FORMAT_1 / "first.counts", "counts"), change)
    assert not train_or_refuse("counts")


def test_a_flipped_index_in_a_model_of_format_1():
    indices = Glove.load(FORMAT_1 / "tuned.model").cooccurrence[::16].indices
    wrong = np.where(np.arange(len(indices)) == 1, indices | 2**28, indices)
    Path("m").write_bytes((FORMAT_1 / "tuned.model").read_bytes().replace(indices.tobytes(), wrong.tobytes(), 1))
    with pytest.raises(ValueError, match="cannot load m.*columns"):
        Glove.load("m")


def test_a_missing_or_swapped_side_file(model):
    model.save("m", sep_limit=0)
    first, second, *_ = sorted(Path().glob("m.*.npy"))
    first.replace(second)
    with pytest.raises(FileNotFoundError, match=first.name):
        Glove.load("m")

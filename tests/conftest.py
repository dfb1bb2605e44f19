import logging
import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from gensim_glove import Glove
from gensim_glove.corpus.sample import sample_corpus

settings.register_profile(
    "quick", max_examples=40, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("quick"), max_examples=3000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def lee():
    return sample_corpus()


@pytest.fixture(scope="session")
def lee_file(lee, tmp_path_factory):
    path = tmp_path_factory.mktemp("lee") / "lee.txt"
    path.write_text("".join(" ".join(document) + "\n" for document in lee), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def lee_model(lee):
    """Shared, so not to be changed."""
    return Glove(lee, vector_size=24)


@pytest.fixture(scope="session")
def topics():
    """A planted answer: each document draws on one of six topics, whose words are named t<topic>w<n>."""
    random = np.random.default_rng(0)
    return [[f"t{n % 6}w{word}" for word in random.integers(30, size=20)] for n in range(600)]


@pytest.fixture(params=["cpu", "tensorflow"])
def backend(request):
    if request.param == "tensorflow":
        pytest.importorskip("tensorflow")
    return request.param


@pytest.fixture(autouse=True)
def default_log_level():
    """The command line raises it for the whole process."""
    logging.getLogger("gensim_glove").setLevel(logging.NOTSET)

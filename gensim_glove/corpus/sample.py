"""Data from Gensim's wheel, for trying the library without a corpus."""

from pathlib import Path

import gensim
from gensim.utils import tokenize

GENSIM_DATA = Path(gensim.__file__).parent / "test" / "test_data"


def sample_corpus() -> list[list[str]]:
    """The 300 news articles of the Lee corpus."""
    lines = (GENSIM_DATA / "lee_background.cor").read_text(encoding="utf-8").splitlines()
    return [list(tokenize(line, lowercase=True)) for line in lines]

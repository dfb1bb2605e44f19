"""The trainers that `compare` runs: GloVe, Word2Vec, FastText and an SVD."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from gensim.models import FastText, KeyedVectors, Word2Vec
from scipy.sparse.linalg import svds

from .._runtime.files import PathLike
from ..corpus.chunk import END
from ..corpus.text import Text
from ..corpus.tokens import Token
from ..counting import count_cooccurrence
from ..counting.encoding import cut_documents
from ..model import Glove
from ..settings import PAPER_COUNTING

Keywords = Mapping[str, Any]

#: Each system's trainer and the settings in which it differs from that trainer's defaults.
SYSTEMS: Mapping[str, Keywords] = {
    "GloVe": {"model": "glove"},
    "CBOW": {"model": "word2vec", "window": 10, "sample": 1e-4, "alpha": 0.05},
    "skip-gram": {"model": "word2vec", "sg": 1, "window": 10, "sample": 1e-4},
    "fastText": {"model": "fasttext", "sg": 1, "window": 5, "alpha": 0.05, "sample": 1e-4},
    "SVD": {"model": "svd", "window": 10},
}

BUCKETS = 10**6  # fastText's, unless the vocabulary is small

_BUCKETS_PER_WORD = 100  # a word adds under ten distinct n-grams, so few collide
_GENSIM_MODELS = {"word2vec": Word2Vec, "fasttext": FastText}
_SVD_CONTEXTS = 10_000  # as in the paper, the columns are the commonest words


class Trained(NamedTuple):
    """Vectors, how long they took if they were trained here, and how they were made."""

    wv: KeyedVectors
    seconds: float | None
    description: str


class System:
    """A trainer with all its settings. Making one finds any mistake in them, before the long work starts."""

    def __init__(self, name: str, settings: Keywords, shared: Keywords, ordered: bool = True) -> None:
        if not isinstance(settings, Mapping):
            raise TypeError(f"system {name!r} must be settings, KeyedVectors or None, got {type(settings).__name__}")
        self.settings = {**shared, **SYSTEMS.get(name, {}), **settings}
        self.model = self.settings.pop("model", "glove")
        if self.model not in _TRAINERS:
            raise ValueError(f"the model of {name!r} must be one of {', '.join(_TRAINERS)}, got {self.model!r}")
        if not ordered and self.model not in _GENSIM_MODELS:
            self.settings.setdefault("ordered", False)
        _GENSIM_MODELS.get(self.model, Glove)(**self.settings)

    def train(self, corpus_file: str, vocabulary_size: int) -> Trained:
        """Train and time the system."""
        settings = dict(self.settings)
        if self.model == "fasttext":
            settings.setdefault("bucket", min(BUCKETS, _BUCKETS_PER_WORD * vocabulary_size))
        if self.model not in _GENSIM_MODELS:
            Glove([["warm", "up"]], min_count=1, epochs=1, backend="cpu")  # loading compiled code is not training
        started = time.perf_counter()
        wv, defaults = _TRAINERS[self.model](corpus_file, settings)
        seconds = time.perf_counter() - started
        shown = ", ".join(f"{name}={value}" for name, value in {**defaults, **settings}.items())
        return Trained(wv, seconds, f"{self.model}({shown})")


def _train_glove(path: str, settings: Keywords) -> tuple[KeyedVectors, Keywords]:
    model = Glove(corpus_file=path, **settings)
    return model.wv, {"window": model.window, "epochs": model.epochs}


def _train_gensim(model_class: type[Word2Vec], path: str, settings: Keywords) -> tuple[KeyedVectors, Keywords]:
    model = model_class(corpus_file=path, **settings)
    return model.wv, {"sg": model.sg, "window": model.window, "epochs": model.epochs, "negative": model.negative}


def _train_svd(path: str, settings: Keywords) -> tuple[KeyedVectors, Keywords]:
    """The paper's SVD-L. Words and contexts share the singular values equally, as in GloVe."""
    counting = {**PAPER_COUNTING, **settings}
    size = counting.pop("vector_size")
    counts = count_cooccurrence(corpus_file=path, **counting)
    matrix = counts.matrix[:, :_SVD_CONTEXTS].log1p()
    rank = min(size, min(matrix.shape) - 1)
    if rank < 1:
        raise ValueError("an SVD needs at least two words")
    left, values, _ = svds(matrix, rank, rng=settings["seed"])

    wv = KeyedVectors(size)
    wv.add_vectors(list(counts.words), np.pad(left * np.sqrt(values), ((0, 0), (0, size - rank))))
    wv.expandos["count"] = np.array(list(counts.words.values()), np.int64)
    return wv, {"contexts": matrix.shape[1]}


#: Each gives the vectors, and those of its defaults that are worth showing.
_TRAINERS: Mapping[str, Callable[[str, Keywords], tuple[KeyedVectors, Keywords]]] = {
    "glove": _train_glove,
    **{name: partial(_train_gensim, model_class) for name, model_class in _GENSIM_MODELS.items()},
    "svd": _train_svd,
}


def write_lines(text: Text, path: PathLike, line_tokens: int) -> None:
    """Write a document a line, or several lines if it has over `line_tokens`. Spaces in tokens become underscores."""

    def spell(words: list[Token], ids: np.ndarray) -> np.ndarray:
        spellings = np.array(["_".join(str(word).split()) or "_" for word in words] + [END], dtype=object)
        return np.asarray(spellings[ids])  # END is -1, so it picks itself

    pieces = (spell(chunk.words.tolist(), chunk.ids) for chunk in text.chunks())
    with open(path, "w", encoding="utf-8") as file:
        for tokens in cut_documents(pieces, line_tokens):
            file.write(" ".join(np.where(tokens == END, "\n", tokens)) + " ")

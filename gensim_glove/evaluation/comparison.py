"""GloVe beside Word2Vec and an SVD on one corpus: one vocabulary, dimension and thread count."""

import logging
import os
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.word2vec import MAX_WORDS_IN_BATCH
from scipy.sparse.linalg import svds
from threadpoolctl import threadpool_limits

from ..corpus import Text, as_arguments, sample_corpus
from ..corpus.chunk import END
from ..model import Glove
from .scores import Files, Scores, TestSets
from .tables import Table

logger = logging.getLogger(__name__)

#: Each system's trainer and the settings in which it differs from that trainer's defaults.
SYSTEMS: Mapping[str, Mapping[str, Any]] = {
    "GloVe": {"model": "glove"},
    "CBOW": {"model": "word2vec", "window": 10, "sample": 1e-4, "alpha": 0.05},
    "skip-gram": {"model": "word2vec", "sg": 1, "window": 10, "sample": 1e-4},
    "SVD": {"model": "svd", "window": 10},
}

_SVD_CONTEXTS = 10_000  # as in the paper, the columns are the commonest words


@dataclass(frozen=True)
class Result:
    """One system's vectors and scores. `seconds` is None for vectors that came trained."""

    wv: KeyedVectors
    seconds: float | None
    settings: str
    scores: Scores


class Comparison(dict[str, Result], Table):
    """A `Result` for each system, by name."""

    def records(self) -> list[dict[str, object]]:
        return [
            {"system": name, "seconds": result.seconds, **record, "settings": result.settings}
            for name, result in self.items()
            for record in result.scores.records()
        ]

    def cells(self) -> list[list[str]]:
        results = list(self.values())
        rows = [["seconds", *("" if r.seconds is None else f"{r.seconds:.1f} " for r in results), ""]]
        for name, first in results[0].scores.items():
            scores = [result.scores[name] for result in results]
            wins = [all(score.low > other.high for other in scores if other is not score) for score in scores]
            marked = [("* " if win and len(scores) > 1 else "") + str(s) for s, win in zip(scores, wins, strict=True)]
            rows.append([name, *marked, f"{first.covered} of {first.total}"])
        return [["", *self, "covered"], *rows]

    def notes(self) -> list[str]:
        return [
            "Scores are accuracy or Spearman x 100 on the words that all systems know, ± a 95% interval.",
            "* marks a lead beyond the intervals. Without one, the order may be chance.",
            *(f"{name}: {result.settings}" for name, result in self.items()),
        ]

    __repr__ = Table.__repr__


def compare(
    corpus: Any = None,
    *,
    corpus_file: Any = None,
    analogies: Files = None,
    pairs: Files = None,
    systems: Mapping[str, Mapping[str, Any] | KeyedVectors | None] | None = None,
    vector_size: int = 100,
    min_count: int = 5,
    workers: int = os.cpu_count() or 1,
    seed: int = 1,
    restrict_vocab: int = 300_000,
    encoding: str = "utf-8",
) -> Comparison:
    """Train GloVe, CBOW, skip-gram and a truncated SVD of ln(1 + X) on one corpus; time and score each.

    Parameters
    ----------
    corpus, corpus_file
        Token lists or a path, as for `Glove`. By default, a small corpus from Gensim's wheel.
    analogies, pairs, restrict_vocab
        As for `evaluate`.
    systems : dict, optional
        Additions and changes to `SYSTEMS`, by name: trained `KeyedVectors`, None to leave a system out, or
        settings, where "model" is "glove" (the default), "word2vec" or "svd".
    """
    sets = TestSets(analogies, pairs)
    shared: dict[str, Any] = {"vector_size": vector_size, "min_count": min_count, "workers": workers, "seed": seed}
    chosen = {
        name: _resolve(name, system, shared)
        for name, system in {**SYSTEMS, **(systems or {})}.items()
        if system is not None
    }
    if not chosen:
        raise ValueError("systems leaves nothing to compare")
    if corpus_file is None:
        corpus, corpus_file = as_arguments(sample_corpus() if corpus is None else corpus)
    reader = Glove(encoding=encoding, **shared)
    reader.build_vocab(corpus, corpus_file)
    trained: dict[str, tuple[KeyedVectors, float | None, str]] = {}
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(workers):
        _write_lines(cast(Text, reader._texts[0]), path := os.path.join(folder, "corpus.txt"))
        del reader
        for name, system in chosen.items():
            if isinstance(system, KeyedVectors):
                trained[name] = system, None, f"supplied: {len(system)} words, {system.vector_size} dimensions"
                continue
            logger.info("training %s", name)
            trainer, settings = _TRAINERS[system["model"]], {k: v for k, v in system.items() if k != "model"}
            if trainer is not _train_word2vec:
                Glove([["warm", "up"]], min_count=1, epochs=1, backend="cpu")  # loading compiled code is not training
            started = time.perf_counter()
            wv, used = trainer(path, settings)
            shown = ", ".join(f"{key}={value}" for key, value in (used | settings).items())
            trained[name] = wv, time.perf_counter() - started, f"{system['model']}({shown})"

    first, *others = (wv for wv, *_ in trained.values())
    words = [word for word in first.index_to_key if all(word in wv.key_to_index for wv in others)]
    if not words:
        raise ValueError("the systems have no word in common; check the case and language of the supplied vectors")
    return Comparison({
        name: Result(wv, seconds, settings, sets.score(_restricted(wv, words), restrict_vocab))
        for name, (wv, seconds, settings) in trained.items()
    })  # fmt: skip


def _resolve(name: str, system: Any, shared: dict[str, Any]) -> Any:
    """Complete a system's settings, and find any mistake in them before the long work starts."""
    if isinstance(system, KeyedVectors):
        return system
    if not isinstance(system, Mapping):
        raise TypeError(f"system {name!r} must be settings, KeyedVectors or None, got {type(system).__name__}")
    settings = {"model": "glove", **shared, **SYSTEMS.get(name, {}), **system}
    if settings["model"] not in _TRAINERS:
        raise ValueError(f"the model of {name!r} must be one of {', '.join(_TRAINERS)}, got {settings['model']!r}")
    (Word2Vec if settings["model"] == "word2vec" else Glove)(**{k: v for k, v in settings.items() if k != "model"})
    return settings


def _write_lines(text: Text, path: str) -> None:
    """Write the plain file that Word2Vec's fast path needs, in lines short enough that it reads all of each."""
    with open(path, "w", encoding="utf-8") as file:
        length = 0
        for chunk in text.chunks():
            spelled = np.array([("_".join(word.split()) or "_") + " " for word in chunk.words] + ["\n"], dtype=object)
            tokens = spelled[chunk.ids]  # END is -1, the newline
            ends = np.concatenate([[-1 - length], np.flatnonzero(chunk.ids == END), [len(tokens)]])
            for n in np.flatnonzero(np.diff(ends) > MAX_WORDS_IN_BATCH):
                for cut in range(ends[n] + MAX_WORDS_IN_BATCH, ends[n + 1], MAX_WORDS_IN_BATCH):
                    tokens[cut] += "\n"
            length = (len(tokens) - ends[-2] - 1) % MAX_WORDS_IN_BATCH
            file.write("".join(tokens))


def _train_glove(path: str, settings: dict[str, Any]) -> tuple[KeyedVectors, dict[str, Any]]:
    model = Glove(corpus_file=path, **settings)
    return model.wv, model.chosen(("window", "epochs"))


def _train_word2vec(path: str, settings: dict[str, Any]) -> tuple[KeyedVectors, dict[str, Any]]:
    model = Word2Vec(corpus_file=path, **settings)
    return model.wv, {name: getattr(model, name) for name in ("sg", "window", "epochs", "negative")}


def _train_svd(path: str, settings: dict[str, Any]) -> tuple[KeyedVectors, dict[str, Any]]:
    """The paper's SVD-L. Words and contexts share the singular values equally, as in GloVe."""
    model = Glove.paper(**settings)
    model.build_vocab(corpus_file=path)
    matrix = model.build_cooccurrence().matrix[:, :_SVD_CONTEXTS].log1p()
    if (rank := min(model.vector_size, min(matrix.shape) - 1)) < 1:
        raise ValueError("an SVD needs at least two words")
    left, values, _ = svds(matrix, rank, rng=model.seed)
    model.wv.vectors = np.pad(left * np.sqrt(values), ((0, 0), (0, model.vector_size - rank))).astype(np.float32)
    return model.wv, {"contexts": matrix.shape[1]}


_TRAINERS: dict[str, Callable[[str, dict[str, Any]], tuple[KeyedVectors, dict[str, Any]]]] = {
    "glove": _train_glove,
    "word2vec": _train_word2vec,
    "svd": _train_svd,
}


def _restricted(wv: KeyedVectors, words: list[str]) -> KeyedVectors:
    part = KeyedVectors(wv.vector_size)
    part.add_vectors(words, wv.vectors[[wv.key_to_index[word] for word in words]])
    return part

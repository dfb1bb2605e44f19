"""GloVe word vectors for Gensim users: `Glove(sentences).wv` is a `KeyedVectors`."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0.dev0"

if TYPE_CHECKING:
    from .cooccurrence import Counts
    from .counting import count_cooccurrence
    from .evaluation.comparison import compare
    from .evaluation.ratios import probability_ratios
    from .evaluation.scores import evaluate
    from .formats.model2vec import save_model2vec
    from .formats.vectors import load_vectors, save_vectors
    from .model import Glove
    from .settings import PAPER

__all__ = [
    "PAPER",
    "Counts",
    "Glove",
    "compare",
    "count_cooccurrence",
    "evaluate",
    "load_vectors",
    "probability_ratios",
    "save_model2vec",
    "save_vectors",
]

# Names load on first use, so that `gensim-glove --help` does not wait for Gensim and Numba.
_MODULES = {
    "PAPER": "settings",
    "Counts": "cooccurrence",
    "Glove": "model",
    "compare": "evaluation.comparison",
    "count_cooccurrence": "counting",
    "evaluate": "evaluation.scores",
    "load_vectors": "formats.vectors",
    "probability_ratios": "evaluation.ratios",
    "save_model2vec": "formats.model2vec",
    "save_vectors": "formats.vectors",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]

"""The paper's Table 1: co-occurrence probabilities and their ratios, for any words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cooccurrence import Counts
from ..corpus import as_arguments
from ..model import Glove
from .tables import Table


@dataclass(frozen=True, repr=False)
class Ratios(Table):
    """`probabilities[n, k]` is P(probes[k] | words[n])."""

    words: tuple[str, str]
    probes: tuple[str, ...]
    probabilities: np.ndarray

    @property
    def ratios(self) -> np.ndarray:
        """P(probe | first word) / P(probe | second word): inf if only the second is zero, NaN if both are."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(self.probabilities[0] / self.probabilities[1])

    def records(self) -> list[dict[str, object]]:
        first, second = (f"P(k|{word})" for word in self.words)
        return [
            {"k": probe, first: a, second: b, "ratio": ratio if np.isfinite(ratio) else None}
            for probe, a, b, ratio in zip(self.probes, *self.probabilities.tolist(), self.ratios.tolist(), strict=True)
        ]

    def cells(self) -> list[list[str]]:
        labels = [f"P(k|{word})" for word in self.words]
        rows = zip([*labels, "ratio"], [*self.probabilities, self.ratios], strict=True)
        return [["k", *self.probes], *([label, *(f"{value:.3g}" for value in values)] for label, values in rows)]


def probability_ratios(
    source: Glove | Counts | Any,
    words: Sequence[str] = ("ice", "steam"),
    probes: Sequence[str] = ("solid", "gas", "water", "fashion"),
    **settings: Any,
) -> Ratios:
    """How likely each probe is near each of two words, from raw counts.

    `source` is token lists or a path, counted here as `Glove.paper(**settings)` counts; or a model or `Counts`
    whose matrix was not subsampled.
    """
    if isinstance(words, str) or isinstance(probes, str) or len(words) != 2:
        raise TypeError("pass two words and a list of probes, such as ['ice', 'steam'] and ['solid', 'gas']")
    if not isinstance(source, Glove | Counts):
        model = Glove.paper(**{"min_count": 1, "vector_size": 1} | settings)
        model.build_vocab(*as_arguments(source))
        source = model.build_cooccurrence()
    counts = source.counts if isinstance(source, Glove) else source
    if counts is None or not counts.is_raw:
        raise ValueError("this needs raw counts, but these are subsampled or missing; pass the corpus, or use sample=0")
    rows = {word: row for row, word in enumerate(counts.words)}
    if missing := [word for word in (*words, *probes) if word not in rows]:
        raise KeyError(f"not in the vocabulary: {', '.join(missing)}")
    dense = np.vstack([counts.row(rows[word]).toarray() for word in words]).astype(np.float64)
    with np.errstate(invalid="ignore"):
        probabilities = dense[:, [rows[probe] for probe in probes]] / dense.sum(axis=1, keepdims=True)
    return Ratios((words[0], words[1]), tuple(probes), probabilities)

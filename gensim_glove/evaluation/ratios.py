"""The paper's Table 1: co-occurrence probabilities and their ratios, for any words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._runtime.files import PathLike
from ..cooccurrence import Counts
from ..corpus import Corpus, as_arguments
from ..corpus.tokens import Token, plain_token
from ..counting import count_cooccurrence
from ..model import Glove
from ..settings import PAPER_COUNTING
from .lookup import require_known
from .tables import Table


@dataclass(frozen=True, repr=False)
class Ratios(Table):
    """What `probability_ratios` returns. It prints and saves as a table.

    Parameters
    ----------
    words, probes : tuple
        As they were given.
    probabilities : ndarray of shape (2, len(probes))
        `probabilities[n, k]` is P(probes[k] | words[n]).

    Examples
    --------
    >>> Ratios(("ice", "steam"), ("solid", "gas"), np.array([[0.5, 0.125], [0.125, 0.5]])).ratios.tolist()
    [4.0, 0.25]
    """

    words: tuple[Token, Token]
    probes: tuple[Token, ...]
    probabilities: np.ndarray

    @property
    def ratios(self) -> np.ndarray:
        """P(probe | first word) / P(probe | second word): inf if only the second is zero, NaN if both are."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(self.probabilities[0] / self.probabilities[1])

    def records(self) -> list[dict[str, object]]:
        records: list[dict[str, object]] = []
        for probe, probabilities, ratio in zip(self.probes, self.probabilities.T, self.ratios, strict=True):
            by_word = dict(zip(self._labels(), probabilities.tolist(), strict=True))
            records.append({"k": probe, **by_word, "ratio": float(ratio) if np.isfinite(ratio) else None})
        return records

    def cells(self) -> list[list[str]]:
        rows = [["k", *map(str, self.probes)]]
        for label, values in zip([*self._labels(), "ratio"], [*self.probabilities, self.ratios], strict=True):
            rows.append([label, *(f"{value:.3g}" for value in values)])
        return rows

    def _labels(self) -> list[str]:
        return [f"P(k|{word})" for word in self.words]


def probability_ratios(
    source: Glove | Counts | Corpus | PathLike,
    words: Sequence[Token] = ("ice", "steam"),
    probes: Sequence[Token] = ("solid", "gas", "water", "fashion"),
    **settings: Any,
) -> Ratios:
    """How likely each probe is near each of two words, from raw counts: the paper's first table.

    Parameters
    ----------
    source : token lists, path, Glove or Counts
        A corpus, which is counted as in the paper; or a model or counts whose matrix was not subsampled.
    words : two str or int
        The words to tell apart.
    probes : list of str or int
        The words to look for near them.
    **settings
        How to count a corpus, such as `window`. `min_count` is 1 unless it is given.

    Returns
    -------
    Ratios
        The `probabilities`, and their `ratios`.

    Examples
    --------
    >>> corpus = [["ice", "solid"], ["ice", "water"], ["steam", "water"], ["steam", "gas"]]
    >>> probability_ratios(corpus, ["ice", "steam"], ["solid", "gas", "water"]).ratios.tolist()
    [inf, 0.0, 1.0]
    """
    if isinstance(words, str) or isinstance(probes, str) or len(words) != 2:
        raise TypeError("pass two words and a list of probes, such as ['ice', 'steam'] and ['solid', 'gas']")
    words, probes = list(map(plain_token, words)), list(map(plain_token, probes))
    counts = _raw_counts(source, settings)
    rows = {word: row for row, word in enumerate(counts.words)}
    require_known([*words, *probes], rows)
    neighbours = np.vstack([counts.row(rows[word]).toarray() for word in words]).astype(np.float64)
    with np.errstate(invalid="ignore"):
        probabilities = neighbours[:, [rows[probe] for probe in probes]] / neighbours.sum(axis=1, keepdims=True)
    return Ratios((words[0], words[1]), tuple(probes), probabilities)


def _raw_counts(source: Glove | Counts | Corpus | PathLike, settings: dict[str, Any]) -> Counts:
    if not isinstance(source, Glove | Counts):
        source = count_cooccurrence(*as_arguments(source), **{**PAPER_COUNTING, "min_count": 1, **settings})
    elif settings:
        raise TypeError(f"these counts are already made, so {', '.join(settings)} cannot apply; pass the corpus")
    counts = source.counts if isinstance(source, Glove) else source
    if counts is None or not counts.is_raw:
        raise ValueError("this needs raw counts, but these are subsampled or missing; pass the corpus, or use sample=0")
    return counts

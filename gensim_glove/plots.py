"""Plots, which need the `plot` extra. Each function draws on `ax`, or on a new figure, and returns the `Axes`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gensim.models import KeyedVectors

try:
    from matplotlib import pyplot, ticker
    from matplotlib.axes import Axes
except ImportError as error:
    raise ImportError("plots need Matplotlib: run pip install '.[plot]' in gensim_glove's folder") from error

from ._runtime.rows import unit_rows
from .corpus.tokens import Token
from .evaluation.comparison import Comparison
from .evaluation.lookup import require_known, require_vectors
from .model import Glove
from .studies import GroupComparison

__all__ = ["plot_groups", "plot_loss", "plot_quality", "plot_words"]

_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # a user's text is no formula


class _Point(NamedTuple):
    seconds: float
    score: float
    margin: float


def plot_loss(model: Glove, ax: Axes | None = None) -> Axes:
    """Draw the loss of each epoch so far.

    Examples
    --------
    >>> from gensim.test.utils import common_texts
    >>> plot_loss(Glove(common_texts, min_count=1)).figure.savefig("loss.png")
    """
    if not model.losses:
        raise ValueError("this model has not been trained, so it has no losses")
    ax = _axes(ax, "epoch", "loss")
    ax.plot(range(1, len(model.losses) + 1), model.losses, marker="o")
    ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    return ax


def plot_quality(
    comparisons: Comparison | Sequence[Comparison], test_set: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each system's score against its training time.

    Parameters
    ----------
    comparisons : Comparison, or a list of them
        Several, such as one for each number of epochs, give each system a line.
    test_set : str, optional
        The set to show, with its intervals; by default, the mean over whole sets.
    ax : Axes, optional
        Where to draw; by default, on a new figure.

    Examples
    --------
    >>> from gensim_glove import compare
    >>> table = compare(vector_size=10, systems={"skip-gram": None, "fastText": None, "SVD": None})
    >>> plot_quality(table, "simlex999").figure.savefig("quality.png")
    """
    points = _points([comparisons] if isinstance(comparisons, Mapping) else comparisons, test_set)
    if not points:
        raise ValueError("no trained system has a score: the vocabulary does not cover the sets")
    ax = _axes(ax, "seconds to train", f"{test_set or 'mean score'} x 100")
    lines = []
    for series in points.values():
        seconds, scores, margins = zip(*sorted(series), strict=True)
        lines.append(ax.errorbar(seconds, scores, margins, marker="o", capsize=3))
    _legend(ax, lines, list(points))
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    return ax


def plot_words(
    wv: KeyedVectors, words: Sequence[Token] = (), pairs: Sequence[tuple[Token, Token]] = (), ax: Axes | None = None
) -> Axes:
    """Draw words on the plane of their first two principal components.

    Parameters
    ----------
    wv : KeyedVectors
        Any vectors, such as `model.wv`.
    words : list of str or int, optional
        For other scripts, add a font that has them to Matplotlib's `rcParams["font.family"]`.
    pairs : list of pairs of words, optional
        More words, with an arrow from the first of each pair to the second.
    ax : Axes, optional
        Where to draw; by default, on a new figure.

    Examples
    --------
    >>> from gensim.test.utils import common_texts
    >>> wv = Glove(common_texts, min_count=1).wv
    >>> plot_words(wv, ["graph", "trees"], pairs=[("human", "computer")]).figure.savefig("map.png")
    """
    if isinstance(words, str) or any(np.shape(pair) != (2,) for pair in pairs):
        raise TypeError("pass a list of words, and pairs such as [('man', 'woman'), ('king', 'queen')]")
    shown = list(dict.fromkeys([*words, *(word for pair in pairs for word in pair)]))
    require_vectors(shown, wv)
    if len(shown) < 2 or wv.vector_size < 2:
        raise ValueError("a map needs at least two words and two dimensions")
    vectors = unit_rows(wv[shown])
    left, values, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    plane = (left * values)[:, :2]
    places = dict(zip(shown, plane, strict=True))
    ax = _axes(ax, "first component", "second component")
    ax.scatter(plane[:, 0], plane[:, 1], s=14)
    for start, end in pairs:
        ax.annotate("", places[end], places[start], arrowprops={"arrowstyle": "->", "color": "grey"})
    for word, place in places.items():
        ax.annotate(str(word), place, (4, 4), textcoords="offset points", **_LITERAL)
    ax.margins(0.15)
    return ax


def plot_groups(
    comparison: GroupComparison, word: Token, towards: Sequence[Token] = (), ax: Axes | None = None
) -> Axes:
    """Draw how near each group's use of a word is to some other words, with 95% intervals.

    By default those are the nearest words of the first and of the last group, which exaggerates how those two differ.

    Examples
    --------
    >>> from gensim_glove.studies import compare_groups
    >>> texts = ["the bank of the river flooded"] * 9 + ["the bank raised its rates"] * 9
    >>> comparison = compare_groups(texts, ["nature"] * 9 + ["money"] * 9, ["bank"], vector_size=5)
    >>> plot_groups(comparison, "bank", ["river", "rates"]).figure.savefig("bank.png")
    """
    rows = {row.word: row for row in comparison}
    require_known([word], rows)
    if not (nearest := list(filter(None, rows[word].nearest.values()))):
        raise ValueError(f"no group has {word!r} in two documents")
    others = [towards] if isinstance(towards, str) else list(towards or dict.fromkeys(nearest[0][:2] + nearest[-1][:2]))
    ax, lines = _axes(ax, "", f"nearness of {word}"), []
    for n, other in enumerate(others):
        leaning = comparison.leaning(word, other)
        estimates, lows, _ = np.transpose(list(leaning.values()))
        places = np.arange(len(leaning)) + (n - (len(others) - 1) / 2) * 0.2 / len(others)  # so that bars part
        lines.append(ax.errorbar(places, estimates, estimates - lows, marker="o", capsize=3))
    ax.set_xticks(range(len(leaning)), list(map(str, leaning)), rotation=90 * (len(leaning) > 8), **_LITERAL)
    _legend(ax, lines, [f"to {other}" for other in others])
    ax.margins(x=0.1)
    return ax


def _legend(ax: Axes, lines: list[Any], names: list[str]) -> None:
    for text in ax.legend(lines, names).get_texts():
        text.set(**_LITERAL)


def _points(comparisons: Sequence[Comparison], test_set: str | None) -> dict[str, list[_Point]]:
    """For each system that was trained and could be scored, a point from each comparison."""
    points: dict[str, list[_Point]] = {}
    for comparison in comparisons:
        for name, result in comparison.items():
            if test_set is None:
                value, margin = result.scores.mean, math.nan
            elif test_set in result.scores:
                value, margin = result.scores[test_set].value, result.scores[test_set].margin
            else:
                raise KeyError(f"no set {test_set!r}; there are {', '.join(result.scores)}")
            if result.seconds is not None and not math.isnan(value):
                points.setdefault(name, []).append(_Point(result.seconds, 100 * value, 100 * margin))
    return points


def _axes(ax: Axes | None, x: str, y: str) -> Axes:
    if ax is None:
        _, ax = pyplot.subplots(layout="constrained")
    ax.set_xlabel(x)
    ax.set_ylabel(y, **_LITERAL)
    return ax

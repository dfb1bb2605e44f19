"""Plots, which need the `plot` extra. Each function draws on `ax`, or on a new figure, and returns the axes."""

import contextlib
import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

try:
    from matplotlib import font_manager, pyplot, ticker
except ImportError as error:
    raise ImportError("plots need Matplotlib: run pip install '.[plot]' in gensim_glove's folder") from error

from ..model import Glove
from .comparison import Comparison
from .scores import unit_rows


def plot_loss(model: Glove, ax: Any = None) -> Any:
    """The loss of each epoch so far."""
    if not model.losses:
        raise ValueError("this model has not been trained, so it has no losses")
    ax = _axes(ax, "epoch", "loss")
    ax.plot(range(1, len(model.losses) + 1), model.losses, marker="o")
    ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    return ax


def plot_quality(comparisons: Comparison | Sequence[Comparison], test_set: str | None = None, ax: Any = None) -> Any:
    """Each system's score against its training time: on one set with its interval, or the mean over whole sets.

    Several comparisons, such as one for each number of epochs, give each system a line.
    """
    points: dict[str, list[tuple[float, float, float]]] = {}
    for comparison in [comparisons] if isinstance(comparisons, Mapping) else comparisons:
        for name, result in comparison.items():
            if test_set is not None and test_set not in result.scores:
                raise KeyError(f"no set {test_set!r}; there are {', '.join(result.scores)}")
            score = result.scores[test_set] if test_set else None
            value, margin = (score.value, (score.high - score.low) / 2) if score else (result.scores.mean, math.nan)
            if result.seconds is not None and not math.isnan(value):
                points.setdefault(name, []).append((result.seconds, 100 * value, 100 * margin))
    if not points:
        raise ValueError("no trained system has a score: the vocabulary does not cover the sets")
    ax = _axes(ax, "seconds to train", f"{test_set or 'mean score'} x 100")
    lines = [ax.errorbar(*np.transpose(sorted(series)), marker="o", capsize=3) for series in points.values()]
    for text in ax.legend(lines, list(points)).get_texts():
        text.set(**_literal(text.get_text()))
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(ticker.NullFormatter())
    return ax


def plot_words(
    wv: KeyedVectors, words: Sequence[str] = (), pairs: Sequence[tuple[str, str]] = (), ax: Any = None
) -> Any:
    """Words on the plane of their first two principal components, with an arrow for each of `pairs`."""
    if isinstance(words, str) or any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise TypeError("pass a list of words, and pairs such as [('man', 'woman'), ('king', 'queen')]")
    shown = list(dict.fromkeys([*words, *(word for pair in pairs for word in pair)]))
    if missing := [word for word in shown if word not in wv]:
        raise KeyError(f"not in the vocabulary: {', '.join(missing)}")
    if len(shown) < 2 or wv.vector_size < 2:
        raise ValueError("a map needs at least two words and two dimensions")
    vectors = unit_rows(wv[shown])
    left, values, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    places = dict(zip(shown, (left * values)[:, :2], strict=True))
    ax = _axes(ax, "first component", "second component")
    ax.scatter(*np.transpose(list(places.values())), s=14)
    for start, end in pairs:
        ax.annotate("", places[end], places[start], arrowprops={"arrowstyle": "->", "color": "grey"})
    for word, place in places.items():
        ax.annotate(word, place, (4, 4), textcoords="offset points", **_literal(word))
    ax.margins(0.15)
    return ax


def _axes(ax: Any, x: str, y: str) -> Any:
    ax = ax or pyplot.subplots(layout="constrained")[1]
    ax.set_xlabel(x)
    ax.set_ylabel(y, **_literal(y))
    return ax


def _literal(text: str) -> dict[str, Any]:
    """Text properties that show a user's text as it is: no formulas, and fonts that have its characters."""
    fallbacks = dict.fromkeys(_font_with(character) for character in text if ord(character) > 0x24F)
    families = [*pyplot.rcParams["font.family"], *filter(None, fallbacks)]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


@functools.cache
def _font_with(character: str) -> str | None:
    """An installed font that has `character`. If there is none, Matplotlib warns when it draws."""
    # Matplotlib's own list is cached for good, and so lacks a font that was installed just for this.
    for path in sorted(font_manager.findSystemFonts(), key=lambda path: ("sans" not in path.lower(), path)):
        with contextlib.suppress(OSError, RuntimeError):  # a font that Matplotlib cannot use
            if (font := font_manager.get_font(path)).get_char_index(ord(character)):
                font_manager.fontManager.addfont(path)
                return str(font.family_name)
    return None

"""The public name of the plots, which need the `plot` extra."""

from .evaluation.plots import plot_loss, plot_quality, plot_words

__all__ = ["plot_loss", "plot_quality", "plot_words"]

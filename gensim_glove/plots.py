"""The plots, which need the `plot` extra. Each returns the Matplotlib `Axes` that it drew on."""

from .evaluation.plots import plot_loss, plot_quality, plot_words

__all__ = ["plot_loss", "plot_quality", "plot_words"]

"""Figures, as matplotlib's `Figure` objects. They need the `plot` extra.

>>> save_figure(plot_words(model, ["oak", "salmon"], topn=10), "map.png")
"""

from wordkin.plots.changes import plot_changes
from wordkin.plots.figures import save_figure
from wordkin.plots.loss import plot_loss
from wordkin.plots.words import plot_words

__all__ = ["plot_changes", "plot_loss", "plot_words", "save_figure"]

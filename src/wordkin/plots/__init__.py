"""Figures, as matplotlib's `Figure` objects. They need the `plot` extra."""

from wordkin.plots.figures import save_figure

__all__ = ["save_figure"]

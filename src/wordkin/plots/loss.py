"""The loss curve."""

from typing import TYPE_CHECKING

import numpy as np

from wordkin.errors import SettingsError
from wordkin.models import Word2Vec
from wordkin.plots.figures import new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_loss(model: Word2Vec) -> "Figure":
    """The mean loss of a prediction in each epoch, and on the fixed sample at its end."""
    if not isinstance(model, Word2Vec):
        raise SettingsError(
            "vectors alone hold no loss: use the whole model, which a .wordkin file can hold"
        )
    losses = model.loss_history
    if not np.isfinite(losses).any():
        raise SettingsError("this model has no loss to draw: wordkin has trained no epoch of it")
    figure = new_figure(6.4, 4)
    axes = figure.add_subplot(xlabel="epoch", ylabel="mean loss of a prediction")
    axes.plot(range(1, len(losses) + 1), losses, marker="o", markersize=4, label="while training")
    fixed = model.fixed_sample_losses[-len(losses) :]
    if np.isfinite(fixed).any():
        epochs = range(len(losses) - len(fixed) + 1, len(losses) + 1)
        axes.plot(epochs, fixed, marker="o", markersize=4, label="on a fixed sample")
        axes.legend(frameon=False)
    axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.ticklabel_format(useOffset=False)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    return figure

"""A comparison: every word's change over the band of noise, and one word's neighbours."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from wordkin.comparing.result import Comparison
from wordkin.core.types import Key
from wordkin.plots.figures import make_labels_plain, new_figure, shortened, without_glyph_warnings
from wordkin.plots.labels import place_labels
from wordkin.vectors.axes import listed_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LABELS, _NEIGHBOURS = 25, 10


def _draw_changes(figure: "Figure", comparison: Comparison, topn: int) -> None:
    axes = figure.add_subplot(xscale="log")
    measured, uses = comparison.measured, comparison.uses()
    is_significant = measured.is_significant()
    band = comparison.noise_band()
    axes.fill_between(
        band.uses,
        band.low,
        band.high,
        color="C0",
        alpha=0.2,
        linewidth=0,
        zorder=2,
        label="where about 95% of unchanged words lie",
    )
    axes.axhline(0, color="0.5", linewidth=0.5)
    for chosen, colour, name in (~is_significant, "0.6", "not"), (is_significant, "C3", ""):
        label = f"{name} significant ({chosen.sum():,})".strip()
        axes.scatter(
            uses[chosen], measured.change[chosen], s=6, c=colour, linewidths=0, label=label
        )
    first, second = map(shortened, comparison.names)
    axes.set(title=f"{first} and {second}", xlabel="uses on the side with fewer", ylabel="change")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")
    axes.margins(y=0.1)
    figure.legend(loc="outside lower left", ncols=3, frameon=False, markerscale=2)
    rows = [row for row in measured.ranking()[:topn] if is_significant[row]]
    labels = [
        axes.annotate(
            shortened(comparison.words.keys[row]),
            xy=(uses[row], measured.change[row]),
            xytext=(0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=9,
            in_layout=False,
        )
        for row in rows
    ]
    make_labels_plain(figure)
    if labels:
        with without_glyph_warnings():
            figure.draw_without_rendering()  # settles where the points lie on the page
            place_labels(axes, labels)


def _draw_neighbours(
    axes: "Axes", title: str, near: list[tuple[Key, float]], other: set[Key]
) -> None:
    """A neighbour that both sides have is grey."""
    colours = ["0.7" if word in other else "C0" for word, _ in near]
    axes.barh(np.arange(len(near)), [cosine for _, cosine in near], color=colours)
    axes.set_yticks(np.arange(len(near)), [shortened(word, 20) for word, _ in near])
    axes.set(title=title, xlabel="cosine", xlim=(0, 1))
    axes.invert_yaxis()


def plot_changes(
    comparison: Comparison, words: Key | Iterable[Key] = (), *, topn: int | None = None
) -> "Figure":
    """Change against frequency, over the band of noise; or the words' neighbours on both sides.

    `topn` is how many significant words get a label (25), or how many neighbours are drawn (10).
    """
    rows = [comparison[word] for word in listed_words(words)]
    if not rows:
        figure = new_figure(9, 6)
        _draw_changes(figure, comparison, _LABELS if topn is None else topn)
        return figure
    topn = _NEIGHBOURS if topn is None else topn
    figure = new_figure(9, len(rows) * (1.3 + 0.25 * topn))
    for part, row in zip(figure.subfigures(len(rows), squeeze=False).flat, rows, strict=True):
        verdict = "significant" if row.is_significant else "not significant"
        interval = f"{row.change:.2f} ({row.low:.2f} to {row.high:.2f})"
        part.suptitle(f"{shortened(row.word)}: change {interval}, {verdict}")
        sides = comparison.neighbours(row.word, topn)
        on_both = set.intersection(*({word for word, _ in near} for near in sides.values()))
        for axes, (name, near) in zip(part.subplots(1, 2), sides.items(), strict=True):
            _draw_neighbours(axes, shortened(name), near, on_both)
    make_labels_plain(figure)
    return figure

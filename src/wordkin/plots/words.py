"""A map of words."""

import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from wordkin.core.types import Key
from wordkin.errors import SettingsError, warn
from wordkin.models import Word2Vec
from wordkin.plots.figures import make_labels_plain, new_figure, shortened, without_glyph_warnings
from wordkin.plots.labels import place_labels
from wordkin.vectors import KeyedVectors
from wordkin.vectors.projection import ProjectionMethod, project
from wordkin.vectors.spelling import UNSEEN, as_stored
from wordkin.vectors.store import KEY_TYPES

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Annotation

_FREQUENT_WORDS, _NEIGHBOURS_OF_ONE_WORD = 100, 30
_MAX_LABELS = 1000


def _groups(vectors: KeyedVectors, asked: list[Key], topn: int) -> dict[Key, int]:
    """The words to draw, the asked ones first, each with the number of its nearest asked word."""
    groups = {key: group for group, key in enumerate(asked)}
    # Sorted, the nearest pairs come first. So a neighbour of several words joins the nearest.
    found = [
        (-cosine, vectors.key_to_index[other], group)
        for key, group in groups.items()
        for other, cosine in vectors.most_similar(key, topn=topn)
    ]
    for _, row, group in sorted(found):
        groups.setdefault(vectors.index_to_key[row], group)
    return groups


def _default_topn(asked: list[Key]) -> int:
    if not asked:
        return _FREQUENT_WORDS
    return _NEIGHBOURS_OF_ONE_WORD if len(asked) == 1 else 0


def _add_label(
    axes: "Axes", vectors: KeyedVectors, key: Key, point: Any, highlight: str | None
) -> "Annotation":
    """A label that lies on its point, until it is placed. `highlight` is a colour."""
    text = shortened(vectors.title_of(key) or key)
    if not vectors.has_index_for(key):
        text += UNSEEN
    return axes.annotate(
        text,
        xy=tuple(point),
        xytext=(0, 0),
        textcoords="offset points",
        ha="center",
        va="center",
        fontsize=12 if highlight else 9,
        color=highlight,
        in_layout=False,
    )


def plot_words(
    model: Word2Vec | KeyedVectors,
    words: Key | Iterable[Key] = (),
    *,
    topn: int | None = None,
    method: ProjectionMethod = "pca",
    seed: int = 1,
) -> "Figure":
    """A map of the words and `topn` neighbours of each; with no word, of the `topn` most frequent.

    `topn` is 100 for no word, 30 for one, and 0 for more. `method` is "pca" or "tsne".
    """
    vectors: Any = getattr(model, "wv", model)
    if not isinstance(vectors, KeyedVectors):
        raise SettingsError(f"expected a wordkin Word2Vec or KeyedVectors, not {model!r:.60}")
    keys: Any = [words] if isinstance(words, KEY_TYPES) else words
    asked = list(dict.fromkeys(as_stored(vectors, key) for key in keys))
    if topn is None:
        topn = _default_topn(asked)
    topn = operator.index(topn)  # a small NumPy integer would overflow
    if topn < 0:
        raise SettingsError(f"topn must not be negative, but is {topn}")
    if not asked:
        groups = dict.fromkeys(vectors.index_to_key[: min(topn, vectors.filled_rows())], 0)
    elif topn == 0:
        groups = dict.fromkeys(asked, 0)
    else:
        groups = _groups(vectors, asked, topn)
    if not groups:
        raise SettingsError("there is no word to draw: the vectors are empty, or topn is 0")
    drawn = list(groups)
    points = project(vectors[drawn], method, seed)

    height = float(np.clip(0.8 * len(drawn) ** 0.5, 5.5, 15))
    figure = new_figure(height * 4 / 3, height)
    axes = figure.add_subplot(xticks=[], yticks=[])
    axes.set_title(f"{'PCA' if method == 'pca' else 't-SNE'} of {len(drawn):,} word vectors")
    axes.spines[:].set_color("0.8")
    axes.scatter(points[:, 0], points[:, 1], s=14, c=[f"C{group}" for group in groups.values()])
    axes.margins(0.12)
    axes.set_aspect("equal", adjustable="datalim")  # a map's distances mean the same both ways
    labels = []
    for key, point in zip(drawn[:_MAX_LABELS], points, strict=False):
        has_neighbours = topn > 0 and key in asked
        highlight = f"C{groups[key]}" if has_neighbours else None
        labels.append(_add_label(axes, vectors, key, point, highlight))
    make_labels_plain(figure)
    with without_glyph_warnings():
        figure.draw_without_rendering()  # settles where the points lie on the page
        left_out = place_labels(axes, labels) + len(drawn) - len(labels)
    if left_out:
        advice = "draw fewer"
        if method == "pca":
            advice += ', or spread them with method="tsne"'
        warn(f"{left_out:,} of {len(drawn):,} words have no room for a label: {advice}")
    return figure

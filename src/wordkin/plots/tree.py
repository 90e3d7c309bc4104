"""A drawing of a Huffman tree."""

import textwrap
from typing import TYPE_CHECKING, Any

from wordkin.errors import SettingsError
from wordkin.layers.huffman import HuffmanTree
from wordkin.plots.figures import make_labels_plain, new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SYMBOLS = 64
_LINES = 4  # of a leaf's label
_COLUMN, _LEVEL = 1.2, 0.8  # inches


def _wrapped(text: str) -> list[str]:
    letters = 14 if text.isascii() else 8
    lines = textwrap.wrap(text, letters, drop_whitespace=False, replace_whitespace=False)
    return lines if len(lines) <= _LINES else [*lines[: _LINES - 1], "…"]


def tree_figure(tree: HuffmanTree) -> "Figure":
    """The root on top, weights in the nodes, bits on the edges, and symbols under the leaves."""
    if len(tree.codes) > MAX_SYMBOLS:
        raise SettingsError(
            f"a drawing has room for {MAX_SYMBOLS} symbols, not {len(tree.codes):,}: give fewer"
        )
    # A node is known by the bits that lead to it. Sorted codes are the leaves from left to right.
    symbol_at = {code: symbol for symbol, code in tree.codes.items()}
    x = {code: float(column) for column, code in enumerate(sorted(symbol_at))}
    weights = {code: tree.weights[symbol] for code, symbol in symbol_at.items()}
    inner = {code[:depth] for code in symbol_at for depth in range(len(code))}
    for node in sorted(inner, key=len, reverse=True):
        x[node] = (x[node + "0"] + x[node + "1"]) / 2
        weights[node] = weights[node + "0"] + weights[node + "1"]

    labels = {code: _wrapped(str(symbol)) for code, symbol in symbol_at.items()}
    bottom = max(len(code) + 0.5 + 0.22 * len(lines) for code, lines in labels.items())
    columns = max(len(symbol_at), 3)
    figure = new_figure(_COLUMN * columns, _LEVEL * (bottom + 1))
    axes = figure.add_subplot()
    middle = (len(symbol_at) - 1) / 2
    axes.set(xlim=(middle - columns / 2, middle + columns / 2), ylim=(bottom, -0.5))
    axes.set_title(f"Weighted path length {tree.weighted_path_length:.12g}")
    axes.set_axis_off()

    centred: dict[str, Any] = {"ha": "center", "va": "center"}
    gap = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": "none"}
    for node, weight in weights.items():
        depth = len(node)
        colour = "white" if node in inner else "#cfe3f5"
        box = {"boxstyle": "round,pad=0.45", "facecolor": colour, "edgecolor": "0.25"}
        axes.text(x[node], depth, f"{weight:.8g}", bbox=box, **centred)
        if depth > 0:  # the edge from its parent, with its bit
            ends = x[node[:-1]], x[node]
            axes.plot(ends, (depth - 1, depth), color="0.45", linewidth=1)
            axes.text(sum(ends) / 2, depth - 0.5, node[-1], color="#b3401e", bbox=gap, **centred)
    for code, lines in labels.items():
        axes.text(x[code], len(code) + 0.3, "\n".join(lines), ha="center", va="top")
    make_labels_plain(figure)
    return figure

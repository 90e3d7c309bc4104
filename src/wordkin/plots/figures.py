"""Making and saving figures whose labels are users' words, in any script."""

import io
import warnings
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from wordkin.core.types import PathLike
from wordkin.errors import SettingsError, import_extra, warn
from wordkin.formats.outputs import check_output
from wordkin.plots.fonts import FONT_ADVICE, fallback_families
from wordkin.storage.files import content_suffix, open_write

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".eps")
_warned_of_fonts: "weakref.WeakSet[Figure]" = weakref.WeakSet()


def new_figure(width: float, height: float) -> "Figure":
    """An empty figure of this size in inches, which pyplot does not know of."""
    figure = import_extra("matplotlib.figure", "plot").Figure(
        (width, height), dpi=150, layout="constrained"
    )
    import_extra("matplotlib.backends.backend_agg", "plot").FigureCanvasAgg(figure)
    figure._repr_png_ = partial(_as_png, figure)  # else a notebook shows it only beside pyplot
    return figure


def _as_png(figure: "Figure") -> bytes:
    stream = io.BytesIO()
    with without_glyph_warnings():
        figure.savefig(stream, format="png", dpi=100)
    return stream.getvalue()


def shortened(label: object, length: int = 30) -> str:
    """The label on one line, and short enough to leave room for the rest of the figure."""
    text = _visible(str(label)).replace("\n", r"\n")
    return text if len(text) <= length else text[: length - 1] + "…"


def add_legend(axes: "Axes", handles: Sequence[Any], labels: Sequence[str], **options: Any) -> None:
    """Like `axes.legend`, which leaves out the labels that start with an underscore."""
    legend = axes.legend(handles, ["label"] * len(labels), **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def _visible(label: str) -> str:
    """With each unprintable character written as its escape."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in label)


def make_labels_plain(figure: "Figure") -> None:
    """Have each label drawn as it is spelt, never as a formula, in a font that has its letters.

    Call this when all labels are set, before measuring them or handing the figure over.
    """
    # Tick labels come into being when they are asked for, and are spelt anew at each drawing.
    for axes in figure.axes:
        for axis in axes.xaxis, axes.yaxis:
            labels = [label.get_text() for label in axis.get_ticklabels()]
            visible = [_visible(label) for label in labels]
            if visible != labels:
                axis.set_ticks(axis.get_ticklocs(), visible)
    texts = figure.findobj(import_extra("matplotlib.text", "plot").Text)
    for text in texts:
        text.set(text=_visible(text.get_text()), parse_math=False, usetex=False)
    characters = set("".join(text.get_text() for text in texts)) - {"\n"}
    families, missing = fallback_families(characters)
    for text in texts:
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))
    if missing and figure not in _warned_of_fonts:
        _warned_of_fonts.add(figure)
        shown = " ".join(sorted(missing)[:10])
        warn(f"no installed font has {shown}, so the figure shows boxes instead. {FONT_ADVICE}")


@contextmanager
def without_glyph_warnings() -> Iterator[None]:
    """Matplotlib warns of each missing letter; `make_labels_plain` has said it once."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ |Matplotlib currently does not support")
        yield


def _format_of(path: PathLike) -> str:
    suffix = content_suffix(path)
    if suffix not in _SUFFIXES:
        raise SettingsError(f"{path}: a figure's name must end in one of {', '.join(_SUFFIXES)}")
    return suffix[1:]


def check_figure_output(
    path: PathLike, inputs: Iterable[PathLike | None] = (), *, force: bool = False
) -> None:
    """Raise before the work what saving a figure would raise after it."""
    _format_of(path)
    check_output(path, inputs, kind="figure", force=force)
    import_extra("matplotlib", "plot")


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Write the whole file or none, in the format that its suffix names, with plain labels."""
    image_format = _format_of(path)
    make_labels_plain(figure)
    with without_glyph_warnings(), open_write(path) as stream:
        figure.savefig(stream, format=image_format)

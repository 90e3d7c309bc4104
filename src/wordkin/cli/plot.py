"""The command `wordkin plot`."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from wordkin.cli.reporting import say
from wordkin.cli.shared_options import Documents, Encoding, Force, Model, UnicodeErrors
from wordkin.errors import SettingsError
from wordkin.storage.decoding import with_errors
from wordkin.vectors import load_vectors
from wordkin.vectors.spelling import key_of


class Projection(StrEnum):
    PCA = "pca"
    TSNE = "tsne"


def plot(
    model: Model,
    output: Annotated[
        str, typer.Option("--output", "-o", help="The image to write, such as map.png or map.svg.")
    ],
    words: Annotated[
        list[str] | None, typer.Argument(help="With none, the most frequent words are drawn.")
    ] = None,
    topn: Annotated[
        int | None,
        typer.Option(
            "--topn",
            "-n",
            min=0,
            help="Neighbours of each word; with no word, how many words.",
            show_default="100 for no word, 30 for one, 0 for more",
        ),
    ] = None,
    method: Annotated[
        Projection | None,
        typer.Option(
            case_sensitive=False,
            help="PCA keeps directions; t-SNE keeps neighbours together.",
            show_default="pca",
        ),
    ] = None,
    loss: Annotated[bool, typer.Option("--loss", help="Draw the loss curve instead.")] = False,
    seed: Annotated[int, typer.Option(help="The seed of the projection.")] = 1,
    encoding: Encoding = "utf-8",
    unicode_errors: UnicodeErrors = None,
    documents: Documents = False,
    force: Force = False,
) -> None:
    """Draw a map of words, or the loss curve."""
    # The other commands should not wait for these.
    from wordkin.models.opening import load_model_or_vectors
    from wordkin.plots import plot_loss, plot_words
    from wordkin.plots.figures import check_figure_output, save_figure

    encoding = with_errors(encoding, unicode_errors)
    if loss and (words or method or topn is not None):
        raise SettingsError("--loss draws no words: leave out the words, --topn and --method")
    check_figure_output(output, [model], force=force)
    if loss:
        loaded: Any = load_model_or_vectors(model, encoding)
        figure = plot_loss(loaded)
    else:
        vectors = load_vectors(
            model, encoding=encoding, documents=documents, words=bool(words) and not documents
        )
        keys = [key_of(vectors, word) for word in words or ()]
        chosen: Any = (method or Projection.PCA).value
        figure = plot_words(vectors, keys, topn=topn, method=chosen, seed=seed)
    save_figure(figure, output)
    say(f"wrote {output}")

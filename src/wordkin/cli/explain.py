"""The commands that show the maths at work: explain and huffman."""

import math
import re
import sys
from typing import Annotated, Any

import typer

import wordkin
from wordkin.cli.shared_options import AsJson, Force
from wordkin.cli.terminal import print_json, print_table, print_text
from wordkin.errors import FormatError, SettingsError
from wordkin.layers.huffman import HuffmanTree
from wordkin.vectors.spelling import key_of

_OBJECTIVES = {
    "hs": "Hierarchical softmax: the nodes on the target's path, from the root",
    "neg": "Negative sampling: the target, then the noise words",
}
# The key, heading and format of each column of decisions.
_COLUMNS = (
    ("node", "node", ""),
    ("bit", "bit", ""),
    ("word", "word", ""),
    ("label", "y", ""),
    ("logit", "h.u", "+.4f"),
    ("sigmoid", "sigmoid", ".4f"),
    ("probability", "p(y)", ".4f"),
    ("g", "g", "+.5f"),
    ("probability_after", "p(y) after", ".4f"),
)


def _whole_model(path: str) -> "wordkin.Word2Vec":
    from wordkin.models.opening import load_model

    model = load_model(path, mmap="r")
    if model is None:
        raise FormatError(
            f"{path} is not a whole model: a file of word vectors lacks the output vectors that "
            "predict. Give a native model, as from wordkin train CORPUS -o model.wordkin"
        )
    return model


def _refuse_second_target(loose_words: list[str]) -> None:
    """The parser does not say which option a loose word followed."""
    for option, target, word in zip(sys.argv, sys.argv[1:], sys.argv[2:], strict=False):
        if option == "--target" and word in loose_words:
            raise SettingsError(f"--target takes one word, but {word!r} follows {target!r}")


def _print_decisions(objective: dict[str, Any]) -> None:
    decisions = objective["decisions"]
    columns = [column for column in _COLUMNS if column[0] in decisions[0]]
    rows = [[format(each[key], spec) for key, _, spec in columns] for each in decisions]
    print_table([[heading for _, heading, _ in columns], *rows], indent="    ")
    products = f"{objective['product']:.4g}, and {objective['product_after']:.4g} after the step"
    print_text(f"    Product of p(y): {products}")


def _print_explanation(result: dict[str, Any]) -> None:
    architecture = "CBOW" if result["architecture"] == "cbow" else "Skip-gram"
    for prediction in result["predictions"]:
        context = ", ".join(map(repr, prediction["context"]))
        print_text(f"{architecture} predicts {result['target']!r} from {context}")
        for name, title in _OBJECTIVES.items():
            if name in prediction:
                print_text(f"  {title}")
                _print_decisions(prediction[name])
        print_text("")
    print_text(f"The step: g = {result['alpha']:g} (y - sigmoid);  error += g u;  u += g h")
    moves = [(each["word"], math.hypot(*each["change"])) for each in result["input_changes"]]
    rows = [(word, f"{distance:.5f}") for word, distance in moves]
    print_table([("input", "moves by"), *rows], indent="  ")
    print_text(f"  Loss: {result['loss']:.4f}, and {result['loss_after']:.4f} after the step")


def explain(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A whole model, in a native file.")],
    context: Annotated[
        list[str], typer.Option(metavar="WORD...", help="The words around the target.")
    ],
    target: Annotated[str, typer.Option(metavar="WORD", help="The word to predict.")],
    # An option takes one value, so the rest of `--context a b c` arrives here.
    more_context: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="WORD")] = None,
    alpha: Annotated[
        float | None, typer.Option(help="The step's rate.", show_default="the model's first rate")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the noise words.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Show the logistic decisions of one prediction, and the step that training would take."""
    from wordkin.models import explanation  # other commands need not wait for the model's modules

    _refuse_second_target(more_context or [])
    loaded = _whole_model(model)
    words = []
    for typed in [*context, *(more_context or [])]:
        if loaded.wv.has_index_for(typed) or not typed.split():
            words.append(typed)
        else:  # several words in one pair of quotes
            words += typed.split()
    keys = [key_of(loaded.wv, word) for word in words]
    target_key = key_of(loaded.wv, target)
    result = explanation.explain(loaded, keys, target_key, alpha=alpha, seed=seed)
    if as_json:
        print_json(result)
    else:
        _print_explanation(result)


def _parse_weights(pairs: list[str]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for pair in pairs:
        symbol, _, number = pair.rpartition("=" if "=" in pair else "＝")  # as Chinese is typed
        if not symbol:
            raise SettingsError(f"{pair!r} is not SYMBOL=WEIGHT, as in A=7 B=5")
        if symbol in weights:
            raise SettingsError(f"{symbol!r} is given twice: give each symbol one weight")
        if re.search(r"=[\d.]+[\s,;，；、]", symbol):
            raise SettingsError(
                f"{pair!r} holds several pairs: give each SYMBOL=WEIGHT as its own argument"
            )
        try:
            weights[symbol] = int(number) if number.isdecimal() else float(number)
        except ValueError:
            raise SettingsError(f"in {pair!r}, {number!r} is not a number like 7 or 0.5") from None
    return weights


def _rounded(number: float) -> str:
    return str(number) if isinstance(number, int) else f"{number:.12g}"


def huffman(
    pairs: Annotated[
        list[str], typer.Argument(metavar="SYMBOL=WEIGHT...", help="As in A=7 B=5 C=2 D=4.")
    ],
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the tree, as .png, .svg or .pdf.")
    ] = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Print the Huffman codes of some weighted symbols, and their weighted path length."""
    tree = HuffmanTree.from_weights(_parse_weights(pairs))
    if plot is not None:
        from wordkin.plots.figures import check_figure_output, save_figure
        from wordkin.plots.tree import tree_figure

        check_figure_output(plot, force=force)
        save_figure(tree_figure(tree), plot)
    length = tree.weighted_path_length
    if as_json:
        print_json({"weights": tree.weights, "codes": tree.codes, "weighted_path_length": length})
        return
    rows = [
        (symbol, _rounded(weight), tree.codes[symbol] or "(empty)")
        for symbol, weight in tree.weights.items()
    ]
    print_table([("symbol", "weight", "code"), *rows])
    print_text(f"Weighted path length: {_rounded(length)}")

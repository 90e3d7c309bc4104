"""The command `wordkin recommend`."""

from typing import Annotated, Any

import typer

from wordkin.cli.queries import TopN, answer_each, input_lines, keys_in, print_answer
from wordkin.cli.shared_options import Among, AsJson
from wordkin.core.types import Key
from wordkin.errors import FormatError, warn
from wordkin.vectors.spelling import AmbiguousTitleError, Speller, UnknownWordError, marked


def recommend(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A whole model, in a native file.")],
    items: Annotated[
        list[str] | None,
        typer.Argument(
            help="A history or a basket, by id or title, with the latest last. With none, each "
            "line of standard input is one."
        ),
    ] = None,
    topn: TopN = 10,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="ITEM", help="Leave it out; may be repeated.")
    ] = None,
    among: Among = None,
    include_seen: Annotated[
        bool, typer.Option("--include-seen", help="Offer the history's own items too.")
    ] = False,
    recent: Annotated[
        int | None,
        typer.Option(
            min=1, help="Go by so many latest items, all alike.", show_default="they fade"
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print the items that are likeliest to come next, with their chances."""
    from wordkin.models.opening import load_model_or_vectors  # the other commands need not wait
    from wordkin.models.recommending import Recommender

    loaded: Any = load_model_or_vectors(model)
    if not hasattr(loaded, "wv"):
        raise FormatError(
            f"{model} is not a whole model, so it lacks the output vectors that predict. Train "
            "with -o model.wordkin, or ask wordkin similar for items that are alike."
        )
    vectors = loaded.wv
    speller = Speller(vectors)

    def known(typed: list[str]) -> tuple[list[Key], list[str]]:
        keys, unknown = [], []
        for item in typed:
            try:
                keys.append(speller.key_of(item, infers=False))
            except UnknownWordError as error:
                warn(f"{error} It is skipped.")
                unknown.append(item)
        return keys, unknown

    chosen = keys_in(among, vectors)
    excluded = []
    for item in exclude or []:
        try:
            excluded.append(speller.key_of(item, infers=False))
        except AmbiguousTitleError:
            raise  # skipping it would recommend what was to be left out
        except UnknownWordError as error:
            warn(f"{error} It is skipped.")
    recommender = Recommender(loaded, topn, excluded, chosen, include_seen, recent)

    def answer(typed: list[str]) -> None:
        history, unknown = known(typed)
        found = next(recommender.answers([history]))
        heading = f"After {'; '.join(marked(vectors, key) for key in history)}"
        if found.is_popular:
            heading = "No item is known, so these are the most popular"
        facts = {"query": history, "unknown": unknown, "is_popular": found.is_popular}
        print_answer(vectors, facts, heading, found, as_json, "item")

    def items_in(line: str) -> list[str]:
        if speller.is_name(line):
            return [line]
        if "\t" in line:
            return [part.strip() for part in line.split("\t")]
        return line.split()

    answer_each([items] if items else map(items_in, input_lines("a history")), answer)

"""The command `wordkin recommend`, and what `wordkin train` does for --holdout and --tune."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from wordkin.cli.groups import as_flags
from wordkin.cli.queries import TopN, answer_each, input_lines, keys_in, print_answer
from wordkin.cli.reporting import say
from wordkin.cli.terminal import print_text
from wordkin.cli.vector_options import Among, AsJson
from wordkin.core.types import Key
from wordkin.errors import FormatError, warn
from wordkin.sources.source import Source
from wordkin.vectors.spelling import AmbiguousTitleError, Speller, UnknownWordError, marked
from wordkin.vectors.titles import check_titles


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
    vectors, speller = loaded.wv, Speller(loaded.wv)

    def known(typed: list[str]) -> tuple[list[Key], list[str]]:
        keys, unknown = [], []
        for item in typed:
            try:
                keys.append(speller.key_of(item, infers=False))
            except UnknownWordError as error:
                warn(f"{error} It is skipped.")
                unknown.append(item)
        return keys, unknown

    barred, chosen = [], keys_in(among, vectors)
    for item in exclude or []:
        try:
            barred.append(speller.key_of(item, infers=False))
        except AmbiguousTitleError:
            raise  # skipping it would recommend what was to be left out
        except UnknownWordError as error:
            warn(f"{error} It is skipped.")
    recommender = Recommender(loaded, topn, barred, chosen, include_seen, recent)

    def answer(typed: list[str]) -> None:
        history, unknown = known(typed)
        found = next(recommender.answers([history]))
        heading = f"After {'; '.join(marked(vectors, key) for key in history)}"
        if found.is_popular:
            heading = "No item is known, so these are the most popular"
        facts = {"query": history, "unknown": unknown, "is_popular": found.is_popular}
        print_answer(vectors, facts, heading, found, as_json, "item")

    def items_in(line: str) -> list[str]:
        parts = [line] if speller.is_name(line) else line.split("\t" if "\t" in line else None)
        return [*map(str.strip, parts)]

    answer_each([items] if items else map(items_in, input_lines("a history")), answer)


def _as_flags(settings: dict[str, Any]) -> str:
    shown = {"model" if name == "sg" else name: value for name, value in settings.items()}
    if "sg" in settings:
        shown["model"] = "skipgram" if settings["sg"] else "cbow"
    return as_flags(shown)


def experiment(
    source: Source,
    settings: dict[str, Any],
    holdout: str | None,
    tunes: bool,
    titles: dict[str, str] | None,
    quiet: bool,
) -> tuple[Source, dict[str, Any]]:
    """Returns the log as it was read, for the last run, and the settings that were chosen."""
    from wordkin.evaluation.experiment import VALIDATION_PLACES, Experiment, best_of

    trials, chosen = [], {}
    log = Experiment(source, holdout, settings)
    if titles is not None:  # now, and not after all the trials
        check_titles(titles, log.histories.keys)
    if tunes:
        for trial in log.search():
            trials.append(trial)
            if not quiet:
                say(f"NDCG@{VALIDATION_PLACES} {trial.ndcg:.4f}  {_as_flags(trial.settings)}")
        chosen = best_of(trials).settings
        print_text(f"The best of {len(trials)} on the validation items: {_as_flags(chosen)}")
    if holdout is not None:
        for line in str(log.report(chosen)).splitlines():
            print_text(line)
    return log.histories, chosen


COMMANDS: list[Callable[..., None]] = [recommend]

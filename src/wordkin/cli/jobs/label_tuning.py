"""What --tune does for a classifier."""

from typing import Any

from wordkin.cli.groups import given
from wordkin.cli.reading import refuse_any
from wordkin.cli.reporting import say
from wordkin.cli.terminal import print_text
from wordkin.cli.train_options import Request
from wordkin.cli.wording import as_flags, renaming
from wordkin.errors import SettingsError
from wordkin.models.classifier import TextClassifier
from wordkin.models.classifier.tuning_steps import DEFAULT_SECONDS
from wordkin.sources.labelled import LabelledTexts

_FLAGS = {"seconds": "tune_seconds", "metric": "tune_metric", "topn": "tune_topn"}


def check_options(request: Request) -> None:
    if not request.tune.tune:
        refuse_any(request.label_tuning.given(), needs="--tune")
    elif request.long_run.previous is not None:
        raise SettingsError("--tune is for a new classifier: it does not go with --continue")


def _as_typed(settings: dict[str, Any]) -> str:
    """The flags that give these settings."""
    others = {name: value for name, value in settings.items() if name not in ("min_n", "max_n")}
    if not settings.get("max_n"):
        return as_flags(others)
    lengths = {"subwords": True, "min_n": settings["min_n"], "max_n": settings["max_n"]}
    return as_flags(others | lengths)


def tuned(
    data: LabelledTexts,
    validation: LabelledTexts | None,
    settings: dict[str, Any],
    request: Request,
    started: float,
) -> TextClassifier:
    """`started` is when the command began to read, by `time.monotonic`."""
    # These import Numba, which takes a second.
    from wordkin.models.classifier.tuning import describe_choice, run_trials
    from wordkin.models.classifier.tuning_search import SettingsSearch

    options = request.label_tuning
    tell = (lambda line: None) if request.output.quiet else say
    with renaming(_FLAGS):
        search = SettingsSearch(
            data,
            settings,
            seconds=DEFAULT_SECONDS if options.tune_seconds is None else options.tune_seconds,
            started=started,
            validation=validation,
            **given(metric=options.tune_metric, topn=options.tune_topn),
        )
        trials = run_trials(search, _as_typed, tell=tell)
    print_text(describe_choice(search, trials, _as_typed))
    return search.fit()

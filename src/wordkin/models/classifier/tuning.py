"""Choosing a classifier's settings within a time, and saying what was chosen."""

import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import ArrayLike

from wordkin.core.streams import Forgiving
from wordkin.errors import CorpusError, SettingsError
from wordkin.models.classifier.estimator import TextClassifier
from wordkin.models.classifier.tuning_steps import DEFAULT_SECONDS
from wordkin.sources.label_names import as_known
from wordkin.sources.labelled import LabelledTexts
from wordkin.sources.marked import read_marked
from wordkin.sources.paired import paired

if TYPE_CHECKING:  # it imports Numba, which takes a second
    from wordkin.models.classifier.tuning_search import ClassifierTrial, SettingsSearch

Wording = Callable[[dict[str, Any]], str]  # spells settings as the user would give them


class ClassifierTuning(NamedTuple):
    """The outcome of `tune_classifier`."""

    model: TextClassifier
    """With the best settings, trained on all the texts."""
    settings: dict[str, Any]
    """The best values of the arguments that were not given."""
    trials: list["ClassifierTrial"]


def tune_classifier(
    X: Any,
    y: Any = None,
    *,
    seconds: float = DEFAULT_SECONDS,
    metric: str | None = None,
    topn: int = 1,
    validation: Any = None,
    sample_weight: ArrayLike | None = None,
    encoding: str = "utf-8",
    **settings: Any,
) -> ClassifierTuning:
    """Choose the settings of a [TextClassifier][wordkin.TextClassifier], and train it.

    >>> classifier = tune_classifier(reviews, stars, seconds=120).model

    `X`, `y` and `encoding` are as for `fit`. `settings` are the classifier's arguments, and stay
    as given.

    `seconds` includes the last training. Trials are judged by the `metric` of each text's `topn`
    likeliest labels: on folds of the texts, or on `validation`, a path or a pair (texts, labels).
    """
    started = time.monotonic()
    from wordkin.models.classifier.tuning_search import SettingsSearch, check_seconds

    check_seconds(seconds)
    untrained = TextClassifier().set_params(**settings)
    data = _read(X, y, untrained.label_prefix, encoding)
    search = SettingsSearch(
        data,
        settings,
        seconds=seconds,
        started=started,
        metric=metric,
        topn=topn,
        validation=_read_validation(validation, data, untrained.label_prefix, encoding),
        sample_weight=sample_weight,
    )
    return search_and_fit(search, as_arguments, untrained.verbose)


def _read(X: Any, y: Any, prefix: str, encoding: str) -> LabelledTexts:
    if y is None and not isinstance(X, str | os.PathLike):
        raise CorpusError("there are no labels: pass them as y, one for each text")
    return read_marked(X, prefix, encoding) if y is None else paired(X, y)


def _read_validation(
    given: Any, data: LabelledTexts, prefix: str, encoding: str
) -> LabelledTexts | None:
    if given is None:
        return None
    known = list(data.counts())
    if isinstance(given, str | os.PathLike):
        validation = read_marked(given, prefix, encoding, known=known)
        return validation.relabelled(as_known(validation.labels.distinct, known, prefix))
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise SettingsError(f"validation must be a path or (texts, labels), not {given!r:.60}")
    return paired(*given)


# Reporting


def as_arguments(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in settings.items())


def _say(line: str) -> None:
    print(line, file=Forgiving(sys.stderr))


def search_and_fit(search: "SettingsSearch", wording: Wording, verbose: int) -> ClassifierTuning:
    """A `verbose` of 1 prints the choice, and 2 each trial too."""
    trials = run_trials(search, wording, tell=_say if verbose > 1 else lambda line: None)
    if verbose:
        _say(describe_choice(search, trials, wording))
    return ClassifierTuning(model=search.fit(), settings=search.settings, trials=trials)


def run_trials(
    search: "SettingsSearch", wording: Wording, tell: Callable[[str], None]
) -> list["ClassifierTrial"]:
    """`tell` gets a line for each trial as it ends."""
    trials: list[ClassifierTrial] = []
    for trial in search.trials():
        if not trials and search.share < 1:
            tell(f"To keep the time, the trials use {search.share:.0%} of the texts.")
        outcome = _describe_outcome(trial, search.metric_name, is_first=not trials)
        tell(f"{outcome}  {wording(trial.settings)}")
        trials.append(trial)
    if trials and search.is_out_of_time:
        tell("With more time, there would be more to try.")
    return trials


def _describe_outcome(trial: "ClassifierTrial", metric: str, is_first: bool) -> str:
    if trial.failure:
        return trial.failure
    score = f"{metric} {trial.score:.4f} on {trial.texts:,} texts"
    if is_first:
        return score
    gain = f"{trial.gain:+.4f} +/- {trial.noise:.4f}"
    return f"{score}, {gain}, kept" if trial.is_kept else f"{score}, {gain}"


def describe_choice(
    search: "SettingsSearch", trials: list["ClassifierTrial"], wording: Wording
) -> str:
    chosen = wording(search.settings) or "the settings as given"
    if not trials:
        return f"Not tuned: {chosen}"
    if any(trial.is_kept for trial in trials[1:]):
        return f"The best of {len(trials)} on the validation texts: {chosen}"
    return f"The first of {len(trials)} stays, as no other was clearly better: {chosen}"

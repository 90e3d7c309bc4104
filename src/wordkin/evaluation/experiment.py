"""Training on the past of an event log, to score a model on its future or to choose settings."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from wordkin.core.settings import Settings
from wordkin.errors import CorpusError, NoPairsError, SettingsError, TrainingError, WordkinWarning
from wordkin.evaluation.histories import Cases, Histories, Holdout
from wordkin.evaluation.hits import hit_scores, report_on
from wordkin.models.defaults import AUTO
from wordkin.models.holdout import HoldoutReport, Trial, Tuning
from wordkin.models.recommending import Recommender
from wordkin.models.word2vec import Word2Vec
from wordkin.sources.source import as_source

logger = logging.getLogger(__name__)

# The search starts from the first of each, and then changes one setting at a time.
SEARCH: dict[str, tuple[Any, ...]] = {
    "sg": (1, 0),
    "window": (5, 2, 10),
    "ns_exponent": (0.75, 0.4, 0.0),
    "sample": (AUTO, 0.0, 1e-4),
    "epochs": (AUTO, 20, 50),
}
# One item's place among ten is too noisy to choose by. So the search asks for up to 5 of a
# sequence's last items, and looks for each among 50 recommendations.
VALIDATION_ITEMS = 5
VALIDATION_PLACES = 50
_FOR_TEXT = ("tokenizer", "stopwords", "user_dict", "phrases", "ray")
_FOR_THE_LAST_RUN = ("checkpoint", "checkpoint_every", "resume", "callbacks", "progress")


class Experiment:
    """A log that is read once, for any number of models."""

    def __init__(self, log: Any, holdout: Any, settings: dict[str, Any]) -> None:
        refused = [name for name in _FOR_TEXT if settings.get(name)]
        if refused:
            raise SettingsError(
                f"{refused[0]} does not go with held-out items or tuning: leave it out"
            )
        self._given = {
            name: value for name, value in settings.items() if name not in _FOR_THE_LAST_RUN
        }
        self._seed = Word2Vec(**self._given).seed  # refuses bad settings before a long read
        self._holdout = Holdout() if holdout is None else Holdout.of(holdout)
        encoding = settings.get("encoding", "utf-8")
        self.histories = Histories(as_source(log), self._holdout, encoding)
        are_baskets = settings.get("window") == "all"
        self._past = self.histories.shuffled_ties(are_baskets, self._seed)
        self._validation = self._past.as_before(self._holdout)
        if holdout is not None:
            self._past, self._cases = self._past.split(self._holdout, self._seed)

    def report(self, changes: dict[str, Any], topn: int = 10, warns: bool = False) -> HoldoutReport:
        """Train on the past, with these changes to the settings, and score on the holdout."""
        model = self._trained(self._past, changes, warns)
        return report_on(model, self._cases, catalogue=len(self._past.keys), topn=topn)

    def search(self) -> Iterator[Trial]:
        """Each trial, as it ends. Settings that were given stay as they are."""
        try:
            past, cases = self._past.split(self._validation, self._seed, VALIDATION_ITEMS)
        except CorpusError as error:
            raise CorpusError(
                f"tuning holds as much out again to choose by, and then {error} Hold less out, or "
                "give the settings yourself."
            ) from error
        choices = self._open_choices()
        best = self._trial(past, cases, {name: values[0] for name, values in choices.items()})
        yield best
        for name, values in choices.items():
            start = best.settings
            for value in values[1:]:
                if value == start[name]:
                    continue
                changes = start | {name: value}
                try:
                    trial = self._trial(past, cases, changes)
                except (NoPairsError, TrainingError) as error:
                    logger.info("%s is passed over: %s", changes, error)
                    continue
                yield trial
                best = best_of([best, trial])

    def _open_choices(self) -> dict[str, tuple[Any, ...]]:
        """The values to try, for each setting that the user has not given."""
        choices = {name: SEARCH[name] for name in SEARCH if self._given.get(name, AUTO) == AUTO}
        if not self._given.get("negative", Settings.negative):
            choices.pop("ns_exponent", None)
        return choices

    def _trial(self, past: Histories, cases: Cases, changes: dict[str, Any]) -> Trial:
        model = self._trained(past, changes)
        recommended = Recommender(model, VALIDATION_PLACES).answers(cases.histories())
        used = {name: getattr(model, name) for name in changes}  # with numbers for AUTO
        return Trial(used, hit_scores(recommended, cases, catalogue=len(past.keys)).ndcg)

    def _trained(self, past: Histories, changes: dict[str, Any], warns: bool = False) -> Word2Vec:
        """Quiet by default: a run on the whole log usually follows, with the same warnings."""
        with warnings.catch_warnings():
            if not warns:
                warnings.simplefilter("ignore", WordkinWarning)
            model = Word2Vec(**(self._given | changes))
            try:
                return model.fit(past)
            except CorpusError as error:
                if past.has_pairs(model.settings.min_count):
                    raise
                raise NoPairsError(self._why_no_pairs(past, model.settings.min_count)) from error

    def _why_no_pairs(self, past: Histories, min_count: float) -> str:
        cause = "no sequence has two items"
        advice = []
        if past.has_pairs(1):
            cause += f" that occur {min_count} times or more"
            advice.append("lower min_count=")
        if self.histories.has_pairs(min_count):
            events = len(self.histories.items)
            held = events - len(past.items)
            cause = f"once {held:,} of {events:,} events are held out, {cause}"
            if self._holdout.kind != "last":
                advice.append("hold less out")
            advice.append("train with no holdout= and no tuning")
        if not advice:
            advice.append("add data")
        return f"nothing can be learned: {cause}. To go on, {', or '.join(advice)}."


def best_of(trials: Iterable[Trial]) -> Trial:
    return max(trials, key=lambda trial: trial.ndcg)


def evaluate_recommendations(
    log: Any, holdout: Any = "last", topn: int = 10, **settings: Any
) -> HoldoutReport:
    """Train a [Word2Vec][wordkin.Word2Vec] without some events, and see if it recommends them.

    >>> print(evaluate_recommendations(EventLog("ratings.csv", ...), sg=1, epochs=20))

    `log` is an `EventLog`, or any sequences of items. `holdout` is "last", for each one's last
    item; or the latest events as a share (0.1), a duration ("7d") or a first date ("2024-01-31").
    """
    experiment = Experiment(log, "last" if holdout is None else holdout, settings)
    return experiment.report({}, topn, warns=True)


def tune_recommendations(log: Any, holdout: Any = None, topn: int = 10, **settings: Any) -> Tuning:
    """Choose the model, `window`, `ns_exponent`, `sample` and `epochs`, unless they are given.

    >>> model = tune_recommendations(EventLog("ratings.csv", ...)).model

    The search is judged on the last items of what is left after the `holdout`, if there is one.
    """
    experiment = Experiment(log, holdout, settings)
    trials = list(experiment.search())
    best = best_of(trials).settings
    report = None if holdout is None else experiment.report(best, topn)
    model = Word2Vec(**(settings | best)).fit(experiment.histories)
    return Tuning(model=model, settings=best, trials=trials, report=report)

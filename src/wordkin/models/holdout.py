"""Scoring recommendations on events that the model has not seen, and choosing settings by that."""

import logging
import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wordkin.core.settings import Settings
from wordkin.corpus.histories import Cases, Histories, Holdout
from wordkin.errors import CorpusError, NoPairsError, SettingsError, TrainingError, WordkinWarning
from wordkin.models.defaults import AUTO
from wordkin.models.recommending import Recommendations, Recommender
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
# One item's place among ten is too noisy to choose by. So the search asks for up to so many of a
# sequence's last items, and counts places so far down.
VALIDATION_ITEMS, VALIDATION_PLACES = 5, 50
_FOR_TEXT = ("tokenizer", "stopwords", "user_dict", "phrases", "ray")
_FOR_THE_LAST_RUN = ("checkpoint", "checkpoint_every", "resume", "callbacks", "progress")


class HitScores(NamedTuple):
    hit_rate: float
    """The share of the held-out items that are among those shown."""
    ndcg: float
    """The mean of 1 / log2(1 + place) over the held-out items, with 0 for a miss."""
    coverage: float
    """The share of the training events' items that are shown to anyone."""


@dataclass(frozen=True)
class HoldoutReport:
    """How a model did on held-out items, beside showing everyone the most popular ones."""

    model: HitScores
    popular: HitScores
    topn: int
    cases: int
    unreachable: float
    """The share of the cases that both must miss: the item is too rare, or in its own history."""

    def __str__(self) -> str:
        rows = [("", f"hits@{self.topn}", f"NDCG@{self.topn}", "coverage")]
        for name, scores in ("the model", self.model), ("most popular", self.popular):
            rows.append((name, *(f"{score:.3f}" for score in scores)))  # type: ignore[arg-type]
        note = f"{self.cases:,} held-out items. {self.unreachable:.1%} are repeats or too rare to "
        lines = ("{:12}{:>10}{:>10}{:>10}".format(*row) for row in rows)
        return "\n".join([*lines, note + "be shown, and count as misses."])


class Trial(NamedTuple):
    settings: dict[str, Any]
    ndcg: float  # at VALIDATION_PLACES


class Tuning(NamedTuple):
    """The outcome of `tune_recommendations`."""

    model: Word2Vec
    """With the best settings, trained on everything."""
    settings: dict[str, Any]
    trials: list[Trial]
    report: HoldoutReport | None
    """On the `holdout`, which the search has not seen."""


def _scores(answers: Iterable[Recommendations], cases: Cases, catalogue: int) -> HitScores:
    gains, shown = [], set()
    for found, answer in zip(answers, cases.answers(), strict=True):
        items = [item for item, _ in found]
        gains.append(1 / math.log2(2 + items.index(answer)) if answer in items else 0.0)
        shown.update(items)
    hits = np.count_nonzero(gains) / len(gains)
    return HitScores(float(hits), float(np.mean(gains)), len(shown) / catalogue)


def report_on(model: Word2Vec, cases: Cases, catalogue: int, topn: int = 10) -> HoldoutReport:
    if topn < 1:
        raise SettingsError(f"topn must be at least 1, not {topn}")
    recommender, known = Recommender(model, topn), model.wv.key_to_index
    pairs = zip(cases.histories(), cases.answers(), strict=True)
    lost = [answer not in known or answer in history for history, answer in pairs]
    return HoldoutReport(
        _scores(recommender.answers(cases.histories()), cases, catalogue),
        _scores(map(recommender.popular, cases.histories()), cases, catalogue),
        topn,
        len(lost),
        float(np.mean(lost)),
    )


class Experiment:
    """A log that is read once, for any number of models."""

    def __init__(self, log: Any, holdout: Any, settings: dict[str, Any]) -> None:
        for name in filter(settings.get, _FOR_TEXT):
            raise SettingsError(f"{name} does not go with held-out items or tuning: leave it out")
        self._given = {k: v for k, v in settings.items() if k not in _FOR_THE_LAST_RUN}
        self._seed = Word2Vec(**self._given).seed  # refuses bad settings before a long read
        self._holdout = Holdout() if holdout is None else Holdout.of(holdout)
        encoding = settings.get("encoding", "utf-8")
        self.histories = Histories(as_source(log), self._holdout, encoding)
        self._past = self.histories.shuffled_ties(settings.get("window") == "all", self._seed)
        self._validation = self._past.as_before(self._holdout)
        if holdout is not None:
            self._past, self._cases = self._past.split(self._holdout, self._seed)

    def _trained(self, past: Histories, changes: dict[str, Any], warns: bool = False) -> Word2Vec:
        """A run on the whole log mostly follows, and gives the warnings that matter."""
        with warnings.catch_warnings():
            if not warns:
                warnings.simplefilter("ignore", WordkinWarning)
            model = Word2Vec(**self._given | changes)
            try:
                return model.fit(past)
            except CorpusError as error:
                if past.has_pairs(model.settings.min_count):
                    raise
                raise NoPairsError(self._why_no_pairs(past, model.settings.min_count)) from error

    def _why_no_pairs(self, past: Histories, min_count: float) -> str:
        cause, advice = "no sequence has two items", []
        if past.has_pairs(1):
            cause += f" that occur {min_count} times or more"
            advice.append("lower --min-count (min_count=)")
        if self.histories.has_pairs(min_count):
            held, events = len(self.histories.items) - len(past.items), len(self.histories.items)
            cause = f"once {held:,} of {events:,} events are held out, {cause}"
            if self._holdout.kind != "last":
                advice.append("hold less out")
            advice.append("train without --holdout and --tune")
        return f"nothing can be learned: {cause}. To go on, {', or '.join(advice or ['add data'])}."

    def report(self, changes: dict[str, Any], topn: int = 10, warns: bool = False) -> HoldoutReport:
        model, catalogue = self._trained(self._past, changes, warns), len(self._past.keys)
        return report_on(model, self._cases, catalogue, topn)

    def search(self) -> Iterator[Trial]:
        """Settings that were given stay as they are."""
        try:
            past, cases = self._past.split(self._validation, self._seed, VALIDATION_ITEMS)
        except CorpusError as error:
            raise CorpusError(
                f"tuning holds as much out again to choose by, and then {error} Hold less out, or "
                "give the settings yourself."
            ) from error
        axes = {name: SEARCH[name] for name in SEARCH if self._given.get(name, AUTO) == AUTO}
        if not self._given.get("negative", Settings.negative):
            axes.pop("ns_exponent", None)

        def trial(changes: dict[str, Any]) -> Trial:
            model = self._trained(past, changes)
            answers = Recommender(model, VALIDATION_PLACES).answers(cases.histories())
            used = {name: getattr(model, name) for name in changes}  # with numbers for AUTO
            return Trial(used, _scores(answers, cases, 1).ndcg)

        yield (best := trial({name: values[0] for name, values in axes.items()}))
        for name, values in axes.items():
            others = [value for value in values[1:] if value != best.settings[name]]
            for changes in [best.settings | {name: value} for value in others]:
                try:
                    yield (tried := trial(changes))
                except (NoPairsError, TrainingError) as error:
                    logger.info("%s is passed over: %s", changes, error)
                else:
                    best = best_of([best, tried])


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
    best = best_of(trials := list(experiment.search())).settings
    report = None if holdout is None else experiment.report(best, topn)
    return Tuning(Word2Vec(**settings | best).fit(experiment.histories), best, trials, report)

"""The search for a classifier's settings, and how it keeps its time.

It starts from the defaults and changes one setting at a time. A change is scored on one fold after
another, beside the best settings so far, until it is clear whether it helps.
"""

import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Real
from statistics import fmean
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from wordkin.errors import CorpusError, SettingsError, TrainingError, warn
from wordkin.models.classifier.defaults import choose_settings
from wordkin.models.classifier.estimator import TextClassifier
from wordkin.models.classifier.tuning_metrics import gain_and_noise, parse_metric
from wordkin.models.classifier.tuning_steps import TUNED, TuningStep, steps_from
from wordkin.models.classifier.tuning_trials import WARM_UP_TEXTS, Fold, FoldResult, TrialRunner
from wordkin.sources.labelled import LabelledTexts
from wordkin.training.checkpoints import open_checkpoints

# A gain, in standard errors. At the end a change is kept above the first. Above the second and
# below the third, it needs no further folds.
KEPT_ABOVE, CLEAR_ABOVE, HOPELESS_BELOW = 2.0, 3.0, -0.5

LAST_RUN_MARGIN = 1.4  # the last training also checks its result, and times vary
# For starting the program and saving the model: a share of the time, but at most some seconds.
RESERVE, LONGEST_RESERVE = 0.1, 4.0
COMPILE_SECONDS = 2.0  # for one more kernel, which cannot be cut off
TIMING_SHARE = 0.02  # a run that takes this share of the time is long enough to forecast from
FEWEST_RUNS = 8  # if so many do not fit, trials learn from a part of the texts
SMALLEST_PART = 0.1  # a smaller one says too little about all the texts
FEWEST_IN_A_PART = 500  # texts


class ClassifierTrial(NamedTuple):
    """One choice of settings, as it did on the validation texts."""

    settings: dict[str, Any]
    score: float
    """NaN if the trial has a `failure`."""
    texts: int
    """How many validation texts it was scored on. A clear case needs fewer."""
    gain: float
    """Over the best trial before it, on the same texts. It is 0 for the first."""
    noise: float
    """The gain's standard error."""
    is_kept: bool
    """Whether it became the best."""
    failure: str = ""
    """Why it has no score, such as that it was cut off."""


@dataclass
class _Candidate:
    settings: dict[str, Any]
    results: list[FoldResult] = field(default_factory=list)  # of the first folds

    @property
    def seconds(self) -> float:
        """For one fold."""
        return fmean(result.seconds for result in self.results)


def check_seconds(seconds: float) -> None:
    if not (isinstance(seconds, Real) and 0 < seconds < math.inf):
        raise SettingsError(f"seconds={seconds!r} is out of range: give a time above 0")


class SettingsSearch:
    """Iterate over `trials()`, and then call `fit()`. Both end within `seconds` of `started`."""

    def __init__(
        self,
        data: LabelledTexts,
        given: dict[str, Any],
        *,
        seconds: float,
        started: float,
        metric: str | None = None,
        topn: int = 1,
        validation: LabelledTexts | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        """`given` are arguments of TextClassifier, and stay. `started` is by `time.monotonic`."""
        check_seconds(seconds)
        if not data.texts:
            raise CorpusError("there are no texts and no labels to learn from")
        self._data, self._validation, self._sample_weight = data, validation, sample_weight
        self._seconds = seconds
        self._end = started + seconds - min(RESERVE * seconds, LONGEST_RESERVE)
        self._reading_seconds = time.monotonic() - started

        self._given = {
            name: value for name, value in given.items() if value is not None or name not in TUNED
        }
        arguments = TextClassifier().set_params(**self._given).get_params()
        _check_arguments(arguments)
        # Settings that undid the balance would win by the plain F1.
        self.metric_name = metric or (
            "macroF1" if arguments["class_weight"] == "balanced" else "f1"
        )
        labels = list(data.counts())
        self._metric = parse_metric(self.metric_name, topn, labels, arguments["label_prefix"])
        if validation is not None:
            self._check_validation(validation)

        self._arguments = arguments | choose_settings(arguments, data)
        self._runner = TrialRunner(self._arguments, data, sample_weight)
        self._arguments["vector_size"] = self._runner.vector_size
        fixed = set(self._given)
        if fixed & {"min_n", "max_n"}:
            fixed |= {"min_n", "max_n"}
        if arguments["init"] is not None:
            fixed.add("vector_size")
        self._best = _Candidate(
            {name: self._arguments[name] for name in TUNED if name not in fixed}
        )
        self._folds: list[Fold] = []
        self.is_out_of_time = False  # some change was left untried or unfinished
        self.share = 1.0  # of the texts, that the trials use

    @property
    def settings(self) -> dict[str, Any]:
        """The best so far, of those that were not given."""
        return dict(self._best.settings)

    def _check_validation(self, validation: LabelledTexts) -> None:
        labels, label = validation.counts().keys(), self._metric.label
        if labels.isdisjoint(self._data.counts()):
            raise CorpusError(
                "no validation text has a label of the training texts, such as "
                f"{next(iter(self._data.counts()))!r}"
            )
        if label is not None and label not in labels:
            raise CorpusError(f"no validation text has the metric's label, {label!r}")

    # Time

    def _seconds_left(self) -> float:
        return self._end - time.monotonic()

    def _last_runs(self) -> int:
        """`fit` trains once more for the held-out scores."""
        return 2 if self._arguments["holdout"] else 1

    def _last_seconds(self, candidate: _Candidate) -> float:
        """What `fit` would take with these settings."""
        a_text = fmean(result.seconds_a_text for result in candidate.results)
        return a_text * len(self._data) * self._last_runs() * LAST_RUN_MARGIN

    def _forecast(self) -> float:
        """The seconds of one run on all the texts, from runs on more and more of them."""
        total, end = len(self._data), time.monotonic() + self._seconds - self._reading_seconds

        def seconds_for(texts: int) -> float:
            return self._runner.seconds_for(self.settings, texts, limit=end - time.monotonic())

        texts = min(WARM_UP_TEXTS, total)
        # Some of the time does not grow with the texts, such as that for the starting vectors.
        seconds = overhead = seconds_for(texts)
        telling = overhead + max(TIMING_SHARE * self._seconds, overhead / 2)
        runs = FEWEST_RUNS + self._last_runs()
        while texts < total and runs * seconds * total / texts > self._seconds_left():
            if seconds > telling:
                return overhead + (seconds - overhead) * total / (texts - WARM_UP_TEXTS)
            texts = min(4 * texts, total)
            seconds = seconds_for(texts)
            if telling < seconds < 2 * COMPILE_SECONDS:  # a larger run may need another kernel
                seconds = min(seconds, seconds_for(texts))
        return seconds * total / texts

    def _plan(self) -> float:
        """Choose the trials' share of the texts, and return the seconds to keep for `fit`."""
        self._runner.warm_up(self.settings)
        try:
            one_run = self._forecast()
        except TimeoutError:
            raise self._does_not_fit("more than that") from None
        last_seconds = one_run * self._last_runs()
        if self._reading_seconds + last_seconds > self._seconds:
            raise self._does_not_fit(f"about {math.ceil(self._reading_seconds + last_seconds):,} s")
        last_seconds *= LAST_RUN_MARGIN
        spare = self._seconds_left() - last_seconds
        self.share = min(spare / (FEWEST_RUNS * one_run), 1.0) if one_run else 1.0
        return last_seconds

    def _does_not_fit(self, takes: str) -> TrainingError:
        return TrainingError(
            f"one training does not fit in seconds={self._seconds:g}: reading and learning these "
            f"{len(self._data):,} texts takes {takes}. Allow several times that, or train "
            "without tuning."
        )

    # Trials

    def trials(self) -> Iterator[ClassifierTrial]:
        """Each trial, as it ends. The first has the defaults."""
        if not self._score_defaults():
            self.is_out_of_time = True
            warn(
                f"nothing was tuned, since seconds={self._seconds:g} leaves no time for a trial "
                "beside the last training. The classifier has the default settings."
            )
            return
        yield self._trial_of(self._best, gain=0.0, noise=0.0, is_kept=True)

        tried = [self.settings]
        misses: Counter[str] = Counter()  # a change that has not helped waits for the others
        while steps := self._untried_steps(tried):
            step = min(steps, key=lambda step: misses[step.name])
            candidate = _Candidate(self.settings | step.changes)
            tried.append(candidate.settings)
            if not self._has_time_for(step):
                self.is_out_of_time = True
                continue
            trial = self._challenge(candidate, step)
            if trial.is_kept:
                self._best = candidate
            else:
                misses[step.name] += 1
            yield trial
        if not any(result.measurement.score for result in self._best.results):
            warn(
                f"no trial scored clearly above 0 by metric={self.metric_name!r}, so the defaults "
                "stay. Ask for a lower recall or precision, or count more labels with topn=."
            )

    def _score_defaults(self) -> bool:
        """Returns whether there was time for it."""
        last_seconds = self._plan()
        if self.share < SMALLEST_PART:
            return False
        self.share = min(max(self.share, FEWEST_IN_A_PART / len(self._data)), 1.0)
        self._folds = self._runner.folds(self._validation, self.share)
        try:
            self._run_next_fold(self._best, limit=self._seconds_left() - last_seconds)
        except TimeoutError:
            return False
        return True

    def _untried_steps(self, tried: list[dict[str, Any]]) -> list[TuningStep]:
        best = self.settings
        steps = steps_from(self._arguments | best, best.keys(), self._data.has_several_labels())
        return [step for step in steps if best | step.changes not in tried]

    def _has_time_for(self, step: TuningStep) -> bool:
        """For its first fold, and then for `fit` with whichever settings win."""
        needed = step.cost * self._best.seconds + max(step.cost, 1) * self._last_seconds(self._best)
        if step.may_compile:
            needed += COMPILE_SECONDS
        return needed < self._seconds_left()

    def _run_next_fold(self, candidate: _Candidate, limit: float) -> None:
        fold = self._folds[len(candidate.results)]
        candidate.results.append(self._runner.run(candidate.settings, fold, self._metric, limit))

    def _challenge(self, candidate: _Candidate, step: TuningStep) -> ClassifierTrial:
        try:
            if step.may_compile:
                self._runner.warm_up(candidate.settings)
            self._run_next_fold(candidate, limit=self._longest_first_fold())
            while self._needs_another_fold(candidate) and self._has_time_for_fold(candidate):
                for each in self._not_on_next_fold(candidate):
                    self._run_next_fold(each, self._seconds_left() - self._last_seconds(self._best))
        except TimeoutError:
            self.is_out_of_time = True
            return _failed(candidate, "cut off, to keep the time")
        except (SettingsError, TrainingError) as error:  # as when it diverges, or lacks memory
            return _failed(candidate, str(error).partition(": ")[0])
        gain, noise = self._compare(candidate)
        is_better = gain > KEPT_ABOVE * noise
        # Settings that are no slower may replace the best ones, even if those no longer fit.
        fits = self._last_seconds(candidate) <= max(
            self._seconds_left(), self._last_seconds(self._best)
        )
        self.is_out_of_time |= is_better and not fits
        return self._trial_of(candidate, gain, noise, is_kept=is_better and fits)

    def _needs_another_fold(self, candidate: _Candidate) -> bool:
        gain, noise = self._compare(candidate)
        is_open = HOPELESS_BELOW * noise < gain < CLEAR_ABOVE * noise
        return is_open and len(candidate.results) < len(self._folds)

    def _not_on_next_fold(self, candidate: _Candidate) -> list[_Candidate]:
        """The best settings may have been scored there already."""
        done = len(candidate.results)
        return [each for each in (self._best, candidate) if len(each.results) == done]

    def _has_time_for_fold(self, candidate: _Candidate) -> bool:
        needed = sum(each.seconds for each in self._not_on_next_fold(candidate))
        needed += max(self._last_seconds(self._best), self._last_seconds(candidate))
        self.is_out_of_time |= needed > self._seconds_left()
        return needed <= self._seconds_left()

    def _longest_first_fold(self) -> float:
        """A run that took longer would leave no time for `fit`, with its settings or the best."""
        a_fold, last_seconds = self._best.seconds, self._last_seconds(self._best)
        left = self._seconds_left()
        return min(left - last_seconds, left * a_fold / (a_fold + last_seconds))

    def _compare(self, candidate: _Candidate) -> tuple[float, float]:
        new = [result.measurement for result in candidate.results]
        old = [result.measurement for result in self._best.results[: len(new)]]
        return gain_and_noise(new, old)

    def _trial_of(
        self, candidate: _Candidate, gain: float, noise: float, is_kept: bool
    ) -> ClassifierTrial:
        return ClassifierTrial(
            settings=dict(candidate.settings),
            score=fmean(result.measurement.score for result in candidate.results),
            texts=sum(len(fold.validation) for fold in self._folds[: len(candidate.results)]),
            gain=gain,
            noise=noise,
            is_kept=is_kept,
        )

    # The last training

    def fit(self) -> TextClassifier:
        """The same classifier as the best settings give without tuning."""
        # With these, it holds out the texts that the trials left alone, and reads no file again.
        resolved: dict[str, Any] = {"seed": self._runner.seed, "init": self._runner.start}
        classifier = TextClassifier(**self._given | self.settings | resolved)
        classifier.fit(self._data, sample_weight=self._sample_weight)
        return classifier.set_params(init=self._given.get("init"))


def _failed(candidate: _Candidate, failure: str) -> ClassifierTrial:
    return ClassifierTrial(
        settings=candidate.settings,
        score=math.nan,
        texts=0,
        gain=math.nan,
        noise=math.nan,
        is_kept=False,
        failure=failure,
    )


def _check_arguments(arguments: dict[str, Any]) -> None:
    """Those that no trial uses, and that would otherwise be refused only at the end."""
    if arguments["resume"]:
        raise SettingsError(
            "resume=True does not go with tuning, which may choose differently each time: give "
            "the settings that it chose, and train without tuning"
        )
    open_checkpoints(arguments["checkpoint"], arguments["checkpoint_every"], resume=False)
    holdout = arguments["holdout"]
    if not (isinstance(holdout, int | float) and 0 <= holdout <= 0.5):
        raise SettingsError(f"holdout must be a share from 0 to 0.5, not {holdout!r}")

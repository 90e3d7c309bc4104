"""What `wordkin evaluate` does for a classifier."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wordkin.classification import report_on
from wordkin.cli.classify import print_report, report_as_json
from wordkin.cli.evaluate_thresholds import threshold_report
from wordkin.cli.reporting import say
from wordkin.cli.terminal import print_json, print_text
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.models.classifier import TextClassifier
from wordkin.models.classifier.scores import score_labels
from wordkin.models.classifier.thresholds import calibration_error
from wordkin.plots.figures import save_figure
from wordkin.sources.labelled import LabelledTexts, some_of

if TYPE_CHECKING:
    from wordkin.models.classifier.predictor import Predictor


class LabelQuestions(NamedTuple):
    """The flags that say what to report."""

    topn: int
    keep: list[str]
    precision: float | None
    among: list[str]
    plot: str | None
    auc: bool

    def check(self) -> None:
        """Refuse flags that do not go together, before anything is read."""
        if self.precision is not None and not self.keep:
            raise SettingsError("--precision needs --keep, which names the label to be precise on")
        if self.precision is not None and not 0 < self.precision <= 1:
            raise SettingsError(
                f"--precision is a share above 0 and up to 1, such as 0.95, not {self.precision:g}"
            )
        if self.auc and (self.keep or self.among):
            raise SettingsError("--auc is for the report on all labels: drop --keep and --among")
        if self.plot is not None and self.among and not self.keep:
            raise SettingsError("with --among, --plot needs --keep")


def _check_labels(predictor: "Predictor", file: str, data: LabelledTexts, among: bool) -> None:
    known = set(predictor.labels)
    unknown = sum(known.isdisjoint(own) for own in data.labels)
    which = "that --among names" if among else "that the model knows"
    if unknown == len(data):
        raise CorpusError(f"{file}: no text has a label {which}: {some_of(predictor.labels)}")
    if unknown:
        warn(f"{file}: {unknown:,} text(s) have no label {which}, and count as wrong")


def _calibration_error(predictor: "Predictor", data: LabelledTexts) -> float:
    answers = predictor.answer_all(data, 1)
    given = (predictor.labels[row] for row in answers.labels[:, 0].tolist())
    is_right = np.array([label in own for label, own in zip(given, data.labels, strict=True)])
    return calibration_error(answers.chances[:, 0], is_right)


def evaluate_classifier(
    classifier: TextClassifier,
    file: str,
    data: LabelledTexts,
    asked: LabelQuestions,
    *,
    as_json: bool,
) -> None:
    """Precision and recall, after a report: on the labels to keep, or else that of `classify`."""
    predictor = classifier.get_predictor()
    if asked.among:
        predictor = predictor.among(asked.among)
    _check_labels(predictor, file, data, among=bool(asked.among))
    is_single = not data.has_several_labels()
    if asked.plot is not None and not (is_single or asked.keep):
        raise SettingsError(
            "--plot draws a confusion matrix, which needs one label for each text. "
            "With --keep LABEL, it draws that label's precision and recall."
        )
    if asked.auc and not is_single:
        raise SettingsError("--auc needs one label for each text")

    by_threshold = by_class = None
    if asked.keep:
        by_threshold = threshold_report(predictor, file, data, asked.keep, asked.precision)
    elif is_single and not asked.among:
        labels = [label for (label,) in data.labels]
        by_class = report_on(classifier, data.texts, labels, auc=True if asked.auc else None)
        if math.isnan(by_class.auc) and len(set(labels)) > 1:
            say("The AUC is slow to work out for so many labels and texts: add --auc to have it.")
    scores = score_labels(predictor, data, asked.topn)
    calibration = _calibration_error(predictor, data) if is_single else None

    if as_json:
        result: dict[str, Any] = {"file": file, "kind": "labels", "texts": scores.texts}
        result |= {"topn": asked.topn, "precision": scores.precision, "recall": scores.recall}
        if calibration is not None:
            result["calibration_error"] = calibration
        if by_class:
            result |= report_as_json(by_class)
        if by_threshold:
            result |= by_threshold.as_json()
        print_json(result)
    else:
        if by_class:
            print_report(by_class)
        if by_threshold:
            by_threshold.print()
        if calibration is not None:
            print_text(f"calibration error {calibration:.3f}")
        print_text(f"{file}, {scores}")
    report = by_threshold or by_class
    if report and asked.plot is not None:
        save_figure(report.plot(), asked.plot)
        say(f"wrote {asked.plot}")

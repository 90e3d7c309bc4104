"""What `wordkin evaluate` does for a classifier."""

import math

from wordkin.classification import report_on
from wordkin.cli.classify import print_report, report_as_json
from wordkin.cli.reporting import say
from wordkin.cli.terminal import print_json, print_text
from wordkin.errors import SettingsError, warn
from wordkin.models.classifier import TextClassifier
from wordkin.sources.labelled import LabelledTexts


def evaluate_classifier(
    classifier: TextClassifier,
    file: str,
    data: LabelledTexts,
    *,
    topn: int,
    plot: str | None,
    as_json: bool,
    auc: bool,
) -> None:
    """With one label a text, the report of `classify` too."""
    report = None
    known = set(classifier.model_.labels)
    if unknown := sum(known.isdisjoint(own) for own in data.labels):
        warn(f"{file}: {unknown:,} text(s) have no label that the model knows, and count as wrong")
    scores = classifier.evaluate(data, topn=topn)
    is_single = not data.has_several_labels()
    if plot is not None and not is_single:
        raise SettingsError("--plot draws a confusion matrix, which needs one label for each text")
    if auc and not is_single:
        raise SettingsError("--auc needs one label for each text")
    if is_single:
        labels = [label for (label,) in data.labels]
        report = report_on(classifier, data.texts, labels, auc=True if auc else None)
        if math.isnan(report.auc) and len(set(labels)) > 1:
            say("The AUC is slow to work out for so many labels and texts: add --auc to have it.")
    if as_json:
        result = {"file": file, "kind": "labels", "texts": scores.texts, "topn": topn}
        result |= {"precision": scores.precision, "recall": scores.recall}
        print_json(result | (report_as_json(report) if report else {}))
    else:
        if report:
            print_report(report)
        print_text(f"{file}, {scores}")
    if report and plot is not None:
        from wordkin.plots.figures import save_figure

        save_figure(report.plot(), plot)
        say(f"wrote {plot}")

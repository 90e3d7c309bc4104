"""The command `wordkin classify`."""

import math
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wordkin.cli.reading import RowOptions
from wordkin.cli.reporting import hide_what_is_read, say
from wordkin.cli.shared_options import AsJson, Force, Model, Quiet, TokenizerName, UnicodeErrors
from wordkin.cli.terminal import print_json, print_table, print_text
from wordkin.errors import SettingsError
from wordkin.storage.decoding import with_errors

if TYPE_CHECKING:
    from wordkin.classification import Report, Scores

_MAX_PRINTED_MATRIX = 12  # classes


def _number(value: float) -> float | None:
    return None if math.isnan(value) else round(value, 6)


def _confusion_as_json(report: "Report") -> dict[str, object]:
    """A large matrix is sparse, and the cells that are not 0 stand for it."""
    if not hasattr(report.confusion, "tocoo"):
        return {"confusion": report.confusion.tolist()}
    cells = report.confusion.tocoo()
    return {
        "confusion_cells": list(
            zip(cells.row.tolist(), cells.col.tolist(), cells.data.tolist(), strict=True)
        )
    }


def report_as_json(report: "Report") -> dict[str, object]:
    def named(scores: "Scores") -> dict[str, object]:
        return {name: _number(value) for name, value in scores._asdict().items()}

    return {
        "accuracy": _number(report.accuracy),
        "baseline": _number(report.baseline),
        "auc": _number(report.auc),
        "mean": named(report.mean),
        "classes": [{"label": label, **named(each)} for label, each in report.classes.items()],
        **_confusion_as_json(report),
        "training_rows": report.training_rows,
        "unknown_texts": report.unknown_texts,
        "unseen_tokens": report.unseen_tokens,
    }


def print_report(report: "Report") -> None:
    def row(name: str, scores: "Scores") -> list[object]:
        return [name, *("-" if math.isnan(x) else f"{x:.3f}" for x in scores[:4]), scores.rows]

    print_text(f"fitted on {report.training_rows:,} rows, scored on {report.mean.rows:,} others")
    if report.words:
        print_text(f"the model knows {report.known_words:,} of the texts' {report.words:,} words")
    if report.unseen_tokens:
        print_text(f"{report.unseen_tokens:,} tokens are unseen, and have vectors from n-grams")
    print()
    rows = [row(label, scores) for label, scores in report.classes.items()]
    heading = "class", "precision", "recall", "F1", "AUC", "rows"
    print_table([heading, *rows, row("(mean)", report.mean)])
    print()
    if len(report.classes) <= _MAX_PRINTED_MATRIX:
        counts = zip(report.classes, report.confusion.tolist(), strict=True)
        print_table([["true \\ predicted", *report.classes], *([name, *n] for name, n in counts)])
        print()
    print_text(f"accuracy {report.accuracy:.3f} (the largest class alone: {report.baseline:.3f})")
    if not math.isnan(report.auc):
        print_text(f"AUC {report.auc:.3f}")


def _refuse_if_trained_on(labels: list[Any], model: str) -> None:
    """A classifier's word vectors hold the labels of its texts, which may be the held-out rows."""
    from wordkin.formats.identify import identify
    from wordkin.models.classifier import TextClassifier
    from wordkin.sources.label_names import spelling_of

    if identify(model).kind != "classifier":
        return
    trained = TextClassifier.load(model).model_
    learned = {spelling_of(label, trained.prefix) for label in trained.labels}
    if len(learned & set(map(spelling_of, labels))) > 1:
        raise SettingsError(
            f"{model} is a classifier of these labels, so its vectors may give the held-out rows' "
            "answers away: score it with wordkin evaluate, on texts that it has not seen. If it "
            "has seen none of these, classify takes what wordkin convert --vectors-only writes."
        )


def classify(
    model: Model,
    table: Annotated[
        str,
        typer.Argument(metavar="TABLE", help="CSV, TSV, JSON, Parquet, a workbook, or a folder."),
    ],
    text: Annotated[
        list[str],
        typer.Option(
            "--text",
            "--column",
            metavar="COLUMN",
            help="The texts, or lists of tokens. Several columns make one text.",
        ),
    ],
    label: Annotated[
        list[str],
        typer.Option(metavar="COLUMN", help="Each text's class; may be repeated, for 0/1 flags."),
    ],
    label_separator: Annotated[
        str | None, typer.Option(help="none keeps a label such as a,b whole.")
    ] = None,
    plot: Annotated[
        str | None,
        typer.Option(
            "--plot", "-o", metavar="IMAGE", help="Draw the confusion matrix and the ROC curves."
        ),
    ] = None,
    test_size: Annotated[float, typer.Option(help="The share of each class to hold out.")] = 0.3,
    tokenizer: Annotated[
        TokenizerName | None,
        typer.Option(case_sensitive=False, help="How to split text.", show_default="the model's"),
    ] = None,
    seed: Annotated[int, typer.Option(help="Chooses the rows to hold out.")] = 1,
    encoding: Annotated[str, typer.Option(help="The encoding of the table.")] = "utf-8",
    unicode_errors: UnicodeErrors = None,
    as_json: AsJson = False,
    force: Force = False,
    quiet: Quiet = False,
    *,
    rows: RowOptions,
) -> None:
    """Fit a logistic regression on texts' mean vectors, and score it on held-out rows."""
    # The other commands should not wait for these.
    from wordkin.classification import classify_texts
    from wordkin.models.opening import load_model_or_vectors
    from wordkin.plots.figures import check_figure_output, save_figure
    from wordkin.sources.tables.labelled import read_labelled

    encoding = with_errors(encoding, unicode_errors)
    if quiet:
        hide_what_is_read()
    if plot is not None:
        check_figure_output(plot, [model, table], force=force)
    data, skipped_rows = read_labelled(
        table, text, label, encoding, label_separator=label_separator, **rows.given()
    )
    if data.has_several_labels():
        raise SettingsError(
            f"{table}: classify needs one label for each text, and some have several. To learn "
            "those, train a classifier: wordkin train with --column and --label."
        )
    labels = [own for (own,) in data.labels]
    _refuse_if_trained_on(labels, model)
    report = classify_texts(
        load_model_or_vectors(model),
        data.texts,
        labels,
        tokenizer=tokenizer.value if tokenizer else None,
        test_size=test_size,
        seed=seed,
    )
    if as_json:
        counts = {"words": report.words, "known_words": report.known_words}
        print_json(report_as_json(report) | counts | {"skipped_rows": skipped_rows})
    else:
        print_report(report)
    if plot is not None:
        save_figure(report.plot(), plot)
        say(f"wrote {plot}")

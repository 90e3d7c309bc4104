"""The command `wordkin evaluate`."""

from typing import Annotated, Any

import typer

import wordkin
from wordkin.cli.groups import given
from wordkin.cli.queries import AnalogyMethod, MethodOption, answer_each
from wordkin.cli.reading import RowOptions
from wordkin.cli.reporting import hide_what_is_read
from wordkin.cli.shared_options import AsJson, Encoding, Force, Model, Quiet, UnicodeErrors
from wordkin.cli.terminal import print_json, print_table, print_text
from wordkin.cli.wording import renaming
from wordkin.errors import SettingsError
from wordkin.formats.identify import identify
from wordkin.formats.testsets import read_test_set
from wordkin.storage.decoding import with_errors
from wordkin.vectors import evaluation, load_vectors


def _option(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="For a classifier", **more)


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _print_analogies(
    file: str,
    method: AnalogyMethod,
    scores: list[evaluation.SectionScore],
    unseen: int,
    as_json: bool,
) -> None:
    summaries: list[dict[str, Any]] = [
        {
            "accuracy": score.accuracy,
            "correct": len(score.correct),
            "attempted": score.attempted,
            "questions": score.questions,
            "coverage": score.coverage,
        }
        for score in scores
    ]
    names = [score.name for score in scores[:-1]] + ["total"]
    named = list(zip(names, summaries, strict=True))
    if as_json:
        sections = [{"section": name, **summary} for name, summary in named[:-1]]
        result = {"file": file, "kind": "analogies", "method": method.value, **summaries[-1]}
        print_json({**result, "sections": sections} | given(unseen=unseen or None))
        return
    rows = []
    for name, summary in named:
        cells = [value if isinstance(value, int) else _percent(value) for value in summary.values()]
        rows.append([name, *cells])
    print_text(f"{file} ({method.value})")
    print_table([["section", *summaries[0]], *rows], indent="  ")


def _print_pairs(file: str, score: evaluation.PairScore, unseen: int, as_json: bool) -> None:
    correlations = {"spearman": float(score.spearman[0]), "pearson": float(score.pearson[0])}
    counts = {"attempted": score.known, "pairs": score.pairs}
    if as_json:
        result = {"file": file, "kind": "pairs", **correlations, **counts}
        print_json({**result, "coverage": score.coverage} | given(unseen=unseen or None))
        return
    rows = [(name, f"{value:.4f}") for name, value in correlations.items()]
    print_text(file)
    print_table([*rows, *counts.items(), ("coverage", _percent(score.coverage))], indent="  ")


def evaluate(
    model: Model,
    files: Annotated[
        list[str],
        typer.Argument(
            help="Analogy questions (a b c d, or a b) or rated pairs (a b score), one a line. "
            "For a classifier: lines with __label__, or tables."
        ),
    ],
    method: MethodOption = AnalogyMethod.ADD,
    restrict_vocab: Annotated[
        int, typer.Option(min=1, help="Use only this many words, from the top.")
    ] = 300_000,
    case_sensitive: Annotated[
        bool, typer.Option("--case-sensitive", help="Tell Paris from paris.")
    ] = False,
    encoding: Annotated[str, typer.Option(help="The encoding of the test files.")] = "utf-8",
    unicode_errors: UnicodeErrors = None,
    model_encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    column: Annotated[
        list[str] | None, _option("A table's column of texts. Several make one text.")
    ] = None,
    label: Annotated[
        list[str] | None, _option("Its column of labels; may be repeated, as for 0/1 flags.")
    ] = None,
    label_separator: Annotated[str | None, _option("What parts several in a cell.")] = None,
    label_prefix: Annotated[
        str | None, _option("What marks a label.", show_default="the model's")
    ] = None,
    topn: Annotated[int, _option("Labels for each text.", "--topn", "-n", min=1)] = 1,
    keep: Annotated[
        list[str] | None,
        _option(
            "Show this label's precision and recall by threshold; may be repeated.", metavar="LABEL"
        ),
    ] = None,
    precision: Annotated[
        float | None, _option("With --keep, find the threshold for this precision, such as 0.95.")
    ] = None,
    among: Annotated[
        list[str] | None,
        _option("Choose only among these labels; repeat it for each.", metavar="LABEL"),
    ] = None,
    plot: Annotated[
        str | None,
        _option(
            "Draw the confusion matrix and the ROC curves; with --keep, precision and recall.",
            metavar="IMAGE",
        ),
    ] = None,
    auc: Annotated[
        bool, _option("Work out the AUC even for thousands of labels, which is slow.", "--auc")
    ] = False,
    force: Force = False,
    quiet: Quiet = False,
    *,
    rows: RowOptions,
) -> None:
    """Score vectors on analogies and on rated word pairs, or a classifier on labelled texts."""
    encoding = with_errors(encoding, unicode_errors)
    model_encoding = with_errors(model_encoding, unicode_errors)
    if quiet:
        hide_what_is_read()
    if identify(model).kind == "classifier":
        from wordkin.cli import evaluate_labels  # slow to import, so only when needed
        from wordkin.cli.jobs.labels import LabelColumns
        from wordkin.plots.figures import check_figure_output

        asked = evaluate_labels.LabelQuestions(
            topn=topn, keep=keep or [], precision=precision, among=among or [], plot=plot, auc=auc
        )
        asked.check()
        if plot is not None:
            check_figure_output(plot, [model, *files], force=force)
        classifier = wordkin.TextClassifier.load(model)
        columns = LabelColumns(
            column=column,
            label=label,
            label_separator=label_separator,
            label_prefix=label_prefix,
            options=rows.given(),
        )
        data = columns.read(files, encoding, classifier.model_)
        evaluate_labels.evaluate_classifier(
            classifier, ", ".join(files), data, asked, as_json=as_json
        )
        return
    of_labels = column or label or label_separator or label_prefix or keep or among
    if of_labels or plot or auc or topn != 1 or precision is not None or rows.given():
        raise SettingsError(
            f"{model} is no classifier. To judge it on labelled texts, use wordkin classify."
        )
    test_sets = [(file, *read_test_set(file, encoding)) for file in files]
    # One word more tells whether any is left out.
    with renaming({"encoding": "model_encoding"}):
        vectors = load_vectors(model, encoding=model_encoding, limit=restrict_vocab + 1, words=True)
    options: dict[str, Any] = {"restrict_vocab": None, "case_insensitive": not case_sensitive}

    def answer(test_set: tuple[str, Any, Any]) -> None:
        file, sections, pairs = test_set
        words = evaluation.words_in(sections or (), pairs or ())
        keys, matrix, unseen = evaluation.words_for_test(
            vectors, words, restrict_vocab, not case_sensitive
        )
        try:
            if pairs:
                score = evaluation.score_word_pairs(keys, matrix, pairs, **options)
                _print_pairs(file, score, unseen, as_json)
            else:
                scores = evaluation.score_analogies(
                    keys, matrix, sections, method=method.value, **options
                )
                _print_analogies(file, method, scores, unseen, as_json)
            if unseen and not as_json:
                print_text(
                    f"  {unseen:,} unseen word(s) took part, with vectors from their n-grams"
                )
        except evaluation.EvaluationError as error:
            raise evaluation.EvaluationError(f"{file}: {error}") from error

    answer_each(test_sets, answer)

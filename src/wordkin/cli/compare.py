"""The command `wordkin compare`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordkin
from wordkin.cli.compare_questions import Questions
from wordkin.cli.groups import Group, given, option
from wordkin.cli.reading import ColumnOptions, RowOptions, refuse_any
from wordkin.cli.reporting import prepare_for_training, say
from wordkin.cli.shared_options import AsJson, Force, Quiet, TokenizerName, unicode_errors_option
from wordkin.errors import FormatError, SettingsError
from wordkin.formats.identify import possible_kinds
from wordkin.formats.kinds import Kind
from wordkin.formats.outputs import check_output
from wordkin.storage.decoding import with_errors
from wordkin.storage.files import content_suffix, is_stream
from wordkin.text.lines import STDIN, text_files

if TYPE_CHECKING:
    from wordkin.comparing.result import Comparison
    from wordkin.comparing.texts import GroupedDocument
    from wordkin.comparing.words import ComparedWords

_text = partial(option, "Text")
_training = partial(option, "Training")
_table = partial(option, "Tables")
_VECTOR_KINDS = {"model", "vectors", "word2vec", "glove", "fasttext", "classifier"}
_SAVED = ".wordkin"


@dataclass(frozen=True)
class StudyOptions(Group):
    tokenizer: Annotated[TokenizerName | None, _text("How to split text.", default="words")] = None
    user_dict: Annotated[
        str | None, _text("Chinese words to add, in jieba's format.", metavar="FILE")
    ] = None
    stopwords: Annotated[str | None, _text("Words to drop.", metavar="FILE")] = None
    phrases: Annotated[bool, _text("Join collocations first.", "--phrases")] = False
    min_count: Annotated[
        int | None, _training("The uses that a word needs on each side.", default=20)
    ] = None
    deals: Annotated[int | None, _training("Each trains four models.", default=20)] = None
    vector_size: Annotated[int | None, _training("Dimension.", "--dim", default="up to 64")] = None
    window: Annotated[int | None, _training("Context words to each side.", default=3)] = None
    epochs: Annotated[int | None, _training("Of each model.", default="by the corpus")] = None
    seed: Annotated[int | None, _training("It decides the result.", default=1)] = None
    workers: Annotated[int | None, _training("Models at a time.", default="all cores")] = None

    def given(self) -> dict[str, Any]:
        return super().given() | given(tokenizer=self.tokenizer and self.tokenizer.value)


@dataclass(frozen=True)
class GroupOptions(Group):
    by: Annotated[str | None, _table("The column that parts one table into sides.")] = None
    group: Annotated[list[str] | None, _table("A side's value in it; give it twice.")] = None


@dataclass(frozen=True)
class ResultFiles(Group):
    output: Annotated[
        list[str] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="All words as .csv, .tsv, .jsonl or .parquet, or the whole result as .wordkin, "
            "for later questions. May be repeated.",
        ),
    ] = None
    one_sided: Annotated[
        str | None, typer.Option(metavar="FILE", help="A table of the words that one side lacks.")
    ] = None
    plot: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Draw change against frequency, or each --word."),
    ] = None
    force: Force = False

    def check(self, inputs: list[str | None]) -> None:
        from wordkin.comparing.tables import format_of

        files = [*(self.output or ()), *filter(None, [self.one_sided])]
        for place, path in enumerate(files):
            kind: Kind = "comparison"
            if path == self.one_sided or content_suffix(path) != _SAVED:
                kind = "changes"
                format_of(path)
            check_output(path, inputs, kind=kind, force=self.force, other_outputs=files[:place])
        if self.plot:
            from wordkin.plots.figures import check_figure_output

            check_figure_output(self.plot, inputs, force=self.force)

    def write(self, comparison: "Comparison", questions: Questions) -> None:
        from wordkin.comparing.tables import write_rows
        from wordkin.comparing.words import OneSidedWord

        for path in self.output or ():
            if content_suffix(path) == _SAVED:
                comparison.save(path)
            else:
                comparison.save_table(path)
        if self.one_sided:
            rows = [row for of_side in comparison.one_sided.values() for row in of_side]
            write_rows(self.one_sided, OneSidedWord._fields, rows)
        if self.plot:
            from wordkin.plots import plot_changes, save_figure

            words = [word for word in questions.word or () if word in comparison]
            figure = plot_changes(comparison, words, topn=questions.topn)
            save_figure(figure, self.plot)

    def announce(self, quiet: bool) -> None:
        paths = [*(self.output or ()), *filter(None, [self.one_sided, self.plot])]
        if paths and not quiet:
            say(f"wrote {', '.join(paths)}")


def _kinds_of(path: str) -> set[Kind]:
    """Empty for a folder, a pipe, or a file of text."""
    if path == STDIN or is_stream(path):
        return set()
    files = text_files(path)
    if len(files) > 1:
        return set()
    try:
        return possible_kinds(files[0]) or set()
    except FormatError:
        if content_suffix(path) == _SAVED:
            raise
        return set()


def _documents(
    sides: list[str], encoding: str, table: dict[str, Any], grouping: GroupOptions
) -> tuple[Iterator["GroupedDocument"], list[str]]:
    """Those of both sides, and the sides' names, as far as they are known before reading."""
    from wordkin.comparing.corpora import both_sides, names_of
    from wordkin.comparing.texts import table_documents
    from wordkin.sources.tables.options import TableSource

    column = table.pop("column", None)
    if column is None:
        refuse_any(table | grouping.given(), needs="--column")
    if grouping.by is not None:
        if grouping.group and len(grouping.group) != 2:
            raise SettingsError("give --group twice: once for each side")
        source = TableSource(sides, encoding, **table)
        return table_documents(source, column, grouping.by), grouping.group or []
    refuse_any(grouping.given(), needs="--by")
    if len(sides) != 2:
        raise SettingsError(
            "name two corpora or two models; or one table, with --column and --by; or one "
            "comparison that was saved. Put a pattern such as 'old/*.txt' in quotes."
        )
    sources: list[Any] = list(sides)
    if column is not None:
        sources = [wordkin.TableColumn(side, column, encoding=encoding, **table) for side in sides]
    names = names_of(*sides)
    return both_sides(sources[0], sources[1], names, encoding), names


def _compare_models(
    sides: list[str], encoding: str, questions: Questions, files: ResultFiles, as_json: bool
) -> None:
    from wordkin.cli.compare_report import CANNOT_TELL
    from wordkin.comparing.corpora import names_of
    from wordkin.comparing.models import AlignedModels, WordDistance
    from wordkin.comparing.tables import format_of, write_rows

    refuse_any(given(plot=files.plot, one_sided=files.one_sided), needs="corpora, and not models")
    for path in files.output or ():
        format_of(path)
    models = AlignedModels(*(wordkin.load_vectors(side, encoding=encoding) for side in sides))
    questions.answer_by_models(models, names_of(*sides), as_json)
    for path in files.output or ():
        write_rows(path, WordDistance._fields, models.top(len(models.shared)))
    say(CANNOT_TELL)


def compare(
    sides: Annotated[
        list[str],
        typer.Argument(
            metavar="FIRST [SECOND]",
            help="Two corpora; a table, with --by; a saved comparison; or two models.",
        ),
    ],
    files: ResultFiles,
    questions: Questions,
    study: StudyOptions,
    columns: ColumnOptions,
    grouping: GroupOptions,
    rows: RowOptions,
    encoding: Annotated[str, _text("Encoding of the texts.", default=True)] = "utf-8",
    unicode_errors: Annotated[str | None, unicode_errors_option("Text")] = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Find the words that two corpora use differently, with the noise taken out."""
    from wordkin.comparing.corpora import compare_documents
    from wordkin.comparing.settings import ComparisonSettings

    def before_training(words: "ComparedWords") -> None:
        questions.check(words)
        if not quiet:
            say(words.summary())

    encoding = with_errors(encoding, unicode_errors)
    table = columns.given() | rows.given()
    for_corpora = study.given() | table | grouping.given()
    files.check([*sides, study.stopwords, study.user_dict])
    kinds = [_kinds_of(side) for side in sides]
    are_models = [bool(each & _VECTOR_KINDS) for each in kinds]
    if any("comparison" in each for each in kinds):
        if len(sides) > 1:
            raise SettingsError("a saved comparison has both its sides: name it alone")
        refuse_any(for_corpora, needs="corpora, and not a comparison that was saved")
        comparison = wordkin.Comparison.load(sides[0])
        questions.check(comparison.words)
    elif any(are_models):
        if are_models != [True, True]:
            model = sides[are_models.index(True)]
            raise SettingsError(f"{model} is a model: name either two models or two corpora")
        refuse_any(for_corpora, needs="corpora, and not models")
        _compare_models(sides, encoding, questions, files, as_json)
        files.announce(quiet)
        return
    else:
        prepare_for_training(quiet)
        settings = ComparisonSettings(encoding=encoding, progress=not quiet, **study.given())
        documents, names = _documents(sides, encoding, table, grouping)
        comparison = compare_documents(documents, names, settings, before_training)
    files.write(comparison, questions)
    questions.answer(comparison, as_json)
    files.announce(quiet)

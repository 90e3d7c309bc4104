"""The command `wordkin filter`."""

import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any, Self

import typer

from wordkin.cli.predict import AmongLabels
from wordkin.cli.reading import TableFileOptions, refuse_any
from wordkin.cli.reporting import prepare_for_training, say
from wordkin.cli.shared_options import UnicodeErrors
from wordkin.cli.terminal import end_of_input_keys, print_json
from wordkin.core.machine import usable_cores
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.sources.tables.options import TableSource
from wordkin.storage.decoding import with_errors
from wordkin.text.lines import STDIN

if TYPE_CHECKING:
    from wordkin.filtering.job import JobResult

BAR_SECONDS = 0.2  # between two drawings of the bar
LOG_SECONDS = 30.0  # between two lines in a log


class _Progress:
    """A bar in a terminal, and a line now and then in a log. It has no thread, as workers fork."""

    def __init__(self, is_visible: bool) -> None:
        self._is_visible = is_visible
        self._bar: Any = None
        self._size = self._done = self._records = 0
        self._started = self._shown = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def start(self, size: int) -> None:
        self._size = size
        self._started = self._shown = time.monotonic()

    def advance(self, size: int, records: int) -> None:
        self._done += size
        self._records += records
        waited = time.monotonic() - self._shown
        if not self._is_visible or waited < BAR_SECONDS:
            return
        if sys.stderr.isatty():
            self._draw()
        elif waited >= LOG_SECONDS:
            say(self._describe())
        else:
            return
        self._shown = time.monotonic()

    def _describe(self) -> str:
        seconds = max(time.monotonic() - self._started, 1e-9)
        text = f"{self._records:,} records  {self._records / seconds:,.0f} records/s"
        if not 0 < self._done <= self._size:
            return text
        left = timedelta(seconds=round(seconds * (self._size - self._done) / self._done))
        return f"{self._done / self._size:.0%}  {text}  {left} left"

    def _draw(self) -> None:
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn

            self._bar = Progress(
                BarColumn(20),
                TextColumn("{task.description}"),
                console=Console(stderr=True, highlight=False),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
            )
            self._task = self._bar.add_task("", total=self._size or None)
            self._bar.start()
        self._bar.update(
            self._task, completed=self._done, description=self._describe(), refresh=True
        )


def _summary(result: "JobResult") -> str:
    counts = result.counts
    share = f" ({counts.kept / counts.total:.1%})" if counts.total else ""
    files = f" in {result.shards:,} files" if result.shards > 1 else ""
    parts = [
        f"{counts.kept:,} kept{share}",
        f"{counts.dropped:,} dropped",
        f"{counts.no_known_word:,} with no known word",
    ]
    if counts.bad:
        parts.append(f"{counts.bad:,} bad")
    records = "1 record" if counts.total == 1 else f"{counts.total:,} records"
    summary = f"{records}{files}: {', '.join(parts)}."
    if result.finished_before:
        summary += f" An earlier run had finished {result.finished_before:,} file(s)."
    return summary


def _as_object(result: "JobResult") -> dict[str, int]:
    return {
        "kept": result.counts.kept,
        "dropped": result.counts.dropped,
        "no_known_word": result.counts.no_known_word,
        "bad": result.counts.bad,
        "files": result.shards,
        "finished_before": result.finished_before,
    }


def filter_records(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A classifier: native, or fastText's.")
    ],
    inputs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="INPUTS",
            help="Files or folders of lines, JSON Lines, CSV or Parquet; - is standard input.",
            show_default=False,
        ),
    ] = None,
    *,
    keep: Annotated[
        list[str], typer.Option(metavar="LABEL", help="A label to keep; may be repeated.")
    ],
    threshold: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            help="Keep a record if the kept labels reach this probability.",
            show_default="if one of them is the likeliest",
        ),
    ] = None,
    among: AmongLabels = None,
    column: Annotated[
        list[str] | None, typer.Option(help="The column or field of texts. Several make one text.")
    ] = None,
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            help="A folder for the kept records. For one input, also a file.",
            show_default="standard output",
        ),
    ] = "-",
    rejected: Annotated[
        str | None, typer.Option(metavar="OUT", help="Write the other records here.")
    ] = None,
    bad_records: Annotated[
        str | None,
        typer.Option(metavar="OUT", help="Set records that cannot be read aside here, and go on."),
    ] = None,
    score_field: Annotated[
        str | None, typer.Option(metavar="NAME", help="Add each record's score under this name.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Cores to use.", show_default="all")
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of the inputs.")] = "utf-8",
    unicode_errors: UnicodeErrors = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the counts as JSON.")] = False,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Replace files that are in the way, and another filter's outputs."
        ),
    ] = False,
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Print no progress and no counts.")
    ] = False,
    table: TableFileOptions,
) -> None:
    """Write the records that a classifier lets pass, unchanged and in their own format."""
    from wordkin.filtering.job import filter_files
    from wordkin.filtering.settings import FilterSettings

    prepare_for_training(quiet)
    inputs = inputs or [STDIN]
    prints_records = "-" in (output, rejected, bad_records)
    if as_json and prints_records:
        raise SettingsError("--json prints the counts, so the records need a file or a folder")
    if not column:
        refuse_any(table.given(), needs="--column")
    if table.sheet:
        raise SettingsError("a workbook cannot be filtered: save its sheet as CSV")
    settings = FilterSettings(
        keep=keep,
        threshold=threshold,
        among=among or [],
        columns=list(dict.fromkeys(column or [])),
        score_field=score_field,
        source=TableSource(inputs, with_errors(encoding, unicode_errors), **table.given()),
    )
    if STDIN in inputs and sys.stdin.isatty():
        say(f"Reading records from standard input. {end_of_input_keys()} ends.")
    shares_terminal = prints_records and sys.stdout.isatty()
    with _Progress(is_visible=not quiet and not shares_terminal) as progress:
        result = filter_files(
            model,
            inputs,
            settings,
            output=output,
            rejected=rejected,
            bad_records=bad_records,
            workers=workers or usable_cores(),
            force=force,
            watcher=progress,
        )
    sys.stdout.flush()
    if result.counts.bad and result.counts.bad == result.counts.total:
        raise CorpusError(
            f"every record is bad, and was set aside in {bad_records}. The first is "
            f"{result.counts.first_problem}"
        )
    if result.counts.bad:
        warn(
            f"set {result.counts.bad:,} bad record(s) aside in {bad_records}. The first is "
            f"{result.counts.first_problem}"
        )
    if as_json:
        print_json(_as_object(result))
    elif not quiet:
        say(_summary(result))

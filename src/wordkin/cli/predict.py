"""The command `wordkin predict`."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordkin
from wordkin.cli import terminal
from wordkin.cli.reading import TableFileOptions, refuse_any
from wordkin.cli.reporting import hide_what_is_read, say
from wordkin.cli.shared_options import AsJson, Force, Quiet, UnicodeErrors
from wordkin.cli.terminal import end_of_input_keys, printable
from wordkin.errors import SettingsError, warn
from wordkin.formats.outputs import check_output
from wordkin.formats.tables import SEPARATORS, text_cell
from wordkin.sources.labelled import MAX_TEXT
from wordkin.sources.tables import looks_like_table
from wordkin.sources.tables.column import every_text
from wordkin.storage.decoding import with_errors
from wordkin.storage.files import content_suffix, open_write
from wordkin.text.lines import STDIN, read_lines, text_files

if TYPE_CHECKING:
    from wordkin.models.classifier.predictor import Answers

NO_KNOWN_WORD = "no known word"

Found = list[tuple[str, float]] | None  # None for a text with no known word
Writer = Callable[[Any, Found], bytes]


def _as_line(_: Any, found: Found) -> bytes:
    pairs = (f"{printable(label)}\t{chance:.4f}" for label, chance in found or ())
    return (f"({NO_KNOWN_WORD})" if found is None else "\t".join(pairs)).encode()


def _as_json(_: Any, found: Found) -> bytes:
    results = [{"label": label, "probability": round(chance, 6)} for label, chance in found or ()]
    return terminal.as_json({"results": results, "has_known_word": found is not None}).encode()


def _table(separator: str, topn: int) -> tuple[bytes, Writer]:
    """The header, after a byte-order mark for Excel, and what writes a row."""
    names = ["text", "label", "probability"]
    for place in range(2, topn + 1):
        names += [f"label_{place}", f"probability_{place}"]

    def row(text: Any, found: Found) -> bytes:
        cells = [text_cell(text if isinstance(text, str) else " ".join(text))]
        for label, chance in found or ():
            cells += [text_cell(label), b"%.6f" % chance]
        cells += [b""] * (len(names) - len(cells))
        note = NO_KNOWN_WORD.encode() if found is None else b""
        return separator.encode().join([*cells, note])

    return (separator.join([*names, "note"]) + "\n").encode("utf-8-sig"), row


def _found(answers: "Answers", labels: list[str], threshold: float) -> Iterator[Found]:
    for rows, chances, is_known in zip(*(part.tolist() for part in answers), strict=True):
        if is_known:
            pairs = zip(rows, chances, strict=True)
            yield [(labels[row], chance) for row, chance in pairs if chance >= threshold]
        else:
            yield None


def _texts(
    file: str, column: list[str] | None, encoding: str, table: TableFileOptions
) -> Iterable[Any]:
    if column is not None:
        return every_text(file, column, encoding, **table.given())
    refuse_any(table.given(), needs="--column")
    files = text_files(file)
    for name in files:
        if looks_like_table(name):
            raise SettingsError(f"{name} is a table: name its column of texts with --column")
    return (line for each in files for line in read_lines(each, encoding, MAX_TEXT))


def predict(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A classifier: native, or fastText's.")
    ],
    file: Annotated[
        str, typer.Argument(help="A text on each line, or a table; - is standard input.")
    ] = STDIN,
    topn: Annotated[int, typer.Option("--topn", "-n", min=1, help="Labels for each text.")] = 1,
    threshold: Annotated[
        float, typer.Option(min=0, max=1, help="Leave out labels that are less likely.")
    ] = 0.0,
    column: Annotated[
        list[str] | None, typer.Option(help="A table's column of texts. Several make one text.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="OUT", help=".csv, .tsv, .jsonl, or plain lines."),
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of the texts.")] = "utf-8",
    unicode_errors: UnicodeErrors = None,
    as_json: AsJson = False,
    force: Force = False,
    quiet: Quiet = False,
    *,
    table: TableFileOptions,
) -> None:
    """Print each text's likeliest labels and their probabilities, a line for each text."""
    encoding = with_errors(encoding, unicode_errors)
    if quiet:
        hide_what_is_read()
    suffix = content_suffix(output or "")[1:]
    if suffix in ("parquet", "xlsx", "xls", "json"):
        raise SettingsError(f"predict writes .csv, .tsv, .jsonl or plain lines, not .{suffix}")
    if output is not None:
        check_output(output, [model, file], kind="predictions", force=force)
    predictor = wordkin.TextClassifier.load(model).get_predictor()
    labels = [str(label) for label in predictor.labels]
    topn = min(topn, len(labels))
    write: Writer = _as_json if as_json or suffix == "jsonl" else _as_line
    header = b""
    if suffix in SEPARATORS and not as_json:
        header, write = _table(SEPARATORS[suffix], topn)
    if file == STDIN and column is None and sys.stdin.isatty():
        say(f"Type a text, then Enter. {end_of_input_keys()} ends.")
        batches: Any = (([line], predictor.answer([line], topn, threshold)) for line in sys.stdin)
    else:
        batches = predictor.stream(_texts(file, column, encoding, table), topn, threshold)

    count = unknown = 0
    with ExitStack() as stack:
        stream = sys.stdout.buffer if output is None else stack.enter_context(open_write(output))
        stream.write(header)
        for texts, answers in batches:
            lines = map(write, texts, _found(answers, labels, threshold))
            stream.write(b"\n".join([*lines, b""]))
            sys.stdout.flush()
            count += len(texts)
            unknown += len(texts) - int(answers.is_known.sum())
    if unknown:
        warn(f"{unknown:,} of {count:,} texts have {NO_KNOWN_WORD}, and got no label")

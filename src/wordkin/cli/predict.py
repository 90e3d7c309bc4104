"""The command `wordkin predict`."""

import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wordkin
from wordkin.cli import terminal
from wordkin.cli.reading import TableFileOptions
from wordkin.cli.reporting import hide_what_is_read, say
from wordkin.cli.shared_options import AsJson, Force, Quiet, UnicodeErrors
from wordkin.cli.terminal import end_of_input_keys, printable
from wordkin.cli.text_input import IdColumn, MoreTextFiles, TextColumns, TextFile, read_texts
from wordkin.errors import SettingsError, warn
from wordkin.formats.outputs import check_output
from wordkin.formats.tables import SEPARATORS, text_cell
from wordkin.storage.decoding import with_errors
from wordkin.storage.files import content_suffix, open_write
from wordkin.text.lines import STDIN

if TYPE_CHECKING:
    from wordkin.models.classifier.predictor import Answers

NO_KNOWN_WORD = "no known word"

AmongLabels = Annotated[
    list[str] | None,
    typer.Option(metavar="LABEL", help="Choose only among these labels; may be repeated."),
]
Found = list[tuple[str, float]] | None  # None for a text with no known word
Writer = Callable[[str | None, Any, Found], bytes]  # takes the id, if any, and the text too


def _as_line(own_id: str | None, _: Any, found: Found) -> bytes:
    pairs = (f"{printable(label)}\t{chance:.4f}" for label, chance in found or ())
    line = f"({NO_KNOWN_WORD})" if found is None else "\t".join(pairs)
    return (line if own_id is None else f"{printable(own_id)}\t{line}").encode()


def _as_json(own_id: str | None, _: Any, found: Found) -> bytes:
    results = [{"label": label, "probability": round(chance, 6)} for label, chance in found or ()]
    answer = {"results": results, "has_known_word": found is not None}
    return terminal.as_json(answer if own_id is None else {"id": own_id, **answer}).encode()


def _table(separator: str, topn: int, has_ids: bool) -> tuple[bytes, Writer]:
    """The header, after a byte-order mark for Excel, and what writes a row."""
    names = ["text", "label", "probability"]
    if has_ids:
        names.insert(0, "id")
    for place in range(2, topn + 1):
        names += [f"label_{place}", f"probability_{place}"]

    def row(own_id: str | None, text: Any, found: Found) -> bytes:
        cells = [] if own_id is None else [text_cell(own_id)]
        cells.append(text_cell(text if isinstance(text, str) else " ".join(text)))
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


def predict(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A classifier: native, or fastText's.")
    ],
    file: TextFile = STDIN,
    more_files: MoreTextFiles = None,
    topn: Annotated[int, typer.Option("--topn", "-n", min=1, help="Labels for each text.")] = 1,
    threshold: Annotated[
        float, typer.Option(min=0, max=1, help="Leave out labels that are less likely.")
    ] = 0.0,
    column: TextColumns = None,
    id_column: IdColumn = None,
    among: AmongLabels = None,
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
    files = [file, *(more_files or [])]
    encoding = with_errors(encoding, unicode_errors)
    if quiet:
        hide_what_is_read()
    suffix = content_suffix(output or "")[1:]
    if suffix in ("parquet", "xlsx", "xls", "json"):
        raise SettingsError(f"predict writes .csv, .tsv, .jsonl or plain lines, not .{suffix}")
    if output is not None:
        check_output(output, [model, *files], kind="predictions", force=force)
    predictor = wordkin.TextClassifier.load(model, mmap="r").get_predictor()
    if among:
        predictor = predictor.among(among)
    labels = [str(label) for label in predictor.labels]
    topn = min(topn, len(labels))
    write: Writer = _as_json if as_json or suffix == "jsonl" else _as_line
    header = b""
    if suffix in SEPARATORS and not as_json:
        header, write = _table(SEPARATORS[suffix], topn, has_ids=id_column is not None)
    ids, all_texts = read_texts(files, column, id_column, encoding, table)
    if files == [STDIN] and column is None and sys.stdin.isatty():
        say(f"Type a text, then Enter. {end_of_input_keys()} ends.")
        batches: Any = (([line], predictor.answer([line], topn, threshold)) for line in sys.stdin)
    else:
        batches = predictor.stream(all_texts, topn, threshold)

    count = unknown = 0
    with ExitStack() as stack:
        stream = sys.stdout.buffer if output is None else stack.enter_context(open_write(output))
        stream.write(header)
        for texts, answers in batches:
            lines = map(
                write, itertools.islice(ids, len(texts)), texts, _found(answers, labels, threshold)
            )
            stream.write(b"\n".join([*lines, b""]))
            sys.stdout.flush()
            count += len(texts)
            unknown += len(texts) - int(answers.is_known.sum())
    if unknown:
        warn(f"{unknown:,} of {count:,} texts have {NO_KNOWN_WORD}, and got no label")

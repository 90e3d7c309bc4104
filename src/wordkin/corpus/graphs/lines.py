"""A graph's text file as rows of cells, without its comments."""

import re
from collections.abc import Iterable, Iterator

from wordkin.corpus.blocks import peek
from wordkin.corpus.tables.account import Account
from wordkin.corpus.tables.ragged import NumberedRow as Row
from wordkin.corpus.tables.ragged import split_lines
from wordkin.corpus.tables.separators import SAMPLE_LINES, SPACES
from wordkin.corpus.text import name_of, read_lines
from wordkin.errors import warn
from wordkin.storage.formats.layout import is_number

HEADER_ROWS = 10  # a title may stand above the header
_ATTRIBUTES = re.compile(r"(?<=[\s,;|])\{(?:'[^']*': .*)?\}$")  # NetworkX's
_WEIGHT = re.compile(r"'weight': (?:np\.\w+\()?([^,})]*)")
_LATER_COMMENT = re.compile(r"\s#\s.*")
_HEADED = re.compile(r"([^:]+):(?:\s|$)(.*)")  # as in "1: 2, 3"


def separator_in(sample: Iterable[str]) -> str | None:
    """None stands for whitespace. Names often hold a comma, so a rarer sign beside it wins."""
    lines = [re.sub('"[^"]*"', "", line.strip()) for line in sample]
    counts = {mark: sum(mark in line for line in lines) for mark in "\t;,|"}
    return next((mark for mark, n in counts.items() if n and 2 * n >= max(counts.values())), None)


def _separator_of(sample: list[str]) -> str | None:
    sample = [_LATER_COMMENT.sub("", line) for line in sample]
    mark, body = separator_in(sample), sample[HEADER_ROWS:] or sample[1:]
    if mark is None or 2 * sum(mark in line for line in sample) < len(sample):
        return None
    if mark == "," and all(re.fullmatch(r"[^\s,]+\s+[^\s,]+\s+\d+(,\d+)?\s*", b) for b in body):
        return None if body else mark  # a weight's decimal comma
    # A tab after the node and spaces between its neighbours, or aligned columns.
    return None if mark == "\t" and all(map(is_number, " ".join(body).split())) else mark


class GraphFile:
    """What the file says of itself is known once its first rows have been read."""

    is_edge_list = is_adjacency_list = has_weights = False

    def __init__(self, file: str, encoding: str) -> None:
        self._file, self._encoding, self.origin = file, encoding, name_of(file)

    def _lines(self) -> Iterator[tuple[int, str]]:
        doubtful, has_begun, has_sizes = [], False, False
        for number, line in enumerate(read_lines(self._file, self._encoding), 1):
            if not (text := line.strip()):
                continue
            if text.startswith("%%MatrixMarket"):
                has_sizes, self.is_edge_list, self.has_weights = True, True, "pattern" not in text
            elif text[0] in "#%" or text.startswith("// "):
                if text[1:2].isalnum() and (has_begun or text.count(text[0]) > 1):
                    doubtful.append(number)
            elif has_sizes:
                has_sizes = False
            else:
                has_begun = True
                yield number, self._with_plain_weight(text) if text[-1] == "}" else line
        if doubtful:
            warn(
                f"{self.origin}: {len(doubtful):,} line(s) are skipped as comments, the first at "
                f"line {doubtful[0]}. If # or % starts a node's name, read the file as a table, "
                "with --source and --target."
            )

    def _with_plain_weight(self, text: str) -> str:
        if not (attributes := _ATTRIBUTES.search(text)):
            return text
        weight = _WEIGHT.search(attributes[0])
        self.is_edge_list, self.has_weights = True, self.has_weights or bool(weight)
        return text[: attributes.start()] + (weight[1] if weight else "")

    def rows(self, separator: str | None) -> Iterator[Row]:
        head, lines = peek(self._lines(), SAMPLE_LINES)
        sample = [line for _, line in head]
        if sample and not separator and all(map(_HEADED.fullmatch, sample)):
            self.is_adjacency_list = True
            mark = separator_in(_HEADED.sub(r"\2", line) for line in sample)
            lines = ((n, _HEADED.sub(rf"\1{mark or ' '}\2", line, 1)) for n, line in lines)
        else:
            mark = separator or _separator_of(sample)
        if mark is None:  # elsewhere a name may hold spaces, and so " # "
            lines = ((n, _LATER_COMMENT.sub("", s) if "#" in s else s) for n, s in lines)
        return split_lines(lines, mark or SPACES, None, self.origin, Account())

"""A graph's text file as rows of cells, and what its comments and notation say of it."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from wordkin.errors import CorpusError
from wordkin.formats.layout import is_number
from wordkin.sources.graphs.columns import columns_in
from wordkin.sources.tables import account
from wordkin.sources.tables.account import Account
from wordkin.sources.tables.copies import TextCopy
from wordkin.sources.tables.headers import is_column_name
from wordkin.sources.tables.options import TableSource
from wordkin.sources.tables.ragged import NumberedRow, split_lines
from wordkin.sources.tables.separators import (
    MARK_OF_SUFFIX,
    SAMPLE_LINES,
    SPACES,
    choose_separator,
    declared_separator,
    split_line,
)

_Line = tuple[int, str]  # with its number

_BLOCK_CHARACTERS = 1 << 16
_COMMENT = re.compile(r"\s*([#%]|// )")
_TAG = re.compile(r"\s*[#%]\w")  # a comment, or a node such as #ai
_LATER_COMMENT = re.compile(r"\s#\s.*")
_KONECT = re.compile(r"%\s*(sym|asym|bip)\s+(\w+)\s*")
_ATTRIBUTES = re.compile(r"([,;|] *|\s)\{(?:'[^']*': .*)?\}\s*$")  # NetworkX's
_WEIGHT = re.compile(r"'weight': (?:np\.\w+\()?([^,})]*)")
_HEADED = re.compile(r"([^:]+):(?:\s|$)(.*)")  # as in "1: 2, 3"
_SPACED_ROW = re.compile(r"[-+.\d]+(\s+[-+.\d][-+.\deE]*)*|[^\s,]+ +[^\s,]+ +\d+(,\d+)?")


class GraphText:
    """NetworkX's attributes come as one last cell: {2} for the weight 2, and {} for none."""

    def __init__(
        self, copy: TextCopy, source: TableSource, comments: bool | None, read: Account
    ) -> None:
        self.copy, self.origin, self._source, self._read = copy, copy.origin, source, read
        first = copy.head(1)[0]
        declared = declared_separator(first)
        self._skip = max(source.skip, 1 if declared else 0)
        konect = _KONECT.fullmatch(first)
        self.konect_kind = konect[1] if konect else None
        self.has_konect_weights = konect is not None and konect[2] != "unweighted"

        sample = self._sample(with_tags=False) or self._sample(with_tags=True)
        attributes = next(filter(None, map(_ATTRIBUTES.search, sample)), None)
        self.has_attributes = attributes is not None
        separator = copy.separator or source.separator or declared
        may_be_headed = bool(sample) and not (separator or attributes)
        self.is_headed = may_be_headed and all(map(_HEADED.fullmatch, sample))
        if self.is_headed:
            sample = [_HEADED.sub(r"\2", line) for line in sample]
        if attributes and not separator and sample[-1].rstrip().endswith("}"):
            separator = attributes[1].strip(" ") or SPACES
        self.separator = separator or self._chosen_separator(sample)
        self._tags_are_nodes = self._are_tags_nodes(sample) if comments is None else not comments

    def _blocks(self) -> Iterator[tuple[str, Iterable[_Line]]]:
        """Each as a whole and in lines, so that one search can clear many lines."""
        with self.copy.path.open(encoding="utf-8", newline="\n") as file:
            number = 1 + sum(1 for _ in islice(file, self._skip))
            while text := file.read(_BLOCK_CHARACTERS) + file.readline():
                lines = text[:-1].split("\n")
                yield text, enumerate(lines, number)
                number += len(lines)

    def _sample(self, with_tags: bool) -> list[str]:
        lines = (line for _, block in self._blocks() for _, line in block if line)
        kept = (
            line for line in lines if not _COMMENT.match(line) or (with_tags and _TAG.match(line))
        )
        return list(islice(kept, SAMPLE_LINES))

    def _chosen_separator(self, sample: list[str]) -> str:
        bare = [_LATER_COMMENT.sub("", line).strip() for line in sample]
        # Numbers hold no spaces, so spaces part them even where a tab or a decimal comma is near.
        body = bare if bare and _SPACED_ROW.fullmatch(bare[0]) else bare[1:]
        has_spaces = any(" " in line or "\t\t" in line for line in body)
        if has_spaces and all(map(_SPACED_ROW.fullmatch, body)):
            return SPACES
        usual = MARK_OF_SUFFIX.get(self.copy.suffix or "")
        suffix = self.copy.suffix if usual and any(usual in line for line in bare) else None
        mark = choose_separator(bare, self.origin, suffix=suffix, is_ragged=True)
        if mark == "::" and all(len(line.split()) > 1 for line in bare):  # as in std::map
            return SPACES
        return mark

    def _cells(self, line: str) -> list[str]:
        return split_line(self._with_plain_weight(line), self.separator, quotes=False)

    def _lines_with_marks(self) -> Iterator[_Line]:
        for text, lines in self._blocks():
            if "#" in text or "%" in text:
                yield from (line for line in lines if "#" in line[1] or "%" in line[1])

    def _are_tags_nodes(self, sample: list[str]) -> bool:
        """They are if one stands second in a row. A comment is unlike a row, or names columns."""
        rows = [self._cells(line) for line in sample]
        widths = set(map(len, rows))
        are_targets_numbers = all(is_number(row[1]) for row in rows[1:] or rows if len(row) > 1)
        doubtful = None
        for number, line in self._lines_with_marks():
            cells, is_tag = self._cells(line), _TAG.match(line)
            if len(cells) < 2 or (_COMMENT.match(line) and not is_tag):
                continue
            if _TAG.match(cells[1]) and len(cells) in widths:
                return True
            if not is_tag or doubtful or (len(cells) not in widths and len(widths) == 1):
                continue
            names = [cells[0][1:], *cells[1:]]
            is_header = columns_in(names).names_nodes or all(map(is_column_name, names))
            if not is_header and (is_number(cells[1]) or not are_targets_numbers):
                doubtful = f"{self.origin}, line {number}: {line!r:.80}"
        if doubtful:
            raise CorpusError(
                f"{doubtful} could be a comment or an edge. Add comments=True or comments=False."
            )
        return False

    def _with_plain_weight(self, line: str) -> str:
        attributes = _ATTRIBUTES.search(line) if self.has_attributes else None
        if attributes is None:
            return line
        weight = _WEIGHT.search(attributes[0])
        return line[: attributes.end(1)] + "{" + (weight[1] if weight else "") + "}"

    def _cleaned(self, lines: Iterable[_Line]) -> Iterator[_Line]:
        for number, line in lines:
            if _COMMENT.match(line) and not (self._tags_are_nodes and _TAG.match(line)):
                self._read.skip(account.COMMENT)
                continue
            if self.is_headed:
                line = _HEADED.sub(lambda found: found[1] + self.separator + found[2], line, 1)
            line = self._with_plain_weight(line)
            bare = _LATER_COMMENT.sub("", line)
            if self.separator == SPACES or _SPACED_ROW.fullmatch(bare):
                line = bare  # elsewhere a name may hold " # "
            yield number, line

    def rows(self) -> Iterator[NumberedRow]:
        self._read.skip(account.TITLE, min(self._skip, self.copy.lines))
        has_notation = self.is_headed or self.has_attributes
        lines = chain.from_iterable(
            self._cleaned(lines)
            if has_notation or "#" in text or "%" in text or "// " in text
            else lines
            for text, lines in self._blocks()
        )
        return split_lines(lines, self.separator, self._source.quotes, self.origin, self._read)

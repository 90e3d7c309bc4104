"""The options for a table of titles, which has a layout of its own."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import wordkin
from wordkin.cli.groups import Group, given, option
from wordkin.cli.reading import refuse_any
from wordkin.cli.wording import renaming
from wordkin.errors import CorpusError, DecodingError
from wordkin.sources.tables.options import checked_separator
from wordkin.sources.tables.separators import MARKS, SPACES
from wordkin.storage.decoding import errors_of, with_errors
from wordkin.text.lines import STDIN

_titles = partial(option, "Titles")
_OWN_OPTIONS = {
    name: f"titles_{name}"
    for name in ("header", "separator", "quotes", "skip", "sheet", "encoding")
}


@dataclass(frozen=True)
class TitleOptions(Group):
    titles: Annotated[str | None, _titles("Names for the ids.", metavar="TABLE")] = None
    title_key: Annotated[
        str | None, _titles("Its column of ids.", default="found by name, or 1")
    ] = None
    title: Annotated[str | None, _titles("Its column of names.", default="found by name, or 2")] = (
        None
    )
    titles_header: Annotated[
        bool | None, _titles("As --header, for it.", "--titles-header/--titles-no-header")
    ] = None
    titles_separator: Annotated[str | None, _titles("As --separator.")] = None
    titles_quotes: Annotated[
        bool | None, _titles("As --quotes.", "--titles-quotes/--titles-no-quotes")
    ] = None
    titles_skip: Annotated[int | None, _titles("As --skip.", metavar="N", min=0)] = None
    titles_sheet: Annotated[list[str] | None, _titles("As --sheet.")] = None
    titles_encoding: Annotated[
        str | None, _titles("As --encoding.", default="utf-8, or else the corpus's")
    ] = None

    def read(self, encoding: str, table: dict[str, Any]) -> dict[str, str] | None:
        """`encoding` and `table` are the corpus's. They help only where the file does not tell."""
        if self.titles is None:
            refuse_any(self.given(), needs="--titles")
            return None
        with renaming(_OWN_OPTIONS):
            return self._read(self.titles, encoding, table)

    def _read(self, path: str, encoding: str, table: dict[str, Any]) -> dict[str, str]:
        """Tries the titles' own options first, and then adds the corpus's."""
        own = given(
            item=table.get("item"),
            header=self.titles_header,
            separator=self.titles_separator,
            quotes=self.titles_quotes,
            skip=self.titles_skip,
            sheet=list(dict.fromkeys(self.titles_sheet)) if self.titles_sheet else None,
        )
        with_header = given(header=table.get("header")) | own
        like_corpus = given(separator=table.get("separator")) | with_header
        layouts = [own, with_header, like_corpus]
        if checked_separator(table.get("separator")) not in (None, SPACES, *MARKS):
            layouts.insert(0, like_corpus)  # no reader would guess a separator such as ~
        encodings = list(dict.fromkeys(["utf-8", encoding]))
        if path == STDIN or Path(path).is_fifo():  # it can be tried only once
            layouts = [like_corpus]
            encodings = [encoding]
        if self.titles_encoding is not None:
            encodings = [with_errors(self.titles_encoding, errors_of(encoding))]

        errors: list[Exception] = []
        for place, layout in enumerate(layouts):
            if layout in layouts[:place]:
                continue
            try:
                return self._read_as(layout, encodings)
            except (CorpusError, DecodingError) as error:
                if layout == own:  # the error with the user's own options is the one to show
                    errors.insert(0, error)
                else:
                    errors.append(error)
        raise errors[0]

    def _read_as(self, layout: dict[str, Any], encodings: list[str]) -> dict[str, str]:
        """Text in another encoding is hardly ever valid as UTF-8, so that can be tried first."""
        encoding, *others = encodings
        try:
            return wordkin.read_titles(
                self.titles, self.title_key, self.title, encoding=encoding, **layout
            )
        except DecodingError:
            if not others:
                raise
            return self._read_as(layout, others)

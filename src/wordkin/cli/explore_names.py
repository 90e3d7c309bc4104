"""The options that give the explorer titles, and the openings of documents."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from wordkin.cli.groups import Group, option
from wordkin.cli.reading import ColumnOptions, RowOptions, refuse_any
from wordkin.cli.titles import TitleOptions

if TYPE_CHECKING:
    from wordkin.explorer.explored import Names
    from wordkin.vectors import KeyedVectors


@dataclass(frozen=True)
class OpeningOptions(Group):
    texts: Annotated[
        list[str] | None,
        option("Documents", "The documents, to show how each begins.", metavar="CORPUS"),
    ] = None
    tag: Annotated[
        list[str] | None, option("Documents", "As in training.", default="as the model remembers")
    ] = None


@dataclass(frozen=True)
class Naming(Group):
    """What gives ids and documents something that a person can read."""

    texts: OpeningOptions
    columns: ColumnOptions
    rows: RowOptions
    titles: TitleOptions

    def names(self, encoding: str) -> "Names":
        from wordkin.explorer.explored import Names

        table = self.columns.given() | self.rows.given()
        titles = self.titles.read(encoding, table)
        if not self.texts.texts:
            refuse_any(table | self.texts.given(), needs="--texts")
            return Names(titles=titles)
        return Names(titles=titles, openings_for=partial(self._openings, encoding, table))

    def _openings(
        self, encoding: str, typed: dict[str, Any], tags: "KeyedVectors", stored: dict[str, Any]
    ) -> dict[str, str]:
        """`stored` has the options with which the model's table was read, if it was one."""
        from wordkin.cli.jobs.documents import FILE_TAG, documents_in
        from wordkin.explorer.openings import first_number, read_openings

        table = stored | typed
        table.pop("suffix", None)
        stored_tags = table.pop("tag", [])
        columns, first = self.texts.tag or stored_tags, first_number(tags)
        if not columns and "column" not in table and first is None:
            columns = [FILE_TAG]  # lines would have numbers
        documents = documents_in(self.texts.texts or [], encoding, columns, table, first or 0)
        return read_openings(documents, tags, are_numbered=not columns)

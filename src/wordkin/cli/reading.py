"""The options that say how files are read: as tables, or as a graph."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from wordkin.cli.groups import Group, option
from wordkin.cli.wording import flag_for
from wordkin.errors import SettingsError

_table = partial(option, "Tables")
_graph = partial(option, "Graphs")


def refuse_any(options: dict[str, Any], *, needs: str) -> None:
    """For the options that were given without the one that they need."""
    if options:
        name, value = next(iter(options.items()))
        raise SettingsError(f"{flag_for(name, value)} needs {needs}")


def _one_or_list(names: str | list[str]) -> str | list[str]:
    """One sheet or column is a name, and several are a list, as a model stores them."""
    if not isinstance(names, list):
        return names
    distinct = list(dict.fromkeys(names))
    return distinct[0] if len(distinct) == 1 else distinct


@dataclass(frozen=True)
class TableFileOptions(Group):
    header: Annotated[
        bool | None, _table("With none, the columns are 1, 2, 3...", "--header/--no-header")
    ] = None
    separator: Annotated[
        str | None, _table("What parts the cells, such as tab or ::.", default=", ; tab or |")
    ] = None
    quotes: Annotated[
        bool | None, _table("Whether quotes enclose a cell.", "--quotes/--no-quotes")
    ] = None
    skip: Annotated[
        int | None, _table("Lines to pass over at the top of each file.", metavar="N", min=0)
    ] = None
    sheet: Annotated[
        list[str] | None, _table("A workbook's, by name or number; may be repeated.")
    ] = None
    lists: Annotated[
        bool | None, _table("Whether cells like ['a', 'b'] are lists.", "--lists/--no-lists")
    ] = None

    def given(self) -> dict[str, Any]:
        options = super().given()
        if "sheet" in options:
            options["sheet"] = _one_or_list(options["sheet"])
        return options


@dataclass(frozen=True)
class RowOptions(TableFileOptions):
    where: Annotated[
        list[str] | None, _table("Keep these rows, as in 'rating >= 4'; may be repeated.")
    ] = None
    time_format: Annotated[
        str | None, _table("day-first, month-first, a unit, or a strptime pattern.")
    ] = None


@dataclass(frozen=True)
class ColumnOptions(Group):
    column: Annotated[
        list[str] | None, _table("A column of texts or of lists. Several make one text.")
    ] = None

    def given(self) -> dict[str, Any]:
        return {"column": _one_or_list(self.column)} if self.column else {}


@dataclass(frozen=True)
class ItemOptions(Group):
    item: Annotated[str | None, _table("An event log's column of items.")] = None
    group_by: Annotated[str | None, _table("Its column of users or baskets.")] = None
    order_by: Annotated[str | None, _table("Its column of times.")] = None
    session_gap: Annotated[str | None, _table("Cut at pauses, as in 30m.")] = None
    baskets: Annotated[bool | None, _table("Each row is a basket of items.", "--baskets")] = None


@dataclass(frozen=True)
class GraphOptions(Group):
    graph: Annotated[
        bool | None,
        _graph("Learn from random walks on these edges.", "--graph"),
    ] = None
    directed: Annotated[bool | None, _graph("Edges lead one way.", "--directed/--undirected")] = (
        None
    )
    weighted: Annotated[
        bool | None,
        _graph(
            "Steps go by weight; by default if the file names weights.", "--weighted/--unweighted"
        ),
    ] = None
    walks: Annotated[int | None, _graph("From each node.", default=10)] = None
    walk_length: Annotated[int | None, _graph("Nodes in a walk.", default=80)] = None
    p: Annotated[float | None, _graph("Low makes walks turn back.", "--p", default=1)] = None
    q: Annotated[float | None, _graph("Low makes walks go far.", "--q", default=1)] = None
    adjacency: Annotated[
        bool | None,
        _graph(
            "A line is a node and its neighbours, or a matrix's row.", "--adjacency/--no-adjacency"
        ),
    ] = None
    comments: Annotated[
        bool | None, _graph("Lines such as '#ai ml' are comments.", "--comments/--no-comments")
    ] = None
    source: Annotated[str | None, _graph("A table's column of first nodes.", default="1")] = None
    target: Annotated[str | None, _graph("That of second nodes.", default="2")] = None
    weight: Annotated[str | None, _graph("That of weights.", default="3")] = None

"""The options that say how files are read: as text, as tables or as a graph."""

from dataclasses import dataclass, fields
from functools import partial
from typing import Annotated, Any

import wordkin
from wordkin.cli.groups import Group, as_flags, flag_of, option
from wordkin.cli.reporting import say
from wordkin.errors import SettingsError
from wordkin.sources.source import Source, TextFiles
from wordkin.sources.tables import looks_like_table
from wordkin.sources.tables.conditions import conditions_of
from wordkin.storage.files import content_suffix, list_files
from wordkin.text.lines import STDIN, name_of

_table, _graph = partial(option, "Tables"), partial(option, "Graphs")
LOG_OPTIONS = ("item", "group_by", "order_by", "session_gap")
_KINDS = {"column", "item", "group_by", "baskets", "graph"}
_SWITCHES = ("header", "quotes", "lists", "comments")


@dataclass(frozen=True)
class Dialect(Group):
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
        """One sheet or column is given as a name, and several as a list, as a model stores them."""
        options = super().given()
        for name in options.keys() & {"sheet", "column"}:
            values = list(dict.fromkeys(options[name]))
            options[name] = values[0] if len(values) == 1 else values
        return options


@dataclass(frozen=True)
class Rows(Dialect):
    where: Annotated[
        list[str] | None, _table("Keep these rows, as in 'rating >= 4'; may be repeated.")
    ] = None
    time_format: Annotated[
        str | None, _table("day-first, month-first, a unit, or a strptime pattern.")
    ] = None


@dataclass(frozen=True)
class Table(Rows):
    column: Annotated[
        list[str] | None, _table("A column of texts or of lists. Several make one text.")
    ] = None
    item: Annotated[str | None, _table("An event log's column of items.")] = None
    group_by: Annotated[str | None, _table("Its column of users or baskets.")] = None
    order_by: Annotated[str | None, _table("Its column of times.")] = None
    session_gap: Annotated[str | None, _table("Cut at pauses, as in 30m.")] = None
    baskets: Annotated[bool | None, _table("Each row is a basket of items.", "--baskets")] = None
    lines: Annotated[
        bool | None, _table("With --continue: lines of text, whatever was read before.", "--lines")
    ] = None


@dataclass(frozen=True)
class Graph(Group):
    graph: Annotated[
        bool | None,
        _graph("Walk on edges; by default for skipgram, window 10.", "--graph"),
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


def refuse_unless(condition: object, options: Any, needed: str) -> None:
    for name in () if condition else options:
        flag = f"--{name} or --no-{name}" if name in _SWITCHES else flag_of(name)
        raise SettingsError(f"{flag} needs {needed}")


def _as_typed(options: dict[str, Any]) -> str:
    opposites = {"directed": "undirected", "weighted": "unweighted"}
    typed: dict[str, Any] = {}
    for name, value in options.items():
        if name in opposites and not value:
            typed[opposites[name]] = True
        else:
            typed[name] = f"{value:.12g}" if isinstance(value, float) else value
    return as_flags(typed)


def _is_table(paths: list[str], suffix: str | None) -> bool:
    """By its name, which may end as that of the model's last table did."""
    files = (file for path in paths for file in ([path] if path == STDIN else list_files(path)))
    return any(looks_like_table(file) or content_suffix(file) == suffix for file in files)


def _is_read_otherwise(typed: dict[str, Any], remembered: dict[str, Any]) -> bool:
    """Whether the options name another kind of corpus than the last, or other columns."""
    return any(
        str(typed[name]).casefold() != str(remembered.get(name)).casefold()
        for name in typed.keys() & _KINDS
    )


def _not_overridden(remembered: dict[str, Any], typed: dict[str, Any]) -> dict[str, Any]:
    """A new condition replaces only those on its own column."""
    gone = set(typed) - {"where"}
    if typed.get("weighted") is False:
        gone |= {"weight"}
    if "weight" in typed:
        gone |= {"weighted", "adjacency"}
    if typed.get("weighted"):
        gone |= {"adjacency"}
    if typed.get("adjacency"):
        gone |= {"weighted", "source", "target", "weight"}
    kept = {name: value for name, value in remembered.items() if name not in gone}
    renewed = {each.column.casefold() for each in conditions_of(typed.get("where"))}
    old = conditions_of(kept.pop("where", None))
    where = [str(each) for each in old if each.column.casefold() not in renewed]
    return kept | {"where": where} if where else kept


def with_remembered(
    typed: dict[str, Any], paths: list[str], model: "wordkin.Word2Vec", quiet: bool
) -> dict[str, Any]:
    """The `Table` and `Graph` options that are set, and for the rest those of the model's last
    corpus. Where it is not plain that they fit these files, the user is asked."""
    typed, remembered = dict(typed), dict(model.table_options or {})
    suffix = remembered.pop("suffix", None)
    if typed.pop("lines", None):
        if typed:
            raise SettingsError(f"--lines does not go with {_as_typed(typed)}")
        return typed
    if not remembered or _is_read_otherwise(typed, remembered):
        return typed

    is_graph, is_named = "graph" in remembered, bool(typed.keys() & _KINDS)
    if is_graph and "directed" not in remembered and not is_named:
        raise SettingsError(
            "the model is of a graph, but does not record how its edges were read. Add --graph, "
            "with the options of its first run, such as --directed, --weighted, --p and --q; or "
            f"--lines, if {paths[0]} holds walks."
        )
    if is_graph and "weighted" not in remembered:
        # Version 0.1 took a file's direction and weights only from flags.
        remembered = {"directed": False, "weighted": False} | remembered
    if not (is_graph or is_named or _is_table(paths, suffix)):
        if "column" in remembered and all(content_suffix(path) == ".txt" for path in paths):
            return typed  # more text, for a model of text
        raise SettingsError(
            f"the model last learned from a table, and the name of {name_of(paths[0])} does not "
            f"tell whether it is one. If it is, add {_as_typed(remembered)}. If each of its lines "
            "is a sequence, with spaces between the items, add --lines."
        )

    kept = _not_overridden(remembered, typed)
    if kept and not quiet:
        say(f"Reading the {'graph' if is_graph else 'table'} as before: {_as_typed(kept)}.")
    where = [*kept.get("where", ()), *typed.get("where", ())]
    return kept | typed | ({"where": where} if where else {})


def source_of(
    paths: list[str], encoding: str, table: dict[str, Any], graph: dict[str, Any], seed: int
) -> Source:
    """`table` and `graph` hold the options that are set. `table` may hold a graph's too."""
    of_graphs = {field.name for field in fields(Graph)}
    graph = {name: value for name, value in table.items() if name in of_graphs} | graph
    table = {name: value for name, value in table.items() if name not in of_graphs}
    refuse_unless(False, table.keys() & {"lines"}, "--continue")
    options, log = dict(table), [name for name in LOG_OPTIONS if name in table]
    kinds = [name for name in ("column", "baskets", "graph") if name in table | graph] + log[:1]
    if len(kinds) > 1:
        other = "the options of an event log" if kinds[1] in log else flag_of(kinds[1])
        raise SettingsError(f"{flag_of(kinds[0])} does not go with {other}")
    refuse_unless("graph" in graph, graph, "--graph")
    refuse_unless(
        kinds, table, "a table: add --column, --item and --group-by, --baskets or --graph"
    )
    refuse_unless("column" in table, table.keys() & {"lists"}, "--column")
    if "graph" in graph:
        options |= {name: value for name, value in graph.items() if name != "graph"}
        return wordkin.RandomWalks(paths, seed=seed, encoding=encoding, **options)
    if options.pop("baskets", None):
        refuse_unless(False, options.keys() & {"where"}, "columns, which --baskets has not")
        return wordkin.Baskets(paths, encoding=encoding, **options)
    if "column" in table:
        return wordkin.TableColumn(paths, encoding=encoding, **options)
    if log and not {"item", "group_by"} <= table.keys():
        raise SettingsError("an event log needs both --item and --group-by")
    return wordkin.EventLog(paths, encoding=encoding, **options) if log else TextFiles(paths)

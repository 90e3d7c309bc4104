"""NetworkX's graphs, and the files that it reads: GML, GraphML, GEXF and Pajek."""

import io
import re
from collections.abc import Mapping
from typing import Any

from wordkin.errors import CorpusError, import_extra
from wordkin.sources.graphs.graph import EdgeList, Reading
from wordkin.sources.tables.account import Account
from wordkin.sources.tables.copies import TextCopy
from wordkin.text.lines import name_of, open_source

XML_FORMATS = {".graphml": "GraphML", ".gexf": "GEXF"}
PAJEK_START = re.compile(r"\s*\*(vertices|network)\b", re.IGNORECASE)


def add_network(
    edges: EdgeList,
    graph: Any,
    reading: Reading,
    origin: str,
    names: Mapping[Any, str] | None = None,
) -> int:
    """Returns the number of edges. Parallel ones add up, as in NetworkX's own matrices."""
    source = target = None

    def where() -> str:
        return f"{origin}, the edge from {source!r:.40} to {target!r:.40}"

    has_parallels = graph.is_multigraph() and any(
        len(keys) > 1 for _, others in graph.adjacency() for keys in others.values()
    )
    absent = 1 if has_parallels and reading.columns[2] is None else None
    edges.declare(graph.is_directed(), origin)
    edges.add_nodes(graph if names is None else names.values())
    for source, target, weight in graph.edges(data=reading.columns[2] or "weight", default=absent):
        if names is not None:
            source, target = names[source], names[target]
        edges.add(source, target, weight, where)
    return graph.number_of_edges()


def add_xml_network(
    edges: EdgeList, path: str, suffix: str, reading: Reading, read: Account
) -> None:
    networkx, origin = import_extra("networkx", "graphs"), name_of(path)
    with open_source(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        graph = (networkx.read_gexf if suffix == ".gexf" else networkx.read_graphml)(content)
    except Exception as error:  # a damaged file gives errors of many kinds
        raise _unreadable(origin, XML_FORMATS[suffix], error) from error
    read.used += add_network(edges, graph, reading, origin, _names_of(graph))


def add_gml(edges: EdgeList, copy: TextCopy, reading: Reading, read: Account) -> None:
    networkx = import_extra("networkx", "graphs")
    text = copy.path.read_text("utf-8")
    if not re.search(r"\bmultigraph\s+[01]\b", text):  # or a repeated edge would be an error
        text = re.sub(r"(?m)^\s*graph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    try:
        graph = networkx.parse_gml(text, label=None)
    except Exception as error:
        raise _unreadable(copy.origin, "GML", error) from error
    read.used += add_network(edges, graph, reading, copy.origin, _names_of(graph))


def add_pajek(edges: EdgeList, copy: TextCopy, reading: Reading, read: Account) -> None:
    networkx = import_extra("networkx", "graphs")
    try:
        lines, labels = _plain_pajek(copy)
        graph = networkx.parse_pajek(lines)
    except Exception as error:
        raise _unreadable(copy.origin, "Pajek", error) from error
    networkx.set_node_attributes(graph, labels, "label")
    read.used += add_network(edges, graph, reading, copy.origin, _names_of(graph))


def _plain_pajek(copy: TextCopy) -> tuple[list[str], dict[str, str]]:
    """Its lines with the vertices by number and one section of edges, and the vertices' labels.

    NetworkX merges vertices of one label, and takes all that follows *Arcs for arcs.
    """
    count, section, labels = 0, "", {}
    pairs: dict[str, list[list[str]]] = {"arcs": [], "edges": []}
    for number, line in copy.numbered_lines():
        cells = line.split()
        if not cells or cells[0].startswith("%"):
            continue
        if cells[0].startswith("*"):
            section = cells[0][1:].lower()
            count = int(cells[1]) if section == "vertices" and not count else count
        elif section == "vertices":
            label = re.match(r'\s*\S+\s+(?:"([^"]*)"|(\S+))', line)
            labels[cells[0]] = (label[1] or label[2] or cells[0]) if label else cells[0]
        elif section in pairs and len(cells) > 1:
            pairs[section].append(cells[:3])
        elif section in ("arcslist", "edgeslist"):
            pairs[section.removesuffix("list")] += [[cells[0], other] for other in cells[1:]]
        else:
            raise ValueError(f"line {number} is no vertex, arc or edge")
    arcs, both_ways = pairs["arcs"], pairs["edges"]
    back = [[b, a, *weight] for a, b, *weight in both_ways if a != b] if arcs else []
    lines = [f"*vertices {count}", *(f"{n} {n}" for n in range(1, count + 1))]
    lines.append("*arcs" if arcs else "*edges")
    return lines + [" ".join(cells) for cells in arcs + both_ways + back], labels


def _names_of(graph: Any) -> dict[Any, str]:
    """The nodes' labels or names if each has its own, and otherwise their ids."""
    for attribute in "label", "name":
        names = {node: str(name) for node, name in graph.nodes(data=attribute) if name is not None}
        if len(set(names.values()) - {""}) == len(graph):
            return names
    return {node: str(node) for node in graph}


def _unreadable(origin: str, kind: str, error: Exception) -> CorpusError:
    return CorpusError(
        f"{origin}: not a readable {kind} file ({error!s:.200}). Write it again, or give it the "
        "suffix of what it really holds."
    )

"""Which of a header's names stand for an edge's two nodes and its weight."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_NUMBERED = r"(node|id|user)(_?id)?_?"
_SOURCE = re.compile(rf"(source|src|from|start|head)(_?node)?(_?id)?|{_NUMBERED}[1a]")
_TARGET = re.compile(rf"(target|dst|dest|to|end|tail)(_?node)?(_?id)?|{_NUMBERED}[2b]")
_WEIGHT = re.compile("weights?")


class Columns(NamedTuple):
    source: int = 0
    target: int = 1
    weight: int | None = 2  # None if several columns could hold it
    names_nodes: bool = False
    names_weight: bool = False


def _place_of(name: re.Pattern[str], names: Sequence[str]) -> int | None:
    spellings = (re.sub(r"[\s-]+", "_", each.casefold()) for each in names)
    return next((place for place, each in enumerate(spellings) if name.fullmatch(each)), None)


def columns_in(names: Sequence[str]) -> Columns:
    """Unless they are named, the first two hold the nodes. pandas' nameless index is no column."""
    first = int(len(names) > 2 and not names[0])
    source, target, weight = (_place_of(name, names) for name in (_SOURCE, _TARGET, _WEIGHT))
    found = Columns(first, first + 1)
    if source is not None and target is not None:
        found = Columns(source, target, names_nodes=True)
    if weight is not None:
        return found._replace(weight=weight, names_weight=True)
    others = [place for place in range(first, max(len(names), 3)) if place not in found[:2]]
    return found._replace(weight=others[0] if len(others) == 1 else None)

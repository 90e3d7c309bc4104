"""What `wordkin compare` prints."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from wordkin.cli.terminal import print_json, print_table, print_text
from wordkin.comparing.differences import Difference, Estimate
from wordkin.comparing.models import WordDistance
from wordkin.comparing.result import Comparison, WordChange
from wordkin.core.types import Key

ONE_SIDED_SHOWN = 5
CANNOT_TELL = (
    "Two models cannot tell change from noise: models of one and the same text differ too, and "
    "most of all on rare words. Give wordkin compare the two corpora to have the noise taken out."
)
NeighboursBySide = dict[str, list[tuple[Key, float]]]


def _moves(row: WordChange | WordDistance) -> str:
    parts = [
        f"{name}: {' '.join(map(str, words[:3]))}"
        for name, words in (("gained", row.gained), ("lost", row.lost))
        if words
    ]
    return "; ".join(parts)


def _interval(low: float, high: float) -> str:
    return f"{low:.2f} to {high:.2f}"


def _verdict(comparison: Comparison) -> str:
    count, total = comparison.count_significant(), len(comparison)
    if not count:
        return f"No word stands above the noise: none of {total:,} changed significantly."
    return f"{count:,} of {total:,} words changed significantly, with false discoveries held to 5%."


def print_changes(comparison: Comparison, topn: int) -> None:
    """Only significant words, since a list of the others would be read as findings too."""
    print_text(_verdict(comparison))
    if 2 * comparison.count_significant() > len(comparison):
        median = np.median(comparison.measured.change)
        print_text(f"The sides differ throughout: the median change is {median:.2f}.")
    rows = comparison.top(min(topn, comparison.count_significant()))
    if rows:
        cells = [
            [
                row.word,
                f"{row.change:.2f}",
                _interval(row.low, row.high),
                f"{row.first_count:,}",
                f"{row.second_count:,}",
            ]
            for row in rows
        ]
        header = ["word", "change", "95% interval", *comparison.names]
        print_table([header, *cells], indent="  ", notes=["neighbours", *map(_moves, rows)])
    for name, words in comparison.one_sided.items():
        if words:
            shown = ", ".join(
                f"{row.word} ({row.first_count:,} and {row.second_count:,} uses)"
                for row in words[:ONE_SIDED_SHOWN]
            )
            print_text(f"{len(words):,} word(s) have enough uses only in {name}, led by {shown}")
    if any(comparison.one_sided.values()):
        print_text(f"Enough is {comparison.words.need()}.")


def print_distances(rows: Sequence[WordDistance]) -> None:
    cells = [[row.word, f"{row.distance:.2f}"] for row in rows]
    print_table([["word", "distance"], *cells], "  ", notes=["neighbours", *map(_moves, rows)])


def print_word(row: WordChange | WordDistance, neighbours: NeighboursBySide, as_json: bool) -> None:
    if as_json:
        print_json(row._asdict() | {"neighbours": neighbours})
        return
    if isinstance(row, WordDistance):
        print_text(f"{row.word}: distance {row.distance:.2f}")
    else:
        verdict = "significant" if row.is_significant else "not above the noise"
        print_text(
            f"{row.word}: change {row.change:.2f} ({_interval(row.low, row.high)}), {verdict}; "
            f"{row.first_count:,} and {row.second_count:,} uses"
        )
    columns = [[f"{cosine:.2f} {word}" for word, cosine in near] for near in neighbours.values()]
    first, second = neighbours
    left, right = zip((first, second), *zip_longest(*columns, fillvalue=""), strict=True)
    print_table([[cell] for cell in left], indent="  ", notes=[f"  {cell}" for cell in right])


def _cell(value: Estimate | float) -> str:
    if isinstance(value, Estimate):
        return f"{value.value:+.2f} ({value.low:+.2f} to {value.high:+.2f})"
    return f"{value:+.2f}"


def _plain(value: Estimate | float) -> Any:
    return value._asdict() if isinstance(value, Estimate) else value


def print_scores(
    title: str,
    question: dict[str, Any],
    scores: dict[Key, Difference] | dict[Key, tuple[float, float, float]],
    names: Sequence[str],
    as_json: bool,
) -> None:
    """On an axis, or by WEAT: for each row, the two sides' scores and their difference."""
    if as_json:
        for name, values in scores.items():
            plain = dict(zip(Difference._fields, map(_plain, values), strict=True))
            print_json(question | ({"word": name} if "axis" in question else {}) | plain)
        return
    print_text(title)
    rows = [[name, *map(_cell, values)] for name, values in scores.items()]
    print_table([["", *names, "difference"], *rows], indent="  ")

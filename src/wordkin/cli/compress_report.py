"""What `wordkin compress` reports of any model: its size and its rows, before and after."""

from collections.abc import Iterable
from typing import Any

from wordkin.cli.terminal import print_table, print_text
from wordkin.core.sizes import spelt_size
from wordkin.vectors import FastTextKeyedVectors, KeyedVectors

Facts = dict[str, Any]


def row_counts(before: KeyedVectors, after: KeyedVectors) -> Facts:
    facts = {"rows_before": len(before), "rows": len(after)}
    if isinstance(before, FastTextKeyedVectors) and isinstance(after, FastTextKeyedVectors):
        facts["buckets_before"] = len(before.subwords.buckets)
        facts["buckets"] = len(after.subwords.buckets)
    return facts


def print_before_and_after(facts: Facts, noun: str, scores: Iterable[list[str]]) -> None:
    sizes = facts["bytes_before"], facts["bytes"]
    rows = [
        ["", "before", "after"],
        ["size", *("-" if size is None else spelt_size(size) for size in sizes)],
        [noun, f"{facts['rows_before']:,}", f"{facts['rows']:,}"],
    ]
    if "buckets" in facts:
        rows.append(["n-gram buckets", f"{facts['buckets_before']:,}", f"{facts['buckets']:,}"])
    print_text(facts["file"])
    print_table([*rows, *scores], indent="  ")

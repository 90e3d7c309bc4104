"""The steps of a comparison: read both sides, train the halves, and measure each word."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import Any, Unpack

import numpy as np

from wordkin.comparing.change import measure_changes
from wordkin.comparing.result import Comparison
from wordkin.comparing.settings import LOWEST_MIN_COUNT, ComparisonOptions, ComparisonSettings
from wordkin.comparing.texts import GroupedDocument, group_key, side_documents, table_documents
from wordkin.comparing.words import ComparedWords
from wordkin.core.settings import Settings
from wordkin.corpus.pipeline import TextPipeline
from wordkin.errors import SettingsError
from wordkin.sources.tables.options import TableOptions, TableSource


def _checked_names(names: Sequence[object], argument: str) -> list[str]:
    if isinstance(names, str) or len(names) != 2 or group_key(names[0]) == group_key(names[1]):
        raise SettingsError(f"{argument}= takes two different names, not {names!r:.80}")
    return [str(name) for name in names]


def names_of(first: Any, second: Any) -> list[str]:
    """The last parts of two paths, or else as much as tells the sides apart."""
    choices = [["first", "second"]]
    if isinstance(first, str | os.PathLike) and isinstance(second, str | os.PathLike):
        paths = [os.fspath(first), os.fspath(second)]
        choices = [[PurePath(path).name for path in paths], paths, *choices]
    return next(pair for pair in choices if all(pair) and len(set(map(group_key, pair))) == 2)


def both_sides(
    first: Any, second: Any, names: Sequence[str], encoding: str
) -> Iterator[GroupedDocument]:
    return itertools.chain(
        side_documents(first, names[0], encoding), side_documents(second, names[1], encoding)
    )


def compare_documents(
    documents: Iterable[GroupedDocument],
    groups: Sequence[object],
    settings: ComparisonSettings,
    before_training: Callable[[ComparedWords], None] = lambda _: None,
) -> Comparison:
    """With no `groups`, the documents must be in two."""
    from wordkin.comparing.halves import train_halves  # Numba takes a second to import
    from wordkin.comparing.sides import read_sides
    from wordkin.comparing.spread import effective_documents

    if groups:
        groups = _checked_names(groups, "groups")
    pipeline = TextPipeline.from_options(
        settings.tokenizer, settings.stopwords, settings.user_dict, settings.phrases
    )
    reading = Settings(min_count=LOWEST_MIN_COUNT, workers=settings.workers or -1)
    keys, sides = read_sides(documents, groups, pipeline, reading)
    words = ComparedWords.of(
        keys,
        counts=np.array([side.counts for side in sides]),
        min_count=settings.min_count,
        names=(sides[0].name, sides[1].name),
        tokenizer=pipeline.stored,
    )
    before_training(words)
    halves, trained = train_halves(keys, sides, words, settings)
    facts = {
        "documents": [len(side.document_sizes()) for side in sides],
        "deals": settings.deals,
        "seed": settings.seed,
        "min_count": settings.min_count,
        "vector_size": trained.vector_size,
        "window": trained.window,
        "epochs": trained.epochs,
    }
    spread_of = dict(zip(keys, effective_documents(sides), strict=True))
    spreads = np.array([spread_of[key] for key in words.keys[: words.shared]])
    changes = measure_changes(halves[..., : words.shared, :], spreads)
    return Comparison(words, halves, changes, facts)


def compare_corpora(
    first: Any,
    second: Any,
    *,
    names: Sequence[str] | None = None,
    **options: Unpack[ComparisonOptions],
) -> Comparison:
    """Which words two corpora use differently, with the noise of training taken out.

    >>> comparison = compare_corpora("speeches/1800s/", "speeches/1900s/")
    >>> comparison.changes[0]

    A side is a folder of files, a file of lines, a `TableColumn`, or any iterable of documents.
    docs/comparing.md has the `options`: `tokenizer`, `stopwords`, `user_dict`, `phrases`,
    `encoding`, `min_count`, `deals`, `vector_size`, `window`, `epochs`, `seed`, `workers` and
    `progress`.
    """
    settings = ComparisonSettings.of(options)
    chosen = names_of(first, second) if names is None else _checked_names(names, "names")
    return compare_documents(both_sides(first, second, chosen, settings.encoding), chosen, settings)


def compare_groups(
    table: Any,
    column: str | int | Sequence[str | int],
    by: str | int,
    groups: Sequence[object] = (),
    **options: Any,
) -> Comparison:
    """`compare_corpora` for the rows of one table, which the column `by` parts into sides.

    >>> compare_groups("speeches.csv", "text", by="party", groups=["Democratic", "Republican"])

    `groups` is needed if there are more than two. The `options` are those of `compare_corpora`,
    and those of a [TableColumn][wordkin.TableColumn].
    """
    reading = {name: options.pop(name) for name in options.keys() & TableOptions.__annotations__}
    settings = ComparisonSettings.of(options)
    documents = table_documents(TableSource(table, settings.encoding, **reading), column, by)
    return compare_documents(documents, list(groups), settings)

"""Names for keys that are ids. They are the attribute `title`, so they follow their rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wordkin.core.keys import as_id, is_missing
from wordkin.core.types import Key
from wordkin.errors import SettingsError, warn
from wordkin.vectors.store import VectorStore

TITLE = "title"


def titles_of(vectors: VectorStore) -> list[str] | None:
    """One for each row, and "" where it has none. None if there are no titles at all."""
    column = vectors.attributes().get(TITLE)
    if column is None or column.dtype != object:
        return None
    return [title if isinstance(title, str) else "" for title in column[: vectors.filled_rows()]]


def title_of(vectors: VectorStore, key: Key) -> str | None:
    row = vectors.find_row(key) if TITLE in vectors.expandos else None
    if row is None:
        return None
    vectors.follow_keys_at([row])
    column = vectors.expandos[TITLE]
    title = column[row] if len(column) == len(vectors) else None
    return title if title and isinstance(title, str) else None


def check_titles(titles: Mapping[str, str], keys: list[Key]) -> None:
    if not any(str(key) in titles for key in keys):
        raise SettingsError(
            f"none of the {len(titles):,} titles is for a key. Their ids look like "
            f"{[*titles][:3]!r:.100}, and the keys like {keys[:3]!r:.100}: choose another column "
            "with key=."
        )


def check_not_shifted(titles: Mapping[str, str], tags: list[Key]) -> None:
    """For documents. A table's ids mostly start at 1, and the numbers of its rows at 0."""
    if not tags or tags != list(range(len(tags))) or "0" in titles:
        return
    if titles.keys() - set(map(str, tags)):
        raise SettingsError(
            f"the documents are numbered from 0 to {len(tags) - 1:,}, and the titles have other "
            f"ids, such as {[*titles][:3]!r:.100}, so they would name the wrong documents. Train "
            "with tag= and the column of ids, or give the titles these numbers."
        )


def set_titles(vectors: VectorStore, titles: Mapping[Any, Any]) -> None:
    given = {str(as_id(key)): str(title) for key, title in titles.items() if not is_missing(title)}
    keys = vectors.keys_and_matrix()[0]
    if given or not titles_of(vectors):
        check_titles(given, keys)
    column = np.full(len(vectors), "", object)
    old = titles_of(vectors) or [""] * len(keys)
    column[: len(keys)] = [given.get(str(key), own) for key, own in zip(keys, old, strict=True)]
    vectors.expandos[TITLE] = column
    lacking = [key for key, title in zip(keys, column, strict=False) if not title]
    if lacking:
        warn(f"{len(lacking):,} of {len(keys):,} keys, such as {lacking[0]!r:.60}, have no title")

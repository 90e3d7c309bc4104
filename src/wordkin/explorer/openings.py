"""The openings of a model's documents, read from its corpus. They are never saved."""

from collections.abc import Iterable

from wordkin.core.keys import as_integer
from wordkin.errors import CorpusError, warn
from wordkin.sources.documents import TaggedDocument
from wordkin.vectors import KeyedVectors

OPENING_LENGTH, TITLE_LENGTH = 300, 70


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1].rstrip()}…"


def first_number(vectors: KeyedVectors) -> int | None:
    """The lowest tag, if the tags number the documents one after another."""
    numbers = [key if isinstance(key, int) else as_integer(key) for key in vectors.index_to_key]
    whole = [number for number in numbers if number is not None]
    if not whole or len(whole) < len(numbers) or max(whole) - min(whole) + 1 != len(whole):
        return None
    return min(whole)


def _opening(words: str | Iterable[object]) -> str:
    text = words if isinstance(words, str) else " ".join(map(str, words))
    return shortened(" ".join(text.split(maxsplit=OPENING_LENGTH)), OPENING_LENGTH)


def read_openings(
    documents: Iterable[TaggedDocument], vectors: KeyedVectors, *, are_numbered: bool
) -> dict[str, str]:
    """By each tag, as text. A tag of several documents gets the first one's."""
    openings: dict[str, str] = {}
    for words, tags in documents:
        for tag in map(str, tags):
            if not openings.get(tag):
                openings[tag] = _opening(words)
    lacking = [key for key in vectors.index_to_key if str(key) not in openings]
    if len(lacking) == len(vectors):
        raise CorpusError(
            f"no text has a tag of the model. The texts' tags look like {[*openings][:3]!r:.200}, "
            f"and the model's like {lacking[:3]!r:.200}. Name the files and the columns as in "
            "training, with column= and tag=."
        )
    if are_numbered and (lacking or len(openings) != len(vectors)):  # every number could be off
        raise CorpusError(
            f"the model has {len(vectors):,} documents, and the texts are {len(openings):,}, so "
            "their numbers would not match. Give all the files that it was trained on, in order. "
            "If they are tables, name their column with column=."
        )
    if lacking:
        warn(f"{len(lacking):,} of {len(vectors):,} tags, such as {lacking[0]!r:.60}, have no text")
    return openings

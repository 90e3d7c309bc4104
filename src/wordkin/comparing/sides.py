"""Both sides, read once and together, so that they share their tokens and their phrases."""

import itertools
import logging
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xxhash

from wordkin.comparing.texts import GroupedDocument, group_key
from wordkin.core.batches import peek
from wordkin.core.settings import Settings
from wordkin.core.types import Counts, Ids, Key
from wordkin.corpus.packed import ranges
from wordkin.corpus.pipeline import TextPipeline
from wordkin.corpus.reading import refuse_unsegmented
from wordkin.corpus.vocabulary import choose_words
from wordkin.errors import CorpusError, SettingsError
from wordkin.kernels.windows import BREAK
from wordkin.sources.source import Iterated

logger = logging.getLogger(__name__)

FEWEST_WORDS = 20_000
FEWEST_DOCUMENTS = 10
LARGEST_SHARE = 1 / 3  # of a side's words, in one document
# A long line is cut into passages, so that it can be shuffled among the rest.
PASSAGE_LENGTH = 500
_BLOCK_PASSAGES = 4096
_WATCHED_SENTENCES = 100


@dataclass(frozen=True)
class Passages:
    """Stretches of the encoded corpus."""

    ids: Ids  # of the whole corpus
    starts: Counts
    lengths: Counts

    def chosen(self, places: Any) -> "Passages":
        return Passages(self.ids, self.starts[places], self.lengths[places])

    def blocks(self) -> Iterator[Ids]:
        """Their words, with BREAK after each passage."""
        for first in range(0, len(self.starts), _BLOCK_PASSAGES):
            some = self.chosen(slice(first, first + _BLOCK_PASSAGES))
            sizes = some.lengths + 1
            block = self.ids[ranges(some.starts, sizes)]
            block[np.cumsum(sizes) - 1] = BREAK
            yield block

    def word_counts(self, words: int) -> Counts:
        counts = np.zeros(words, np.int64)
        for block in self.blocks():
            counts += np.bincount(block[block != BREAK], minlength=words)
        return counts


class Side(NamedTuple):
    name: str
    passages: Passages
    documents: Counts  # each passage's, numbered from 0
    counts: Counts  # of each word

    def document_sizes(self) -> Counts:
        return np.bincount(self.documents, self.passages.lengths).astype(np.int64)


class _Outline:
    """The documents and their groups, noted while their sentences are read."""

    def __init__(self, wanted: Sequence[object]) -> None:
        self._is_open = not wanted  # to any group
        self.names = [str(name) for name in wanted]
        self.left_out: dict[str, str] = {}  # the names of other groups, by their keys
        self.groups = array("q")  # of each document, as a place in `names`
        self.sizes = array("q")  # each document's sentences

    def sentences_of(self, documents: Iterable[GroupedDocument]) -> Iterator[Any]:
        place_of = {group_key(name): place for place, name in enumerate(self.names)}
        for name, of_group in itertools.groupby(documents, lambda document: document.group):
            key = group_key(name)
            if key not in place_of and not self._is_open:
                self.left_out.setdefault(key, name)
                continue
            if key not in place_of:
                place_of[key] = len(self.names)
                self.names.append(name)
            for document in of_group:
                self.groups.append(place_of[key])
                self.sizes.append(0)
                for sentence in document.sentences:
                    self.sizes[-1] += 1
                    yield sentence

    def check_two_groups(self) -> None:
        if not self.names:
            raise CorpusError("the table has no row with a text and a group")
        if len(self.names) != 2:
            raise SettingsError(
                f"a comparison takes two groups, and the table has {len(self.names):,}: "
                f"{self.names!r:.200}. Name two of them, as in groups={self.names[:2]!r}."
                if len(self.names) > 2
                else f"a comparison takes two groups, and the table has only {self.names!r:.80}"
            )
        for place, name in enumerate(self.names):
            if self.left_out and place not in self.groups:
                others = [self.names[at] for at in set(self.groups)] + list(self.left_out.values())
                raise SettingsError(f"no row is in the group {name!r}. There are {others!r:.200}.")
        if self.left_out:
            logger.info("left out the rows of %.200r", list(self.left_out.values()))


def _like_the_first(sentences: Iterable[Any], pipeline: TextPipeline, are_raw: bool) -> Any:
    """One side may be raw text and the other tokens. The reader takes only one kind."""
    for sentence in sentences:
        if isinstance(sentence, str) == are_raw:
            yield sentence
        elif are_raw and isinstance(sentence, Iterable):
            yield " ".join(map(str, sentence))
        else:
            yield pipeline.split(sentence)


def _merge_copies(ids: Ids, starts: Counts, stops: Counts) -> Counts:
    """A number for each document, which copies share: they must never be on both sides of a deal,
    where they would pass for agreement."""
    spans = zip(starts.tolist(), stops.tolist(), strict=True)
    hashes = (xxhash.xxh3_64_intdigest(ids[start:stop].data) for start, stop in spans)
    _, firsts, numbers = np.unique(
        np.fromiter(hashes, np.uint64, len(starts)), return_index=True, return_inverse=True
    )
    return firsts[numbers]


def _cut(ids: Ids, starts: Counts, lengths: Counts) -> tuple[Passages, Counts]:
    """The sentences as passages, and the sentence of each. An empty one gives none."""
    pieces = -(-lengths // PASSAGE_LENGTH)
    sentences = np.repeat(np.arange(len(starts)), pieces)
    offsets = PASSAGE_LENGTH * ranges(np.zeros_like(pieces), pieces)
    passage_lengths = np.minimum(lengths[sentences] - offsets, PASSAGE_LENGTH)
    return Passages(ids, starts[sentences] + offsets, passage_lengths), sentences


def _side(name: str, ids: Ids, starts: Counts, ends: Counts, documents: Counts, words: int) -> Side:
    """From its sentences, each with its document."""
    has_words = ends > starts
    starts, ends, documents = starts[has_words], ends[has_words], documents[has_words]
    _, firsts, sizes = np.unique(documents, return_index=True, return_counts=True)
    originals = _merge_copies(ids, starts[firsts], ends[firsts + sizes - 1])
    numbers = np.unique(originals, return_inverse=True)[1].repeat(sizes)
    passages, sentences = _cut(ids, starts, ends - starts)
    return Side(name, passages, numbers[sentences], passages.word_counts(words))


def check_enough(side: Side, min_count: int) -> None:
    sizes = side.document_sizes()
    if sizes.sum() < FEWEST_WORDS:
        raise CorpusError(
            f"{side.name!r} has too little text: {sizes.sum():,} words, leaving out those seen "
            f"under {min_count} times. Each side needs {FEWEST_WORDS:,}."
        )
    unit = "A document is a file of a folder, a row of a table, or a line of a single file."
    if len(sizes) < FEWEST_DOCUMENTS:
        raise CorpusError(
            f"{side.name!r} has too few documents: {len(sizes)} different one(s), and each side "
            f"needs {FEWEST_DOCUMENTS}. {unit} Cut long ones into chapters."
        )
    if sizes.max() > LARGEST_SHARE * sizes.sum():
        raise CorpusError(
            f"one document, with any copies, holds {sizes.max() / sizes.sum():.0%} of the words of "
            f"{side.name!r}, and none may hold over {LARGEST_SHARE:.0%}. {unit} Cut it into "
            "chapters, or add others."
        )


def read_sides(
    documents: Iterable[GroupedDocument],
    groups: Sequence[object],
    pipeline: TextPipeline,
    settings: Settings,
) -> tuple[list[Key], list[Side]]:
    """The words that the ids stand for, and the sides. With no `groups`, there must be two."""
    outline = _Outline(groups)
    head, sentences = peek(outline.sentences_of(documents), _WATCHED_SENTENCES)
    are_raw = not head or isinstance(head[0], str)
    if are_raw and getattr(pipeline.tokenizer, "name", None) == "words":
        refuse_unsegmented("\n".join(each for each in head if isinstance(each, str)))
    source = Iterated(_like_the_first(sentences, pipeline, are_raw))
    counted = pipeline.read(source, settings, takes_tokens=not are_raw)
    outline.check_two_groups()

    words = choose_words(counted.entries, settings, stopwords=pipeline.stopwords).words
    corpus = counted.into_rows(
        {word: row for row, word in enumerate(words)}, int(settings.min_count)
    )
    ends = corpus.sentence_ends()[: sum(outline.sizes)]
    starts = np.append(0, ends + 1)[:-1]
    numbers = np.repeat(np.arange(len(outline.sizes)), outline.sizes)
    groups_of_sentences = np.repeat(outline.groups, outline.sizes)
    sides = []
    for place, name in enumerate(outline.names):
        own = groups_of_sentences == place
        sides.append(_side(name, corpus.ids, starts[own], ends[own], numbers[own], len(words)))
        check_enough(sides[-1], int(settings.min_count))
    return words, sides

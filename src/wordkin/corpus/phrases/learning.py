"""Phrases: counts that can grow, from which phrases are scored when they are asked for."""

import math
import numbers
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

from wordkin.core.types import PathLike
from wordkin.corpus.phrases.archive import COUNTS, fits, pack_model, unpack_model
from wordkin.corpus.phrases.frozen import FrozenPhrases
from wordkin.corpus.phrases.joining import Candidate, PhraseModel
from wordkin.corpus.phrases.packed import PackedCounts
from wordkin.corpus.phrases.scoring import Scorer, checked_scorer, lowest_useful_count
from wordkin.corpus.phrases.sources import batches_of, check_strings, checked_iterable, text_of
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.formats.native import Archive

if TYPE_CHECKING:
    from wordkin.corpus.phrases.counting import PhraseCounts
    from wordkin.corpus.phrases.matching import Matcher

NO_WORDS = (
    "the corpus has no words to learn phrases from. If it is a generator, it may be used up: "
    "pass a list, or an object such as LineSentence."
)
# In a pickle, the fields of PackedCounts, in their order.
_PACKED = ("phrases.starts", "phrases.cells", "phrases.packed_counts", "phrases.is_word")
_LOST_SCORER = "a custom scoring function is not stored in the file: assign it to `scoring` again"


def _checked_connectors(words: Any) -> frozenset[str]:
    if not isinstance(words, str) and isinstance(words, Iterable):
        words = list(words)
        if all(isinstance(word, str) for word in words):
            return frozenset(words)
    raise SettingsError(
        "connector_words must be a collection of strings, such as ENGLISH_CONNECTOR_WORDS, "
        f"not {words!r:.60}"
    )


class Phrases(PhraseModel):
    """Learns which words belong together.

    >>> phrases = Phrases(LineSentence("corpus.txt"), connector_words=ENGLISH_CONNECTOR_WORDS)
    >>> phrases["the bank of england said".split()]
    ['the', 'bank_of_england', 'said']

    Two words, with only `connector_words` between them, are a phrase if their score is above
    `threshold`. Beyond `max_vocab_size` words and pairs, the rarest are forgotten.
    `progress_per` has no effect.
    """

    progress_per = 10000
    _counts: PackedCounts | dict[str, int]
    # The cache of `_useful_counts`: the lowest count of a pair that it holds, and the counts.
    _shortlist: tuple[float, dict[str, int]] | None

    def __init__(
        self,
        sentences: Iterable[Iterable[str]] | None = None,
        min_count: float = 5,
        threshold: float = 10.0,
        max_vocab_size: int | None = 40000000,
        delimiter: str = "_",
        progress_per: int = 10000,
        scoring: str | Scorer = "default",
        connector_words: Iterable[str] = frozenset(),
    ) -> None:
        self.min_count = min_count
        self.threshold = threshold
        self.max_vocab_size = max_vocab_size
        for name, value in ("min_count", min_count), ("max_vocab_size", self.max_size):
            if not isinstance(value, numbers.Real) or not float(value) > 0:
                raise SettingsError(f"{name} must be a number above 0, not {value!r}")
        if not isinstance(delimiter, str):
            raise SettingsError(f"delimiter must be a string, not {delimiter!r}")
        self.delimiter = delimiter
        self.progress_per = progress_per
        self.scoring = checked_scorer(scoring, threshold)
        self.connector_words = _checked_connectors(connector_words)
        self.corpus_word_count = 0
        self.min_reduce = 1  # the count that the next pruning demands
        self.vocab = {}
        if sentences is not None:
            self.add_counts(self._count(sentences))

    @property
    def max_size(self) -> float:
        """`max_vocab_size` as a number."""
        return math.inf if self.max_vocab_size is None else self.max_vocab_size

    @property
    def vocab(self) -> dict[str, int]:
        """The count of each word and of each joined pair. Built on first use; edits hold."""
        if isinstance(self._counts, PackedCounts):
            self._counts = self._counts.to_dict()
            self._shortlist = None
        return self._counts

    @vocab.setter
    def vocab(self, counts: dict[str, int]) -> None:
        self._counts = counts
        self._shortlist = None

    def __repr__(self) -> str:
        return self._describe(f"{len(self._counts)} vocab")

    def count_blocks(self, blocks: Iterable[Any], to_tokens: Callable[..., Any]) -> "PhraseCounts":
        """`counting.count_blocks` with these settings. Nothing is learned until `add_counts`."""
        from wordkin.corpus.phrases.counting import count_blocks  # imports Numba

        return count_blocks(
            blocks,
            to_tokens,
            delimiter=self.delimiter,
            connector_words=self.connector_words,
            max_size=self.max_size,
        )

    def _count(self, sentences: Iterable[Iterable[str]]) -> "PhraseCounts":
        from wordkin.corpus.phrases.tokens import Tokens  # imports Numba

        text = text_of(checked_iterable(sentences, "the corpus"))
        if text is not None:
            return self.count_blocks(text, Tokens.of_text)
        return self.count_blocks(batches_of(sentences), Tokens.of_batch)

    def add_vocab(self, sentences: Iterable[Iterable[str]]) -> None:
        """Count more sentences."""
        counted = self._count(sentences)
        if counted.words:
            self.add_counts(counted)
        else:
            warn(NO_WORDS)

    def add_counts(self, counted: "PhraseCounts") -> None:
        """Add what `count_blocks` returned to the counts so far."""
        if not counted.words:
            raise CorpusError(NO_WORDS)
        self.corpus_word_count += counted.words
        if not self._counts:
            self._counts = counted.counts
            self._shortlist = None
            return
        vocab = self.vocab
        for key, count in counted.counts.to_dict().items():
            vocab[key] = vocab.get(key, 0) + count
        self.min_reduce = max(self.min_reduce, counted.min_reduce)
        if len(vocab) > self.max_size:
            self.vocab = {key: count for key, count in vocab.items() if count >= self.min_reduce}
            self.min_reduce += 1

    def _scorer(self) -> Scorer:
        if self.scoring is None:
            raise SettingsError(f"these phrases cannot be scored, because {_LOST_SCORER}")
        return self.scoring

    def _useful_counts(self) -> dict[str, int]:
        """`vocab`, or the small part of it that matters: the words, and the frequent pairs."""
        packed = self._counts
        if not isinstance(packed, PackedCounts):
            return packed
        lowest = lowest_useful_count(self._scorer(), self.min_count, self.threshold)
        if lowest <= 1:
            return self.vocab
        if self._shortlist is None or self._shortlist[0] > lowest:
            useful = packed.select(packed.is_word | (packed.counts >= lowest))
            self._shortlist = lowest, useful.to_dict()
        return self._shortlist[1]

    def _passing(
        self, counts: dict[str, int], candidates: Iterable[tuple[str, Sequence[str]]]
    ) -> Iterator[tuple[str, float]]:
        """Of counted phrases, each with its parts, those that score above the threshold."""
        scorer = self._scorer()
        size = len(self._counts)
        for phrase, parts in candidates:
            first_count = counts.get(parts[0], 0)
            last_count = counts.get(parts[-1], 0)
            together = counts[phrase]
            if first_count > 0 and last_count > 0 and together > 0:
                score = scorer(
                    worda_count=first_count,
                    wordb_count=last_count,
                    bigram_count=together,
                    len_vocab=size,
                    min_count=self.min_count,
                    corpus_word_count=self.corpus_word_count,
                )
                if score > self.threshold:
                    yield phrase, score

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        counts = self._useful_counts()
        phrase = self.delimiter.join([word_a, *in_between, word_b])
        if phrase not in counts:
            return None, None
        for word in word_a, word_b:
            if word not in counts and self.delimiter in word:  # it may be counted as a rare pair
                counts = self.vocab
        passing = self._passing(counts, candidates=[(phrase, (word_a, word_b))])
        return next(passing, (None, None))

    def export_phrases(self) -> dict[str, float]:
        """Every phrase above the threshold, scored by the first and the last of its parts."""
        delimiter = self.delimiter
        counts = self._useful_counts()
        if not delimiter:
            raise SettingsError(
                "phrases cannot be told from words with an empty delimiter: set one"
            )
        lowest = lowest_useful_count(self._scorer(), self.min_count, self.threshold)
        frequent = (key for key, count in counts.items() if count >= lowest and delimiter in key)
        candidates = ((key, key.split(delimiter)) for key in frequent)
        return dict(self._passing(counts, candidates))

    def freeze(self) -> FrozenPhrases:
        """The phrases alone: small and fast, but unable to learn more."""
        return FrozenPhrases(self)

    def matcher(self) -> "Matcher | None":
        # Freezing splits each phrase at the delimiter, which has to give its words back.
        if len(self.delimiter) != 1 or self.delimiter in "".join(self.connector_words):
            return None
        return self.freeze().matcher()

    def _can_match(self, text: list[str]) -> bool:
        # A token that holds the delimiter is scored whole here, but by its parts once frozen.
        return self.delimiter not in check_strings(text)

    def to_archive(self) -> Archive:
        counts = self._counts
        table = counts.to_dict() if isinstance(counts, PackedCounts) else counts
        return pack_model(self, COUNTS, table)

    def pickled_parts(self) -> tuple[Archive, Collection[str]] | None:
        """Packed counts stay so, which keeps a pickle quick, and its copy as small."""
        counts = self._counts
        table = {} if isinstance(counts, PackedCounts) else counts
        if not fits(self, COUNTS, table):
            return None
        archive = pack_model(self, COUNTS, table)
        if isinstance(counts, PackedCounts):
            archive.tensors.update(zip(_PACKED, vars(counts).values(), strict=True))
        return archive, self.archived_attributes()

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        phrases = cls.__new__(cls)
        phrases.vocab = unpack_model(archive, COUNTS, phrases)
        if _PACKED[0] in archive.tensors:
            starts, cells, counts, is_word = (archive.tensors[name] for name in _PACKED)
            phrases._counts = PackedCounts(starts, cells, counts, is_word)
        return phrases

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        """Read what `save` wrote. `mmap` has no effect."""
        phrases = super().load(fname)
        if phrases.scoring is None:
            warn(_LOST_SCORER)
        return phrases

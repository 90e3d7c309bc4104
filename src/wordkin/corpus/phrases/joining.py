"""What learned and frozen phrases share: joining the phrases of a sentence or a corpus."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

from wordkin.core.batches import SentenceBatch, map_ahead, peek
from wordkin.core.types import PathLike
from wordkin.corpus.phrases import sources
from wordkin.corpus.phrases.scoring import SCORERS, Scorer
from wordkin.errors import CorpusError
from wordkin.formats import native
from wordkin.formats.storable import Storable, naming
from wordkin.sources.sentences import LineSentence, Text8Corpus

if TYPE_CHECKING:
    from wordkin.corpus.phrases.matching import Matcher

Candidate = tuple[str, float] | tuple[None, None]


class PhraseModel(Storable, ABC):
    min_count: float
    threshold: float
    delimiter: str
    scoring: Scorer | None  # None: a custom function, which files do not hold
    connector_words: frozenset[str]

    @abstractmethod
    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """The joined phrase and its score if that is above the threshold, or else (None, None)."""

    @abstractmethod
    def matcher(self) -> "Matcher | None":
        """The compiled way to join, if there is one that gives what `analyze_sentence` gives."""

    def _can_match(self, text: list[str]) -> bool:
        """Whether the matcher is right for these pieces of text."""
        return True

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Each token of the joined sentence, with its score if it is a phrase and None if not."""
        tokens = list(sources.checked_iterable(sentence, "the sentence"))
        sources.check_strings(tokens)
        done = 0  # the tokens before this position have been given out
        first = -1  # the position of the word before, which may start a phrase
        for last, word in enumerate(tokens):
            if word in self.connector_words:
                continue
            if first >= done:
                phrase, score = self.score_candidate(tokens[first], word, tokens[first + 1 : last])
                if phrase is not None:
                    yield from zip(tokens[done:first], itertools.repeat(None))
                    yield phrase, score
                    done = last + 1
            first = last
        yield from zip(tokens[done:], itertools.repeat(None))

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        """The phrases that occur in these sentences, with their scores."""
        sources.checked_iterable(sentences, "the corpus")
        analyzed = itertools.chain.from_iterable(map(self.analyze_sentence, sentences))
        return {phrase: score for phrase, score in analyzed if score is not None}

    def _join(self, sentence: Iterable[str]) -> list[str]:
        return [token for token, _ in self.analyze_sentence(sentence)]

    def __getitem__(self, sentence: Iterable[Any]) -> Any:
        """A sentence with its phrases joined, or a corpus that joins them as it is read."""
        sources.checked_iterable(sentence, "what was to be joined")
        if isinstance(sentence, LineSentence | Text8Corpus | JoinedCorpus):
            return JoinedCorpus(self, sentence)
        head, items = peek(sentence)
        is_corpus = head and isinstance(head[0], Iterable) and not isinstance(head[0], str | bytes)
        if not is_corpus:
            return self._join(items)
        if isinstance(sentence, Sequence):
            return JoinedCorpus(self, sentence)
        return JoinedCorpus(self, sentence, started=items)

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Self:
        """Read what `save` wrote. `mmap` has no effect."""
        archive = native.read_archive(fname)
        with naming(fname):
            return cls.from_archive(archive)

    def archived_attributes(self) -> set[str]:
        """A pickle holds a custom scoring function beside the archive."""
        names = {"connector_words", "phrasegrams", "_counts", "_shortlist"}
        names |= {"min_count", "threshold", "delimiter"}
        if self.scoring in SCORERS.values():
            names.add("scoring")
        return names

    def _describe(self, size: str) -> str:
        lost = "" if self.scoring else ", custom scoring function not stored"
        settings = f"min_count={self.min_count}, threshold={self.threshold}"
        return f"{type(self).__name__}<{size}, {settings}{lost}>"


def _sentences_in(text: str) -> Iterator[list[str]]:
    """The tokens of each line that has any."""
    return filter(None, map(str.split, text.split("\n")))


class JoinedCorpus:
    """`corpus` with its phrases joined. It can be read again, measured and indexed if that can."""

    def __init__(
        self, model: PhraseModel, corpus: Any, started: Iterator[Any] | None = None
    ) -> None:
        self.obj = model  # gensim's name for it
        self.corpus = corpus
        # Telling a corpus from a sentence took its first item, which a new pass might not bring.
        self._started = started
        self._has_sentences = started is not None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_started": None}

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return len(self.corpus)

    def __getitem__(self, index: Any) -> Any:
        return self.obj[self.corpus[index]]

    def __iter__(self) -> Iterator[list[str]]:
        started, self._started = self._started, None
        sentences = self._joined(started or self.corpus)
        first = next(sentences, None)
        if first is not None:
            yield first
            yield from sentences
        elif self._has_sentences:
            raise CorpusError(
                "this corpus can be read only once, and has been. To read it again, join the "
                "phrases of a list, or of an object such as LineSentence."
            )

    def _joined(self, sentences: Iterable[Any]) -> Iterator[list[str]]:
        model = self.obj
        # A live stream must not wait for a block to fill, and a subclass may have its own rules.
        is_users_subclass = type(model).__module__.split(".")[0] != "wordkin"
        if isinstance(self.corpus, Iterator) or is_users_subclass:
            return map(model._join, sentences)
        # Joined text is split at whitespace again, which the delimiter has to survive.
        if model.delimiter.split() == [model.delimiter]:
            text = sources.text_of(sentences)
            if text is not None:
                return itertools.chain.from_iterable(self._join_text(text))
        return itertools.chain.from_iterable(self._join_batches(sources.batches_of(sentences)))

    def _join_text(self, text: Iterable[str]) -> Iterator[Iterable[list[str]]]:
        model = self.obj
        matcher = model.matcher()

        def join(block: str) -> Iterable[list[str]]:
            if matcher and model._can_match([block]):
                return _sentences_in(matcher.join_text(block).decode("utf-8", "surrogatepass"))
            return map(model._join, _sentences_in(block))

        return map_ahead(join, text)

    def _join_batches(self, batches: Iterable[SentenceBatch]) -> Iterator[Iterable[list[str]]]:
        model = self.obj
        matcher = None
        for number, batch in enumerate(batches):
            # A short corpus is done sooner than the compiled code is loaded.
            if number == 0 and len(batch.words) >= sources.BATCH:
                matcher = model.matcher()
            if matcher and model._can_match(batch.words):
                yield matcher.join_batch(batch).sentences()
            else:
                yield map(model._join, batch.sentences())

"""The treatment of text: decoding, tokens, stop words and phrases, for training and afterwards."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from wordkin.core.settings import Settings
from wordkin.core.types import Key, PathLike
from wordkin.corpus.phrases import FrozenPhrases, Phrases, join_in_corpus
from wordkin.corpus.summary import warn_of_idle_lists
from wordkin.errors import CorpusError, SettingsError, warn
from wordkin.formats.native import Archive
from wordkin.sources.numbered import Numbered
from wordkin.sources.source import Source
from wordkin.text.tokenizers import Splitter, Tokenizer

if TYPE_CHECKING:
    from wordkin.corpus.encoded import CountedCorpus
    from wordkin.corpus.reading import Reader

_FUNCTION = "function"  # a tokenizer's name in a file that could not hold it


@dataclass
class TextPipeline:
    tokenizer: Splitter | None = None  # None: files are split at whitespace
    stored: Tokenizer | None = None  # what a file can hold of it, with the stop words
    phrases: FrozenPhrases | None = None
    learns_phrases: bool = False  # from the first corpus
    encoding: str = "utf-8"
    lost_tokenizer: bool = False  # it was a function, which a file cannot hold

    @classmethod
    def from_options(
        cls,
        tokenizer: str | Splitter | None,
        stopwords: Collection[str] | PathLike = (),
        user_dict: Collection[Any] | PathLike = (),
        phrases: bool | Phrases | FrozenPhrases | None = False,
    ) -> Self:
        stored = _stored_tokenizer(tokenizer, stopwords, user_dict)
        pipeline = cls(stored if isinstance(tokenizer, str | Tokenizer) else tokenizer)
        pipeline.learns_phrases = phrases is True
        if stored != Tokenizer() or phrases not in (False, None):
            pipeline.stored = stored
        if not isinstance(phrases, bool | None):
            is_frozen = isinstance(phrases, FrozenPhrases)
            pipeline.phrases = phrases if is_frozen else FrozenPhrases(phrases)  # type: ignore[assignment]
        return pipeline

    @property
    def stopwords(self) -> frozenset[str]:
        return frozenset() if self.stored is None else self.stored.stopwords

    @property
    def joins_phrases(self) -> bool:
        return self.phrases is not None or self.learns_phrases

    def _check_tokenizer(self) -> None:
        if self.lost_tokenizer and self.tokenizer is None:
            raise SettingsError(
                "this model was trained with a tokenizer function, which its file could not hold: "
                "set model.tokenizer to it, or pass lists of tokens"
            )

    def split(self, text: Any) -> Any:
        """Raw text as tokens. Anything else stays as it is."""
        if not isinstance(text, str):
            return text
        self._check_tokenizer()
        return (self.tokenizer or str.split)(text)

    def tokens(self, text: str | Sequence[Key]) -> list[Any]:
        """One text as training would have seen it."""
        if isinstance(text, bytes) or not isinstance(text, Iterable):
            raise CorpusError(f"cannot embed {text!r:.60}: a text is a string or a list of tokens")
        tokens, stopwords = self.split(text), self.stopwords
        kept = [token for token in tokens if token not in stopwords] if stopwords else list(tokens)
        return kept if self.phrases is None else list(self.phrases[kept])

    def reader(self, source: Source, settings: Settings) -> "Reader":
        from wordkin.corpus.reading import Reader  # Numba takes a second to import

        if source.holds_text:
            self._check_tokenizer()
        are_items = source.holds_ids or isinstance(source, Numbered)
        if self.joins_phrases and (are_items or settings.window == "all"):
            raise SettingsError(
                "phrases would merge the items of an event log, basket or graph: drop them"
            )
        return Reader(self.tokenizer, self.encoding, settings.workers, settings.max_vocab_size)

    def read(self, source: Source, settings: Settings, takes_tokens: bool) -> "CountedCorpus":
        corpus = replace(self.reader(source, settings), takes_tokens=takes_tokens).read(source)
        if corpus.words and not takes_tokens:
            warn_of_idle_lists(self.stored, corpus.entries)
        if self.joins_phrases and corpus.words:
            count = corpus.sentences
            self.phrases, corpus = join_in_corpus(corpus, self.phrases, self.stopwords)
            corpus.sentences = count
        return corpus

    def to_archive(self) -> Archive:
        archive = Archive({}) if self.phrases is None else self.phrases.to_archive()
        name = _FUNCTION if self.tokenizer or self.lost_tokenizer else None
        if isinstance(self.tokenizer, Tokenizer):
            name, archive.metadata["tokenizer"] = self.tokenizer.name, self.tokenizer.to_json()
        archive.metadata["text"] = {"tokenizer": name, "learns_phrases": self.learns_phrases}
        return archive

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        metadata, about = archive.metadata, archive.metadata["text"]
        stored = Tokenizer.from_json(metadata["tokenizer"]) if "tokenizer" in metadata else None
        return cls(
            None if about["tokenizer"] in (None, _FUNCTION) else stored,
            stored,
            FrozenPhrases.from_archive(archive) if "phrases" in metadata else None,
            about["learns_phrases"],
            lost_tokenizer=about["tokenizer"] == _FUNCTION,
        )


def _stored_tokenizer(
    given: str | Splitter | None,
    stopwords: Collection[str] | PathLike,
    user_dict: Collection[Any] | PathLike,
) -> Tokenizer:
    if not (given is None or isinstance(given, str) or callable(given)):
        raise SettingsError(f"tokenizer must be a name or a function, not {given!r}")
    base = given if isinstance(given, Tokenizer) else Tokenizer()
    added = Tokenizer(given if isinstance(given, str) else base.name, stopwords, user_dict)  # type: ignore[arg-type]
    stored = Tokenizer(
        added.name, base.stopwords | added.stopwords, base.user_dict + added.user_dict, base.rules
    )
    if stored.name in ("words", "symbols"):
        pieces = {word: stored.separate(word).split() for word in sorted(stored.stopwords)}
        if unmatched := [word for word, parts in pieces.items() if parts not in ([], [word])]:
            warn(
                f"these stop words are not single tokens, so they drop nothing: {unmatched!r:.200}"
            )
    return stored

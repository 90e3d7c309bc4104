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
        pipeline = cls(
            tokenizer=stored if isinstance(tokenizer, str | Tokenizer) else tokenizer,
            learns_phrases=phrases is True,
        )
        if isinstance(phrases, FrozenPhrases):
            pipeline.phrases = phrases
        elif not isinstance(phrases, bool | None):
            pipeline.phrases = FrozenPhrases(phrases)
        if stored != Tokenizer() or pipeline.joins_phrases:
            pipeline.stored = stored
        return pipeline

    @property
    def stopwords(self) -> frozenset[str]:
        return frozenset() if self.stored is None else self.stored.stopwords

    @property
    def joins_phrases(self) -> bool:
        return self.phrases is not None or self.learns_phrases

    @property
    def needs_function(self) -> bool:
        """Whether the tokenizer is a function, or was one."""
        if isinstance(self.tokenizer, Tokenizer):
            return False
        return self.tokenizer is not None or self.lost_tokenizer

    def _check_tokenizer(self) -> None:
        if self.lost_tokenizer and self.tokenizer is None:
            raise SettingsError(
                "this model was trained with a tokenizer function, which its file could not hold: "
                "set model.tokenizer to it, give it to wv.embed as its tokenizer, or pass lists "
                "of tokens"
            )

    def split(self, text: Any) -> Any:
        """Raw text as tokens. Anything else stays as it is."""
        if not isinstance(text, str):
            return text
        self._check_tokenizer()
        return self.tokenizer(text) if self.tokenizer else text.split()

    def tokens(self, text: str | Sequence[Key]) -> list[Any]:
        """One text as training would have seen it."""
        if isinstance(text, bytes) or not isinstance(text, Iterable):
            raise CorpusError(f"cannot embed {text!r:.60}: a text is a string or a list of tokens")
        tokens = self.split(text)
        stopwords = self.stopwords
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
        return Reader(
            tokenizer=self.tokenizer,
            encoding=self.encoding,
            workers=settings.workers,
            max_tokens=settings.max_vocab_size,
        )

    def read(self, source: Source, settings: Settings, takes_tokens: bool) -> "CountedCorpus":
        """With `takes_tokens`, a sentence that is a list is taken as tokenized already."""
        reader = replace(self.reader(source, settings), takes_tokens=takes_tokens)
        corpus = reader.read(source)
        if corpus.words and not takes_tokens:
            warn_of_idle_lists(self.stored, corpus.entries)
        if self.joins_phrases and corpus.words:
            sentences = corpus.sentences
            self.phrases, corpus = join_in_corpus(corpus, self.phrases, self.stopwords)
            corpus.sentences = sentences
        return corpus

    def to_archive(self) -> Archive:
        archive = Archive({}) if self.phrases is None else self.phrases.to_archive()
        name = None
        if isinstance(self.tokenizer, Tokenizer):
            name = self.tokenizer.name
            archive.metadata["tokenizer"] = self.tokenizer.to_json()
        elif self.needs_function:
            name = _FUNCTION
        archive.metadata["text"] = {"tokenizer": name, "learns_phrases": self.learns_phrases}
        return archive

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        metadata = archive.metadata
        name = metadata["text"]["tokenizer"]
        stored = Tokenizer.from_json(metadata["tokenizer"]) if "tokenizer" in metadata else None
        return cls(
            tokenizer=None if name in (None, _FUNCTION) else stored,
            stored=stored,
            phrases=FrozenPhrases.from_archive(archive) if "phrases" in metadata else None,
            learns_phrases=metadata["text"]["learns_phrases"],
            lost_tokenizer=name == _FUNCTION,
        )


def _stored_tokenizer(
    given: str | Splitter | None,
    stopwords: Collection[str] | PathLike,
    user_dict: Collection[Any] | PathLike,
) -> Tokenizer:
    """All of these options that a file can hold: everything but a tokenizer function."""
    if isinstance(given, Tokenizer):
        base = given
    elif isinstance(given, str):
        base = Tokenizer(given)
    elif given is None or callable(given):
        base = Tokenizer()
    else:
        raise SettingsError(f"tokenizer must be a name or a function, not {given!r}")
    stored = base.with_lists(stopwords, user_dict)
    if stored.name in ("words", "symbols"):
        _warn_of_split_stopwords(stored)
    return stored


def _warn_of_split_stopwords(tokenizer: Tokenizer) -> None:
    unmatched = []
    for word in sorted(tokenizer.stopwords):
        tokens = tokenizer.separate(word).split()
        if tokens and tokens != [word]:
            unmatched.append(word)
    if unmatched:
        warn(f"these stop words are not single tokens, so they drop nothing: {unmatched!r:.200}")

"""FrozenPhrases: phrases and their scores, without the counts that they came from."""

import math
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, Self

from wordkin.corpus.phrases.archive import SCORES, fits, pack_model, unpack_model
from wordkin.corpus.phrases.joining import Candidate, PhraseModel
from wordkin.errors import SettingsError
from wordkin.formats.native import Archive

if TYPE_CHECKING:
    from wordkin.corpus.phrases.matching import Matcher


class FrozenPhrases(PhraseModel):
    """The phrases of a `Phrases`. Edit the dict `phrasegrams` to add or remove some.

    >>> frozen = Phrases(sentences).freeze()
    >>> frozen.phrasegrams["hong_kong"] = float("inf")
    >>> frozen[["in", "hong", "kong"]]
    ['in', 'hong_kong']
    """

    def __init__(self, phrases_model: Any) -> None:
        if not hasattr(phrases_model, "export_phrases"):
            given = type(phrases_model).__name__
            raise SettingsError(f"FrozenPhrases takes a Phrases, not a {given}")
        for name in "min_count", "threshold", "delimiter", "scoring", "connector_words":
            setattr(self, name, getattr(phrases_model, name))
        self.phrasegrams: dict[str, float] = phrases_model.export_phrases()

    def __repr__(self) -> str:
        return self._describe(f"{len(self.phrasegrams)} phrases")

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        phrase = self.delimiter.join([word_a, *in_between, word_b])
        score = self.phrasegrams.get(phrase, -math.inf)
        return (phrase, score) if score > self.threshold else (None, None)

    def matcher(self) -> "Matcher":
        from wordkin.corpus.phrases.matching import Matcher  # imports Numba

        passing = (phrase for phrase, score in self.phrasegrams.items() if score > self.threshold)
        return Matcher(passing, self.connector_words, self.delimiter)

    def to_archive(self) -> Archive:
        """Tensors named `phrases.*`, and the metadata field `phrases`."""
        return pack_model(self, SCORES, self.phrasegrams)

    def pickled_parts(self) -> tuple[Archive, Collection[str]] | None:
        if not fits(self, SCORES, self.phrasegrams):
            return None
        return self.to_archive(), self.archived_attributes()

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        frozen = cls.__new__(cls)
        frozen.phrasegrams = unpack_model(archive, SCORES, frozen)
        return frozen


Phraser = FrozenPhrases

"""Finding words that belong together, and joining them into single tokens such as `new_york`."""

from wordkin.corpus.phrases.frozen import FrozenPhrases, Phraser
from wordkin.corpus.phrases.learning import Phrases
from wordkin.corpus.phrases.scoring import ENGLISH_CONNECTOR_WORDS, npmi_scorer, original_scorer
from wordkin.corpus.phrases.training import join_in_corpus

__all__ = [
    "ENGLISH_CONNECTOR_WORDS",
    "FrozenPhrases",
    "Phraser",
    "Phrases",
    "join_in_corpus",
    "npmi_scorer",
    "original_scorer",
]

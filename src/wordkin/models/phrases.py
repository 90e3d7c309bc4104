"""The names of `gensim.models.phrases`."""

from wordkin.corpus.phrases import ENGLISH_CONNECTOR_WORDS as ENGLISH_CONNECTOR_WORDS
from wordkin.corpus.phrases import FrozenPhrases as FrozenPhrases
from wordkin.corpus.phrases import Phraser as Phraser
from wordkin.corpus.phrases import Phrases as Phrases
from wordkin.corpus.phrases import npmi_scorer as npmi_scorer
from wordkin.corpus.phrases import original_scorer as original_scorer

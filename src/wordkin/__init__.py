"""Fast word2vec with gensim's interface.

>>> from wordkin import Word2Vec
>>> Word2Vec(corpus_file="corpus.txt").wv.most_similar("oak")
"""

import importlib.util
from typing import TYPE_CHECKING, Any

from wordkin.formats import legacy

__version__ = "0.2.0"

legacy.serve_old_pickles()

# Each name is imported at its first use, so that a query does not wait for the rest.
_NAMES_BY_MODULE = {
    "models.callbacks": ["CallbackAny2Vec"],
    "sources.documents": ["TaggedDocument", "TaggedFiles", "TaggedLineDocument", "TaggedTable"],
    "sources.sentences": ["LineSentence", "PathLineSentences", "Text8Corpus"],
    "sources.tables": ["Baskets", "EventLog", "TableColumn", "read_titles"],
    "sources.graphs": ["RandomWalks"],
    "evaluation.experiment": ["evaluate_recommendations", "tune_recommendations"],
    "comparing.corpora": ["compare_corpora", "compare_groups"],
    "comparing.result": ["Comparison"],
    "compressing.models": ["compress"],
    "vectors.alignment": ["align"],
    "vectors.axes": ["weat"],
    "models.patching": ["patch_gensim"],
    "text.tokenizers": ["Tokenizer"],
    "errors": ["WordkinError", "WordkinWarning"],
    "models.interop": ["from_gensim", "to_gensim"],
    "models": ["Doc2Vec", "FastText", "Word2Vec"],
    "models.classifier": ["TextClassifier"],
    "models.classifier.tuning": ["tune_classifier"],
    "models.fasttext": ["load_facebook_model", "load_facebook_vectors", "save_facebook_model"],
    "corpus.phrases": [
        "ENGLISH_CONNECTOR_WORDS",
        "FrozenPhrases",
        "Phraser",
        "Phrases",
        "npmi_scorer",
        "original_scorer",
    ],
    "vectors": ["ApproximateIndex", "FastTextKeyedVectors", "KeyedVectors", "load_vectors"],
    "corpus.vocabulary": ["RULE_DEFAULT", "RULE_DISCARD", "RULE_KEEP"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULE_OF)

if TYPE_CHECKING:
    from wordkin.comparing.corpora import compare_corpora as compare_corpora
    from wordkin.comparing.corpora import compare_groups as compare_groups
    from wordkin.comparing.result import Comparison as Comparison
    from wordkin.compressing.models import compress as compress
    from wordkin.corpus.phrases import ENGLISH_CONNECTOR_WORDS as ENGLISH_CONNECTOR_WORDS
    from wordkin.corpus.phrases import FrozenPhrases as FrozenPhrases
    from wordkin.corpus.phrases import Phraser as Phraser
    from wordkin.corpus.phrases import Phrases as Phrases
    from wordkin.corpus.phrases import npmi_scorer as npmi_scorer
    from wordkin.corpus.phrases import original_scorer as original_scorer
    from wordkin.corpus.vocabulary import RULE_DEFAULT as RULE_DEFAULT
    from wordkin.corpus.vocabulary import RULE_DISCARD as RULE_DISCARD
    from wordkin.corpus.vocabulary import RULE_KEEP as RULE_KEEP
    from wordkin.errors import WordkinError as WordkinError
    from wordkin.errors import WordkinWarning as WordkinWarning
    from wordkin.evaluation.experiment import evaluate_recommendations as evaluate_recommendations
    from wordkin.evaluation.experiment import tune_recommendations as tune_recommendations
    from wordkin.models import Doc2Vec as Doc2Vec
    from wordkin.models import FastText as FastText
    from wordkin.models import Word2Vec as Word2Vec
    from wordkin.models.callbacks import CallbackAny2Vec as CallbackAny2Vec
    from wordkin.models.classifier import TextClassifier as TextClassifier
    from wordkin.models.classifier.tuning import tune_classifier as tune_classifier
    from wordkin.models.fasttext import load_facebook_model as load_facebook_model
    from wordkin.models.fasttext import load_facebook_vectors as load_facebook_vectors
    from wordkin.models.fasttext import save_facebook_model as save_facebook_model
    from wordkin.models.interop import from_gensim as from_gensim
    from wordkin.models.interop import to_gensim as to_gensim
    from wordkin.models.patching import patch_gensim as patch_gensim
    from wordkin.sources.documents import TaggedDocument as TaggedDocument
    from wordkin.sources.documents import TaggedFiles as TaggedFiles
    from wordkin.sources.documents import TaggedLineDocument as TaggedLineDocument
    from wordkin.sources.documents import TaggedTable as TaggedTable
    from wordkin.sources.graphs import RandomWalks as RandomWalks
    from wordkin.sources.sentences import LineSentence as LineSentence
    from wordkin.sources.sentences import PathLineSentences as PathLineSentences
    from wordkin.sources.sentences import Text8Corpus as Text8Corpus
    from wordkin.sources.tables import Baskets as Baskets
    from wordkin.sources.tables import EventLog as EventLog
    from wordkin.sources.tables import TableColumn as TableColumn
    from wordkin.sources.tables import read_titles as read_titles
    from wordkin.text.tokenizers import Tokenizer as Tokenizer
    from wordkin.vectors import ApproximateIndex as ApproximateIndex
    from wordkin.vectors import FastTextKeyedVectors as FastTextKeyedVectors
    from wordkin.vectors import KeyedVectors as KeyedVectors
    from wordkin.vectors import load_vectors as load_vectors
    from wordkin.vectors.alignment import align as align
    from wordkin.vectors.axes import weat as weat


def __getattr__(name: str) -> Any:
    if name in _MODULE_OF:
        return getattr(importlib.import_module(f"wordkin.{_MODULE_OF[name]}"), name)
    # A module too, as in `wordkin.layers.huffman`. Importing `__main__` would run the program.
    if name.isidentifier() and name[0] != "_" and importlib.util.find_spec(f"wordkin.{name}"):
        return importlib.import_module(f"wordkin.{name}")
    raise AttributeError(f"module 'wordkin' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]

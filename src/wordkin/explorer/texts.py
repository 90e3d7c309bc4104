"""What the page can say of a typed text: its nearest documents, or its labels and their causes."""

from typing import Any

import numpy as np

from wordkin.errors import CorpusError
from wordkin.explorer.answers import Explored, Json
from wordkin.models.classifier import TextClassifier
from wordkin.models.doc2vec import Doc2Vec, inferred
from wordkin.models.raw_text import TextReader

_MOST_WEIGHED = 200  # distinct words, from the text's start
_LEAST_CHANCE = 1e-7  # float32 tells no smaller one from 1 less it


def nearest_documents(model: Doc2Vec, tags: Explored, text: str, count: int) -> Json:
    nearest = tags.vectors.most_similar([inferred(model, text)], topn=count)
    used = TextReader(model.wv, model.text_pipeline).words_used(text)
    return tags.scored(nearest) | {"used": str(used)}


def labels_of(classifier: TextClassifier, text: str, count: int) -> Json:
    """A word's weight for a label is how far the label's log-odds fall without that word."""
    model, predictor = classifier.model_, classifier.get_predictor()
    tokens = model.text_pipeline.tokens(text)
    words = list(dict.fromkeys(tokens))[:_MOST_WEIGHED]
    if not (whole := predictor.answer([text], count)).is_known[0]:
        raise CorpusError(f"no word of {text!r:.60} is in the vocabulary")
    texts = [tokens, *([token for token in tokens if token != word] for word in words)]
    chances = predictor.answer_all(texts, 0).chances.astype(np.float64)

    def weights_for(label: int) -> list[dict[str, Any]]:
        is_exclusive = model.loss in ("softmax", "hs")
        rest = np.delete(chances, label, 1).sum(1) if is_exclusive else 1 - chances[:, label]
        floor = 1e-38 if is_exclusive else _LEAST_CHANCE
        odds = np.log(np.maximum(chances[:, label], floor) / np.maximum(rest, floor))
        weights = odds[0] - odds[1:]
        best = [at for at in np.argsort(-weights, kind="stable")[:count] if weights[at] > 0]
        return [{"word": str(words[at]), "weight": round(float(weights[at]), 4)} for at in best]

    found = zip(whole.labels[0].tolist(), whole.chances[0].tolist(), strict=True)
    return {
        "labels": [
            {"label": str(model.labels[at]), "chance": round(p, 6), "words": weights_for(at)}
            for at, p in found
        ]
    }

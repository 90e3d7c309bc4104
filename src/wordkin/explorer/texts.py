"""What the page can say of a typed text: its nearest documents, or its labels and their causes."""

import numpy as np
from rich.cells import cell_len

from wordkin.core.types import Doubles
from wordkin.errors import CorpusError
from wordkin.explorer.answers import Explored, Json
from wordkin.explorer.openings import shortened
from wordkin.models.classifier import TextClassifier
from wordkin.models.doc2vec import Doc2Vec, inferred
from wordkin.vectors.raw_text import TextReader

_MOST_WEIGHED = 200  # distinct words, from the text's start
_LEAST_WEIGHT = 0.05  # a smaller one would show as +0.0
_WIDEST_WORD = 24  # in columns, of which a Chinese character takes two
_SMALLEST_FLOAT = 1e-38
_LEAST_CHANCE = 1e-7  # in float32, 1 minus anything smaller is 1


def nearest_documents(model: Doc2Vec, tags: Explored, text: str, count: int) -> Json:
    nearest = tags.vectors.most_similar([inferred(model, text)], topn=count)
    used = TextReader(model.wv, model.text_pipeline).words_used(text)
    return tags.scored(nearest) | {"used": str(used), "untitled": tags.summary().get("untitled")}


def _is_word(token: str) -> bool:
    """And not a whole sentence with no spaces, which the model knows only by its n-grams."""
    return cell_len(token) <= _WIDEST_WORD


def _log_odds(chances: Doubles, label: int, are_exclusive: bool) -> Doubles:
    """Of one label, for each row of `chances`."""
    if are_exclusive:  # the sum of the others keeps digits that 1 minus the chance would lose
        against = np.delete(chances, label, axis=1).sum(axis=1)
        floor = _SMALLEST_FLOAT
    else:
        against = 1 - chances[:, label]
        floor = _LEAST_CHANCE
    return np.log(np.maximum(chances[:, label], floor) / np.maximum(against, floor))


def labels_of(classifier: TextClassifier, text: str, count: int) -> Json:
    """A word's weight for a label is how far the label's log-odds fall without that word."""
    model = classifier.model_
    predictor = classifier.get_predictor()
    tokens = model.text_pipeline.tokens(text)
    whole = predictor.answer([text], count)
    if not whole.is_known[0]:
        raise CorpusError("this text tells the model nothing: it knows none of its words")

    distinct = list(dict.fromkeys(tokens))[:_MOST_WEIGHED]
    are_known = predictor.answer_all([[word] for word in distinct], 1).is_known.tolist()
    known = [word for word, is_known in zip(distinct, are_known, strict=True) if is_known]
    unknown = [shortened(str(word), _WIDEST_WORD) for word in distinct if word not in known]
    words = [word for word in known if word in model.wv.key_to_index or _is_word(str(word))]

    # The first row is for the whole text. Each later one is for the text without one word.
    without = [[token for token in tokens if token != word] for word in words]
    chances = predictor.answer_all([tokens, *without], 0).chances.astype(np.float64)

    labels = []
    for label, chance in zip(whole.labels[0].tolist(), whole.chances[0].tolist(), strict=True):
        odds = _log_odds(chances, label, are_exclusive=predictor.are_exclusive)
        weights = odds[0] - odds[1:]
        heaviest = [
            {"word": str(words[at]), "weight": round(float(weights[at]), 4)}
            for at in np.argsort(-weights, kind="stable")[:count]
            if weights[at] >= _LEAST_WEIGHT
        ]
        labels.append(
            {"label": str(model.labels[label]), "chance": round(chance, 6), "words": heaviest}
        )
    return {"labels": labels, "unknown": unknown}

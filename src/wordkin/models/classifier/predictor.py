"""A classifier's model, laid out for answering fast."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.batches import map_ahead
from wordkin.core.types import Floats, Ids
from wordkin.corpus.features import Scanner, feature_rules, features_of
from wordkin.corpus.text_lexicon import with_slack
from wordkin.kernels import predicting
from wordkin.kernels.features import FeatureRules
from wordkin.kernels.jit import for_arguments
from wordkin.sources.labelled import batched

if TYPE_CHECKING:
    from wordkin.models.classifier.state import LabelState

_PUNCTUATION = ".,;:?!'\"()-。、"  # which a sentence in any language may have


class Answers(NamedTuple):
    """A row for each text."""

    labels: Ids  # rows of the model's labels, likeliest first; no columns if all are in order
    chances: Floats
    is_known: NDArray[np.bool_]  # whether any of its words told the model something


def rules_of(model: "LabelState") -> FeatureRules:
    ngrams = model.wv.subwords.ngrams
    words = list(map(ngrams.encode, model.wv.index_to_key))
    keeps_signs = getattr(model.text_pipeline.tokenizer, "name", None) == "symbols"
    punctuation = _PUNCTUATION if keeps_signs else ""
    return feature_rules(words, ngrams.lengths, model.word_ngrams, ngrams.bucket, punctuation)


def _plain(matrix: NDArray[Any]) -> Floats:
    """One type for every model, so that the kernels are compiled once."""
    view = np.require(matrix, np.float32, ["C", "A"]).view(np.ndarray)
    view.flags.writeable = False
    return view


class Predictor:
    def __init__(self, model: "LabelState") -> None:
        wv, output, subwords = model.wv, model.get_output_layer(), model.wv.subwords
        self.labels: list[Any] = output.words
        self.spelt = [f"{model.prefix}{label}" for label in self.labels]
        self._scanner = Scanner(model.text_pipeline, model.prefix, takes_bad_bytes=True)
        self._rules = rules_of(model)
        # The kernel takes these as plain tuples, which are the quickest to pass.
        index = subwords.bucket_index()
        self._rows = (  # the arguments of `mean_rows` after the features
            _plain(wv.peek_vectors()),
            wv.bag_sizes(wv.index_to_key),
            index.first_rows,
            index.shift,
            index.buckets,
            _plain(subwords.matrix),
            subwords.is_pruned,
        )
        tree, kind = None, None
        if output.tree is None:
            kind = predicting.SOFTMAX if model.loss == "softmax" else predicting.SIGMOIDS
        else:
            tree = np.array(output.tree.children), output.tree.root
        outputs = _plain(output.matrix), tree, kind
        self._most_by_heap = max(64, len(self.labels) // 3)  # for more, a sort of all is quicker
        self._parts = tuple(self._rules), self._rows, outputs
        self._answer = for_arguments(predicting.answer_lines, with_slack(b""), *self._parts, 0.0, 1)

    def means(self, texts: Sequence[Any]) -> tuple[Floats, Ids]:
        """Each text's h, and how many of its tokens it rests on."""
        starts, codes, known_tokens = features_of(self._scanner.scan(texts), self._rules)
        return predicting.mean_rows(starts, codes, *self._rows), known_tokens

    def answer(self, texts: Sequence[Any], count: int, threshold: float = 0.0) -> Answers:
        """The `count` likeliest labels of a few texts, or with 0 the chances of all in order."""
        text, count = self._scanner.spell(texts), min(int(count), len(self.labels))
        if count <= self._most_by_heap:
            return Answers(*self._answer(text, *self._parts, float(threshold), count))
        _, chances, is_known = self._answer(text, *self._parts, float(threshold), 0)
        labels = np.argsort(-chances, kind="stable")[:, :count]
        return Answers(labels.astype(np.int32), np.take_along_axis(chances, labels, 1), is_known)

    def stream(
        self, texts: Iterable[Any], count: int, threshold: float = 0.0
    ) -> Iterator[tuple[list[Any], Answers]]:
        """Batches of texts with their answers, in order, from all cores."""
        return map_ahead(
            lambda batch: (batch, self.answer(batch, count, threshold)), batched(texts)
        )

    def answer_all(self, texts: Iterable[Any], count: int, threshold: float = 0.0) -> Answers:
        parts = [answers for _, answers in self.stream(texts, count, threshold)]
        if not parts:
            return self.answer([], count)
        return Answers(
            labels=np.concatenate([part.labels for part in parts]),
            chances=np.concatenate([part.chances for part in parts]),
            is_known=np.concatenate([part.is_known for part in parts]),
        )

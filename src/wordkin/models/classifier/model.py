"""A model of labels: the steps of `Model.learn` that are its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from wordkin.errors import CorpusError
from wordkin.models.classifier.state import LabelState
from wordkin.models.run import ReadCorpus, Run
from wordkin.sources.labelled import LabelledTexts
from wordkin.sources.source import Source

if TYPE_CHECKING:
    from wordkin.models.classifier.scheme import EncodedTexts


class LabelModel(LabelState):
    """The steps' modules are imported late, since they import Numba, which takes a second."""

    @contextmanager
    def read_corpus(self, source: Source) -> Iterator[ReadCorpus]:
        from wordkin.models.classifier import reading

        if not isinstance(source, LabelledTexts):
            raise CorpusError("a classifier learns from texts with labels: use TextClassifier.fit")
        with self._turn:
            yield reading.read_texts(self, source)

    def learn_words(self, corpus: ReadCorpus, run: Run) -> ReadCorpus:
        from wordkin.models.classifier import reading

        assert isinstance(corpus, reading.ReadTexts)
        return reading.learn_words(self, corpus, run)

    def encode(self, corpus: ReadCorpus) -> "EncodedTexts":
        from wordkin.models.classifier import encoding, reading

        assert isinstance(corpus, reading.ReadTexts)
        return encoding.encode_texts(self, corpus)

"""What `wordkin similar --text` does: infer a new text's vector, to compare with documents."""

import numpy as np

from wordkin.core.types import Floats
from wordkin.formats.native import fits_in_memory
from wordkin.models.doc2vec import Doc2Vec, inferred
from wordkin.vectors.raw_text import TextReader, WordsUsed


class TextSearch:
    """A model's first `limit` tags, and what gives a text a vector to compare with them."""

    def __init__(self, path: str, limit: int | None) -> None:
        self._model = Doc2Vec.load(path, None if fits_in_memory(path) else "r")
        self._reader = TextReader(self._model.wv, self._model.text_pipeline)
        self.tags = self._model.dv
        if limit and limit < len(self.tags):
            self.tags.keep_rows(np.arange(limit))

    def query_for(self, text: str) -> tuple[Floats, WordsUsed]:
        return inferred(self._model, text), self._reader.words_used(text)

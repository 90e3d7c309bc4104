"""What `wordkin train` and `wordkin similar` do for documents."""

from typing import Any

import numpy as np

from wordkin.cli.sources import refuse_unless
from wordkin.core.types import Floats
from wordkin.errors import SettingsError
from wordkin.formats.native import fits_in_memory
from wordkin.models.doc2vec import Doc2Vec, inferred
from wordkin.models.raw_text import TextReader, WordsUsed
from wordkin.sources.documents import TaggedFiles, TaggedLineDocument, TaggedTable
from wordkin.sources.source import Iterated, Source

FILE_TAG = "file"


def document_source(
    model: Doc2Vec, paths: list[str], encoding: str, table: dict[str, Any], tags: list[str]
) -> Source:
    """Numbers go on from the model's last."""
    start = model.next_number()
    if "column" in table:
        return Iterated(TaggedTable(paths, tags=tags, start=start, encoding=encoding, **table))
    refuse_unless(False, table, "--column")
    if not tags:
        return Iterated(TaggedLineDocument(paths, start))
    if [tag.lower() for tag in tags] != [FILE_TAG]:
        raise SettingsError(
            f"--tag names a table's column, so it needs --column. --tag {FILE_TAG} makes each "
            "file a document, and with no --tag each line is one."
        )
    return Iterated(TaggedFiles(paths, encoding=encoding))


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

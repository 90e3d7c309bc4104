"""What `wordkin train` and `wordkin similar` do for documents."""

from collections.abc import Callable

import numpy as np

from wordkin.core.types import Key
from wordkin.corpus.documents import TaggedFiles, TaggedLineDocument, TaggedTable
from wordkin.corpus.pipeline import Source
from wordkin.errors import CorpusError, SettingsError
from wordkin.models.doc2vec import Doc2Vec
from wordkin.storage.formats.native import fits_in_memory
from wordkin.vectors import KeyedVectors
from wordkin.vectors.queries import Neighbours

FILE_TAG = "file"


def document_source(
    model: Doc2Vec, paths: list[str], encoding: str, column: str | None, tags: list[str]
) -> Source:
    """Numbers go on from the model's last."""
    start = model.next_number()
    if column is not None:
        return Source(TaggedTable(paths, column, tags, start, encoding=encoding))
    if not tags:
        return Source(TaggedLineDocument(paths, start))
    if [tag.lower() for tag in tags] != [FILE_TAG]:
        raise SettingsError(
            f"--tag names a table's column, so it needs --column. --tag {FILE_TAG} makes each "
            "file a document, and with no --tag each line is one."
        )
    return Source(TaggedFiles(paths, encoding=encoding))


def text_search(
    path: str, limit: int | None, topn: int
) -> tuple[KeyedVectors, Callable[[str], tuple[Key, Neighbours]]]:
    """The model's tags, and what finds those nearest to a text."""
    model = Doc2Vec.load(path, None if fits_in_memory(path) else "r")
    if limit and limit < len(model.dv):
        model.dv.keep_rows(np.arange(limit))

    def nearest(text: str) -> tuple[Key, Neighbours]:
        if not any(word in model.wv.key_to_index for word in model.text_pipeline.tokens(text)):
            raise CorpusError(f"no word of {text!r:.60} is in the vocabulary")
        return text, model.dv.most_similar([model.infer_vector(text)], topn=topn)

    return model.dv, nearest

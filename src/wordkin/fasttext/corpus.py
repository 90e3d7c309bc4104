"""A file of text as fastText reads it for word vectors."""

import re
from collections.abc import Iterator

from wordkin.core.batches import map_ahead
from wordkin.core.types import PathLike
from wordkin.corpus.encoded import CountedCorpus
from wordkin.corpus.features import END_WORD, FASTTEXT_SPACES
from wordkin.corpus.text_lexicon import Scanned, Strings, TextLexicon, with_slack
from wordkin.errors import CorpusError, warn
from wordkin.kernels.features import find_words
from wordkin.sources.marked import without_marks
from wordkin.sources.tables import looks_like_table
from wordkin.text.chinese import looks_unsegmented
from wordkin.text.lines import read_blocks, text_files

_END_WORD = re.compile(END_WORD)


def _blocks(files: list[str], encoding: str) -> Iterator[str]:
    for number, block in enumerate(read_blocks(files, encoding)):
        if not number and looks_unsegmented(block[:2000]):
            warn(
                "this looks like Chinese with no spaces between its words: add them, or train "
                'wordkin.FastText with tokenizer="chinese"'
            )
        yield block


def count_words(path: PathLike, prefix: str, encoding: str, workers: int) -> CountedCorpus:
    """Tokens that start with `prefix` are labels and are left out, and </s> ends a line."""
    files = text_files(path)
    for file in files:
        if looks_like_table(file):
            raise CorpusError(
                f"{file} is a table: train wordkin.FastText on a TableColumn of it. If it is "
                "text, rename it."
            )

    def scan(block: str) -> Scanned:
        block = without_marks(block, prefix, FASTTEXT_SPACES)
        text = with_slack(_END_WORD.sub("\n", block).replace("\0", " ").encode())
        return Strings(text, find_words(text)).packed()

    return CountedCorpus(map_ahead(scan, _blocks(files, encoding), workers), TextLexicon, None)

"""From text files to phrases and to joined text, with no Python object for a token."""

import marshal
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

from wordkin.core.batches import map_ahead
from wordkin.core.types import PathLike
from wordkin.corpus.phrases.frozen import FrozenPhrases
from wordkin.corpus.phrases.learning import Phrases
from wordkin.corpus.phrases.sources import whole_sentences
from wordkin.corpus.phrases.tokens import Tokens
from wordkin.errors import CorpusError
from wordkin.sources.tables import looks_like_table
from wordkin.storage.files import is_stream, open_write
from wordkin.storage.room import needing_room
from wordkin.text.lines import STDIN, advising, read_blocks, text_files
from wordkin.text.tokenizers import Tokenizer


def _recording(blocks: Iterable[str], copy: IO[bytes]) -> Iterator[str]:
    for block in blocks:
        with needing_room("The text waits for its second pass", copy):
            marshal.dump(block, copy)
        yield block


def _replaying(copy: IO[bytes]) -> Iterator[str]:
    size = copy.tell()
    copy.seek(0)
    while copy.tell() < size:
        yield marshal.load(copy)


def learn_and_join(
    learner: Phrases,
    corpus: Iterable[PathLike],
    output: PathLike | None,
    tokenizer: Tokenizer,
    encoding: str = "utf-8",
) -> FrozenPhrases:
    """Count the corpus into `learner`, and write it to `output` with its phrases joined."""
    files = text_files(corpus)
    for file in files:
        if looks_like_table(file):
            raise CorpusError(
                f"{file} is a table. Save its text as a plain file, one sentence a line."
            )
    # A pipe cannot be read twice, and tokenizing twice would be slow.
    needs_copy = output is not None and (
        tokenizer.name != "whitespace" or any(file == STDIN or is_stream(file) for file in files)
    )
    with tempfile.TemporaryFile() as copy:
        blocks = advising(read_blocks(files, encoding, tokenizer), tokenizer)
        text = whole_sentences(map_ahead(tokenizer.separate, blocks))
        if needs_copy:
            text = _recording(text, copy)
        counted = learner.count_blocks(text, Tokens.of_text)
        if not counted.words:
            raise CorpusError(f"there are no words in {', '.join(files[:10])}")
        learner.add_counts(counted)
        frozen = learner.freeze()
        if output is not None:
            text = _replaying(copy) if needs_copy else whole_sentences(read_blocks(files, encoding))
            with open_write(output) as stream:
                for block in map_ahead(frozen.matcher().join_text, text):
                    stream.write(block)
    return frozen

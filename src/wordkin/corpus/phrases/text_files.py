"""From text files to phrases and to joined text, with no Python object for a token."""

import marshal
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

from wordkin.core.types import PathLike
from wordkin.corpus.phrases.counting import count_text
from wordkin.corpus.phrases.frozen import FrozenPhrases
from wordkin.corpus.phrases.learning import Phrases
from wordkin.corpus.phrases.sources import map_ahead, whole_sentences
from wordkin.corpus.tables import looks_like_table
from wordkin.corpus.text import STDIN, read_blocks, text_files
from wordkin.corpus.tokenizers import Tokenizer, looks_unsegmented
from wordkin.errors import CorpusError, warn
from wordkin.storage.files import is_stream, open_write


def _tokenized(files: list[str], encoding: str, tokenizer: Tokenizer) -> Iterator[str]:
    blocks = (block for file in files for block in read_blocks(file, encoding, tokenizer))
    return whole_sentences(map_ahead(tokenizer.separate, blocks))


def _advising(blocks: Iterator[str]) -> Iterator[str]:
    for block in blocks:
        yield block
        if looks_unsegmented(block[:2000]):
            warn("this looks like Chinese with no spaces between words: add --tokenizer chinese")
            yield from blocks


def _recording(blocks: Iterable[str], copy: IO[bytes]) -> Iterator[str]:
    for block in blocks:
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
    for file in filter(looks_like_table, files):
        raise CorpusError(f"{file} is a table. Save its text as a plain file, one sentence a line.")
    # A pipe cannot be read twice, and tokenizing twice would be slow.
    needs_copy = output is not None and (
        tokenizer.name != "whitespace" or any(file == STDIN or is_stream(file) for file in files)
    )
    with tempfile.TemporaryFile() as copy:
        text = _tokenized(files, encoding, tokenizer)
        text = text if tokenizer.name == "chinese" else _advising(text)
        text = _recording(text, copy) if needs_copy else text
        tally = count_text(text, learner.connector_words, learner.delimiter, learner._max_size)
        if not tally.words:
            raise CorpusError(f"there are no words in {', '.join(files[:10])}")
        learner._add(tally)
        frozen = learner.freeze()
        if output is not None:
            text = _replaying(copy) if needs_copy else _tokenized(files, encoding, tokenizer)
            with open_write(output) as stream:
                for block in map_ahead(frozen._matcher().join_text, text):
                    stream.write(block)
    return frozen

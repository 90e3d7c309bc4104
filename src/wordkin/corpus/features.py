"""From texts to a classifier's features, for training and for prediction alike."""

import re
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordkin.core.types import Bytes, Counts, Ids
from wordkin.corpus.pipeline import TextPipeline
from wordkin.corpus.text_lexicon import Strings, spaced_bytes, table_of, with_slack
from wordkin.errors import CorpusError
from wordkin.kernels.features import FeatureRules, find_features, find_words
from wordkin.sources.labelled import MAX_TEXT
from wordkin.sources.marked import without_marks
from wordkin.text.tokenizers import Tokenizer

# With no tokenizer, fastText's rules hold: only ASCII's spaces and NUL part the words, and the
# word </s> ends a text.
FASTTEXT_SPACES = r" \t\n\v\f\r\x00"
END_WORD = rf"</s>(?<![^{FASTTEXT_SPACES}]</s>)(?![^{FASTTEXT_SPACES}])"
_AFTER_THE_END = re.compile(END_WORD + ".*")
_LONGEST_NAME = 4  # words, in one token of a list
_CONTROL_SPACES = "\x1c\x1d\x1e\x1f"  # to `str.split`, but not to fastText


class Features(NamedTuple):
    """Text t has `codes[starts[t] : starts[t + 1]]`, which `kernels.features` explains."""

    starts: Counts
    codes: Ids
    is_known: NDArray[np.bool_]  # whether any of a text's words gave a feature


def strings_of(lines: Bytes) -> Strings:
    """The tokens of what `Scanner.spell` gave."""
    return Strings(lines, find_words(lines))


def _is_sentence(item: Any) -> bool:
    return isinstance(item, str) and len(item.split()) > _LONGEST_NAME


class Scanner(NamedTuple):
    """Finds the tokens of texts, less those that start with `prefix` and so are labels."""

    pipeline: TextPipeline
    prefix: str
    takes_bad_bytes: bool = False  # as `surrogateescape` gives them; fastText's words may have some
    known: Container[Any] | None = None  # the vocabulary, if the texts are not for training

    def _unmarked(self, text: Any) -> Any:
        spaces = FASTTEXT_SPACES if self.pipeline.tokenizer is None else r"\s"
        return without_marks(text, self.prefix, spaces)

    def _as_tokens(self, text: Any) -> Any:
        """An item of a list that the model does not know is read as text.

        It may be a whole sentence, or have capitals that training took away.
        """
        tokenizer, known = self.pipeline.tokenizer, self.known
        is_list = isinstance(text, list | tuple | np.ndarray)
        if known is None or not is_list or self.pipeline.lost_tokenizer:
            return text
        if not isinstance(tokenizer, Tokenizer | None):  # a user's function expects whole texts
            return text
        if tokenizer is None and not any(map(_is_sentence, text)):  # tags such as "new york"
            return text
        tokens = []
        for item in text:
            if not isinstance(item, str) or item in known or "_".join(item.split()) in known:
                tokens.append(item)
            else:
                tokens += self.pipeline.split(self._unmarked(item))
        return tokens

    def _joined(self, texts: Sequence[Any]) -> str | None:
        """A line for each text, if they can all pass through the tokenizer at once."""
        pipeline, tokenizer = self.pipeline, self.pipeline.tokenizer
        splits_at_spaces = tokenizer is None and not pipeline.lost_tokenizer
        is_built_in = splits_at_spaces or isinstance(tokenizer, Tokenizer)
        if not is_built_in or pipeline.stopwords or pipeline.phrases is not None:
            return None
        try:
            lines = "\n".join([*(str.replace(text, "\n", " ") for text in texts), ""])
        except TypeError:
            return None
        lines = self._unmarked(lines)
        return tokenizer.separate(lines) if isinstance(tokenizer, Tokenizer) else lines

    def scan(self, texts: Sequence[Any]) -> Strings:
        return strings_of(self.spell(texts))

    def spell(self, texts: Sequence[Any]) -> Bytes:
        """A line for each text, with spaces between its tokens."""
        lines = self._joined(texts)
        if lines is None:
            lists = (self.pipeline.tokens(self._as_tokens(self._unmarked(text))) for text in texts)
            lines = "".join(
                " ".join("_".join(str(token).split()) for token in tokens) + "\n"
                for tokens in lists
            )
        if len(lines) > MAX_TEXT and max(map(len, texts)) > MAX_TEXT:
            raise CorpusError(f"a text is longer than the limit of {MAX_TEXT:,} characters: cut it")
        if self.pipeline.tokenizer is not None:
            for space in _CONTROL_SPACES:
                if space in lines:
                    lines = lines.replace(space, " ")
            return spaced_bytes(lines)
        if "<" in lines and "</s>" in lines:  # the first search is far faster
            lines = _AFTER_THE_END.sub("", lines)
        return with_slack(self._encoded(lines.replace("\0", " ")))

    def _encoded(self, lines: str) -> bytes:
        try:
            return lines.encode("utf-8", "surrogateescape" if self.takes_bad_bytes else "strict")
        except UnicodeEncodeError:
            return lines.encode("utf-8", "surrogatepass")


def feature_rules(
    words: list[bytes], lengths: range, word_ngrams: int, buckets: int, punctuation: str = ""
) -> FeatureRules:
    """`words` are the vocabulary's, in the order of their rows.

    The characters of `punctuation` are tokens that do not make a text of unknown words known.
    """
    spelt = b" ".join([b"\n", *(word.replace(b" ", b"\xff") for word in words), b""])
    slots, cells = table_of(Strings.of([], then=spelt).packed())
    rows = np.arange(-2, len(words), dtype=np.int32)  # an empty slot and the newline come first
    rows[0], rows[1] = -1, words.index(b"</s>") if b"</s>" in words else -1
    shortest, longest = (lengths[0], lengths[-1]) if lengths else (1, 0)
    signs = {sign.encode() for sign in punctuation}
    is_punctuation = np.array([word in signs for word in words], np.uint8)
    return FeatureRules(
        slots=slots,
        cells=cells,
        rows=rows,
        min_n=shortest,
        max_n=longest,
        word_ngrams=word_ngrams if buckets else 1,
        buckets=buckets,
        is_punctuation=is_punctuation,
    )


def features_of(strings: Strings, rules: FeatureRules) -> Features:
    starts, cells, hashes = strings.packed()
    return Features(*find_features(strings.text, strings.edges, starts, cells, hashes, rules))

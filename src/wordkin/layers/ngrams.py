"""A word's character n-grams, and the buckets that fastText hashes them to."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wordkin.core.types import Key
from wordkin.errors import SettingsError
from wordkin.layers.bags import Bags

END_OF_LINE = "</s>"  # fastText's word for it, which has no n-grams
MAX_LENGTH, MAX_BUCKETS = 100, 2**31 - 1
_FNV_START, _FNV_FACTOR = np.uint32(2166136261), np.uint32(16777619)


@dataclass(frozen=True)
class NGrams:
    """Every run of `min_n` to `max_n` characters of `<word>`, but for a lone bracket."""

    min_n: int = 3
    max_n: int = 6
    bucket: int = 2_000_000
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        for name, most in ("min_n", MAX_LENGTH), ("max_n", MAX_LENGTH), ("bucket", MAX_BUCKETS):
            value = getattr(self, name)
            if not (isinstance(value, numbers.Real) and 0 <= float(value) <= most) or value % 1:
                raise SettingsError(
                    f"{name} must be a whole number from 0 to {most:,}, not {value!r}"
                )
            object.__setattr__(self, name, int(float(value)))

    @property
    def lengths(self) -> range:
        """Empty if there are no n-grams."""
        return range(max(self.min_n, 1), self.max_n + 1 if self.bucket else 0)

    def encode(self, word: Key) -> bytes:
        try:  # a word of fastText's need not be valid text
            return str(word).encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError:
            return str(word).encode(self.encoding, "replace")

    def wrap(self, word: Key) -> bytes:
        return b"" if word == END_OF_LINE else b"<%b>" % self.encode(word)

    def buckets_of(self, words: Sequence[Key]) -> Bags:
        """Each word's buckets, by the n-gram's start and then its length."""
        wrapped = list(map(self.wrap, words))
        text = np.frombuffer(b"".join(wrapped), np.int8)
        firsts = np.flatnonzero(text >= -64)  # of each character: any byte but 10xxxxxx
        widths = np.diff(firsts, append=len(text))
        edges = np.searchsorted(firsts, np.cumsum([0, *map(len, wrapped)]))
        left = np.repeat(edges[1:], np.diff(edges)) - np.arange(len(firsts))  # in its word
        lengths = range(self.lengths.start, min(self.lengths.stop, left.max(initial=0) + 1))

        # FNV-1a, from every character at once. fastText extends each byte's sign.
        values, state = text.astype(np.uint32), np.full(len(firsts), _FNV_START)
        hashes = np.zeros((len(firsts), len(lengths)), np.uint32)
        for n in range(1, lengths.stop if lengths else 0):
            last, width = firsts[n - 1 :], widths[n - 1 :]
            state = (state[: len(last)] ^ values[last]) * _FNV_FACTOR
            longer, byte = np.flatnonzero(width > 1), 1
            while len(longer):
                state[longer] = (state[longer] ^ values[last[longer] + byte]) * _FNV_FACTOR
                longer, byte = longer[width[longer] > byte + 1], byte + 1
            if n in lengths:
                hashes[: len(state), n - lengths.start] = state

        fits = left[:, None] >= np.array(lengths, int)
        if 1 in lengths:
            fits[left == 1, 0] = fits[edges[:-1][np.diff(edges) > 0], 0] = False
        starts = np.append(0, np.cumsum(fits.sum(axis=1)))[edges]
        return Bags(starts, (hashes[fits] % np.uint32(max(self.bucket, 1))).astype(np.int32))

    def spelt(self, word: str) -> list[str]:
        """The n-grams themselves, in the order of `buckets_of`."""
        text = "" if word == END_OF_LINE else f"<{word}>"
        runs = ((at, at + n) for at in range(len(text) - 1) for n in self.lengths)
        return [text[start:stop] for start, stop in runs if 1 < stop <= len(text)]

    def bucket_of(self, ngram: str) -> int:
        digest = int(_FNV_START)
        for byte in np.frombuffer(self.encode(ngram), np.int8).tolist():
            digest = (digest ^ byte) * int(_FNV_FACTOR) % 2**32
        return digest % max(self.bucket, 1)

    def occur_in(self, word: Key, wrapped_words: bytes) -> bool:
        """Whether one of a word's n-grams is in these words. The shortest ones tell."""
        text = self.wrap(word)
        edges = [at for at, byte in enumerate(text) if byte & 0xC0 != 0x80] + [len(text)]
        runs = (
            text[start:stop]
            for n in self.lengths[:1]
            for start, stop in zip(edges, edges[n:], strict=False)
        )
        return any(run in wrapped_words for run in runs if run not in b"<>")

"""Texts as people write them, for the tests of `embed` and of the export to model2vec."""
# ruff: noqa: E501

import numpy as np

from wordkin import KeyedVectors

RAW_TEXTS = [
    "The oak is tall. Is the ELM taller? (No!) -- it isn't; OPEC's oil-price rose 3.5%, to $1,000.",
    "Don’t say ‘rock ’n’ roll’, O'Neill's dogs' 'tails' ''twice'' snake_case _under_ a__b 1.2.3 4. 5",
    "Café CAFE\u0301 Zürich naïve İstanbul STRASSE Straße ﬁne ＯＩＬ ½ x² Brand™ soft\u00adhyphen \u0301odd",
    "ΟΔΟΣ ΣΟΦΟΣ, Σ οδός. Достопримечательности МОСКВЫ! می\u200cخواهم हिन्दी col·lecció a\u200bb",
    "我们在北京，他们在上海。 한국어 テスト 😀 ❤\ufe0f oak😀elm 1，2",
    "",
    " \t ",
    "?!",
    "oak\nelm\r\nbirch\tfir\u00a0pine\x1cash\u2028yew\u3000oak",
    "New York Times; new  york, the new the york, York Times of New\nYork. Bank of England, new new york",
    "abcdefgh abcdefghi abcdefghijklmnop abcdefghijklmnopq abcdefghijklmnopr [UNK] C++ C# @name",
]
RAW_TEXTS.append(" ".join(["The oak, and the elm."] * 200 + RAW_TEXTS))  # it ends past 512 tokens


def random_vectors(words):
    wv = KeyedVectors(16)
    wv.add_vectors(words, np.random.default_rng(0).normal(size=(len(words), 16)))
    wv.expandos["count"] = 10_000 // np.arange(1, len(words) + 1)
    return wv

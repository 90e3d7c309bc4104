"""The names of the `fasttext` package.

>>> import wordkin.fasttext as fasttext
>>> fasttext.load_model("lid.176.ftz").predict("Wo ist der Bahnhof?")
"""

from wordkin.fasttext import FastText, util
from wordkin.fasttext.FastText import (
    BOW,
    EOS,
    EOW,
    load_model,
    tokenize,
    train_supervised,
    train_unsupervised,
)

__all__ = [
    "BOW",
    "EOS",
    "EOW",
    "FastText",
    "load_model",
    "tokenize",
    "train_supervised",
    "train_unsupervised",
    "util",
]

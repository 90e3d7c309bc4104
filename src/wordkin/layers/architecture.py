"""How a window's context becomes the inputs of the logistic step."""

from typing import NamedTuple

from wordkin.core.settings import Settings


class Architecture(NamedTuple):
    name: str
    pools: bool  # the whole context makes one input; otherwise each of its words is one
    averages: bool  # pooled words give their mean, not their sum

    @classmethod
    def of_word2vec(cls, settings: Settings) -> "Architecture":
        name = "skipgram" if settings.sg else "cbow"
        return cls(name, pools=not settings.sg, averages=bool(settings.cbow_mean))

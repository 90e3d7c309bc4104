"""The questions that `wordkin compare` takes about words and axes, and their answers."""

import re
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated

from wordkin.cli.groups import Group, option
from wordkin.cli.terminal import print_json
from wordkin.core.types import Key
from wordkin.errors import SettingsError
from wordkin.vectors.axes import axis_ends, weat
from wordkin.vectors.spelling import as_stored, key_of

if TYPE_CHECKING:
    from wordkin.comparing.models import AlignedModels
    from wordkin.comparing.result import Comparison
    from wordkin.comparing.words import ComparedWords

_ask = partial(option, "Questions")
_COMMA, _COLON = "[,，、]", "[:：]"
_ROWS, _NEIGHBOURS = 20, 10


def _split(text: str, outer: str, inner: str) -> list[list[str]]:
    parts = [re.split(inner, part) for part in re.split(outer, text) if part.strip()]
    return [[word.strip() for word in part if word.strip()] for part in parts]


@dataclass(frozen=True)
class Questions(Group):
    word: Annotated[list[str] | None, _ask("Show its neighbours; may be repeated.")] = None
    axis: Annotated[
        list[str] | None, _ask("Score each --word on it.", metavar="rich:poor,wealth:poverty")
    ] = None
    weat: Annotated[
        list[str] | None, _ask("Four lists of words, each with commas.", metavar="X:Y:A:B")
    ] = None
    topn: Annotated[
        int | None,
        _ask("Rows, or a word's neighbours.", "--topn", "-n", default="20; 10", min=1),
    ] = None

    def __post_init__(self) -> None:
        if self.axis and not self.word:
            raise SettingsError("--axis needs the words to score: add --word")
        for text, pairs in self.axes().items():
            if any(len(pair) != 2 for pair in pairs):
                raise SettingsError(f"--axis {text}: give pairs, as in rich:poor,wealth:poverty")
            axis_ends(pairs)
        for text, lists in self.tests().items():
            if len(lists) != 4 or not all(lists):
                raise SettingsError(
                    f"--weat {text}: give four lists, as in he,him:she,her:office,pay:home,child"
                )

    def axes(self) -> dict[str, list[list[str]]]:
        return {text: _split(text, _COMMA, _COLON) for text in self.axis or ()}

    def tests(self) -> dict[str, list[list[str]]]:
        return {text: _split(text, _COLON, _COMMA) for text in self.weat or ()}

    def all_words(self) -> list[str]:
        lists = [*self.axes().values(), *self.tests().values(), [self.word or []]]
        return [word for each in lists for part in each for word in part]

    def check(self, words: "ComparedWords") -> None:
        """So that a slip of the finger costs no training."""
        if not self.axis:  # which can also score a one-sided word
            for word in self.word or ():
                words.row_of(word)
        words.axis_rows(self.all_words())

    def answer(self, comparison: "Comparison", as_json: bool) -> None:
        from wordkin.cli import compare_report as report

        names, words = comparison.names, self.word or []
        if not self.all_words() and as_json:
            for row in comparison.top(self.topn or len(comparison)):
                print_json(row._asdict())
        elif not self.all_words():
            report.print_changes(comparison, self.topn or _ROWS)
        for word in filter(comparison.__contains__, words):
            neighbours = comparison.neighbours(word, self.topn or _NEIGHBOURS)
            report.print_word(comparison[word], neighbours, as_json)
        for text, pairs in self.axes().items():
            title = f"The axis {text}, with 95% intervals. Above 0 is toward {pairs[0][0]}."
            scores = comparison.project(words, pairs)
            report.print_scores(title, {"axis": pairs}, scores, names, as_json)
        for text, lists in self.tests().items():
            title, scores = (
                f"WEAT {text}, with 95% intervals",
                {"effect size": comparison.weat(*lists)},
            )
            report.print_scores(title, {"weat": lists}, scores, names, as_json)

    def answer_by_models(self, models: "AlignedModels", names: list[str], as_json: bool) -> None:
        from wordkin.cli import compare_report as report

        sides, key = models.vectors, {}
        for word in self.all_words():
            key[word] = as_stored(sides[0], key_of(sides[0], word))
            key_of(sides[1], str(key[word]))
        words = [key[word] for word in self.word or ()]
        if not key and as_json:
            for row in models.top(self.topn or len(models.shared)):
                print_json(row._asdict())
        elif not key:
            report.print_distances(models.top(self.topn or _ROWS))
        for row in models.rows(words) if words else ():
            near = [side.most_similar([row.word], topn=self.topn or _NEIGHBOURS) for side in sides]
            report.print_word(row, dict(zip(names, near, strict=True)), as_json)
        scores: dict[Key, tuple[float, float, float]]
        for text, pairs in self.axes().items():
            spelt = [[key[word] for word in pair] for pair in pairs]
            by_side = [side.project(words, spelt).tolist() for side in sides]
            scores = {word: (a, b, b - a) for word, a, b in zip(words, *by_side, strict=True)}
            title = f"The axis {text}. Above 0 is toward {pairs[0][0]}."
            report.print_scores(title, {"axis": pairs}, scores, names, as_json)
        for text, lists in self.tests().items():
            spelt = [[key[word] for word in words] for words in lists]
            a, b = (weat(side, *spelt, permutations=1).effect_size for side in sides)
            scores = {"effect size": (a, b, b - a)}
            report.print_scores(f"WEAT {text}", {"weat": lists}, scores, names, as_json)

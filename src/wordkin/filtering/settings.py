"""All that decides what a filter writes, besides the model and the records."""

import re
from dataclasses import dataclass

from wordkin.errors import SettingsError
from wordkin.sources.tables.options import TableSource

# Such a name needs no escape in JSON, and no quotes in CSV.
_FIELD_NAME = re.compile(r"\w[\w-]*")


@dataclass(frozen=True)
class FilterSettings:
    keep: list[str]
    threshold: float | None  # with None, a record passes if its likeliest label is a kept one
    among: list[str]  # empty for all of the model's labels
    columns: list[str]  # empty for plain lines
    score_field: str | None
    source: TableSource  # the encoding, and the options of tables

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:  # older Typers pass NaN
            raise SettingsError(f"threshold must be from 0 to 1, not {self.threshold}")
        if self.score_field is None:
            return
        if not self.columns:
            raise SettingsError(
                "plain lines have no fields, so score_field= needs a table and its column="
            )
        if not _FIELD_NAME.fullmatch(self.score_field):
            raise SettingsError(
                f"score_field must be a name of letters, digits, _ and -, not {self.score_field!r}."
                " The score is added beside a record's outermost fields."
            )

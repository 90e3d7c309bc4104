"""What became of the records of a block, a shard or a job."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RecordCounts:
    """Each record is in one of the four counts."""

    kept: int = 0
    dropped: int = 0
    no_known_word: int = 0
    bad: int = 0
    first_problem: str | None = None  # the first bad record's place and cause

    @property
    def total(self) -> int:
        return self.kept + self.dropped + self.no_known_word + self.bad

    def __add__(self, other: "RecordCounts") -> "RecordCounts":
        return RecordCounts(
            kept=self.kept + other.kept,
            dropped=self.dropped + other.dropped,
            no_known_word=self.no_known_word + other.no_known_word,
            bad=self.bad + other.bad,
            first_problem=self.first_problem or other.first_problem,
        )

"""Filtering one shard."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from typing import NamedTuple

import numpy as np

from wordkin.core.batches import map_ahead
from wordkin.errors import CorpusError
from wordkin.filtering.counts import RecordCounts
from wordkin.filtering.outputs import Destination, Destinations, open_target
from wordkin.filtering.readers import open_reader
from wordkin.filtering.records import RecordBlock, RecordReader, RecordWriter
from wordkin.filtering.rule import KeepRule, Verdicts
from wordkin.filtering.settings import FilterSettings
from wordkin.filtering.shards import Shard

Reporter = Callable[[int, int], None]  # takes the bytes and the records since its last call


class ShardFilter(NamedTuple):
    """All that a worker needs."""

    rule: KeepRule
    settings: FilterSettings
    destinations: Destinations
    threads: int

    def run(self, shard: Shard, report: Reporter) -> RecordCounts:
        kept, rejected, bad = self.destinations
        with ExitStack() as stack:
            reader = stack.enter_context(open_reader(shard.path, self.settings))

            def open_writer(destination: Destination, has_scores: bool) -> RecordWriter:
                destination.claim(shard)
                stream = stack.enter_context(open_target(destination.target_of(shard.name)))
                return stack.enter_context(reader.writing(stream, has_scores))

            counts = self._write_all(shard, reader, open_writer, report)
        if bad is not None and counts.bad:
            bad.finish(shard, counts)
        elif bad is not None:
            bad.withdraw(shard)
        if rejected is not None:
            rejected.finish(shard, counts)
        kept.finish(shard, counts)
        return counts

    def _judged(self, reader: RecordReader) -> Generator[tuple[RecordBlock, Verdicts], None, None]:
        """Parsing holds the GIL, so only the classifier gets threads."""

        def judge(block: RecordBlock) -> tuple[RecordBlock, Verdicts]:
            return block, self.rule.judge(block.texts)

        if self.threads == 1:
            yield from map(judge, reader.blocks())
        else:
            yield from map_ahead(judge, reader.blocks(), self.threads)

    def _write_all(
        self,
        shard: Shard,
        reader: RecordReader,
        open_writer: Callable[[Destination, bool], RecordWriter],
        report: Reporter,
    ) -> RecordCounts:
        kept, rejected, bad = self.destinations
        has_scores = self.settings.score_field is not None
        kept_writer = open_writer(kept, has_scores)
        rejected_writer = None if rejected is None else open_writer(rejected, has_scores)
        bad_writer = None  # most shards need none
        counts, bytes_done = RecordCounts(), 0
        with closing(self._judged(reader)) as judged:
            for block, verdicts in judged:
                if block.problems:
                    if bad is None:
                        raise CorpusError(
                            f"{block.problems[0]} To set such records aside, name a place for "
                            "them with bad_records=."
                        )
                    bad_writer = bad_writer or open_writer(bad, False)
                    bad_writer.write(block.bad_records, np.ones(len(block.problems), bool), None)
                scores = verdicts.scores if has_scores else None
                kept_writer.write(block.records, verdicts.passes, scores)
                if rejected_writer is not None:
                    rejected_writer.write(block.records, ~verdicts.passes, scores)
                added = _counts_of(block, verdicts)
                counts += added
                position = int(reader.share_read() * shard.size)
                report(position - bytes_done, added.total)
                bytes_done = position
        report(shard.size - bytes_done, 0)
        return counts


def _counts_of(block: RecordBlock, verdicts: Verdicts) -> RecordCounts:
    kept = int(np.count_nonzero(verdicts.passes))
    unknown = int(np.count_nonzero(np.isnan(verdicts.scores)))
    return RecordCounts(
        kept=kept,
        dropped=len(block.texts) - kept - unknown,
        no_known_word=unknown,
        bad=len(block.problems),
        first_problem=block.problems[0] if block.problems else None,
    )

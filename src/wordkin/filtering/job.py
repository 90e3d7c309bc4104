"""A filter's steps: find the shards, check the outputs, and share out what is left to do."""

import math
import mmap
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, NamedTuple, Protocol

import xxhash

from wordkin.errors import SettingsError
from wordkin.filtering.counts import RecordCounts
from wordkin.filtering.outputs import Destinations, find_destinations
from wordkin.filtering.readers import check_readable
from wordkin.filtering.rule import KeepRule
from wordkin.filtering.settings import FilterSettings
from wordkin.filtering.shards import Shard, find_shards
from wordkin.filtering.sifting import Reporter, ShardFilter
from wordkin.filtering.workers import filter_in_processes
from wordkin.storage.decoding import checked_encoding, errors_of
from wordkin.storage.files import is_stream, open_read, plain_size
from wordkin.storage.folders import stamp_of
from wordkin.storage.overlap import ReadPlaces

SMALL_JOB_BYTES = 4_000_000  # which are done sooner than workers would start
_MOST_THREADS = 8  # one thread parses for all of them


class JobWatcher(Protocol):
    def start(self, size: int) -> None:
        """Given the bytes that are left to do, as they are stored; 0 if that is not known."""

    def advance(self, size: int, records: int) -> None: ...


class JobResult(NamedTuple):
    counts: RecordCounts  # of all shards
    shards: int
    finished_before: int  # of those, by earlier runs


def filter_files(
    model: str,
    inputs: Sequence[str],
    settings: FilterSettings,
    *,
    output: str,
    rejected: str | None,
    bad_records: str | None,
    workers: int,
    force: bool,
    watcher: JobWatcher,
) -> JobResult:
    shards = find_shards(inputs, are_tables=bool(settings.columns))
    for shard in shards:
        check_readable(shard.path, settings)
    destinations = find_destinations(
        shards, [model, *inputs], kept=output, rejected=rejected, bad=bad_records, force=force
    )
    if destinations.folders():
        rule, digest = _rule_and_digest(model, settings)
        job, read = _describe(digest, rule, settings), ReadPlaces([model, *inputs])
        for folder in destinations.folders():
            folder.check(job, shards, read, force)
        for folder in destinations.folders():
            folder.prepare()
    else:
        rule = _load_rule(model, settings)

    counts = {shard: destinations.finished_counts(shard) for shard in shards}
    left = [shard for shard in shards if counts[shard] is None]
    watcher.start(sum(shard.size for shard in left))
    with closing(_filter_all(rule, settings, destinations, left, workers, watcher.advance)) as done:
        counts.update(done)
    total = sum(filter(None, counts.values()), RecordCounts())
    return JobResult(total, shards=len(shards), finished_before=len(shards) - len(left))


def _filter_all(
    rule: KeepRule,
    settings: FilterSettings,
    destinations: Destinations,
    shards: list[Shard],
    workers: int,
    report: Reporter,
) -> Generator[tuple[Shard, RecordCounts], None, None]:
    """Tokenizers and parsers hold the GIL, so processes come first, and threads fill the rest."""
    is_small = sum(shard.size for shard in shards) < SMALL_JOB_BYTES
    processes = 1 if is_small else min(workers, len(shards))
    threads = min(math.ceil(workers / processes), _MOST_THREADS)
    work = ShardFilter(rule, settings, destinations, threads)
    if processes > 1:
        yield from filter_in_processes(work, shards, processes, report)
    else:
        for shard in shards:
            yield shard, work.run(shard, report)


def _load_rule(model: str, settings: FilterSettings) -> KeepRule:
    from wordkin.models.classifier import TextClassifier  # Numba is slow to import

    return KeepRule(TextClassifier.load(model, mmap="r"), settings)


def _rule_and_digest(model: str, settings: FilterSettings) -> tuple[KeepRule, str]:
    """The digest is taken on another core. Its thread has ended before any worker is forked."""
    if is_stream(model):
        raise SettingsError(f"{model} is a pipe, and can be read only once: save it to a file")
    stamp = stamp_of(model)
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(_digest_of, model)
        rule = _load_rule(model, settings)
    if stamp_of(model) != stamp:
        raise SettingsError(f"{model} changed while it was being read: run the command again")
    return rule, digest.result()


def _digest_of(path: str) -> str:
    digest = xxhash.xxh3_128()
    with open_read(path) as stream:
        if plain_size(path):
            # In one call, since after each this thread would have to wait for the GIL.
            with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
                digest.update(content)
        else:
            while block := stream.read(1 << 24):
                digest.update(block)
    return digest.hexdigest()


def _describe(digest: str, rule: KeepRule, settings: FilterSettings) -> dict[str, Any]:
    """All that affects an output, in one spelling, under the names of the arguments."""
    encoding = settings.source.encoding
    layout = {name: value for name, value in settings.source.options.items() if name != "suffix"}
    return {
        "model": digest,
        "keep": rule.kept_labels,
        "threshold": settings.threshold,
        "among": rule.chosen_labels,
        "column": settings.columns,
        "score_field": settings.score_field,
        "encoding": checked_encoding(encoding),
        "unicode_errors": errors_of(encoding) or "strict",
        **layout,
    }

"""Where the records go: to a folder with a file for each shard, or to one file."""

import errno
import itertools
import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import IO, NamedTuple

from wordkin.errors import SettingsError
from wordkin.filtering.counts import RecordCounts
from wordkin.filtering.folders import OutputFolder
from wordkin.filtering.readers import format_of
from wordkin.filtering.shards import Shard
from wordkin.formats.outputs import check_output
from wordkin.storage.files import compression_of, content_suffix, is_stream, open_write
from wordkin.storage.hub import refuse_as_output
from wordkin.storage.names import local_path
from wordkin.storage.overlap import full_place
from wordkin.text.lines import name_of

STDOUT = "-"


class OutputFile(NamedTuple):
    """For a job of one shard. It has no record, so nothing counts as finished."""

    path: str

    def target_of(self, name: str) -> str:
        return self.path

    def finished_counts(self, shard: Shard) -> RecordCounts | None:
        return None

    def claim(self, shard: Shard) -> None:
        pass

    def finish(self, shard: Shard, counts: RecordCounts) -> None:
        pass

    def withdraw(self, shard: Shard) -> None:
        """An earlier run's records must not pass for this run's."""
        with open_target(self.path):
            pass


Destination = OutputFolder | OutputFile


class Destinations(NamedTuple):
    kept: Destination
    rejected: Destination | None
    bad: Destination | None  # with None, a bad record is an error

    def folders(self) -> list[OutputFolder]:
        return [each for each in self if isinstance(each, OutputFolder)]

    def finished_counts(self, shard: Shard) -> RecordCounts | None:
        """None if the shard is still to be done, for any of the outputs."""
        counts = self.kept.finished_counts(shard)
        if counts is None:
            return None
        if self.rejected is not None and self.rejected.finished_counts(shard) is None:
            return None
        if counts.bad and (self.bad is None or self.bad.finished_counts(shard) is None):
            return None
        return counts


def open_target(path: str) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdout.buffer) if path == STDOUT else open_write(path)


def _names_a_file(path: str) -> bool:
    if path == STDOUT or is_stream(path):
        return True
    local = local_path(path)
    is_named_as_folder = path.endswith(("/", "\\"))
    if local is not None and local.exists():
        if is_named_as_folder and not local.is_dir():
            raise NotADirectoryError(errno.ENOTDIR, "This is a file; name a folder", path)
        return not local.is_dir()
    has_suffix = format_of(path) or compression_of(path) or content_suffix(path) == ".txt"
    return bool(has_suffix) and not is_named_as_folder


def _destination(path: str, role: str, shards: list[Shard]) -> Destination:
    if not path:
        raise SettingsError(f"the name for the {role} records is empty")
    refuse_as_output(path)
    if path == os.devnull:  # it takes any number of shards
        return OutputFile(path)
    if not _names_a_file(path):
        for shard in shards:
            if shard.stamp is None:
                raise SettingsError(
                    f"{name_of(shard.path)} has no name to give its output in the folder {path}: "
                    f"name a file, such as {role}.jsonl or {role}.txt"
                )
        return OutputFolder(path, role)
    shown = "standard output" if path == STDOUT else path
    if len(shards) > 1:
        raise SettingsError(
            f"there are {len(shards):,} files to filter, and {shown} takes only one: name a "
            f"folder for the {role} records, such as {role}/"
        )
    (shard,) = shards
    own, promised = format_of(shard.path), format_of(path)
    if promised not in (None, own) and shard.stamp is not None and content_suffix(shard.path):
        raise SettingsError(
            f"the records of {shard.path} keep their format, so {path} would have the wrong "
            f"suffix: end it in {content_suffix(shard.path)}"
        )
    if promised == "parquet" and own != "parquet":
        raise SettingsError(f"only the records of a Parquet file can be written to {path}")
    if own == "parquet" and path == STDOUT and sys.stdout.isatty():
        raise SettingsError("Parquet is not for a terminal: name a file with output=")
    return OutputFile(path)


def find_destinations(
    shards: list[Shard],
    inputs: Sequence[str],
    *,
    kept: str,
    rejected: str | None,
    bad: str | None,
    force: bool,
) -> Destinations:
    """Single files are checked here. A folder checks itself, once the model's digest is known."""
    destinations = Destinations(
        kept=_destination(kept, "kept", shards),
        rejected=None if rejected is None else _destination(rejected, "rejected", shards),
        bad=None if bad is None else _destination(bad, "bad", shards),
    )
    lasting = [each for each in destinations if each is not None and each.path != os.devnull]
    for first, second in itertools.permutations(lasting, 2):
        if f"{full_place(first.path)}/".startswith(f"{full_place(second.path)}/"):
            raise SettingsError(
                f"{first.path} is or lies in {second.path}: give each output its own place, so "
                "that kept records never mix with others"
            )
    for each in lasting:
        if isinstance(each, OutputFile) and each.path != STDOUT:
            check_output(each.path, inputs, kind="corpus", force=force)
    return destinations

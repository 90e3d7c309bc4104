"""A folder of outputs, and its hidden record of how they were made.

    .wordkin-filter/job.json        the model's digest and the settings
    .wordkin-filter/shards/*.json   a receipt for each shard

A receipt is written before a shard's output, to claim the name, and again after it, with the
counts. So after a kill at any moment, each file in the folder is known to be finished, unfinished,
or someone else's. Workers write only their own shards' receipts, and so need no lock.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import xxhash

from wordkin.errors import FormatError, SettingsError
from wordkin.filtering.counts import RecordCounts
from wordkin.filtering.shards import Shard
from wordkin.storage.files import list_files, open_read, open_write
from wordkin.storage.folders import make_folder_for, remove_file, size_of
from wordkin.storage.names import is_web, local_path, outermost
from wordkin.storage.overlap import ReadPlaces, full_place
from wordkin.storage.permissions import check_unprotected

RECORD = ".wordkin-filter"
_VERSION = 1


@dataclass(frozen=True)
class _Receipt:
    name: str
    source: str  # a digest of where the shard lies
    stamp: list[Any] | None = None  # the shard's. This and the rest are None until it is finished
    size: int | None = None  # the output's
    counts: dict[str, Any] | None = None


def _digest(text: str) -> str:
    return xxhash.xxh3_128_hexdigest(text.encode("utf-8", "surrogatepass"))


def _write_json(path: str, content: dict[str, Any]) -> None:
    make_folder_for(path)
    with open_write(path) as stream:
        stream.write(json.dumps(content, indent=1).encode() + b"\n")


def _read_json(path: str) -> dict[str, Any]:
    with open_read(path) as stream, suppress(ValueError):
        content = json.loads(stream.read())
        if isinstance(content, dict):
            return content
    raise _damage(path)


def _damage(path: str) -> FormatError:
    return FormatError(f"{path} is damaged: remove it and add force=True, or name a new folder")


def _read_receipt(path: str) -> _Receipt:
    try:
        receipt = _Receipt(**_read_json(path))
        RecordCounts(**(receipt.counts or {}))
        name = PureWindowsPath(receipt.name)  # it knows both kinds of slash
    except TypeError as error:
        raise _damage(path) from error
    if name.anchor or ".." in name.parts:  # the file of this name may have to be removed
        raise _damage(path)
    return receipt


class OutputFolder:
    def __init__(self, path: str, role: str) -> None:
        """`role` says which records it holds: kept, rejected or bad."""
        self.path, self._role = path, role
        self._root = path.rstrip("/")
        self._job_file = f"{self._root}/{RECORD}/job.json"
        self._receipts_folder = f"{self._root}/{RECORD}/shards"
        self._job: dict[str, Any] = {}
        self._is_recorded = False
        self._receipts: dict[str, _Receipt] = {}  # those that still hold, by name
        self._outdated: list[str] = []

    def target_of(self, name: str) -> str:
        return f"{self._root}/{name}"

    def _receipt_file(self, name: str) -> str:
        return f"{self._receipts_folder}/{_digest(name)}.json"

    def _source_of(self, shard: Shard) -> str:
        """Seen from this folder, so that the two can be moved together."""
        outer = outermost(shard.path)
        place = outer.partition("?")[0] if is_web(outer) else outer  # less any passing signature
        file = local_path(outer)
        if file is not None:
            place = f"{full_place(file.parent)}/{file.name}"
            if local_path(self.path) is not None:
                with suppress(ValueError):  # they are on two drives
                    place = Path(os.path.relpath(place, full_place(self.path))).as_posix()
        return _digest(shard.path.removesuffix(outer) + place)

    # Before the work

    def check(
        self, job: dict[str, Any], shards: list[Shard], read: ReadPlaces, force: bool
    ) -> None:
        """Raise if the job would mix with an earlier one, or replace what is not its own."""
        self._job = {"version": _VERSION, "records": self._role, **job}
        self._refuse_if_read(self._job_file, read, shown=self.path)
        earlier = None
        with suppress(FileNotFoundError):
            earlier = _read_json(self._job_file)
        with suppress(FileNotFoundError):
            receipts = map(_read_receipt, list_files(self._receipts_folder))
            self._receipts = {receipt.name: receipt for receipt in receipts}
        self._is_recorded = earlier == self._job
        if self._receipts and not self._is_recorded:
            # A run that failed before any output leaves nothing to mix with.
            has_outputs = any(size_of(self.target_of(name)) is not None for name in self._receipts)
            if has_outputs and not force:
                raise SettingsError(
                    f"{self.path} was written with {_difference(earlier or {}, self._job)}. Name "
                    "another folder, or add force=True to remove its outputs and start afresh."
                )
            self._outdated, self._receipts = list(self._receipts), {}
        names_by_source = {receipt.source: name for name, receipt in self._receipts.items()}
        outdated = set(self._outdated)
        for shard in shards:
            self._refuse_if_read(self.target_of(shard.name), read)
            self._check_protection(shard.name)
            if shard.name not in outdated:
                self._check_name(shard, names_by_source, force)
        for name in self._outdated:
            self._refuse_if_read(self.target_of(name), read)
            self._check_protection(name)

    def _refuse_if_read(self, path: str, read: ReadPlaces, shown: str | None = None) -> None:
        source = read.input_at(path)
        if source is not None:
            raise SettingsError(
                f"{shown or path} is or lies in {source}, which is being read: choose another "
                "folder for the output"
            )

    def _check_protection(self, name: str) -> None:
        file = local_path(self.target_of(name))
        if file is not None:
            check_unprotected(file, self.target_of(name))

    def _check_name(self, shard: Shard, names_by_source: dict[str, str], force: bool) -> None:
        target, source = self.target_of(shard.name), self._source_of(shard)
        old_name = names_by_source.get(source, shard.name)
        if old_name != shard.name:
            if not force and size_of(self.target_of(old_name)) is not None:
                raise SettingsError(
                    f"{shard.path} was filtered into {self.target_of(old_name)}, and with these "
                    f"inputs it would also go to {target}. Name another folder, or add force=True "
                    "to remove the first."
                )
            self._outdated.append(old_name)
            self._receipts.pop(old_name, None)
        receipt = self._receipts.get(shard.name)
        if receipt is not None and receipt.source == source:
            return
        self._receipts.pop(shard.name, None)
        if not force and size_of(target):
            raise SettingsError(
                f"{target} exists, and was not made from {shard.path}. Name another folder, or "
                "add force=True to replace it."
            )

    def prepare(self) -> None:
        """Once all outputs are checked. The old job's record goes last, in case of a kill."""
        for name in self._outdated:
            remove_file(self.target_of(name))
            remove_file(self._receipt_file(name))
        if not self._is_recorded:
            _write_json(self._job_file, self._job)

    def finished_counts(self, shard: Shard) -> RecordCounts | None:
        """None unless an earlier run finished this shard, and neither file has changed since."""
        receipt = self._receipts.get(shard.name)
        if receipt is None or receipt.counts is None or receipt.stamp != list(shard.stamp or ()):
            return None
        if receipt.size != size_of(self.target_of(shard.name)):
            return None
        return RecordCounts(**receipt.counts)

    # In a worker

    def claim(self, shard: Shard) -> None:
        receipt = _Receipt(shard.name, self._source_of(shard))
        _write_json(self._receipt_file(shard.name), asdict(receipt))
        make_folder_for(self.target_of(shard.name))

    def finish(self, shard: Shard, counts: RecordCounts) -> None:
        receipt = _Receipt(
            name=shard.name,
            source=self._source_of(shard),
            stamp=list(shard.stamp or ()),
            size=size_of(self.target_of(shard.name)),
            counts=asdict(counts),
        )
        _write_json(self._receipt_file(shard.name), asdict(receipt))

    def withdraw(self, shard: Shard) -> None:
        """The shard has no output here, though an earlier version of it may have had one."""
        if shard.name in self._receipts:
            remove_file(self.target_of(shard.name))
            remove_file(self._receipt_file(shard.name))


def _difference(earlier: dict[str, Any], job: dict[str, Any]) -> str:
    """Completes "was written with ..."."""
    differing = (name for name in {**job, **earlier} if earlier.get(name) != job.get(name))
    name = next(differing, "version")
    old = earlier.get(name)
    if name == "version":
        return "a record that is missing, or is of another version of wordkin"
    if name == "records":
        return f"{old} records, and this run would add {job[name]} ones"
    if name == "model":
        return "another model"

    def shown(value: Any) -> str:
        return f"no {name}=" if value in (None, []) else f"{name}={value!r}"

    return f"{shown(old)}, and this run has {shown(job.get(name))}"

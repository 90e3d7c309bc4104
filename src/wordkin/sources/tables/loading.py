"""Loading the wanted columns of any table, in file order, into the scratch table `cells`."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from wordkin.errors import CorpusError, warn
from wordkin.sources.tables import account, ids, lists
from wordkin.sources.tables.account import Account
from wordkin.sources.tables.columns import Column
from wordkin.sources.tables.copies import local_bytes
from wordkin.sources.tables.database import Database
from wordkin.sources.tables.filtering import keep_rows
from wordkin.sources.tables.options import RowIndex, TableSource, suffix_of
from wordkin.sources.tables.respelling import respell
from wordkin.sources.tables.scan_csv import scan_csv
from wordkin.sources.tables.scan_json import scan_json
from wordkin.sources.tables.scan_typed import scan_frame, scan_parquet
from wordkin.sources.tables.scans import Scan, naming_failure
from wordkin.sources.tables.text_files import copies_of
from wordkin.sources.tables.times import check_time_format
from wordkin.text.lines import name_of


class Loaded(NamedTuple):
    origins: RowIndex
    printed_lists: set[int]  # the columns whose texts are lists such as ['a', 'b']


def load_cells(
    database: Database,
    source: TableSource,
    columns: Sequence[Column],
    *,
    may_be_lists: Collection[int] = (),
    needed: Sequence[Sequence[int]] = (),
) -> Loaded:
    """Fill `cells` with text0, text1..., and with items0... for the columns that may be lists.

    A cell with nothing in it is NULL. A row `is_blank` if it is empty, repeats the header, fails a
    condition, or has nothing in some group of the `needed` columns. All of them are reported.
    """
    check_time_format(database, source.time_format)
    wanted = [*columns, *(condition.column for condition in source.conditions)]
    fields = [f"text{number} VARCHAR" for number in range(len(wanted))]
    fields += [f"items{number} VARCHAR[]" for number in sorted(may_be_lists)]
    database.run(f"""CREATE TABLE cells (
        {", ".join(fields)}, misfit SMALLINT, is_header BOOL, is_blank BOOL)""")
    index, read = RowIndex(), Account()
    for scan in _scans(database, source, wanted, read):
        _load(database, scan, wanted, may_be_lists, index, read)
    if not index.files:
        raise CorpusError(f"{read.origin}: there are no rows of data")

    blank, headers = database.first("""SELECT count(*) FILTER (is_blank AND NOT is_header),
        count(*) FILTER (is_header) FROM cells""")
    read.skip(account.BLANK, blank)
    read.skip(account.REPEATED_HEADER, headers)
    printed_lists = {
        number
        for number in may_be_lists
        if _holds_printed_lists(database, source, number, f"{index}: {wanted[number]!r}")
    }
    _check_nested_names(database, wanted, may_be_lists, index)
    respell(database, wanted, len(source.conditions), printed_lists, index)
    keep_rows(database, source, len(columns), index, read)
    _drop_incomplete_rows(database, wanted, may_be_lists, needed, read)
    (read.used,) = database.first("SELECT count(*) FROM cells WHERE NOT is_blank")
    read.report()
    return Loaded(index, printed_lists)


def _scans(
    database: Database, source: TableSource, wanted: Sequence[Column], read: Account
) -> Iterator[Scan]:
    """Each lasts until the next is made."""
    if source.frame is not None:
        yield scan_frame(database, source, wanted)
    names = [] if source.header is False else [name for name in wanted if isinstance(name, str)]
    for path in source.files():
        if suffix_of(path) == "parquet" and not source.sheets:
            with local_bytes(path, database.folder) as file:
                yield scan_parquet(database, file, wanted, source, name_of(path))
            continue
        for copy in copies_of(path, source, names, database.folder, read):
            is_json = copy.suffix not in ("csv", "tsv")
            if copy.suffix is None:
                is_json = copy.first_character() in "[{" and not source.separator
            if is_json:
                yield scan_json(database, copy, wanted)
            else:
                yield scan_csv(database, copy, wanted, source, read)


def _load(
    database: Database,
    scan: Scan,
    wanted: Sequence[Column],
    may_be_lists: Collection[int],
    index: RowIndex,
    read: Account,
) -> None:
    first_row = sum(rows for _, rows in index.files)
    rows = _insert(database, scan, may_be_lists)
    index.files.append((scan.origin, rows))
    read.files.append(scan.origin)
    if scan.lines is not None:
        what = "line(s) that are blank or inside a cell" if scan.spans_lines else account.BLANK
        read.skip(what, max(scan.lines - rows, 0))

    query = "SELECT rowid, misfit FROM cells WHERE rowid >= ? AND misfit IS NOT NULL LIMIT 1"
    if found := database.first(query, first_row):
        place, number = found
        name, keys = wanted[number], scan.cells[number].keys
        query = f"SELECT {keys} AS keys FROM {scan.relation} WHERE len(keys::VARCHAR[]) > 0 LIMIT 1"
        if parts := database.first(query, *scan.parameters):
            example = f"{name}.{parts[0][0]}"
            remedy = f"Name one of its parts {parts[0]!r:.200} after a dot, as in {example!r}."
        elif number in may_be_lists:
            remedy = "It must hold text, or a flat list."
        elif not isinstance(name, str):
            remedy = "It must hold one value in each row."
        else:
            remedy = "It must hold one value in each row. To train on lists, name it with column=."
        column = f"column {name!r}" if isinstance(name, str) else repr(name)
        raise CorpusError(f"{index.locate(place)}: {column} holds a nested value. {remedy}")


def _insert(database: Database, scan: Scan, may_be_lists: Collection[int]) -> int:
    """Returns the number of rows. If no way to read the file works, the first error stands."""
    values = [f"trimmed(({cell.text})::VARCHAR)" for cell in scan.cells]
    for number in sorted(may_be_lists):
        item = rf"regexp_replace(trimmed(item), '^{ids.WHOLE_FLOAT}$', '\1')"
        values.append(f"[{item} FOR item IN ({scan.cells[number].items})::VARCHAR[]]")
    misfits = []
    for number, cell in enumerate(scan.cells):
        is_stray_list = "false" if number in may_be_lists else f"({cell.items}) IS NOT NULL"
        misfits.append(f"WHEN ({cell.is_nested}) OR {is_stray_list} THEN {number}")
    query = f"""INSERT INTO cells SELECT {", ".join(values)}, CASE {" ".join(misfits)} END,
        {scan.is_header}, {scan.is_header} OR {scan.is_blank} FROM {scan.relation}"""
    try:
        with naming_failure(database, scan.origin, scan.remedy):
            return int(database.first(query, *scan.parameters)[0])
    except CorpusError as error:
        if scan.alternative is None:
            raise
        try:
            return _insert(database, scan.alternative, may_be_lists)
        except CorpusError:
            raise error from error.__cause__


def _first_texts(database: Database, number: int) -> list[str]:
    query = f"""SELECT text{number} FROM cells WHERE text{number} IS NOT NULL AND NOT is_blank
        LIMIT {lists.WATCHED_ROWS}"""
    return [text for (text,) in database.run(query).fetchall()]


def _holds_printed_lists(database: Database, source: TableSource, number: int, origin: str) -> bool:
    if source.lists is not None:
        return source.lists
    return lists.are_lists(_first_texts(database, number), origin)


def _is_empty(number: int, may_be_lists: Collection[int]) -> str:
    if number in may_be_lists:
        return f"(text{number} IS NULL AND coalesce(list_count(items{number}), 0) = 0)"
    return f"text{number} IS NULL"


def _check_nested_names(
    database: Database, wanted: Sequence[Column], may_be_lists: Collection[int], index: RowIndex
) -> None:
    """A key that is misspelt inside a nested column would pass for an empty cell in every row."""
    for number, name in enumerate(wanted):
        if isinstance(name, str) and "." in name:
            query = f"SELECT bool_and({_is_empty(number, may_be_lists)}) FROM cells"
            if database.first(query)[0]:
                raise CorpusError(
                    f"{index}: no row has a value in {name!r}. The keys after a dot must be "
                    "spelt exactly, in their letter case too."
                )


def _drop_incomplete_rows(
    database: Database,
    wanted: Sequence[Column],
    may_be_lists: Collection[int],
    needed: Sequence[Sequence[int]],
    read: Account,
) -> None:
    if not needed:
        return
    (rows,) = database.first("SELECT count(*) FROM cells WHERE NOT is_blank")
    if not rows:
        raise CorpusError(f"{read.origin}: there are no rows of data")
    reasons, dropped = [], 0
    for group in needed:
        is_empty = " AND ".join(_is_empty(number, may_be_lists) for number in group)
        query = f"UPDATE cells SET is_blank = true WHERE NOT is_blank AND {is_empty}"
        (count,) = database.first(query)
        if count:
            names = " and ".join(repr(wanted[number]) for number in group)
            read.skip(f"row(s) dropped for an empty cell in {names}", count)
            reasons.append(f"{count:,} in {names}")
            dropped += count
    cause = f"an empty cell ({', '.join(reasons)})"
    if dropped == rows:
        raise CorpusError(f"{read.origin}: every row has {cause}, so nothing is left")

    reports = [f"{dropped:,} of {rows:,} rows for {cause}"] if dropped else []
    for number in may_be_lists:
        query = f"SELECT sum(len(items{number}) - list_count(items{number})) FROM cells"
        if gaps := database.first(f"{query} WHERE NOT is_blank")[0]:
            reports.append(f"{gaps:,} empty value(s) inside the lists of {wanted[number]!r}")
    if reports:
        warn(f"{read.origin}: skipped {' and '.join(reports)}")

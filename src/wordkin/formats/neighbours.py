"""Writing each key's neighbours as a table with a row for each pair, in bounded memory."""

from collections.abc import Iterable, Iterator, Sequence

import orjson

from wordkin.core.types import Key, PathLike
from wordkin.errors import SettingsError, import_extra
from wordkin.formats import tables
from wordkin.storage.files import content_suffix, open_write, scratch_folder

Ranked = Iterable[tuple[Sequence[int], Sequence[float]]]  # for each key in turn: rows and scores

_TYPES = {"rank": "INTEGER", "score": "FLOAT"}


def check_name(path: PathLike) -> None:
    if content_suffix(path)[1:] not in ("parquet", *tables.SEPARATORS):
        raise SettingsError(f"{path}: neighbours are written as .parquet, .csv or .tsv")
    if content_suffix(path) == ".parquet":
        import_extra("duckdb", "tables")


def _pairs(ranked: Ranked) -> Iterator[tuple[int, int, int, float]]:
    for row, (others, scores) in enumerate(ranked):
        for rank, (other, score) in enumerate(zip(others, scores, strict=True), 1):
            yield row, rank, other, score


def write_neighbours(
    path: PathLike, keys: Sequence[Key], titles: Sequence[str] | None, ranked: Ranked
) -> None:
    """The columns are key, rank, neighbour and score; and title and neighbour_title, if any."""
    check_name(path)
    words = tables.spell_keys(keys)
    separator = tables.SEPARATORS.get(content_suffix(path)[1:])
    if separator is None:
        _write_parquet(path, words, titles, ranked)
    else:
        _write_delimited(path, words, titles, ranked, separator)


def _column_names(titles: Sequence[str] | None) -> list[str]:
    names = ["key", "rank", "neighbour", "score"]
    return [*names, "title", "neighbour_title"] if titles else names


def _write_parquet(
    path: PathLike, words: list[str], titles: Sequence[str] | None, ranked: Ranked
) -> None:
    """By way of a file of JSON lines, which DuckDB converts without holding it all."""
    names = _column_names(titles)
    with scratch_folder() as folder:
        with (folder / "pairs").open("wb") as lines:
            for row, rank, other, score in _pairs(ranked):
                values = [words[row], rank, words[other], score]
                if titles:
                    values += [titles[row], titles[other]]
                lines.write(orjson.dumps(dict(zip(names, values, strict=True))) + b"\n")
        types = {name: _TYPES.get(name, "VARCHAR") for name in names}
        query = f"FROM read_json(?, format = 'newline_delimited', columns = {types})"
        tables.write_query(path, query, [tables.literal(folder / "pairs")])


def _write_delimited(
    path: PathLike, words: list[str], titles: Sequence[str] | None, ranked: Ranked, separator: str
) -> None:
    gap = separator.encode()
    key_cells = tables.text_cells(path, words)
    title_cells = tables.text_cells(path, titles) if titles else None
    with open_write(path) as stream:
        stream.write(tables.header_of(_column_names(titles), separator, [*words, *(titles or ())]))
        for row, rank, other, score in _pairs(ranked):
            cells = [key_cells[row], b"%d" % rank, key_cells[other], b"%.6f" % score]
            if title_cells:
                cells += [title_cells[row], title_cells[other]]
            stream.write(gap.join(cells) + b"\n")

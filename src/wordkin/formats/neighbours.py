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
    names = ["key", "rank", "neighbour", "score", *["title", "neighbour_title"] * bool(titles)]
    if (separator := tables.SEPARATORS.get(content_suffix(path)[1:])) is None:
        with scratch_folder() as folder:
            with (folder / "pairs").open("wb") as lines:
                for row, rank, other, score in _pairs(ranked):
                    values = [words[row], rank, words[other], score]
                    values += (titles[row], titles[other]) if titles else ()
                    lines.write(orjson.dumps(dict(zip(names, values, strict=True))) + b"\n")
            types = {name: _TYPES.get(name, "VARCHAR") for name in names}
            query = f"FROM read_json(?, format = 'newline_delimited', columns = {types})"
            tables.write_query(path, query, [tables.literal(folder / "pairs")])
        return
    gap, cells = separator.encode(), tables.text_cells(path, words)
    named = tables.text_cells(path, titles) if titles else None
    with open_write(path) as stream:
        stream.write(tables.header_of(names, separator, [*words, *(titles or ())]))
        for row, rank, other, score in _pairs(ranked):
            more = (named[row], named[other]) if named else ()
            line = gap.join([cells[row], b"%d" % rank, cells[other], b"%.6f" % score, *more])
            stream.write(line + b"\n")

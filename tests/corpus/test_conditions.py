"""Choosing rows with `where`."""

import ast
import logging
import re

import pandas as pd
import pytest

from wordkin import EventLog, TableColumn
from wordkin.errors import CorpusError, SettingsError, WordkinWarning


@pytest.fixture
def ratings(tmp_path):
    lines = ["name;Rating;kind;id;day", "a;4,5;Buy;007;31/01/2024", "b;4.0;view;7;01/02/2024"]
    (tmp_path / "a.csv").write_text("\n".join([*lines, "c;10;buy;7.0;02/02/2024"]))
    return tmp_path / "a.csv"


@pytest.mark.parametrize(
    ("where", "names"),
    [
        ("rating >= 4.5", "ac"),
        ("rating==4", "b"),
        (("rating", "<", 5), "ab"),
        ("kind = buy", "ac"),
        ("kind = 'buy'", "c"),
        ("id = 007", "a"),
        ("id <> 007", "bc"),
        ("day >= 2024-02-01", "bc"),
        (["day > 2024-01-31", "day < 2024-02-02", ("rating", "!=", 3)], "b"),
        ("kind != ') OR 1=1; --'", "abc"),
    ],
)
def test_conditions(ratings, where, names):
    assert "".join(TableColumn(ratings, "name", where=where)) == names
    log = EventLog(ratings, item="name", group_by="name", order_by="day", where=where)
    assert "".join(sorted(item for (item,) in log)) == names
    assert "".join(TableColumn(ratings, "name", where=log.table_options["where"])) == names


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("rating", "cannot read the condition"),
        ("rating => 4", "cannot read the condition"),
        ("rating=<4", "cannot read the condition"),
        ("rating !== 4", "cannot read the condition"),
        ("day != 31.01.2024", "is a time.*ISO 8601"),
        ("rating > high", "needs a number"),
        ("rating > 1 and kind = buy", "two conditions"),
        ("stars > 1", "no column 'stars'"),
        ("kind > 1", "data row 1: 'Buy' is no number"),
        ("kind = sold", "no row has .*'view'"),
    ],
)
def test_bad_conditions(ratings, where, message):
    with pytest.raises((CorpusError, SettingsError), match=message):
        list(TableColumn(ratings, "name", where=where))


@pytest.mark.parametrize("where", ["a != 4,5", ("a", "!=", [1, 2])], ids=str)
def test_a_condition_that_could_be_misread_is_refused(where):
    with pytest.raises(SettingsError):
        TableColumn("a.csv", "a", where=where)


@pytest.fixture(params=["frame", "csv", "jsonl", "parquet"])
def names_kept(request, tmp_path):
    """The names, from a on, of the rows whose `x` meets a condition."""

    def names_kept(values, where):
        source = frame = pd.DataFrame({"name": list("abcdef"[: len(values)]), "x": values})
        if request.param != "frame":
            source = tmp_path / f"a.{request.param}"
        if request.param == "csv":
            frame.to_csv(source, index=False, na_rep="NaN")
        elif request.param == "jsonl":
            frame.to_json(source, orient="records", lines=True, date_format="iso")
        elif request.param == "parquet":
            frame.to_parquet(source)
        return "".join(TableColumn(source, "name", where=where))

    return names_kept


AGES = ["<18", "18-24", ">=65"]
DAYS = pd.to_datetime(["2024-01-30 10:00", "2024-01-31 00:00", "2024-02-01 00:00"])


@pytest.mark.parametrize(
    ("values", "where", "names"),
    [
        (AGES, "x != <18", "bc"),
        (AGES, "x!=<18", "bc"),
        (AGES, ("x", "=", ">=65"), "c"),
        ([True, False], "x != 0", "a"),
        ([True, False], "x > 0", "a"),
        ([True, False], "x != 'True'", "b"),
        ([1, 0], "x != true", "b"),
        (["t", "f"], "x != false", "a"),
        (DAYS, "x != 2024-01-31", "ac"),
        (DAYS, "x = 2024-01-30T11:00+01:00", "a"),
        (["2024-01-31", "never"], "x != 2024-01-31", "b"),
        (["007", "7", "x"], "x = 7", "b"),
        (["007", "7", "x"], "x != 7", "ac"),
        ([7.0, 8.0], "x != '7.0'", "b"),
        ([2**62, 2**62 + 1], f"x > {2**62}", "b"),
        ([2**62, 2**62 + 1], f"x != {2**62}", "b"),
    ],
    ids=str,
)
def test_every_format_keeps_the_same_rows(names_kept, values, where, names):
    assert names_kept(values, where) == names


@pytest.mark.parametrize("where", ["x >= 4", "x != 3"])
def test_nan_is_an_empty_cell_and_every_row_is_counted(names_kept, where, caplog):
    with caplog.at_level(logging.INFO), pytest.warns(WordkinWarning, match="1 row.*empty cell"):
        assert names_kept([4.5, float("nan"), 3, 3], where) == "a"
    assert re.search(r"1 row.s. used.*2 row.s. dropped by .*1 row.s. dropped for", caplog.text)


@pytest.mark.parametrize(
    ("values", "where", "names"),
    [
        (["007", "008"], "x != 7", "b"),
        (["1,250", "3"], "x != 1250", "b"),
        (["NA", "3", "4"], "x != 3", "ac"),
        (["S", "it's"], "x != 0", "ab"),
        (["2024-01-31", "v2"], "x != 2024-01-31", "b"),
    ],
)
def test_a_doubt_is_refused_with_a_condition_that_works(names_kept, values, where, names):
    with pytest.raises(CorpusError) as raised:
        names_kept(values, where)
    advised = ast.literal_eval(re.search(r"where=('.*?')", str(raised.value))[1])
    assert names_kept(values, advised) == names


def test_cells_that_are_no_numbers_can_be_dropped_first(names_kept):
    with pytest.raises(CorpusError, match="""where='"x" != "NA"' before"""):
        names_kept(["NA", "3", "4"], "x > 3")
    assert names_kept(["NA", "3", "4"], ['"x" != "NA"', "x > 3"]) == "c"


def test_a_date_may_mean_its_midnight_or_its_day(names_kept):
    with pytest.raises(CorpusError, match=r"2024-01-30T00:00.*>= 2024-01-30 and < 2024-01-31"):
        names_kept(DAYS, "x != 2024-01-30")
    assert names_kept(DAYS, "x != 2024-01-30T00:00") == "abc"
    assert names_kept(DAYS, ["x >= 2024-01-30", "x < 2024-01-31"]) == "a"


def test_nested_columns(tmp_path):
    nested = [{"language": "en", "stars": 5}, {"language": "fr", "stars": 5}]
    frame = pd.DataFrame({"name": list("abc"), "meta": [*nested, {"language": "en", "stars": 1}]})
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    for source in frame, tmp_path / "a.parquet", tmp_path / "a.jsonl":
        kept = TableColumn(source, "name", where=["meta.language = en", "meta.stars > 3"])
        assert "".join(kept) == "a"


@pytest.mark.parametrize("where", ["'age>18' = 1", ("age>18", "=", 1)], ids=str)
def test_a_sign_in_the_name_of_a_column(where):
    frame = pd.DataFrame({"name": ["a", "b"], "age>18": [0, 1]})
    assert "".join(TableColumn(frame, "name", where=where)) == "b"

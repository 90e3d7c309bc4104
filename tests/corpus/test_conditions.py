"""Choosing rows with `where`."""

import pytest

from wordkin import EventLog, TableColumn
from wordkin.errors import CorpusError, SettingsError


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

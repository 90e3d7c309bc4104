import random
from datetime import UTC, datetime, timedelta, timezone

import pandas as pd
import pytest

from wordkin.errors import CorpusError, SettingsError, WordkinWarning
from wordkin.sources.tables import EventLog

# The pauses are 30 minutes (across a new year), 31 minutes, 18 days, and 20 minutes (across noon).
TIMES = [
    datetime(2023, 12, 31, 23, 45, tzinfo=UTC),
    datetime(2024, 1, 1, 0, 15, tzinfo=UTC),
    datetime(2024, 1, 1, 0, 46, tzinfo=UTC),
    datetime(2024, 1, 19, 11, 50, tzinfo=UTC),
    datetime(2024, 1, 19, 12, 10, tzinfo=UTC),
]
SESSIONS = [["0", "1"], ["2"], ["3", "4"]]


@pytest.fixture
def sequences(tmp_path):
    """Read one user's events, numbered in the order given but stored in reverse."""

    def sequences(times, **options):
        path = tmp_path / "log.csv"
        rows = [f'u,{number},"{time}"\n' for number, time in enumerate(times)]
        path.write_text("user,item,time\n" + "".join(reversed(rows)), encoding="utf-8")
        return list(EventLog(path, item="item", group_by="user", order_by="time", **options))

    return sequences


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y %H:%M:%S,000",
        "%m/%d/%y %I:%M %p",
        "%d-%b-%y %H:%M",
        "%d/%b/%y %I:%M %p",
        "%d%b%Y:%H:%M:%S",
        "%d. %m. %Y %H:%M",
        "%A, %B %dth, %Y at %I:%M\u202f%p",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%Y年%m月%d日 %H:%M",
        "%Y%m%d%H%M%S",
    ],
)
def test_spellings_of_time(sequences, pattern):
    assert sequences([time.strftime(pattern) for time in TIMES], session_gap="30m") == SESSIONS


@pytest.mark.parametrize(
    "spell",
    [
        datetime.isoformat,
        lambda time: time.strftime("%Y-%m-%dT%H:%M:%S.1234567%z"),
        lambda time: time.strftime("%d/%b/%Y:%H:%M:%S %z"),
        lambda time: time.strftime("%a %b %d %H:%M:%S %z %Y"),
    ],
)
def test_offsets(sequences, spell):
    zones = [timezone(timedelta(hours=hours)) for hours in (5.5, -8, 0, 13, -3.5)]
    assert (
        sequences(map(spell, map(datetime.astimezone, TIMES, zones)), session_gap=1800) == SESSIONS
    )


@pytest.mark.parametrize("per_second", [1.0, 10**3, 10**6, 10**9])
def test_epoch_units(sequences, per_second):
    times = [int(time.timestamp()) * per_second for time in TIMES]
    assert sequences(times, session_gap=timedelta(minutes=30)) == SESSIONS


def test_spellings_may_be_mixed(sequences):
    times = [int(TIMES[0].timestamp()), "1 Jan 2024 0:15", TIMES[2], "19/1/2024 11:50", TIMES[4]]
    assert sequences(times, session_gap="0.5h") == SESSIONS


@pytest.mark.parametrize(
    "values",
    [
        [-1, 2, 2.5, 10, "1e3"],
        [2**62, 2**62 + 1, 2**62 + 2],
        ["9:05", "10:00:01", "1:00 PM"],
        ["January 31st, 2024", "2 May 2024", "3 Sept 2024", "Oct. 2nd, 2024"],
        ["31/12/99", "31/12/2023", "1/1/24"],
        ["12:05 AM", "12:05 pm"],
        ["45000,25", "45000,5", 45001],
        ["2024-01-31 00:00:00.25", "2024-01-31 00:00:00.5", "9999-12-31 23:59:59.999"],
        ["12/31/2023", "1/2/2024", "1/10/2024"],
    ],
)
def test_values_sort_by_meaning(sequences, values):
    assert sequences(values) == [[str(number) for number in range(len(values))]]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2024-01-31", "00:00"),
        ("2024-01-31 14:05", "14:05"),
        ("2024-01-31T14:05:00.250Z", "14:05:00.25"),
        ("2024-01-31T14:05:00+05:30", "08:35"),
        ("2024/01/31", "00:00"),
        ("31.01.2024 14:05", "14:05"),
        ("1/31/24 2:05 PM", "14:05"),
        ("2024年1月31日", "00:00"),
        ("20240131140500", "14:05"),
        ("31 Jan 2024", "00:00"),
        ("January 31st, 2024", "00:00"),
        ("Wed, 31 Jan 2024 14:05:00 GMT", "14:05"),
        ("31/Jan/2024:14:05:00 -0700", "21:05"),
        ("1706709900", "14:05"),
        ("1706709900000", "14:05"),
    ],
)
def test_the_moment_of_each_documented_spelling(text, meant):
    frame = pd.DataFrame({"id": ["a"], "time": [text]})
    log = EventLog(frame, item="id", group_by="id", order_by="time")
    expected = datetime.fromisoformat(f"2024-01-31T{meant}Z").timestamp() * 1e6
    assert list(log.with_moments(needs_unit=True)) == [(["a"], [expected])]


def test_ambiguous_dates_need_a_format(sequences):
    dates = ["02/01/2024", "01/02/2024"]
    with pytest.raises(CorpusError, match=r"'01/02/2024'.*day-first or month-first.*time_format="):
        sequences(dates)
    assert sequences(dates, time_format="day-first") == [["0", "1"]]
    assert sequences(dates, time_format="month-first") == [["1", "0"]]
    assert sequences(dates, time_format="%d/%m/%Y") == [["0", "1"]]


@pytest.mark.parametrize(
    "pattern", ["%d.%m.%Y %Hh%M", "%dth of %B %Y %H:%M", "%Y-%m-%d %H:%M o'clock"]
)
def test_a_rare_spelling_needs_its_pattern(sequences, pattern):
    times = [time.strftime(pattern) for time in TIMES]
    with pytest.raises(CorpusError, match=r"pattern.*time_format="):
        sequences(times)
    assert sequences(times, session_gap="30m", time_format=pattern) == SESSIONS


def test_one_late_row_settles_the_order_or_brings_a_new_spelling(sequences):
    dates = ["1 Jan 2024", "01/13/2024", *["02/01/2024"] * 5000, "01/02/2025"]
    (items,) = sequences(dates)
    assert items[:2] + items[-1:] == ["0", "1", "5002"]


def test_small_numbers_need_a_unit_for_a_gap(sequences):
    serials = [45000.5, 45000.51, 45001]
    with pytest.raises(CorpusError, match=r"'45001'.*unit.*time_format="):
        sequences(serials, session_gap="30m")
    assert sequences(serials, session_gap="30m", time_format="days") == [["0", "1"], ["2"]]


@pytest.mark.parametrize(
    ("bad", "good", "options"),
    [
        ("soon", "2024-01-02", {}),
        ("2024-02-30", "2024-01-02", {}),
        ("2024-01-02 25:00", "2024-01-02", {}),
        ("2024-01-02 10:00 EST", "2024-01-02", {}),
        ("10:00", "2024-01-02", {}),
        ("NaN", "1", {}),
        ("inf", "1", {}),
        ("1,250", "1", {}),
        ("epoch", "2024-01-02", {}),
        ("epoch", "13/01/2024", {"time_format": "%d/%m/%Y"}),
        ("13/01/202", "13/01/2024", {}),
        ("13/01/24", "13/01/2024", {"time_format": "%d/%m/%Y"}),
        ("2024-01-02 10:00-99", "2024-01-02", {}),
        ("24-Jan-31", "24-01-30", {"time_format": "year-first"}),
        ("n/a", "1700000000", {"session_gap": "1d"}),
        ("01/13/2024", "13/01/2024", {}),
        ("01/13/2024", "13/01/2024", {"time_format": "%d/%m/%Y"}),
    ],
)
def test_an_unreadable_time_is_named(sequences, bad, good, options):
    with pytest.raises(CorpusError, match=rf"log\.csv, data row 2: '{bad}' in column 'time'"):
        sequences([good, bad, good], **options)


@pytest.mark.parametrize("zone", [None, "Asia/Kolkata"])
def test_typed_times(tmp_path, zone):
    frame = pd.DataFrame(
        {"user": 1, "item": range(5), "time": pd.to_datetime(TIMES).tz_convert(zone)}
    )
    frame = frame[::-1]
    frame.to_parquet(tmp_path / "log.parquet")
    for source in frame, tmp_path / "log.parquet":
        log = EventLog(source, item="item", group_by="user", order_by="time", session_gap="30m")
        assert list(log) == SESSIONS


@pytest.mark.parametrize("order_by", [None, "time"])
def test_groups_span_files_and_ties_keep_file_order(tmp_path, order_by):
    rng = random.Random(1)
    events = [(rng.randrange(500), str(item), rng.randrange(12)) for item in range(150_000)]
    for name, part in ("a.csv", events[:140_000]), ("b.csv", events[140_000:]):
        rows = "".join(f"{user},{item},{time}\n" for user, item, time in part)
        (tmp_path / name).write_text("user,item,time\n" + rows)
    expected = {}
    for user, item, _ in sorted(events, key=lambda event: event[2] if order_by else 0):
        expected.setdefault(user, []).append(item)
    log = EventLog(tmp_path, item="item", group_by="user", order_by=order_by)
    assert sorted(log) == sorted(expected.values())


def test_groups_come_in_a_fixed_shuffled_order():
    ids = [str(number) for number in range(50)]
    log = list(EventLog(pd.DataFrame({"id": ids}), item="id", group_by="id"))
    assert log == list(EventLog(pd.DataFrame({"id": ids[::-1]}), item="id", group_by="id"))
    assert log not in (sorted(log), [[name] for name in ids])


def test_empty_cells_are_counted_and_ids_stay_text(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("user,item,time\n007,a,1\n7,b,2\n,c,3\n7,,4\n,,\n7, ,\n007,red wine,5\n")
    report = r"3 of 6 rows for an empty cell \(2 in 'item', 1 in 'user'\)"
    with pytest.warns(WordkinWarning, match=report):
        log = sorted(EventLog(path, item="item", group_by="user", order_by="time"))
    assert log == [["a", "red wine"], ["b"]]


def test_a_list_is_not_an_item():
    with pytest.raises(CorpusError, match=r"'item' holds a nested value.*column="):
        list(EventLog(pd.DataFrame({"user": [1], "item": [["a"]]}), item="item", group_by="user"))


@pytest.mark.parametrize(
    "options",
    [
        *({"session_gap": gap} for gap in ("soon", "1M", 0, -5, float("nan"), True)),
        *({"time_format": pattern} for pattern in ("dd/mm/yyyy", "%Q")),
    ],
)
def test_bad_options(sequences, options):
    with pytest.raises(SettingsError, match=next(iter(options))):
        sequences(TIMES, **options)


def test_a_gap_needs_times():
    with pytest.raises(SettingsError, match="order_by="):
        EventLog("log.csv", item="item", group_by="user", session_gap="30m")

"""`make bench` resumes, mixes nothing in silence, and writes its tables between the markers."""

import importlib
import re
import sys
from pathlib import Path

import pytest
from helpers import ROOT

BENCHMARKS = ROOT / "benchmarks"
# It logs each call, fails if a file is named after its row, and counts the lines that it is given.
SCRIPT = """
import pathlib, sys
row, corpus = sys.argv[1:]
with open("calls", "a") as calls:
    print(row, file=calls)
print("| Model | Lines |\\n| --- | --- |")
print(f"| {row} | {len(pathlib.Path(corpus).read_text().splitlines())} |")
sys.exit(pathlib.Path(row).exists())
"""
PAGE = "".join(
    f"About {name}.\n<!-- bench: {name} -->\nstale\n<!-- end: {name} -->\n"
    for name in ("setup", "words", "items", "peer")
)


@pytest.fixture
def page(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module("page")


@pytest.fixture
def bench(page, tmp_path, monkeypatch):
    """Runs it on three made-up tables, and returns the rows that were measured."""
    monkeypatch.chdir(tmp_path)
    Path("count.py").write_text(SCRIPT)
    Path("english.txt").write_text("a b\n" * 10)
    Path("page.md").write_text(PAGE)
    tables = {
        "words": page.Table(["count.py cbow-hs {corpus}", "count.py dm {fifth}"], (page.CORPUS,)),
        "items": page.Table(["count.py items {corpus}"]),
        "peer": page.Table(["count.py peer {corpus}"], ("absent.txt",), programs=("no-such-peer",)),
    }
    monkeypatch.setattr(page, "TABLES", tables)
    monkeypatch.setattr(page, "SCRIPTS", tmp_path)

    def bench(*options):
        Path("calls").write_text("")
        monkeypatch.setattr(sys, "argv", ["page.py", ".", "--page=page.md", *options])
        page.main()
        return Path("calls").read_text().split()

    return bench


def test_the_tables_replace_what_stood_between_the_markers(bench, capsys):
    assert bench() == ["cbow-hs", "dm", "items"]
    text = Path("page.md").read_text()
    assert "| --- | --- |\n| CBOW, hierarchical softmax | 10 |\n| PV-DM | 2 |\n" in text
    assert (text.count("About"), text.count("stale")) == (4, 0)
    assert "Every table was measured on" in text
    reason = "it needs the file `absent.txt` and the program `no-such-peer`"
    assert f"Not measured: {reason}" in text
    assert f"Skipping peer: {reason}" in capsys.readouterr().out
    assert bench() == []
    assert Path("page.md").read_text() == text


def test_it_goes_on_where_it_failed(bench):
    Path("dm").touch()
    with pytest.raises(SystemExit, match=r"count\.py dm"):
        bench()
    assert "CBOW" not in Path("page.md").read_text()  # half a table is not shown
    Path("dm").unlink()
    assert bench() == ["dm"]


def test_tables_can_be_chosen_and_measured_again(bench):
    assert bench("--tables", "items") == ["items"]
    assert bench() == ["cbow-hs", "dm"]
    assert bench("--afresh", "--tables", "items") == ["items"]
    assert "PV-DM" in Path("page.md").read_text()


def test_a_table_that_is_not_chosen_stays_without_its_results(page, bench, monkeypatch):
    bench()
    Path("results.json").unlink()
    monkeypatch.setattr(page, "processor", lambda: "other")
    for _ in range(2):
        bench("--tables", "items")
        text = Path("page.md").read_text()
        assert "PV-DM" in text
        assert "\n- items: other" in text
        assert re.search(r"\n- words[^:]*: (?!other)", text)


def test_other_data_are_measured_again(bench):
    bench("--tables", "words")
    Path("english.txt").write_text("a b\n" * 20)
    assert bench("--tables", "words") == ["cbow-hs", "dm"]


@pytest.mark.parametrize("changed", ["processor", "source_digest"])
def test_another_setup_is_never_mixed_in_silently(page, bench, monkeypatch, changed):
    bench("--tables", "words")
    monkeypatch.setattr(page, changed, lambda: "other")
    with pytest.raises(SystemExit, match=r"now: .*other"):
        bench()
    assert bench("--go-on") == ["items"]
    text = Path("page.md").read_text()
    assert "\n- words: " in text
    assert "\n- items: " in text
    assert bench("--afresh") == ["cbow-hs", "dm", "items"]
    assert "Every table was measured on" in Path("page.md").read_text()


def test_the_real_page_has_a_place_for_each_table_and_no_other(page):
    text = (ROOT / "docs" / "performance.md").read_text("utf-8")
    for marker in ("bench", "end"):
        assert re.findall(rf"<!-- {marker}: (\S+) -->", text) == ["setup", *page.TABLES]


def test_every_command_names_a_script(page):
    commands = [command for table in page.TABLES.values() for command in table.commands]
    scripts = {path.name for path in BENCHMARKS.glob("*.py")}
    assert {command.split()[0] for command in commands} <= scripts

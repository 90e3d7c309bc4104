"""`explore --texts` and `--titles`: each document gets its own text, or none does."""

from pathlib import Path

import pytest

from wordkin import read_titles

for package in ("flask", "plotly", "sklearn", "waitress"):
    pytest.importorskip(package)

TRAIN = "--documents --dim 16 --min-count 1 -q -o model.wordkin"


@pytest.fixture
def explore(wordkin, monkeypatch, tmp_path):
    """Runs the command up to where it would serve. Gives the documents' titles, or the error."""
    apps = []
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("wordkin.explorer.app.create_app", lambda opened, _: apps.append(opened))
    monkeypatch.setattr("wordkin.explorer.server.serve", lambda *_: None)

    def run(options):
        code, _, said = wordkin(f"explore model.wordkin --port 0 {options}")
        return said if code else apps[-1].documents.vectors.title_of

    return run


@pytest.mark.filterwarnings("ignore:.* have no word of the vocabulary")
def test_lines_are_counted_as_in_training(wordkin, explore, topics):
    lines = [" ".join(words) for words in topics]
    lines[1], lines[2] = "", " ".join(lines[:9])
    Path("lines.txt").write_bytes(("\ufeff" + "\r\n".join(lines)).encode())
    assert wordkin(f"train lines.txt {TRAIN}")[0] == 0
    title_of = explore("--texts lines.txt --limit 5")
    assert [title_of(n) for n in range(4)] == [lines[0], None, f"{lines[2][:69]}…", lines[3]]
    Path("short.txt").write_text("\n".join(lines[1:]))
    assert "600 documents, and the texts are 599" in explore("--texts short.txt")
    Path("titles.csv").write_text("id,title\n" + "".join(f"{n},T{n}\n" for n in range(1, 601)))
    assert "wrong documents" in explore("--titles titles.csv")
    assert "wrong documents" in wordkin(f"train lines.txt {TRAIN} --titles titles.csv")[2]
    assert "--column needs --texts" in explore("--column text")


def test_a_table_is_read_as_the_model_remembers(wordkin, explore, topics):
    rows = [f"d{n};{' '.join(words)};Name {n}" for n, words in enumerate(topics)]
    Path("table.csv").write_text("\n".join(["id;text;name", *rows]))
    assert wordkin(f"train table.csv --column text --tag id {TRAIN}")[0] == 0
    Path("sorted.csv").write_text("\n".join(["id;text;name", *sorted(rows)]))
    assert explore("--texts sorted.csv")("d7") == " ".join(topics[7])
    assert explore("--texts sorted.csv --titles table.csv --title name")("d7") == "Name 7"
    assert "no text has a tag of the model" in explore("--texts table.csv --tag name")


def test_files_are_known_by_their_paths(wordkin, explore, topics):
    Path("texts").mkdir()
    for n in range(4):
        Path(f"texts/{n}.txt").write_text("\n".join(" ".join(words) for words in topics[n::4]))
    assert wordkin(f"train texts --tag file {TRAIN}")[0] == 0
    assert explore("--texts texts")(str(Path("texts/2.txt"))).startswith(" ".join(topics[2]))


@pytest.mark.parametrize("mark", [",", ";"])
def test_titles_are_read_beside_texts_of_several_lines(tmp_path, mark):
    rows = [f'{n}|Name {n}|"one| ""two""|\r\nthree\r\n\r\nfour"' for n in range(5)]
    (tmp_path / "a.csv").write_text("\r\n".join(["id|name|text", *rows]).replace("|", mark))
    assert read_titles(tmp_path / "a.csv") == {str(n): f"Name {n}" for n in range(5)}

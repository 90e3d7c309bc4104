import gzip
import io
import pickle
import tempfile
import zipfile

import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wordkin.errors import CorpusError, SettingsError, WordkinWarning
from wordkin.sources.tables import EventLog, TableColumn, is_table_object, looks_like_table

CSV = 'id,text\n007,"red, green"\n7,café\n'
TEXTS = ["red, green", "café"]


@pytest.fixture
def write(tmp_path):
    def write(content, name="t.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r").rstrip(),
        "id;text\n007;red, green\n7;café\n",
        "id\ttext\n007\tred, green\n7\tcafé\n",
        "id|text\n007|red, green\n7|café\n",
        'id, text\n007, "red, green"\n7, café \n',
        '\n\nid,text\n\n007,"red, green"\n  \n,\n7,café\n,\n\n',
        "Export of May, 2024, in full\n\n" + CSV,
        'The 5" export\n' + CSV,
        "Text\n" + CSV,
        "Text,\n" + CSV,
        "sep=,\n" + CSV,
        CSV.replace("id,text", '"ID"," Text "'),
        CSV.replace("\n", ",\n"),
        'text\n"red, green"\n\ncafé\n',
    ],
)
def test_the_way_a_file_was_saved_changes_nothing(write, content):
    assert list(TableColumn(write(content), "text")) == TEXTS


def test_a_cell_that_equals_the_column_name_is_not_a_header(write):
    assert list(TableColumn(write('text\nfirst\n"a, text, b"\ntext\n'), "text")) == [
        *("first", "a, text, b", "text")
    ]
    assert list(TableColumn(write(",text\n0,first\n1,text\n"), "text")) == ["first", "text"]
    assert list(TableColumn(write("text\nfirst\na, text, b\n", "t.tsv"), "text")) == [
        *("first", "a, text, b")
    ]


def test_cells_may_be_long_and_span_lines(write):
    long = "word " * 600_000 + "end"
    path = write(f'id,text\n1,"say ""hi""\nagain"\n2,{long}\n')
    assert list(TableColumn(path, "text")) == ['say "hi"\nagain', long]


def test_tsv_may_hold_bare_quotes(write):
    path = write('id\ttext\n1\t"Hi," she said\n2\t"open\n3\tlast\n', "t.tsv")
    assert list(TableColumn(path, "text")) == ['"Hi," she said', '"open', "last"]


@pytest.mark.parametrize("row", ["3", "3,a,b", '3,"open', '3,"a"b'])
def test_a_malformed_row_is_named(write, row):
    with pytest.raises(CorpusError, match=r"t\.csv, line 6: .*double quotes"):
        list(TableColumn(write(f"Title\n\n{CSV}{row}\n4,last\n"), "text"))


def test_ids_stay_text(write):
    assert list(TableColumn(write("id\n007\n7\n1e3\nNA\n1.50\n"), "id")) == [
        *("007", "7", "1e3", "NA", "1.50")
    ]
    ids = ['"007"', "7", "8.0", "123456789012345678901234567890", '"2024-01-02T03:04:05Z"', '"9.0"']
    path = write("".join(f'{{"id": {value}}}\n' for value in ids), "t.jsonl")
    assert list(TableColumn(path, "id")) == [
        *("007", "7", "8", "123456789012345678901234567890", "2024-01-02T03:04:05Z", "9")
    ]


def test_pandas_ids_stay_text():
    frame = pd.DataFrame({"float": [7, None, 1e16, 2], "other": pd.period_range("2024", periods=4)})
    with pytest.warns(WordkinWarning, match="1 of 4 rows"):
        assert list(TableColumn(frame, "float")) == ["7", "10000000000000000", "2"]
    mixed = pd.DataFrame({0: [7] * 5001 + ["007", 7]})
    assert list(TableColumn(mixed, "0"))[-3:] == ["7", "007", "7"]


@pytest.mark.parametrize("kind", ["pandas", "arrow", "parquet", "jsonl", "json"])
def test_text_and_list_columns(tmp_path, kind):
    table = pa.table({"Text": ["a b", None, " ", "c"], "basket": [[1, 2], [], None, [3, None]]})
    source = {"pandas": table.to_pandas(), "arrow": table}.get(kind, tmp_path / f"t.{kind}")
    if kind == "parquet":
        pq.write_table(table, source)
    elif kind.startswith("json"):
        table.to_pandas().to_json(source, orient="records", lines=kind == "jsonl")
    with pytest.warns(
        WordkinWarning, match=r"2 of 4 rows for an empty cell \(2 in 'text'\)"
    ) as seen:
        assert list(TableColumn(source, "text")) == ["a b", "c"]
    assert len(seen) == 1
    with pytest.warns(WordkinWarning, match="2 of 4 rows.* 1 empty value"):
        assert list(TableColumn(source, "basket")) == [["1", "2"], ["3"]]


def test_a_json_key_may_appear_late_and_change_case(write):
    path = write('{"a": 1}\n' * 30_000 + '{"Text": "x"}\n\n{"text": "y"}\n', "t.jsonl")
    with pytest.warns(WordkinWarning, match="30,000 of 30,002"):
        assert list(TableColumn(path, "text")) == ["x", "y"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "Title\nid;body\n1;a, b, c\n2;d\n", "no column 'text'.*: 'id', 'body'$"),
        ("t.jsonl", '{"id": 1}\n{"body": 2}\n', "no column 'text'.*: 'id', 'body'$"),
        ("t.csv", "text,text\na,b\n", "columns 1 and 2 are both"),
        ("t.csv", "\n", "is empty"),
        ("t.csv", "id,text\n", "no rows"),
        ("t.csv", "id,text\n1,\n", "every row has an empty cell"),
        ("t.csv", CSV.encode("latin-1"), "line 3: not utf-8.*encoding="),
        ("t.jsonl", '{"text": "a"}\n{"text": "b"}\n{"text": \n{"text": "c"}\n', r"line 3\b"),
        ("t.jsonl", '{"text": "a"}\n"b"\n', '"b" is not an object'),
        ("t.jsonl", '{"text": "a"}\n{"text": {"b": 1}}\n', "row 2.*nested"),
        ("t.jsonl", '{"text": [["a"]]}\n', "row 1.*nested"),
        ("t.parquet", CSV, "whole Parquet file"),
    ],
)
def test_errors_name_the_file_and_the_cause(write, name, content, message):
    path = write(content, name)
    with pytest.raises(CorpusError, match=message) as caught:
        list(TableColumn(path, "text"))
    assert str(caught.value).startswith(str(path))
    assert "wordkin-" not in str(caught.value)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_names_and_paths_are_never_sql_or_patterns(write, suffix):
    name = """it's "a/b".$x~ --"""
    for stem, value in ("k=v/o'k [1]*", "right"), ("k=v/o'k 1", "wrong"):
        frame = pd.DataFrame({"k": [0], name: [value]})
        writers = {"csv": frame.to_csv, "parquet": frame.to_parquet}
        content = writers[suffix]() if suffix in writers else frame.to_json(orient="records")
        write(content, f"{stem}.{suffix}")
    path = write("", "k=v/empty").with_name(f"o'k [1]*.{suffix}")
    assert list(TableColumn(path, name)) == ["right"]


def test_folders_lists_and_urls(write, tmp_path):
    write(gzip.compress(CSV.encode()), "parts/a.CSV.gz")
    write('{"text": "json"}', "parts/b.ndjson")
    write("", "parts/_SUCCESS")
    write("notes", "parts/README")
    with fsspec.open(f"memory://{tmp_path.name}/d.parquet", "wb") as remote:
        pq.write_table(pa.table({"text": ["remote"]}), remote)
    sources = [tmp_path / "parts", f"memory://{tmp_path.name}/d.parquet"]
    with pytest.warns(WordkinWarning, match="left out 1 file.*README"):
        assert list(TableColumn(sources, "text")) == [*TEXTS, "json", "remote"]


def test_zip_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("a.csv", CSV)
        archive.writestr("b.tsv", "text\nzip\n")
    assert list(TableColumn(tmp_path / "t.zip", "text")) == [*TEXTS, "zip"]


def test_a_pandas_column_of_mixed_objects():
    cells = ["a b", ["c", 1.0], {"e", "d"}, ("007",), 7.0, "", pd.NA, float("nan")]
    with pytest.warns(WordkinWarning, match="3 of 8 rows"):
        read = list(TableColumn(pd.DataFrame({"text": cells}), "text"))
    assert read == ["a b", ["c", "1"], ["d", "e"], ["007"], "7"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encoding(write, encoding):
    assert list(TableColumn(write(CSV.encode(encoding)), "text", encoding=encoding)) == TEXTS


def test_standard_input_is_read_once(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b'{"text": "a"}\n')))
    column = TableColumn("-", "text")
    assert list(column) == ["a"]
    with pytest.raises(CorpusError, match="only once"):
        list(column)


def test_readers_repeat_pickle_and_leave_no_files(write, tmp_path, monkeypatch):
    scratch = tmp_path / "it's [scratch]"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    path = write(CSV)
    for reader in TableColumn(path, "text"), EventLog(path, item="text", group_by="id"):
        assert list(reader) == list(pickle.loads(pickle.dumps(reader))) != []
        abandoned = iter(reader)
        next(abandoned)
        assert list(scratch.iterdir())
        del abandoned
    with pytest.raises(CorpusError):
        list(TableColumn(path, "other"))
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    "arguments", [{"source": 3}, {"source": []}, {"column": 0.5}, {"encoding": "utf-9"}]
)
def test_bad_arguments(arguments):
    with pytest.raises(SettingsError):
        TableColumn(**{"source": "t.csv", "column": "text", **arguments})


def test_recognising_tables():
    assert all(map(looks_like_table, ["a.csv", "a.TSV.gz", "s3://b/a.parquet", "a.jsonl.xz"]))
    assert not any(map(looks_like_table, ["a.txt", "a.gz", "csv", "a.csv/b.txt", "-"]))
    assert is_table_object(pd.DataFrame())
    assert is_table_object(pa.table({}))
    assert not is_table_object([["a"]])

"""Records keep their bytes, their order and their format."""

import gzip
import io
import json
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

from wordkin import TextClassifier
from wordkin.filtering import csv_files, line_files
from wordkin.filtering.records import BLOCK_BYTES
from wordkin.filtering.rule import KeepRule

pytestmark = pytest.mark.filterwarnings("always:set .* aside")

KEPT_JSON = [
    b'{"id": 123456789012345678901234567890, "text": "oak1 oak2", "a": 1.10}\n',
    b'{ "z":NaN,"text":"oak1\\noak2 \\ud800","big":1e999 }  \r\n',
    b'{"TEXT": "\\u006fak3 oak4", "nested": {"x": "}"}}\n',
    b'{"text": ["oak1", "oak2"]}\n',
    b'{"text": "oak5 \xe2\x80\xa8 oak6"}',
]
OTHER_JSON = [b'{"text": "elm1 elm2"}\n', b'{"text": null}\n', b'{"text": "unseen"}\n']


@pytest.fixture(params=[7, 1 << 19])
def any_block_size(request, monkeypatch):
    monkeypatch.setattr(line_files, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(csv_files, "BLOCK_BYTES", request.param)


def test_json_lines_are_the_same_bytes(keep_oak, any_block_size):
    Path("a.json").write_bytes(b"".join([KEPT_JSON[0], *OTHER_JSON, b" \n", *KEPT_JSON[1:]]))
    messages = keep_oak("a.json --column text -o kept --rejected rest")
    assert messages == "8 records: 5 kept (62.5%), 1 dropped, 2 with no known word.\n"
    assert Path("kept/a.json").read_bytes() == b"".join(KEPT_JSON)
    assert Path("rest/a.json").read_bytes() == b"".join(OTHER_JSON)


def test_a_score_is_spliced_in(keep_oak, trees):
    Path("a.jsonl").write_bytes(b"".join([*OTHER_JSON, *KEPT_JSON]))
    keep_oak("a.jsonl --column text -o kept.jsonl --rejected rest.jsonl --score-field p")
    for line, old in zip(Path("kept.jsonl").read_bytes().splitlines(True), KEPT_JSON, strict=True):
        number = json.loads(line, parse_float=str)["p"]
        assert line.replace(f',"p":{number}'.encode(), b"") == old
    scores = [json.loads(line)["p"] for line in Path("rest.jsonl").read_bytes().splitlines()]
    expected = dict(TextClassifier.load(trees).predict_top(["elm1 elm2"], 4)[0])["oak"]
    assert scores == [pytest.approx(expected, rel=1e-4), None, None]
    again = keep_oak("kept.jsonl --column text --score-field p", fails=True)
    assert "has a field 'p' already" in again


@pytest.mark.parametrize("loss", ["softmax", "hs", "ova"])
def test_the_score_and_the_threshold(wordkin, labelled, loss):
    classifier = TextClassifier(loss=loss, holdout=0, verbose=0).fit(*labelled)
    classifier.save("model")
    texts = [f"{a}1 {b}2 any3" for a in ("ash", "elm", "oak") for b in ("ash", "fir", "oak")]
    Path("a.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    chances = [dict(top) for top in classifier.predict_top(texts, 4)]
    combine = max if loss == "ova" else sum
    expected = [combine([each["oak"], each["ash"]]) for each in chances]

    def kept(options):
        line = f"filter model a.jsonl --column text --keep oak --keep ash --score-field p {options}"
        return [json.loads(record) for record in wordkin(line)[1].splitlines()]

    scores = [record["p"] for record in kept("--threshold 0")]
    np.testing.assert_allclose(scores, expected, atol=1e-5)
    middle = sorted(scores)[4]  # a score that equals the threshold passes
    assert [r["p"] for r in kept(f"--threshold {middle}")] == [p for p in scores if p >= middle]
    likeliest = [max(each, key=each.get) for each in chances]
    wanted = [text for text, y in zip(texts, likeliest, strict=True) if y in ("oak", "ash")]
    assert [record["text"] for record in kept("")] == wanted
    assert len(wanted) < len(kept("--among oak --among ash")) == len(texts)


def test_nested_and_several_fields(keep_oak):
    rows = [{"title": "", "m": {"text": "oak1"}}, {"title": "oak1 oak2", "m": None}]
    rows.append({"title": "elm1", "m": {"text": "elm2"}})
    lines = [json.dumps(row).encode() + b"\n" for row in rows]
    Path("a.jsonl.gz").write_bytes(gzip.compress(b"".join(lines)))
    keep_oak("a.jsonl.gz --column title --column m.text -o kept")
    assert gzip.decompress(Path("kept/a.jsonl.gz").read_bytes()) == b"".join(lines[:2])
    assert "as in 'm.text'" in keep_oak("a.jsonl.gz --column m", fails=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_plain_lines(keep_oak, encoding, end):
    lines = [f"elm1{end}", f"oak1 café{end}", end, "oak2"]
    Path("a.txt").write_bytes("".join(lines).encode(encoding))
    messages = keep_oak(f"a.txt -o kept.txt --encoding {encoding.removesuffix('-sig')}")
    assert "2 kept (50.0%), 1 dropped, 1 with no known word" in messages
    assert Path("kept.txt").read_bytes() == (lines[1] + lines[3]).encode(encoding)


@pytest.mark.parametrize(
    ("name", "top", "kept", "others"),
    [
        ("a.csv", "id,text\r\n", '007,"oak1,\r\n\r\n""oak2""\r\noak3"\r\n', "2,elm1\r\n,\r\n\r\n"),
        ("a.csv", "\ufeffReport\n\nid;Text\n", '1;"oak1; oak2"\n', "id;Text\n2;elm1\n"),
        ("a.csv", "sep=|\nid|text\n", '1|oak1 5" oak2\n', "2|elm1\n"),
        ("a.csv", "id,text\n", '1,"oak1 \\"oak2\\", oak3"\n', "2,elm1\n"),
        ("a.csv", "id,text\n", "1,\"['oak1', 'oak2']\"\n", "2,\"['elm1', 'elm2']\"\n"),
        ("a.tsv", "id\ttext\n", '1\t"oak1" oak2\n2\t"oak1\n4\toak2"\n', "3\telm1\n"),
        ("a.dat", "id::text\n", "1::oak1\n", "2::elm1\n"),
    ],
)
def test_rows_are_the_same_bytes(keep_oak, name, top, kept, others, any_block_size):
    Path(name).write_bytes((top + kept + others + kept).encode())
    assert " 1 dropped, 0 with no" in keep_oak(f"{name} --column text -o kept")
    assert Path("kept", name).read_bytes() == (top + kept + kept).encode()


def test_rows_that_end_with_cr_may_have_lf_in_a_cell(keep_oak):
    Path("a.csv").write_bytes(b'id,text\r1,"oak1\n""oak2"""\r2,elm1\r3,oak3')
    keep_oak("a.csv --column text -o kept.csv")
    assert Path("kept.csv").read_bytes() == b'id,text\r1,"oak1\n""oak2"""\r3,oak3'


def test_a_score_is_the_last_cell(keep_oak):
    Path("a.csv").write_bytes(b'id;text\r\n1;"oak1\noak2"\r\n2;unseen')
    keep_oak("a.csv --column text -o kept.csv --rejected rest.csv --score-field p")
    start, _, number = Path("kept.csv").read_bytes().rpartition(b";")
    assert (start, number[-2:]) == (b'id;text;p\r\n1;"oak1\noak2"', b"\r\n")
    assert 0.5 < float(number) <= 1
    assert Path("rest.csv").read_bytes() == b"id;text;p\r\n2;unseen;"


@pytest.mark.parametrize(
    ("name", "top", "good", "bad", "cause"),
    [
        ("a.jsonl", b"\n", b'{"text": "oak1"}\n', b'{"text": "oak1\n', "not JSON"),
        ("a.jsonl", b"\n", b'{"text": "oak1"}\n', b'"oak1"\n', "not an object"),
        ("a.jsonl", b"\n", b'{"text": "oak1"}\n', b'{"body": "oak1"}\n', "are: 'body'"),
        ("a.jsonl", b"\n", b'{"text": "oak1"}\n', b'{"text": "\xff"}\n', "not utf-8"),
        ("a.jsonl", b"\n", b'{"text": "oak1"}\n', b"[" * 9999 + b"\n", "too deeply"),
        ("a.csv", b"id,text\n", b"1,oak1\n", b"2,oak1,oak2\n", "it has 3 cell(s)"),
        ("a.csv", b"id,text\n", b"1,oak1\n", b'2,"oak1\n', "a quote is not closed"),
        ("a.csv", b"id,text\n", b"1,oak1\n", b'2,"oak1\n\xff"\n', "not utf-8"),
        ("a.csv", b"id,text\n", b"1,oak1\n", b'2,"say "hi" to\nus, oak1\nall"\n', "inside a cell"),
    ],
    ids=range(9),
)
def test_a_bad_record_is_an_error_or_is_set_aside(keep_oak, name, top, good, bad, cause):
    Path(name).write_bytes(top + good + bad + good)
    error = keep_oak(f"{name} --column text -o kept", fails=True)
    assert error.startswith(f"error: {name}, line 3: ")
    assert cause in error
    assert "--bad-records" in error
    assert [path.name for path in Path("kept").iterdir()] == [".wordkin-filter"]
    messages = keep_oak(f"{name} --column text -o kept --bad-records bad")
    assert f"{name}, line 3" in messages
    assert "2 kept (66.7%), 0 dropped, 0 with no known word, 1 bad." in messages
    assert Path("kept", name).read_bytes() == top.lstrip() + good + good
    assert Path("bad", name).read_bytes() == top.lstrip() + bad


@pytest.mark.parametrize(
    ("bad", "good"),
    [
        (b'2,"oak1\n', b'3,oak1\n4,"oak1\noak2"\n'),
        (b'2,"oak1 15" wide"\n', b'3,"oak1, oak2"\n4,oak1 oak2 19"\n'),
        (b'2,"oak1 15" wide\n', b'3,oak1\n4,oak1 oak2 19"\n'),
        (b'2,"oak1 15" wide\nso, oak1\nthe end"\n', b"3,oak1\n"),
    ],
    ids=range(4),
)
def test_a_broken_quote_takes_no_other_row_with_it(keep_oak, bad, good):
    Path("a.csv").write_bytes(b"id,text\n1,oak1\n" + bad + good)
    keep_oak("a.csv --column text -o kept --bad-records bad")
    assert Path("kept/a.csv").read_bytes() == b"id,text\n1,oak1\n" + good
    assert Path("bad/a.csv").read_bytes() == b"id,text\n" + bad


def test_bad_bytes_can_be_passed_over_and_are_kept(keep_oak):
    Path("a.jsonl").write_bytes(b'{"text": "oak1 \xff"}\n')
    keep_oak("a.jsonl --column text -o kept.jsonl --unicode-errors replace")
    assert Path("kept.jsonl").read_bytes() == Path("a.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.json", b'[{"text": "oak1"}]', "--column text", "one JSON object a line"),
        ("a.csv", b"text\noak1\n", "", "name its column of texts with --column"),
        ("part-0", b'{"text": "oak1"}\n', "", "looks like JSON Lines"),
        ("a.csv", b"id,body\n1,oak1\n", "--column text", "Its columns are: 'id', 'body'"),
        ("a.csv", b'id,text\n1,"oak1\n2,elm1"\n', "--column text", "--no-quotes"),
        ("a.txt", "oak1\n".encode("utf-16-le"), "", "--encoding"),
        ("a.txt", b"oak1\n", "--score-field p", "plain lines have no fields"),
        ("a.txt", b"oak1\n", "--keep yew", "yew"),
        ("a.csv", b"text\noak1\n", "--column text --score-field a.b", "outermost fields"),
        ("a.txt", b"oak1\n", "-o kept.csv", "end it in .txt"),
        ("a.txt.gz", gzip.compress(b"oak1\n" * 99)[:-9], "-o kept", "not whole gzip data"),
        ("a.xlsx", b"", "--column text", "save it as CSV"),
        ("a.parquet", b"oak1", "--column text", "cannot read it as Parquet"),
    ],
    ids=range(13),
)
def test_refusals(keep_oak, name, content, options, cause):
    Path(name).write_bytes(content)
    assert cause in keep_oak(f"{name} {options}", fails=True)


def test_standard_input_goes_to_standard_output(wordkin, trees, monkeypatch):
    lines = b'{"text": "elm1"}\n{"text": "oak1"}\n'
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines)))
    assert wordkin(f"filter {trees} --column text --keep oak -q") == (0, '{"text": "oak1"}\n', "")
    assert "name a file" in wordkin(f"filter {trees} --keep oak -o kept/")[2]


def test_parquet_keeps_its_schema_and_codecs(keep_oak):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    texts = ["oak1", "elm1", None, "oak2", "oak3"]
    columns = {
        "id": arrow.array([2**64 - 1, 1, 2, 3, 4], arrow.uint64()),
        "m": [None if text is None else {"text": text} for text in texts],
        "price": [Decimal("1.10")] * 5,
        "when": arrow.array(range(5), arrow.timestamp("ns", "Asia/Tokyo")),
        "kind": arrow.array(list("aabba")).dictionary_encode(),
        "tags": [[1], [], None, [2, 3], [4]],
    }
    table = arrow.table(columns, metadata={"note": "mine"})
    codecs = {"id": "gzip", "m.text": "zstd", "price": "lz4", "tags.list.element": "brotli"}
    parquet.write_table(table, "a.parquet", compression=codecs, row_group_size=2)

    def codecs_of(path):
        group = parquet.read_metadata(path).row_group(0)
        return [group.column(place).compression for place in range(6)]

    keep_oak("a.parquet --column m.text -o kept")
    kept, source = parquet.read_table("kept/a.parquet"), parquet.read_table("a.parquet")
    assert kept.schema.equals(source.schema, check_metadata=True)
    assert kept.drop(["when"]).to_pylist() == source.drop(["when"]).take([0, 3, 4]).to_pylist()
    assert kept["when"].cast("int64").to_pylist() == [0, 3, 4]
    assert codecs_of("kept/a.parquet") == codecs_of("a.parquet")

    Path("b.parquet.gz").write_bytes(gzip.compress(Path("a.parquet").read_bytes()))
    keep_oak("b.parquet.gz --column m.text -o k.parquet --rejected rest.parquet --score-field p")
    low, unknown = parquet.read_table("rest.parquet")["p"].to_pylist()
    assert (low < 0.5, unknown) == (True, None)
    assert "parts in that place are: 'text'" in keep_oak("a.parquet --column m.x", fails=True)


def test_a_bad_row_of_parquet(keep_oak):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    texts = arrow.array([b"oak1", b"\xff", b"elm1"]).view(arrow.string())
    parquet.write_table(arrow.table({"id": [1, 2, 3], "text": texts}), "a.parquet")
    assert "a.parquet, data row 2" in keep_oak("a.parquet --column text -o kept", fails=True)
    keep_oak("a.parquet --column text -o kept --bad-records bad")
    ids = [parquet.read_table(f"{name}/a.parquet")["id"].to_pylist() for name in ("kept", "bad")]
    assert ids == [[1], [2]]


@pytest.mark.parametrize(
    ("name", "start", "step", "kept"),
    [("id", 0, 1, [0, 3]), (None, 10, 5, [10, 25]), ("text", 7, 1, [7, 10]), (None, 0, 1, [0, 1])],
)
def test_ids_that_pandas_stored_as_a_range_stay_with_their_rows(keep_oak, name, start, step, kept):
    pandas = pytest.importorskip("pandas")
    index = pandas.RangeIndex(start, start + 4 * step, step, name=name)
    frame = pandas.DataFrame({"text": ["oak1", "elm1", None, "oak2"]}, index=index)
    frame.to_parquet("a.parquet", row_group_size=3)
    keep_oak("a.parquet --column text -o kept.parquet --score-field p")
    found = pandas.read_parquet("kept.parquet")
    assert (found.index.name, found.index.tolist()) == (name, kept)
    assert (list(found), found.text.tolist()) == (["text", "p"], ["oak1", "oak2"])


def test_it_is_an_error_if_every_record_is_bad(keep_oak):
    Path("a.jsonl").write_text('{"text": "oak1"}\n' * 3)
    messages = keep_oak("a.jsonl --column body -o kept --bad-records bad", fails=True)
    assert "every record is bad" in messages
    assert Path("bad/a.jsonl").read_text() == Path("a.jsonl").read_text()


@pytest.mark.parametrize(("name", "content"), [("a.csv", "text\noak1\n"), ("a.jsonl", "{}\n")])
def test_a_score_field_must_fit_the_encoding(keep_oak, name, content):
    Path(name).write_text(content)
    flags = "--column text -o kept --encoding cp1252 --score-field 分"
    assert "cp1252 cannot spell '分'" in keep_oak(f"{name} {flags}", fails=True)


def test_repeated_texts_of_parquet_come_in_small_blocks(keep_oak, monkeypatch):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = arrow.table({"id": range(400), "text": ["oak1 " * 2000] * 400})
    parquet.write_table(table, "a.parquet")  # which stores the text once
    sizes, judge = [], KeepRule.judge

    def watched(rule, texts):
        sizes.append(sum(map(len, texts)))
        return judge(rule, texts)

    monkeypatch.setattr(KeepRule, "judge", watched)
    keep_oak("a.parquet --column text -o kept.parquet")
    assert parquet.read_table("kept.parquet").equals(table)
    assert max(sizes) <= 2 * BLOCK_BYTES < sum(sizes)

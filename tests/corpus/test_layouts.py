"""However a table is laid out, it comes back with every cell, or is refused."""

import csv
import io
import json
import logging

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import small, write_xlsx
from hypothesis import event, given, settings
from hypothesis import strategies as st

from wordkin import Baskets, EventLog, RandomWalks, TableColumn, Word2Vec, read_titles
from wordkin.errors import CorpusError
from wordkin.sources.tables.options import TableSource
from wordkin.sources.tables.rows import read_rows


@pytest.fixture
def write(tmp_path):
    def write(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return write


def cells_of(source, names, **options):
    rows = read_rows(TableSource(source, "utf-8", **options), names)
    return [row.cells for row in rows if not row.is_blank]


NAMES = ["user", "Item", "text", "城市"]
WORDS = ["oak", "Elm", "007", "12", "-3", "NA", "#ai", "林", "text", "user", "it's", "a\\b"]
SIGNS = [" ", ", ", ",", ";", "|", "\t", '"', ' "', "\n", "::"]
CELLS = st.one_of(
    st.sampled_from(["", *WORDS]),
    st.tuples(*map(st.sampled_from, (WORDS, SIGNS, WORDS))).map("".join),
    st.sampled_from(['"apple', '55"', '"quoted"']),
)
TABLES = st.integers(1, len(NAMES)).flatmap(
    lambda width: st.lists(
        st.lists(CELLS, min_size=width, max_size=width).filter(any), min_size=1, max_size=6
    )
)


@given(
    rows=TABLES,
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    above=st.sampled_from(["", "\ufeff", "\n", "Sales of May\n\n", "# made by hand\n"]),
    has_index=st.booleans(),
    has_blank_rows=st.booleans(),
    suffix=st.sampled_from(["csv", "txt"]),
)
@settings(max_examples=150)
def test_a_random_table_keeps_every_cell_or_is_refused(
    tmp_path_factory, rows, separator, quoting, line_end, above, has_index, has_blank_rows, suffix
):
    names, text = NAMES[: len(rows[0])], io.StringIO()
    rows = [row for row in rows if row != names or len(names) == 1] or [["oak"] * len(names)]
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_end)
    for number, row in enumerate([names, *rows]):
        writer.writerow([number or "", *row] if has_index else row)
        text.write(line_end if has_blank_rows else "")
    path = tmp_path_factory.mktemp("table") / f"t.{suffix}"
    path.write_bytes((above + text.getvalue()).encode())
    try:
        found = cells_of(path, names)
    except CorpusError as error:
        event("refused")
        assert "--" in str(error)  # it names the flag that decides
        found = cells_of(path, names, separator=separator, quotes=True)
    assert found == rows


ITEMS = st.sampled_from(["tea", "rye bread", "figs, dried", "007", "12", "牛奶", "item2"])


@given(
    baskets=st.lists(st.lists(ITEMS, min_size=2, max_size=4), min_size=2, max_size=6),
    separator=st.sampled_from(",;\t|"),
    by_pandas=st.booleans(),
)
def test_random_baskets_keep_every_item_or_are_refused(
    tmp_path_factory, baskets, separator, by_pandas
):
    path = tmp_path_factory.mktemp("baskets") / "b.csv"
    padded = [[*basket, *[None] * (4 - len(basket))] for basket in baskets]
    pd.DataFrame(padded).to_csv(path, sep=separator, header=by_pandas, index=by_pandas)
    try:
        found = list(Baskets(path))
    except CorpusError as error:
        assert "separator=" in str(error)
        found = list(Baskets(path, separator=separator))
    assert found == baskets


def test_stray_quotes_join_no_rows(write):
    texts = [["1", '"apple'], ["2", "pear"], ["3", '55"']]
    lines = [["id", "text"], *texts]
    assert cells_of(write("\n".join(map("\t".join, lines)), "t.tsv"), ["id", "text"]) == texts
    path = write("\n".join(map(",".join, lines)))
    with pytest.raises(CorpusError, match=r"line 2: .*quotes=True.*quotes=False"):
        cells_of(path, ["id", "text"])
    assert cells_of(path, ["id", "text"], quotes=False) == texts
    assert cells_of(path, ["id", "text"], quotes=True) == [["1", "apple\n2,pear\n3,55"]]


def test_quotes_may_be_escaped_by_a_backslash(write):
    path = write('"id";"title"\n"1";"The \\"Tin\\" Orchard"\n')
    assert read_titles(path) == {"1": 'The "Tin" Orchard'}


@pytest.mark.parametrize("index", ["", ","])
def test_a_row_of_data_that_holds_a_columns_name_is_no_header(write, index):
    lines = ["review,kind", "good,image", "bad,text", "fine,video"]
    path = write("\n".join(index + line for line in lines))
    with pytest.raises(CorpusError, match=r"line 1 has the columns .*'review', 'kind'.*skip=2"):
        list(TableColumn(path, "text"))
    assert list(TableColumn(path, "text", skip=2)) == ["video"]


def test_aligned_columns(write):
    path = write(' user  item   n\n    1  oak   10\n  200  "red elm"\t2\n', "t.txt")
    expected = [["1", "oak"], ["200", "red elm"]]
    assert cells_of(path, ["user", "item"], separator="space") == expected
    assert cells_of(path, ["user", "item"]) == expected


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "pandas"])
def test_an_id_has_one_spelling_in_every_format(tmp_path, kind):
    frame = pd.DataFrame(
        {"id": [7, None, 10], "score": [4, 4.5, 5], "flag": [True, False, True], "code": "007"}
    )
    source = frame if kind == "pandas" else tmp_path / f"t.{kind}"
    if kind == "jsonl":
        frame.to_json(source, orient="records", lines=True)
    elif kind != "pandas":
        getattr(frame, f"to_{kind}")(source)
    assert cells_of(source, list(frame)) == [
        ["7", "4.0", "true", "007"],
        ["", "4.5", "false", "007"],
        ["10", "5.0", "true", "007"],
    ]


def test_a_model_whose_ids_were_read_as_floats_goes_on_with_them(write):
    model = small([["7.0", "8.0", "9.0"]] * 50, min_count=2)
    model.wv.keys_are_ids, model.waiting_counts = True, {"10.0": 1}
    log = write("user,item\n1,7.0\n1,8.0\n1,10.0\n")
    model.update(EventLog(log, item="item", group_by="user"))
    assert sorted(model.wv.index_to_key) == ["10", "7", "8", "9"]
    assert model.wv.get_vecattr("7", "count") == 51


@pytest.mark.parametrize("kind", ["jsonl", "parquet", "pandas", "arrow"])
def test_nested_columns_are_named_with_dots(tmp_path, kind):
    rows = [{"a.b": "whole", "meta": {"language": "en", "page": {"words": ["x", "y"]}}}]
    table = pa.Table.from_pylist(rows)
    source = {"pandas": pd.DataFrame(rows), "arrow": table}.get(kind, tmp_path / f"t.{kind}")
    if kind == "jsonl":
        source.write_text(json.dumps(rows[0]))
    elif kind == "parquet":
        pq.write_table(table, source)
    assert cells_of(source, ["a.b", "meta.language"]) == [["whole", "en"]]
    assert list(TableColumn(source, "meta.page.words")) == [["x", "y"]]
    with pytest.raises(CorpusError, match=r"nested value.*'meta\.language'"):
        cells_of(source, ["meta"])
    with pytest.raises(CorpusError, match=r"no row has a value in 'meta\.lang'"):
        cells_of(source, ["meta.lang"])


def test_several_columns_are_one_text(write):
    path = write("title,body\nOaks,are tall\n,are green\nElms,\n")
    assert list(TableColumn(path, ["title", "body"])) == ["Oaks are tall", "are green", "Elms"]


def test_a_column_of_printed_lists_is_read_as_lists(write):
    path = write("""tokens\n"['a', 'd']"\n['b']\n""")
    assert list(TableColumn(path, "tokens")) == [["a", "d"], ["b"]]
    assert list(TableColumn(path, "tokens", lists=False)) == ["['a', 'd']", "['b']"]


def test_lists_among_texts_are_trained_once_the_user_says_so(write):
    path = write("tokens\n" + "c d\n\"['a', 'b e']\"\n" * 20)
    with pytest.raises(CorpusError, match="lists=True"):
        small(TableColumn(path, "tokens"))
    assert set(small(TableColumn(path, "tokens", lists=True)).wv.index_to_key) == {*"cda", "b e"}


def test_a_condition_takes_the_format_of_its_times(write):
    path = write("text,day\na,01/02/2024\nb,03/01/2024\n")
    with pytest.raises(CorpusError, match="time_format="):
        list(TableColumn(path, "text", where="day < 2024-01-15"))
    options = {"where": "day < 2024-01-15", "time_format": "day-first"}
    assert list(TableColumn(path, "text", **options)) == ["b"]


def test_every_line_is_accounted_for(write, caplog):
    lines = ["Sales", "# by hand", "", "user,item,n", "1,a,5", "", ",,", "1,,5", "user,item,n"]
    path = write("\n".join([*lines, "1,b,1", "2,c,5"]))
    with caplog.at_level(logging.INFO), pytest.warns(match="empty cell"):
        log = sorted(EventLog(path, item="item", group_by="user", where="n > 1"))
    assert log == [["a"], ["c"]]
    parts = caplog.messages[0].removeprefix(f"{path}: ").rstrip(".").split("; ")
    assert parts[:2] == ["2 row(s) used", "the header 'user', 'item', 'n'"]
    assert {"1 title line(s)", "1 comment line(s)", "3 blank line(s)"} < set(parts)
    assert 1 + sum(int(part.split()[0]) for part in parts if part[0].isdigit()) == 11


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("A1,Oak\nB2,Elm\n", "t.csv"),
        ("sku,name\nA1,Oak\nB2,Elm\n", "t.csv"),
        ("Catalogue\n\nISBN;Book-Title\nA1;Oak\nB2;Elm\n", "t.csv"),
        ("year,title,movieId\n1990,Oak,A1\n1991,Elm,B2\n", "t.csv"),
        ("A1::Oak::Drama|War\nB2::Elm::Drama\n", "t.dat"),
        ("A1|Oak|01-Jan-1995\nB2|Elm|01-Jan-1996\n", "u.item"),
        ('{"title": "Oak", "asin": "A1"}\n{"title": "Elm", "asin": "B2"}\n', "t.json"),
    ],
)
def test_titles_find_their_own_layout(write, text, name):
    assert read_titles(write(text, name)) == {"A1": "Oak", "B2": "Elm"}


def test_titles_are_not_numbers_by_mistake(write):
    path = write("aisle_id,product_id,jahr,bezeichnung\n5,1,1990,Oak\n5,2,1991,Elm\n")
    with pytest.raises(CorpusError, match="title="):
        read_titles(path)
    assert read_titles(path, title="bezeichnung", item="Product_ID") == {"1": "Oak", "2": "Elm"}
    with pytest.raises(CorpusError, match="line 1: these are Python dicts"):
        read_titles(write("{'code': '1', 'title': 'Oak'}\n", "t.json"))


@pytest.mark.parametrize(
    "text",
    [
        ",0,1,2\n0,1,2,3.0\n1,4,5,\n2,6,7,8.0\n",
        "order_id,item1,item2,item3\n901,1,2,3\n902,4,5\n903,6,7,8\n",
        "Baskets of May\nItem 1;Item 2;Item 3\n1;2;3\n4;5;\n6;7;8\n",
        "# Exported: May, 2024\n1 2 3\n4\t5\n  6 7   8\n",
    ],
)
def test_a_header_and_an_index_are_no_items(write, text):
    assert list(Baskets(write(text, "b.txt"))) == [["1", "2", "3"], ["4", "5"], ["6", "7", "8"]]


def test_one_comma_does_not_cut_a_file_of_spaces(write):
    baskets = [["tea", "figs"], ["milk,whole", "tea"], ["rye", "oats"], ["tea", "rye"]]
    text = "\n".join(map(" ".join, baskets))
    assert list(Baskets(write(text, "b.txt"))) == baskets
    with pytest.raises(CorpusError, match="separator='comma' or separator='space'"):
        list(Baskets(write(text, "b.csv")))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("0,1,2\n5,6,7\n8,9,\n", "header=True or header=False"),
        ("""order,items\n1,"['a', 'b']"\n2,"['c', 'd']"\n""", "column='items' window=.all"),
        ("tea,rye,figs\nTrue,False,True\nFalse,True,True\n", "a column for each item"),
    ],
)
def test_other_layouts_of_baskets_are_refused(write, text, advice):
    with pytest.raises(CorpusError, match=advice):
        list(Baskets(write(text)))


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    rows = [["Sales"], ["order", "sku"], ["1", "a"], ["", "b"], ["", "c"], ["2", "d"]]
    path = write_xlsx(tmp_path / "t.xlsx", {"May": rows}, merged=["A1:B1", "A3:A5"])
    assert sorted(EventLog(path, item="sku", group_by="order")) == [["a", "b", "c"], ["d"]]


def test_several_sheets_are_read_together_only_when_named(tmp_path):
    sheets = {"Notes": [["by hand"]], "May": [["text"], ["a"]], "June 1": [["text"], ["b"]]}
    path = write_xlsx(tmp_path / "t.xlsx", sheets)
    with pytest.raises(CorpusError, match=r"sheet=\['May', 'June 1'\]"):
        list(TableColumn(path, "text"))
    assert list(TableColumn(path, "text", sheet=["May", "June 1"])) == ["a", "b"]


def test_a_table_under_a_texts_name_is_not_trained_as_prose(write):
    path = write("user,item\n" + "1,oak\n2,elm\n" * 20, "log.txt")
    with pytest.raises(CorpusError, match=r"looks like a table.*tokenizer=.whitespace"):
        Word2Vec(corpus_file=path)


@pytest.mark.parametrize(
    "items", [["7,0", "100000,0"], ["7", "1e+05"], ["7.000000000000000000e+00", "1.0e+05"]]
)
def test_whole_numbers_as_other_programs_write_them(write, items):
    assert cells_of(write("user;item\n" + "".join(f"1;{item}\n" for item in items)), ["item"]) == [
        ["7"],
        ["100000"],
    ]
    assert list(Baskets(write(f"{items[0]};{items[1]};tea\n" * 2))) == [["7", "100000", "tea"]] * 2
    assert RandomWalks(write(f"{items[0]}\t{items[1]}\n7\t8\n", "e.txt")).keys == [
        *("7", "100000", "8")
    ]


def test_ids_that_a_spreadsheet_has_rounded_are_refused(write):
    with pytest.raises(CorpusError, match=r"data row 2: '1\.23457E\+12'.*rounded"):
        cells_of(write("user,item\n1,5\n1,1.23457E+12\n"), ["user", "item"])


def test_na_is_an_empty_cell_among_numbers_and_an_id_among_names(write):
    path = write("user,country\n1,NA\nNA,FR\n\\N,DE\n")
    assert cells_of(path, ["user", "country"]) == [["1", "NA"], ["", "FR"], ["", "DE"]]


def test_a_header_that_r_wrote_one_cell_short(write):
    path = write('"user" "item"\n"1" "ann" "oak"\n"2" "bob" "red elm"\n', "t.txt")
    assert cells_of(path, ["user", "item"]) == [["ann", "oak"], ["bob", "red elm"]]


def test_an_empty_text_of_one_column_is_a_row(write):
    assert cells_of(write('text\na\n""\n\nb\n'), ["text"]) == [["a"], [""], ["b"]]


def test_an_empty_part_of_a_folder_is_passed_by(write, tmp_path):
    write("", "part-0.csv")
    with pytest.raises(CorpusError, match="no rows"):
        list(TableColumn(tmp_path, "text"))
    write("text\na\n", "part-1.csv")
    assert list(TableColumn(tmp_path, "text")) == ["a"]


def test_hours_without_separators_are_no_unix_times(write):
    path = write("user,item,t\n1,a,2014120602\n1,b,2014120623\n")
    log = EventLog(path, item="item", group_by="user", order_by="t", session_gap="30m")
    assert list(log) == [["a"], ["b"]]


@pytest.mark.parametrize(
    "text",
    [
        '"tea,rye,figs"\n"tea"\n"rye,figs"\n',
        '"tea","rye","figs"\n"tea",NA,NA\n"rye","figs",NA\n',
        "tea，rye，figs\ntea\nrye，figs\n",
    ],
)
def test_baskets_as_other_programs_write_them(write, text):
    assert list(Baskets(write(text))) == [["tea", "rye", "figs"], ["tea"], ["rye", "figs"]]


def test_lines_that_are_printed_lists_are_no_baskets(write):
    with pytest.raises(CorpusError, match="a line is a printed list"):
        list(Baskets(write("['jam', 'tea']\n['tea', 'rye']\n")))


def test_titles_among_several_ids(write):
    assert read_titles(write(",title\n1,Oak\n")) == {"1": "Oak"}
    assert read_titles(write("category_id,item_id,item_name\n5,1,Oak\n")) == {"1": "Oak"}
    with pytest.raises(CorpusError, match="key="):
        read_titles(write("category_id,product_id,name\n5,1,Oak\n5,2,Elm\n"))


def test_the_header_of_nameless_columns_is_no_edge(write):
    edges = "".join(f"{node},{node + 1}\n" for node in range(10, 40))
    with pytest.raises(CorpusError, match="header or data"):
        RandomWalks(write("0,1\n" + edges))
    assert len(RandomWalks(write("0,1\n1,10\n" + edges)).keys) == 33
    with pytest.raises(CorpusError, match="lists nodes"):
        RandomWalks(write("Id,Label\n1,Ann\n2,Bob\n"))

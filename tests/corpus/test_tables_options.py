"""Tables with no header or another separator, workbooks, baskets and printed lists."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import small

from wordkin import Baskets, EventLog, TableColumn, TaggedTable, WordkinWarning, read_titles
from wordkin.errors import CorpusError

ROWS = [["7", "501", "4", "30"], ["7", "502", "1", "10"], ["8", "007", "5", "20"]]


def write_ods(path, **sheets):
    """Strings and numbers in an OpenDocument workbook."""

    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string" office:string-value="{value}"/>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    def sheet(name, rows):
        lines = "".join(
            f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows
        )
        return f'<table:table table:name="{name}">{lines}</table:table>'

    body = (
        f"<office:spreadsheet>{''.join(map(sheet, sheets, sheets.values()))}</office:spreadsheet>"
    )
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f"<office:document-content>{body}</office:document-content>")
    return path


@pytest.mark.parametrize(
    ("mark", "separator"), [("\t", None), (",", None), ("|", None), ("::", "::"), (" ", "space")]
)
def test_columns_by_position(tmp_path, mark, separator):
    (path := tmp_path / "log.dat").write_text("\n" + "\r\n".join(map(mark.join, ROWS)))
    log = EventLog(path, item=2, group_by="1", order_by=4, header=False, separator=separator)
    assert sorted(log) == [["007"], ["502", "501"]]
    tagged = TaggedTable(path, 3, 2, header=False, separator=separator)
    assert list(tagged) == [(row[2], [row[1]]) for row in ROWS]


def test_a_row_of_data_is_not_taken_for_the_header(tmp_path):
    (path := tmp_path / "log.csv").write_text("9,9,9\n1,2,4\n3,4,5\n")
    with pytest.raises(CorpusError, match=r"line 2: .*header=False"):
        list(EventLog(path, item=2, group_by=1))
    assert list(EventLog(path, item=2, group_by=1, header=True, skip=1)) == [["4"]]
    path.write_text("0,1\na,b\n")  # as pandas writes unnamed columns
    assert list(TableColumn(path, 1)) == ["b"]


def test_workbooks(tmp_path):
    sales = [["Sales"], ["Order", "SKU"], [1, 7], [1, "007"], [2, 7.5]]
    path = write_ods(tmp_path / "book.ODS", Notes=[["text"], ["a b"]], Sales=sales)
    for sheet in "sales", 2:
        assert sorted(EventLog(path, item="sku", group_by="order", sheet=sheet)) == [
            ["7", "007"],
            ["7.5"],
        ]
    assert list(Baskets(path, sheet=2, skip=2)) == [["1", "7"], ["1", "007"], ["2", "7.5"]]
    assert list(TableColumn(path, "text")) == ["a b"]
    with pytest.raises(CorpusError, match=r"no sheet 'May'. Its sheets are: 'Notes', 'Sales'"):
        list(TableColumn(path, "text", sheet="May"))
    (tmp_path / "a.xls").write_text("text\na b\n")
    with pytest.raises(CorpusError, match="not a readable workbook"):
        list(TableColumn(tmp_path / "a.xls", "text"))


@pytest.mark.parametrize(
    "text",
    [
        'rye bread,"figs, dried",tea\ntea\n',
        "\ufeffrye bread; figs, dried ;tea;;\r\n;;;;\r\ntea;;;;\r\n",
        'sep=;\nrye bread;"figs, dried";tea\ntea',
        "rye bread\tfigs, dried\ttea\n\ntea",
    ],
)
def test_baskets(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert list(Baskets(tmp_path / "a.csv")) == [["rye bread", "figs, dried", "tea"], ["tea"]]
    assert list(Baskets(tmp_path / "a.csv", header=True)) == [["tea"]]


@pytest.mark.parametrize("mark", "\t;")
def test_commas_in_the_names_of_a_baskets_items(tmp_path, mark):
    baskets = [["milk, whole", "tea"], ["milk 1,5%", "bread, rye, sliced"], ["figs, dried"]]
    (tmp_path / "a.csv").write_text("\n".join(map(mark.join, baskets)))
    assert list(Baskets(tmp_path / "a.csv")) == baskets
    with pytest.raises(CorpusError, match=r"each basket would be one item.*separator="):
        list(Baskets(tmp_path / "a.csv", separator="::"))


@pytest.mark.parametrize("cell", ["[oak, elm]", "['oak', 'el"])
def test_a_broken_list_is_not_taken_for_text(cell):
    with pytest.raises(CorpusError, match=r"data row 2: the list .* is broken"):
        list(TableColumn(pd.DataFrame({"a": ["[u'oak']", cell]}), "a", lists=True))


@pytest.mark.parametrize("text", ["1,Heat\n2,Fargo", ",id,name\n0,1,Heat\n1,2,Fargo"])
def test_titles_with_no_header_or_with_an_index(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert read_titles(tmp_path / "a.csv") == {"1": "Heat", "2": "Fargo"}


def test_printed_lists(tmp_path):
    lists = [
        ["oak", "it's", 'a "b"', "c\\d", "林"],
        np.array(["x", "y z"]),
        [np.str_("u")],
        [1, 20],
    ]
    pd.DataFrame({"tokens": [*lists, "[sic] text"]}).to_csv(path := tmp_path / "a.csv")
    expected = [[str(token) for token in tokens] for tokens in lists]
    assert list(TableColumn(path, "tokens", lists=True)) == [*expected, "[sic] text"]
    with pytest.raises(CorpusError, match=r"holds lists.*and text.*lists=True"):
        list(TableColumn(path, "tokens"))
    pd.DataFrame({"tokens": [np.arange(2000)]}).to_csv(path)
    with pytest.raises(CorpusError, match=r"data row 1: .* cut short"):
        list(TableColumn(path, "tokens", lists=True))


def test_titles(tmp_path):
    (ratings := tmp_path / "a.csv").write_text("name;id\na;007\nb;7\nc;8\n")
    assert read_titles(ratings, "id", "name", where="name != c") == {"007": "a", "7": "b"}
    (path := tmp_path / "a.dat").write_bytes(
        '1::"Léon" (1994)::x\n2::Heat::y\n1::Other::z\n'.encode("cp1252")
    )
    with pytest.warns(WordkinWarning, match="data row 3 does for '1'"):
        titles = read_titles(path, header=False, separator="::", encoding="cp1252")
    assert titles == {"1": '"Léon" (1994)', "2": "Heat"}


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_value_is_named_as_missing_with_its_row(topics, missing):
    texts = pd.Series(["a b", missing, "c d"], index=[10, 20, 30], dtype=object)
    for action, place in (
        (lambda: small(texts, tokenizer="words"), "index 20"),
        (lambda: small(texts.str.split()), "index 20"),
        (lambda: small(topics, epochs=1).embed(texts), "index 20"),
        (lambda: small(list(texts), tokenizer="words"), "sentence 2"),
        (lambda: small([["a"], missing]), "sentence 2"),
        (lambda: small([["a"], ["b"], ["c", missing]]), "sentence 3"),
    ):
        with pytest.raises(CorpusError, match="missing") as raised:
            action()
        assert place in str(raised.value)
        assert "str(" not in str(raised.value)

"""Tables and marked lines as other programs write them, through the command line."""

import json
import re
import shlex
import shutil
from itertools import pairwise

import pandas as pd
import pytest
from helpers import run_wordkin, write_xlsx

from wordkin import TextClassifier, Word2Vec, WordkinWarning
from wordkin.fasttext.training import read_labelled_lines
from wordkin.sources.tables.labelled import read_labelled

pytestmark = pytest.mark.filterwarnings("always::wordkin.errors.WordkinWarning")

ROOMS = {"garden", "kitchen", "garage"}
LOG = "--item item --group-by user"
SMALL = "--min-count 1 --sample 0 --dim 16 --workers 1"
TEXTS = ["late parcel", "wrong invoice"] * 50


@pytest.fixture
def layouts(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(shared / "cases" / "layouts", tmp_path, dirs_exist_ok=True)


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding)

    return write


@pytest.fixture
def labels_of(wordkin):
    """The labels that training would learn, with their counts."""

    def labels_of(options):
        code, output, error = wordkin(f"train {options} --dry-run")
        assert code == 0, error
        line = output.partition("Commonest: ")[2].splitlines()[0]
        return {name: int(n) for name, n in re.findall(r"(\S.*?) \((\d+)\)(?:  |$)", line)}

    return labels_of


@pytest.fixture
def sequences_of(wordkin):
    def sequences_of(options):
        code, output, error = wordkin(f"train {options} --min-count 1 --dry-run")
        assert code == 0, error
        return [line[2:].split(" | ") for line in output.splitlines() if line.startswith("  ")]

    return sequences_of


@pytest.fixture
def titles_of(wordkin):
    def titles_of(options):
        code, _, error = wordkin(f"train {options} {SMALL} -q -o m")
        assert code == 0, error
        vectors = Word2Vec.load("m").wv
        return {str(key): vectors.title_of(key) for key in vectors.index_to_key}

    return titles_of


@pytest.fixture
def advice_for(wordkin):
    """The flag in a refusal that matches the pattern, as it is printed."""

    def advice_for(options, pattern):
        code, _, error = wordkin(f"train {options} --dry-run")
        assert code == 1
        found = re.search(pattern, error)
        assert found, error
        return found[0]

    return advice_for


def test_columns_of_flags_give_several_labels(layouts, labels_of):
    expected = pd.read_csv("flag_columns.csv")[sorted(ROOMS)].sum().to_dict()
    flags = "--label garden --label kitchen --label garage"
    assert labels_of(f"flag_columns.csv --column text {flags}") == expected


@pytest.mark.parametrize(("on", "off"), [("1", "0"), ("1.0", "0.0"), ("True", "False"), ("Y", "n")])
def test_a_row_with_no_flag_is_a_class_and_one_with_no_cells_is_dropped(wordkin, write, on, off):
    write("t.csv", f"text,a,b\noak,{on},{on}\nelm,{off},{on}\nfir,{off},{off}\nyew,,\n")
    with pytest.warns(WordkinWarning, match="skipped 1 of 4 rows"):
        data, skipped = read_labelled("t.csv", "text", ["a", "b"])
    assert (list(data.labels), skipped) == ([["a", "b"], ["b"], ["none"]], 1)
    said = wordkin("train t.csv --column text --label a --label b --dry-run")[2]
    assert "1 row(s) have no flag set, and get the label 'none'" in said


@pytest.mark.parametrize("stray", ["-1", "#DIV/0!"])
def test_a_stray_value_among_flags_makes_no_class(write, advice_for, labels_of, stray):
    write("t.csv", "text,a,b\n" + "x,1,0\ny,0,1\n" * 4 + f"z,{stray},0\nw,NA,1\n")
    table = "t.csv --column text --label a --label b"
    flag = advice_for(table, "--where")
    assert labels_of(f"{table} {flag} 'a != \"{stray}\"'").keys() == {"a", "b"}


def test_other_columns_each_give_a_label(write, labels_of):
    write("t.csv", "text,tag1,tag2,hot\nx,oak,elm,1\ny,elm,,0\n")
    found = labels_of("t.csv --column text --label tag1 --label tag2 --label hot")
    assert found == {"oak": 1, "elm": 2, "hot": 1}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("x,3,4\ny,4,5\n", "both hold '4'"),
        ("x,low,low\ny,high,low\n", "both hold 'low'"),
        ("x,0.83,0\ny,0.0,1\n", "holds scores"),
    ],
)
def test_ratings_in_several_columns_are_not_merged(write, advice_for, rows, cause):
    write("t.csv", "text,a,b\n" + rows)
    assert advice_for("t.csv --column text --label a --label b", cause)


def test_several_columns_are_one_text_in_every_command(layouts, wordkin, sequences_of):
    table = "title_body.csv --column title --column body"
    first = ["aboutgarden", "hose", "rake", "trowel", "where", "my"]
    for kind in "", "--label room", "--documents":
        assert sequences_of(f"{table} {kind}")[0] == first
    assert wordkin(f"train {table} --label room -q -o m")[0] == 0
    assert wordkin(f"predict m {table} -o out.csv")[0] == 0
    assert pd.read_csv("out.csv").text[0].split() == first
    assert json.loads(wordkin(f"evaluate m {table} --label room --json")[1])["accuracy"] == 1


def test_labels_that_share_a_cell_are_parted_as_advised(layouts, advice_for, labels_of):
    table = "cell_commas.tsv --column text --label rooms"
    assert set(labels_of(f"{table} {advice_for(table, '--label-separator ,')}")) == ROOMS
    assert len(labels_of(f"{table} {advice_for(table, '--label-separator none')}")) == 6


@pytest.mark.parametrize("mark", [";", "|", " ", ", "])
@pytest.mark.parametrize("cells", [["a", "b", "c", "a+b"], ["a+b", "b+c", "c+a"]])
def test_any_usual_mark_between_labels_is_noticed(write, advice_for, labels_of, mark, cells):
    cells = cells + ["a", "b"] * (mark == " ")  # names hold spaces, so only lone labels tell
    write("t.tsv", "text\ty\n" + "".join(f"x\t{cell.replace('+', mark)}\n" for cell in cells))
    table = "t.tsv --column text --label y"
    advice = advice_for(table, r"--label-separator \S+")
    assert set(labels_of(f"{table} {advice}")) == {"a", "b", "c"}


def test_a_name_may_hold_a_comma():
    towns = ["Portland, OR", "Salem, OR", "Portland, ME", "Salem"]
    table = pd.DataFrame({"text": "x", "town": towns})
    assert list(read_labelled(table, "text", "town").data.labels) == [[town] for town in towns]


def test_a_classifier_is_scored_on_its_own_joined_labels(wordkin, write):
    labels = ["a", "b", "a,b"] * 9
    TextClassifier().fit(["x", "y", "z"] * 9, labels).save("m")
    write("t.tsv", "text\ty\nx\ta\ny\tb\nz\ta,b\n")
    assert json.loads(wordkin("evaluate m t.tsv --column text --label y --json")[1])["recall"] == 1


def test_lists_that_pandas_wrote_are_lists_of_labels(labels_of):
    pd.DataFrame({"t": [*"xyz"], "y": [["a", "d"], ["a"], []]}).to_csv("t.csv")
    assert labels_of("t.csv --column t --label y") == {"a": 2, "d": 1}


def test_a_prefix_in_a_table_is_no_part_of_the_label(layouts, wordkin, write, labels_of):
    table = "prefixed.csv --column text --label label"
    assert wordkin(f"train {table} --tokenizer whitespace --to fasttext -q -o m.bin")[0] == 0
    assert set(TextClassifier.load("m.bin").classes_) == ROOMS
    write("t.csv", "text,y\nx,__label__a __label__b\nz,b\n")
    assert labels_of("t.csv --column text --label y") == {"a": 1, "b": 2}


def test_a_boolean_is_the_same_label_in_every_format(wordkin):
    table = pd.DataFrame({"t": TEXTS, "l": [True, False] * 50})
    table.to_csv("n.csv", index=False)
    table.to_parquet("n.parquet")
    table.to_json("n.jsonl", orient="records", lines=True)
    assert wordkin("train n.csv --column t --label l -q -o m") == (0, "", "")
    for name in "n.csv", "n.parquet", "n.jsonl":
        output = wordkin(f"evaluate m {name} --column t --label l --json")[1]
        assert json.loads(output)["accuracy"] == 1


@pytest.mark.parametrize(
    ("own", "written"),
    [
        ([True, False], ["TRUE", "FALSE"]),
        (["True", "False"], ["true", "false"]),
        (["4.0", "5.0"], ["4", "5"]),
        (["4.0", "4.5"], ["4", "4.5"]),
        (["4", "4.5"], ["4.0", "4.5"]),
        ([4, 5], ["4.0", "5.0"]),
        (["__label__a", "__label__b"], ["__label__a", "b"]),
    ],
)
def test_labels_are_matched_to_the_classifiers_own(wordkin, own, written):
    classifier = TextClassifier(holdout=0).fit(TEXTS, own * 50)
    classifier.save("m")
    pd.DataFrame({"t": TEXTS, "l": written * 50}).to_csv("t.csv", index=False)
    table = "t.csv --column t --label l"
    assert json.loads(wordkin(f"evaluate m {table} --json")[1])["accuracy"] == 1
    assert wordkin(f"train {table} --continue m -q -o more")[0] == 0
    assert TextClassifier.load("more").classes_.tolist() == classifier.classes_.tolist()


def test_a_labelled_table_comes_from_standard_input():
    options = ["--column", "text", "--label", "y", "--dry-run"]
    done = run_wordkin("train", "-", *options, input="text,y\noak,a\nelm,b\n")
    assert "Read 2 texts, with 2 labels." in done.stdout
    assert done.stderr == "standard input: 2 row(s) used; the header 'text', 'y'.\n"


def test_a_comma_between_marks_is_no_part_of_a_label(layouts, write, labels_of):
    assert set(labels_of("labels_comma.txt --supervised")) == ROOMS
    write("t.txt", "__label__a,__label__b x\n__label__c; __label__b y\n__label__b, z\n")
    assert labels_of("t.txt --supervised") == {"a": 1, "b": 3, "c": 1}


def test_the_drop_in_keeps_the_comma_as_fasttext_does(layouts):
    data = read_labelled_lines("labels_comma.txt", "__label__", "utf-8")
    assert next(iter(data.labels)) == ["garden,", "kitchen"]


def test_several_labels_after_one_mark(write, advice_for, labels_of):
    write("t.txt", "__label__a,b x\n__label__a y\n__label__b z\n")
    advice = advice_for("t.txt --supervised", "--label-separator ,")
    assert labels_of(f"t.txt --supervised {advice}") == {"a": 2, "b": 2}


def test_a_prefix_of_ones_own_is_kept_with_the_classifier(layouts, wordkin, advice_for):
    flag = advice_for("own_prefix.txt --supervised", "--label-prefix")
    assert wordkin(f"train own_prefix.txt --supervised {flag} room__ -q -o m")[0] == 0
    assert wordkin("train own_prefix.txt --supervised --continue m -q -o m")[0] == 0
    assert set(TextClassifier.load("m").classes_) == ROOMS
    assert json.loads(wordkin("evaluate m own_prefix.txt --json")[1])["texts"] == 30
    output = wordkin("evaluate m labels_comma.txt --label-prefix __label__ --json")[1]
    assert json.loads(output)["texts"] == 60


@pytest.mark.parametrize(
    ("file", "title"),
    [
        ("catalogue.csv", "The Tin Orchard"),
        ("films.dat", "The Tin Orchard (1991)"),
        ("escaped.csv", 'The "Tin" Orchard'),
    ],
)
def test_titles_have_a_layout_of_their_own(layouts, titles_of, file, title):
    titles = titles_of(f"plays.csv {LOG} --order-by time --separator , --header --titles {file}")
    assert (titles["2"], len(set(filter(None, titles.values())))) == (title, 5)


def test_titles_as_python_dicts_are_named_so(layouts, advice_for):
    assert advice_for(f"plays.csv {LOG} --titles dicts.json", "Python('s)? dict")


@pytest.fixture
def plays(write):
    def plays(name="log.csv", separator=",", header="user,item\n", items=("A1", "B2")):
        rows = (f"{user}{separator}{item}\n" for user in range(20) for item in items)
        write(name, header + "".join(rows))

    return plays


@pytest.mark.parametrize(
    "text", ["A1,Oak\nB2,Elm\n", "shop_id,item,name\n7,A1,Oak\n8,B2,Elm\n"], ids=["bare", "by item"]
)
def test_no_title_is_lost(plays, write, titles_of, text):
    plays()
    write("names.csv", text)
    assert titles_of(f"log.csv {LOG} --titles names.csv") == {"A1": "Oak", "B2": "Elm"}


@pytest.mark.parametrize("columns", ["", "--title-key 1 --title 2"])
@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
@pytest.mark.parametrize(("of_log", "of_titles"), [("::", "::"), ("\t", "|"), ("~", "~")])
def test_titles_beside_a_log_as_movielens_has_it(
    plays, write, titles_of, of_log, of_titles, encoding, columns
):
    plays("ratings.dat", of_log, "", (1, 2))
    text = "1+Café, Le (1995)+Drama\n2+Elm (1996)+War\n"
    write("movies.dat", text.replace("+", of_titles), encoding)
    log = f"ratings.dat --no-header --separator {shlex.quote(of_log)} --item 2 --group-by 1"
    titles = titles_of(f"{log} --encoding latin-1 --titles movies.dat {columns}")
    assert titles == {"1": "Café, Le (1995)", "2": "Elm (1996)"}


@pytest.mark.parametrize(
    ("text", "columns", "pattern", "value"),
    [
        ("id,title\nA1,Oak\nB2,Élm\n", "", "--titles-encoding", "cp1252"),
        ("A1~Oak\nB2~Elm\n", "", "--titles-separator", "~"),
        ("A1,x,Oak\nB2,y,Elm\n", "--title 3", "--titles-no-header", ""),
        ("made,today\nid,name\nA1,Oak\nB2,Elm\n", "--title name", r"--titles-skip \d+", ""),
        ('id,title\nA1,Oak\nB2,"Elm\n', "", "--titles-no-quotes", ""),
    ],
)
def test_advice_on_titles_names_their_own_flags(
    plays, write, advice_for, titles_of, text, columns, pattern, value
):
    plays()
    write("names.csv", text, "cp1252")
    options = f"log.csv {LOG} --titles names.csv {columns}"
    assert titles_of(f"{options} {advice_for(options, pattern)} {value}")["A1"] == "Oak"


def test_a_missing_id_makes_no_new_items(wordkin, plays, write):
    plays(items=(7, 8))
    write("night.csv", "user,item\n" + "1,7.0\n1,8.0\n" * 9 + "2,\n")
    assert wordkin(f"train log.csv {LOG} {SMALL} -q -o m")[0] == 0
    assert wordkin("train night.csv --continue m -q -o m")[0] == 0
    assert sorted(map(str, Word2Vec.load("m").wv.index_to_key)) == ["7", "8"]


def test_stray_quotes_merge_no_rows(wordkin, write, advice_for, sequences_of):
    write("t.tsv", 'id\ttext\n1\t"apple\n2\tpear\n3\ttv 55"\n')
    rows = [['"apple'], ["pear"], ["tv", '55"']]
    assert sequences_of("t.tsv --column text") == rows
    write("t.csv", 'id,text\n1,"apple\n2,pear\n3,tv 55"\n')
    table = "t.csv --column text"
    assert sequences_of(f"{table} {advice_for(table, '--no-quotes')}") == rows
    assert len(sequences_of(f"{table} {advice_for(table, '--quotes')}")) == 1
    TextClassifier().fit(["pear", "tv"] * 9, ["a", "b"] * 9).save("m")
    assert len(wordkin("predict m t.tsv --column text")[1].splitlines()) == 3


def test_a_row_of_data_is_not_taken_for_the_header(write, advice_for, sequences_of):
    write("t.csv", "review,kind\ngood,image\nbad,text\nfine,a sound\n")
    advice = advice_for("t.csv --column text", r"--skip \d+")
    assert sequences_of(f"t.csv --column text {advice}") == [["a", "sound"]]


def test_lists_among_texts_are_read_as_advised(write, advice_for, sequences_of):
    write("t.tsv", "id\ttext\n1\t['a', 'b']\n2\tc d\n")
    table = "t.tsv --column text"
    labelled = f"{table} --label id"
    assert sequences_of(f"{labelled} {advice_for(labelled, '--lists')}") == [["a", "b"], ["c", "d"]]
    assert sequences_of(f"{table} {advice_for(table, '--no-lists')}")[0] == ["['a',", "'b']"]


def test_every_sheet_is_read_as_advised_and_remembered(wordkin, advice_for, sequences_of, tmp_path):
    sheets = {"May": [["text"], ["oak elm"]], "June 1": [["text"], ["fir yew"]]}
    write_xlsx(tmp_path / "t.xlsx", sheets)
    table = "t.xlsx --column text"
    advice = advice_for(table, "--sheet May --sheet 'June 1'")
    assert wordkin(f"train {table} {advice} {SMALL} -q -o m")[0] == 0
    assert sequences_of("t.xlsx --continue m") == [["oak", "elm"], ["fir", "yew"]]


def test_merged_cells_keep_an_orders_rows(sequences_of, tmp_path):
    rows = [["user", "item"], ["u1", "a"], ["", "b"], ["u2", "c"], ["", "d"]]
    write_xlsx(tmp_path / "t.xlsx", {"May": rows}, merged=["A2:A3", "A4:A5"])
    assert sorted(sequences_of(f"t.xlsx {LOG}")) == [["a", "b"], ["c", "d"]]


def test_going_on_remembers_the_layout(wordkin, write, sequences_of):
    write("t.tsv", 'made\ttoday\na\tb\n"x\t[1, 2]\ny"\tz\n')
    flags = "--column a --column b --skip 1 --no-quotes --no-lists"
    assert wordkin(f"train t.tsv {flags} {SMALL} -q -o m")[0] == 0
    assert sequences_of("t.tsv --continue m") == [['"x', "[1,", "2]"], ['y"', "z"]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("spaces.txt", "a b\nc d,e\nf g\n"),
        ("frame.csv", pd.DataFrame([["a", "b"], ["c", "d,e"], ["f", "g"]]).to_csv()),
    ],
)
def test_baskets_keep_their_items(write, sequences_of, name, text):
    write(name, text)
    assert sequences_of(f"{name} --baskets") == [["a", "b"], ["c", "d,e"], ["f", "g"]]


def test_a_node_may_start_as_a_comment_does(write, advice_for, sequences_of):
    write("edges.txt", "#ai ml\nml nlp\nnlp ml\n")
    for pattern, has_edge in ("--no-comments", True), ("--comments", False):
        flag = advice_for("edges.txt --graph", pattern)
        walks = sequences_of(f"edges.txt --graph {flag} --directed")
        assert any(("#ai", "ml") in pairwise(walk) for walk in walks) == has_edge


def test_aligned_columns(write, sequences_of):
    write("t.txt", "user   item\n1      oak\n1      elm\n100    fir\n100    yew\n")
    found = sequences_of(f"t.txt {LOG} --separator space")
    assert sorted(found) == [["fir", "yew"], ["oak", "elm"]]


@pytest.mark.parametrize(
    ("condition", "kept", "dropped"),
    [
        ("x != <18", "18-24", "<18"),
        ("x >= 4", "5", "NaN"),
        ("x != 0", "true", "false"),
        ("x != 2024-01-31", "2024-02-01 09:00:00", "2024-01-31 00:00:00"),
        ("x = 7", "7", "007"),
    ],
)
def test_conditions_keep_the_right_rows(write, sequences_of, condition, kept, dropped):
    write("t.csv", f"text,x\nkept row,{kept}\ndropped,{dropped}\n")
    assert sequences_of(f"t.csv --column text --where '{condition}'") == [["kept", "row"]]


@pytest.mark.parametrize(
    "command",
    [
        "train t.csv --column t --label l --dry-run",
        "predict m t.csv --column t",
        "evaluate m t.csv --column t --label l",
        "classify v t.csv --text t --label l",
    ],
)
def test_every_command_says_what_it_read_as_text(wordkin, command):
    pd.DataFrame({"t": TEXTS, "l": ["a", "b"] * 50}).to_csv("t.csv", index=False)
    classifier = TextClassifier(holdout=0).fit(TEXTS, ["a", "b"] * 50)
    classifier.save("m")
    assert wordkin("convert m v --vectors-only")[0] == 0
    shutil.move("t.csv", "t\u202e.csv")
    command = command.replace("t.csv", "t\u202e.csv")
    assert wordkin(command)[::2] == (0, "t\\u202e.csv: 100 row(s) used; the header 't', 'l'.\n")
    assert wordkin(f"{command} --quiet")[::2] == (0, "")

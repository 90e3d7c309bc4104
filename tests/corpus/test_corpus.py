import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile
from collections import Counter
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from gensim.models import word2vec as gensim_word2vec
from hypothesis import given
from hypothesis import strategies as st

import wordkin
from wordkin import LineSentence, Text8Corpus, Tokenizer
from wordkin.corpus import encoded
from wordkin.corpus.reading import Reader
from wordkin.errors import CorpusError, SettingsError, WordkinWarning
from wordkin.sources.source import Iterated, TextFiles, as_source
from wordkin.text import lines as text

SPACES = [char for char in map(chr, range(sys.maxunicode + 1)) if char.isspace()]
TEXT = "the oak\nan elm and the 橡树\n"
SENTENCES = [line.split() for line in TEXT.splitlines()]


def sentences_of(corpus):
    """Decode a corpus, checking its counts on the way."""
    parts = list(corpus.entries(1))
    counts = {w: c for part in parts for w, c in zip(part.words, part.counts, strict=True)}
    words, sentences = list(counts), [[]]
    rows = corpus.into_rows({word: row for row, word in enumerate(words)})
    for row in rows.ids.tolist():
        sentences.append([]) if row < 0 else sentences[-1].append(words[row])
    sentences = list(filter(None, sentences))
    assert counts == Counter(word for sentence in sentences for word in sentence)
    assert (rows.words, rows.sentences) == (sum(counts.values()), len(sentences))
    assert rows.longest_sentence == max(map(len, sentences), default=0)
    return sentences


def read(source, **options):
    return sentences_of(Reader(**options).read(TextFiles(source)))


pieces = st.sampled_from(
    [*SPACES, "\n", "\r\n", "a", "abcdefg", "abcdefgh", "é", "树", "🌳", "\x01"]
)


@given(st.lists(pieces, max_size=80).map("".join), st.integers(1, 30))
def test_the_compiled_tokenizer_equals_str_split_at_any_block_size(tmp_path_factory, content, size):
    path = tmp_path_factory.getbasetemp() / "split.txt"
    path.write_bytes(content.encode())
    with mock.patch.object(text, "BLOCK", size):
        found = read(path, workers=2)
    lines = content.split("\n" if "\n" in content else "\r")
    assert found == list(filter(None, map(str.split, lines)))


def test_every_character_is_a_separator_exactly_if_python_says_so(tmp_path):
    characters = [chr(code) for code in range(1, 0x3100) if chr(code) not in "\r\n"]
    content = "".join(f"a{character}b " for character in characters)
    (tmp_path / "all.txt").write_bytes(content.encode())
    assert read(tmp_path / "all.txt") == [content.split()]


@pytest.mark.parametrize(
    ("name", "data", "encoding"),
    [
        ("bom.txt", TEXT.encode("utf-8-sig"), "utf-8"),
        ("joined.txt", TEXT.replace("\n", "\n\ufeff").encode("utf-8-sig"), "utf-8"),
        ("crlf.txt", TEXT.replace("\n", "\r\n").encode(), "utf-8"),
        ("cr.txt", TEXT.replace("\n", "\r").encode(), "utf-8"),
        ("blank.txt", TEXT.replace("\n", "\n \n\n").encode(), "utf-8"),
        ("unended.txt", TEXT.rstrip().encode(), "utf-8"),
        ("gbk.txt", TEXT.encode("gbk"), "gbk"),
        ("wide.txt", TEXT.encode("utf-16"), "utf-16"),
        ("a[1]*.txt", TEXT.encode(), "utf-8"),
        ("a.txt.gz", gzip.compress(TEXT.encode()), "utf-8"),
        ("a.txt.bz2", bz2.compress(TEXT.encode()), "utf-8"),
        ("a.txt.xz", lzma.compress(TEXT.encode()), "utf-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_as_people_save_them(tmp_path, name, data, encoding):
    (tmp_path / name).write_bytes(data)
    assert read(tmp_path / name, encoding=encoding) == SENTENCES
    assert list(LineSentence(tmp_path / name, encoding=encoding)) == SENTENCES


def test_folders_archives_and_lists_are_read_whole_and_no_sentence_spans_two_files(tmp_path):
    folder = tmp_path / "texts"
    (folder / "deep").mkdir(parents=True)
    (folder / "a.txt").write_text("a b")
    (folder / ".DS_Store").write_bytes(b"\xff")
    with zipfile.ZipFile(folder / "deep" / "more.zip", "w") as archive:
        archive.writestr("1.txt", "c d")
        archive.writestr("2.txt", "e f")
    assert read([folder, folder / "a.txt"]) == [["a", "b"], ["c", "d"], ["e", "f"], ["a", "b"]]


@pytest.mark.parametrize("size", [3, 1 << 19])
def test_a_bad_byte_names_its_file_and_line(tmp_path, monkeypatch, size):
    monkeypatch.setattr(text, "BLOCK", size)
    (tmp_path / "bad.txt").write_bytes(b"one\r\ntwo\r\n\r\ncaf\xe9 au lait\r\n")
    with pytest.raises(CorpusError, match=r"bad\.txt, line 4: .*not utf-8.*encoding="):
        read(tmp_path / "bad.txt")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf16_is_not_mistaken_for_utf8(tmp_path, encoding):
    (tmp_path / "wide.txt").write_bytes("plain words".encode(encoding))
    with pytest.raises(CorpusError, match=r"line 1.*utf-16"):
        read(tmp_path / "wide.txt")


def test_mistaken_sources_are_named(tmp_path):
    with pytest.raises(CorpusError, match="no files"):
        read(tmp_path)
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "absent.txt")
    (tmp_path / "log.csv").write_text("user,item\n1,2\n")
    with pytest.raises(CorpusError, match=r"TableColumn.*EventLog"):
        read(tmp_path / "log.csv")
    (tmp_path / "a.txt").write_text("a")
    with pytest.raises(SettingsError, match="unknown encoding"):
        read(tmp_path / "a.txt", encoding="utf-9")


def test_the_token_length_limit(tmp_path):
    path, longest = tmp_path / "long.txt", "x" * text.MAX_TOKEN
    path.write_text(f"a\n{longest} b\n")
    assert read(path) == [["a"], [longest, "b"]]
    path.write_text(f"a\n{longest}x b\n")
    with pytest.raises(CorpusError, match="line 2: a token is longer than the limit"):
        read(path)


def test_unsegmented_chinese_is_refused_unless_a_tokenizer_is_named(tmp_path):
    (tmp_path / "raw.txt").write_text("我们今天去北京大学参观图书馆和实验室。\n" * 9, "utf-8")
    with pytest.raises(CorpusError, match='tokenizer="chinese"'):
        read(tmp_path / "raw.txt")
    with pytest.warns(WordkinWarning, match='tokenizer="chinese"'):
        assert Reader(Tokenizer("whitespace")).read(TextFiles(tmp_path / "raw.txt")).words == 9


@pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        np.array,
        pd.Series,
        lambda rows: [tuple(row) for row in rows],
        lambda rows: [np.array(row) for row in rows],
        lambda rows: [list(np.array(row)) for row in rows],
        lambda rows: (iter(row) for row in rows),
    ],
)
@pytest.mark.parametrize("rows", [[[7, -1, 0], [0, 2**40, 7]], [["a b", "\n"], ["", "a"]]])
def test_iterables_keep_their_tokens_as_they_are(make, rows):
    found = sentences_of(Reader().read(Iterated(make(rows))))
    assert found == rows
    assert {type(word) for sentence in found for word in sentence} == {type(rows[0][0])}


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (["a b", "c d"], "sentence 1 is a string"),
        ([["a"], "c d"], "sentence 2 is a string"),
        ("corpus.txt", "corpus_file="),
        ([["a"], None], "sentence 2 is missing"),
        ([["a", float("nan")]], "a token is missing"),
        ([["a", b"b"]], "decode it"),
        ([[["a"]]], "is a list"),
        (7, "cannot iterate"),
        (pd.DataFrame({"text": ["a b"]}), "TableColumn"),
    ],
)
def test_bad_iterables_are_explained(corpus, message):
    with pytest.raises(CorpusError, match=message):
        Reader().read(Iterated(corpus))


def test_a_tokenizer_takes_texts_from_files_and_iterables_alike(tmp_path):
    texts, expected = ["The OAK, tall.", "An elm!"], [["the", "oak", "tall"], ["an", "elm"]]
    (tmp_path / "raw.txt").write_text("\n".join(texts))
    for tokenizer in (Tokenizer("words"), lambda line: Tokenizer("words")(line)):
        assert read(tmp_path / "raw.txt", tokenizer=tokenizer) == expected
        assert sentences_of(Reader(tokenizer).read(Iterated(texts))) == expected
        with pytest.raises(CorpusError, match="a tokenizer takes strings"):
            Reader(tokenizer).read(Iterated(expected))


@pytest.mark.parametrize("from_file", [True, False])
def test_counting_on_disk_is_exact(tmp_path, monkeypatch, from_file):
    rows = [[f"w{n}" for n in row] for row in np.random.default_rng(0).zipf(1.2, (300, 20))]
    (tmp_path / "tail.txt").write_text("\n".join(map(" ".join, rows)))
    monkeypatch.setattr(text, "BLOCK", 3000)
    monkeypatch.setattr("wordkin.corpus.reading.BATCH", 500)
    monkeypatch.setattr(encoded, "_SMALLEST_SPILL", 0)
    monkeypatch.setattr(encoded, "IN_MEMORY_BYTES", 1000)
    corpus = Reader(max_tokens=300).read(as_source(tmp_path / "tail.txt" if from_file else rows))
    assert len(corpus._spilled.sizes) > 3
    assert sentences_of(corpus) == rows


@pytest.mark.parametrize("name", ["LineSentence", "PathLineSentences", "Text8Corpus"])
def test_the_corpus_classes_yield_what_gensims_do(topics_file, name):
    if name == "Text8Corpus":  # gensim glues words together where a read ends in a newline
        topics_file.write_text(topics_file.read_text().replace("\n", " "))
    source = str(topics_file.parent if name == "PathLineSentences" else topics_file)
    for arguments in [(), (5,), *([] if name == "Text8Corpus" else [(5, 3)])]:
        expected = list(getattr(gensim_word2vec, name)(source, *arguments))
        corpus = getattr(wordkin, name)(source, *arguments)
        assert list(corpus) == list(corpus) == expected
        assert sentences_of(Reader().read(Iterated(corpus))) == expected


def test_line_sentence_takes_open_files_and_text8_has_no_lines(tmp_path):
    for stream in (io.StringIO(TEXT), io.BytesIO(TEXT.encode())):
        assert list(LineSentence(stream)) == list(LineSentence(stream)) == SENTENCES
    (tmp_path / "text8").write_bytes(TEXT.encode())
    assert list(Text8Corpus(tmp_path / "text8")) == [TEXT.split()]


@pytest.mark.parametrize("rows", ['{"text": "a b"}\n' * 3, "user;item\n1;a b\n2;c\n"])
def test_a_table_under_another_name_is_refused(tmp_path, rows):
    (tmp_path / "data").write_text(rows)
    with pytest.raises(CorpusError, match="looks like a table"):
        read(tmp_path / "data")


def test_a_short_text_needs_no_thread_and_a_plain_file_no_listing(tmp_path, monkeypatch):
    monkeypatch.setattr("wordkin.core.batches.ThreadPoolExecutor", None)
    monkeypatch.setattr(text, "list_files", None)
    (tmp_path / "a.txt").write_bytes(TEXT.encode())
    assert read(tmp_path / "a.txt", workers=4) == SENTENCES
    assert (
        sentences_of(Reader(Tokenizer(), workers=4).read(Iterated(TEXT.splitlines()))) == SENTENCES
    )


def test_long_tokens_that_differ_in_one_place_are_told_apart(tmp_path):
    words = [
        "x" * place + "y" + "x" * (size - place) for size in range(70) for place in range(size)
    ]
    (tmp_path / "a.txt").write_text("\n".join(words * 2))
    assert read(tmp_path / "a.txt") == [[word] for word in words * 2]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_temporary_folder_is_named_with_the_remedy(tmp_path):
    program = """
import resource, sys, tempfile
import pandas
from wordkin import EventLog, Phrases, TableColumn, Tokenizer
from wordkin.corpus import encoded
from wordkin.corpus.phrases.text_files import learn_and_join
from wordkin.corpus.reading import Reader
from wordkin.sources.source import Iterated
from wordkin.sources.tables import database

tempfile.tempdir, table, prose = sys.argv[1:]
database.MEMORY_LIMIT, database._MAX_THREADS = "20MB", 1
frame = pandas.DataFrame({"user": range(1_000_000)})
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for job in (
    lambda: list(TableColumn(table, "item")),
    lambda: list(EventLog(table, item="item", group_by="user")),
    lambda: list(EventLog(frame, item="user", group_by="user")),
    lambda: Reader().read(Iterated([[0] * 5_000_000])),
    lambda: Reader(max_tokens=1).read(Iterated([range(300_000), [0]])),
    lambda: learn_and_join(Phrases(), [prose], prose + ".out", Tokenizer("words")),
):
    try:
        job()
    except OSError as error:
        print(error.filename == tempfile.tempdir and "set TMPDIR" in error.strerror)
"""
    paths = [tmp_path / name for name in ("scratch", "log.csv", "prose.txt")]
    paths[0].mkdir()
    paths[1].write_text("user,item\n" + "1,2\n" * 500)
    paths[2].write_text("a b\n" * 500)
    output = subprocess.check_output([sys.executable, "-B", "-c", program, *paths], text=True)
    assert output.split() == ["True"] * 6
    assert not list(paths[0].iterdir())


def test_a_corpus_objects_own_encoding_wins(tmp_path):
    (tmp_path / "text.csv").write_bytes("café au".encode())
    for named, word in [("utf-8", "café"), (None, "cafÃ©")]:
        corpus = LineSentence(tmp_path / "text.csv", encoding=named)
        assert sentences_of(Reader(encoding="latin-1").read(Iterated(corpus))) == [[word, "au"]]

import gzip
import re
import sys
import tempfile
from pathlib import Path

import pytest
from helpers import ROOT, small, topic_purity
from hypothesis import given
from hypothesis import strategies as st
from isolation import needs_ray, run_isolated

from wordkin import load_vectors
from wordkin.errors import CorpusError, MissingExtraError, SettingsError
from wordkin.text.lines import read_lines
from wordkin.training.backends.ray.pieces import assign_files, list_corpus, sources_of

# The `ray` command as on Linux, but told its own address, which it would find by a route outside.
RAY_COMMAND = """ray() { python -c '
from ray._private import ray_constants, services
from ray.scripts.scripts import main
ray_constants.ENABLE_RAY_CLUSTER = True
services.node_ip_address_from_perspective = lambda *_: "127.0.0.1"
main()' "$@"; }
"""


def lines_of(sources, encoding="utf-8"):
    return [line for source in sources for line in read_lines(source, encoding)]


TEXTS = st.lists(st.sampled_from([*"ab 橡\n", "\r\n"]), max_size=30).map("".join)


@given(st.lists(TEXTS, min_size=1, max_size=4), st.integers(1, 9))
def test_the_readers_pieces_are_the_files_end_to_end(texts, readers):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.txt") for number in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_bytes(text.encode("utf-8-sig" if len(text) % 2 else "utf-8"))
        assignments = assign_files(list_corpus(folder), readers, "utf-8")
        assert lines_of(part for pieces in assignments for part in sources_of(pieces)) == lines_of(
            files
        )


def test_uneven_files_are_dealt_evenly(tmp_path):
    for name, lines in {"a": 3, "b": 990, "c": 7}.items():
        (tmp_path / name).write_text("oak elm\n" * lines)
    assignments = assign_files(list_corpus(tmp_path), 4, "utf-8")
    assert [len(lines_of(sources_of(pieces))) for pieces in assignments] == [250] * 4


def test_packed_files_and_other_encodings_are_not_cut(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"oak elm\n" * 100))
    (tmp_path / "b").write_text("oak elm\n" * 100, encoding="utf-16")
    for name, encoding in ("a.gz", "utf-8"), ("b", "utf-16"):
        assignments = assign_files(list_corpus(tmp_path / name), 3, encoding)
        assert [len(lines_of(sources_of(pieces), encoding)) for pieces in assignments] == [
            0,
            100,
            0,
        ]


def test_a_bad_byte_in_a_piece_can_be_found(tmp_path):
    (tmp_path / "a").write_bytes(b"oak elm\n" * 7 + b"oak \xff m\n")
    second = assign_files(list_corpus(tmp_path), 2, "utf-8")[1]
    with pytest.raises(CorpusError, match="a, counting from byte 32, line 4: this is not utf-8"):
        lines_of(sources_of(second))


@needs_ray
def test_what_nodes_cannot_read_is_refused_before_ray_starts(topics_file, tmp_path, monkeypatch):
    monkeypatch.setattr("wordkin.training.backends.ray.group.start_actors", None)
    (tmp_path / "table.csv").write_text("id,text\n1,oak elm\n")
    sources = [
        {"corpus_file": "-"},
        {"corpus_file": tmp_path / "table.csv"},
        {"sentences": [["a"]]},
    ]
    for source in sources:
        with pytest.raises(CorpusError, match="must be text files"):
            small(**source, ray="local", replicas=2)
    with pytest.raises(SettingsError, match="does not join phrases"):
        small(corpus_file=topics_file, ray="local", replicas=2, phrases=True)


def test_a_missing_ray_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(MissingExtraError, match=r"\[ray\]"):
        small(ray="local", replicas=2)


@needs_ray
def test_on_a_real_cluster():
    scenarios = Path(__file__).with_name("ray_scenarios.py")
    assert " passed" in run_isolated(sys.executable, "-m", "pytest", "-x", scenarios)


@needs_ray
def test_the_manuals_recipe(topics_file, tmp_path):
    manual = (ROOT / "docs" / "scaling.md").read_text("utf-8")
    recipe = re.search(r"```sh\n([^`]*ray start --address[^`]*)```", manual)[1]
    for written, here in {
        "HEAD": "127.0.0.1",
        "ray start": f"ray start --num-cpus 1 --object-store-memory {80 << 20}",
        "/shared/corpus": topics_file.name,
        "/shared/": "",
        "--replicas 32 --workers 16": "--replicas 2 --dim 16 --sample 0 --epochs 2",
    }.items():
        recipe = recipe.replace(written, here)
    run_isolated("sh", "-ec", RAY_COMMAND + recipe, cwd=tmp_path)
    assert topic_purity(load_vectors(tmp_path / "corpus.wordkin")) == 1

import lzma
import subprocess
import sys
from pathlib import Path

from helpers import ONE_CORE, planted_side

EXAMPLES = Path(__file__).parents[1] / "examples"


def printed_by(name, *arguments):
    command = [sys.executable, "-X", "utf8", EXAMPLES / name, *arguments]
    return subprocess.check_output(command, encoding="utf-8", **ONE_CORE).splitlines()


def test_raw_chinese_to_neighbours(shared, tmp_path):
    segmented = lzma.decompress((shared / "data" / "chinese.txt.xz").read_bytes())
    (tmp_path / "raw.txt").write_bytes(segmented.replace(b" ", b""))
    (line,) = printed_by("chinese_neighbours.py", tmp_path / "raw.txt", "英国")
    assert {"法国", "德国", "意大利", "加拿大"} & set(line.split())


def test_a_click_log_to_recommendations():
    lines = printed_by("recommend.py")
    model, popular = (float(line.split()[-3]) for line in lines[1:3])
    assert model > 0.25
    assert popular < 0.05


def test_graph_walks_to_node_vectors():
    assert float(printed_by("graph_walks.py")[0].split()[-1]) > 0.95


def test_speeches_to_changed_words(tmp_path):
    (tmp_path / "speeches").mkdir()
    rows = ["fileid,year"]
    for side, year in enumerate([1850, 1990]):
        for number, text in enumerate(planted_side(side, mouse=side)):
            for made_up, word in {
                "mouse": "power",
                "t0w0": "peace",
                "t1w0": "war",
                "t2w0": "work",
            }.items():
                text = text.replace(made_up, word)
            (tmp_path / "speeches" / f"{year}-{number}.txt").write_text(text)
            rows.append(f"{year}-{number},{year}")
    (tmp_path / "metadata.csv").write_text("\n".join(rows))
    lines = printed_by("compare_speeches.py", tmp_path)
    assert (lines[0], lines[1][:6]) == ("1 of 121 words changed", "power:")
    assert lines[-2].startswith("power moved toward war by +")

import lzma
import subprocess
import sys
from pathlib import Path

from helpers import ONE_CORE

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

"""The tutorial's steps work, and print what the page shows, but for numbers and neighbours.

`python tests/test_tutorial.py` rewrites the page's output and its map from a real run.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from helpers import ROOT, WORDKIN

PAGE, MAP = ROOT / "docs" / "tutorial.md", ROOT / "docs" / "images" / "tutorial.png"
# A block to run, and the block of its output if it has any. Blocks of `shell` are not run.
STEP = re.compile(
    r"^(?P<step>```(?P<language>sh|python)\n(?P<code>.*?)^```\n)(?:\n```text\n(?P<shown>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)


def output_of(step, folder):
    if step["language"] == "python":
        command = [sys.executable, "-c", step["code"]]
    else:
        program, *arguments = shlex.split(step["code"])
        assert program == "wordkin"
        command = [*WORDKIN, *arguments]
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"COLUMNS": "100", "TTY_COMPATIBLE": "0", "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=900,
    )
    assert done.returncode == 0, done.stdout
    # These tell of the machine's caches, not of the step.
    return re.sub(r"(?m)^(Compiling|Matplotlib is building) .*\n", "", done.stdout)


def form_of(output):
    """The words of each line, without what depends on the vectors."""
    output = re.sub(r".*no room for a label.*\n", "", output)
    output = re.sub(r"(?m)^Commonest: .*", "Commonest", output)
    output = re.sub(r"(?m)^  \S+ +-?\d\.\d+$", "WORD COSINE", output)
    output = re.sub(r"(?<!\w)-?\d[\d,.:]*", "N", output)
    return [line.split() for line in output.splitlines()]


def test_the_steps_print_what_the_page_shows_and_the_model_learns(tmp_path):
    pytest.importorskip("matplotlib")
    steps = [(step, output_of(step, tmp_path)) for step in STEP.finditer(PAGE.read_text("utf-8"))]
    for step, output in steps:
        assert form_of(output) == form_of(step["shown"] or ""), step["code"]

    def numbers(pattern):
        return [float(found) for _, output in steps for found in re.findall(pattern, output)]

    losses = numbers(r"loss ([\d.]+)")
    assert losses[-1] < losses[0]
    assert numbers(r"total +([\d.]+)%")[0] > 1  # guessing scores 0.03
    assert numbers(r"socket, sockets: (\S+)")[0] > numbers(r"socket, directory: (\S+)")[0]
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


def rewrite_page(folder):
    def with_output(step):
        output = output_of(step, folder)
        return step["step"] + (f"\n```text\n{output}```\n" if output else "")

    PAGE.write_text(STEP.sub(with_output, PAGE.read_text("utf-8")), "utf-8", newline="\n")
    shutil.copyfile(folder / "map.png", MAP)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rewrite_page(Path(scratch))

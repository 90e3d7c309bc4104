import os
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from wordkin.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

CANNOT_BE_INSTALLED = re.compile(r"needs a GPU|\.\./shared|this processor")


def refuse_skipping(report):
    """In CI a skip means that `.ci/run` has failed to install something."""
    if os.environ.get("WORDKIN_REFUSE_SKIPS") and report.skipped and type(report.longrepr) is tuple:
        reason = report.longrepr[2]
        if not CANNOT_BE_INSTALLED.search(reason):
            report.outcome, report.longrepr = "failed", f"CI allows no such skip. {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return refuse_skipping((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return refuse_skipping((yield))


@pytest.fixture(scope="session")
def shared():
    """The folder of reference material that lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the folder ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def topics():
    """Sentences that each keep to one of four topics. Word "2_7" is topic 2's word 7."""
    rng = np.random.default_rng(0)
    return [[f"{n % 4}_{word}" for word in rng.integers(0, 10, 12)] for n in range(600)]


@pytest.fixture
def topics_file(topics, tmp_path):
    path = tmp_path / "topics.txt"
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in topics))
    return path


@pytest.fixture
def wordkin(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder; gives the exit code and both outputs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("warnings.showwarning", None)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["wordkin", *shlex.split(line)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run

import logging
import os
import re
import shlex
import sys
from contextlib import contextmanager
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


@pytest.fixture(scope="session")
def labelled():
    """Texts and their labels, sorted by label. Three in ten words of a text are its label's own."""
    rng, labels = np.random.default_rng(0), sorted(["ash", "elm", "fir", "oak"] * 100)
    texts = [
        " ".join(
            f"{label if k % 3 == 1 else 'any'}{n}" for k, n in enumerate(rng.integers(0, 20, 10))
        )
        for label in labels
    ]
    return texts, labels


@pytest.fixture
def until_epoch_2(monkeypatch):
    """A block in which Ctrl-C ends the run, once its checkpoint holds two epochs."""
    from wordkin.training import checkpoints

    def write_and_stop(path, archive, write=checkpoints.write_archive):
        write(path, archive)
        if archive.metadata["checkpoint"]["position"]["epoch"] == 2:
            raise KeyboardInterrupt

    @contextmanager
    def block():
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(checkpoints, "write_archive", write_and_stop)
            yield

    return block()


@pytest.fixture
def labelled_file(labelled, tmp_path):
    path = tmp_path / "labelled.txt"
    path.write_text("".join(f"__label__{y} {x}\n" for x, y in zip(*labelled, strict=True)))
    return path


@pytest.fixture
def topics_file(topics, tmp_path):
    path = tmp_path / "topics.txt"
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in topics))
    return path


@pytest.fixture(autouse=True)
def _levels_of_logging():
    """Commands set them for their process, which here runs other tests next."""
    yield
    for name in list(logging.root.manager.loggerDict):
        if name.startswith("wordkin"):
            logging.getLogger(name).setLevel(logging.NOTSET)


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


@pytest.fixture
def integers(monkeypatch):
    """Even a small run has 16-bit rows."""
    from wordkin.training import plan

    if not plan.HAS_FAST_INTEGERS:
        pytest.skip("this processor has no fast 16-bit products")
    monkeypatch.setattr(plan, "FEWEST_POSITIONS", 0)
    monkeypatch.setattr(plan, "POSITIONS_FOR_A_ROW", 0)

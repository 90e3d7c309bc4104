import os
import shutil
import subprocess
import sys

from helpers import ROOT

CASES = """
import pytest
def test_gpu(): pytest.skip("needs a GPU")
def test_shared(): pytest.skip("the folder ../shared is absent")
def test_program(): pytest.skip("needs g++")
@pytest.mark.skip(reason="later")
def test_marked(): pass
"""


def test_ci_allows_only_the_skips_that_no_installation_would_prevent(tmp_path):
    shutil.copy(ROOT / "tests" / "conftest.py", tmp_path)
    (tmp_path / "test_cases.py").write_text(CASES)
    (tmp_path / "test_module.py").write_text("import pytest; pytest.importorskip('no_such_one')")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--continue-on-collection-errors"],
        cwd=tmp_path,
        env=os.environ | {"WORDKIN_REFUSE_SKIPS": "1"},
        capture_output=True,
        text=True,
    )
    assert "1 failed, 2 skipped, 2 errors" in done.stdout

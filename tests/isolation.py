"""Running Ray in a network namespace that has loopback alone."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the extra 'ray'")
# Only loopback is inside, and all processes end with the first one.
ISOLATED = ["unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
ISOLATED += ["sh", "-c", 'ip link set lo up && "$@"', "sh"]


def run_isolated(*command, cwd=None):
    if not (shutil.which("unshare") and subprocess.run([*ISOLATED, "true"]).returncode == 0):
        pytest.skip("needs unshare, ip and leave to make a network namespace")
    with tempfile.TemporaryDirectory() as home:  # short, since it holds Ray's sockets
        # Without this file Ray asks which cloud it is in, even with its usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = os.environ | {
            "HOME": home,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # nodes then take the loopback address
        }
        options = {"env": environment, "cwd": cwd, "capture_output": True, "text": True}
        done = subprocess.run([*ISOLATED, *command], **options, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout

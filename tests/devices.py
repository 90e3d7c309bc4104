"""The devices that tests run on: the CPU, the CUDA source on the host, and a real GPU."""

import sys

import pytest
from emulator import cupy as stand_in


def _has_gpu():
    try:
        import cupy

        return cupy.cuda.runtime.getDeviceCount() > 0
    except (ImportError, RuntimeError):
        return False


CUDA = ["emulated", "hardware"] if _has_gpu() else ["emulated"]
IGNORE_EMULATION_WARNING = pytest.mark.filterwarnings("ignore:the CUDA back end is checked by")


def use(name, monkeypatch, lanes):
    """Make "cpu" or one of CUDA ready, and return its `device` argument.

    An emulated warp of one lane takes the same steps as one of 32, fast enough for whole runs.
    """
    if name == "emulated":
        if not stand_in.COMPILER:
            pytest.skip("the emulator needs g++")
        monkeypatch.setitem(sys.modules, "cupy", stand_in)
        monkeypatch.setenv("EMULATED_LANES", str(lanes))
    return "cpu" if name == "cpu" else "cuda"

"""The kernels on other processors, and their cache. Each case needs a process of its own."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wordkin
from wordkin.kernels.jit import CPU_FEATURES

AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
KERNEL_TESTS = [str(Path(__file__).with_name("test_kernels.py")), "-k", "equals_the_reference"]
KERNEL_TESTS += ["-q", "-p", "no:cacheprovider"]
TRAIN = """
from wordkin import Word2Vec
print(Word2Vec([[1, 2, 3]] * 9, vector_size=4, sample=0, workers=1).wv.vectors.sum())
"""


def python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.mark.skipif("+avx2" not in CPU_FEATURES, reason="this processor has no AVX2")
def test_the_avx2_build():
    assert "72 passed" in python("-m", "pytest", *KERNEL_TESTS, **AVX2).stdout


def test_the_generic_build():
    assert "72 passed" in python("-m", "pytest", *KERNEL_TESTS, NUMBA_CPU_NAME="generic").stdout


def test_the_16_lanes_of_avx512_on_any_processor():
    script = f"""
import sys, pytest, wordkin.kernels.jit
wordkin.kernels.jit.CPU_FEATURES += ",+avx512f"  # LLVM splits the vectors for this processor
from wordkin.kernels.simd import LANES
assert LANES == 16
sys.exit(pytest.main({KERNEL_TESTS}))
"""
    assert "72 passed" in python("-c", script).stdout


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86 compiler target")
def test_the_avx512_build_uses_its_wide_registers(tmp_path):
    script = """
from numba import float32 as f, float64, int32 as i
from wordkin.kernels.architectures import training_kernel
kernel = training_kernel(32, True, True, 6)
ids, rows = i[::1], f[:, ::1]
kernel.compile((ids, i[:, ::1], ids, ids, float64, float64, rows, f[::1], rows, rows, rows, rows))
print(kernel.inspect_asm(kernel.signatures[0]))
"""
    target = {"NUMBA_CPU_NAME": "skylake-avx512", "NUMBA_CPU_FEATURES": "+avx512f,+fma"}
    assembly = python("-c", script, NUMBA_CACHE_DIR=str(tmp_path), **target).stdout
    assert any("vfmadd" in line and "zmm" in line for line in assembly.splitlines())


def test_the_cache_is_reused_but_never_stale_or_fatal(tmp_path):
    copy = tmp_path / "wordkin"
    shutil.copytree(Path(wordkin.__file__).parent, copy, ignore=shutil.ignore_patterns("*cache*"))
    place = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    first, second = python("-c", TRAIN, **place), python("-c", TRAIN, **place)
    assert "Compiling" in first.stderr
    assert (second.stdout, second.stderr) == (first.stdout, "")

    next(tmp_path.rglob("windows.subsample*.nbc")).write_bytes(b"damaged")
    assert python("-c", TRAIN, **place).stdout == first.stdout

    helper = copy / "kernels" / "logistic.py"
    helper.write_text(helper.read_text().replace("rate * residual", "2 * rate * residual"))
    assert python("-c", TRAIN, **place).stdout != first.stdout

"""The kernels on other processors, and their cache. Most cases need a process of their own."""

import errno
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import wordkin
from wordkin.kernels import cache, jit
from wordkin.kernels.jit import CPU_FEATURES

AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
TRAIN = """
from wordkin import Word2Vec
print(Word2Vec([[1, 2, 3]] * 9, vector_size=16, sample=0, workers=1).wv.vectors.sum())
"""
SUBSAMPLE = """
import numpy as np
from wordkin.kernels.windows import subsample
keep = np.array([2**31], np.uint32)
print(subsample(np.arange(50, dtype=np.int32), 0, 50, 0, keep, np.uint64(1))[0].tolist())
"""
OTHER_NUMBA_CODE = """
import sys, numba
assert "numba.np.arraymath" not in sys.modules  # with SciPy's BLAS, a large part of start-up
from numba.experimental import jitclass

@jitclass([("side", numba.int64)])
class Square:
    def __init__(self, side):
        self.side = side

exec("def area(square): return square.side ** 2", made := {})
assert numba.njit(made["area"])(Square(3)) == 9
"""


def python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def kernel_tests(*dimensions):
    """Each dimension costs five compilations, and five more if it has a test of 16-bit rows."""
    tests = "test_update_equals_the_reference", "test_16_bit_rows_round_to_the_reference"
    chosen = " or ".join(f"{test}[{each}-" for test in tests for each in dimensions)
    file = Path(__file__).with_name("test_kernels.py")
    return [str(file), "-k", chosen, "-q", "-p", "no:cacheprovider"]


def assert_all_passed(done):
    assert " passed" in done.stdout
    assert " skipped" not in done.stdout


@pytest.mark.skipif("+avx2" not in CPU_FEATURES, reason="this processor has no AVX2")
def test_the_avx2_build():
    assert_all_passed(python("-m", "pytest", *kernel_tests(1, 100), **AVX2))


def test_the_generic_build():
    assert_all_passed(python("-m", "pytest", *kernel_tests(17), NUMBA_CPU_NAME="generic"))


def test_the_16_lanes_of_avx512_on_any_processor():
    script = f"""
import sys, pytest, wordkin.kernels.jit
if "+avx512f" not in wordkin.kernels.jit.CPU_FEATURES:
    wordkin.kernels.jit.CPU_FEATURES += ",+avx512f"  # LLVM splits the vectors for this processor
from wordkin.kernels.simd import LANES
assert LANES == 16
sys.exit(pytest.main({kernel_tests(1, 100)}))
"""
    assert_all_passed(python("-c", script))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="this processor is no x86")
@pytest.mark.parametrize(
    ("number", "instructions"), [("float32", ["vfmadd"]), ("int16", ["vpdpwssd", "vpmulhrsw"])]
)
def test_the_avx512_build_uses_its_wide_registers(tmp_path, number, instructions):
    script = f"""
from numba import float32 as f, float64, int32 as i, int64, none, typeof, {number} as number
from wordkin.kernels.architectures import training_kernel
from wordkin.kernels.fixed_point import Units
kernel = training_kernel(64, False, True, 6)
ids, rows = i[::1], number[:, ::1]
layers = [rows, f[::1], rows] * 2
rest = rows, none, typeof(Units()), f[::1], int64
kernel.compile((ids, i[:, ::1], ids, ids, float64, float64, *layers, *rest))
print(kernel.inspect_asm(kernel.signatures[0]))
"""
    features = "+avx2,+fma,+avx512f,+avx512bw,+avx512vnni"
    target = {"NUMBA_CPU_NAME": "cascadelake", "NUMBA_CPU_FEATURES": features}
    lines = python("-c", script, NUMBA_CACHE_DIR=str(tmp_path), **target).stdout.splitlines()
    for instruction in instructions:
        assert any(instruction in line and "zmm" in line for line in lines)


def test_training_from_the_cache_leaves_the_compiler_unloaded_but_usable():
    first, second = python("-c", TRAIN), python("-c", TRAIN + OTHER_NUMBA_CODE)
    assert (second.stdout, second.stderr) == (first.stdout, "")


def test_the_cache_is_reused_but_never_stale_or_fatal(tmp_path):
    copy = tmp_path / "wordkin"
    shutil.copytree(Path(wordkin.__file__).parent, copy, ignore=shutil.ignore_patterns("__py*"))
    place = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    first, second = (python("-c", SUBSAMPLE, **place) for _ in range(2))
    assert first.stderr.count("Compiling") == 1
    assert (second.stdout, second.stderr) == (first.stdout, "")

    with next(tmp_path.rglob("windows.subsample*.nbc")).open("r+b") as machine_code:
        machine_code.seek(1024)
        machine_code.write(bytes(512))
    mended = python("-c", SUBSAMPLE, **place)
    assert (mended.stdout, mended.stderr) == (first.stdout, first.stderr)

    helper = copy / "kernels" / "rng.py"
    helper.write_text(helper.read_text().replace("<= threshold", "> threshold"))
    assert python("-c", SUBSAMPLE, **place).stdout != first.stdout


def is_compiled(number=1):
    """Whether a small kernel, met as if in a new process, misses the cache."""
    kernel = jit.entry_point(lambda x: 2 * x)
    assert kernel(number) == 2 * number
    return bool(kernel.stats.cache_misses)


def test_each_signature_is_cached_and_any_damage_is_mended(tmp_path, monkeypatch):
    monkeypatch.setattr(cache.config, "CACHE_DIR", str(tmp_path))
    assert is_compiled()
    (file,) = tmp_path.iterdir()
    sound = file.read_bytes()
    for damaged in b"", sound[:-1], sound[:999] + bytes([sound[999] ^ 1]) + sound[1000:]:
        file.write_bytes(damaged)
        assert [is_compiled(), is_compiled()] == [True, False]
    assert [is_compiled(0.25), is_compiled(0.25), is_compiled()] == [True, False, False]


@pytest.mark.parametrize("writable", ["user", "nothing"])
def test_a_read_only_install_is_not_probed_with_tempfile(tmp_path, monkeypatch, writable):
    """On Windows, `tempfile` answers each refusal by trying another name."""

    def write_bytes(path, data, write=Path.write_bytes):
        if path.parent.name != writable:
            raise PermissionError(errno.EACCES, "Access is denied")
        write(path, data)

    monkeypatch.setattr(cache.config, "CACHE_DIR", "")
    monkeypatch.setattr(cache, "user_cache_dir", lambda *_, **__: tmp_path / "user")
    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    monkeypatch.setattr(tempfile, "_mkstemp_inner", lambda *_: pytest.fail("this may hang"))
    assert [is_compiled(), is_compiled()] == [True, writable == "nothing"]
    assert len(list(tmp_path.glob("user/*"))) == (writable == "user")

"""What is particular to the CUDA back end. test_backend_contract.py has the rest."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path
from types import SimpleNamespace

import devices
import numpy as np
import pytest
from emulator import cupy as stand_in
from helpers import ROOT, run_wordkin, small

from wordkin import CallbackAny2Vec, Word2Vec, load_vectors
from wordkin.errors import MissingExtraError, SettingsError, TrainingError, WordkinWarning
from wordkin.training.backends.cuda import gpu

pytestmark = devices.IGNORE_EMULATION_WARNING

TRAIN_PARAMETERS = re.findall(r"(\w+)[,)]", re.search(r"train\(.*?\)", gpu.source(), re.S)[0])


@pytest.fixture
def emulated(monkeypatch):
    devices.use("emulated", monkeypatch, lanes=1)


def assert_no_spills(report):
    assert "'train'" in report
    assert "warning" not in report
    assert set(re.findall(r"(\d+) bytes (?:spill|stack)", report)) == {"0"}
    assert max(map(int, re.findall(r"(\d+) registers", report))) <= 128  # so that 16 warps fit


@pytest.mark.skipif(sys.platform != "linux", reason="NVRTC's wheel is installed on Linux")
@pytest.mark.parametrize(
    ("architecture", "dimension"), [("sm_80", 128), ("sm_90", 128), ("sm_75", 1), ("sm_90", 10_000)]
)
def test_nvrtc_compiles_the_source(architecture, dimension):
    folder = Path(next(iter(pytest.importorskip("nvidia.cuda_nvrtc").__path__)), "lib")
    ctypes.CDLL(next(folder.glob("libnvrtc-builtins.so*")))  # NVRTC opens this by its bare name
    nvrtc = ctypes.CDLL(next(folder.glob("libnvrtc.so*")))
    program, size, code = ctypes.c_void_p(), ctypes.c_size_t(), gpu.source().encode()
    assert not nvrtc.nvrtcCreateProgram(ctypes.byref(program), code, b"kernels.cu", 0, None, None)

    as_cupy_does = "-ftz=true", "--device-as-default-execution-space", f"-arch={architecture}"
    options = *gpu.compiler_options(dimension), *as_cupy_does, "--ptxas-options=-v"
    strings = (ctypes.c_char_p * len(options))(*map(str.encode, options))
    failed = nvrtc.nvrtcCompileProgram(program, len(options), strings)
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    nvrtc.nvrtcGetProgramLog(program, log := ctypes.create_string_buffer(size.value))
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    assert not failed, log.value.decode()
    if dimension == 128:
        assert_no_spills(log.value.decode())


def assert_refused_before_reading(error, message, **settings):
    with pytest.raises(error, match=message):
        Word2Vec(map(pytest.fail, ["the corpus was read"]), **{"device": "cuda"} | settings)


def raising(error):
    def function(*_, **__):
        raise error

    return function


@pytest.mark.parametrize("name", ["gpu", "cuda:1", None])
def test_an_unknown_device_is_refused(name):
    assert_refused_before_reading(SettingsError, "'cpu' or 'cuda'", device=name)


def test_pair_batching_is_refused():
    assert_refused_before_reading(SettingsError, "CPU only", batching="pair")


def test_no_cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert_refused_before_reading(MissingExtraError, r"cupy.*\[cuda\]")


def test_a_cupy_that_does_not_load(monkeypatch, tmp_path):
    (tmp_path / "cupy.py").write_text("raise ImportError('libcudart is missing')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "cupy", raising=False)
    assert_refused_before_reading(TrainingError, "does not load.*libcudart is missing")


def test_no_gpu(emulated, monkeypatch):
    monkeypatch.setattr(stand_in.cuda, "Device", raising(RuntimeError("cudaErrorNoDevice")))
    assert_refused_before_reading(TrainingError, "no NVIDIA GPU.*cudaErrorNoDevice.*device='cpu'")


@pytest.mark.parametrize(
    ("installed", "advice"), [("cupy-cuda13x", r"cupy-cuda13x\[ctk\]>=14"), ("cupy", "toolkit")]
)
def test_no_nvrtc(emulated, monkeypatch, installed, advice):
    monkeypatch.setattr(gpu.metadata, "packages_distributions", lambda: {"cupy": [installed]})
    monkeypatch.setattr(stand_in.RawModule, "get_function", raising(RuntimeError("no libnvrtc")))
    assert_refused_before_reading(TrainingError, f"could not be built.*{advice}.*no libnvrtc")


FAULT = raising(RuntimeError("cudaErrorIllegalAddress"))


@pytest.mark.parametrize(
    "step",
    [
        (stand_in.ndarray, "set", FAULT),
        (stand_in.RawKernel, "__call__", FAULT),
        (stand_in.cuda, "get_current_stream", lambda: SimpleNamespace(synchronize=FAULT)),
    ],
    ids=["copy", "launch", "kernel"],
)
def test_a_fault_on_the_gpu_is_explained(emulated, monkeypatch, topics, step):
    monkeypatch.setattr(*step)
    with pytest.raises(TrainingError, match=r"GPU failed.*IllegalAddress.*device='cpu'"):
        small(topics, device="cuda")


def test_too_little_gpu_memory_is_refused_with_the_sizes(emulated, monkeypatch, topics):
    model = small(topics)
    before, model.device = model.wv.vectors.copy(), "cuda"
    monkeypatch.setattr(stand_in.cuda.runtime, "memGetInfo", lambda: (5 * 10**7, 10**9))
    with pytest.raises(TrainingError, match=r"needs 0\.07 GB of GPU memory.*0\.05 of 1\.00 GB"):
        model.train(topics)
    np.testing.assert_array_equal(model.wv.vectors, before)


def test_gpu_memory_that_is_taken_after_the_check_is_explained(emulated, monkeypatch, topics):
    monkeypatch.setattr(stand_in, "zeros", raising(RuntimeError("cudaErrorMemoryAllocation")))
    with pytest.raises(TrainingError, match=r"no memory.*MemoryAllocation.*device='cpu'"):
        small(topics, device="cuda")


def test_gpu_memory_stays_within_the_estimate_and_is_given_back(emulated, monkeypatch):
    """Also when a callback changes a setting, which opens a second back end."""
    arrays, peaks, estimates, zeros = weakref.WeakSet(), [], [], stand_in.zeros

    def watched_zeros(*arguments):
        arrays.add(array := zeros(*arguments))
        peaks.append(sum(array._values.nbytes for array in arrays))
        return array

    class Slow(CallbackAny2Vec):
        def on_epoch_end(self, model):
            model.alpha /= 2

    monkeypatch.setattr(stand_in, "zeros", watched_zeros)
    monkeypatch.setattr(gpu.Gpu, "check_memory", lambda _, *sizes: estimates.append(sum(sizes)))
    small(np.arange(3000).reshape(-1, 10), hs=1, epochs=2, device="cuda", callbacks=[Slow()])
    assert len(estimates) == 2
    assert 0.9 * estimates[0] < max(peaks) <= estimates[0]
    assert not arrays


def test_large_and_strided_arrays_are_copied_in_blocks(emulated, monkeypatch):
    monkeypatch.setattr(gpu, "_COPY_BYTES", 100)
    sent, received = np.arange(77.0).reshape(11, 7)[:, :4], np.zeros((11, 6))[:, :4]
    gpu.copy_from(gpu.Gpu(16).upload(sent), received)
    np.testing.assert_array_equal(received, sent)


@pytest.mark.parametrize("sg", [0, 1])
def test_offsets_past_32_bits_do_not_overflow(emulated, monkeypatch, topics, sg):
    """Each launch is moved to the far ends of sparse files, and must do just the same there."""
    far, rows, launch = 2**32, 2**32 // 16, gpu.Gpu.launch

    def moved(values, offset):
        shape = offset + len(values), *values.shape[1:]
        with tempfile.TemporaryFile() as file:
            sparse = np.memmap(file, values.dtype, "w+", shape=shape)
        sparse[offset:] = values
        return stand_in.ndarray(sparse, np.full(stand_in.GUARD, stand_in.POISON))

    def launch_far(self, kernel, warps, *given, **options):
        if kernel != "train":
            return launch(self, kernel, warps, *given, **options)
        named = dict(zip(TRAIN_PARAMETERS, given, strict=True))
        there = named | {name: named[name] + np.int64(far) for name in ("start", "stop", "length")}
        for name in ("inputs", "outputs", "input_holders", "output_holders", "path_starts"):
            there[name] = moved(named[name].get(), rows)
        for name in ("input_paces", "output_paces"):
            there[name] = moved(named[name].get(), rows)
        ids = np.append(np.int32(-1), named["ids"].get())
        there["ids"] = moved(np.where(ids < 0, ids, ids + rows), far - 1)
        there["noise"] = moved(named["noise"].get() + np.uint32([0, 0, rows, 0]), 0)
        launch(self, kernel, warps, *there.values(), **options)
        for name in ("inputs", "outputs"):
            named[name].set(there[name][rows:].get())
        return None

    # Draws depend on the position, so nothing is left to chance: word 0 is the only noise word.
    corpus = [*topics[:20], topics[0][:1] * 99]
    settings = {"sg": sg, "vector_size": 16, "epochs": 1, "device": "cuda", "ns_exponent": 1000}
    near = small(corpus, **settings, sample=0, shrink_windows=False)
    monkeypatch.setattr(gpu.Gpu, "launch", launch_far)
    moved_model = small(corpus, **settings, sample=0, shrink_windows=False)
    assert near.syn1neg.any()
    np.testing.assert_array_equal(moved_model.wv.vectors, near.wv.vectors)
    np.testing.assert_array_equal(moved_model.syn1neg, near.syn1neg)


@pytest.mark.skipif(not shutil.which("make"), reason="make is absent")
@pytest.mark.parametrize(
    ("corpus", "message"),
    [(__file__, "no NVIDIA GPU"), ("", "needs a corpus")],
    ids=["gpu", "text"],
)
def test_the_check_on_hardware_says_what_it_lacks(corpus, message, tmp_path):
    (tmp_path / "nvidia-smi").symlink_to(shutil.which("false"))
    done = subprocess.run(
        ["make", "gpu-check", f"CORPUS={corpus}"],
        cwd=ROOT,
        env=os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode
    assert message in done.stderr


def test_the_command_line_warns_once_and_shows_progress(topics_file, tmp_path):
    if not stand_in.COMPILER:
        pytest.skip("the emulator needs g++")
    path = os.pathsep.join([str(Path(stand_in.__file__).parent), *sys.path])
    environment = os.environ | {"PYTHONPATH": path, "EMULATED_LANES": "1"}
    flags = "--device", "CUDA", "--dim", 16, "-o", tmp_path / "model.wordkin"
    done = run_wordkin("train", topics_file, *flags, env=environment)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("warning: the CUDA back end is checked by emulation only") == 1
    assert "loss" in done.stderr
    assert len(load_vectors(tmp_path / "model.wordkin")) == 40


def test_the_library_warns(emulated, topics):
    with pytest.warns(WordkinWarning, match="emulation only"):
        small(topics, epochs=1, device="cuda")


FAULTY_KERNEL = """
extern "C" __global__ void faulty(int* out, int fault) {
  if (fault == 1 && threadIdx.x == 3) __syncwarp();
  out[threadIdx.x + (fault == 2)] = __shfl_xor_sync(~0u, int(threadIdx.x), 1);
}
"""


def test_the_emulator_notices_faults(monkeypatch):
    devices.use("emulated", monkeypatch, lanes=32)
    kernel = stand_in.RawModule(code=FAULTY_KERNEL, options=()).get_function("faulty")
    out = stand_in.zeros((32,), np.int32)
    kernel((1,), (32,), (out, np.int32(0)))
    np.testing.assert_array_equal(out.get(), np.arange(32) ^ 1)
    for arguments, message in [
        ((out, 0), "no NumPy scalar"),
        ((out, np.int64(0)), "passed as i4"),
        ((out.get(), np.int32(0)), "no NumPy scalar"),
        ((stand_in.zeros((32,), np.float32), np.int32(0)), r"passed as i4\*"),
        ((out, np.int32(1)), "diverged"),
        ((out, np.int32(2)), "out of bounds"),
    ]:
        with pytest.raises((AssertionError, RuntimeError), match=message):
            kernel((1,), (32,), arguments)

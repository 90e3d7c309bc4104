"""A stand-in for the little of CuPy that wordkin uses. Kernels run on the host, by warps.h.

It is stricter than CuPy: arguments must match the kernel's parameters, and a write just outside an
array or a warp's shared memory fails the launch.

With this folder on PYTHONPATH, `--device cuda` runs without a GPU. EMULATED_LANES=1 makes each warp
a single lane, which takes the same steps in the same order, and is far faster.
"""

import contextlib
import ctypes
import functools
import mmap
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

COMPILER = shutil.which("g++")
MULTIPROCESSORS, MEMORY, SHARED_MEMORY = 132, 80 * 10**9, 228 << 10
POISON, GUARD = 0x3F, 256  # a byte, and how many of them lie on each side of an allocation


class CompileException(Exception):
    pass


class ndarray:
    """Device memory, which NumPy cannot read."""

    def __init__(self, values, allocation):
        self._values, self._allocation, self.size = values, allocation, values.size

    def __len__(self):
        return len(self._values)

    def __getitem__(self, rows):
        assert rows.step is None  # a kernel would not see the strides
        return ndarray(self._values[rows], self._allocation)

    def __array__(self, *_, **__):
        raise TypeError("device memory must be copied with get")

    def set(self, array):
        assert isinstance(array, np.ndarray)
        assert (array.shape, array.dtype) == (self._values.shape, self._values.dtype)
        self._values[...] = array

    def get(self):
        return self._values.copy()


def zeros(shape, dtype):
    allocation = np.full(np.prod(shape) * np.dtype(dtype).itemsize + 2 * GUARD, POISON, np.uint8)
    allocation[GUARD:-GUARD] = 0
    return ndarray(allocation[GUARD:-GUARD].view(dtype).reshape(shape), allocation)


@functools.cache
def _compile(code, options, lanes):
    exports = "".join(f"\nEXPORT({name})" for name in re.findall(r"__global__.* (\w+)\(", code))
    speed = "-O3 -march=native -fassociative-math -fno-signed-zeros -fno-trapping-math"
    flags = "-shared -fPIC -fno-strict-aliasing -fno-math-errno " + (speed if lanes == 1 else "-O1")
    header = Path(__file__).with_name("warps.h")
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "kernels.so")
        command = [COMPILER, *flags.split(), *options, f"-DLANES={lanes}", "-include", header]
        command += ["-x", "c++", "-", "-o", library]
        done = subprocess.run(command, input=code + exports, capture_output=True, text=True)
        if done.returncode:
            raise CompileException(done.stderr)
        return ctypes.CDLL(str(library))


def _by_value(argument, parameter):
    """What CuPy hands the driver: an array's address, or a scalar's bytes."""
    if not isinstance(argument, ndarray):
        assert isinstance(argument, np.generic), f"{argument!r} is no NumPy scalar"
        assert argument.dtype.str[1:] == parameter, f"{argument!r} is passed as {parameter}"
        return np.array(argument)
    values = argument._values
    name = f"V{values.strides[0]}*" if parameter[0] == "V" else f"{values.dtype.str[1:]}*"
    assert name == parameter, f"{name} is passed as {parameter}"
    return np.array(values.ctypes.data, np.uintp)


class RawKernel:
    local_size_bytes = 0
    kernel = SimpleNamespace(ptr=1)

    def __init__(self, library, name, lanes):
        self._library, self._entry, self._lanes = library, library[f"call_{name}"], lanes
        signature = library[f"signature_{name}"]
        signature.restype = library.launch.restype = ctypes.c_char_p
        self._parameters = signature().decode().split()

    def __call__(self, grid, block, args, *, shared_mem=0):
        (warps,) = grid
        assert (block, type(args), type(warps), type(shared_mem)) == ((32,), tuple, int, int)
        assert warps > 0
        assert shared_mem <= 48 << 10
        values = [_by_value(*pair) for pair in zip(args, self._parameters, strict=True)]
        addresses = np.array([value.ctypes.data for value in values], np.uintp)
        shared = np.full((warps, shared_mem + GUARD - shared_mem % 16), POISON, np.uint8)
        stack_bytes = (4 << 20) // self._lanes + 4160  # the odd size spreads them over the cache
        with mmap.mmap(-1, warps * self._lanes * stack_bytes, mmap.MAP_PRIVATE) as memory:
            stacks = ctypes.addressof(ctypes.c_char.from_buffer(memory))
            numbers = addresses.ctypes.data, warps, shared.ctypes.data, shared.shape[1]
            numbers += stacks, stack_bytes
            if message := self._library.launch(self._entry, *map(ctypes.c_long, numbers)):
                raise RuntimeError(message.decode())
        guards = [shared[:, shared_mem:]]
        for array in (argument._allocation for argument in args if isinstance(argument, ndarray)):
            guards += array[:GUARD], array[-GUARD:]
        if any((guard != POISON).any() for guard in guards):
            raise RuntimeError("the kernel wrote out of bounds")


class RawModule:
    def __init__(self, *, code, options):
        assert type(options) is tuple
        self._code, self._options = code, options

    def get_function(self, name):
        lanes = int(os.environ.get("EMULATED_LANES", 32))
        return RawKernel(_compile(self._code, self._options, lanes), name, lanes)


def get_default_memory_pool():
    return SimpleNamespace(free_all_blocks=lambda: None)


def _occupancy(function, block_size, shared_bytes):
    assert (function, block_size, type(shared_bytes)) == (RawKernel.kernel.ptr, 32, int)
    return min(32, SHARED_MEMORY // (shared_bytes + 1024))  # the driver keeps 1 kB of each block's


cuda = SimpleNamespace(
    Device=lambda: SimpleNamespace(
        attributes={"MultiProcessorCount": MULTIPROCESSORS, "MaxThreadsPerMultiProcessor": 2048}
    ),
    compiler=SimpleNamespace(CompileException=CompileException),
    driver=SimpleNamespace(occupancyMaxActiveBlocksPerMultiprocessor=_occupancy),
    get_current_stream=lambda: SimpleNamespace(synchronize=lambda: None),
    runtime=SimpleNamespace(memGetInfo=lambda: (MEMORY, MEMORY)),
    using_allocator=contextlib.nullcontext,
)

"""All that wordkin asks of CuPy: a GPU, its memory, and the compiled kernels."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata, resources
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wordkin.errors import MissingExtraError, TrainingError, import_extra

DeviceArray: TypeAlias = Any

LANES = 32
_COPY_BYTES = 64 << 20  # at a time, so that no second copy of a large array is made on the host
_SPARE_BYTES = 64 << 20  # allocations are rounded up, and the driver needs some
_OR_CPU = "or train on the CPU with device='cpu'"


def source() -> str:
    return (resources.files(__package__) / "kernels.cu").read_text("ascii")


def compiler_options(dimension: int) -> tuple[str, ...]:
    return "--std=c++17", f"-DDIMENSION={dimension}"


def _how_to_get_libraries() -> str:
    """Another CuPy wheel would overwrite the installed one, and only wheels have `[ctk]`."""
    for name in metadata.packages_distributions().get("cupy", []):
        if name.startswith("cupy-cuda"):
            return f'install CUDA\'s libraries, as in pip install "{name}[ctk]>=14"'
    return "install the CUDA toolkit that CuPy was built for"


@contextmanager
def _explaining_failures() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise TrainingError(
            f"the GPU failed ({error}): check it with nvidia-smi and start again in a new "
            f"process, {_OR_CPU}"
        ) from error


def _blocks(array: NDArray[Any]) -> Iterator[slice]:
    rows = max(1, _COPY_BYTES // max(array[:1].nbytes, 1))
    return (slice(first, first + rows) for first in range(0, len(array), rows))


@_explaining_failures()
def copy_to(target: DeviceArray, array: NDArray[Any]) -> None:
    for block in _blocks(array):
        target[block].set(np.ascontiguousarray(array[block]))


@_explaining_failures()
def copy_from(origin: DeviceArray, array: NDArray[Any]) -> None:
    for block in _blocks(array):
        array[block] = origin[block].get()


class Gpu:
    """CuPy's current device, with the kernels for one dimension. CuPy caches what it compiles."""

    def __init__(self, dimension: int) -> None:
        try:
            self._cupy = cupy = import_extra("cupy", "cuda")
        except MissingExtraError:
            raise
        except ImportError as error:
            raise TrainingError(
                f"CuPy is installed but does not load: reinstall it, {_OR_CPU}. It says: {error}"
            ) from error
        try:
            attributes = cupy.cuda.Device().attributes
            cupy.cuda.runtime.memGetInfo()  # makes a context, which fails on a full or taken GPU
        except RuntimeError as error:
            raise TrainingError(
                f"no NVIDIA GPU can be used ({error}): check that nvidia-smi lists one with free "
                "memory, that its CUDA version is at least CuPy's, and that CUDA_VISIBLE_DEVICES "
                f"does not hide it, {_OR_CPU}"
            ) from error
        self.multiprocessors: int = attributes["MultiProcessorCount"]
        self._threads: int = self.multiprocessors * attributes["MaxThreadsPerMultiProcessor"]
        try:
            module = cupy.RawModule(code=source(), options=compiler_options(dimension))
            self._kernels = {name: module.get_function(name) for name in ("train", "largest")}
        except (RuntimeError, OSError, cupy.cuda.compiler.CompileException) as error:
            raise TrainingError(
                f"the GPU kernels could not be built: {_how_to_get_libraries()}, {_OR_CPU}. "
                f"CuPy says: {error}"
            ) from error

    @_explaining_failures()
    def occupancy(self, shared_bytes: int) -> int:
        """How many training warps a multiprocessor has the registers and shared memory for."""
        ask = self._cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor
        return int(ask(self._kernels["train"].kernel.ptr, LANES, shared_bytes))

    def check_memory(self, model: int, corpus: int) -> None:
        """Refuse to go on if so many bytes do not fit."""
        # The driver sets local memory aside for every thread that the GPU could run.
        needed = model + corpus + self._kernels["train"].local_size_bytes * self._threads
        self._cupy.get_default_memory_pool().free_all_blocks()
        free, total = self._cupy.cuda.runtime.memGetInfo()
        if needed + _SPARE_BYTES > free:
            raise TrainingError(
                f"training needs {(needed + _SPARE_BYTES) / 1e9:.2f} GB of GPU memory, of which "
                f"{corpus / 1e9:.2f} GB is the corpus, and {free / 1e9:.2f} of "
                f"{total / 1e9:.2f} GB is free: raise min_count, lower the dimension, train on "
                f"the corpus in parts, {_OR_CPU}"
            )

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> DeviceArray:
        try:
            with self._cupy.cuda.using_allocator(None):  # CuPy's pool would keep it after training
                return self._cupy.zeros(shape, dtype)
        except (RuntimeError, MemoryError) as error:  # a GPU may be shared, so the check can be old
            raise TrainingError(
                f"the GPU gave no memory ({error}): see with nvidia-smi whether another program "
                f"has taken it, {_OR_CPU}"
            ) from error

    def upload(self, array: NDArray[Any]) -> DeviceArray:
        copy = self.zeros(array.shape, array.dtype)
        copy_to(copy, array)
        return copy

    @_explaining_failures()
    def launch(self, kernel: str, warps: int, *arguments: Any, shared_bytes: int = 0) -> None:
        """CuPy checks no argument, so each scalar must be a NumPy one of the parameter's type."""
        self._kernels[kernel]((warps,), (LANES,), arguments, shared_mem=shared_bytes)
        self._cupy.cuda.get_current_stream().synchronize()  # a fault in the kernel shows only now

"""How wordkin uses Numba: inlined helpers, and entry points cached on disk."""

import hashlib
import logging
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, codegen, compiler, config, runtime, serialize
from numba.misc.appdirs import user_cache_dir

from wordkin.kernels.compiler import EntryPoint, Helper

Function = TypeVar("Function", bound=Callable[..., Any])

CPU_FEATURES: str = (
    codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
)

logger = logging.getLogger(__name__)

_KERNELS = Path(__file__).parent
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_DIGEST_LENGTH = 16


def inline(function: Function) -> Function:
    """Compile into each caller. The function may not allocate, so it counts no references."""
    return cast(Function, Helper(function, forceinline=True, _nrt=False, **_OPTIONS))


def entry_point(function: Function) -> Function:
    """Compile for calls from Python threads, and keep the machine code for later processes.

    The name it is cached under holds a digest of every source in this folder, the CPU, and the
    plain values it closes over.
    """
    constants = [cell.cell_contents for cell in function.__closure__ or ()]
    build = [_sources(), function.__qualname__, function.__code__.co_code, CPU_FEATURES, constants]
    function.__qualname__ = f"{function.__name__}_{_digest(repr(build).encode())}"
    dispatcher = EntryPoint(function, nogil=True, **_OPTIONS)
    dispatcher._cache = _Cache(f"{function.__module__.rpartition('.')[2]}.{function.__qualname__}")
    return cast(Function, dispatcher)


def for_arguments(function: Function, *like: Any) -> Function:
    """An entry point that takes only arguments of these types, and so need not look at them."""
    return cast(Function, function.compile(tuple(map(numba.typeof, like))))  # type: ignore[attr-defined]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_DIGEST_LENGTH]


@cache
def _sources() -> str:
    return _digest(b"".join(path.read_bytes() for path in sorted(_KERNELS.rglob("*.py"))))


@cache
def _announce_compiling() -> None:
    logger.warning("Compiling wordkin's kernels for this CPU; later runs reuse them.")


class _Cache(caching.NullCache):  # type: ignore[misc]
    """One checked file for each signature. A full disk or a damaged file costs a compilation.

    Numba's own cache runs damaged code, and its probe of a read-only folder hangs on Windows. It
    also imports all of the compiler, and SciPy's BLAS, before it loads a file.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def _places(self, signature: Any, context: Any) -> list[Path]:
        target = signature, context.codegen().magic_tuple(), numba.__version__, sys.version
        usual = _KERNELS / "__pycache__", user_cache_dir("wordkin", appauthor=False)
        file = f"{self._name}-{_digest(repr(target).encode())}.nbc"
        return [Path(each, file) for each in ([config.CACHE_DIR] if config.CACHE_DIR else usual)]

    def load_overload(self, signature: Any, context: Any) -> Any:
        runtime.rtsys.initialize(context)  # the allocator, which the machine code calls
        for path in self._places(signature, context):
            with suppress(Exception):
                stored = path.read_bytes()
                code = stored[_DIGEST_LENGTH:]
                if stored.startswith(_digest(code).encode()):
                    return compiler.CompileResult._rebuild(context, *pickle.loads(code))
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses in this process
            return
        code = serialize.dumps(compiled._reduce())
        for path in self._places(signature, compiled.target_context):
            draft = path.with_name(uuid.uuid4().hex)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(_digest(code).encode() + code)
                draft.replace(path)
                return
            except OSError:
                with suppress(OSError):
                    draft.unlink()

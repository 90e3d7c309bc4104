"""How wordkin uses Numba: inlined helpers, and entry points cached on disk."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import caching, codegen, config, event

Function = TypeVar("Function", bound=Callable[..., Any])

CPU_FEATURES: str = (
    codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
)

logger = logging.getLogger(__name__)


def inline(function: Function) -> Function:
    """Compile into each caller. The function may not allocate, so it counts no references."""
    options = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True}
    return cast(Function, njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function))


def entry_point(function: Function) -> Function:
    """Compile for calls from Python threads, and keep the machine code for later processes.

    Numba notices edits only in the file that defines a cached function. So the name it is cached
    under holds a digest of every compiled source, the CPU, and the plain values it closes over.
    """
    constants = [cell.cell_contents for cell in function.__closure__ or ()]
    digest = hashlib.sha256(
        _compiled_sources() + repr([CPU_FEATURES, constants]).encode()
    ).hexdigest()
    function.__qualname__ = f"{function.__name__}_{digest[:16]}"
    dispatcher = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no folder is writable: compile in each process
        dispatcher._cache = _OptionalCache(function)
    return cast(Function, dispatcher)


@cache
def _compiled_sources() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))


class _OptionalCache(caching.FunctionCache):  # type: ignore[misc]
    """A full disk or a damaged entry costs a compilation, not the run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].__module__.startswith("wordkin."):
            self.given = True
            logger.warning("Compiling wordkin's kernels for this CPU; later runs reuse them.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())

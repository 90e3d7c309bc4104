"""How wordkin uses Numba: inlined helpers, and entry points cached on disk."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from wordkin.kernels import cache
from wordkin.kernels.compiler import EntryPoint, Helper

Function = TypeVar("Function", bound=Callable[..., Any])

CPU_FEATURES = cache.usable_features()

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def inline(function: Function) -> Function:
    """Compile into each caller. The function may not allocate, so it counts no references."""
    return cast(Function, Helper(function, forceinline=True, _nrt=False, **_OPTIONS))


def entry_point(function: Function) -> Function:
    """Compile for calls from Python threads, and keep the machine code for later processes.

    Its name holds a digest of every source in this folder, and of the plain values it closes over.
    """
    constants = [cell.cell_contents for cell in function.__closure__ or ()]
    build = [cache.build_digest(), function.__qualname__, function.__code__.co_code, constants]
    function.__qualname__ = f"{function.__name__}_{cache.digest(repr(build).encode())}"
    dispatcher = EntryPoint(function, nogil=True, **_OPTIONS)
    name = f"{function.__module__.rpartition('.')[2]}.{function.__qualname__}"
    dispatcher._cache = cache.KernelCache(name, CPU_FEATURES)
    return cast(Function, dispatcher)


def for_arguments(function: Function, *like: Any) -> Function:
    """An entry point that takes only arguments of these types, and so need not look at them."""
    return cast(Function, function.compile(tuple(map(numba.typeof, like))))  # type: ignore[attr-defined]

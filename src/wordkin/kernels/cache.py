"""Keeping machine code on disk, and finding some that this processor can run.

A kernel is compiled for the very processor at hand, and no other finds it. `wordkin compile` also
stores kernels for whole instruction sets, and leaves a mark for each set. A process that lacks a
kernel of its own takes that of the fastest marked set that it can run.
"""

import hashlib
import logging
import os
import pickle
import sys
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, codegen, compiler, config, runtime, serialize
from numba.misc.appdirs import user_cache_dir

from wordkin.kernels.instruction_sets import INSTRUCTION_SETS, InstructionSet

logger = logging.getLogger("wordkin.kernels.jit")

PACKAGE_FOLDER = Path(__file__).parent / "__pycache__"
_DIGEST_LENGTH = 16

unkept: list[str] = []  # the kernels that this process compiled and could not store


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_DIGEST_LENGTH]


@cache
def build_digest() -> str:
    """It changes with any source in this folder, with Numba and with Python."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    return digest(b"".join(sources) + f"{numba.__version__} {sys.version}".encode())


# Folders


def folders() -> list[Path]:
    """Where kernels are looked for, in order."""
    if config.CACHE_DIR:
        return [Path(config.CACHE_DIR)]
    users_own = Path(user_cache_dir("wordkin", appauthor=False))
    has_home = users_own.is_absolute()  # or else it starts with a literal "~"
    return [PACKAGE_FOLDER, users_own] if has_home else [PACKAGE_FOLDER]


def _write(path: Path, content: bytes) -> bool:
    """Whether it could be written. No reader meets a part of it."""
    draft = path.with_name(uuid.uuid4().hex)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        return False
    return True


def writable_folder() -> Path | None:
    """Where new kernels go. Only a write tells: on Windows a read-only folder passes any test."""
    for folder in folders():
        probe = folder / uuid.uuid4().hex
        if _write(probe, b"probe"):
            with suppress(OSError):
                probe.unlink()
            return folder
    return None


@cache
def _announce_compiling() -> None:
    if writable_folder() is not None:
        logger.warning("Compiling wordkin's kernels for this CPU; later runs reuse them.")
        return
    logger.warning(
        "Compiling wordkin's kernels for this CPU. Every run will do so, since they cannot be "
        "written to %s. Run `wordkin compile MODEL` while that is still writable, as when an image "
        "is built, or set NUMBA_CACHE_DIR to a writable folder that is kept.",
        " or ".join(map(str, folders())),
    )


# Instruction sets


def processor_features() -> str:
    return codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES


def mark_of(instructions: InstructionSet, folder: Path) -> Path:
    """An empty file, which says that the folder has kernels for this set."""
    return folder / f"{instructions.name}-{build_digest()}.compiled"


def _best_marked_set() -> InstructionSet | None:
    if config.CPU_NAME is not None:  # the user has chosen a target
        return None
    features = processor_features()
    for instructions in INSTRUCTION_SETS:
        marks = [mark_of(instructions, folder) for folder in folders()]
        # Unlike Path's, this test never raises, as it would in another user's home.
        if instructions.runs_on(features) and any(map(os.path.exists, marks)):
            return instructions
    return None


MARKED_SET = _best_marked_set()


def usable_features() -> str:
    """The processor's features, as far as the kernels' vector code may use them.

    AVX-512 doubles the lanes, and so changes how Python lays out arrays for the kernels. A process
    that takes kernels from a narrower set must therefore do without it in all of them.
    """
    features = processor_features()
    if MARKED_SET is None or "+avx512f" in MARKED_SET.features:
        return features
    return features.replace("+avx512", "-avx512")


# Kernels


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """One checked file for each signature. A full disk or a damaged file costs a compilation.

    Numba's own cache runs damaged code, and its probe of a read-only folder hangs on Windows. It
    also imports all of the compiler, and SciPy's BLAS, before it loads a file.
    """

    def __init__(self, name: str, features: str) -> None:
        self._name = name
        self._features = features  # those that the vector code is written for

    def _places(self, signature: Any, target: tuple[str, ...]) -> list[Path]:
        file = f"{self._name}-{digest(repr((signature, target)).encode())}.nbc"
        return [folder / file for folder in folders()]

    def _own_places(self, signature: Any, context: Any) -> list[Path]:
        triple, cpu, features = context.codegen().magic_tuple()
        return self._places(signature, (triple, cpu, features, self._features))

    def _marked_places(self, signature: Any, context: Any) -> list[Path]:
        """The own places of a process whose target is the marked set."""
        if MARKED_SET is None:
            return []
        triple, _, _ = context.codegen().magic_tuple()
        features = MARKED_SET.features
        return self._places(signature, (triple, MARKED_SET.cpu, features, features))

    def load_overload(self, signature: Any, context: Any) -> Any:
        runtime.rtsys.initialize(context)  # the allocator, which the machine code calls
        for path in self._own_places(signature, context) + self._marked_places(signature, context):
            with suppress(Exception):
                stored = path.read_bytes()
                code = stored[_DIGEST_LENGTH:]
                if stored.startswith(digest(code).encode()):
                    return compiler.CompileResult._rebuild(context, *pickle.loads(code))
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses in this process
            code = serialize.dumps(compiled._reduce())
            for path in self._own_places(signature, compiled.target_context):
                if _write(path, digest(code).encode() + code):
                    return
        unkept.append(self._name)

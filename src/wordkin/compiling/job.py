"""Filling the kernels' cache, in a process for each instruction set.

Numba's target is fixed when it is imported, so one process cannot compile for two.
"""

import errno
import logging
import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from wordkin.errors import SettingsError, WordkinError, WordkinWarning
from wordkin.formats.identify import identify
from wordkin.kernels import cache
from wordkin.kernels.instruction_sets import INSTRUCTION_SETS, InstructionSet
from wordkin.storage.files import is_stream, scratch_folder


def choose_sets(names: Sequence[str] = ()) -> list[InstructionSet]:
    """By default all that this processor can run. Kernels are found by running them."""
    features = cache.processor_features()
    runnable = {each.name: each for each in INSTRUCTION_SETS if each.runs_on(features)}
    for name in names:
        if name not in runnable:
            raise SettingsError(
                f"this processor cannot run {name}, and so cannot compile for it: choose among "
                f"{', '.join(runnable)}. Processors that have {name} run those too."
            )
    return [each for name, each in runnable.items() if name in names or not names]


def choose_folder() -> Path:
    folder = cache.writable_folder()
    if folder is None:
        cause = "Cannot write the kernels here: set NUMBA_CACHE_DIR to a writable folder"
        raise OSError(errno.EACCES, cause, str(cache.folders()[0]))
    return folder.absolute()


def is_found_by_other_users(folder: Path) -> bool:
    """It is not if it is the user's own cache folder, which each user has elsewhere."""
    return folder == cache.folders()[0].absolute()


def check_models(paths: Sequence[str], *, training: bool) -> None:
    """This also downloads published ones, once and with their progress shown."""
    for path in paths:
        if is_stream(path):
            raise SettingsError(f"{path} is a pipe, and can be read only once: save it to a file")
        identity = identify(path)
        is_compressed = "compressed" in identity.metadata
        if training and (is_compressed or identity.kind not in ("classifier", "model")):
            raise SettingsError(
                f"{path} holds no model that can go on training: drop training=True"
            )


def compile_for(
    instructions: InstructionSet, paths: Sequence[str], folder: Path, *, training: bool
) -> None:
    target = {
        "NUMBA_CPU_NAME": instructions.cpu,
        "NUMBA_CPU_FEATURES": instructions.features,
        "NUMBA_CACHE_DIR": str(folder),
    }
    with scratch_folder() as scratch:
        failure = scratch / "failure"
        # With -P, no file in the working folder is taken for a module.
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((paths, training, failure)),
            env=os.environ | target,
        )
        if failure.exists():
            raise pickle.loads(failure.read_bytes())
    if done.returncode:
        raise WordkinError(
            f"compiling for {instructions.name} ended suddenly, with the code {done.returncode}"
        )
    cache.mark_of(instructions, folder).touch()


def _work() -> None:
    """In the process for one instruction set. A user's mistake goes back to the parent."""
    from wordkin.compiling.warming import warm_up

    paths, training, failure = pickle.load(sys.stdin.buffer)
    logging.getLogger("wordkin").setLevel(logging.ERROR)
    warnings.simplefilter("ignore", WordkinWarning)  # they would be about the made-up texts
    try:
        for path in paths:
            warm_up(path, training=training)
        if cache.unkept:
            cause = f"{len(cache.unkept)} kernels could not be written: is the disk full?"
            raise OSError(errno.EIO, cause, str(cache.folders()[0]))
    except WordkinError as error:
        failure.write_bytes(pickle.dumps(WordkinError(str(error))))
    except (OSError, MemoryError) as error:
        failure.write_bytes(pickle.dumps(error))
    except KeyboardInterrupt:  # the parent has it too
        sys.exit(130)


if __name__ == "__main__":
    _work()

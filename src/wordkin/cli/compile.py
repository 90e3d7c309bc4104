"""The command `wordkin compile`."""

from enum import StrEnum
from typing import Annotated

import typer

from wordkin.cli.reporting import say
from wordkin.errors import warn


class InstructionSetName(StrEnum):
    AVX512 = "avx512"
    AVX2 = "avx2"
    GENERIC = "generic"


def compile_models(
    models: Annotated[
        list[str], typer.Argument(metavar="MODEL...", help="Models, classifiers or phrases.")
    ],
    training: Annotated[
        bool, typer.Option("--training", help="Also compile what training them further takes.")
    ] = False,
    cpu: Annotated[
        list[InstructionSetName] | None,
        typer.Option(
            help="Compile only for processors with these instructions. It may be repeated.",
            metavar="avx512|avx2|generic",
            show_default="all that this one has",
        ),
    ] = None,
) -> None:
    """Compile what some models need ahead of time, as for a read-only image."""
    from wordkin.compiling import job  # Numba takes a second to import

    chosen = job.choose_sets([name.value for name in cpu or ()])
    job.check_models(models, training=training)
    folder = job.choose_folder()
    for instructions in chosen:
        say(f"Compiling for {instructions.name} processors.")
        job.compile_for(instructions, models, folder, training=training)
    say(f"The kernels are in {folder}.")
    if not job.is_found_by_other_users(folder):
        warn(
            "only this user will find them there. For another, set NUMBA_CACHE_DIR to the same "
            "folder when compiling and when running."
        )

"""The command `wordkin train`. It names the job, and a module of `jobs` does it."""

import re
from typing import Any

import typer

from wordkin.cli.command import Command
from wordkin.cli.reporting import prepare_for_training
from wordkin.cli.train_options import Request

# The forms of a split: last; a share or a span, as 0.1 or 7d; a date, perhaps with a time.
_SPLIT = re.compile(r"(?i)last|[-+]?[\d.]*\d(e-\d+| *[a-z%]*)|\d[-\d/.w]+\d([t ][-+\d:.,]+z?)?")


class TrainCommand(Command):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """--holdout may have no value, and Typer has no such options. The next word is its value
        if it has the form of one."""
        completed = []
        for word, following in zip(args, [*args[1:], ""], strict=False):
            is_bare = word == "--holdout" and not _SPLIT.fullmatch(following)
            completed.append("--holdout=last" if is_bare else word)
        return super().parse_args(ctx, completed)


def train(request: Request) -> None:
    """Train vectors on lines of text, a table or a graph. With labels, a classifier."""
    from wordkin.cli.jobs import choosing, continuing  # the other commands need not wait for these

    prepare_for_training(request.output.quiet)
    if request.output.path is None and not request.output.dry_run:
        raise typer.BadParameter("name the file to write, or add --dry-run", param_hint="--output")

    stored = continuing.open_previous(request)
    request = continuing.with_remembered(request, stored)
    job = choosing.job_for(request, stored)
    choosing.refuse_flags_of_other_jobs(request, job)
    job.train(request, stored)

"""What each job of `wordkin train` declares."""

from collections.abc import Callable
from typing import Any, NamedTuple

from wordkin.cli.groups import Group
from wordkin.cli.train_options import Request


class TrainingJob(NamedTuple):
    name: str  # as in "--window does not go with a classifier"
    flags: str  # that ask for it, as in "--tag needs --documents"
    takes: tuple[type[Group], ...]  # beside the groups that every job takes
    train: Callable[[Request, Any], None]  # the second argument is the model to continue, or None

"""Showing how training goes: a bar in a terminal or a notebook, and a line an epoch in a log."""

import importlib
import logging
import math
import sys
import time
from datetime import timedelta
from typing import Any, Self, TextIO, cast

from wordkin.core.streams import Forgiving

logger = logging.getLogger(__name__)

# Showing an epoch can take longer than training it. So a run of many quick epochs gives only about
# so many of them a line, and the bar changes only so often.
MOST_QUICK_LINES = 100
QUICK_SECONDS = 0.1


class Progress:
    """`done` is counted in epochs, with fractions. `unit` is what a line calls an epoch."""

    def __init__(
        self, visible: bool, epochs: int, words_per_epoch: int, done: float, unit: str = "epoch"
    ) -> None:
        self._unit = unit
        self._epochs = epochs
        self._words_per_epoch = words_per_epoch
        self._started = time.monotonic()
        self._done_before = done
        self._last_update = -math.inf
        self._last_line = self._started
        self._bar: Any = None
        self._notebook_output: Any = None
        if visible:
            from rich.console import Console
            from rich.progress import BarColumn, TaskProgressColumn, TextColumn
            from rich.progress import Progress as Bar

            console = Console(file=cast(TextIO, Forgiving(sys.stderr)), highlight=False)
            self._bar = Bar(
                BarColumn(20),
                TaskProgressColumn(),
                TextColumn("{task.description}"),
                console=console,
                transient=True,
                disable=console.is_jupyter or not console.is_terminal,
                redirect_stdout=bool(sys.stdout and sys.stdout.isatty()),
            )
            self._task = self._bar.add_task("", total=epochs, completed=done)

    def __enter__(self) -> Self:
        if self._bar and self._bar.console.is_jupyter:
            # Rich's own live display needs ipywidgets; an output that is replaced needs nothing.
            display = importlib.import_module("IPython.display").display
            self._notebook_output = display(self._as_table(), display_id=True)
        elif self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar and not self._bar.disable:
            self._bar.stop()
        if self._notebook_output:
            self._notebook_output.update({"text/plain": ""}, raw=True)

    def _as_table(self) -> Any:
        return self._bar.make_tasks_table(self._bar.tasks)

    def _describe(self, done: float, loss: float) -> str:
        if done <= self._done_before:  # a run that resumes at an epoch's end
            return f"loss {loss:.4f}"
        speed = (done - self._done_before) / max(time.monotonic() - self._started, 1e-9)
        left = timedelta(seconds=round(min((self._epochs - done) / speed, 1e9)))
        return f"{speed * self._words_per_epoch / 1e6:.2f}M words/s  loss {loss:.4f}  {left} left"

    def _is_milestone(self, done: float) -> bool:
        """Whether this is shown however quick the epochs are. In a run of a few, each is."""
        is_first_or_last = done in (math.floor(self._done_before) + 1, self._epochs)
        return is_first_or_last or done % math.ceil(self._epochs / MOST_QUICK_LINES) == 0

    def update(self, done: float, loss: float) -> None:
        now = time.monotonic()
        if now - self._last_update < QUICK_SECONDS and not self._is_milestone(done):
            return
        self._last_update = now
        if self._bar:
            self._bar.update(self._task, completed=done, description=self._describe(done, loss))
        if self._notebook_output:
            self._notebook_output.update(self._as_table())

    def finish_epoch(self, done: int, loss: float) -> None:
        now = time.monotonic()
        if now - self._last_line < QUICK_SECONDS and not self._is_milestone(done):
            return
        self._last_line = now
        line = f"{self._unit} {done}/{self._epochs}  {self._describe(done, loss)}"
        logger.info(line)
        if self._notebook_output:
            print(line)  # Rich would give each line an output of its own, with wide margins
        elif self._bar:
            self._bar.console.print(line)

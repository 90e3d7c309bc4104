"""Showing how training goes: a bar in a terminal, and a line for each epoch in a log."""

import logging
import sys
import time
from datetime import timedelta
from typing import Any, Self

logger = logging.getLogger(__name__)


class Progress:
    """`done` is counted in epochs, with fractions."""

    def __init__(self, visible: bool, epochs: int, words_per_epoch: int, done: float) -> None:
        self._epochs, self._words_per_epoch = epochs, words_per_epoch
        self._started, self._done_before = time.monotonic(), done
        self._bar: Any = None
        if visible:
            from rich.console import Console
            from rich.progress import BarColumn, TaskProgressColumn, TextColumn
            from rich.progress import Progress as Bar

            console = Console(stderr=True, highlight=False)
            columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}")
            is_live = console.is_terminal or console.is_jupyter
            self._bar = Bar(
                *columns,
                console=console,
                transient=True,
                disable=not is_live,
                redirect_stdout=sys.stdout.isatty(),
            )
            self._task = self._bar.add_task("", total=epochs, completed=done)

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar and not self._bar.disable:
            self._bar.stop()

    def _describe(self, done: float, loss: float) -> str:
        pace = max(done - self._done_before, 1e-9) / max(time.monotonic() - self._started, 1e-9)
        left = timedelta(seconds=round(min((self._epochs - done) / pace, 1e9)))
        return f"{pace * self._words_per_epoch / 1e6:.2f}M words/s  loss {loss:.4f}  {left} left"

    def update(self, done: float, loss: float) -> None:
        if self._bar:
            self._bar.update(self._task, completed=done, description=self._describe(done, loss))

    def finish_epoch(self, done: int, loss: float) -> None:
        line = f"epoch {done}/{self._epochs}  {self._describe(done, loss)}"
        logger.info(line)
        if self._bar:
            self._bar.console.print(line)

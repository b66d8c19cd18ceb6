"""Messages and progress on standard error."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from ecannotate.progress import Progress, silent

log = logging.getLogger("ecannotate")

_SECONDS_BETWEEN_LINES = 60


class StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
        # IDs come from users' files, and must not steer the terminal or break the line.
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in record.getMessage())
        sys.stderr.write(f"{prefix}{text}\n")


@contextmanager
def progress_display(*, wanted: bool = True) -> Iterator[Progress]:
    """A bar on a terminal; in a log file, a line a minute."""
    if not wanted:
        yield silent
    elif sys.stderr.isatty():
        with _bar() as progress:
            yield progress
    else:
        yield _Lines()


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console

    columns: list[str | bars.ProgressColumn] = [
        "{task.description}",
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TimeRemainingColumn(),
    ]
    display = bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    current: dict[str, bars.TaskID] = {}

    def update(task: str, done: int, total: int) -> None:
        if task not in current:
            while current:
                display.remove_task(current.popitem()[1])
            display.start()
            current[task] = display.add_task(task, completed=done)
        display.update(current[task], completed=done, total=total or None)

    try:
        yield update
    finally:
        display.stop()


class _Lines:
    def __init__(self) -> None:
        self._task, self._first_done = "", 0
        self._started = self._reported = time.monotonic()

    def __call__(self, task: str, done: int, total: int) -> None:
        now = time.monotonic()
        if task != self._task or done <= self._first_done:
            self._task, self._first_done, self._started = task, done, now
        elif now - self._reported >= _SECONDS_BETWEEN_LINES:
            self._reported = now
            left = (total - done) * (now - self._started) / (done - self._first_done)
            rest = f" of {total:,}, {timedelta(seconds=round(left))} left" if total >= done else ""
            log.info("%s: %s%s", task, f"{done:,}", rest)

"""Shows how far a run is: as a bar on a terminal, and as an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from ..terminal import echo_lines

_SECONDS_BETWEEN_LINES = 5
_SECONDS_FOR_ESTIMATE = 600


@contextmanager
def progress(title: str) -> Iterator[Callable[[str, float, float], None]]:
    """Gives a function of what is being done, how much of it is done, and how much there is."""
    if not sys.stderr.isatty():
        due = 0.0

        def log(doing: str, done: float, total: float) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_BETWEEN_LINES
                echo_lines([f"{title}: {doing}"], err=True)

        yield log
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        speed_estimate_period=_SECONDS_FOR_ESTIMATE,
    ) as bar:
        task = bar.add_task(title, total=None)
        yield lambda doing, done, total: bar.update(
            task, description=f"{title}: {doing}", completed=done, total=total or None
        )

"""Progress on standard error: a bar on a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn

from annotator.cli.common import print_message
from annotator.runtime.text import escape_control_characters
lazy from annotator.runtime.tasks import TaskContext

LOG_INTERVAL_SECONDS = 30

ProgressCallback = Callable[[str, float | None], None]


@contextmanager
def _open_progress_bar(is_enabled: bool = True) -> Iterator[ProgressCallback]:
    """Yield a function that shows a message and the completed fraction (None if unknown)."""
    if is_enabled and sys.stderr.isatty():
        columns = BarColumn(), TextColumn("{task.description}", markup=False)
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=None)
            yield lambda text, fraction: bar.update(
                task,
                description=escape_control_characters(text),
                completed=fraction,
                total=None if fraction is None else 1,
            )
        return
    last_log_time = time.monotonic()

    def log_progress(text: str, _: float | None) -> None:
        nonlocal last_log_time
        if is_enabled and time.monotonic() > last_log_time + LOG_INTERVAL_SECONDS:
            last_log_time = time.monotonic()
            print_message(text)

    yield log_progress


@contextmanager
def open_task(is_enabled: bool = True) -> Iterator[TaskContext]:
    """Yield a `TaskContext` that shows its progress on standard error."""
    with _open_progress_bar(is_enabled) as show_progress:
        yield TaskContext(
            lambda progress: show_progress(
                progress.message or f"{progress.fraction:.0%}",
                progress.fraction if progress.total else None,
            )
        )

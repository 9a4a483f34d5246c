"""Progress reporting and cancellation for long-running functions.

Such a function takes a `task: TaskContext` parameter and is otherwise synchronous. The caller
decides where it runs: directly, in time slices of the GUI thread, or in a worker process.
"""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple


class TaskCancelled(BaseException):
    """Raised by `TaskContext.check_cancelled`. `except Exception` deliberately does not match."""


class Progress(NamedTuple):
    """`completed` of `total` units of work. A `total` of 0 means that it is unknown."""

    completed: float
    total: float
    message: str = ""

    @property
    def fraction(self) -> float:
        return min(self.completed / self.total, 1.0) if self.total else 0.0


class TaskContext:
    """The channel from a running function to its caller. Without callbacks it does nothing.

    `checkpoint` may block, which pauses the function, or raise `TaskCancelled`.
    """

    def __init__(
        self,
        on_progress: Callable[[Progress], object] | None = None,
        on_publish: Callable[[object], object] | None = None,
        checkpoint: Callable[[], object] | None = None,
    ) -> None:
        self._on_progress = on_progress
        self._on_publish = on_publish
        self._checkpoint = checkpoint

    def check_cancelled(self) -> None:
        """Raise `TaskCancelled` if the caller has cancelled. Call this every few milliseconds."""
        if self._checkpoint is not None:
            self._checkpoint()

    def report_progress(self, completed: float, total: float, message: str = "") -> None:
        """Check for cancellation, then report progress. The caller may drop frequent reports."""
        self.check_cancelled()
        if self._on_progress is not None:
            self._on_progress(Progress(completed, total, message))

    def publish(self, partial_result: object) -> None:
        """Check for cancellation, then deliver `partial_result`, which is never dropped."""
        self.check_cancelled()
        if self._on_publish is not None:
            self._on_publish(partial_result)

    def track_items[T](self, items: Collection[T], message: str = "") -> Iterator[T]:
        """Iterate over `items`, reporting progress before each."""
        total = len(items)
        for completed, item in enumerate(items):
            self.report_progress(completed, total, message)
            yield item

    def create_subtask(self, start: float, stop: float) -> TaskContext:
        """Return a context whose progress maps to the fractions `start` to `stop` of this one."""

        def forward_progress(progress: Progress) -> None:
            if self._on_progress is not None:
                fraction = start + (stop - start) * progress.fraction
                self._on_progress(Progress(fraction, 1, progress.message))

        return TaskContext(forward_progress, self._on_publish, self._checkpoint)


NULL_TASK = TaskContext()
"""The default value for `task` parameters."""

"""Concurrent requests to a long-lived worker process, such as the one that holds the parser."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any

from PySide6.QtCore import QObject, Signal

from annotator.gui.tasks.dispatch import Channel
from annotator.runtime.worker_process import Job, JobEvent, WorkerError, WorkerProcess

MAX_ATTEMPTS = 3
"""A job during which this many processes exit is assumed to be the cause, and fails."""


@dataclass(frozen=True)
class _Request:
    job: Job
    on_result: Callable[[Any], object]
    on_error: Callable[[WorkerError], object]


class WorkerClient(QObject):
    """Submits jobs to one process and calls their callbacks on the GUI thread.

    The process starts with the first job, and is restarted if it exits during one.
    """

    restarted = Signal()

    def __init__(self, parent: QObject | None) -> None:
        super().__init__(parent)
        self._worker = worker = WorkerProcess(max_attempts=MAX_ATTEMPTS)
        self._requests = requests = dict[int, _Request]()
        self._request_ids = count()
        self._channel = Channel[tuple[int, JobEvent, Any]]()
        self._channel.set_listener(self._deliver_events)
        self.destroyed.connect(lambda: requests.clear())
        self.destroyed.connect(lambda: worker.kill())

    @property
    def process_id(self) -> int | None:
        return self._worker.process_id

    def submit[T](
        self,
        function: Callable[..., T],
        *args: object,
        on_result: Callable[[T], object],
        on_error: Callable[[WorkerError], object],
        priority: int = 0,
    ) -> Job:
        """Queue `function(*args, task=context)`. After `Job.cancel`, neither callback is called."""
        request_id, channel = next(self._request_ids), self._channel
        job = Job(
            function, args, lambda event, value: channel.put((request_id, event, value)), priority
        )
        self._requests[request_id] = _Request(job, on_result, on_error)
        return self._worker.submit(job)

    def cancel_all(self) -> None:
        for request in self._requests.values():
            request.job.cancel()

    def close(self) -> None:
        """Cancel all jobs and kill the process."""
        self.cancel_all()
        self._worker.kill()

    def _deliver_events(self) -> None:
        while self._channel.items:
            request_id, event, value = self._channel.items.popleft()
            if request_id not in self._requests or event in ("progressed", "published"):
                continue
            if event == "restarted":
                self.restarted.emit()
                continue
            request = self._requests.pop(request_id)
            if event != "cancelled" and not request.job.is_cancelled:
                (request.on_result if event == "finished" else request.on_error)(value)

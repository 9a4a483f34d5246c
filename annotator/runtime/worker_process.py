"""A supervised child process that runs jobs from a priority queue.

The process is spawned, never forked: a fork would copy Qt's and torch's threads in mid-operation.
"""

import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import PriorityQueue, SimpleQueue
from typing import Any, Literal

lazy import psutil

from annotator.runtime.errors import InputError, OutputExistsError
from annotator.runtime.tasks import Progress, TaskCancelled, TaskContext

type JobEvent = Literal["progressed", "published", "restarted", "finished", "failed", "cancelled"]

_POLL_INTERVAL_SECONDS = 0.1
_MIN_PROGRESS_INTERVAL_SECONDS = 0.03
_CANCEL_MESSAGE = b"cancel"

_logger = logging.getLogger(__name__)


class WorkerError(InputError):
    """A job raised an exception, or its process exited."""


@dataclass(eq=False)
class Job:
    """One call of `function(*args, task=context)`. Function, arguments and result are pickled.

    `report(event, value)` is called on the supervisor thread: any number of times with
    "progressed", "published" or "restarted", then once with "finished" and the result, "failed"
    and a `WorkerError`, or "cancelled". Jobs with a lower `priority` value run first.
    """

    function: Callable[..., object]
    args: tuple[object, ...]
    report: Callable[[JobEvent, Any], object]
    priority: int = 0
    is_cancelled: bool = False

    def cancel(self) -> None:
        self.is_cancelled = True


class WorkerProcess:
    """Runs one job at a time in a process that starts on demand and keeps its state between jobs.

    If the process exits during a job, the job is run in a new one, up to `max_attempts` times.
    A cancelled job that runs on for `cancel_timeout` seconds is killed; None waits for it.
    """

    def __init__(
        self,
        *,
        is_low_priority: bool = False,
        max_attempts: int = 1,
        cancel_timeout: float | None = None,
    ) -> None:
        self._is_low_priority = is_low_priority
        self._max_attempts = max_attempts
        self._cancel_timeout = cancel_timeout
        self._queue: PriorityQueue[tuple[int, int, Job | None]] = PriorityQueue()
        self._sequence_numbers = count()
        self._process: BaseProcess | None = None
        self._connection: Connection | None = None
        self._is_killed = False
        self._start_lock = threading.Lock()
        self._supervisor = threading.Thread(target=self._run_queue, daemon=True)

    @property
    def process_id(self) -> int | None:
        process = self._process
        return process.pid if process else None

    def submit(self, job: Job) -> Job:
        self._queue.put((job.priority, next(self._sequence_numbers), job))
        if self._supervisor.ident is None:
            self._supervisor.start()
        return job

    def close(self) -> None:
        """Stop the process after the submitted jobs have ended. Does not block."""
        self._queue.put((sys.maxsize, next(self._sequence_numbers), None))

    def kill(self) -> None:
        """Kill the process immediately and cancel all jobs. Does not block."""
        with self._start_lock:
            self._is_killed = True
            if process := self._process:
                process.kill()
        self.close()

    def _run_queue(self) -> None:
        while job := self._queue.get()[2]:
            job.report(*self._run_job(job))
        self._stop_process()

    def _run_job(self, job: Job) -> tuple[JobEvent, object]:
        exit_code = None
        for attempt in range(self._max_attempts):
            if job.is_cancelled or self._is_killed:
                break
            if attempt:
                job.report("restarted", None)
            try:
                request = pickle.dumps((job.function, job.args), pickle.HIGHEST_PROTOCOL)
                connection = self._connection or self._start_process()
                connection.send_bytes(request)
                return self._relay_events(job, connection)
            except EOFError, ConnectionError:
                exit_code = self._stop_process()
            except Exception as error:
                _logger.exception("Cannot run %r in a worker process", job.function)
                self._stop_process()
                return "failed", WorkerError(f"cannot run the worker process: {error}")
        if job.is_cancelled or self._is_killed:
            return "cancelled", None
        message = f"the worker process exited with code {exit_code}; it may be out of memory"
        return "failed", WorkerError(message)

    def _relay_events(self, job: Job, connection: Connection) -> tuple[JobEvent, object]:
        cancel_time = None
        while True:
            if job.is_cancelled and cancel_time is None:
                cancel_time = time.monotonic()
                connection.send_bytes(_CANCEL_MESSAGE)
            if connection.poll(_POLL_INTERVAL_SECONDS):
                event, value, stack_trace = connection.recv()
                if stack_trace:
                    _logger.error("A job in a worker process failed:\n%s", stack_trace)
                if event not in ("progressed", "published"):
                    if job.is_cancelled:
                        return "cancelled", None
                    is_message = event == "failed" and isinstance(value, str)
                    return event, WorkerError(value) if is_message else value
                if not job.is_cancelled:
                    job.report(event, value)
            timeout = self._cancel_timeout
            if timeout is not None and cancel_time and time.monotonic() > cancel_time + timeout:
                self._stop_process()
                return "cancelled", None

    def _start_process(self) -> Connection:
        context = multiprocessing.get_context("spawn")
        parent_end, child_end = context.Pipe()
        with child_end, self._start_lock:
            if self._is_killed:
                raise EOFError
            arguments = child_end, self._is_low_priority
            process = context.Process(target=_serve_jobs, args=arguments, daemon=True)
            process.start()
            self._process, self._connection = process, parent_end
        return parent_end

    def _stop_process(self) -> int | None:
        """Kill the process if it is still running, and return its exit code."""
        process, connection = self._process, self._connection
        if process is None or connection is None:
            return None
        process.kill()
        process.join()
        connection.close()
        self._process = self._connection = None
        return process.exitcode


# The remaining functions run in the child process.


def _serve_jobs(connection: Connection, is_low_priority: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the terminal is for the parent.
    multiprocessing.current_process().daemon = False  # Allows a job to use a process pool.
    if is_low_priority:
        _lower_priority()
    requests: SimpleQueue[tuple[bytes, threading.Event]] = SimpleQueue()
    threading.Thread(target=_receive_requests, args=(connection, requests), daemon=True).start()
    with suppress(ConnectionError):
        while True:
            _run_request(connection, *requests.get())


def _lower_priority() -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)


def _receive_requests(
    connection: Connection, requests: SimpleQueue[tuple[bytes, threading.Event]]
) -> None:
    """Queue requests with their cancel flags. Exit on end of file, which means the parent died."""
    cancel_flag = threading.Event()
    with suppress(EOFError, OSError):
        while True:
            message = connection.recv_bytes()
            if message == _CANCEL_MESSAGE:
                cancel_flag.set()
            else:
                cancel_flag = threading.Event()
                requests.put((message, cancel_flag))
    os._exit(1)


def _run_request(connection: Connection, request: bytes, cancel_flag: threading.Event) -> None:
    last_time, last_message = float("-inf"), ""

    def send_progress(progress: Progress) -> None:
        nonlocal last_time, last_message
        now = time.monotonic()
        is_due = now - last_time >= _MIN_PROGRESS_INTERVAL_SECONDS
        if is_due or progress.message != last_message or progress.completed == progress.total:
            last_time, last_message = now, progress.message
            connection.send(("progressed", progress, ""))

    def raise_if_cancelled() -> None:
        if cancel_flag.is_set():
            raise TaskCancelled

    task = TaskContext(
        send_progress, lambda value: connection.send(("published", value, "")), raise_if_cancelled
    )
    try:
        function, args = pickle.loads(request)
        connection.send(("finished", function(*args, task=task), ""))
    except TaskCancelled:
        connection.send(("cancelled", None, ""))
    except OutputExistsError as error:  # The caller may offer to replace the file.
        connection.send(("failed", error, ""))
    except (InputError, OSError) as error:
        connection.send(("failed", str(error), ""))
    except Exception as error:
        connection.send(("failed", f"{type(error).__name__}: {error}", traceback.format_exc()))

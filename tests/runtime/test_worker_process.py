import os
import subprocess
import sys
from pathlib import Path
from queue import SimpleQueue

import psutil
import pytest

from annotator.runtime.tasks import Progress, TaskContext
from annotator.runtime.worker_process import Job, WorkerProcess
from tests.runtime.sample_jobs import (
    divide_by_zero,
    exit_once,
    exit_process,
    ignore_cancellation,
    loop_until_cancelled,
    raise_input_error,
    report_and_get_pid,
)

TIMEOUT_SECONDS = 100


def run_job(worker, function, *args, cancel=False):
    """Return the job's events. With `cancel`, cancel it after the first."""
    queue, events = SimpleQueue(), []
    job = worker.submit(Job(function, args, lambda *event: queue.put(event)))
    while not events or events[-1][0] not in ("finished", "failed", "cancelled"):
        events.append(queue.get(timeout=TIMEOUT_SECONDS))
        if cancel:
            job.cancel()
    return events


@pytest.fixture
def create_worker():
    workers = []

    def create(**options):
        workers.append(WorkerProcess(**options))
        return workers[-1]

    yield create
    for worker in workers:
        worker.kill()


def test_subtask_progress_is_scaled():
    reports = []
    subtask = TaskContext(reports.append).create_subtask(0.5, 1)
    assert list(subtask.track_items("ab", "items")) == ["a", "b"]
    assert [(each.fraction, each.message) for each in reports] == [(0.5, "items"), (0.75, "items")]


def test_events_arrive_in_order_and_errors_keep_the_process(create_worker):
    worker = create_worker()
    *events, (_, pid) = run_job(worker, report_and_get_pid)
    assert events == [("progressed", Progress(1, 2, "half")), ("published", "partial")]
    for function, message in (
        (raise_input_error, "a.conllu:3: no trees"),
        (divide_by_zero, "ZeroDivisionError"),
    ):
        ((event, error),) = run_job(worker, function)
        assert (event, message in str(error)) == ("failed", True)
    assert run_job(worker, report_and_get_pid)[-1] == ("finished", pid)
    assert pid != os.getpid()


@pytest.mark.parametrize(
    ("function", "message"), [(exit_process, "code 9"), (lambda task: None, "cannot run")]
)
def test_crash_or_pickling_error_fails_the_job(create_worker, function, message):
    ((event, error),) = run_job(create_worker(), function)
    assert (event, message in str(error)) == ("failed", True)


def test_job_is_retried_in_a_new_process(create_worker, tmp_path):
    events = run_job(create_worker(max_attempts=2), exit_once, tmp_path / "marker")
    assert events == [("restarted", None), ("finished", "second attempt")]


def test_cancelled_job_runs_its_finally_block_and_the_next_job_is_unaffected(
    create_worker, tmp_path
):
    worker = create_worker()
    (_, pid), last = run_job(worker, loop_until_cancelled, tmp_path / "marker", cancel=True)
    assert (last, (tmp_path / "marker").exists()) == (("cancelled", None), True)
    assert run_job(worker, report_and_get_pid)[-1] == ("finished", pid)


def test_job_that_ignores_cancellation_is_killed(create_worker):
    (_, pid), last = run_job(create_worker(cancel_timeout=0.1), ignore_cancellation, cancel=True)
    assert (last, psutil.pid_exists(pid)) == (("cancelled", None), False)


def test_job_ends_when_its_parent_is_killed():
    script = (
        "from annotator.runtime.worker_process import *; from tests.runtime.sample_jobs import *; "
        "WorkerProcess().submit(Job(ignore_cancellation, (), lambda _, v: print(v, flush=True))); "
        "time.sleep(600)"
    )
    command, root = [sys.executable, "-c", script], Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        try:
            # The child inherited the pipe, which reaches end of file when the child exits.
            parent.communicate(timeout=30)
        except subprocess.TimeoutExpired:
            child.kill()
            pytest.fail("the worker process outlived its parent")

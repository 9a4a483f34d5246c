import os
import sys
import threading
import time

import psutil
import pytest
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from annotator.gui.tasks.calls import call_in_process, call_in_thread, call_time_sliced
from annotator.gui.tasks.runner import Debouncer, TaskRunner
from annotator.gui.tasks.worker_client import WorkerClient
from annotator.runtime.tasks import Progress
from tests.runtime.sample_jobs import (
    get_priority,
    loop_until_cancelled,
    raise_input_error,
    report_and_get_pid,
)

TIMEOUT_MS = 100_000


@pytest.fixture
def runner(qapp):
    runner = TaskRunner(None)
    yield runner
    runner.cancel()


def iter_forever(log):
    try:
        while True:
            time.sleep(0.001)
            yield Progress(1, 2)
    finally:
        log.append("closed")


def test_start_replaces_the_running_task(runner, qtbot):
    log = []
    with qtbot.waitSignal(runner.progressed):
        runner.start(iter_forever(log), log.append)
    with qtbot.waitSignal(runner.finished):
        runner.start(call_in_thread(max, 6, 7), log.append)
    assert (log, runner.is_running) == (["closed", 7], False)


def test_task_can_cancel_itself(runner):
    log = []

    def iter_steps():
        try:
            runner.cancel()
            yield
            log.append("resumed")
        finally:
            log.append("closed")

    runner.enqueue(iter_steps())
    assert (log, runner.is_running) == (["closed"], False)


def test_queued_tasks_do_not_overlap(runner):
    log = []

    def iter_steps(name):
        log.append(name)
        yield from call_in_thread(time.sleep, 0.01)
        log.append((name, threading.current_thread() is threading.main_thread()))

    runner.enqueue(iter_steps("a"))
    runner.enqueue(iter_steps("b"))
    runner.wait_until_idle()
    assert log == ["a", ("a", True), "b", ("b", True)]


def test_unexpected_exception_reaches_the_exception_hook(runner, qtbot):
    with qtbot.captureExceptions() as exceptions:
        runner.start(call_in_thread(divmod, 1, 0), on_error=print)
        runner.wait_until_idle()
    assert [kind for kind, _, _ in exceptions] == [ZeroDivisionError]


@pytest.mark.parametrize("call", [call_time_sliced, call_in_process])
def test_calls_deliver_partial_results_results_and_errors(runner, call):
    log = []
    runner.published.connect(log.append)
    runner.start(call(report_and_get_pid), lambda pid: log.append(pid == os.getpid()))
    runner.wait_until_idle()
    runner.start(call(raise_input_error), on_error=lambda error: log.append(str(error)))
    runner.wait_until_idle()
    assert log == ["partial", call is call_time_sliced, "a.conllu:3: no trees"]


@pytest.mark.parametrize("call", [call_time_sliced, call_in_process])
def test_destroying_the_parent_cancels_the_call(qtbot, tmp_path, call, monkeypatch):
    monkeypatch.setattr("annotator.gui.tasks.calls.CANCEL_TIMEOUT_SECONDS", 60)
    parent = QObject()
    runner = TaskRunner(parent)
    with qtbot.waitSignal(runner.published, timeout=TIMEOUT_MS):
        runner.start(call(loop_until_cancelled, tmp_path / "marker"))
    parent.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    qtbot.waitUntil((tmp_path / "marker").exists, timeout=TIMEOUT_MS)


def test_process_has_low_priority(runner):
    priorities = []
    runner.start(call_in_process(get_priority), priorities.append)
    runner.wait_until_idle()
    if sys.platform == "win32":
        assert priorities == [psutil.BELOW_NORMAL_PRIORITY_CLASS]
    else:
        assert priorities[0] >= min(psutil.Process().nice() + 10, 19)


def test_worker_client_orders_by_priority_and_drops_cancelled_jobs(qtbot, tmp_path):
    client, log = WorkerClient(None), []

    def submit(name, priority, function=report_and_get_pid, *args):
        return client.submit(
            function,
            *args,
            on_result=lambda _: log.append(name),
            on_error=log.append,
            priority=priority,
        )

    blocker = submit("blocker", 0, loop_until_cancelled, tmp_path / "marker")
    submit("late", 2)
    submit("cancelled", 1).cancel()
    submit("early", 1)
    blocker.cancel()
    qtbot.waitUntil(lambda: len(log) == 2, timeout=TIMEOUT_MS)
    client.close()
    assert log == ["early", "late"]


def test_debouncer_coalesces_calls(qtbot):
    parent, calls = QObject(), []
    debouncer = Debouncer(parent, 1, lambda: calls.append(True))
    debouncer.schedule()
    debouncer.schedule()
    qtbot.waitUntil(lambda: not debouncer.is_pending)
    assert calls == [True]


def test_run_task_shows_errors_and_is_cancelled_on_close(core_window, qtbot):
    core_window.run_task("Checking…", call_time_sliced(raise_input_error))
    qtbot.waitUntil(lambda: "task" in core_window.banners.shown)
    log = []
    with qtbot.waitSignal(core_window.run_task("Counting…", iter_forever(log)).progressed):
        pass
    assert core_window.close()
    assert log == ["closed"]


def test_cycles_are_collected_on_the_gui_thread_only(core_window, runner, qtbot):
    finalizing_threads = set()

    class Node:
        def __init__(self):
            self.cycle = self

        def __del__(self):
            finalizing_threads.add(threading.current_thread())

    runner.start(call_in_thread(lambda: sum(bool(Node()) for _ in range(50_000))))
    runner.wait_until_idle()
    qtbot.waitUntil(lambda: bool(finalizing_threads))
    assert finalizing_threads == {threading.main_thread()}

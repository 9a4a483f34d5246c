"""Job functions. A worker process imports this module, so it avoids slow imports."""

import os
import time

import psutil

from annotator.runtime.errors import InputError


def report_and_get_pid(task):
    task.report_progress(1, 2, "half")
    task.publish("partial")
    return os.getpid()


def get_priority(task):
    return psutil.Process().nice()


def raise_input_error(task):
    raise InputError("no trees", "a.conllu", 3)


def divide_by_zero(task):
    return 1 / 0


def exit_process(task):
    os._exit(9)


def exit_once(marker, task):
    if not marker.exists():
        marker.touch()
        os._exit(9)
    return "second attempt"


def loop_until_cancelled(marker, task):
    try:
        task.publish(os.getpid())
        while True:
            task.check_cancelled()
            time.sleep(0.01)
    finally:
        marker.touch()


def ignore_cancellation(task):
    task.publish(os.getpid())
    time.sleep(600)

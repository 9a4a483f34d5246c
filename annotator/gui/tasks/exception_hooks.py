"""One handler for the uncaught exceptions of all threads."""

import sys
import threading
from collections.abc import Callable
from types import TracebackType

type ExceptionHandler = Callable[
    [type[BaseException], BaseException | None, TracebackType | None], object
]


def install_exception_handler(handler: ExceptionHandler) -> Callable[[], None]:
    """Call `handler` on the thread that raised, and then the previous `sys.excepthook`.

    Return a function that restores the previous hooks.
    """
    previous_hook, previous_thread_hook = sys.excepthook, threading.excepthook

    def handle_exception(
        kind: type[BaseException], error: BaseException | None, trace: TracebackType | None
    ) -> None:
        handler(kind, error, trace)
        if isinstance(error, Exception):
            previous_hook(kind, error, trace)

    def restore_hooks() -> None:
        sys.excepthook, threading.excepthook = previous_hook, previous_thread_hook

    sys.excepthook = handle_exception
    threading.excepthook = lambda e: handle_exception(e.exc_type, e.exc_value, e.exc_traceback)
    return restore_hooks

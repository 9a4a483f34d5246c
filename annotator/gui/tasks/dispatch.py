"""Deliver values from any thread to the GUI thread."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from weakref import WeakMethod

from PySide6.QtCore import QObject, Qt, Signal


class _Dispatcher(QObject):
    call_requested = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.call_requested.connect(self._call_function, Qt.ConnectionType.QueuedConnection)

    def _call_function(self, function: Callable[[], object]) -> None:
        function()


class Channel[T]:
    """A queue that any thread fills and the GUI thread drains. Create it on the GUI thread.

    It references its listener weakly, so that no other thread ever finalizes a `QObject`.
    """

    _dispatcher: _Dispatcher | None = None

    def __init__(self) -> None:
        # One dispatcher outlives all receivers, so emitting never races with a destructor.
        Channel._dispatcher = Channel._dispatcher or _Dispatcher()
        self.items: deque[T] = deque()
        self._listener: WeakMethod[Callable[[], object]] | None = None

    def set_listener(self, method: Callable[[], object]) -> None:
        """Call the bound `method` on the GUI thread after each `put`."""
        self._listener = WeakMethod(method)

    def put(self, item: T) -> None:
        assert self._dispatcher is not None
        self.items.append(item)
        with suppress(RuntimeError):  # The interpreter is shutting down.
            self._dispatcher.call_requested.emit(self._notify_listener)

    def _notify_listener(self) -> None:
        if self._listener and (method := self._listener()):
            method()

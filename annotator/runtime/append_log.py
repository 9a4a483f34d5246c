"""An append-only file that is flushed to the disk shortly after each write."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from annotator.runtime.atomic import sync_file, write_atomic

# A write survives a process crash. Surviving a power loss requires fsync, which can take several
# frames and therefore runs later on a timer thread.
SYNC_DELAY_SECONDS = 1.0


class AppendLog:
    """Thread-safe. `append` never waits for a flush. `path` is None while there is no file."""

    def __init__(self, create_path: Callable[[], Path]) -> None:
        self.path: Path | None = None
        self._create_path = create_path
        self._sync_timer: threading.Timer | None = None
        self._write_lock = threading.Lock()
        # Held while the timer thread has the file open: Windows could not replace or delete it.
        self._sync_lock = threading.Lock()

    def replace(self, content: bytes) -> None:
        """Set the whole content atomically. Raises `OSError` or `InputError`."""
        with self._sync_lock, self._write_lock:
            if self.path is not None and self.path.exists():
                write_atomic(self.path, content)
            else:
                self.path = self._create_path()
                self.path.write_bytes(content)
                self._schedule_sync()

    def append(self, content: bytes) -> None:
        """Append to the file, if there is one. Raises `OSError`, also if it was deleted."""
        with self._write_lock:
            if self.path is not None:
                with self.path.open("r+b") as stream:
                    stream.seek(0, os.SEEK_END)
                    stream.write(content)
                self._schedule_sync()

    def close(self, delete: bool) -> None:
        """Stop using the file, and either delete or flush it."""
        if not delete:
            self._sync_file()
        with self._sync_lock, self._write_lock:
            if delete and self.path is not None:
                with suppress(OSError):
                    self.path.unlink()
            self.path = None

    def _schedule_sync(self) -> None:
        if self._sync_timer is None:
            self._sync_timer = threading.Timer(SYNC_DELAY_SECONDS, self._sync_file)
            self._sync_timer.daemon = True
            self._sync_timer.start()

    def _sync_file(self) -> None:
        with self._sync_lock:
            with self._write_lock:
                self._sync_timer = None
            if self.path is not None:
                with suppress(OSError), self.path.open("r+b") as stream:
                    sync_file(stream.fileno())

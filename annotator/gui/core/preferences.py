"""Per-user preferences that persist between runs. Project settings are stored with the data."""

import getpass
import json
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal

_VERSION = 1


class Preferences(QObject):
    """JSON values by key. `QSettings` does the locking and merging between open windows."""

    changed = Signal(str)

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._settings = QSettings(str(path), QSettings.Format.IniFormat, self)
        self._settings.beginGroup(f"version{_VERSION}")

    def get[T](self, key: str, default: T) -> T:
        """Return the value of `key`, or `default` if it is missing or has another type."""
        try:
            value = json.loads(str(self._settings.value(key, "null")))
        except ValueError:
            return default
        return value if isinstance(value, type(default)) else default

    def set(self, key: str, value: object) -> None:
        self._settings.setValue(key, json.dumps(value))
        self.changed.emit(key)

    def toggle(self, key: str, default: bool) -> None:
        self.set(key, not self.get(key, default))

    @property
    def has_annotator_name(self) -> bool:
        return bool(self.get("annotator", ""))

    @property
    def annotator_name(self) -> str:
        """The name written to `# annotator` when a sentence is accepted."""
        return self.get("annotator", "") or getpass.getuser()

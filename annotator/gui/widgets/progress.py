"""A status bar progress indicator with a cancel button."""

from collections.abc import Callable

from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QWidget
from shiboken6 import isValid

from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.text import create_label
from annotator.runtime.tasks import Progress

_STEPS = 1000


class ProgressItem(QWidget):
    """Indeterminate until `set_progress` supplies a total. The creator calls `finish`."""

    def __init__(self, text: str, cancel: Callable[[], object] | None = None) -> None:
        super().__init__()
        self.label = create_label(text)
        self._bar = QProgressBar(maximum=0, textVisible=False)
        self._bar.setFixedWidth(110)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 0, 6, 0)
        layout.addWidget(self.label)
        layout.addWidget(self._bar)
        self.cancel_button = create_button("Cancel", cancel or self.finish, "flat")
        layout.addWidget(self.cancel_button)
        self.cancel_button.setVisible(cancel is not None)

    def set_progress(self, completed: float, total: float, text: str | None = None) -> None:
        self._bar.setMaximum(_STEPS if total else 0)
        if total:
            self._bar.setValue(round(_STEPS * min(completed / total, 1)))
        if text is not None:
            self.label.setText(text)

    def show_progress(self, progress: Progress) -> None:
        self.set_progress(progress.completed, progress.total, progress.message or None)

    def finish(self) -> None:
        if isValid(self):  # A task's `finally` block also runs while the window is destroyed.
            self.hide()
            self.deleteLater()

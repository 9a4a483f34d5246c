"""An inline single-line prompt, which unlike a dialog leaves the diagram visible."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit

from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.text import ElidedLabel, create_label


class Prompt(QFrame):
    """Enter submits the text and Escape cancels."""

    finished = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.title = create_label(role="heading")
        self.field = QLineEdit()
        self.hint = ElidedLabel(role="muted")
        self._on_submit: Callable[[str], object] | None = None
        layout = QHBoxLayout(self)
        layout.setContentsMargins(14, 6, 8, 6)
        layout.setSpacing(8)
        layout.addWidget(self.title)
        layout.addWidget(self.field, 1)
        layout.addWidget(self.hint, 1)
        layout.addWidget(create_button("OK", self._submit_text, "primary"))
        layout.addWidget(create_button("Cancel", self.cancel))
        self.field.returnPressed.connect(self._submit_text)
        self.hide()

    def show_prompt(
        self, title: str, on_submit: Callable[[str], object], text: str = "", hint: str = ""
    ) -> None:
        self._on_submit = on_submit
        self.title.setText(title)
        self.hint.setText(hint)
        self.field.setText(text)
        self.field.setAccessibleName(title)
        self.show()
        self.field.setFocus()

    def cancel(self) -> None:
        if self._on_submit is not None:
            self._on_submit = None
            self.finished.emit()
            self.hide()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.cancel()

    def _submit_text(self) -> None:
        on_submit, text = self._on_submit, self.field.text()
        self.cancel()
        if on_submit is not None:
            on_submit(text)

"""The status bar: a transient message on the left, permanent widgets on the right."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QStatusBar, QWidget

from annotator.gui.widgets.layout import insert_in_order
from annotator.gui.widgets.text import ElidedLabel, format_tooltip

_MESSAGE_TIMEOUT_MS = 9000


class StatusBar(QStatusBar):
    def __init__(self) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.message = ElidedLabel(role="message")
        self.hint = ElidedLabel(role="muted")
        """The current keyboard hint; visible while there is no message."""
        row = QWidget()
        self._layout = QHBoxLayout(row)
        self._layout.setContentsMargins(10, 0, 10, 0)
        self._layout.setSpacing(16)
        self._layout.addWidget(self.message, 1)
        self._layout.addWidget(self.hint, 1)
        self.addPermanentWidget(row, 1)
        self._message_timer = QTimer(self, singleShot=True, interval=_MESSAGE_TIMEOUT_MS)
        self._message_timer.timeout.connect(lambda: self.show_message(""))
        self.message.hide()

    def show_message(self, text: str) -> None:
        self.message.setText(text)
        self.message.setToolTip(format_tooltip(text))
        self.message.setVisible(bool(text))
        self.hint.setVisible(not text)
        if text:
            self._message_timer.start()

    def add_item(self, item: QWidget, order: int) -> None:
        insert_in_order(self._layout, item, order)

"""The text field for a query, which underlines syntax errors."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QFontDatabase, QKeyEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from annotator.gui.core.theme import get_colors
from annotator.gui.widgets.hit_list import get_utf16_length


class QueryBox(QPlainTextEdit):
    """Enter submits the query; Shift+Enter begins a new line."""

    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.setTabChangesFocus(True)
        self.setPlaceholderText("Text, or a Grew request:\npattern { V -[nsubj]-> S }")
        self.textChanged.connect(lambda: self.setExtraSelections([]))

    def underline_error(self, start: int, stop: int) -> None:
        """Underline the characters from `start` to `stop`, or the last one if at the end."""
        text = self.toPlainText()
        start = min(start, len(text.rstrip()) - 1)
        cursor = self.textCursor()
        cursor.setPosition(get_utf16_length(text[: max(start, 0)]))
        self.setTextCursor(cursor)
        cursor.setPosition(get_utf16_length(text[:stop]), QTextCursor.MoveMode.KeepAnchor)
        text_format = QTextCharFormat()
        text_format.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        text_format.setUnderlineColor(QColor(get_colors().error))
        text_format.setBackground(QColor(get_colors().error_surface))
        selection = QTextEdit.ExtraSelection()
        selection.cursor, selection.format = cursor, text_format
        self.setExtraSelections([selection])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            self.submitted.emit()

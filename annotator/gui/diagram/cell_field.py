"""A line edit for one cell, with completion."""

from PySide6.QtCore import QEvent, QStringListModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QCompleter,
    QLineEdit,
    QListView,
    QWidget,
)

from annotator.gui.diagram.cell_values import CellValues
from annotator.treebank.sentence import Row

_SUBMIT_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab, Qt.Key.Key_Backtab)
_CLOSED_COLUMNS = ("upos", "xpos", "deprel", "feats", "deps")


def _create_completion_list() -> QListView:
    completions = QListView()
    completions.setObjectName("completions")
    completions.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
    completions.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return completions


class CellField(QLineEdit):
    """Enter accepts the highlighted completion. Escape closes the list and keeps the text."""

    def __init__(self, cell_values: CellValues, column: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.column = column
        self.row: Row | None = None
        self._cell_values = cell_values
        self._completion_model = QStringListModel(self)
        self._completer: QCompleter | None = None
        self.textEdited.connect(self._show_completions)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            popup = self._get_visible_popup()
            if popup is not None and event.key() in _SUBMIT_KEYS:
                if popup.selectionModel().hasSelection():
                    self._set_completion(popup.currentIndex().data())
                popup.hide()
                # QCompleter bypasses event filters, so resend the key for the item delegate.
                QApplication.sendEvent(self, event)
                event.accept()
                return True
            if popup is not None and event.key() == Qt.Key.Key_Escape:
                popup.hide()
                return True
        return super().event(event)

    def hide_completions(self) -> None:
        if (popup := self._get_visible_popup()) is not None:
            popup.hide()

    def restore_text(self, text: str, cursor_position: int) -> None:
        """Set `text` as if the user had typed it."""
        self._set_completion(text)
        self.setCursorPosition(cursor_position)

    def _get_visible_popup(self) -> QAbstractItemView | None:
        popup = self._completer.popup() if self._completer else None
        return popup if popup is not None and popup.isVisible() else None

    def _set_completion(self, text: str) -> None:
        self.setText(text)
        self.setModified(True)

    def _show_completions(self, typed: str) -> None:
        if self._completer is None:
            self._completer = QCompleter(self._completion_model, self)
            self._completer.setWidget(self)
            self._completer.setPopup(_create_completion_list())
            self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
            self._completer.activated.connect(self._set_completion)
        popup = self._completer.popup()
        assert popup is not None
        completions = (
            self._cell_values.get_completions(self.column, self.row, typed) if typed else []
        )
        self._completion_model.setStringList(completions)
        if not completions or completions == [typed]:
            popup.hide()
            return
        self._completer.complete(self.rect().adjusted(0, 0, max(0, 200 - self.width()), 0))
        if self.column in _CLOSED_COLUMNS and not typed.endswith("|"):
            popup.setCurrentIndex(popup.model().index(0, 0))
        else:
            popup.clearSelection()

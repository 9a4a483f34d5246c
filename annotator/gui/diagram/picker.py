"""A popup with a type-ahead field and a grid of choices, for editing one label or cell."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QScrollArea, QVBoxLayout, QWidget

from annotator.gui.core.theme import get_colors
from annotator.gui.diagram.choice_grid import ChoiceGrid
from annotator.gui.diagram.choices import QUICK_KEYS, Choice
from annotator.gui.widgets.keyboard import get_latin_key
from annotator.gui.widgets.text import ElidedLabel, create_label

_MIN_WIDTH = 290
_MAX_WIDTH = 620
_MARGIN = 6
_SCROLL_BAR_WIDTH = 12
_ROW_COUNT = 6
_MAX_EXTRA_ROW_COUNT = 3
_MAX_FORM_HEIGHT = 270
_MAX_CHOICES = 400
_ARROW_KEYS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
}


@dataclass(frozen=True)
class PickerRequest:
    """The choices that a picker offers, and the edit that applies one."""

    title: str
    get_choices: Callable[[str], list[Choice]]
    """Returns the choices for the typed text. Enter submits the first."""
    apply_value: Callable[[str], bool]
    """Applies a value, or `_` to clear the cell. If it returns False, the picker stays open."""
    key_help: str
    value: str = "_"
    """The cell's value when the picker opens. Tab does not submit it again."""
    is_free_text: bool = False
    """The field starts with `value`, and its text is applied when it loses the focus."""
    has_quick_keys: bool = False
    has_latin_values: bool = False
    """Letters of another script are replaced by the Latin letters of their physical keys."""
    repeats: bool = False
    """The picker stays open after each value, until Enter is pressed with no choice highlighted."""


class Picker(QWidget):
    """A child of the window that is placed so as not to cover `subject`."""

    closed = Signal()
    stepped = Signal(int)
    """Tab (1) or Shift+Tab (-1) requests the same picker for the adjacent word."""

    def __init__(
        self, window: QWidget, request: PickerRequest, cell: QRect, subject: QRect
    ) -> None:
        """`cell` is the edited label or cell, and `subject` its word or arc, in the window."""
        super().__init__(window)
        self.request = request
        self.choices: list[Choice] = []
        self._cell, self._subject = cell, subject
        self._is_open = True
        self._initial_text = request.value if request.is_free_text and request.value != "_" else ""
        self.field = QLineEdit(self._initial_text)
        self.field.setPlaceholderText(request.title)
        self.field.setAccessibleName(request.title)
        self.field.selectAll()
        if request.has_latin_values:  # An input method would convert "nsubj" to another script.
            self.field.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled, False)
        self.field.installEventFilter(self)
        self.field.textEdited.connect(self._update_choices)
        self.grid = ChoiceGrid()
        self.grid.choice_clicked.connect(lambda index: self._submit_choice(self.choices[index]))
        self.grid.choice_hovered.connect(self._show_help)
        self._scroll_area = QScrollArea()
        self._scroll_area.setWidget(self.grid)
        self._scroll_area.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.grid.setAutoFillBackground(False)
        self._scroll_area.viewport().setAutoFillBackground(False)
        self.help = create_label(wrap=True)
        self.help.setContentsMargins(4, 0, 4, 0)
        key_help = ElidedLabel(request.key_help, "muted")
        key_help.setContentsMargins(4, 0, 0, 0)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(_MARGIN, _MARGIN, _MARGIN, _MARGIN)
        self._layout.setSpacing(3)
        for widget in (self.field, self._scroll_area, self.help, key_help):
            self._layout.addWidget(widget)
        self._grid_size = QSize()
        self._update_choices()
        self.show()
        self.field.setFocus()

    @property
    def typed_text(self) -> str | None:
        """The text of the field, or None if the user has not changed it."""
        return None if self.field.text() == self._initial_text else self.field.text()

    def restore_text(self, text: str, cursor_position: int) -> None:
        self.field.setText(text)
        self.field.setCursorPosition(cursor_position)
        self._update_choices()

    def refresh_choices(self) -> None:
        """Request the choices again. A highlight that the user moved stays on its value."""
        index = self.grid.current_index
        value = self.choices[index].value if index > 0 else None
        self._update_choices()
        values = [choice.value for choice in self.choices]
        if value in values:
            self._highlight_choice(values.index(value))

    def commit_pending_text(self) -> None:
        """Apply modified free text, because the user is starting another action."""
        text = self.typed_text
        if self._is_open and self.request.is_free_text and text is not None:
            self.close_picker()
            self.request.apply_value(text.strip() or "_")

    def close_picker(self) -> None:
        if self._is_open:
            self._is_open = False
            self.closed.emit()
            self.hide()
            self.deleteLater()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._handle_key(event)
        if event.type() == QEvent.Type.ShortcutOverride and self._is_document_undo(event):
            self.close_picker()
            return True
        if isinstance(event, QFocusEvent) and event.lostFocus() and self._is_open:
            reasons = Qt.FocusReason
            if event.reason() not in (reasons.ActiveWindowFocusReason, reasons.PopupFocusReason):
                self.commit_pending_text()
                self.close_picker()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(get_colors().muted))
            painter.setBrush(QColor(get_colors().canvas))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)

    def _is_document_undo(self, event: QEvent) -> bool:
        """With nothing typed, Undo refers to the document, such as the drop before this picker."""
        is_undo = isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Undo)
        return is_undo and not self.field.isUndoAvailable()

    def _handle_key(self, event: QKeyEvent) -> bool:
        key, text, character = event.key(), self.field.text(), event.text()
        if self.request.has_latin_values and character.isalpha() and not character.isascii():
            character = get_latin_key(event) or character
        if key == Qt.Key.Key_Escape:
            self.close_picker()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._submit_choice(self._get_current_choice())
        elif key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
            self._submit_and_step(1 if key == Qt.Key.Key_Tab else -1)
        elif key in _ARROW_KEYS and self.choices and not (text and _ARROW_KEYS[key][0]):
            self._highlight_choice(self.grid.find_adjacent_index(*_ARROW_KEYS[key]))
        elif key == Qt.Key.Key_Delete and not text:
            self._submit_choice(Choice("_"))
        elif key == Qt.Key.Key_Space and not text and self.request.repeats:
            if choice := self._get_current_choice():
                self._submit_choice(choice)
        elif self._is_quick_key(character):
            self._submit_choice(self.choices[QUICK_KEYS.index(character)])
        elif character != event.text():
            self.field.insert(character)
        else:
            return False
        return True

    def _are_quick_keys_active(self) -> bool:
        return self.request.has_quick_keys and len(self.field.text()) <= 2

    def _is_quick_key(self, character: str) -> bool:
        """Return False if `character` continues a value, as `1` does in the label `A1`."""
        return (
            self._are_quick_keys_active()
            and len(character) == 1
            and character in QUICK_KEYS[: len(self.choices)]
            and not any(c.value.startswith(self.field.text() + character) for c in self.choices)
        )

    def _get_current_choice(self) -> Choice | None:
        if self.grid.current_index >= 0:
            return self.choices[self.grid.current_index]
        return Choice(self.field.text().strip() or "_") if self.request.is_free_text else None

    def _highlight_choice(self, index: int) -> None:
        self.grid.set_current_index(index)
        center = self.grid.rects[index].center()
        self._scroll_area.ensureVisible(0, center.y(), 0, self.grid.row_height // 2 + 1)
        self.field.setAccessibleDescription(self.choices[index].text)
        self._show_help(index)

    def _show_help(self, index: int) -> None:
        self.help.setText(self.choices[index].help)

    def _apply_choice(self, choice: Choice) -> bool:
        if choice.prepare is not None and not choice.prepare():
            return False
        return self.request.apply_value(choice.value)

    def _submit_choice(self, choice: Choice | None) -> None:
        if choice is not None and not self._apply_choice(choice):
            return
        if choice is None or not self.request.repeats:
            self.close_picker()
        elif self._is_open and self.field.text():
            self.field.clear()
            self._update_choices()
        elif self._is_open:
            index = self.grid.current_index
            self._update_choices()
            if 0 <= index < len(self.choices):
                self._highlight_choice(index)

    def _submit_and_step(self, step: int) -> None:
        """Apply the highlighted choice, unless it is the cell's value, and go to the next word.

        Shift+Tab applies a choice only if the user has typed or moved the highlight.
        """
        choice = self._get_current_choice()
        is_modified = self.typed_text is not None or self.grid.current_index > 0
        if self.request.repeats:
            choice = None if self.typed_text is None else choice
        elif choice and not is_modified and (step < 0 or choice.value == self.request.value):
            choice = None
        if choice is None or self._apply_choice(choice):
            self.close_picker()
            self.stepped.emit(step)

    def _update_choices(self) -> None:
        self.choices = self.request.get_choices(self.field.text())[:_MAX_CHOICES]
        is_first_layout = not self._grid_size.isValid()
        max_width = min(_MAX_WIDTH, self.window().width() - 4 * _MARGIN)
        row_height = self.grid.row_height
        if is_first_layout:
            width = _MIN_WIDTH if self.request.is_free_text else max_width
            self._grid_size = QSize(width, (_ROW_COUNT + self.request.is_free_text) * row_height)
        has_keys = self._are_quick_keys_active()
        extra_row_count = _MAX_EXTRA_ROW_COUNT if is_first_layout else 0
        size = self.grid.set_choices(self.choices, self._grid_size, has_keys, extra_row_count)
        del self.choices[len(self.grid.rects) :]
        height = min(size.height(), _MAX_FORM_HEIGHT)
        if not self.request.is_free_text:
            if is_first_layout:  # The size then stays, so that the field does not move.
                self._grid_size = QSize(max(size.width(), _MIN_WIDTH), max(height, 3 * row_height))
                self.grid.setFixedWidth(self._grid_size.width())
            height = self._grid_size.height()
        self._scroll_area.setVisible(height > 0)
        self._scroll_area.setFixedSize(self._grid_size.width() + _SCROLL_BAR_WIDTH, height)
        if is_first_layout:
            line_count = 2 if self._grid_size.width() > 1.5 * _MIN_WIDTH else 3
            self.help.setFixedHeight(line_count * self.fontMetrics().lineSpacing() + 2)
            self.help.setVisible(self.request.has_quick_keys or any(c.help for c in self.choices))
        self.help.clear()
        if self.choices and (self.field.text() or not self.request.repeats):
            self._highlight_choice(0)
        self._layout.invalidate()
        width = self._grid_size.width() + _SCROLL_BAR_WIDTH + 2 * _MARGIN
        self.setFixedSize(width, self._layout.minimumSize().height())
        if is_first_layout:
            self.move(self._choose_position())

    def _choose_position(self) -> QPoint:
        """Return the first position inside the window that does not cover the subject.

        Free text is edited in place, so the picker covers the cell and the rows below it.
        """
        area, subject = self.window().rect().adjusted(2, 2, -2, -2), self._subject
        size = self.size()
        left = self._cell.left() - 2 * _MARGIN
        if self.request.is_free_text:
            size.setHeight(size.height() + max(0, 3 - len(self.choices)) * self.grid.row_height)
            top = self._cell.top()
            if top + size.height() <= area.bottom():
                return _move_inside(QRect(QPoint(left, top), size), area).topLeft()
        else:
            left = self._cell.center().x() - size.width() // 2
        middle = self._cell.center().y() - size.height() // 2
        corners = (
            QPoint(left, subject.bottom() + _MARGIN),
            QPoint(left, subject.top() - _MARGIN - size.height()),
            QPoint(subject.right() + _MARGIN, middle),
            QPoint(subject.left() - _MARGIN - size.width(), middle),
        )

        def get_overlap(rect: QRect) -> tuple[bool, int]:
            overlap = rect.intersected(subject)
            return rect.intersects(self._cell), overlap.width() * overlap.height()

        rects = (_move_inside(QRect(corner, size), area) for corner in corners)
        return min(rects, key=get_overlap).topLeft()


def _move_inside(rect: QRect, area: QRect) -> QRect:
    left = max(area.left(), min(rect.left(), area.right() - rect.width()))
    top = max(area.top(), min(rect.top(), area.bottom() - rect.height()))
    return QRect(QPoint(left, top), rect.size())

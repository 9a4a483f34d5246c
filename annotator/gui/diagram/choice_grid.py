"""The picker's choices, in columns or as a form with one row per group."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from annotator.drawing.text import replace_unprintable
from annotator.gui.core.theme import get_colors
from annotator.gui.diagram.choices import CHECK_MARK, QUICK_KEYS, Choice

_PADDING = 6
_MAX_COLUMN_WIDTH = 420
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ChoiceGrid(QWidget):
    """Choices that have a `group` become toggle buttons after the group's name."""

    choice_clicked = Signal(int)
    choice_hovered = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.choices: Sequence[Choice] = ()
        self.rects: list[QRect] = []
        self.current_index = -1
        self._group_rects: dict[str, QRect] = {}
        self._shows_quick_keys = False

    @property
    def row_height(self) -> int:
        return self.fontMetrics().height() + 4

    @property
    def is_form(self) -> bool:
        return bool(self._group_rects)

    def set_choices(
        self, choices: Sequence[Choice], size: QSize, shows_quick_keys: bool, extra_row_count: int
    ) -> QSize:
        """Arrange `choices` within the width of `size`, and return the size that they need.

        Columns may exceed the height of `size` by `extra_row_count` rows. The choices that still
        do not fit get no entry in `rects`. A form may have any height.
        """
        self.choices, self._shows_quick_keys = choices, shows_quick_keys
        self.rects, self._group_rects, self.current_index = [], {}, -1
        if any(choice.group for choice in choices):
            self._arrange_groups(size.width())
        elif choices:
            self._arrange_columns(size, extra_row_count)
        width = max((rect.right() + 1 for rect in self.rects), default=0)
        height = max((rect.bottom() + 1 for rect in self.rects), default=0)
        self.setFixedSize(max(width, size.width()), height)
        self.update()
        return QSize(width, height)

    def set_current_index(self, index: int) -> None:
        self.current_index = index
        self.update()

    def find_adjacent_index(self, dx: int, dy: int) -> int:
        """Return the choice that an arrow key leads to. Up and Down go through columns in order."""
        index, count = self.current_index, len(self.rects)
        if index < 0:
            return 0 if dx + dy > 0 else count - 1
        if bool(dx) == self.is_form:
            return (index + dx + dy) % count
        origin = self.rects[index].topLeft()
        candidates = [
            (along, abs(offset.x() * dy + offset.y() * dx), other)
            for other, rect in enumerate(self.rects)
            if (along := QPoint.dotProduct(offset := rect.topLeft() - origin, QPoint(dx, dy))) > 0
        ]
        return min(candidates)[-1] if candidates else index

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = get_colors()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colors.muted))
            for group, rect in self._group_rects.items():
                painter.drawText(rect, _LEFT, replace_unprintable(group))
            for index, rect in enumerate(self.rects):
                if rect.intersects(event.rect()):
                    paint = self._paint_button if self.is_form else self._paint_row
                    paint(painter, index, rect)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (index := self._find_index(event)) is not None:
            self.choice_hovered.emit(index)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._find_index(event)) is not None:
            self.choice_clicked.emit(index)

    def _find_index(self, event: QMouseEvent) -> int | None:
        point = event.position().toPoint()
        return next((index for index, rect in enumerate(self.rects) if rect.contains(point)), None)

    def _measure_text(self, text: str) -> int:
        return self.fontMetrics().horizontalAdvance(text) if text else 0

    def _get_key_width(self) -> int:
        return self._measure_text("0") + _PADDING if self._shows_quick_keys else 0

    def _arrange_columns(self, size: QSize, extra_row_count: int) -> None:
        widths = [
            self._measure_text(choice.text)
            + self._measure_text(choice.badge and f" {choice.badge}")
            for choice in self.choices
        ]
        min_row_count = max(1, size.height() // self.row_height)
        for row_count in range(min_row_count, min_row_count + extra_row_count + 1):
            column_widths = [
                min(max(widths[start : start + row_count]), _MAX_COLUMN_WIDTH)
                + self._get_key_width()
                + 3 * _PADDING
                for start in range(0, len(widths), row_count)
            ]
            if sum(column_widths) <= size.width():
                break
        if len(column_widths) == 1:
            column_widths = [min(size.width(), max(column_widths[0], 270))]
        for index in range(len(widths)):
            column, row = divmod(index, row_count)
            left = sum(column_widths[:column])
            if column and left + column_widths[column] > size.width():
                break
            self.rects.append(
                QRect(left, row * self.row_height, column_widths[column], self.row_height)
            )

    def _arrange_groups(self, width: int) -> None:
        """Give each group a row of buttons after its name, and wrap a row that exceeds `width`."""
        name_width = max(self._measure_text(choice.group) for choice in self.choices) + 2 * _PADDING
        height = self.row_height + 3
        x, y = 0, -height
        for choice in self.choices:
            button_width = min(self._measure_text(choice.text) + 3 * _PADDING, width - name_width)
            is_new_group = choice.group not in self._group_rects
            if is_new_group or x + button_width > width:
                x, y = name_width, y + height
            if is_new_group:
                self._group_rects[choice.group] = QRect(4, y, name_width, self.row_height)
            self.rects.append(QRect(x, y + 1, button_width, self.row_height))
            x += button_width + 4

    def _paint_row(self, painter: QPainter, index: int, rect: QRect) -> None:
        choice, colors = self.choices[index], get_colors()
        if index == self.current_index:
            painter.fillRect(rect, QColor(colors.selection))
        rect = rect.adjusted(_PADDING, 0, -_PADDING, 0)
        painter.setPen(QColor(colors.muted))
        if self._shows_quick_keys:
            painter.drawText(rect, _LEFT, QUICK_KEYS[index : index + 1])
        painter.setPen(QColor(colors.warning if choice.is_warning else colors.muted))
        painter.drawText(rect, _RIGHT, choice.badge)
        rect.adjust(self._get_key_width(), 0, -self._measure_text(choice.badge), 0)
        painter.setPen(QColor(colors.text))
        painter.drawText(rect, _LEFT, self._elide_text(choice.text, rect))

    def _paint_button(self, painter: QPainter, index: int, rect: QRect) -> None:
        choice, colors = self.choices[index], get_colors()
        is_checked, is_current = choice.badge == CHECK_MARK, index == self.current_index
        color = colors.warning if choice.is_warning else colors.accent
        painter.setBrush(
            QColor(color if is_checked else colors.selection if is_current else colors.surface)
        )
        painter.setPen(QColor(colors.text if is_current else colors.border))
        painter.drawRoundedRect(rect.toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        painter.setPen(
            QColor(colors.on_accent if is_checked else color if choice.is_warning else colors.text)
        )
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, self._elide_text(choice.text, rect))

    def _elide_text(self, text: str, rect: QRect) -> str:
        mode = Qt.TextElideMode.ElideRight
        return self.fontMetrics().elidedText(replace_unprintable(text), mode, rect.width() + 2)

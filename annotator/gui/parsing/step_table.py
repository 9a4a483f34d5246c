"""The table of a parse's transitions."""

from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from annotator.gui.core.theme import get_colors
from annotator.gui.widgets.models import NO_PARENT, ModelIndex
from annotator.gui.widgets.text import format_tooltip
from annotator.parser.transitions.trace import Step

HEADINGS = ("Stack", "Buffer", "Action", "New arc", "Probability")
STACK, BUFFER, ACTION, ARC, PROBABILITY = range(len(HEADINGS))
_MAX_WORDS = 3


def format_action(step: Step) -> str:
    return f"{step.move} {step.label}" if step.label and step.label != "_" else step.move


def _get_alignment(column: int) -> Qt.AlignmentFlag:
    side = (
        Qt.AlignmentFlag.AlignRight
        if column in (STACK, PROBABILITY)
        else Qt.AlignmentFlag.AlignLeft
    )
    return side | Qt.AlignmentFlag.AlignVCenter


class _LeftElidingDelegate(QStyledItemDelegate):
    """Elides on the left, since the top of the stack is the last item."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        super().initStyleOption(option, index)
        option.textElideMode = Qt.TextElideMode.ElideLeft


def create_step_view(model: QAbstractTableModel) -> QTableView:
    table = QTableView(showGrid=False, wordWrap=False)
    table.setModel(model)
    table.setItemDelegateForColumn(STACK, _LeftElidingDelegate(table))
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.setTabKeyNavigation(False)
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 6)
    header = table.horizontalHeader()
    header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    for column, widest in ((ACTION, "≠ RIGHT-ARC advmod"), (PROBABILITY, "Probability")):
        header.setSectionResizeMode(column, QHeaderView.ResizeMode.Fixed)
        header.resizeSection(column, table.fontMetrics().horizontalAdvance(widest) + 20)
    return table


class StepModel(QAbstractTableModel):
    """One row per step and one for the final state. Only `revealed_count` actions are shown."""

    def __init__(self) -> None:
        super().__init__()
        self.steps: Sequence[Step] = ()
        self._names: Sequence[str] = ()
        self._revealed_count = 0
        self._departure: int | None = None

    def set_steps(
        self,
        forms: Sequence[str],
        steps: Sequence[Step],
        revealed_count: int,
        departure: int | None,
    ) -> None:
        self.beginResetModel()
        self._names, self.steps = ("ROOT", *forms), steps
        self._revealed_count, self._departure = revealed_count, departure
        self.endResetModel()

    def rowCount(self, parent: ModelIndex = NO_PARENT) -> int:
        return self._revealed_count + 1 if self.steps and not parent.isValid() else 0

    def columnCount(self, parent: ModelIndex = NO_PARENT) -> int:
        return len(HEADINGS)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> object:
        if role == Qt.ItemDataRole.TextAlignmentRole and orientation == Qt.Orientation.Horizontal:
            return _get_alignment(section)
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return HEADINGS[section] if orientation == Qt.Orientation.Horizontal else str(section + 1)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        row, column = index.row(), index.column()
        if role == Qt.ItemDataRole.DisplayRole:
            return self._format_row(row, _MAX_WORDS)[column]
        if role == Qt.ItemDataRole.ToolTipRole:
            return format_tooltip(self._format_row(row, len(self._names))[column])
        if role == Qt.ItemDataRole.ForegroundRole and row == self._departure:
            return QColor(get_colors().error)
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return _get_alignment(column)
        return None

    def _format_row(self, row: int, max_words: int) -> tuple[str, ...]:
        if row == len(self.steps):
            return "[ROOT]", "[]", "finished", "", ""
        step = self.steps[row]
        stack = (
            f"[{'… ' * (len(step.stack) > max_words)}{self._format_words(step.stack[-max_words:])}]"
        )
        ellipsis = " …" * (len(step.buffer) > max_words)
        buffer = f"[{self._format_words(step.buffer[:max_words])}{ellipsis}]"
        if row >= self._revealed_count:
            return stack, buffer, "?", "", ""
        return (
            stack,
            buffer,
            "≠ " * (row == self._departure) + format_action(step),
            self._format_words(step.arc or (), " → "),
            f"{step.probabilities[step.move]:.0%}" if step.probabilities else "",
        )

    def _format_words(self, words: Sequence[int], separator: str = " ") -> str:
        # Each word is isolated, so that right-to-left words keep the order of the stack.
        return separator.join(f"\u2068{self._names[word]}\u2069" for word in words)

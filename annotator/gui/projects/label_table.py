"""An editable table of labels with their guidelines, or of features with their values."""

from collections.abc import Mapping

from PySide6.QtWidgets import (
    QAbstractItemView,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.layout import create_row
from annotator.gui.widgets.text import create_label
from annotator.runtime.errors import InputError


class LabelTable(QWidget):
    def __init__(self, headers: tuple[str, str], hint: str) -> None:
        super().__init__()
        self._initial_labels: dict[str, str] = {}
        self.table = QTableWidget(0, 2)
        self.table.setHorizontalHeaderLabels(headers)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.table.setColumnWidth(0, 140)
        self.table.setWordWrap(False)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.add_button = create_button("Add", self._add_row)
        self.remove_button = create_button("Remove", self._remove_selected_rows)
        for button in (self.add_button, self.remove_button):
            button.setAutoDefault(False)
        layout = QVBoxLayout(self)
        layout.addWidget(self.table, 1)
        layout.addWidget(
            create_row(self.add_button, self.remove_button, create_label(hint, "muted"), None)
        )

    @property
    def is_modified(self) -> bool:
        return self._get_rows() != list(self._initial_labels.items())

    def set_labels(self, labels: Mapping[str, str]) -> None:
        self._initial_labels = dict(labels)
        self.table.setRowCount(len(labels))
        for row, cells in enumerate(labels.items()):
            for column, text in enumerate(cells):
                self.table.setItem(row, column, QTableWidgetItem(text))

    def get_labels(self) -> dict[str, str]:
        """Return the second column by the first. Raise `InputError` for an invalid label."""
        labels: dict[str, str] = {}
        for label, text in self._get_rows():
            if len(label.split()) != 1:
                raise InputError(f"A label must be one word without spaces, got “{label}”.")
            if label in labels:
                raise InputError(f"The label “{label}” is listed twice.")
            labels[label] = text
        return labels

    def _get_rows(self) -> list[tuple[str, str]]:
        """Return the non-empty rows, including the text of an open cell editor."""
        self.table.setCurrentCell(-1, -1)
        rows = [
            (self._get_text(row, 0).strip(), self._get_text(row, 1))
            for row in range(self.table.rowCount())
        ]
        return [row for row in rows if any(row)]

    def _get_text(self, row: int, column: int) -> str:
        item = self.table.item(row, column)
        return item.text() if item else ""

    def _add_row(self) -> None:
        row = self.table.currentRow() + 1 or self.table.rowCount()
        self.table.insertRow(row)
        self.table.setCurrentCell(row, 0)
        self.table.setFocus()
        self.table.edit(self.table.currentIndex())

    def _remove_selected_rows(self) -> None:
        for row in sorted({index.row() for index in self.table.selectedIndexes()}, reverse=True):
            self.table.removeRow(row)

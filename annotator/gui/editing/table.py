"""A spreadsheet view of the current sentence."""

from PySide6.QtCore import QAbstractItemModel, QEvent, QItemSelectionModel, QModelIndex, QObject, Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from annotator.gui.core.main_window import MainWindow
from annotator.gui.diagram.cell_field import CellField
from annotator.gui.diagram.cell_values import CellValues
from annotator.gui.diagram.plugin import get_diagram_editor
from annotator.gui.diagram.typed_text import TypedText, show_orphaned_text
from annotator.gui.editing.table_model import CellPosition, TableModel, get_column_title
from annotator.gui.widgets.grid import EditableTable
from annotator.gui.widgets.models import ModelIndex
from annotator.treebank.provenance import PINNABLE

_MIN_COLUMN_WIDTH = 110
_ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_Key = QKeySequence.StandardKey


class CellDelegate(QStyledItemDelegate):
    def __init__(self, table: WordTable, cell_values: CellValues) -> None:
        super().__init__(table)
        self._table, self._cell_values = table, cell_values

    def createEditor(
        self, parent: QWidget, option: QStyleOptionViewItem, index: ModelIndex
    ) -> QWidget:
        cells = self._table.cells
        field = CellField(self._cell_values, cells.columns[index.column()], parent)
        field.row = cells.rows[index.row()]
        return field

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Commit on Enter immediately. Qt queues that, so the next key could reach this editor."""
        is_press = event.type() == QEvent.Type.KeyPress
        if is_press and isinstance(event, QKeyEvent) and event.key() in _ENTER_KEYS:
            self.commitData.emit(watched)
            self.closeEditor.emit(watched)
            is_shifted = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._table.move_vertically(-1 if is_shifted else 1)
            return True
        return super().eventFilter(watched, event)

    def setEditorData(self, editor: QWidget, index: ModelIndex) -> None:
        assert isinstance(editor, CellField)
        if not editor.isModified():  # A re-parse or a reload may arrive while the user types.
            value = self._table.cells.get_cell(index.row(), index.column())
            editor.setText("" if value == "_" else value)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: ModelIndex) -> None:
        assert isinstance(editor, CellField)
        if editor.isModified():
            editor.setModified(False)
            # The text is valid only for this column, even if the selection spans several.
            selected = [
                position
                for position in self._table.get_selected_cells()
                if position[1] == index.column()
            ]
            current = index.row(), index.column()
            positions = selected if current in selected else [current]
            self._table.cells.set_cells(
                f"Set {get_column_title(editor.column)}", dict.fromkeys(positions, editor.text())
            )


class WordTable(EditableTable):
    """Typing fills every selected cell of the column; copy and paste use tab-separated text."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window.state)
        self._window, self._state = window, window.state
        self._diagram = get_diagram_editor(window)
        self.cells = TableModel(window.state)
        self.setModel(self.cells)
        self.setItemDelegate(CellDelegate(self, self._diagram.cell_values))
        self.setAccessibleName("Words")
        self._state.shown_changed.connect(self._reload_cells)
        self._diagram.rows.changed.connect(self._reload_cells)
        self._state.selection_changed.connect(self._on_selection_changed)
        self.selectionModel().currentRowChanged.connect(self._select_word)

    def get_selected_cells(self) -> list[CellPosition]:
        return sorted((index.row(), index.column()) for index in self.selectedIndexes())

    def set_current_cell(self, row: int, column: int) -> None:
        """Select only this cell. `setCurrentIndex` would extend the selection under Shift."""
        only = QItemSelectionModel.SelectionFlag.ClearAndSelect
        self.selectionModel().setCurrentIndex(self.cells.index(row, column), only)

    def move_vertically(self, step: int) -> None:
        """Select the next cell below (`step` is 1) or above (-1) the selection, in its column."""
        current, rows = self.currentIndex(), self.cells.rows
        if not current.isValid():
            return
        selected_rows = [current.row(), *(row for row, _ in self.get_selected_cells())]
        row = (max(selected_rows) if step > 0 else min(selected_rows)) + step
        skips_tokens = self.cells.columns[current.column()] in PINNABLE
        while skips_tokens and 0 <= row < len(rows) and rows[row].is_range:
            row += step
        if 0 <= row < len(rows):
            self.set_current_cell(row, current.column())

    def copy_cells(self) -> None:
        positions = self.get_selected_cells()
        rows, columns = (sorted({position[axis] for position in positions}) for axis in (0, 1))
        lines = ("\t".join(self.cells.get_cell(row, column) for column in columns) for row in rows)
        QApplication.clipboard().setText("\n".join(lines))

    def paste_cells(self) -> None:
        """One value fills the selection. A block starts at the selection's top left corner."""
        text = QApplication.clipboard().text().replace("\r\n", "\n").removesuffix("\n")
        block, positions = (
            [line.split("\t") for line in text.split("\n")],
            self.get_selected_cells(),
        )
        if not text or not positions:
            return
        top, left = positions[0]
        if block == [[text]]:
            self.cells.set_cells("Paste", dict.fromkeys(positions, text))
        elif top + len(block) > len(self.cells.rows) or (
            left + max(map(len, block)) > len(self.cells.columns)
        ):
            size = f"{len(block)} rows of {max(map(len, block))} cells"
            self._state.show_message(f"Nothing was pasted: {size} do not fit from here.")
        else:
            values = {
                (top + down, left + across): value
                for down, line in enumerate(block)
                for across, value in enumerate(line)
            }
            self.cells.set_cells("Paste", values)

    def clear_cells(self) -> None:
        self.cells.set_cells("Clear Cells", dict.fromkeys(self.get_selected_cells(), "_"))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(_Key.Copy):
            self.copy_cells()
        elif event.matches(_Key.Cut):
            self.copy_cells()
            self.clear_cells()
        elif event.matches(_Key.Paste):
            self.paste_cells()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.clear_cells()
        else:
            super().keyPressEvent(event)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._diagram.shows_table = True
        self._reload_cells()
        self._on_selection_changed()

    def hideEvent(self, event: QHideEvent) -> None:
        self._diagram.shows_table = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _reload_cells(self) -> None:
        if not self.isVisible():
            return
        rows = self._diagram.rows
        row_names = (*rows.open_rows, *(n for n in rows.optional_rows if rows.has_values(n)))
        typed_text = self._take_typed_text(row_names)
        self.cells.reload_sentence(row_names)
        self._fit_columns()
        if typed_text is not None:
            self._restore_typed_text(typed_text)

    def _take_typed_text(self, row_names: tuple[str, ...]) -> TypedText | None:
        """Close a modified editor whose cell is about to move, and return its text."""
        field, cells = self.indexWidget(self.currentIndex()), self.cells
        if not (isinstance(field, CellField) and field.isModified() and field.row):
            return None
        sentence = self._state.sentence
        if sentence and sentence.forms == cells.sentence.forms and not cells.needs_reset(row_names):
            return None
        field.setModified(False)
        self.closeEditor(field, QStyledItemDelegate.EndEditHint.NoHint)
        text, position = field.text(), field.cursorPosition()
        return TypedText(cells.key, cells.sentence, field.row.id, field.column, text, position)

    def _restore_typed_text(self, typed_text: TypedText) -> None:
        node, cells = typed_text.find_node(self._state), self.cells
        if node is None or typed_text.column not in cells.columns:
            show_orphaned_text(self._window, typed_text)
            return
        row = [row.id for row in cells.rows].index(node)
        self.set_current_cell(row, cells.columns.index(typed_text.column))
        self.edit(self.currentIndex())
        if isinstance(field := self.indexWidget(self.currentIndex()), CellField):
            field.restore_text(typed_text.text, typed_text.cursor_position)

    def _fit_columns(self) -> None:
        """Fit each column to its content. If the total is too wide, shrink the widest first."""
        grid, measure = self.cells, self.fontMetrics().horizontalAdvance
        widths = []
        for column, name in enumerate(grid.columns):
            cells = (grid.get_cell(row, column) for row in range(len(grid.rows)))
            widest = max(measure(get_column_title(name)), measure(max(cells, key=len, default="")))
            widths.append(round(widest * 1.1) + 14)  # The margin allows for bold text.
        limit = max(widths)
        while (
            limit > _MIN_COLUMN_WIDTH
            and sum(min(width, limit) for width in widths) > self.viewport().width()
        ):
            limit = limit * 19 // 20
        for column, width in enumerate(widths):
            self.setColumnWidth(column, min(width, limit))

    def _on_selection_changed(self) -> None:
        ids, word = [row.id for row in self.cells.rows], str(self._state.word)
        if self.isVisible() and word in ids and ids.index(word) != self.currentIndex().row():
            self.set_current_cell(ids.index(word), max(self.currentIndex().column(), 0))

    def _select_word(self, current: QModelIndex) -> None:
        if current.isValid() and (row := self.cells.rows[current.row()]).is_word:
            self._state.select_words(int(row.id))

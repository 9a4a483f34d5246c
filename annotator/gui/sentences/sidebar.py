"""The left column: progress, filters and the list."""

from collections.abc import Iterable

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QComboBox, QLineEdit, QSizePolicy, QVBoxLayout, QWidget

from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.sentence_filter import ALL
from annotator.gui.sentences.list_view import SentenceList
from annotator.gui.sentences.progress import ProgressCounter, ProgressStrip
from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.layout import create_column, create_row
from annotator.gui.widgets.text import create_label
from annotator.runtime.tasks import Progress


class Sidebar(QWidget):
    def __init__(self, window: MainWindow, progress: ProgressCounter) -> None:
        super().__init__()
        self._window, self._filter, self._progress = window, window.sentence_filter, progress
        self.summary = create_label(role="heading")
        self.query = QLineEdit(
            placeholderText="Filter by text, id or note", clearButtonEnabled=True
        )
        self.filters, self.sorts = _create_combo_box("Show"), _create_combo_box("Order")
        self.list = SentenceList(window.state, window.sentence_filter)
        self.count = create_label(role="muted")
        show_all = create_button(
            "Show all", lambda: self._filter.set_criteria(ALL, query=""), "flat"
        )
        self._footer = create_row(self.count, None, show_all, margin=6)

        controls = (
            self.summary,
            ProgressStrip(progress),
            self.query,
            create_row(self.filters, self.sorts),
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(create_column(*controls, margin=9, spacing=7))
        layout.addWidget(self.list, 1)
        layout.addWidget(self._footer)
        self.setMinimumWidth(200)

        self.query.textEdited.connect(lambda text: self._filter.set_criteria(query=text))
        self.query.returnPressed.connect(self._open_first)
        escape_shortcut = QShortcut(Qt.Key.Key_Escape, self.query, window.focus_tree)
        escape_shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.filters.textActivated.connect(lambda name: self._filter.set_criteria(filter_name=name))
        self.sorts.textActivated.connect(lambda name: self._filter.set_criteria(sort_name=name))
        for chosen in (self.list.pressed, self.filters.activated, self.sorts.activated):
            chosen.connect(window.focus_tree)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._show_menu)
        self._filter.criteria_changed.connect(self._update_criteria)
        self._filter.order_changed.connect(self._update_count)
        self._filter.runner.progressed.connect(self._update_progress)
        progress.counter.updated.connect(lambda: self.summary.setText(progress.format_summary()))
        self._update_criteria()

    def _show_menu(self, position: QPoint) -> None:
        """Show the Sentence menu. The mouse press has already selected the row."""
        if self.list.indexAt(position).isValid():
            self._window.get_menu("Sentence").popup(self.list.viewport().mapToGlobal(position))

    def _open_first(self) -> None:
        if self._filter.order:
            self._window.state.go_to(self._filter.order[0])
        self._window.focus_tree()

    def _update_criteria(self) -> None:
        _populate_combo_box(self.filters, self._filter.filters, self._filter.filter_name)
        _populate_combo_box(self.sorts, self._filter.sorts, self._filter.sort_name)
        if self.query.text() != self._filter.query:
            self.query.setText(self._filter.query)

    def _update_count(self) -> None:
        listed, total = len(self._filter.order), len(self._window.state.document)
        self.count.setText(f"{listed:,} of {total:,} shown" if listed else "No sentence matches")
        self._footer.setVisible(listed != total)

    def _update_progress(self, progress: Progress) -> None:
        self.count.setText(f"Filtering… {progress.fraction:.0%}")
        self._footer.show()


def _create_combo_box(name: str) -> QComboBox:
    combo_box = QComboBox(maxVisibleItems=24)
    combo_box.setAccessibleName(name)
    combo_box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    combo_box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    combo_box.view().setMinimumWidth(210)
    return combo_box


def _populate_combo_box(combo_box: QComboBox, names: Iterable[str], current: str) -> None:
    combo_box.clear()
    combo_box.addItems(list(names))
    combo_box.setCurrentText(current)

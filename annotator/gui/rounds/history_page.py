"""The git history of the current sentence: who changed which cell, and when."""

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from annotator.gui.core.editor_state import EditorState
from annotator.gui.tasks.calls import call_in_process
from annotator.gui.tasks.runner import Debouncer, TaskRunner
from annotator.gui.widgets.report_grid import ReportGrid
from annotator.gui.widgets.text import create_label
from annotator.operations.history import HistoryEntry, read_sentence_history

_DEBOUNCE_MS = 300  # So that paging through sentences does not start git for each.


class HistoryPage(QWidget):
    def __init__(self, state: EditorState) -> None:
        super().__init__()
        self._state = state
        self._entries: list[HistoryEntry] = []
        self._runner = TaskRunner(self)
        self._debouncer = Debouncer(self, _DEBOUNCE_MS, self._load_history)
        self.changes = ReportGrid("Changes to this sentence")
        self.changes.cellClicked.connect(self._select_word)
        self.message = create_label(role="muted", wrap=True)
        self.message.setMargin(6)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.message)
        layout.addWidget(self.changes, 1)
        state.shown_changed.connect(self._on_sentence_changed)

    def showEvent(self, event: QShowEvent) -> None:
        self._load_history()

    def hideEvent(self, event: QHideEvent) -> None:
        self._debouncer.cancel()
        self._runner.cancel()

    def _on_sentence_changed(self) -> None:
        if self.isVisible():
            self._runner.cancel()
            self._show_entries([], "Reading the history…")
            self._debouncer.schedule()

    def _load_history(self) -> None:
        state = self._state
        path = state.document.get_file(state.index).path if state.sentence else None
        if path is None or state.sentence is None:
            self._show_entries([], "The history comes from git, once the file is saved and synced.")
            return
        self._show_entries([], "Reading the history…")
        self._runner.start(
            call_in_process(read_sentence_history, path, state.sentence),
            self._show_entries,
            lambda error: self._show_entries([], str(error)),
        )

    def _show_entries(self, entries: list[HistoryEntry], message: str = "") -> None:
        self._entries = entries
        self.message.setText(message)
        self.message.setVisible(bool(message))
        rows = [
            (
                f"{entry.time.astimezone():%Y-%m-%d %H:%M}" if entry.time else "not committed",
                entry.author,
                entry.location,
                entry.old_value,
                entry.new_value,
            )
            for entry in entries
        ]
        self.changes.set_rows(("When", "Who", "What", "Before", "After"), rows)

    def _select_word(self, row: int) -> None:
        if word := self._entries[row].word:
            self._state.select_words(word)

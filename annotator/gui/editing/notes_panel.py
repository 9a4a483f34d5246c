"""A searchable list of the notes and flags on sentences, words and arcs."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QVBoxLayout, QWidget

from annotator.editor.document.keys import SentenceKey
from annotator.gui.core.main_window import MainWindow
from annotator.gui.tasks.runner import Debouncer, Steps, TaskRunner
from annotator.gui.widgets.hit_list import HitList, HitRow
from annotator.gui.widgets.layout import create_row
from annotator.gui.widgets.text import create_label
from annotator.runtime.text import format_count
from annotator.treebank import word_notes
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence

_SCAN_DELAY_MS = 100
_SCAN_BATCH_SIZE = 200


class NoteEntry(NamedTuple):
    key: SentenceKey
    sentence: Sentence
    word: int | None
    """None for a note or flag on the whole sentence."""
    description: str
    is_flagged: bool

    def contains(self, query: str) -> bool:
        """Return whether the casefolded `query` occurs in the note, its word or the sentence id."""
        form = self.sentence.forms[self.word - 1] if self.word else ""
        return query in f"{self.description}\n{form}\n{self.sentence.sent_id or ''}".casefold()


def find_entries(key: SentenceKey, sentence: Sentence) -> Iterator[NoteEntry]:
    note, is_flagged = cell_edits.get_note(sentence), cell_edits.is_flagged(sentence)
    if note or is_flagged:
        description = f"{'⚑ ' * is_flagged}Sentence{': ' * bool(note)}{note}"
        yield NoteEntry(key, sentence, None, description, is_flagged)
    for each in word_notes.find_word_notes(sentence):
        yield NoteEntry(key, sentence, each.word, each.description, each.is_flagged)


class NotesPanel(QWidget):
    def __init__(self, window: MainWindow) -> None:
        super().__init__()
        self._state = window.state
        self.entries: list[NoteEntry] = []
        """The entries that pass the filter, in file order."""
        self._all_entries: list[NoteEntry] = []
        self.query = QLineEdit(placeholderText="Search notes, their words and sentence ids")
        self.query.setAccessibleName("Search notes")
        self.flagged_only = QCheckBox("Flagged only")
        self.summary = create_label(role="muted")
        self.list = HitList(lambda: len(window.state.document), 0.45)
        self.runner = TaskRunner(self)
        self._debouncer = Debouncer(self, _SCAN_DELAY_MS, self._start_scan)
        self._key_help = (
            "No notes or flags. On a selected word, {} writes a note and {} sets a flag.".format(
                *(window.commands.get_key_text(f"diagram.{name}") for name in ("note", "flag"))
            )
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(
            create_row(self.query, self.flagged_only, self.summary, margin=6, spacing=12)
        )
        layout.addWidget(self.list, 1)
        self.setFocusProxy(self.query)
        self.query.textChanged.connect(self._apply_filter)
        self.query.returnPressed.connect(lambda: self.list.step_row(1))
        self.flagged_only.toggled.connect(self._apply_filter)
        self.list.chosen.connect(self._show_entry)
        self._state.sentences_changed.connect(lambda _: self._debouncer.schedule())
        self._state.view_replaced.connect(self._start_scan)

    def showEvent(self, event: QShowEvent) -> None:
        self._start_scan()

    def _start_scan(self) -> None:
        if self.isVisible():
            self.runner.start(self._scan_document(), self._set_entries)

    def _scan_document(self) -> Steps[list[NoteEntry]]:
        document, entries = self._state.document, list[NoteEntry]()
        for index, (key, sentence) in enumerate(
            zip(document.copy_keys(), list(document), strict=True)
        ):
            entries += find_entries(key, sentence)
            if index % _SCAN_BATCH_SIZE == _SCAN_BATCH_SIZE - 1:
                yield None
        return entries

    def _set_entries(self, entries: list[NoteEntry]) -> None:
        self._all_entries = entries
        self._apply_filter()

    def _apply_filter(self) -> None:
        query, flagged_only = self.query.text().strip().casefold(), self.flagged_only.isChecked()
        row, scroll_position = self.list.row, self.list.verticalScrollBar().value()
        self.entries = [
            entry
            for entry in self._all_entries
            if (entry.is_flagged or not flagged_only) and (not query or entry.contains(query))
        ]
        self.list.placeholder = "No note matches." if self._all_entries else self._key_help
        self.list.set_rows(len(self.entries), self._create_row)
        if 0 <= row < len(self.entries):
            self.list.select_row(row)
        self.list.verticalScrollBar().setValue(scroll_position)
        self.summary.setText(format_count(len(self.entries), "note"))

    def _create_row(self, row: int) -> HitRow:
        entry = self.entries[row]
        index = self._state.document.get_nearest_index(entry.key)
        words = [entry.word] if entry.word else []
        return HitRow(index, entry.sentence, words, entry.description, "text")

    def _show_entry(self, row: int) -> None:
        entry = self.entries[row]
        self._state.go_to(self._state.document.get_nearest_index(entry.key), entry.word)

"""The window's behavior in a copy that a round handed out: the blind lock and answer checking."""

from itertools import islice

from PySide6.QtCore import QObject

from annotator.drawing.overlay import Overlay
from annotator.editor.document.change import Change
from annotator.gui.core.main_window import MainWindow
from annotator.gui.diagram.plugin import get_diagram_editor
from annotator.gui.widgets.buttons import create_button
from annotator.runtime.text import format_count
from annotator.teamwork.exercises import (
    AssignmentMode,
    find_wrong_cells,
    get_assignment_mode,
    list_answer_columns,
)
from annotator.treebank.completion import find_missing_cells
from annotator.treebank.merge.conflicts import has_conflict

_OVERLAY_KEY = "answers"
_MODE_SAMPLE_SIZE = 50
_COLUMN_NAMES = {"head": "head", "deprel": "label", "lemma": "lemma", "feats": "features"}
_LOCK_REASONS = {
    AssignmentMode.BLIND: "This file belongs to a blind round, so blind mode stays on.",
    AssignmentMode.EXAM: "This file is an exercise, so blind mode stays on.",
    AssignmentMode.PRACTICE: "This file is an exercise, so blind mode stays on.",
}


class AssignmentController(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._state = window, window.state
        self.mode: AssignmentMode | None = None
        self._is_lock_suspended = False
        self._has_overlay = False
        self.check_button = create_button(
            "Check", self.check_answers, "primary", "Mark what is wrong"
        )
        window.add_status_widget(self.check_button, 35)
        self.check_button.hide()
        self._state.document_replaced.connect(self._on_document_replaced)
        self._state.sentences_changed.connect(self._on_sentences_changed)
        self._state.shown_changed.connect(self._clear_overlay)

    def can_check(self) -> bool:
        return self.mode is AssignmentMode.PRACTICE and self._state.has_sentence()

    def check_answers(self) -> None:
        self._state.commit_requested.emit()
        sentence = self._state.sentence
        wrong_cells = find_wrong_cells(sentence) if sentence else None
        if sentence is None or wrong_cells is None:
            self._state.show_message(
                "The words differ from the exercise's, so it cannot be checked."
            )
            return
        problems = {
            word: "Wrong " + " and ".join(_COLUMN_NAMES.get(name, name.upper()) for name in columns)
            for word, columns in wrong_cells.items()
        }
        overlay = Overlay(
            problems=problems, captions={word: text.lower() for word, text in problems.items()}
        )
        get_diagram_editor(self._window).set_overlay(_OVERLAY_KEY, overlay)
        self._has_overlay = True
        if problems:
            message = f"{format_count(len(problems), 'word')} to correct."
        elif find_missing_cells(sentence, list_answer_columns(sentence)):
            message = "Right so far, but not complete."
        else:
            message = "All right."
        self._state.show_message(message)

    def _on_document_replaced(self) -> None:
        modes = map(get_assignment_mode, islice(self._state.document, _MODE_SAMPLE_SIZE))
        self.mode = next(filter(None, modes), None)
        self.check_button.setVisible(self.mode is AssignmentMode.PRACTICE)
        self._update_lock()
        if self.mode is AssignmentMode.TRANSITIONS and "panel.transitions" in self._window.commands:
            self._window.show_panel("transitions")

    def _on_sentences_changed(self, change: Change) -> None:
        if change.origin == "disk" or self._is_lock_suspended:
            self._update_lock()

    def _update_lock(self) -> None:
        """Suspend the lock while the copy has merge conflicts, which blind mode would hide."""
        reason = _LOCK_REASONS.get(self.mode) if self.mode else None
        self._is_lock_suspended = reason is not None and any(
            map(has_conflict, self._state.document)
        )
        if reason:
            self._state.set_blind_lock(None if self._is_lock_suspended else reason)

    def _clear_overlay(self) -> None:
        if self._has_overlay:
            self._has_overlay = False
            get_diagram_editor(self._window).set_overlay(_OVERLAY_KEY, None)

"""Keeps uncommitted text of a cell with its word while the sentence changes, as on a reload."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from PySide6.QtGui import QGuiApplication

from annotator.drawing.rows import get_row_title
from annotator.drawing.text import isolate_direction
from annotator.editor.document.keys import SentenceKey
from annotator.gui.core.editor_state import EditorState
from annotator.gui.core.main_window import MainWindow
from annotator.treebank.sentence import Sentence


@dataclass(frozen=True)
class TypedText:
    """The `text` in the editor of `column` for `node`, which is a row ID in `sentence`."""

    key: SentenceKey | None
    sentence: Sentence
    node: str
    column: str
    text: str
    cursor_position: int

    def find_node(self, state: EditorState) -> str | None:
        """Return the ID that the node has in the current sentence, or None if it is not there."""
        if state.key != self.key or state.sentence is None:
            return None
        old_rows, new_rows = self.sentence.rows, state.sentence.rows
        index = [row.id for row in old_rows].index(self.node)
        old_forms, new_forms = (
            [(r.is_word, r.form) for r in rows] for rows in (old_rows, new_rows)
        )
        matcher = SequenceMatcher(None, old_forms, new_forms, autojunk=False)
        for _, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
            # A replacement of equal length only corrects the spelling.
            if old_start <= index < old_stop and old_stop - old_start == new_stop - new_start:
                return new_rows[new_start + index - old_start].id
        return None

    def is_in_other_sentence(self, state: EditorState) -> bool:
        """Return whether the sentence still exists and the user has navigated away from it."""
        if self.key is None or state.key == self.key:
            return False
        return state.document.get_index(self.key) is not None


def show_orphaned_text(window: MainWindow, typed_text: TypedText) -> None:
    """Show a banner with text whose word no longer exists, and offer to copy it."""
    form = next((row.form for row in typed_text.sentence.rows if row.id == typed_text.node), "")
    subject = f" of “{isolate_direction(form)}”" if form else ""
    window.show_banner(
        f"typed-text:{typed_text.text}",
        f"The sentence changed while you were typing, so “{isolate_direction(typed_text.text)}” "
        f"was not set as the {get_row_title(typed_text.column)}{subject}.",
        [("Copy Text", lambda: QGuiApplication.clipboard().setText(typed_text.text))],
        "warning",
    )

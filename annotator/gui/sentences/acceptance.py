"""The Accept action: check the sentence, mark what the user could see as verified, and advance."""

from PySide6.QtCore import QObject

from annotator.editor.document.keys import SentenceKey
from annotator.gui.core.editor_state import UserEdit
from annotator.gui.core.main_window import MainWindow
from annotator.gui.diagram.editor import DiagramEditor
from annotator.gui.sentences.navigation import Navigator
from annotator.treebank import completion, tree
from annotator.treebank.merge.conflicts import has_conflict
from annotator.treebank.sentence import Row, Sentence

_CELL_NAMES = {"deprel": "label", "lemma": "lemma"}


class AcceptController(QObject):
    def __init__(self, window: MainWindow, navigator: Navigator) -> None:
        super().__init__(window)
        self._window, self._state, self._navigator = window, window.state, navigator
        self._original_rows: dict[SentenceKey | None, tuple[Row, ...]] = {}
        self._state.user_edited.connect(self._record_original)
        self._state.document_replaced.connect(self._original_rows.clear)

    def accept_sentence(self) -> None:
        """Accept the current sentence and go to the next, or select the first incomplete word.

        A finished sentence that was not edited stays byte for byte as it is.
        """
        state, sentence = self._state, self._state.sentence
        assert sentence is not None
        diagram = self._window.frame.diagram_stack.diagram
        if isinstance(diagram, DiagramEditor) and diagram.is_previewing:
            diagram.preview_accepted.emit()  # The preview hides the sentence's own tree.
            return
        if self._report_blocking_problem(sentence):
            return
        index, name = state.index, self._window.preferences.annotator_name
        visible_columns = self._get_visible_columns()
        is_edited = self._original_rows.get(state.key, sentence.rows) != sentence.rows
        is_changed = state.edit_sentence(
            "Accept",
            lambda current: completion.accept_sentence(
                current, name, state.required_columns, visible_columns, is_edited
            ),
        )
        reason = completion.get_unfinished_reason(state.document[index], state.required_columns)
        if is_changed:
            state.accepted.emit(index)
        has_next = self._navigator.move_by(1)
        if reason:
            state.show_message(
                f"Sentence {index + 1:,} is still {reason}. Show that row, then accept it again."
            )
        elif not has_next:
            state.show_message("Accepted. That was the last sentence in the list.")
        elif is_changed and not self._window.preferences.has_annotator_name:
            state.show_message(f"Signed with your login name, {name}. Edit > Your Name changes it.")

    def _record_original(self, edit: UserEdit) -> None:
        self._original_rows.setdefault(self._state.document.get_key(edit.index), edit.before.rows)

    def _get_visible_columns(self) -> frozenset[str]:
        diagram = self._window.frame.diagram_stack.diagram
        if not self._state.view.is_replaceable(self._state.index):
            return frozenset()  # Blind mode hides cells of this sentence in every column.
        if isinstance(diagram, DiagramEditor):
            return diagram.visible_columns
        return frozenset(self._state.required_columns)

    def _report_blocking_problem(self, sentence: Sentence) -> bool:
        """Select and describe what prevents accepting `sentence`; return False if nothing does."""
        state = self._state
        missing = completion.find_missing_cells(sentence, state.required_columns)
        if has_conflict(sentence):
            state.show_message("This sentence has a merge conflict. Resolve it before accepting.")
        elif "head" in state.required_columns and (problems := tree.find_problems(sentence.heads)):
            state.select_words(*problems[0].words[:1])
            state.show_message(f"Not a tree yet: {problems[0].message}.")
        elif missing:
            column, words = next(iter(missing.items()))
            state.select_words(words[0])
            subject = f"“{sentence.forms[words[0] - 1]}”"
            subject += f" and {len(words) - 1} more have" if words[1:] else " has"
            hint = "" if column == "deprel" else " File > Project Settings lists the columns."
            state.show_message(f"{subject} no {_CELL_NAMES.get(column, column.upper())} yet.{hint}")
        else:
            return False
        return True

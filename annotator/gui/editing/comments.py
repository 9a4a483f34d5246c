"""A table of the current sentence's comments, as names and values."""

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QStyledItemDelegate, QWidget

from annotator.gui.core.editor_state import EditorState
from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.theme import get_colors
from annotator.gui.diagram.typed_text import TypedText, show_orphaned_text
from annotator.gui.widgets.grid import EditableTable
from annotator.gui.widgets.models import EDITABLE, NO_PARENT, ModelIndex
from annotator.gui.widgets.text import format_tooltip
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence

_Role = Qt.ItemDataRole
_TITLES = ("NAME", "VALUE")
_PLACEHOLDERS = ("Add…", "a name such as text_en or speaker, or a free comment here")


def parse_comment(comment: str) -> tuple[str, str]:
    """Return (name, value). A free comment has no name; `# newpar` has no value."""
    name, equals, value = (part.strip() for part in comment.removeprefix("#").partition("="))
    return (name, value) if equals or len(name.split()) == 1 else ("", name)


def replace_comment(sentence: Sentence, row_index: int, name: str, value: str) -> Sentence:
    """Replace the comment at `row_index`, append one after the last, or remove an empty one."""
    comments = list(sentence.comments)
    names = [parse_comment(comment)[0] for comment in comments]
    if name and value and name in names and names.index(name) == row_index:
        return cell_edits.set_meta(sentence, name, value)
    comments[row_index : row_index + 1] = [f"# {name} = {value}" if name else value]
    return cell_edits.set_comments(sentence, comments)


class CommentModel(QAbstractTableModel):
    """The last row is empty. Editing it appends a comment."""

    def __init__(self, state: EditorState) -> None:
        super().__init__(state)
        self._state = state
        self._pairs: list[tuple[str, str]] = []
        self.reload_comments()

    @property
    def names(self) -> list[str]:
        """The name in each row. A free comment is named by its text."""
        return [name or value for name, value in self._pairs]

    def rowCount(self, parent: ModelIndex = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self._pairs)

    def columnCount(self, parent: ModelIndex = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(_TITLES)

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        return EDITABLE

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> str | None:
        is_title = role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return _TITLES[section] if is_title else None

    def data(self, index: ModelIndex, role: int = _Role.DisplayRole) -> object:
        text, is_last = (
            self._pairs[index.row()][index.column()],
            index.row() == len(self._pairs) - 1,
        )
        if role == _Role.DisplayRole:
            return _PLACEHOLDERS[index.column()] if is_last else text
        if role == _Role.ForegroundRole and is_last:
            return QColor(get_colors().muted)
        if role == _Role.ToolTipRole:
            return format_tooltip(text)
        return text if role == _Role.EditRole else None

    def setData(self, index: ModelIndex, value: str, role: int = _Role.EditRole) -> bool:
        row_index = index.row()
        pair = list(self._pairs[row_index])
        if pair[index.column()] == value:
            return False
        pair[index.column()] = value.strip()
        return self._state.edit_sentence(
            "Edit Comment", lambda s: replace_comment(s, row_index, *pair)
        )

    def remove_comments(self, row_indices: set[int]) -> None:
        def drop_comments(sentence: Sentence) -> Sentence:
            kept = (
                line
                for row_index, line in enumerate(sentence.comments)
                if row_index not in row_indices
            )
            return cell_edits.set_comments(sentence, kept)

        self._state.edit_sentence("Delete Comment", drop_comments)

    def reload_comments(self) -> None:
        sentence = self._state.sentence
        readable = sentence is not None and sentence.fault is None
        pairs = [*map(parse_comment, sentence.comments), ("", "")] if sentence and readable else []
        # Insert or remove rows at the end instead of resetting, to keep the current index.
        old, new = len(self._pairs), len(pairs)
        if new > old:
            self.beginInsertRows(NO_PARENT, old, new - 1)
            self._pairs = pairs
            self.endInsertRows()
        elif new < old:
            self.beginRemoveRows(NO_PARENT, new, old - 1)
            self._pairs = pairs
            self.endRemoveRows()
        self._pairs = pairs
        if pairs:
            self.dataChanged.emit(self.index(0, 0), self.index(new - 1, 1))


class CommentTable(EditableTable):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window.state)
        self._window, self._key = window, window.state.key
        self._comments = CommentModel(window.state)
        window.state.shown_changed.connect(self._reload_comments)
        self.setModel(self._comments)
        self.setAccessibleName("Comments")
        self.verticalHeader().hide()
        self.setColumnWidth(0, 150)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._comments.remove_comments({index.row() for index in self.selectedIndexes()})
        else:
            super().keyPressEvent(event)

    def _reload_comments(self) -> None:
        """Reload the model, and keep uncommitted text with its comment if that still exists."""
        state, index = self._window.state, self.currentIndex()
        field, key, self._key = self.indexWidget(index), self._key, state.key
        if not (isinstance(field, QLineEdit) and field.isModified()):
            self._comments.reload_comments()
            return
        name, text, position = (
            self._comments.names[index.row()],
            field.text(),
            field.cursorPosition(),
        )
        self.closeEditor(field, QStyledItemDelegate.EndEditHint.NoHint)
        self._comments.reload_comments()
        names = self._comments.names
        if key != state.key or name not in names:
            show_orphaned_text(self._window, TypedText(key, Sentence(""), "", "comment", text, 0))
            return
        is_same_row = names[index.row() : index.row() + 1] == [name]
        row = index.row() if is_same_row else names.index(name)
        self.setCurrentIndex(self._comments.index(row, index.column()))
        self.edit(self.currentIndex())
        if isinstance(field := self.indexWidget(self.currentIndex()), QLineEdit):
            field.setText(text)
            field.setModified(True)
            field.setCursorPosition(position)

    def commitData(self, editor: QWidget) -> None:
        """Mark `editor` as unmodified first, since its own edit also reloads the model."""
        if isinstance(editor, QLineEdit):
            editor.setModified(False)
        super().commitData(editor)

"""The current sentence as editable CoNLL-U text."""

from itertools import accumulate, zip_longest

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFontDatabase,
    QKeyEvent,
    QShowEvent,
    QSyntaxHighlighter,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QVBoxLayout, QWidget

from annotator.gui.core.editor_state import EditorState
from annotator.gui.core.theme import get_colors
from annotator.gui.editing.source_drafts import SourceDrafts, find_syntax_error
from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.layout import create_row
from annotator.gui.widgets.text import ElidedLabel, create_label, set_role

# QTextDocument converts these to line breaks, so private-use characters replace them.
_SUBSTITUTES = {"\u2028": "\U000f2028", "\u2029": "\U000f2029", "\r": "\U000f000d"}
_SUBSTITUTES |= {"\ufdd0": "\U000ffdd0", "\ufdd1": "\U000ffdd1"}
_TO_SUBSTITUTES = str.maketrans(_SUBSTITUTES)
_FROM_SUBSTITUTES = str.maketrans({stand_in: real for real, stand_in in _SUBSTITUTES.items()})


class CommentHighlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        if text.startswith("#"):
            self.setFormat(0, len(text), QColor(get_colors().muted))


class SourceEditor(QPlainTextEdit):
    """Aligns the columns with tab stops. `get_text` returns every character unchanged."""

    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("CoNLL-U source")
        self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.document().setDocumentMargin(8)
        self._highlighter = CommentHighlighter(self.document())

    def get_text(self) -> str:
        # `toPlainText` would turn no-break spaces into spaces.
        return self.document().toRawText().replace("\u2029", "\n").translate(_FROM_SUBSTITUTES)

    def set_text(self, text: str) -> None:
        if text != self.get_text():
            self.setPlainText(text.translate(_TO_SUBSTITUTES))
        lines = (line.split("\t") for line in text.split("\n") if not line.startswith("#"))
        measure = self.fontMetrics().horizontalAdvance
        widths = (
            max(map(measure, cells)) + measure("00") for cells in zip_longest(*lines, fillvalue="")
        )
        option = self.document().defaultTextOption()
        option.setTabArray([float(stop) for stop in accumulate(widths)])
        option.setTextDirection(Qt.LayoutDirection.LeftToRight)
        self.document().setDefaultTextOption(option)

    def highlight_line(self, line: int | None) -> None:
        """Highlight the 1-based `line`, or no line if it is None."""
        marked = []
        if line is not None:
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(self.document().findBlockByNumber(line - 1))
            mark.format.setBackground(QColor(get_colors().error_surface))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            marked.append(mark)
        self.setExtraSelections(marked)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and _is_submit_key(event):
            event.accept()
            return True
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._highlighter.rehighlight()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if _is_submit_key(event):
            self.submitted.emit()
        elif event.key() == Qt.Key.Key_Return and event.modifiers():
            self.insertPlainText("\n")  # Not the line separator that Shift+Return would give.
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        temporary_reasons = (
            Qt.FocusReason.ActiveWindowFocusReason,
            Qt.FocusReason.PopupFocusReason,
        )
        if event.reason() not in temporary_reasons:
            self.submitted.emit()


def _is_submit_key(event: QEvent) -> bool:
    return (
        isinstance(event, QKeyEvent)
        and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        and bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
    )


class SourceView(QWidget):
    """The source editor with a status line that reports syntax errors."""

    def __init__(self, state: EditorState, drafts: SourceDrafts) -> None:
        super().__init__()
        self._state, self._drafts = state, drafts
        self._typed = ""
        self.editor = SourceEditor()
        self.status_label = ElidedLabel()
        self._revert = create_button(
            "Revert", drafts.discard_draft, tooltip_text="Discard what you typed"
        )
        self._apply = create_button("Apply", drafts.apply_draft, "primary", "Ctrl+Enter")
        for each in (self._revert, self._apply):
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.editor, 1)
        layout.addWidget(create_row(self.status_label, self._revert, self._apply, margin=5))
        self.setFocusProxy(self.editor)
        self.editor.textChanged.connect(self._on_text_changed)
        self.editor.submitted.connect(drafts.apply_draft)
        state.shown_changed.connect(self._reload_text)
        drafts.changed.connect(self._reload_text)

    def showEvent(self, event: QShowEvent) -> None:
        self._reload_text()

    def _reload_text(self) -> None:
        if self.isVisible():
            draft, sentence = self._drafts.current, self._state.sentence
            source = sentence.source.rstrip("\n") if sentence else ""
            self._typed = draft.text if draft else source
            with QSignalBlocker(self.editor):
                self.editor.set_text(self._typed)
            self._update_status()

    def _on_text_changed(self) -> None:
        if self.editor.get_text() != self._typed:
            self._typed = self.editor.get_text()
            self._drafts.store_draft(self._typed)
            self._update_status()

    def _update_status(self) -> None:
        draft, sentence = self._drafts.current, self._state.sentence
        syntax_error = (
            find_syntax_error(self._typed) if sentence and (draft or sentence.fault) else None
        )
        self.editor.highlight_line(syntax_error.line if syntax_error else None)
        self._revert.setEnabled(draft is not None)
        self._apply.setEnabled(draft is not None and syntax_error is None)
        set_role(self.status_label, "error" if syntax_error else "muted")
        if syntax_error:
            self.status_label.setText(f"Marked line: {syntax_error.message}")
        elif draft and draft.base != sentence:
            self.status_label.setText(
                "The sentence has changed since you began. Applying merges both."
            )
        elif draft:
            self.status_label.setText("Readable. Ctrl+Enter applies it, and so does moving on.")
        else:
            self.status_label.setText("Cells that you change here are pinned, as anywhere else.")


class SyntaxErrorPage(QWidget):
    """Replaces the diagram for a sentence with a syntax error.

    The page takes the focus instead of its editor, so Up and Down still change the sentence.
    """

    def __init__(self, state: EditorState, drafts: SourceDrafts) -> None:
        super().__init__()
        self._state = state
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.error_label = create_label(role="error", wrap=True)
        self.source = SourceView(state, drafts)
        instructions = (
            "Click the text or press Tab to fix it. Left alone, it is saved just as it is."
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(14, 8, 14, 4)
        layout.addWidget(self.error_label)
        layout.addWidget(create_label(instructions, "muted", wrap=True))
        layout.addWidget(self.source, 1)
        self.setTabOrder(self, self.source.editor)

    def show_error(self) -> None:
        sentence, document, index = (
            self._state.sentence,
            self._state.document,
            self._state.index,
        )
        assert sentence is not None
        # `line_of` is past the columns line, which each sentence's source repeats.
        line = document.get_line_number(index) + sentence.fault_line - bool(sentence.layout.header)
        self.error_label.setText(f"{document.get_file(index).name}, line {line}: {sentence.fault}")

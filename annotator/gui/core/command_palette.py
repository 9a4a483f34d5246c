"""The command palette: fuzzy search over action names."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from annotator.gui.core.actions import Action
from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.theme import get_colors

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_WIDTH, _MAX_ROWS, _MAX_RECENT = 560, 11, 5


def get_match_rank(query: str, action: Action) -> int | None:
    """Return how well `query` matches `action`: 0 is best, None is no match."""
    text, terms = action.text.casefold(), query.casefold().split()
    words = text.replace("-", " ").split()
    matches = (
        text.removesuffix("…") == " ".join(terms),
        text.startswith(" ".join(terms)),
        all(any(word.startswith(term) for word in words) for term in terms),
        "".join(word[0] for word in words).startswith("".join(terms)),
        all(term in f"{action.menu.casefold()} {text}" for term in terms),
    )
    return matches.index(True) if any(matches) else None


class CommandPalette(QFrame):
    """An overlay that closes when an entry is run or the focus leaves."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._callbacks: list[Callable[[], object]] = []
        self._previous_focus: QWidget | None = None
        self.field = QLineEdit(placeholderText="Type a command, a word or a sentence id")
        self.results = QTreeWidget(columnCount=3)
        self.results.setRootIsDecorated(False)
        self.results.setHeaderHidden(True)
        self.results.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        header = self.results.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 8, 8, 8)
        layout.addWidget(self.field)
        layout.addWidget(self.results)
        self.field.installEventFilter(self)
        self.field.textEdited.connect(self._update_results)
        self.field.returnPressed.connect(self._run_current)
        self.results.itemPressed.connect(self._run_current)
        self.hide()

    def open(self) -> None:
        if self.isHidden():
            self._previous_focus = QApplication.focusWidget()
        self.field.clear()
        self._update_results("")
        self.show()
        self.raise_()
        self.field.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.hide()
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() in _LIST_KEYS:
                self.results.keyPressEvent(event)
                return True
            if event.key() == Qt.Key.Key_Escape:
                self._close_palette()
                return True
        return False

    def _update_results(self, query: str) -> None:
        self.results.clear()
        self._callbacks.clear()
        for action in self._find_actions(query):
            keys = self._window.commands.get_key_text(action.id)
            run = partial(self._run_action, action.id)
            self._add_row([action.text, action.menu.replace("/", " › "), keys], run)
        if query.strip():
            for source in self._window.palette_sources:
                for label, callback in source(query.strip()):
                    self._add_row([label, "", ""], callback)
        self.results.setCurrentIndex(self.results.model().index(0, 0))
        rows = min(len(self._callbacks), _MAX_ROWS) * max(self.results.sizeHintForRow(0), 0)
        self.results.setFixedHeight(rows + 2)
        width = min(_WIDTH, self._window.width() - 24)
        left, top = (self._window.width() - width) // 2, self._window.frame.y() + 6
        self.setGeometry(left, top, width, self.field.sizeHint().height() + rows + 26)

    def _find_actions(self, query: str) -> list[Action]:
        recent: list[str] = self._window.preferences.get("recent_commands", [])
        ranked = []
        for action in self._window.commands:
            rank = get_match_rank(query, action)
            if rank is not None and self._window.commands.is_available(action.id):
                age = recent.index(action.id) if action.id in recent else _MAX_RECENT
                ranked.append((rank, age, action))
        return [action for *_, action in sorted(ranked, key=lambda entry: entry[:2])]

    def _add_row(self, cells: list[str], run: Callable[[], object]) -> None:
        item = QTreeWidgetItem(self.results, cells)
        item.setForeground(1, QColor(get_colors().muted))
        item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._callbacks.append(run)

    def _run_action(self, action_id: str) -> None:
        recent: list[str] = self._window.preferences.get("recent_commands", [])
        newest_first = list(dict.fromkeys([action_id, *recent]))
        self._window.preferences.set("recent_commands", newest_first[:_MAX_RECENT])
        self._window.trigger_action(action_id)

    def _run_current(self) -> None:
        row = self.results.currentIndex().row()
        self._close_palette()
        if row >= 0:
            self._callbacks[row]()

    def _close_palette(self) -> None:
        (self._previous_focus or self._window.frame.diagram_stack).setFocus()
        self.hide()

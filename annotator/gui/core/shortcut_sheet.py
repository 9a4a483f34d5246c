"""The dialog that lists and rebinds keyboard shortcuts."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QKeySequenceEdit,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
)

from annotator.gui.core.actions import Action, is_tree_key
from annotator.gui.core.command_palette import get_match_rank
from annotator.gui.core.main_window import MainWindow
from annotator.gui.core.menus import MENUS
from annotator.gui.core.theme import get_colors
from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.layout import create_row
from annotator.gui.widgets.text import create_label

_ACTION_ID = Qt.ItemDataRole.UserRole
_MENU_ORDER = tuple(dict.fromkeys(("Word", "Sentence", "Parser", *MENUS)))
_DEFAULT_MESSAGE = "Select an action and press Enter to give it another key."


class ShortcutSheet(QDialog):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._commands = window.commands
        self._items: dict[str, QTreeWidgetItem] = {}
        self.setWindowTitle("Keyboard Shortcuts")
        self.resize(640, 600)
        self.query = QLineEdit(placeholderText="Find an action or a key", clearButtonEnabled=True)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setItemsExpandable(False)
        self.table.setIndentation(12)
        self.table.setHeaderLabels(["Action", "Keys", "Works"])
        self.table.header().setStretchLastSection(False)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.recorder = QKeySequenceEdit(maximumSequenceLength=1)
        self.message = create_label(_DEFAULT_MESSAGE, "muted", wrap=True)
        buttons = (
            create_button("Remove Key", lambda: self._bind_keys(QKeySequence())),
            create_button("Restore Defaults", self._restore_defaults),
            create_button("Close", self.close),
        )
        for each in buttons:
            each.setAutoDefault(False)
        layout = QVBoxLayout(self)
        layout.addWidget(self.query)
        layout.addWidget(self.table, 1)
        layout.addWidget(self.message)
        layout.addWidget(create_row(create_label("New key"), self.recorder, None, *buttons))
        self._populate_table()
        self.query.textChanged.connect(self._filter_rows)
        self.table.itemActivated.connect(self._start_recording)
        self.recorder.editingFinished.connect(self._on_keys_recorded)

    def select_action(self, action_id: str) -> None:
        self.table.setCurrentItem(self._items[action_id])
        self.table.setFocus()

    def _populate_table(self) -> None:
        for menu in _MENU_ORDER:
            heading = QTreeWidgetItem(self.table, [menu])
            heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
            font = heading.font(0)
            font.setBold(True)
            heading.setFont(0, font)
            actions = [each for each in self._commands if each.menu.partition("/")[0] == menu]
            for action in sorted(actions, key=lambda each: (each.group, each.order)):
                submenu = action.menu.partition("/")[2]
                name = action.text if submenu in action.text else f"{submenu} › {action.text}"
                item = self._items[action.id] = QTreeWidgetItem(heading, [name])
                item.setData(0, _ACTION_ID, action.id)
                item.setForeground(2, QColor(get_colors().muted))
        self.table.expandAll()
        self._show_keys()

    def _show_keys(self) -> None:
        for action_id, item in self._items.items():
            keys = self._commands.get_keys(action_id)
            native = (each.toString(QKeySequence.SequenceFormat.NativeText) for each in keys)
            item.setText(1, "  or  ".join(native))
            item.setText(2, "on the tree" if any(map(is_tree_key, keys)) else "")

    def _filter_rows(self, query: str) -> None:
        shown = set()
        for action_id, item in self._items.items():
            action = self._commands[action_id]
            by_key = query.casefold() in item.text(1).casefold().split()
            item.setHidden(not by_key and get_match_rank(query, action) is None)
            if not item.isHidden():
                shown.add(action.menu.partition("/")[0])
        for index, menu in enumerate(_MENU_ORDER):
            self.table.setRowHidden(index, self.table.rootIndex(), menu not in shown)

    def _get_selected_action(self) -> Action | None:
        action_id = self.table.currentIndex().siblingAtColumn(0).data(_ACTION_ID)
        return self._commands[action_id] if action_id else None

    def _start_recording(self) -> None:
        if action := self._get_selected_action():
            self.message.setText(f"Press the new key for “{action.text}”.")
            self.recorder.setFocus()

    def _on_keys_recorded(self) -> None:
        keys = self.recorder.keySequence()
        if not keys.isEmpty():
            self.recorder.clear()
            self._bind_keys(keys)

    def _bind_keys(self, keys: QKeySequence) -> None:
        if action := self._get_selected_action():
            displaced = ", ".join(
                f"“{each.text}”" for each in self._commands.rebind_keys(action.id, keys)
            )
            self.message.setText(
                f"That key was taken from {displaced}." if displaced else _DEFAULT_MESSAGE
            )
            self._show_keys()
            self.table.setFocus()

    def _restore_defaults(self) -> None:
        self._commands.restore_default_keys()
        self._show_keys()

"""The menu bar, built from the list of actions."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar

from annotator.gui.core.actions import Action, ActionRegistry

MENUS = ("File", "Edit", "Word", "Sentence", "Parser", "Compare", "Audit", "Team", "View", "Help")
SortKey = tuple[int, int]


class MenuBuilder(QObject):
    """Keeps each menu sorted by group, independent of plugin registration order."""

    def __init__(self, bar: QMenuBar, actions: ActionRegistry) -> None:
        super().__init__(bar)
        self._actions = actions
        self._menus: dict[str, QMenu] = {}
        self._entries: dict[str, list[tuple[SortKey, QAction]]] = {}
        self._actions_by_menu: dict[str, list[Action]] = {}
        for title in MENUS:
            self._register_menu(title, bar.addMenu(f"&{title}"))
            self._menus[title].menuAction().setVisible(False)

    def add_action(self, action: Action) -> None:
        self.get_menu(action.menu, action.group)
        self._actions_by_menu[action.menu].append(action)
        self._add_entry(
            action.menu, action.group, self._actions.get_qt_action(action.id), action.order
        )

    def get_menu(self, path: str, group: int = 50) -> QMenu:
        """Return the menu at `path`, such as "File/Open Recent", creating it if needed."""
        if path not in self._menus:
            parent, _, title = path.rpartition("/")
            submenu = QMenu(title, self.get_menu(parent, group))
            self._register_menu(path, submenu)
            self._add_entry(parent, group, submenu.menuAction())
        return self._menus[path]

    def _register_menu(self, path: str, menu: QMenu) -> None:
        self._menus[path] = menu
        self._entries[path] = []
        self._actions_by_menu[path] = []
        menu.aboutToShow.connect(lambda: self._update_entries(path))
        menu.aboutToHide.connect(lambda: self._enable_entries(path))

    def _add_entry(self, path: str, group: int, entry: QAction, order: int = 0) -> None:
        groups = {other for (other, _), _ in self._entries[path]}
        if groups and group not in groups:
            # Every group but the first begins with a separator.
            separator = QAction(self._menus[path])
            separator.setSeparator(True)
            self._insert_entry(path, (max(group, min(groups)), -1), separator)
        self._insert_entry(path, (group, order), entry)

    def _insert_entry(self, path: str, sort_key: SortKey, entry: QAction) -> None:
        menu, entries = self._menus[path], self._entries[path]
        if not entries:
            menu.menuAction().setVisible(True)
        index = sum(other <= sort_key for other, _ in entries)
        if index < len(entries):
            menu.insertAction(entries[index][1], entry)
        else:
            menu.addAction(entry)
        entries.insert(index, (sort_key, entry))

    def _update_entries(self, path: str) -> None:
        for action in self._actions_by_menu[path]:
            qt_action = self._actions.get_qt_action(action.id)
            qt_action.setEnabled(self._actions.is_available(action.id))
            if action.checked is not None:
                qt_action.setChecked(action.checked())

    def _enable_entries(self, path: str) -> None:
        # Availability is evaluated on each key press, so a stale disabled state must not block it.
        for action in self._actions_by_menu[path]:
            self._actions.get_qt_action(action.id).setEnabled(True)

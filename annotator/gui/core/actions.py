"""The action registry, which feeds the menus, the command palette and the shortcut sheet."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from annotator.gui.core.editor_state import EditorState
from annotator.gui.core.preferences import Preferences

_COMMAND_MODIFIERS = (
    Qt.KeyboardModifier.ControlModifier
    | Qt.KeyboardModifier.AltModifier
    | Qt.KeyboardModifier.MetaModifier
)
# Qt maps Ctrl to Command, and macOS reserves these combinations for itself.
_MACOS_REPLACEMENTS = {"Ctrl+H": "Ctrl+Alt+F", "Ctrl+M": "Ctrl+Alt+M"}
# The other actions must stay in their menus, whatever macOS would infer from their text.
_MENU_ROLES = {"file.quit": QAction.MenuRole.QuitRole, "help.about": QAction.MenuRole.AboutRole}


@dataclass(frozen=True)
class Action:
    """A user command.

    `menu` is a path such as "File" or "File/Export". Actions of one `group` appear between two
    separators. `shortcut` is in Qt's portable format ("Ctrl" is Command on macOS), with "; "
    between alternatives. An action with `checked` is a toggle.
    """

    id: str
    text: str
    menu: str
    run: Callable[[], object]
    shortcut: str = ""
    enabled: Callable[[], bool] | None = None
    checked: Callable[[], bool] | None = None
    group: int = 50
    repeats: bool = True
    """Whether the shortcut auto-repeats."""
    order: int = 0
    """The sort key within `group`; ties keep registration order."""
    reveals_annotation: bool = False
    """Whether it shows predictions or other people's annotation, which blind mode forbids."""


def is_tree_key(keys: QKeySequence) -> bool:
    """Return whether text fields need `keys`, which limits the shortcut to the diagram."""
    first = keys[0]  # type: ignore[index]
    is_function_key = Qt.Key.Key_F1 <= first.key() <= Qt.Key.Key_F35
    return not (first.keyboardModifiers() & _COMMAND_MODIFIERS or is_function_key)


class ActionRegistry(QObject):
    """Maps action ids to their `Action`, `QAction` and key bindings."""

    about_to_run = Signal()

    def __init__(
        self, window: QWidget, tree_area: QWidget, preferences: Preferences, state: EditorState
    ) -> None:
        super().__init__(window)
        self._state = state
        self._window = window
        self._tree_area = tree_area
        self._preferences = preferences
        self._actions: dict[str, Action] = {}
        self._qt_actions: dict[str, QAction] = {}
        self._tree_shortcuts: dict[str, QShortcut] = {}
        self._overrides: dict[str, str] = preferences.get("shortcuts", {})

    def __iter__(self) -> Iterator[Action]:
        return iter(self._actions.values())

    def __getitem__(self, action_id: str) -> Action:
        return self._actions[action_id]

    def __contains__(self, action_id: str) -> bool:
        return action_id in self._actions

    def add_action(self, action: Action) -> QAction:
        if action.id in self._actions:
            raise ValueError(f"duplicate action id {action.id!r}")
        qt_action = QAction(self)
        qt_action.setCheckable(action.checked is not None)
        qt_action.setAutoRepeat(action.repeats)
        qt_action.setMenuRole(_MENU_ROLES.get(action.id, QAction.MenuRole.NoRole))
        self._window.addAction(qt_action)
        qt_action.triggered.connect(lambda: self.trigger(action.id))
        self._actions[action.id] = action
        self._qt_actions[action.id] = qt_action
        self._bind_keys(action.id)
        return qt_action

    def get_qt_action(self, action_id: str) -> QAction:
        return self._qt_actions[action_id]

    def is_available(self, action_id: str) -> bool:
        action = self._actions[action_id]
        if action.reveals_annotation and self._state.is_blind:
            return False
        return action.enabled is None or action.enabled()

    def trigger(self, action_id: str) -> bool:
        """Run the action if it is available, and return whether it ran."""
        self.about_to_run.emit()
        is_available = self.is_available(action_id)
        if is_available:
            self._actions[action_id].run()
        return is_available

    def find_action(self, keys: QKeySequence, focus_widget: QWidget) -> Action | None:
        """Return the action that `keys` triggers while `focus_widget` has the focus."""
        if focus_widget.window() is not self._window:
            return None
        is_on_tree = self._tree_area is focus_widget or self._tree_area.isAncestorOf(focus_widget)
        for action in self:
            if keys in self.get_keys(action.id):
                return action if is_on_tree or action.id not in self._tree_shortcuts else None
        return None

    def get_keys(self, action_id: str) -> list[QKeySequence]:
        default = self._actions[action_id].shortcut
        if sys.platform == "darwin":
            default = "; ".join(_MACOS_REPLACEMENTS.get(key, key) for key in default.split("; "))
        portable_text = self._overrides.get(action_id, default)
        return [keys for keys in QKeySequence.listFromString(portable_text) if not keys.isEmpty()]

    def get_key_text(self, action_id: str) -> str:
        """Return the action's first shortcut in the platform's notation, or ""."""
        keys = self.get_keys(action_id)
        return keys[0].toString(QKeySequence.SequenceFormat.NativeText) if keys else ""

    def rebind_keys(self, action_id: str, keys: QKeySequence) -> list[Action]:
        """Bind `keys` (possibly empty) to the action; return the actions that lose them."""
        displaced = [
            other for other in self if other.id != action_id and keys in self.get_keys(other.id)
        ]
        overrides: dict[str, str] = self._preferences.get("shortcuts", {})
        overrides[action_id] = keys.toString()
        for other_action in displaced:
            kept = [other for other in self.get_keys(other_action.id) if other != keys]
            overrides[other_action.id] = QKeySequence.listToString(kept)
        self._store_overrides(overrides)
        return displaced

    def restore_default_keys(self) -> None:
        self._store_overrides({})

    def _store_overrides(self, overrides: dict[str, str]) -> None:
        self._overrides = overrides
        self._preferences.set("shortcuts", overrides)
        for action_id in self._actions:
            self._bind_keys(action_id)

    def _bind_keys(self, action_id: str) -> None:
        """Bind plain keys to a `QShortcut` on the diagram, and all others to the menu entry.

        The native macOS menu bar would fire an entry's plain key wherever the focus is.
        """
        action, keys = self._actions[action_id], self.get_keys(action_id)
        if shortcut := self._tree_shortcuts.pop(action_id, None):
            shortcut.setEnabled(False)
            shortcut.deleteLater()
        text = action.text
        if any(map(is_tree_key, keys)):
            shortcut = self._tree_shortcuts[action_id] = QShortcut(self._tree_area)
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            shortcut.setAutoRepeat(action.repeats)
            shortcut.setKeys(keys)
            shortcut.activated.connect(self._qt_actions[action_id].trigger)
            key_text = self.get_key_text(action_id)
            text += f"  ({key_text})" if sys.platform == "darwin" else f"\t{key_text}"
            keys = []
        self._qt_actions[action_id].setText(text.replace("&", "&&"))
        self._qt_actions[action_id].setShortcuts(keys)

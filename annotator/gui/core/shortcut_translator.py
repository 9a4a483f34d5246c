"""Make shortcuts work by key position when the keyboard layout has no Latin letters."""

from PySide6.QtCore import QEvent, QKeyCombination, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QWindow
from PySide6.QtWidgets import QApplication, QWidget

from annotator.gui.core.actions import ActionRegistry, is_tree_key
from annotator.gui.widgets.keyboard import get_physical_key


class ShortcutTranslator(QObject):
    """Filters the key presses that matched no shortcut, on each native window of `window`.

    A filter on the application would also see them, at the price of a Python call per event.
    """

    def __init__(self, window: QWidget, actions: ActionRegistry) -> None:
        super().__init__(window)
        self._window, self._actions = window, actions
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusWindowChanged.connect(self._watch_window)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        character, widget = get_physical_key(event), QApplication.focusWidget()
        if not character or widget is None or QApplication.activePopupWidget():
            return False
        key, modifiers = Qt.Key(ord(character.upper())), event.modifiers()
        keys = QKeySequence(QKeyCombination(modifiers, key))
        # As with any shortcut, the focus widget can claim the key first.
        override = QKeyEvent(QEvent.Type.ShortcutOverride, key, modifiers, event.text())
        override.ignore()
        QApplication.sendEvent(widget, override)
        action = None if override.isAccepted() else self._actions.find_action(keys, widget)
        if action is not None:
            if action.repeats or not event.isAutoRepeat():
                self._actions.trigger(action.id)
        elif is_tree_key(keys):
            return False  # Typed text stays in its own script.
        else:
            QApplication.sendEvent(widget, QKeyEvent(QEvent.Type.KeyPress, key, modifiers))
        return True

    def _watch_window(self, native_window: QWindow | None) -> None:
        owner = native_window
        while owner is not None and owner is not self._window.windowHandle():
            owner = owner.transientParent()
        if native_window is not None and owner is not None:
            native_window.installEventFilter(self)

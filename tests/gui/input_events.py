"""Send real key events to the focus widget."""

from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication


def get_focus_widget(window):
    return QApplication.activePopupWidget() or QApplication.focusWidget() or window


def press_keys(window, *keys):
    """Press keys written as in a menu: "Ctrl+Z", "Down", "Shift+N"."""
    for key in keys:
        combination = QKeySequence(key)[0]
        QTest.keyClick(get_focus_widget(window), combination.key(), combination.keyboardModifiers())
        QApplication.processEvents()


def type_text(window, text):
    for character in text:
        QTest.keyClicks(get_focus_widget(window), character)
        QApplication.processEvents()


def wait_until_idle(qtbot, *tasks):
    """Wait until none of `tasks` is running."""
    qtbot.waitUntil(lambda: not any(task.is_running for task in tasks))


def get_status_message(window):
    return window.status_bar.message.text()

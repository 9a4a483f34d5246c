"""Key events as each platform delivers them under a non-Latin layout."""

import sys

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication

from annotator.gui.core.actions import Action, is_tree_key
from annotator.gui.widgets.keyboard import get_latin_key
from annotator.treebank.edits import cell_edits
from tests.gui.input_events import press_keys

MODIFIER = Qt.KeyboardModifier
# The PC scan code and the macOS virtual key code of the US layout's keys.
KEY_CODES = {"a": (30, 0), "b": (48, 11), "z": (44, 6), "1": (2, 18), "[": (26, 33), "m": (50, 46)}


def create_event(character, latin_key, modifiers=MODIFIER.NoModifier, text=None):
    scan_code, virtual_key = KEY_CODES[latin_key]
    scan_code += 0 if sys.platform == "win32" else 8
    if text is None:
        text = "" if modifiers & MODIFIER.ControlModifier else character
    key = ord(character.upper())
    return QKeyEvent(QEvent.Type.KeyPress, key, modifiers, scan_code, virtual_key, 0, text)


def send_key(window, *arguments):
    QApplication.sendEvent(window.windowHandle(), create_event(*arguments))


def test_shortcuts_go_by_position_under_a_russian_layout(core_window):
    send_key(core_window, "и", "b")
    assert cell_edits.is_flagged(core_window.state.sentence)
    send_key(core_window, "я", "z", MODIFIER.ControlModifier)
    assert not cell_edits.is_flagged(core_window.state.sentence)


def test_text_fields_get_the_native_letter_and_their_own_shortcuts(core_window):
    press_keys(core_window, "Ctrl+Shift+F")
    send_key(core_window, "и", "b")
    send_key(core_window, "ф", "a", MODIFIER.ControlModifier)
    assert QApplication.focusWidget().selectedText() == "и"
    assert not cell_edits.is_flagged(core_window.state.sentence)


@pytest.mark.parametrize("platform", ["linux", "win32", "darwin"])
def test_latin_key_on_each_platform(qapp, monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    alt_gr = MODIFIER.ControlModifier | MODIFIER.AltModifier
    events = (
        create_event("ש", "a"),
        create_event("х", "["),
        create_event("Ь", "m", MODIFIER.ShiftModifier),
        create_event("é", "1"),
        create_event("€", "z", alt_gr, "€"),
    )
    keys = list(map(get_latin_key, events))
    monkeypatch.undo()
    assert keys == ["a", "[", "M", "é", "€"]


def test_macos_keeps_hide_and_its_menu_bar_has_no_plain_keys(window, monkeypatch):
    commands = window.commands
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        window.add_actions(Action("test", "Test", "Edit", print, "Ctrl+H"))
        commands.restore_default_keys()
    shortcuts = [keys for each in commands for keys in commands.get_qt_action(each.id).shortcuts()]
    assert QKeySequence("Ctrl+H") not in shortcuts
    assert not any(map(is_tree_key, shortcuts))
    assert commands.get_qt_action("sentence.flag").text().endswith("(B)")


def test_no_default_shortcut_takes_an_alt_gr_character(window):
    """Windows reports AltGr as Ctrl+Alt, so Ctrl+Alt+N would swallow the Polish letter ń."""
    assert [each.id for each in window.commands if "Ctrl+Alt" in each.shortcut] == []

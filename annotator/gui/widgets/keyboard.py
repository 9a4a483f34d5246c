"""Physical key positions, for shortcuts under keyboard layouts that have no Latin letters."""

import sys
import unicodedata

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

# PC scan codes (set 1) of each US-layout row's first key. Linux input codes are the same.
_PC_ROWS = {2: "1234567890-=", 16: "qwertyuiop[]", 30: "asdfghjkl;'`", 43: "\\zxcvbnm,./"}
_PC_KEYS = {code: key for first, row in _PC_ROWS.items() for code, key in enumerate(row, first)}
_XKB_OFFSET = 8
# Indexed by macOS virtual key code; a space marks a code that is no character key.
_MAC_KEYS = dict(enumerate("asdfhgzxcv bqweryt123465=97-80]ou[ip lj'k;\\,/nm.  `"))
_MODIFIER = Qt.KeyboardModifier


def get_latin_key(event: QKeyEvent) -> str:
    """Return the event's text; for a non-Latin character, the key's character in the US layout."""
    key = get_physical_key(event)
    if not key:
        return event.text()
    return key.upper() if event.modifiers() & _MODIFIER.ShiftModifier else key


def get_physical_key(event: QKeyEvent) -> str:
    """Return the unshifted US-layout character of a key that produces a non-Latin one, else ""."""
    if not 0x7F < event.key() <= sys.maxunicode or _is_alt_gr(event):
        return ""
    if unicodedata.name(chr(event.key()), "").startswith("LATIN"):
        return ""
    if sys.platform == "darwin":
        return _MAC_KEYS.get(event.nativeVirtualKey(), "").strip()
    offset = 0 if sys.platform == "win32" else _XKB_OFFSET
    return _PC_KEYS.get(event.nativeScanCode() - offset, "")


def _is_alt_gr(event: QKeyEvent) -> bool:
    """Return whether AltGr typed the character. Windows reports AltGr as Ctrl+Alt."""
    modifiers, control_alt = event.modifiers(), _MODIFIER.ControlModifier | _MODIFIER.AltModifier
    has_text = bool(event.text()) and event.text().isprintable()
    return bool(modifiers & _MODIFIER.GroupSwitchModifier) or (
        has_text and modifiers & control_alt == control_alt
    )

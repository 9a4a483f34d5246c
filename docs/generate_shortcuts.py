"""Write docs/shortcuts.md from the window's actions: `python -m docs.generate_shortcuts`."""

import os
import tempfile
from itertools import zip_longest
from pathlib import Path

from PySide6.QtWidgets import QApplication

from annotator.gui.app import build_window
from annotator.gui.core.actions import Action
from annotator.gui.core.menus import MENUS
from annotator.runtime.paths import HOME_VARIABLE

INTRODUCTION = """# Keyboard shortcuts

F1 lists every action. Select one, press Enter and then a new key to rebind it; an action that had
that key loses it, and the sheet says which. Keys without Ctrl or Alt act on
[the tree only](window.md#the-keyboard).

On macOS, read Command for Ctrl. Command+H belongs to the system there, so that action has
Command+Option+F.

<!-- Written by `python -m docs.generate_shortcuts`. -->
"""


def format_table(menu: str, actions: list[Action]) -> str:
    cells = [f"{a.text.removesuffix('…')} | `{a.shortcut.split('; ')[0]}`" for a in actions]
    half = (len(cells) + 1) // 2
    rows = [f"| {a} | {b} |\n" for a, b in zip_longest(cells[:half], cells[half:], fillvalue="|")]
    return f"\n## {menu}\n\n| action | key | action | key |\n|---|---|---|---|\n{''.join(rows)}"


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        os.environ |= {HOME_VARIABLE: directory, "QT_QPA_PLATFORM": "offscreen"}
        application = QApplication([])
        actions = sorted(build_window().commands, key=lambda a: (a.menu, a.group, a.order))
        application.quit()
    tables = [
        format_table(menu, in_menu)
        for menu in MENUS
        if (in_menu := [a for a in actions if a.shortcut and a.menu.partition("/")[0] == menu])
    ]
    Path(__file__).with_name("shortcuts.md").write_text(INTRODUCTION + "".join(tables), "utf-8")


if __name__ == "__main__":
    main()

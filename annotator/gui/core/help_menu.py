"""The palette and the Help menu."""

from functools import cache
lazy from importlib.metadata import version

from PySide6.QtWidgets import QDialog, QMessageBox

from annotator.gui.core.actions import Action
from annotator.gui.core.command_palette import CommandPalette
from annotator.gui.core.main_window import MainWindow
from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.layout import create_row
lazy from annotator.gui.core.manual import ManualDialog
lazy from annotator.gui.core.shortcut_sheet import ShortcutSheet


def register_plugin(window: MainWindow) -> None:
    palette = CommandPalette(window)

    get_shortcut_sheet = cache(lambda: ShortcutSheet(window))
    get_manual = cache(lambda: ManualDialog(window))

    def show_dialog(dialog: QDialog) -> None:
        dialog.show()
        dialog.raise_()
        dialog.activateWindow()

    window.add_actions(
        Action("help.manual", "Manual", "Help", lambda: show_dialog(get_manual()), "Shift+F1"),
        Action("help.palette", "Command Palette…", "Help", palette.open, "Ctrl+K; Ctrl+Shift+P"),
        Action(
            "help.shortcuts",
            "Keyboard Shortcuts…",
            "Help",
            lambda: show_dialog(get_shortcut_sheet()),
            "F1",
        ),
        Action(
            "help.about", "About Annotator", "Help", lambda: _show_about_dialog(window), group=90
        ),
    )
    palette_button = create_button("", palette.open, "search")
    palette_button.setFixedWidth(240)

    def update_button_text() -> None:
        palette_button.setText(
            f"Search or command   {window.commands.get_key_text('help.palette')}"
        )

    update_button_text()
    window.preferences.changed.connect(update_button_text)
    corner = create_row(palette_button, margin=2)
    corner.setParent(window.menuBar())
    window.menuBar().setCornerWidget(corner)


def _show_about_dialog(window: MainWindow) -> None:
    QMessageBox.about(
        window,
        "About Annotator",
        f"Annotator {version('annotator')}\n\n"
        "An editor for dependency treebanks, with a parser that works beside you.",
    )

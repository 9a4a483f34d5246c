"""Register the actions Merge Edited Copy and Release."""

from annotator.gui.core.actions import Action
from annotator.gui.core.main_window import MainWindow
lazy from annotator.gui.exchange.merge import select_and_merge
lazy from annotator.gui.exchange.release import select_and_release


def register_plugin(window: MainWindow) -> None:
    def has_one_file() -> bool:
        return window.frame.is_editing() and len(window.state.document.files) == 1

    window.add_actions(
        Action(
            "file.merge",
            "Merge Edited Copy…",
            "File",
            lambda: select_and_merge(window),
            enabled=has_one_file,
            group=70,
        ),
        Action(
            "audit.release",
            "Release…",
            "Audit",
            lambda: select_and_release(window),
            enabled=window.frame.is_editing,
            group=40,
        ),
    )

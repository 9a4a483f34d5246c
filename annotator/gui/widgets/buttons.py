"""Push buttons styled by role."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from annotator.gui.widgets.text import format_tooltip


def create_button(
    text: str, run: Callable[[], object], role: str = "", tooltip_text: str = ""
) -> QPushButton:
    """Create a button that takes no focus on click, so that shortcuts keep working.

    `role` is "" for an ordinary button, "primary", "flat" or "link".
    """
    button = QPushButton(text.replace("&", "&&"))
    button.setProperty("role", role)
    button.setToolTip(format_tooltip(tooltip_text))
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.clicked.connect(lambda: run())
    return button

"""Non-modal messages with buttons, shown above the diagram."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout, QWidget

from annotator.gui.widgets.buttons import create_button
from annotator.gui.widgets.text import create_label

BannerKind = Literal["info", "warning", "error"]
BannerChoices = Sequence[tuple[str, Callable[[], object]]]


class Banner(QFrame):
    """One message with buttons. Each button dismisses the banner before its callback runs."""

    def __init__(
        self, text: str, choices: BannerChoices, kind: BannerKind, dismiss: Callable[[], None]
    ):
        super().__init__()
        self.text = text
        self.setProperty("kind", kind)
        label = create_label(text, wrap=True)
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        label.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(14, 5, 6, 5)
        layout.addWidget(label, 1)

        def run_choice(run: Callable[[], object]) -> None:
            dismiss()
            run()

        self.buttons = {
            name: create_button(name, partial(run_choice, run)) for name, run in choices
        }
        for each in self.buttons.values():
            layout.addWidget(each)
        layout.addWidget(create_button("✕", dismiss, "flat", "Dismiss"))


class BannerStack(QWidget):
    """The visible banners by key. Showing an existing key replaces its banner."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: dict[str, Banner] = {}
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)

    def show_banner(
        self, key: str, text: str, choices: BannerChoices = (), kind: BannerKind = "info"
    ) -> Banner:
        self.dismiss_banner(key)
        banner = self.shown[key] = Banner(text, choices, kind, partial(self.dismiss_banner, key))
        self._layout.addWidget(banner)
        return banner

    def dismiss_banner(self, key: str) -> None:
        if banner := self.shown.pop(key, None):
            banner.hide()
            banner.deleteLater()

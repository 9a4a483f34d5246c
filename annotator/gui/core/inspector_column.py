"""The inspector's column of titled sections."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QScrollArea, QVBoxLayout, QWidget

from annotator.gui.widgets.layout import insert_in_order
from annotator.gui.widgets.text import create_label


class Section(QWidget):
    """A titled container that is hidden whenever its `content` is."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__()
        hidden = content.isHidden() and content.testAttribute(
            Qt.WidgetAttribute.WA_WState_ExplicitShowHide
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(5)
        if title:
            layout.addWidget(create_label(title.upper(), "section"))
        layout.addWidget(content)
        content.installEventFilter(self)
        if hidden:
            self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ShowToParent, QEvent.Type.HideToParent):
            self.setVisible(event.type() == QEvent.Type.ShowToParent)
        return False


class Inspector(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.setWidgetResizable(True)
        self.setMinimumWidth(200)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        page = QWidget()
        self._layout = QVBoxLayout(page)
        self._layout.setContentsMargins(12, 10, 12, 10)
        self._layout.setSpacing(14)
        self._layout.addStretch(1)
        self.setWidget(page)

    def add_section(self, title: str, content: QWidget, order: int) -> None:
        insert_in_order(self._layout, Section(title, content), order)

"""The central widget: sentence list, diagram, panels and inspector, or the welcome page."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSplitter, QStackedWidget, QVBoxLayout, QWidget

from annotator.gui.core.inspector_column import Inspector
from annotator.gui.core.panels import PanelTabs
from annotator.gui.widgets.banner import BannerStack
from annotator.gui.widgets.layout import create_column
from annotator.gui.widgets.prompt import Prompt


class Placeholder(QFrame):
    """A container that plugins add widgets to."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setObjectName(name)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)

    def add_widget(self, widget: QWidget) -> None:
        self._layout.addWidget(widget)


class DiagramStack(QStackedWidget):
    """The diagram or a substitute page. Single-key shortcuts apply while it has the focus."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(320, 130)
        self.diagram = QWidget(focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.show_page(self.diagram)

    def set_diagram(self, diagram: QWidget) -> None:
        self.diagram = diagram
        self.show_page(diagram)

    def show_page(self, page: QWidget) -> None:
        if self.currentWidget() is not page:
            self.addWidget(page)
            self.setCurrentWidget(page)
            self.setFocusProxy(page)


class CentralWidget(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.banners = BannerStack()
        self.welcome = Placeholder("welcome")
        self.sidebar = Placeholder("sidebar")
        self.above_tree = Placeholder("aboveTree")
        self.diagram_stack = DiagramStack()
        self.below_tree = Placeholder("belowTree")
        self.prompt = Prompt()
        self.panels = PanelTabs()
        self.inspector = Inspector()

        self.tree_and_panel = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.tree_and_panel.addWidget(
            create_column(
                self.above_tree, self.diagram_stack, self.below_tree, self.prompt, self.panels
            )
        )
        self.tree_and_panel.addWidget(self.panels.stack)
        self.tree_and_panel.setSizes([425, 235])
        self.tree_and_panel.setHandleWidth(1)
        self.columns = QSplitter(childrenCollapsible=False, handleWidth=1)
        for widget in (self.sidebar, self.tree_and_panel, self.inspector):
            self.columns.addWidget(widget)
        self.columns.setStretchFactor(1, 1)
        self.columns.setSizes([240, 820, 220])

        self._pages = QStackedWidget()
        self._pages.addWidget(self.columns)
        self._pages.addWidget(self.welcome)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.banners)
        layout.addWidget(self._pages, 1)

    def is_editing(self) -> bool:
        return self._pages.currentWidget() is self.columns

    def show_welcome(self, is_visible: bool) -> None:
        self._pages.setCurrentWidget(self.welcome if is_visible else self.columns)

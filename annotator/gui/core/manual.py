"""The offline manual: the bundled Markdown pages, with a page list and full-text search."""

import re
from functools import cache
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QImageReader,
    QTextCursor,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QTextBrowser,
    QTextEdit,
    QWidget,
)

from annotator.gui.core.theme import get_colors
from annotator.gui.widgets.layout import create_column
from annotator.runtime.paths import RESOURCES

MANUAL_DIRECTORY = RESOURCES.parent / "docs"
_FIRST_PAGES = ("tutorial.md", "window.md", "editing.md")
_MAX_IMAGE_WIDTH = 700
_PAGE_NAME = Qt.ItemDataRole.UserRole


@cache
def _read_pages() -> dict[str, str]:
    """Return each page's Markdown by file name, introductory pages first."""
    paths = sorted(MANUAL_DIRECTORY.glob("*.md"))
    paths.sort(key=lambda path: (*_FIRST_PAGES, path.name).index(path.name))
    return {path.name: path.read_text(encoding="utf-8") for path in paths}


def _get_slug(heading: str) -> str:
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


class ManualDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Annotator Manual")
        self.resize(1040, 660)
        self.query = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.pages = QListWidget()
        self.pages.setSpacing(3)
        self.pages.setWordWrap(True)
        self.pages.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.browser = QTextBrowser(openLinks=False, searchPaths=[str(MANUAL_DIRECTORY)])
        for name, text in _read_pages().items():
            item = QListWidgetItem(text.partition("\n")[0].lstrip("# "), self.pages)
            item.setData(_PAGE_NAME, name)
        sidebar = create_column(self.query, self.pages, spacing=6)
        sidebar.setFixedWidth(230)
        layout = QHBoxLayout(self)
        layout.addWidget(sidebar)
        layout.addWidget(self.browser, 1)
        self.pages.currentItemChanged.connect(self._show_page)
        self.browser.anchorClicked.connect(self.open_link)
        self.query.textChanged.connect(self._filter_pages)
        self.query.returnPressed.connect(self._find_next)
        self.pages.setCurrentRow(0)

    def open_link(self, url: QUrl) -> None:
        """Show a page or heading of the manual; open a web address in the system's browser."""
        if url.scheme() in ("http", "https"):
            QDesktopServices.openUrl(url)
            return
        if (name := Path(url.path()).name) in _read_pages():
            self.query.clear()
            self.pages.setCurrentRow(list(_read_pages()).index(name))
        block = self.browser.document().begin()
        while block.isValid():
            if block.blockFormat().headingLevel() and _get_slug(block.text()) == url.fragment():
                self.browser.setTextCursor(QTextCursor(block))
                top = self.browser.document().documentLayout().blockBoundingRect(block).top()
                self.browser.verticalScrollBar().setValue(round(top))
                return
            block = block.next()

    def _show_page(self, item: QListWidgetItem | None) -> None:
        if item is not None:
            self.browser.setMarkdown(_read_pages()[item.data(_PAGE_NAME)])
            self._format_page()
            self._highlight_matches()

    def _format_page(self) -> None:
        """Add the spacing, table borders and image scaling that Qt's Markdown import lacks."""
        document = self.browser.document()
        document.setDocumentMargin(20)
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                table_format = frame.format()
                table_format.setCellPadding(4)
                table_format.setBorderCollapse(True)
                table_format.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
                table_format.setBorderBrush(QColor(get_colors().border))
                frame.setFormat(table_format)
        block = document.begin()
        while block.isValid():
            cursor, block_format = QTextCursor(block), block.blockFormat()
            if block_format.headingLevel():
                block_format.setTopMargin(18)
                block_format.setBottomMargin(6)
                cursor.setBlockFormat(block_format)
            cursor.movePosition(cursor.MoveOperation.NextCharacter, cursor.MoveMode.KeepAnchor)
            if cursor.charFormat().isImageFormat():
                image_format = cursor.charFormat().toImageFormat()
                width = QImageReader(str(MANUAL_DIRECTORY / image_format.name())).size().width()
                image_format.setWidth(min(width, _MAX_IMAGE_WIDTH))
                cursor.setCharFormat(image_format)
            block = block.next()

    def _filter_pages(self, query: str) -> None:
        matches = [query.casefold() in text.casefold() for text in _read_pages().values()]
        for row, is_match in enumerate(matches):
            self.pages.setRowHidden(row, not is_match)
        if any(matches) and not matches[self.pages.currentRow()]:
            self.pages.setCurrentRow(matches.index(True))
        self._highlight_matches()

    def _highlight_matches(self) -> None:
        document, query, selections = self.browser.document(), self.query.text(), []
        cursor = document.find(query)
        while not cursor.isNull():
            selection = QTextEdit.ExtraSelection()
            selection.cursor = cursor
            selection.format.setBackground(QColor(get_colors().warning_surface))
            selections.append(selection)
            cursor = document.find(query, cursor)
        self.browser.setExtraSelections(selections)
        self.browser.moveCursor(QTextCursor.MoveOperation.Start)
        self._find_next()

    def _find_next(self) -> None:
        if self.query.text() and not self.browser.find(self.query.text()):
            self.browser.moveCursor(QTextCursor.MoveOperation.Start)
            self.browser.find(self.query.text())

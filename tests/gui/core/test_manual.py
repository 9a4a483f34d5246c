from PySide6.QtCore import QUrl

from annotator.gui.core.manual import MANUAL_DIRECTORY, ManualDialog
from tests.gui.input_events import press_keys, type_text


def test_manual_lists_searches_and_links_its_pages(core_window, qtbot):
    press_keys(core_window, "Shift+F1")
    manual = core_window.findChild(ManualDialog)
    qtbot.waitUntil(manual.query.hasFocus)
    assert manual.pages.count() == len(list(MANUAL_DIRECTORY.glob("*.md")))
    type_text(core_window, "keep my annotation")
    assert manual.browser.textCursor().selectedText() == "Keep My Annotation"
    assert manual.pages.isRowHidden(0)
    manual.browser.anchorClicked.emit(QUrl("window.md#accepting"))
    assert manual.browser.textCursor().block().text() == "Accepting"
    assert manual.browser.verticalScrollBar().value() > 0

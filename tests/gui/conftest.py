"""A real window for every test that needs one."""

import gc
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from annotator.editor.document.document import Document
from annotator.formats.conllu.reader import read_text
from annotator.gui.app import PLUGINS, build_window
from annotator.gui.tasks.garbage_collection import GarbageCollector
from annotator.runtime.paths import RESOURCES

SAMPLE = (RESOURCES / "sample.conllu").read_text(encoding="utf-8")


@pytest.fixture
def make_window(qtbot, request):
    """Open a window on CoNLL-U text, a file or directory, or nothing (None)."""
    windows = []
    if gc.isenabled():  # As in the application, until the end of this test module.
        request.node.getparent(pytest.Module).addfinalizer(GarbageCollector(None).stop)

    def create_window(source=SAMPLE, plugins=PLUGINS):
        window = build_window(plugins)
        windows.append(window)
        if isinstance(source, Path):
            window.state.set_document(Document.open([source]))
        elif source is not None:
            sentences = read_text(source, strict=False).sentences
            window.state.set_document(Document.create_untitled(sentences, is_modified=False))
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        window.focus_tree()
        return window

    yield create_window
    for window in windows:
        if window.isVisible():
            window.hide()
            window.closed.emit()
        window.state.document.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def window(make_window):
    """The whole product, on the sample treebank."""
    return make_window()


@pytest.fixture
def core_window(make_window):
    """A window with only the core plugins, on the sample treebank."""
    return make_window(plugins=[])

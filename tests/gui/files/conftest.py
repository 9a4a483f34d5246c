import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from annotator.gui.files import file_watcher
from annotator.gui.files.plugin import register_plugin
from tests.editor.helpers import make_sentences, write_sentences
from tests.gui.files.dialog_helpers import wait_for_file_tasks


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data").mkdir()
    return write_sentences(tmp_path / "data" / "a.conllu", make_sentences("abc"))


@pytest.fixture
def start(make_window, monkeypatch):
    """Start a window as the command line does, and wait until its files are open."""
    monkeypatch.setattr(file_watcher, "POLL_INTERVAL_MS", 10)
    windows = []

    def start(*paths):
        window = make_window(None, [register_plugin])
        windows.append(window)
        if paths:
            window.open_requested.emit(list(paths))
        window.started.emit()
        wait_for_file_tasks(window)
        return window

    yield start
    for window in reversed(windows):  # In reverse, so that each restores the previous hooks.
        if window.isVisible():
            window.hide()
            window.closed.emit()


@pytest.fixture
def answer(qapp):
    """Queue handlers for the next modal dialogs; each handler receives its dialog."""
    replies = []

    def reply():
        dialog = QApplication.activeModalWidget()
        is_blocking = dialog and dialog.windowModality() == Qt.WindowModality.ApplicationModal
        if is_blocking and replies:
            try:
                replies.pop(0)(dialog)
            except BaseException:
                dialog.reject()  # Otherwise the test would hang instead of failing.
                raise

    timer = QTimer(interval=5)
    timer.timeout.connect(reply)
    timer.start()
    yield lambda *functions: replies.extend(functions)
    timer.stop()
    assert not replies, "a question was never asked"

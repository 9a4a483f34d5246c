import sys

import pytest
from PySide6.QtCore import QTimer

from annotator.editor.document.document import Document
from annotator.editor.persistence.recovery import find_unsaved_work
from annotator.formats.conllu.reader import read_file
from annotator.gui.files.crash_reporter import CrashReporter
from tests.editor.helpers import make_sentences
from tests.gui.files.dialog_helpers import (
    choose_file,
    click_banner_button,
    click_button,
    get_banner_text,
    get_lemmas,
    set_lemma,
    wait_for_file_tasks,
)
from tests.gui.input_events import press_keys


def test_saving_changes_the_edited_line_only(start, path):
    before = path.read_bytes()
    window = start(path)
    set_lemma(window, 0, "whale")
    assert window.isWindowModified()
    press_keys(window, "Ctrl+S")
    wait_for_file_tasks(window)
    assert path.read_bytes() == before.replace(b"Whales\t_", b"Whales\twhale", 1)
    assert not window.isWindowModified()


@pytest.mark.parametrize(
    ("button", "closes", "lemma"),
    [("Save", True, "whale"), ("Don't Save", True, "_"), ("Cancel", False, "_")],
)
def test_closing_with_unsaved_work_asks(start, path, answer, button, closes, lemma):
    window = start(path)
    set_lemma(window, 0, "whale")
    answer(click_button(button))
    assert window.close() == closes
    assert get_lemmas(read_file(path).sentences)[0] == lemma
    assert find_unsaved_work() == []


def test_failed_save_keeps_window_open_and_offers_save_as(start, path, answer):
    window = start(path)
    set_lemma(window, 0, "whale")
    path.chmod(0o444)
    answer(click_button("Save"))
    assert not window.close()
    assert "read-only" in get_banner_text(window)
    answer(choose_file(path.with_name("copy")))
    click_banner_button(window, "Save As…")
    assert get_lemmas(read_file(path.with_name("copy.conllu")).sentences)[0] == "whale"
    assert window.windowTitle().startswith("copy.conllu")
    assert window.close()


def test_untitled_document_stays_open_when_save_dialog_is_cancelled(start, path, answer):
    window = start()
    window.open_document(Document.create_untitled(make_sentences("x")))
    answer(click_button("Save"), click_button("Cancel"))
    window.open_requested.emit([path])
    wait_for_file_tasks(window)
    assert (window.state.document.path, len(window.state.document)) == (None, 1)


def test_a_document_replaced_without_asking_can_still_be_recovered(start, path):
    window = start(path)
    set_lemma(window, 0, "whale")
    window.state.set_document(Document.create_untitled())
    wait_for_file_tasks(window)
    assert "Unsaved work on a.conllu" in get_banner_text(window)


@pytest.mark.qt_no_exception_capture
def test_an_unexpected_exception_is_shown_and_logged(start, path, qtbot, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", lambda *_: None)
    window = start(path)
    set_lemma(window, 0, "whale")
    QTimer.singleShot(0, lambda: 1 / 0)
    qtbot.waitUntil(lambda: "ZeroDivisionError" in get_banner_text(window))
    assert "Traceback" in window.findChild(CrashReporter).log_file.read_text()
    window.trigger_action("file.save")
    wait_for_file_tasks(window)
    assert get_lemmas(read_file(path).sentences)[0] == "whale"

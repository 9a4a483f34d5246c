from types import SimpleNamespace

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from annotator.gui.core.services import TextImporter
from tests.editor.helpers import join_ids, make_sentence, make_sentences, write_sentences
from tests.gui.files.dialog_helpers import (
    choose_file,
    click_banner_button,
    get_banner_text,
    set_lemma,
    wait_for_file_tasks,
)
from tests.gui.input_events import press_keys


def test_open_by_dialog_then_close_then_open_from_the_recent_files(start, path, answer):
    window = start()
    answer(choose_file(path))
    press_keys(window, "Ctrl+O")
    wait_for_file_tasks(window)
    assert join_ids(window.state.document) == "abc"
    assert window.windowTitle().startswith("a.conllu")
    window.trigger_action("file.close")
    assert not window.state.document
    menu = window.get_menu("File/Open Recent")
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    wait_for_file_tasks(window)
    assert window.state.document.path == path


def test_a_file_that_cannot_be_opened_changes_nothing(start, path, tmp_path):
    window = start(path)
    set_lemma(window, 0, "whale")
    (tmp_path / "letter.conllu").write_text("Dear Sir,\n\nthis is no treebank.\n")
    for name in ("absent.conllu", "letter.conllu"):
        window.open_requested.emit([tmp_path / name])
        wait_for_file_tasks(window)
        assert name in get_banner_text(window)
        assert (window.state.document.path, window.isWindowModified()) == (path, True)


def test_an_encoding_is_chosen_by_its_preview(start, path, answer):
    path.write_bytes(make_sentence("кит").source.encode("cp1251"))
    window = start(path)
    previews = []

    def select_encoding(dialog):
        dialog.choice.setCurrentIndex(dialog.choice.findData("cp1251"))
        previews.append(dialog.preview.toPlainText())
        dialog.accept()

    answer(select_encoding)
    click_banner_button(window, "Choose the Encoding…")
    assert (previews, join_ids(window.state.document)) == (["# sent_id = кит"], "кит")
    assert "saved as UTF-8" in get_banner_text(window)


def test_repairs_are_noted_and_written_only_when_asked(start, path):
    clean = path.read_bytes()
    path.write_bytes(clean.replace(b"\n", b"\r\n"))
    window = start(path)
    assert "a.conllu" in get_banner_text(window)
    assert (window.isWindowModified(), b"\r" in path.read_bytes()) == (False, True)
    click_banner_button(window, "Save Now")
    assert (path.read_bytes(), get_banner_text(window)) == (clean, "")


def test_txt_format_is_detected_from_content(start, tmp_path):
    story = tmp_path / "story.txt"
    story.write_text("Whales sing.\n\n1 of them is loud.\n")
    window, raw = start(), []
    window.services.provide(TextImporter, SimpleNamespace(import_text=raw.append))
    for path in (story, write_sentences(tmp_path / "sheet.txt", make_sentences("ab"))):
        window.open_requested.emit([path])
        wait_for_file_tasks(window)
    assert (raw, join_ids(window.state.document)) == ([story], "ab")


def test_new_from_the_clipboard(start):
    window, raw = start(), []
    window.services.provide(TextImporter, SimpleNamespace(import_text=raw.append))
    for text in ("Whales sing.", make_sentence("a").source.replace("\t", "  ")):
        QApplication.clipboard().setText(text)
        press_keys(window, "Ctrl+Shift+V")
    assert (raw, list(window.state.document)) == (["Whales sing."], [make_sentence("a")])
    assert window.isWindowModified()


def test_dropped_directory_opens(start, path):
    write_sentences(path.with_name("b.conllu"), make_sentences("d"))
    window, data = start(), QMimeData()
    data.setUrls([QUrl.fromLocalFile(path.parent)])
    for kind in (QDragEnterEvent, QDropEvent):
        actions = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
        event = kind(QPointF(400, 300), actions, data, Qt.LeftButton, Qt.ShiftModifier)
        QApplication.sendEvent(window.windowHandle(), event)
        assert (event.isAccepted(), event.dropAction()) == (True, Qt.DropAction.CopyAction)
    wait_for_file_tasks(window)
    assert join_ids(window.state.document) == "abcd"


def test_the_window_reopens_at_the_same_sentence_even_if_it_has_moved(start, path):
    window = start(path)
    window.state.go_to(1)
    assert window.close()
    write_sentences(path, make_sentences("xyabc"))
    window = start()
    assert (window.state.document.path, window.state.sentence.sent_id) == (path, "b")
    window.trigger_action("file.close")
    assert window.close()
    assert not start().state.document


def test_changes_to_the_settings_file_are_loaded(start, path, qtbot):
    window, file = start(path), path.with_name("annotator.toml")
    file.write_text("langage = 'la'\n")
    qtbot.waitUntil(lambda: "did you mean 'language'" in get_banner_text(window))
    file.write_text("language = 'la'\n")
    qtbot.waitUntil(lambda: window.state.document.settings.language == "la")
    assert get_banner_text(window) == ""

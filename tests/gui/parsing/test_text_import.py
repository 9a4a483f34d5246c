from annotator.gui.core.recent_files import get_start_directory
from annotator.gui.parsing.text_import import TextImportDialog
from annotator.treebank import provenance
from tests.gui.parsing.helpers import TIMEOUT_MS, make_misparsed_sentence


def open_import_dialog(window, controller, source):
    controller.import_text(source)
    return next(dialog for dialog in window.findChildren(TextImportDialog) if dialog.isVisible())


def test_the_language_is_proposed_and_selects_the_tokenizer(window, controller, tmp_path):
    text = "Der Hund hat gestern\xa0die Katze im Garten gesehen.\r\nWarum nicht?"
    dialog = open_import_dialog(window, controller, text)
    assert dialog.language.language_code == "de"
    assert "in  ·  dem" in dialog.preview.toPlainText()
    dialog.language.set_language("wo")
    window.state.set_blind(True)  # No model is loaded.
    dialog.confirm.click()
    first, second = window.state.document
    assert first.forms[6] == "im"
    assert [first.words[n].misc for n in (3, -1)] == [r"SpacesAfter=\u00A0", r"SpacesAfter=\n"]
    assert (second.sent_id, controller.session.language) == ("2", "wo")
    window.state.document.save_as(tmp_path / "new.conllu")
    assert window.state.document.settings.language == "wo"


def test_a_long_file_is_split_in_the_background(window, controller, tmp_path, qtbot):
    path = tmp_path / "my tale.txt"
    path.write_text("'Ana ma' kaal. " * 2000, encoding="utf-8-sig")
    (tmp_path / "annotator.toml").write_text('word_characters = "\'"')
    dialog = open_import_dialog(window, controller, path)
    window.state.set_blind(True)  # No model is loaded.
    dialog.confirm.click()
    qtbot.waitUntil(lambda: len(window.state.document) == 2000, timeout=TIMEOUT_MS)
    first = window.state.document[0]
    assert (first.sent_id, first.forms) == ("my_tale-1", ("'Ana", "ma'", "kaal", "."))
    assert window.state.document.is_modified
    assert get_start_directory(window) == tmp_path


def test_text_is_added_to_the_open_treebank_and_parsed(window, controller, open_file, qtbot):
    document = open_file([make_misparsed_sentence("7")])
    dialog = open_import_dialog(window, controller, None)
    dialog.editor.setPlainText("the heron chased the otter .")
    dialog.append.setChecked(True)
    qtbot.waitUntil(dialog.confirm.isEnabled)
    dialog.confirm.click()
    qtbot.waitUntil(lambda: provenance.get_status(document[-1]) == "parsed" and len(document) == 2)
    assert (document[1].sent_id, document[1].heads) == ("8", (2, 3, 0, 5, 3, 3))


def test_a_missing_file_is_reported_in_the_dialog(window, controller, tmp_path):
    dialog = open_import_dialog(window, controller, tmp_path / "gone.txt")
    assert "gone.txt" in dialog.message.text() and not dialog.confirm.isEnabled()

import tomllib

import pytest
from PySide6.QtCore import Qt

from annotator.gui.projects.settings_dialog import SettingsDialog
from tests.editor.helpers import make_sentences, write_sentences
from tests.gui.conftest import SAMPLE
from tests.gui.files.dialog_helpers import choose_file
from tests.gui.input_events import press_keys, type_text


@pytest.fixture
def path(tmp_path):
    (tmp_path / "annotator.toml").write_text('# Our treebank\nreserved = ["a"]\n')
    return write_sentences(tmp_path / "a.conllu", make_sentences("ab"))


def open_dialog(window, qtbot):
    press_keys(window, "Ctrl+,")
    dialog = window.findChild(SettingsDialog)
    qtbot.waitUntil(dialog.isActiveWindow)
    return dialog


def select_label(dialog, column, label):
    page = dialog.tables[column]
    dialog.tabs.setCurrentWidget(page)
    (item,) = page.table.findItems(label, Qt.MatchFlag.MatchExactly)
    page.table.setCurrentCell(item.row(), 1)
    page.table.setFocus()
    return page


def test_only_changed_settings_are_written(open_window, qtbot, path):
    dialog = open_dialog(open_window(path), qtbot)
    dialog.fields.language.setText("Galician")
    dialog.save_button.click()
    text = path.with_name("annotator.toml").read_text()
    assert text == '# Our treebank\nreserved = ["a"]\nlanguage = "gl"\n'


def test_guidelines_and_subtypes_keep_the_project_in_ud(open_window, qtbot, path):
    window = open_window(path)
    dialog = open_dialog(window, qtbot)
    page = select_label(dialog, "deprel", "iobj")
    type_text(window, "Recipients only")
    page.add_button.click()
    type_text(window, "obl:appl")
    dialog.save_button.click()  # With the cell editor still open.
    stored = tomllib.loads(path.with_name("annotator.toml").read_text())
    assert stored == {"reserved": ["a"], "notes": {"iobj": "Recipients only", "obl:appl": ""}}
    assert window.vocabulary.get_help("deprel", "iobj") == "Recipients only"
    assert window.state.document.settings.tagset.is_ud


def test_removed_and_added_labels_declare_the_column(open_window, qtbot, path):
    window = open_window(path)
    dialog = open_dialog(window, qtbot)
    select_label(dialog, "upos", "SYM").remove_button.click()
    select_label(dialog, "feats", "Case")
    type_text(window, "Nom, Erg")
    dialog.tabs.setCurrentWidget(dialog.tables["xpos"])
    dialog.tables["xpos"].add_button.click()
    type_text(window, "VT")
    dialog.save_button.click()
    tagset = window.state.document.settings.tagset
    assert (len(tagset.upos), "SYM" in tagset.upos, list(tagset.xpos)) == (16, False, ["VT"])
    assert (tagset.features["Case"], len(tagset.relations)) == (("Nom", "Erg"), 37)


def test_duplicate_label_is_rejected(open_window, qtbot, path):
    window = open_window(path)
    dialog = open_dialog(window, qtbot)
    select_label(dialog, "upos", "SYM").add_button.click()
    type_text(window, "NOUN")
    dialog.save_button.click()
    assert "listed twice" in dialog.error_label.text()


def test_changing_the_scheme_shows_its_relations(open_window, qtbot, path):
    window = open_window(path)
    dialog = open_dialog(window, qtbot)
    dialog.fields.scheme.setCurrentIndex(dialog.fields.scheme.findData("mSUD"))
    assert {"comp:obj", "mod/m"} <= set(dialog.tables["deprel"].get_labels())
    dialog.save_button.click()
    assert window.state.document.settings.tagset.name == "mSUD"


def test_settings_of_an_untitled_treebank_are_saved_beside_it(open_window, qtbot, tmp_path, answer):
    window = open_window(SAMPLE)
    dialog = open_dialog(window, qtbot)
    dialog.fields.language.setText("wo")
    answer(choose_file(tmp_path / "b.conllu"))
    dialog.save_button.click()
    qtbot.waitUntil(lambda: window.state.document.settings.language == "wo")
    assert window.state.document.settings.file == tmp_path / "annotator.toml"


def test_invalid_settings_file_is_not_overwritten(open_window, qtbot, path):
    path.with_name("annotator.toml").write_text("langage = 'la'\n")
    dialog = open_dialog(open_window(path), qtbot)
    assert "did you mean" in dialog.error_label.text()
    assert not dialog.save_button.isEnabled()

"""Uncommitted text in each kind of cell editor, while the file changes on disk."""

import pytest
from PySide6.QtWidgets import QApplication

from annotator.gui.inspector.word_form import WordInspector
from annotator.treebank.edits import cell_edits, word_edits
from annotator.treebank.sentence import Sentence
from tests.gui.input_events import press_keys, type_text

NEW_SENTENCE = Sentence.from_forms(["Hello"], "new")
CHANGES = {
    "another cell": lambda first: [cell_edits.set_cell(first, 3, "xpos", "THEIRS")],
    "the same cell": lambda first: [cell_edits.set_cell(first, 3, "lemma", "theirs")],
    "a sentence before": lambda first: [NEW_SENTENCE, first],
    "a word before": lambda first: [word_edits.insert_word(first, 0, "Some")],
    "a respelled word": lambda first: [cell_edits.set_cell(first, 1, "form", "Boffins")],
}


def open_picker(window):
    press_keys(window, "M")


def open_table_cell(window):
    press_keys(window, "Ctrl+1")
    table = window.panels.get_panel("table")
    table.set_current_cell(2, table.cells.columns.index("lemma"))


def open_inspector_field(window):
    field = window.services.require(WordInspector).form.fields["lemma"]
    field.setFocus()
    field.selectAll()


EDITORS = (open_picker, open_table_cell, open_inspector_field)


def reload_with(window, change):
    document = window.state.document
    first, *others = document
    document.replace_file("Changes from disk", document.files[0], [*change(first), *others])
    QApplication.processEvents()


@pytest.mark.parametrize("open_editor", EDITORS)
def test_typing_continues_on_the_same_word_after_each_kind_of_reload(window, open_editor):
    for name, change in CHANGES.items():
        window.state.go_to(0, 3)
        window.focus_tree()
        open_editor(window)
        type_text(window, "cet")
        reload_with(window, change)
        type_text(window, "acean")
        press_keys(window, "Return")
        words = window.state.sentence.words
        assert [word.form for word in words if "cet" in word.lemma] == ["whales"], name
        assert "cetacean" in [word.lemma for word in words], name
        assert not window.banners.shown, name
        window.panels.close_panel()
        while window.state.document.undo():
            pass


@pytest.mark.parametrize("open_editor", EDITORS)
@pytest.mark.parametrize("change", [lambda _: [], lambda first: [word_edits.delete_word(first, 3)]])
def test_text_for_a_removed_word_is_shown_and_applied_nowhere(window, open_editor, change):
    window.state.select_words(3)
    open_editor(window)
    type_text(window, "cetacean")
    reload_with(window, change)
    window.state.go_to(1)
    assert not any("cetacean" in sentence.source for sentence in window.state.document)
    [banner] = window.banners.shown.values()
    banner.buttons["Copy Text"].click()
    assert QApplication.clipboard().text() == "cetacean"


def test_an_inspector_item_follows_its_key(window):
    window.state.select_words(3)
    field = window.services.require(WordInspector).features.fields[0]
    field.setFocus()
    field.selectAll()
    type_text(window, "Number=Du")
    reload_with(window, lambda first: [cell_edits.set_feature(first, 3, "Case", "Acc")])
    type_text(window, "al")
    press_keys(window, "Return")
    assert window.state.row.feats == "Case=Acc|Number=Dual"


def test_a_comment_follows_its_name(window):
    press_keys(window, "Ctrl+3")
    table = window.panels.get_panel("comments")
    table.setCurrentIndex(table.model().index(table.model().names.index("sent_id"), 1))
    type_text(window, "ab")
    reload_with(window, lambda first: [first.with_comments(["# a = b", *first.comments])])
    type_text(window, "c")
    press_keys(window, "Return")
    assert (window.state.sentence.sent_id, window.state.sentence.meta("a")) == ("abc", "b")

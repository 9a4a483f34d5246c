import sys

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from annotator.drawing.options import LayoutStyle
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence
from annotator.treebank.tagset import TagSet
from tests.drawing.trees import GLOSSED, WHALES, build_tree
from tests.gui.input_events import get_focus_widget

GALICIAN = build_tree("O/2/det/DET can/0/root/NOUN")
# Cyrillic letter: PC scan code and macOS virtual key code of its key in the Russian layout.
RUSSIAN_KEYS = {"в": (32, 2), "т": (49, 45), "ь": (50, 46)}


def type_russian(user, text):
    for letter in text:
        scan_code, virtual_key = RUSSIAN_KEYS[letter]
        scan_code += 0 if sys.platform == "win32" else 8
        arguments = ord(letter.upper()), Qt.KeyboardModifier.NoModifier, scan_code, virtual_key, 0
        event = QKeyEvent(QEvent.Type.KeyPress, *arguments, letter)
        QApplication.sendEvent(get_focus_widget(user.window), event)


def test_hints_and_labels_follow_the_physical_keys_of_a_russian_layout(open_editor):
    user = open_editor(WHALES)
    user.press_keys("End", "H")
    assert user.editor.hints["3"] == "d"
    type_russian(user, "вть")
    user.press_keys("Return")
    assert (user.get_row(5).head, user.get_row(5).deprel) == ("3", "nmod")


def test_free_text_keeps_cyrillic_letters(open_editor):
    user = open_editor(WHALES)
    user.press_keys("M")
    type_russian(user, "вть")
    user.press_keys("Return")
    assert user.get_row(1).lemma == "вть"


def test_input_methods_apply_to_free_text_but_not_to_hints_or_labels(open_editor):
    user = open_editor(WHALES)
    is_enabled = {}
    for key in "HLM":
        user.press_keys("Home", key)
        widget = get_focus_widget(user.window)
        is_enabled[key] = widget.testAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        user.press_keys("Esc")
    assert is_enabled == {"H": False, "L": False, "M": True}


def test_root_is_offered_only_for_the_root(open_editor):
    user = open_editor(build_tree("count/2/_/VERB try/0/_/VERB"), WHALES)
    user.press_keys("Right", "L")
    assert "root" not in user.choice_values
    user.press_keys("Esc", "Right", "L")
    assert user.choice_values[0] == "root"


def test_a_known_lemma_is_highlighted_and_tab_applies_it(open_editor):
    user = open_editor(Sentence.from_forms(GLOSSED.forms), GLOSSED)
    user.press_keys("M", "Tab", "Return", "Home", "T", "Tab", "Tab")
    assert [row[2:4] for row in user.state.sentence.words] == [("tama", "NOUN"), ("li", "VERB")]


def test_shift_tab_applies_nothing(open_editor):
    user = open_editor(Sentence.from_forms(GLOSSED.forms), GLOSSED)
    user.press_keys("End", "T", "Shift+Backtab", "Esc")
    assert (user.state.word, user.state.document.is_modified) == (1, False)


def test_tab_asks_for_the_head_before_the_label(open_editor):
    user = open_editor(Sentence.from_forms(WHALES.forms, "s1"))
    user.press_keys("Right", "L")
    for word in WHALES.words:
        assert user.picker is None
        user.type_text(user.editor.hints[word.head] + word.deprel)
        user.press_keys("Tab")
    assert [row[6:8] for row in user.state.sentence.words] == [row[6:8] for row in WHALES.words]


@pytest.mark.parametrize("style", LayoutStyle)
def test_the_label_picker_covers_no_part_of_its_arc(open_editor, style):
    user = open_editor(WHALES)
    user.set_layout(style)
    for node in user.editor.diagram.nodes:
        user.state.select_words(int(node))
        user.press_keys("L")
        arc = user.editor.map_to_window(user.editor.diagram.get_arc(node).bounds)
        assert not user.picker.geometry().intersects(arc)
        assert user.window.rect().contains(user.picker.geometry())
        user.press_keys("Esc")


def test_all_tags_are_visible_at_once_and_clickable(open_editor):
    user = open_editor(WHALES)
    user.window.resize(1100, 560)
    user.press_keys("T")
    visible_area = user.picker.grid.visibleRegion().boundingRect()
    assert sorted(user.choice_values) == sorted(TagSet.load_ud().upos)
    assert all(map(visible_area.contains, user.picker.grid.rects))
    user.click_choice("SYM")
    assert (user.get_row(1).upos, user.picker) == ("SYM", None)


def test_the_features_form_has_only_the_values_of_the_language_and_upos(open_project):
    user = open_project('language = "gl"', GALICIAN)
    user.press_keys("F")
    assert [v for v in user.choice_values if v.startswith("Definite")] == [
        "Definite=Def",
        "Definite=Ind",
    ]
    assert not any(value.startswith(("Tense", "Mood")) for value in user.choice_values)
    for value in ("Gender=Fem", "Gender=Masc", "Number=Sing", "Number=Sing"):
        user.click_choice(value)
    user.submit_text("def")
    assert user.get_row(1).feats == "Definite=Def|Gender=Masc"


def test_the_features_form_is_operated_by_arrows_and_space(open_project):
    user = open_project('[tagset.features]\nA = ["X", "Y"]\nB = ["Z"]', GALICIAN)
    user.press_keys("F", "Down", "Right", "Space", "Down", "Space", "Tab")
    assert (user.get_row(1).feats, user.state.word) == ("A=Y|B=Z", 2)


def test_a_value_that_is_not_permitted_is_marked_and_removable(open_project):
    user = open_project(
        'language = "gl"', cell_edits.set_cell(GALICIAN, 1, "feats", "Gender=Com,Masc")
    )
    user.press_keys("F")
    assert [choice.value for choice in user.picker.choices if choice.is_warning] == ["Gender=Com"]
    user.click_choice("Gender=Com")
    assert user.get_row(1).feats == "Gender=Masc"


@pytest.mark.parametrize(
    ("key", "column", "label"),
    [("L", "deprel", "subj"), ("L", "deprel", "obl:appl"), ("T", "upos", "IDEO")],
)
def test_a_new_label_is_added_to_the_tag_set_from_its_picker(open_project, key, column, label):
    user = open_project("", WHALES)
    user.press_keys("Right", key)
    user.type_text(label)
    user.press_keys("Up", "Return")
    labels = user.state.document.settings.tagset.get_labels(column)
    assert {label, *TagSet.load_ud().get_labels(column)} == labels.keys()
    assert getattr(user.get_row(1), column) == label


def test_adding_a_label_to_an_unsaved_treebank_explains_and_keeps_the_picker(open_editor, qtbot):
    user = open_editor(WHALES)
    user.press_keys("T")
    user.type_text("IDEO")
    with qtbot.waitSignal(user.state.message_requested) as message:
        user.press_keys("Up", "Return")
    assert "Save the treebank first" in message.args[0]
    assert (user.picker.field.text(), user.state.sentence) == ("IDEO", WHALES)

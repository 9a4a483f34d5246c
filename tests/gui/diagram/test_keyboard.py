from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.gui.diagram.choices import QUICK_KEYS, filter_matches
from annotator.gui.diagram.hints import ROOT_KEY, generate_hint_codes
from annotator.treebank import provenance
from annotator.treebank.sentence import Sentence
from annotator.treebank.tagset import TagSet
from tests.drawing.trees import CONTRACTED, GAPPED, HEBREW, WHALES, build_tree, mark_as_predicted


def test_a_sentence_is_annotated_from_raw_words_by_keyboard_alone(open_editor):
    user = open_editor(Sentence.from_forms(WHALES.forms, "s1"))
    for word in WHALES.words:
        user.press_keys("Right", "H")
        user.type_text(user.editor.hints[word.head])
        if word.head != "0":
            user.submit_text(word.deprel[:3])
        user.press_keys("T")
        user.submit_text(word.upos[:3].lower())
    assert user.state.sentence.source == WHALES.source


def test_every_relation_takes_three_keys(open_editor):
    subtypes = ["cc:preconj", "compound:prt", "csubj:outer", "csubj:pass", "compound:lvc"]
    user = open_editor(
        WHALES, build_tree("a/0/root " + " ".join(f"whales/1/{s}/NOUN" for s in subtypes))
    )
    user.state.select_words(3)
    for relation in TagSet.load_ud().relations:
        user.press_keys("L")
        user.type_text(relation[0])
        user.type_text(QUICK_KEYS[user.choice_values.index(relation)])
        assert (user.get_row(3).deprel, user.picker) == (relation, None)


@pytest.mark.parametrize("height", [560, 720])
@pytest.mark.parametrize("key", ["L", "T", "F"])
def test_a_picker_never_covers_its_word(open_editor, key, height):
    user = open_editor(WHALES)
    user.window.resize(1280, height)
    user.press_keys("End", key)
    assert not user.picker.geometry().contains(user.viewport.mapTo(user.window, user.get_point(5)))
    assert user.window.rect().contains(user.picker.geometry())


def test_an_unknown_label_warns_and_is_taken(open_editor):
    user = open_editor(WHALES)
    user.press_keys("Right", "L")
    user.type_text("arg1")
    assert [(choice.value, choice.is_warning) for choice in user.picker.choices[:1]] == [
        ("arg1", True)
    ]
    user.press_keys("Return")
    assert user.get_row(1).deprel == "arg1"


def test_an_invalid_value_keeps_the_picker_open_and_shows_the_error(open_editor, qtbot):
    user = open_editor(WHALES)
    user.press_keys("Right", "Shift+E")
    with qtbot.waitSignal(user.state.message_requested) as notification:
        user.submit_text("9:obj")
    assert "no word 9" in notification.args[0]
    assert (user.picker.field.text(), user.state.sentence) == ("9:obj", WHALES)


def test_completion_comes_from_the_treebank(open_editor, qtbot):
    user = open_editor(WHALES, build_tree("a/0/root b/1/obl:lmod"))
    qtbot.waitUntil(lambda: "obl:lmod" in user.window.vocabulary.get_values("deprel"))
    user.press_keys("End", "L")
    user.submit_text("lm")
    assert user.get_row(5).deprel == "obl:lmod"


def test_features_are_switched_on_and_off(open_editor):
    user = open_editor(WHALES)
    user.press_keys("Right", "F")
    for typed in ("card", "sing", "plur", "Foo=Bar", "Foo=Bar", ""):
        user.submit_text(typed)
    assert (user.get_row(1).feats, user.picker) == ("Number=Plur|NumType=Card", None)


def test_tab_fills_a_row_word_by_word_across_a_multiword_token(open_editor):
    user = open_editor(CONTRACTED)
    user.press_keys("G", "Tab")
    user.type_text("do")
    user.press_keys("Tab")
    user.submit_text("NEG")
    assert [w.misc for w in user.state.sentence.words] == ["Gloss=1SG", "Gloss=do", "Gloss=NEG"]


@pytest.mark.parametrize(
    ("key", "typed", "column", "value"),
    [
        ("M", "Sci", "lemma", "Sci"),
        ("X", "NNS", "xpos", "NNS"),
        ("F2", "<b>", "form", "<b>"),
        ("Shift+G", "sai", "misc", "Translit=sai"),
        ("I", "A=b", "misc", "A=b"),
        ("Shift+E", "2:nsubj", "deps", "2:nsubj"),
    ],
)
def test_every_column_can_be_typed(open_editor, key, typed, column, value):
    user = open_editor(WHALES)
    user.press_keys(key)
    user.submit_text(typed)
    assert getattr(user.get_row(1), column) == value


def test_editing_misc_keeps_the_pins(open_editor):
    user = open_editor(provenance.pin(mark_as_predicted(WHALES), 1))
    user.press_keys("I")
    user.submit_text("A=b")
    assert user.get_row(1).misc == "A=b|Checked=Head,Deprel"


def test_tabbing_through_the_parsers_cells_pins_nothing(open_editor):
    cells = [{"upos": word.upos, "lemma": word.form} for word in WHALES.words]
    parsed = provenance.apply_parse(mark_as_predicted(WHALES), cells, "test")
    user = open_editor(parsed)
    user.press_keys("T", "Tab", "Tab", "Esc", "M", "Tab", "Return")
    assert (user.state.sentence, user.state.word) == (parsed, 4)


def test_half_typed_text_is_kept_in_the_sentence_that_it_was_meant_for(open_editor):
    user = open_editor(WHALES, WHALES)
    user.press_keys("M")
    user.type_text("half")
    user.state.go_to(1)
    assert (user.picker, user.state.document[1]) == (None, WHALES)
    assert user.state.document[0].words[0].lemma == "half"


def test_arrows_follow_the_screen_and_the_tree(open_editor):
    user = open_editor(HEBREW)
    user.press_keys("Left", "Left")
    assert user.state.word == 2
    user.press_keys("End", "Alt+Up")
    assert user.state.word == 4
    user.press_keys("Shift+Right", "Shift+Right")
    assert user.state.selection == (4, 2)


def test_an_empty_node_is_reached_and_edited_by_keys(open_editor):
    user = open_editor(GAPPED)
    user.press_keys("End", "Left", "M")
    user.submit_text("enjoy")
    user.press_keys("E")
    user.type_text(ROOT_KEY)
    user.press_keys("Return")
    assert (user.get_row("5.1").lemma, user.get_row("5.1").deps) == ("enjoy", "0:root|2:conj")


def test_hiding_enhanced_edges_deletes_none(open_editor):
    user = open_editor(GAPPED)
    user.press_keys("Ctrl+E", "Right", "T")
    user.submit_text("noun")
    assert "5.1" not in user.editor.diagram.nodes
    assert user.state.sentence.source == GAPPED.source.replace("Sue\tPROPN", "Sue\tNOUN")


def test_an_edge_made_stale_is_named_even_while_hidden(open_editor, qtbot):
    user = open_editor(
        build_tree("We/2/nsubj/_/2:nsubj|3:nsubj sing/0/root/_/0:root hum/2/conj/_/2:conj")
    )
    user.press_keys("Ctrl+E", "End", "L")
    with qtbot.waitSignal(user.state.message_requested) as notification:
        user.submit_text("para")
    assert "3:nsubj on word 1" in notification.args[0]


def test_root_and_remove_arc(open_editor):
    user = open_editor(WHALES)
    user.press_keys("End", "R", "Home", "Delete")
    assert user.heads == (None, 5, 2, 5, 0)


def test_hints_consume_other_shortcuts_and_accept_arrow_keys(open_editor):
    user = open_editor(WHALES, WHALES)
    user.press_keys("End", "H", "T", "Down", "Left", "Left", "Return", "Esc")
    assert (user.state.index, user.heads[4]) == (0, 3)


def test_a_far_word_of_a_long_sentence_has_a_two_letter_hint(open_editor):
    user = open_editor(build_tree("go/0/root " + "on/1/advmod " * 80))
    user.state.select_words(2)
    user.press_keys("H")
    assert (len(user.editor.hints["3"]), len(user.editor.hints["80"])) == (1, 2)
    user.type_text(user.editor.hints["80"])
    assert user.heads[1] == 80


@given(st.integers(1, 700))
def test_hint_codes_are_prefix_free(count):
    codes = sorted([*generate_hint_codes(count), ROOT_KEY])
    assert len(codes) == count + 1
    assert not any(b.startswith(a) for a, b in pairwise(codes))


def test_type_ahead_prefers_exact_then_prefix_then_parts():
    labels = ["nsubj:pass", "aux:pass", "nsubj", "parataxis"]
    assert filter_matches(labels, "nsubj") == ["nsubj", "nsubj:pass"]
    assert filter_matches(labels, "pa") == ["parataxis", "nsubj:pass", "aux:pass"]
    assert filter_matches(labels, "np") == ["nsubj:pass"]

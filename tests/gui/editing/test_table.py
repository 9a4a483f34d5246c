import pytest
from PySide6.QtWidgets import QApplication

from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from tests.gui.input_events import get_status_message, press_keys, type_text


@pytest.fixture
def table(window):
    press_keys(window, "Ctrl+1")
    return window.panels.get_panel("table")


def select_cell(table, row, column):
    table.set_current_cell(row, table.cells.columns.index(column))


def get_column(window, column):
    return [getattr(word, column) for word in window.state.sentence.words]


def test_typing_completes_fills_the_selection_and_pins(window, table):
    select_cell(table, 2, "upos")
    press_keys(window, "Shift+Down")
    type_text(window, "prop")
    press_keys(window, "Return")
    assert get_column(window, "upos") == ["NOUN", "VERB", "PROPN", "PROPN", "NOUN", "PUNCT"]
    assert provenance.get_pins(window.state.sentence)[2] == {"upos"}
    press_keys(window, "Ctrl+Z")
    assert not window.state.document.is_modified


def test_features_complete_one_at_a_time_and_are_sorted(window, table):
    select_cell(table, 0, "feats")
    type_text(window, "NumType=Card|plur")
    press_keys(window, "Return")
    assert get_column(window, "feats")[0] == "Number=Plur|NumType=Card"


def test_an_unknown_label_is_kept_with_a_warning(window, table):
    select_cell(table, 0, "deprel")
    type_text(window, "nsu")
    press_keys(window, "Esc", "Return")
    assert get_column(window, "deprel")[0] == "nsu"
    assert table.currentIndex().siblingAtRow(0).data() == "nsu ⚠"


def test_opening_a_cell_without_typing_pins_nothing(window, table):
    select_cell(table, 0, "upos")
    press_keys(window, "Return", "Return")
    assert not window.state.document.is_modified


def test_a_half_typed_cell_stays_with_its_sentence(window, table):
    select_cell(table, 0, "misc")
    type_text(window, "Gloss=x")
    window.state.go_to(1)
    assert window.state.document[0].words[0].misc == "Gloss=x"
    assert window.state.sentence.words[0].misc == "_"


def test_a_block_is_copied_and_pasted(window, table):
    select_cell(table, 0, "upos")
    press_keys(window, "Shift+Down", "Shift+Right", "Ctrl+C")
    assert QApplication.clipboard().text() == "NOUN\tNNS\nVERB\tVBP"
    select_cell(table, 3, "upos")
    press_keys(window, "Ctrl+V")
    assert get_column(window, "xpos") == ["NNS", "VBP", "NNS", "NNS", "VBP", "."]


@pytest.mark.parametrize(("text", "cause"), [("1\r\n2\r\n3\r\n", "do not fit"), ("2\n99", "HEAD")])
def test_a_bad_paste_changes_nothing(window, table, text, cause):
    select_cell(table, 4, "head")
    QApplication.clipboard().setText(text)
    press_keys(window, "Ctrl+V")
    assert cause in get_status_message(window)
    assert not window.state.document.is_modified


def test_edits_after_a_multiword_token_hit_the_right_word(window, table):
    window.state.go_to(4, 4)
    select_cell(table, table.currentIndex().row(), "lemma")
    press_keys(window, "Del")
    assert get_column(window, "lemma")[2:5] == ["not", "_", "who"]


def test_a_plus_column_can_be_edited(make_window):
    window = make_window("# global.columns = ID FORM NE\n1\tOslo\t_\n\n", plugins=[])
    press_keys(window, "Ctrl+1")
    select_cell(window.panels.get_panel("table"), 0, "NE")
    type_text(window, "LOC")
    press_keys(window, "Return")
    assert window.state.sentence.source.endswith("1\tOslo\tLOC\n\n")


def test_comments_are_added_changed_and_removed(window):
    window.state.go_to(9)
    press_keys(window, "Ctrl+3")
    comments = window.panels.get_panel("comments")
    comments.setCurrentIndex(comments.model().index(2, 0))
    type_text(window, "speaker")
    press_keys(window, "Tab")
    type_text(window, "A")
    press_keys(window, "Return")
    assert window.state.sentence.comments[2] == "# speaker = A"
    comments.setCurrentIndex(comments.model().index(0, 1))
    type_text(window, "two words")
    press_keys(window, "Return")
    assert window.state.sentence.sent_id == "sample-10"
    press_keys(window, "Del")
    assert window.state.sentence.sent_id is None


def test_completion_learns_from_people_but_not_from_the_parser(window):
    assert "obl:unmarked" in window.vocabulary.get_values("deprel")
    assert "obl:agent" not in window.vocabulary.get_values("deprel")
    window.state.edit_sentence("Label", lambda s: cell_edits.attach(s, 5, 2, "obl:source"))
    assert window.vocabulary.get_values("deprel", window.state.sentence.words[4])[0] == "obl:source"
    press_keys(window, "Ctrl+Z")
    assert "obl:source" not in window.vocabulary.get_values("deprel")


def test_enter_moves_down_past_multiword_tokens(window, table):
    window.state.go_to(4)
    select_cell(table, 0, "lemma")
    for lemma in "abcde":
        type_text(window, lemma * 3)
        press_keys(window, "Return")
    assert get_column(window, "lemma")[:5] == ["aaa", "bbb", "ccc", "ddd", "eee"]


def test_a_shown_misc_key_is_a_column(window, table):
    window.trigger_action("diagram.row_mgloss")
    select_cell(table, 0, "MGloss")
    QApplication.clipboard().setText("science-AGT-PL\ncount")
    press_keys(window, "Ctrl+V")
    assert get_column(window, "misc")[:2] == ["MGloss=science-AGT-PL", "MGloss=count"]


def test_pins_are_not_shown_in_misc_and_survive_its_edits(window, table):
    window.state.edit_sentence("Pin", lambda sentence: provenance.pin(sentence, 1))
    select_cell(table, 0, "misc")
    assert table.currentIndex().data() == "_"
    type_text(window, "A=b")
    press_keys(window, "Return", "Up", "Del")
    assert get_column(window, "misc")[0] == "Checked=Head,Deprel"

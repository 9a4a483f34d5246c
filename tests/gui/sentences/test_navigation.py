import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from annotator.gui.core.sentence_filter import ALL, Badge
from annotator.gui.diagram import plugin as diagram
from annotator.gui.sentences.list_view import SentenceList
from annotator.gui.sentences.navigation import Navigator
from annotator.gui.sentences.progress import ProgressCounter
from annotator.gui.sentences.sentence_header import RunningText, SentenceHeader, TranslationView
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from annotator.treebank.word_notes import NoteTarget, set_note
from tests.gui.conftest import SAMPLE
from tests.gui.input_events import get_status_message, press_keys, type_text, wait_until_idle


def test_accept_records_annotator_and_advances(core_window):
    core_window.trigger_action("edit.name")
    press_keys(core_window, "Ctrl+A")
    type_text(core_window, "annotator-a")
    press_keys(core_window, "Return", "Return")
    accepted = core_window.state.document[0]
    assert (provenance.get_status(accepted), accepted.meta("annotator")) == ("done", "annotator-a")
    assert core_window.state.index == 1
    assert core_window.findChild(ProgressCounter).format_summary() == "5 of 12 done"
    press_keys(core_window, "Ctrl+Z")
    assert core_window.findChild(ProgressCounter).format_summary() == "4 of 12 done"


def test_an_unfinished_tree_is_not_accepted(core_window):
    core_window.state.edit_sentence("Detach", lambda s: cell_edits.detach(s, 3))
    press_keys(core_window, "Return")
    assert (core_window.state.index, core_window.state.word) == (0, 3)
    assert get_status_message(core_window) == "Not a tree yet: no head on word 3."


def test_the_accept_button_never_accepts_a_tree_that_a_preview_hides(make_window, qtbot):
    window = make_window(plugins=[])
    editor = diagram.get_diagram_editor(window)
    editor.show_preview(cell_edits.attach(window.state.sentence, 5, 2), "Another reading")
    with qtbot.waitSignal(editor.preview_accepted):
        window.findChild(SentenceHeader).buttons["sentence.accept"].click()
    assert not window.state.document.is_modified


def test_accept_selects_word_without_label(core_window):
    core_window.state.edit_sentence("Clear", lambda s: cell_edits.set_cell(s, 5, "deprel", "_"))
    press_keys(core_window, "Return")
    assert (core_window.state.index, core_window.state.word) == (0, 5)


def test_accepting_an_accepted_sentence_changes_nothing(core_window):
    core_window.state.go_to(2)
    press_keys(core_window, "Return")
    assert core_window.state.index == 3
    assert not core_window.state.document.is_modified


def test_next_non_projective_arc_names_the_words_that_cause_it(core_window, qtbot):
    core_window.state.go_to(6)
    press_keys(core_window, "N")
    wait_until_idle(qtbot, core_window.findChild(Navigator).search)
    assert (core_window.state.index, core_window.state.word) == (2, 8)
    assert "“arrived yesterday”" in get_status_message(core_window)


def test_a_new_non_projective_arc_is_flagged_in_the_list_at_once(core_window):
    model = core_window.findChild(SentenceList).model()
    assert model.get_entry(0)[2] == []
    core_window.state.edit_sentence("Attach", lambda s: cell_edits.attach(s, 5, 1))
    assert [badge.tooltip for badge in model.get_entry(0)[2]] == ["1 non-projective arc"]


def test_the_list_is_repainted_when_a_badge_changes(core_window, qtbot):
    view, marked = core_window.findChild(SentenceList), set()
    core_window.sentence_filter.add_badge(
        lambda index, _: Badge("!", "") if index in marked else None
    )

    def grab_list_image():
        return core_window.screen().grabWindow(core_window.winId()).toImage().copy(view.geometry())

    QApplication.processEvents()
    before = grab_list_image()
    marked.add(4)
    core_window.sentence_filter.badges_changed.emit()
    qtbot.waitUntil(lambda: grab_list_image() != before)


@pytest.mark.parametrize(
    ("location", "index", "word"),
    [("sample-11", 10, None), ("7", 6, None), ("ple-12", 11, None), (":20", 1, 1), ("x", 0, None)],
)
def test_go_to_an_id_a_number_or_a_line(core_window, qtbot, location, index, word):
    assert SAMPLE.split("\n")[19].startswith("1\tThe\t")
    press_keys(core_window, "Ctrl+G")
    type_text(core_window, location)
    press_keys(core_window, "Return")
    wait_until_idle(qtbot, core_window.findChild(Navigator).search)
    assert (core_window.state.index, core_window.state.word) == (index, word)


@pytest.mark.parametrize(
    ("name", "listed"),
    [("Parsed", [0, 1, 3, 5]), ("Non-projective", [2]), ("Not annotated", [8, 9, 10, 11])],
)
def test_filters_list_the_matching_sentences(core_window, qtbot, name, listed):
    core_window.sentence_filter.set_criteria(name)
    wait_until_idle(qtbot, core_window.sentence_filter.runner)
    assert core_window.sentence_filter.order == listed


def test_navigation_follows_list_order_which_is_stable_under_edits(core_window, qtbot):
    core_window.sentence_filter.set_criteria("Parsed", "Longest first")
    wait_until_idle(qtbot, core_window.sentence_filter.runner)
    assert core_window.sentence_filter.order == [1, 5, 0, 3]
    press_keys(core_window, "Ctrl+PgUp", "Return")
    assert core_window.state.index == 5
    assert core_window.sentence_filter.order == [1, 5, 0, 3]


def test_a_filtered_list_follows_a_deletion(core_window, qtbot):
    core_window.sentence_filter.set_criteria(query="HERON")
    wait_until_idle(qtbot, core_window.sentence_filter.runner)
    press_keys(core_window, "Ctrl+Shift+Del")
    wait_until_idle(qtbot, core_window.sentence_filter.runner)
    assert core_window.sentence_filter.order == [8]


def test_click_opens_sentence_and_keeps_focus_on_tree(core_window, qtbot):
    view = core_window.findChild(SentenceList)
    location = view.visualRect(view.model().index(4, 0)).center()
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=location)
    press_keys(core_window, "Down")
    assert core_window.state.index == 5


def test_flags_and_notes_can_be_found_again(core_window, qtbot):
    core_window.state.go_to(7)
    press_keys(core_window, "B", "Shift+B")
    type_text(core_window, "ask about low")
    press_keys(core_window, "Return", "Ctrl+PgUp", "Shift+O")
    wait_until_idle(qtbot, core_window.findChild(Navigator).search)
    assert core_window.state.index == 7
    assert core_window.findChild(TranslationView).note.text() == "ask about low"


def test_word_notes_are_found_by_the_filters(core_window, qtbot):
    core_window.state.go_to(3)
    core_window.state.edit_comments("Note", lambda s: set_note(s, 1, NoteTarget.ARC, "odd label"))
    for criteria in (("With a note", None, ""), (ALL, None, "odd lab")):
        core_window.sentence_filter.set_criteria(*criteria)
        wait_until_idle(qtbot, core_window.sentence_filter.runner)
        assert 3 in core_window.sentence_filter.order
        assert 4 not in core_window.sentence_filter.order


def test_neighbours_and_translation_are_in_view(core_window):
    core_window.state.go_to(4)
    view = core_window.findChild(RunningText)
    texts = [
        text[:7] for text in (view.previous_line.text(), view.text.text, view.next_line.text())
    ]
    assert texts == ["The old", "We don'", "The bri"]
    assert "Obstgarten" in core_window.findChild(TranslationView).translation.text()


def test_a_large_treebank_is_counted_in_slices_with_edits_in_between(make_window, qtbot):
    window = make_window(SAMPLE * 50, plugins=[])
    progress = window.findChild(ProgressCounter)
    window.trigger_action("sentence.accept")
    qtbot.waitUntil(lambda: progress.counter.is_complete)
    assert progress.format_summary() == "201 of 600 done"

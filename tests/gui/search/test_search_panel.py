import csv
import threading

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from annotator.formats.conllu.writer import serialize
from annotator.gui.diagram import plugin as diagram
from annotator.gui.search import plugin as search
from annotator.gui.search.word_usage import WordUsageView
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence
from tests.gui.input_events import press_keys, type_text, wait_until_idle
from tests.search.examples import HEARING, WHALES

TEXT = serialize([WHALES, HEARING])
RETAG = "pattern { X [upos=NOUN] } commands { X.upos = PROPN }"


@pytest.fixture
def open_on(make_window):
    return lambda source=TEXT: make_window(source, [search.register_plugin])


def run_search(qtbot, window, text, cluster=""):
    panel = search.show_search_panel(window)
    panel.search_for(text, cluster)
    wait_until_idle(qtbot, panel.runner)
    return panel


def click_row(view, row, column=1, offset=None):
    area = view.visualRect(view.model().index(row, column))
    point = area.center() if offset is None else QPoint(area.left() + offset, area.center().y())
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=point)


def get_tags(window, index):
    return [word.upos for word in window.state.document[index].words]


def test_typing_a_search_and_stepping_through_its_matches(qtbot, open_on):
    window = open_on()
    press_keys(window, "Ctrl+F")
    type_text(window, "Whales")
    press_keys(window, "Return")
    wait_until_idle(qtbot, search.show_search_panel(window).runner)
    visited = []
    for _ in range(3):
        press_keys(window, "F3")
        visited.append((window.state.index, window.state.word))
    assert visited == [(0, 3), (1, 6), (0, 3)]


def test_a_cluster_narrows_the_list(qtbot, open_on):
    window = open_on()
    panel = run_search(qtbot, window, "pattern { X [upos=NOUN] }", "X.Number")
    assert [panel.groups.item(n).text() for n in range(3)] == ["All  5", "3  Plur", "2  Sing"]
    click_row(panel.groups, 2, 0)
    click_row(panel.hits, 1)
    assert (window.state.index, window.state.word) == (1, 2)


def test_matches_follow_their_sentences_when_others_are_inserted(qtbot, open_on):
    window = open_on()
    panel = run_search(qtbot, window, "hearing")
    window.state.splice_sentences("Insert", 0, 0, lambda: [Sentence.from_forms(["new"])])
    click_row(panel.hits, 0)
    assert window.state.sentence == HEARING


def test_a_mistake_is_underlined(qtbot, open_on):
    panel = run_search(qtbot, open_on(), "pattern { X []; Z.lemma = be }")
    [mark] = panel.query.extraSelections()
    assert mark.cursor.selectedText() == "Z"
    assert "no node or edge is called Z" in panel.message.text()


def test_an_endless_search_leaves_the_window_alive_and_can_be_cancelled(qtbot, open_on):
    window = open_on(Sentence.from_forms("a" * 40).source)
    threads = threading.active_count()
    panel = search.show_search_panel(window)
    panel.search_for("global { is_projective } with { A[]; B[]; C[]; D[]; E[]; F[]; G[]; H[] }")
    qtbot.waitUntil(lambda: panel.run_button.text() == "Cancel")
    panel.run_button.click()
    assert panel.message.text() == "Cancelled"
    qtbot.waitUntil(lambda: threading.active_count() <= threads)
    assert len(run_search(qtbot, window, "X [form=a]").results) == 40


def test_a_rewrite_is_previewed_unticked_and_applied_as_one_undo_step(qtbot, open_on):
    window = open_on()
    panel = run_search(qtbot, window, RETAG)
    assert serialize(window.state.document) == TEXT
    assert panel.hits.hit_model.get_row(1).detail == "whales: NOUN → PROPN"
    click_row(panel.hits, 1, 0, offset=12)
    assert diagram.get_diagram_editor(window).is_previewing
    panel.apply_button.click()
    assert not diagram.get_diagram_editor(window).is_previewing
    assert get_tags(window, 0) == ["PROPN", "VERB", "NOUN", "ADP", "PROPN", "PUNCT"]
    assert get_tags(window, 1).count("PROPN") == 2
    window.state.document.undo()
    assert serialize(window.state.document) == TEXT


def test_a_rewrite_never_overwrites_an_edit_made_after_its_preview(qtbot, open_on):
    window = open_on()
    panel = run_search(qtbot, window, RETAG)
    window.state.edit_sentence("Lemma", lambda s: cell_edits.set_cell(s, 1, "lemma", "scientist"))
    panel.apply_button.click()
    assert (window.state.document[0].words[0].lemma, get_tags(window, 0)[0]) == (
        "scientist",
        "NOUN",
    )
    assert "PROPN" in get_tags(window, 1)


def test_a_refusal_is_shown_with_its_reason(qtbot, open_on):
    panel = run_search(qtbot, open_on(), "pattern { e: V -[obj]-> O } commands { del_edge e }")
    assert panel.hits.hit_model.get_row(0).detail == "Refused: word 3 (“whales”) would have no head"
    assert not panel.apply_button.isEnabled()


def test_blind_mode_hides_the_parsers_cells_from_search(qtbot, open_on):
    window = open_on(serialize([provenance.treat_as_parser_output(WHALES, "other"), HEARING]))
    window.state.set_blind(True)
    assert run_search(qtbot, window, "X [upos=VERB]").results.indices == [1]


def test_a_request_is_saved_as_a_project_rule(qtbot, open_on, tmp_path):
    (tmp_path / "a.conllu").write_bytes(TEXT.encode())
    window = open_on(tmp_path / "a.conllu")
    run_search(qtbot, window, RETAG).rules_menu.save_rule("no nouns")
    [rule] = window.state.document.settings.rules
    assert rule[:3] == ("no-nouns", "pattern { X [upos=NOUN] }", "commands { X.upos = PROPN }")


def test_seen_elsewhere_counts_peoples_annotation_and_leads_to_the_cases(qtbot, open_on):
    guessed = provenance.treat_as_parser_output(HEARING, "other")
    window = open_on(serialize([WHALES, HEARING, guessed, WHALES, WHALES]))
    section = window.services.require(WordUsageView)
    window.state.select_words(3)
    qtbot.waitUntil(section.isVisible)
    items = [section.topLevelItem(n) for n in range(section.topLevelItemCount())]
    assert [f"{item.text(0)} {item.text(1)}".strip() for item in items] == [
        *("“whales”", "NOUN obj 2", "NOUN nmod 1"),
        *("with “count”", "as obj 2"),
    ]
    click_row(section, 2, 0)
    panel = search.show_search_panel(window)
    wait_until_idle(qtbot, panel.runner)
    assert panel.results.indices == [1]


def test_statistics_count_and_each_bar_leads_to_its_cases(qtbot, open_on):
    window = open_on()
    statistics = window.show_panel("statistics")
    qtbot.waitUntil(lambda: "Words: 12" in statistics.summary.text())
    assert statistics.charts["tags"].bars[0] == ("NOUN", 5)
    assert statistics.charts["non_projective"].bars == [("nmod", 1)]
    panel = search.show_search_panel(window)
    for chart in statistics.charts.values():
        for name, count in chart.bars[:2]:
            chart.clicked.emit(name)
            wait_until_idle(qtbot, panel.runner)
            assert len(panel.results) == count
    statistics.cross_table.cell_chosen.emit(("case", None))
    wait_until_idle(qtbot, panel.runner)
    assert len(panel.results) == 2


def test_two_keys_give_a_table_whose_cells_list_their_matches(qtbot, open_on):
    panel = run_search(qtbot, open_on(), "pattern { X [upos=NOUN] }", "X.Number & meta.sent_id")
    model = panel.cross_table.model()
    counts = [[model.index(row, column).data() for column in range(3)] for row in range(3)]
    assert counts == [["5", "3", "2"], ["3", "2", "1"], ["2", "1", "1"]]
    click_row(panel.cross_table, 1, 1)
    assert [match.words for match in panel.listed] == [(1,), (3,)]


@pytest.mark.parametrize("query", ["X [upos=NOUN]", "pattern { X [upos=NOUN] }", "Space"])
def test_the_rewrite_shortcut_keeps_the_query(qtbot, open_on, query):
    window = open_on()
    panel = run_search(qtbot, window, query)
    match_count = len(panel.results)
    press_keys(window, "Ctrl+H")
    type_text(window, "X.upos = SYM")
    press_keys(window, "Return")
    wait_until_idle(qtbot, panel.runner)
    assert len(panel.preview.rows) == match_count > 0


def test_a_bulk_fix_without_grew(qtbot, open_on):
    window = open_on()
    window.state.select_words(3)
    window.trigger_action("search.similar_words")
    panel = search.show_search_panel(window)
    wait_until_idle(qtbot, panel.runner)
    assert (panel.form.isVisible(), len(panel.results)) == (True, 2)
    panel.form.head_fields[2].setFocus()
    type_text(window, "V*")
    press_keys(window, "Return")
    wait_until_idle(qtbot, panel.runner)
    assert [match.nodes for match in panel.results] == [{"X": 3, "H": 2}]
    panel.assignment.key.setCurrentText("Lemma")
    panel.assignment.value.setFocus()
    type_text(window, "whale")
    press_keys(window, "Return")
    wait_until_idle(qtbot, panel.runner)
    panel.apply_button.click()
    assert [sentence.words[-1].lemma for sentence in window.state.document] == [".", "whales"]
    assert window.state.document[0].words[2].lemma == "whale"


def test_setting_and_exporting_apply_to_the_selected_cluster(qtbot, open_on, tmp_path):
    window = open_on()
    panel = run_search(qtbot, window, "X [upos=NOUN]", "X.Number")
    click_row(panel.groups, 2, 0)
    panel.export_hits(tmp_path / "hits.csv").wait_until_idle()
    rows = csv.DictReader((tmp_path / "hits.csv").read_text("utf-8-sig").splitlines())
    assert [row["X.form"] for row in rows] == ["space", "hearing"]
    panel.assignment.key.setCurrentText("UPOS")
    panel.assignment.value.setText("PROPN")
    panel.assignment.button.click()
    wait_until_idle(qtbot, panel.runner)
    panel.apply_button.click()
    assert get_tags(window, 0) == ["NOUN", "VERB", "NOUN", "ADP", "PROPN", "PUNCT"]


def test_a_rule_file_with_a_strategy_is_previewed(qtbot, open_on, tmp_path):
    (tmp_path / "a.conllu").write_bytes(TEXT.encode())
    (tmp_path / "fix.grs").write_text(f"rule r {{ {RETAG} }} strat main {{ Onf(r) }}")
    window = open_on(tmp_path / "a.conllu")
    panel = run_search(qtbot, window, 'include "fix.grs"')
    click_row(panel.hits, 0, 0, offset=12)
    panel.apply_button.click()
    assert ["PROPN" in get_tags(window, index) for index in (0, 1)] == [False, True]

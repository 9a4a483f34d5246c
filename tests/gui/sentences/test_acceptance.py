import shutil

import pytest

from annotator.gui.sentences.progress import ProgressCounter
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from tests.editor.helpers import make_sentence, write_sentences
from tests.editor.test_recovery import CASES
from tests.gui.input_events import get_status_message, press_keys


@pytest.fixture
def open_project(make_window, tmp_path):
    def open_window(sentences, settings=""):
        (tmp_path / "annotator.toml").write_text(settings)
        path = write_sentences(tmp_path / "a.conllu", sentences)
        return make_window(path, [])

    return open_window


def get_summary(window):
    return window.findChild(ProgressCounter).format_summary()


def test_sentence_without_tags_is_unfinished_and_not_accepted(open_project):
    window = open_project([make_sentence("a", upos="_"), make_sentence("b")])
    assert get_summary(window) == "1 of 2 done"
    press_keys(window, "Return")
    assert (window.state.index, window.state.word) == (0, 2)
    assert "“sing” has no UPOS" in get_status_message(window)
    assert not window.state.document.is_modified


def test_completion_follows_the_declared_columns(open_project):
    window = open_project([make_sentence("a", upos="_")], 'annotated = ["head", "deprel"]')
    assert get_summary(window) == "1 of 1 done"
    window.state.document.update_settings(annotated=["lemma", "head", "deprel"])
    assert get_summary(window) == "0 of 1 done"


def test_finished_sentence_is_marked_only_if_it_was_edited(open_project):
    window = open_project([make_sentence(name) for name in "abc"])
    document = window.state.document
    press_keys(window, "Return")
    window.state.edit_sentence("Tag", lambda s: cell_edits.set_cell(s, 1, "upos", "X"))
    press_keys(window, "Ctrl+Z", "Return")
    assert (window.state.index, document.is_modified) == (2, False)
    window.state.edit_sentence("Tag", lambda s: cell_edits.set_cell(s, 1, "upos", "X"))
    press_keys(window, "Return")
    assert list(map(provenance.get_status, document)) == [None, None, "done"]


@pytest.mark.parametrize(
    ("columns", "is_gold"), [('"upos", "head", "deprel"', False), ('"lemma", "head"', True)]
)
def test_only_visible_predictions_become_gold(open_project, columns, is_gold):
    cells = [{"lemma": "whale"}, {"lemma": "sing"}]
    parsed = provenance.treat_as_parser_output(make_sentence("a"), "other")
    parsed = provenance.apply_parse(parsed, cells, "model", is_user_initiated=True)
    window = open_project([parsed], f"annotated = [{columns}]")
    press_keys(window, "Return")
    gold = provenance.get_gold_cells(window.state.document[0])[0]
    assert (gold["head"], "lemma" in gold) == ("2", is_gold)


def test_blind_mode_hides_a_parse_that_was_edited_in_another_tool(make_window, tmp_path):
    window = make_window(tmp_path / shutil.copy(CASES / "edited-elsewhere.conllu", tmp_path), [])
    state = window.state
    state.set_blind(True)
    assert set(state.sentence.heads) == {None}
    press_keys(window, "Return")
    state.edit_sentences("Rewrite", {0: state.view[0].with_meta("checked", "yes")})
    assert not state.splice_sentences("Split", 0, 1, lambda: [state.view[0]] * 2)
    assert not state.document.is_modified
    state.edit_sentence("Attach", lambda s: cell_edits.attach(s, 6, 4, "nmod"))
    assert state.sentence.heads == (None,) * 5 + (4, None)
    assert state.document[0].words[5].lemma == "chopsticks"

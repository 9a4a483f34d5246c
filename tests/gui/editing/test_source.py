import shutil

import pytest

from annotator.editor.persistence.journal import SUFFIX, get_journals_directory
from annotator.editor.persistence.recovery import find_unsaved_work
from annotator.gui.editing.source import SyntaxErrorPage
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from tests.gui.input_events import press_keys, type_text

VALID = "# sent_id = a\n1\tHi\thi\tINTJ\t_\t_\t0\troot\t_\t_\n\n"
INVALID = "# sent_id = b\n1\tOh\toh\tINTJ\t_\t_\tnil\troot\t_\t_\n\n"


@pytest.fixture
def source(window):
    press_keys(window, "Ctrl+2")
    return window.panels.get_panel("source")


def replace_text(window, editor, old, new):
    assert editor.find(old)
    type_text(window, new)


def test_an_edit_in_the_source_pins_what_changed(window, source):
    replace_text(window, source.editor, "nmod", "obl")
    press_keys(window, "Ctrl+Return")
    assert window.state.index == 0
    assert provenance.get_status(window.state.sentence) == "draft"
    assert [sorted(pins) for pins in provenance.get_pins(window.state.sentence) if pins] == [
        ["deprel"]
    ]
    assert "Checked=Deprel" in source.editor.get_text()


def test_readable_text_is_applied_on_moving_on(window, source):
    replace_text(window, source.editor, "nmod", "obl")
    window.state.go_to(1)
    assert window.state.document[0].words[4].deprel == "obl"


def test_invalid_text_is_kept_and_blocks_closing(window, source):
    replace_text(window, source.editor, "3\tnmod", "x")
    typed = source.editor.get_text()
    assert source.status_label.property("role") == "error"
    window.state.go_to(1)
    assert not window.state.document.is_modified
    assert not window.close()
    window.banners.shown["source-draft"].buttons["Go Back to It"].click()
    assert source.editor.get_text() == typed
    assert not window.close()
    window.banners.shown["source-draft"].buttons["Discard It"].click()
    assert window.close()


def test_unfinished_text_is_journalled_until_it_is_discarded(window, source):
    replace_text(window, source.editor, "3\tnmod", "xyz")
    [journal] = get_journals_directory().glob(f"*/*{SUFFIX}")
    shutil.copytree(journal.parent, get_journals_directory() / "left by a crash")
    [work] = find_unsaved_work()
    assert [s.source.strip() for s in work.new_sentences] == [source.editor.get_text().strip()]
    window.state.go_to(1)
    window.banners.shown["source-draft"].buttons["Discard It"].click()
    assert not journal.exists()


def test_odd_characters_survive_the_source_view(make_window):
    odd = VALID.replace("Hi", "H\u00a0i\u2028a\u2029b\u0085c")
    window = make_window(odd, plugins=[])
    press_keys(window, "Ctrl+2")
    replace_text(window, window.panels.get_panel("source").editor, "INTJ", "X")
    press_keys(window, "Ctrl+Return")
    assert window.state.sentence.source == odd.replace("INTJ", "X")


def test_an_unreadable_sentence_shows_its_line_and_can_be_fixed(make_window, tmp_path):
    path = tmp_path / "a.conllu"
    path.write_bytes((VALID + INVALID + VALID).encode())
    window = make_window(path, plugins=[])
    press_keys(window, "Down", "Down")
    assert window.state.index == 2
    press_keys(window, "Up")
    page = window.frame.diagram_stack.currentWidget()
    assert isinstance(page, SyntaxErrorPage)
    assert page.error_label.text().startswith("a.conllu, line 5: ")
    press_keys(window, "Tab")
    replace_text(window, page.source.editor, "nil", "0")
    press_keys(window, "Ctrl+Return")
    assert window.frame.diagram_stack.diagram.hasFocus()
    window.state.document.save()
    assert path.read_bytes() == (VALID + INVALID.replace("nil", "0") + VALID).encode()


def test_the_error_line_number_includes_the_header(make_window, tmp_path):
    path = tmp_path / "a.conllup"
    path.write_bytes(b"# global.columns = ID FORM HEAD\n" + b"1\ta\t0\n2\tb\t9\n\n" * 2)
    window = make_window(path, plugins=[])
    for index, line in enumerate((3, 6)):
        window.state.go_to(index)
        assert (
            window.frame.diagram_stack.currentWidget()
            .error_label.text()
            .startswith(f"a.conllup, line {line}:")
        )


def change_on_disk(window, sentences):
    document = window.state.document
    document.replace_file("Changes from disk", document.files[0], sentences)


def test_typed_text_is_merged_with_what_changed_meanwhile(window, source):
    replace_text(window, source.editor, "nmod", "obl")
    first, *rest = window.state.document
    change_on_disk(window, [cell_edits.set_cell(first, 1, "lemma", "theirs"), *rest])
    window.state.go_to(1)
    words = window.state.document[0].words
    assert (words[0].lemma, words[4].deprel) == ("theirs", "obl")


def test_typed_text_never_replaces_another_sentence_at_its_index(window, source):
    replace_text(window, source.editor, "nmod", "obl")
    first, *rest = window.state.document
    change_on_disk(window, rest)
    window.state.go_to(1)
    others = [each for each in window.state.document if each.sent_id != first.sent_id]
    (kept,) = (each for each in window.state.document if each.sent_id == first.sent_id)
    assert others == rest
    assert kept.words[4].deprel == "obl"

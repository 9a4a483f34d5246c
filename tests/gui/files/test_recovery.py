from annotator.editor.document.document import Document
from annotator.editor.persistence.recovery import find_unsaved_work
from tests.editor.helpers import join_ids, make_sentence, make_sentences, write_sentences
from tests.gui.files.dialog_helpers import (
    click_banner_button,
    get_banner_text,
    get_lemmas,
    wait_for_file_tasks,
)


def simulate_crash(source, edits):
    document = Document.open([source])
    document.apply_edit("Edit", edits)
    document.close(keep_journal=True)


def test_directory_is_recovered_as_one_undo_step_without_writing(start, path):
    other = write_sentences(path.with_name("b.conllu"), make_sentences("d"))
    before = other.read_bytes()
    simulate_crash(path.parent, {0: make_sentence("a", "one"), 3: make_sentence("d", "two")})
    window = start()
    assert "2 files" in get_banner_text(window)
    click_banner_button(window, "Recover")
    document = window.state.document
    assert (get_lemmas(document), other.read_bytes()) == (["one", "_", "_", "two"], before)
    assert (get_banner_text(window), find_unsaved_work()) == ("", [])
    document.undo()
    assert not document.is_modified


def test_text_that_was_never_saved_is_offered_at_the_start(start):
    Document.create_untitled(make_sentences("xy"), "Pasted text").close(keep_journal=True)
    window = start()
    click_banner_button(window, "Recover")
    assert (join_ids(window.state.document), window.isWindowModified()) == ("xy", True)
    assert get_banner_text(window) == ""


def test_work_on_a_changed_file_is_merged_on_request(start, path):
    simulate_crash(path, {1: make_sentence("b", "whale")})
    write_sentences(path, make_sentences("xabc"))
    window = start(path)
    assert "has changed since" in get_banner_text(window)
    assert not window.isWindowModified()
    click_banner_button(window, "Merge")
    assert get_lemmas(window.state.document) == ["_", "_", "whale", "_"]


def test_work_on_deleted_file_opens_separately(start, path):
    simulate_crash(path, {1: make_sentence("b", "whale")})
    path.unlink()
    window = start()
    click_banner_button(window, "Open Separately")
    assert get_lemmas(window.state.document) == ["whale"]


def test_only_a_confirmed_discard_deletes_the_journal(start, path):
    simulate_crash(path, {1: make_sentence("b", "whale")})
    window = start(path)
    window.dismiss_banner("files.recovery")
    window.trigger_action("file.recover")
    wait_for_file_tasks(window)
    click_banner_button(window, "Discard…")
    click_banner_button(window, "Keep")
    assert len(find_unsaved_work()) == 1
    click_banner_button(window, "Discard…")
    click_banner_button(window, "Discard")
    assert (find_unsaved_work(), get_banner_text(window)) == ([], "")

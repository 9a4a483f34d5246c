from annotator.gui.inspector.word_form import WordInspector
from annotator.treebank import provenance, word_notes
from annotator.treebank.word_notes import NoteTarget, WordNote
from tests.gui.input_events import press_keys, type_text


def write_note(window, key, text):
    press_keys(window, key)
    type_text(window, text)
    press_keys(window, "Return")


def test_notes_and_flags_are_set_and_removed_without_changing_the_annotation(window):
    before = window.state.sentence
    window.state.select_words(5)
    write_note(window, "/", r"a|b \p")
    press_keys(window, "!")
    assert word_notes.find_word_notes(window.state.sentence) == [
        WordNote(5, NoteTarget.WORD, r"a|b \p", False),
        WordNote(5, NoteTarget.ARC, "", True),
    ]
    assert window.services.require(WordInspector).form.notes.text() == "Word: a|b \\p\n⚑ Arc"
    assert word_notes.strip_word_notes(window.state.sentence) == before
    assert not provenance.is_externally_edited(window.state.sentence)
    press_keys(window, "!", "/", "Del", "Return")
    assert window.state.sentence == before


def test_a_note_in_blind_mode_keeps_the_hidden_parse(window):
    heads = window.state.sentence.heads
    window.state.set_blind(True)
    window.state.select_words(1)
    write_note(window, "Ctrl+/", "later")
    assert "ArcNote=later" in window.state.sentence.source
    assert window.state.document[0].heads == heads


def test_the_panel_lists_searches_and_navigates(window, qtbot):
    press_keys(window, "B")
    window.state.go_to(3, 2)
    write_note(window, "/", "Ask about tone")
    panel = window.show_panel("notes")
    qtbot.waitUntil(lambda: "Word: Ask about tone" in [e.description for e in panel.entries])
    assert panel.entries[0].description.startswith("⚑ Sentence: Do the whales")
    window.state.go_to(0)
    panel.setFocus()
    type_text(window, "TONE")
    press_keys(window, "Return")
    assert (len(panel.entries), window.state.index, window.state.word) == (1, 3, 2)
    window.trigger_action("edit.undo")
    qtbot.waitUntil(lambda: not panel.entries)

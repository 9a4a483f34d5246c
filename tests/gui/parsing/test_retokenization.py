import pytest
from PySide6.QtCore import Qt

from annotator.gui.editing import plugin as editing
from annotator.gui.parsing import plugin as parsing
from annotator.gui.parsing.retokenization import BANNER, RetokenizationDialog
from annotator.gui.parsing.text_import import TextImportDialog
from annotator.treebank import provenance
from annotator.treebank.sentence import Sentence
from tests.gui.input_events import press_keys
from tests.gui.parsing.helpers import make_misparsed_sentence, make_parsed_sentence


@pytest.fixture
def plugins():
    return [editing.register_plugin, parsing.register_plugin]


@pytest.fixture
def split_word(window, controller, qtbot):
    def split_selected_word(word, parts):
        window.state.select_words(word)
        window.trigger_action("word.expand")
        window.frame.prompt.field.setText(parts)
        press_keys(window, "Return")
        qtbot.waitUntil(lambda: not controller.retokenizer.is_busy)

    return split_selected_word


def make_finished_sentence(text, sent_id):
    return provenance.strip_marks(make_parsed_sentence(text, [0, 1, 1], "root dep dep", sent_id))


@pytest.fixture
def document(open_file):
    sentences = [
        Sentence.from_forms(["casa", "do", "can"], "s1"),
        Sentence.from_forms(["Do", "mar"], "s2"),
        make_finished_sentence("fillo do rei", "s3"),
        make_finished_sentence("porta do ceo", "s4"),
    ]
    return open_file(sentences, model="none", settings='language = "gl"')


def test_untouched_sentences_follow_in_the_same_undo_step(window, document, split_word):
    before = list(document)
    split_word(2, "de o")
    assert document[1].forms == ("De", "o", "mar")
    assert document[2:] == before[2:]
    press_keys(window, "Ctrl+Z")
    assert list(document) == before
    assert BANNER not in window.banners.shown


def test_only_here_restores_the_other_sentences(window, document, split_word):
    before = list(document)
    split_word(2, "de o")
    window.banners.shown[BANNER].buttons["Only Here"].click()
    assert (document[0].forms, document[1:]) == (("casa", "de", "o", "can"), before[1:])


def test_annotated_sentences_change_after_a_preview(window, document, split_word, qtbot):
    split_word(2, "de o")
    window.banners.shown[BANNER].buttons["Change Everywhere…"].click()
    dialog = window.findChild(RetokenizationDialog)
    model = dialog.hits.model()
    assert model.rowCount() == 2
    model.setData(model.index(1, 0), Qt.CheckState.Unchecked, Qt.ItemDataRole.CheckStateRole)
    dialog.confirm.click()
    qtbot.waitUntil(lambda: [len(sentence.words) for sentence in document[2:]] == [4, 3])
    assert document[2].heads == (0, 1, 2, 1)


def test_the_prompt_and_added_text_remember_a_split(window, controller, document, split_word):
    split_word(2, "de o")
    window.state.go_to(2, 2)
    window.trigger_action("word.split")
    assert window.frame.prompt.field.text() == "de o"
    press_keys(window, "Return")
    assert (document[2].tokens[1].id, document[2].text) == ("2-3", "fillo do rei")
    controller.import_text("Vén do río.")
    dialog = window.findChild(TextImportDialog)
    dialog.append.setChecked(True)
    dialog.confirm.click()
    assert document[-1].forms == ("Vén", "de", "o", "río", ".")


def test_an_ambiguous_token_is_only_offered(window, open_file, split_word):
    sentences = [Sentence.from_forms(f"{verb} des chats".split()) for verb in ("parle", "voit")]
    document = open_file(sentences, model="none", settings='language = "fr"')
    split_word(2, "de les")
    assert document[1] == sentences[1]
    assert list(window.banners.shown[BANNER].buttons) == ["Change Everywhere…"]


def test_a_parsed_sentence_that_follows_is_parsed_again(
    window, open_file, split_word, wait_for_batch, wait_for_reparse
):
    before = [make_misparsed_sentence("s1"), make_misparsed_sentence("s2")]
    document = open_file(before)
    split_word(2, "damp otter")
    wait_for_reparse()
    wait_for_batch()
    assert provenance.get_status(document[1]) == "parsed"
    assert document[1].heads == (3, 3, 4, 0, 6, 4, 4)
    press_keys(window, "Ctrl+Z")
    assert list(document) == before

from annotator.treebank import tree
from tests.gui.input_events import get_status_message, press_keys, type_text


def submit_prompt(window, text):
    press_keys(window, "Ctrl+A")
    type_text(window, text)
    press_keys(window, "Return")


def get_row_ids(window):
    return [row.id for row in window.state.sentence.rows]


def test_a_word_is_split_in_three_and_joined_again(window):
    window.state.go_to(1, 7)
    press_keys(window, "S")
    submit_prompt(window, "chop stick s")
    assert window.state.sentence.forms[6:] == ("chop", "stick", "s", ".")
    assert window.state.sentence.text == "The chef ate the noodles with chopsticks."
    window.state.select_words(7, 9)
    press_keys(window, "J")
    assert window.state.sentence.forms[6:] == ("chopsticks", ".")
    assert tree.is_tree(window.state.sentence.heads)


def test_words_are_inserted_and_deleted(window):
    window.state.select_words(1)
    press_keys(window, "Ctrl+Shift+I")
    submit_prompt(window, "Some very")
    assert window.state.sentence.text == "Some very Scientists count whales from space."
    press_keys(window, "Shift+Del", "Shift+I")
    submit_prompt(window, "odd")
    assert window.state.sentence.forms[:3] == ("very", "odd", "Scientists")


def test_multiword_tokens_are_dissolved_and_made(window):
    window.state.go_to(4, 3)
    before = window.state.sentence
    press_keys(window, "Shift+K")
    assert "2-3" not in get_row_ids(window)
    window.state.select_words(2)
    press_keys(window, "K", "Return")
    assert window.state.sentence == before


def test_a_word_becomes_a_multiword_token(window):
    window.state.go_to(2, 6)
    press_keys(window, "Ctrl+Shift+K")
    submit_prompt(window, "no body")
    assert get_row_ids(window)[5:8] == ["6-7", "6", "7"]


def test_the_space_after_a_word_goes_on_its_multiword_token(window):
    window.state.go_to(4, 3)
    press_keys(window, "Shift+Space")
    assert window.state.sentence.rows[1].misc == "SpaceAfter=No"


def test_empty_nodes_are_inserted_and_deleted(window):
    window.state.go_to(6, 6)
    press_keys(window, "Y")
    submit_prompt(window, "prefer")
    assert window.state.sentence.rows[6][:2] == ("6.1", "prefer")
    press_keys(window, "Shift+Y")
    assert "6.1" not in get_row_ids(window)


def test_sentences_are_split_and_joined(window):
    window.state.go_to(7, 7)
    press_keys(window, "Shift+S")
    document = window.state.document
    assert [s.text for s in document[7:9]] == ["If the tide is low,", "you can walk to the island."]
    assert len({s.sent_id for s in document}) == 13
    press_keys(window, "Shift+J")
    assert len(document) == 12
    assert tree.is_tree(window.state.sentence.heads)


def test_an_invalid_split_shows_the_error(window):
    window.state.select_words(1)
    press_keys(window, "Shift+S")
    assert "already begins" in get_status_message(window)


def test_deleting_the_first_sentence_moves_newdoc_to_the_next(window):
    press_keys(window, "Ctrl+Shift+Del")
    assert window.state.sentence.sent_id == "sample-2"
    assert window.state.sentence.meta("newdoc id") == "sample"
    press_keys(window, "Ctrl+Z")
    assert not window.state.document.is_modified


def test_a_treebank_can_be_emptied_and_filled_again(make_window):
    window = make_window("1\tHi\t_\t_\t_\t_\t_\t_\t_\t_\n\n")
    press_keys(window, "Ctrl+Shift+Del", "Ctrl+Shift+N")
    submit_prompt(window, "Hello there")
    press_keys(window, "Ctrl+Shift+N")
    submit_prompt(window, "Bye")
    assert [s.text for s in window.state.document] == ["Hello there", "Bye"]
    assert window.state.index == 1


def test_a_prompt_closes_when_its_words_change(window):
    window.state.select_words(1)
    press_keys(window, "J", "S", "Ctrl+Down")
    assert not window.frame.prompt.isVisible()
    press_keys(window, "Up")
    window.state.select_words(1)
    press_keys(window, "S")
    window.trigger_action("edit.undo")
    assert not window.frame.prompt.isVisible()

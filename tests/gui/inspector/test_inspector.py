from annotator.gui.inspector.word_form import WordInspector
from annotator.treebank import provenance
from tests.gui.input_events import get_status_message, press_keys, type_text


def replace_text(window, field, text):
    field.setFocus()
    field.selectAll()
    type_text(window, text)


def test_a_field_completes_and_returns_the_focus(window):
    window.state.select_words(5)
    form = window.services.require(WordInspector).form
    replace_text(window, form.fields["deprel"], "appo")
    press_keys(window, "Return")
    assert window.state.row.deprel == "appos"
    assert form.guideline.text().startswith("appos: ")
    assert window.frame.diagram_stack.diagram.hasFocus()
    assert window.state.index == 0


def test_what_was_typed_goes_to_its_own_word(window):
    window.state.select_words(1)
    form = window.services.require(WordInspector).form
    replace_text(window, form.fields["lemma"], "boffin")
    window.state.select_words(2)
    assert [word.lemma for word in window.state.sentence.words[:2]] == ["boffin", "count"]
    assert form.fields["lemma"].text() == "count"


def test_an_invalid_value_is_reverted(window):
    window.state.select_words(1)
    head = window.services.require(WordInspector).form.fields["head"]
    replace_text(window, head, "77")
    press_keys(window, "Return")
    assert head.text() == "2"
    assert "HEAD" in get_status_message(window)


def test_features_are_added_and_removed_one_by_one(window):
    window.state.select_words(1)
    features = window.services.require(WordInspector).features
    replace_text(window, features.fields[1], "Case=Nom")
    press_keys(window, "Return")
    assert window.state.row.feats == "Case=Nom|Number=Plur"
    replace_text(window, features.fields[1], "")
    press_keys(window, "Del", "Return")
    assert window.state.row.feats == "Case=Nom"


def test_pins_are_not_listed_as_misc_items_and_survive_their_edits(window):
    window.state.select_words(1)
    window.state.edit_sentence("Pin", lambda sentence: provenance.pin(sentence, 1))
    misc = window.services.require(WordInspector).misc
    assert misc.items == [""]
    replace_text(window, misc.fields[0], "A=b")
    press_keys(window, "Return")
    assert window.state.row.misc == "A=b|Checked=Head,Deprel"

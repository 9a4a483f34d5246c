import tomllib

from annotator.treebank import provenance
from annotator.treebank.sentence import Sentence
from tests.drawing.trees import GLOSSED, WHALES, mark_as_predicted

PARSED = provenance.apply_parse(
    mark_as_predicted(WHALES), [{"lemma": "x", "xpos": "X", "feats": "Foreign=Yes"}] * 5, "test"
)


def get_rows(user):
    return user.editor.diagram.model.rows


def test_the_default_rows_are_the_declared_columns(open_project):
    user = open_project('annotated = ["lemma", "feats", "head", "deprel"]', WHALES)
    assert get_rows(user) == ("lemma", "feats")


def test_the_default_rows_are_inferred_and_stay_on_an_empty_sentence(open_editor):
    user = open_editor(GLOSSED, Sentence.from_forms(["nilia"]))
    user.press_keys("Down")
    assert (user.state.index, get_rows(user)) == (1, ("MSeg", "MGloss", "lemma", "upos"))


def test_the_rows_of_a_large_document_come_from_all_of_it(open_editor, qtbot):
    user = open_editor(*[WHALES] * 40, *[GLOSSED] * 40)
    qtbot.waitUntil(lambda: "MSeg" in get_rows(user))


def test_a_chosen_row_is_saved_in_the_project(open_project, tmp_path):
    user = open_project("", GLOSSED)
    user.window.trigger_action("diagram.row_lemma")
    user.window.trigger_action("diagram.add_row")
    user.submit_text("RX")
    settings = tomllib.loads((tmp_path / "annotator.toml").read_text())
    assert settings["rows"] == list(get_rows(user)) == ["MSeg", "MGloss", "RX", "upos"]


def test_stored_row_preferences_override_the_default(open_editor):
    open_editor(WHALES).window.preferences.set("diagram.rows", {"upos": False, "gloss": True})
    assert get_rows(open_editor(WHALES)) == ("Gloss",)


def test_an_edited_row_stays_and_a_cancelled_one_does_not(open_editor):
    user = open_editor(WHALES, WHALES)
    user.press_keys("X", "Esc", "M")
    user.type_text("scientist")
    user.state.go_to(1)
    assert (user.state.index, get_rows(user)) == (1, ("lemma", "upos"))


def test_a_misc_row_is_edited_in_place(open_project):
    user = open_project('rows = ["MSeg", "RX"]', GLOSSED)
    user.double_click(user.map_point(user.editor.diagram.nodes["1"].cells["RX"].center))
    user.press_keys("Del", "Tab")
    user.submit_text("V")
    assert ["RX=N" in word.misc for word in user.state.sentence.words] == [False, False]
    assert "RX=V" in user.get_row(2).misc


def test_accept_verifies_only_the_visible_columns(open_project):
    user = open_project('rows = ["lemma", "upos"]', PARSED, PARSED)
    user.press_keys("Return", "Ctrl+1", "Ctrl+Return")
    unverified = map(provenance.get_unverified_columns, user.state.document)
    assert list(unverified) == [{"xpos", "feats"}, set()]

from annotator.gui.diagram.plugin import get_diagram_editor
from tests.gui.input_events import press_keys
from tests.gui.parsing.helpers import (
    TIMEOUT_MS,
    clear_annotations,
    make_misparsed_sentence,
    make_parsed_sentence,
)

SAW = make_parsed_sentence("I saw him", [2, 0, 2], "nsubj root obj")


def get_shown_heads(window):
    return get_diagram_editor(window).sentence.heads


def test_stepping_builds_the_tree_on_the_diagram(window, open_file):
    document = open_file([SAW], model="none")
    press_keys(window, "]", "]")
    panel = window.panels.get_panel("transitions")
    moves = " ".join(step.move for step in panel.steps)
    assert moves == "SHIFT SHIFT LEFT-ARC SHIFT RIGHT-ARC RIGHT-ARC"
    assert get_shown_heads(window) == (None, None, None)
    press_keys(window, "]")
    assert (get_shown_heads(window), panel.table.currentIndex().row()) == ((2, None, None), 3)
    press_keys(window, "[")
    assert get_shown_heads(window) == (None, None, None)
    press_keys(window, "Ctrl+9")
    assert (get_shown_heads(window), document.is_modified) == ((2, 0, 2), False)


def test_the_models_first_departure_is_marked(window, open_file, qtbot):
    open_file([make_misparsed_sentence()])
    panel = window.show_panel("transitions")
    panel.source.setCurrentText("Model")
    qtbot.waitUntil(lambda: bool(panel.steps), timeout=TIMEOUT_MS)
    assert panel.departure is not None
    assert panel.model.index(panel.departure, 2).data().startswith("≠")
    assert f"step {panel.departure + 1}" in panel.message.text()
    assert dict(panel.probabilities.bars) == {"SHIFT": 1.0}


def test_an_exercise_reports_a_wrong_transition(window, open_file):
    open_file([SAW, *clear_annotations([SAW])], model="none")
    panel = window.show_panel("transitions")
    panel.source.setCurrentText("Practice")
    for move in ("SHIFT", "SHIFT", "RIGHT-ARC"):
        panel.transition_buttons[move].click()
    assert panel.message.text() == "✗ “I” is not the head of “saw”."
    assert panel.model.index(2, 2).data() == "?"
    for move in ("LEFT-ARC", "SHIFT", "RIGHT-ARC", "RIGHT-ARC"):
        panel.transition_buttons[move].click()
    assert panel.message.text() == "✓ The tree is built, with 1 wrong move."
    assert get_shown_heads(window) == (2, 0, 2)
    window.state.go_to(1)
    assert "needs a whole tree" in panel.message.text()

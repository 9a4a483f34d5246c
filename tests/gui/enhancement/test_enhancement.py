from annotator.gui.core.services import EnhancerSource
from annotator.gui.diagram import plugin as diagram
from annotator.gui.enhancement import plugin as enhancement
from tests.enhancement.samples import COORDINATION, COORDINATION_DEPS, list_deps
from tests.gui.diagram.driver import UserDriver

TIMEOUT_MS = 60_000


def test_graphs_are_filled_and_follow_a_drag_within_its_undo_step(make_window, qtbot):
    window = make_window(
        COORDINATION.source, [diagram.register_plugin, enhancement.register_plugin]
    )
    window.commands.trigger("parser.enhance")
    source = window.services.require(EnhancerSource)
    qtbot.waitUntil(lambda: source.get_enhancer() is not None, timeout=TIMEOUT_MS)
    assert list_deps(window.state.sentence) == COORDINATION_DEPS

    UserDriver(window).drag(5, 4)
    assert window.state.sentence.words[4].head == "4"
    assert window.state.sentence.words[5].deps == "4:obl"
    window.state.document.undo()
    assert list_deps(window.state.sentence) == COORDINATION_DEPS

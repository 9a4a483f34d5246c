from PySide6.QtCore import QPoint, QPointF
from PySide6.QtWidgets import QApplication

from annotator.drawing.overlay import Overlay
from annotator.treebank import provenance
from annotator.treebank.tree import is_tree
from tests.drawing.trees import GAPPED, HEBREW, WHALES, build_tree, mark_as_predicted
from tests.gui.diagram.driver import SHIFT

LONG = build_tree("go/0/root " + "onwards/1/advmod " * 60)


def test_a_drag_attaches_and_its_label_joins_the_same_undo_step(open_editor):
    user = open_editor(WHALES)
    user.drag(5, 3)
    user.submit_text("nm")
    assert (user.get_row(5).head, user.get_row(5).deprel) == ("3", "nmod")
    user.press_keys("Ctrl+Z")
    assert user.state.sentence == WHALES


def test_undo_works_while_the_label_is_still_being_asked_for(open_editor):
    user = open_editor(WHALES)
    user.drag(5, 3)
    user.press_keys("Ctrl+Z")
    assert (user.state.sentence, user.picker) == (WHALES, None)


def test_the_preview_snaps_and_warns_before_anything_changes(open_editor):
    user = open_editor(WHALES)
    user.start_drag(4, user.get_point(1) + QPoint(15, -50))
    assert user.editor.drag.target == "1"
    assert "non-projective" in user.editor.caption
    user.press_keys("Esc")
    user.release_mouse(1)
    assert (user.state.sentence, user.editor.drag) == (WHALES, None)


def test_dropping_far_from_the_tree_or_on_the_word_itself_cancels(open_editor):
    user = open_editor(WHALES)
    user.drag(5, QPoint(200, user.viewport.height() + 200))
    user.start_drag(5, 3)
    user.release_mouse(5)
    assert (user.state.sentence, user.picker) == (WHALES, None)


def test_attaching_a_head_to_its_dependent_swaps_the_two(open_editor):
    user = open_editor(WHALES)
    user.drag(5, 4)
    assert user.heads == (2, 0, 2, 2, 4)


def test_the_root_marker_and_the_roots_own_label_make_a_root(open_editor):
    user = open_editor(WHALES)
    user.drag(3, user.editor.get_root_point())
    assert (user.heads, user.picker) == ((2, 3, 0, 5, 2), None)
    user.drag(1, user.get_label_point(3))
    assert user.heads[0] == 0
    user.drag(user.get_label_point(1), 5)
    assert user.heads[4] == 0
    assert is_tree(user.heads)


def test_an_arcs_tail_moves_to_another_head(open_editor):
    user = open_editor(WHALES)
    user.drag(user.get_arc_end_point(5, 0), 3)
    assert user.heads == (2, 0, 2, 5, 3)


def test_dragging_an_arrowhead_changes_the_dependent(open_editor):
    user = open_editor(build_tree("saw/0/root video/1/obj lecture/2/nmod"))
    user.drag(user.get_arc_end_point(2, -1), 3)
    assert (user.heads, user.get_row(3).deprel, user.picker) == ((0, 3, 1), "obj", None)


def test_an_arc_put_back_changes_and_pins_nothing(open_editor):
    parsed = mark_as_predicted(WHALES)
    user = open_editor(parsed)
    user.drag(user.get_label_point(5), 2)
    assert user.state.sentence == parsed


def test_click_then_click_in_either_direction(open_editor):
    user = open_editor(mark_as_predicted(WHALES))
    user.click(5)
    user.click(3)
    user.press_keys("Esc")
    assert user.heads[4] == 3
    assert provenance.get_pins(user.state.sentence)[4] == {"head"}
    user.window.trigger_action("diagram.head_first")
    user.click(1)
    user.click(4)
    assert user.heads[3] == 1


def test_clicking_two_words_does_not_change_manual_arcs(open_editor):
    user = open_editor(WHALES)
    for _ in ("dependent first", "head first"):
        for word in (5, 3, 1, 4):
            user.click(word)
            assert (user.state.selection, user.editor.drag) == ((word,), None)
        user.window.trigger_action("diagram.head_first")
    assert not user.state.document.is_modified


def test_a_repeated_click_starts_moving_a_manual_arc(open_editor):
    user = open_editor(WHALES)
    for word in (5, 5, 3):
        user.click(word)
    assert user.heads[4] == 3


def test_two_clicks_do_not_reverse_a_pinned_arc(open_editor):
    pinned = provenance.pin(mark_as_predicted(WHALES), 4)
    user = open_editor(pinned)
    user.click(5)
    user.click(4)
    assert (user.state.sentence, user.state.selection) == (pinned, (4,))


def test_other_input_cancels_a_first_click(open_editor):
    user = open_editor(mark_as_predicted(WHALES), mark_as_predicted(WHALES))
    for interruption in (
        lambda: user.press_keys("Esc"),
        lambda: user.press_keys("Left"),
        lambda: user.click(QPoint(60, user.viewport.height() - 60)),
        lambda: user.state.go_to(1),
    ):
        user.click(5)
        interruption()
        user.click(3)
        user.press_keys("Esc")
    assert not user.state.document.is_modified


def test_attaching_by_clicks_can_be_switched_off(open_editor):
    user = open_editor(mark_as_predicted(WHALES))
    user.window.trigger_action("diagram.clicks_attach")
    user.click(5)
    user.click(3)
    assert (user.state.document.is_modified, user.state.selection) == (False, (3,))


def test_two_selected_words_show_their_path(open_editor):
    user = open_editor(WHALES)
    user.click(1)
    user.click(4, SHIFT)
    assert user.editor.path == [1, 2, 5, 4]
    assert "←nsubj–" in user.editor.caption
    assert user.state.sentence == WHALES


def test_labels_and_cells_are_edited_in_place(open_editor):
    user = open_editor(WHALES)
    user.click(user.get_label_point(3))
    user.submit_text("io")
    user.double_click(user.map_point(user.editor.diagram.nodes["3"].cells["upos"].center))
    user.submit_text("prop")
    user.double_click(3)
    user.type_text("Moby")
    user.click(QPoint(60, 60))
    assert (user.get_row(3).form, user.get_row(3).upos, user.get_row(3).deprel) == (
        "Moby",
        "PROPN",
        "iobj",
    )


def test_right_to_left_drags_hit_the_mirrored_words(open_editor):
    user = open_editor(HEBREW)
    assert user.get_point(1).x() > user.get_point(2).x()
    user.drag(4, 1)
    assert user.heads[3] == 1


def test_the_view_scrolls_while_a_drag_rests_at_its_edge(open_editor, qtbot):
    user = open_editor(LONG)
    user.set_layout("line")
    edge = QPoint(user.viewport.width() + 40, user.get_point(2).y())
    user.start_drag(2, edge)
    qtbot.waitUntil(lambda: user.editor.drag.target == "61", timeout=20_000)
    user.release_mouse(edge)
    assert user.heads[1] == 61


def test_the_words_of_a_tall_tree_stay_in_view_when_the_window_shrinks(open_editor):
    user = open_editor(LONG)
    user.set_layout("line")
    user.window.resize(1100, 450)
    QApplication.processEvents()
    assert user.viewport.rect().contains(user.get_point(1))


def test_scrolling_shows_what_a_fresh_painting_would(open_editor):
    user = open_editor(LONG)
    user.set_layout("line")
    for distance in ((130, 0), (0, -40), (-57, 13)):
        user.viewport.grab()
        user.editor.scroll_by(QPointF(*distance))
        user.viewport.grab()
    user.editor.scroll_by(QPointF(45, 0))
    # Qt rounds the position of a glyph that starts left of x = 0 differently.
    area = user.viewport.rect().adjusted(10, 0, 0, 0)
    scrolled = user.viewport.grab(area).toImage()
    user.editor.set_overlay("repaint", Overlay(highlighted={61}))
    fresh = user.viewport.grab(area).toImage()
    pairs = zip(bytes(scrolled.constBits())[::4], bytes(fresh.constBits())[::4], strict=True)
    assert max(abs(one - other) for one, other in pairs) < 40


def test_a_sentence_zoomed_far_out_is_magnified_and_editable(open_editor):
    user = open_editor(LONG)
    user.set_layout("line")
    user.editor.zoom_by(0.15)
    assert user.viewport.rect().contains(user.get_point(61))
    user.start_drag(3, 55)
    user.viewport.grab()
    assert user.editor.get_magnified_point()[0] == user.editor.diagram.nodes["55"].x
    user.release_mouse(55)
    assert user.heads[2] == 55


def test_word_positions_are_stable_after_an_edit(open_editor):
    user = open_editor(WHALES)
    before = [user.get_point(word) for word in range(1, 6)]
    user.drag(5, 3)
    assert all((user.get_point(n) - was).manhattanLength() < 8 for n, was in enumerate(before, 1))


def test_enhanced_edges_are_drawn_moved_relabelled_and_removed(open_editor):
    user = open_editor(GAPPED)
    user.drag(user.get_handle_point(1), "5.1")
    user.submit_text("disl")
    assert user.get_row(1).deps == "2:nsubj|5.1:dislocated"
    user.drag(user.get_label_point(1, below=True), 3)
    user.click(user.get_label_point(1, below=True))
    user.submit_text("nmod:of")
    assert user.get_row(1).deps == "2:nsubj|3:nmod:of"
    user.click(user.get_label_point(1, below=True))
    user.press_keys("Delete")
    assert user.state.sentence == GAPPED


def test_the_first_enhanced_edge_copies_the_tree_to_deps(open_editor):
    user = open_editor(WHALES)
    user.drag(user.get_handle_point(5), 3)
    user.submit_text("nmod")
    assert (user.get_row(1).deps, user.get_row(5).deps) == ("2:nsubj", "2:obl|3:nmod")


def test_an_empty_node_takes_only_enhanced_edges(open_editor):
    user = open_editor(GAPPED)
    user.drag(6, "5.1")
    assert user.state.sentence == GAPPED
    user.drag("5.1", 3)
    user.submit_text("acl")
    assert (user.get_row("5.1").deps, user.heads) == ("2:conj|3:acl", GAPPED.heads)

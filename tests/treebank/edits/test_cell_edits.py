import itertools

import pytest

from annotator.treebank import enhanced, stale_edges, tree
from annotator.treebank.edits import cell_edits, graph_edits
from annotator.treebank.edits.recording import record
from annotator.treebank.enhanced import Edge
from annotator.treebank.errors import EditRefused
from annotator.treebank.sentence import Sentence
from tests.treebank.samples import (
    CONTRACTED,
    PLUS,
    SPANISH,
    WHALES,
    get_validator_errors,
    join_column,
)


def test_attaching_a_head_to_its_dependent_swaps_the_two():
    swapped = cell_edits.attach(WHALES, 5, 4)
    assert [(w.head, w.deprel) for w in swapped.words[3:5]] == [("2", "obl"), ("4", "case")]


def test_a_new_root_takes_the_old_one_under_it():
    rerooted = cell_edits.attach(WHALES, 3, 0)
    assert join_column(rerooted, "deps") == "2:nsubj 3:dep 0:root 5:case 2:obl:from 2:punct"


def test_any_attachment_in_a_tree_gives_a_valid_tree():
    for word, head in itertools.product(range(1, 7), range(7)):
        if word != head:
            result = cell_edits.attach(WHALES, word, head)
            assert result.heads[word - 1] == head
            assert [w.deprel == "root" for w in result.words] == [h == 0 for h in result.heads]
            assert get_validator_errors(result) == []


def test_no_attachment_adds_a_cycle_to_an_invalid_or_partial_tree():
    words = Sentence.from_forms("abc")
    for heads in itertools.product("_0123", repeat=3):
        start = words.with_words(
            [w._replace(head=h) for w, h in zip(words.words, heads, strict=True)]
        )
        for word, head in itertools.product((1, 2, 3), range(4)):
            if word != head:
                result = cell_edits.attach(start, word, head)
                assert set(tree.find_cycles(result.heads)) <= set(tree.find_cycles(start.heads))


def test_edits_after_a_multiword_token_hit_the_right_word():
    assert cell_edits.set_cell(SPANISH, 7, "lemma", "x").source.endswith(
        "7\tmediodía\tx\tNOUN\t_\t_\t4\tobl\t_\t_\n\n"
    )


def test_features_are_sorted_in_ud_order():
    typed = "NumType=Card | Number[psor]=Sing|Number=Sing,Plur|Case=Nom|Case=Acc"
    result = cell_edits.set_cell(WHALES, 1, "feats", typed)
    assert result.words[0].feats == "Case=Acc,Nom|Number=Plur,Sing|Number[psor]=Sing|NumType=Card"
    assert get_validator_errors(result) == []
    assert (
        cell_edits.set_feature(WHALES, 1, "NumType", "Card").words[0].feats
        == "Number=Plur|NumType=Card"
    )
    assert cell_edits.set_cell(WHALES, 1, "feats", "n|-|p").words[0].feats == "n|-|p"


def test_one_misc_item_changes_and_the_others_stay():
    start = cell_edits.set_cell(WHALES, 1, "misc", "Note=b|bare|Gloss=x|Note=a")
    assert (
        cell_edits.set_misc(start, 1, "Gloss", "y=z").words[0].misc
        == "Note=b|bare|Gloss=y=z|Note=a"
    )


def test_the_text_follows_forms_and_spaces_and_keeps_its_odd_gaps():
    start = WHALES.with_meta("text", "Scientists\xa0count  whales from space.")
    assert (
        cell_edits.set_cell(start, 2, "form", "see").text == "Scientists\xa0see  whales from space."
    )
    assert cell_edits.set_space_after(start, 5, True).text.endswith("count  whales from space .")
    assert cell_edits.set_cell(SPANISH, 5, "form", "DE").text == SPANISH.text


def test_a_text_that_the_tokens_never_spelled_is_not_overwritten():
    start = WHALES.with_meta("text", "Something else")
    assert cell_edits.set_cell(start, 2, "form", "see").text == "Something else"


def test_a_new_text_sets_the_spaces():
    result = cell_edits.set_meta(WHALES, "text", "Scientists countwhales from space .")
    assert join_column(result, "misc") == "_ SpaceAfter=No _ _ _ _"


def test_space_after_goes_on_the_multiword_token_and_not_its_word():
    for result in (
        cell_edits.set_space_after(SPANISH, 6, False),
        cell_edits.set_misc(SPANISH, 6, "SpaceAfter", "No"),
    ):
        assert [row.id for row in result.rows if row.misc != "_"] == ["5-6"]
        assert get_validator_errors(result) == []


def test_typed_text_cannot_break_the_file():
    result = cell_edits.set_meta(
        cell_edits.set_cell(WHALES, 1, "lemma", " a\tb\ne\u0301 "), "x", "1\n\n2"
    )
    assert (result.words[0].lemma, result.meta("x")) == ("a b é", "1 2")
    assert get_validator_errors(result) == []


def test_plus_columns_are_edited_by_name():
    assert cell_edits.set_cell(PLUS, 1, "DEMO:NE", "B-ORG").source == PLUS.source.replace(
        "LOC", "ORG"
    )


def test_notes_and_flags_are_set_and_removed():
    noted = cell_edits.set_flag(cell_edits.set_note(WHALES, "obl or nmod?"), True)
    assert (cell_edits.get_note(noted), cell_edits.is_flagged(noted)) == ("obl or nmod?", True)
    assert cell_edits.set_flag(cell_edits.set_note(noted, ""), False) == WHALES
    two = cell_edits.set_comments(WHALES, [*WHALES.comments, "note = one", "", "# note = two"])
    assert cell_edits.get_note(cell_edits.set_note(two, "")) == "two"


@pytest.mark.parametrize(
    ("node", "name", "value"),
    [
        (1, "head", "1"),
        (1, "head", "12"),
        (1, "head", "2-3"),
        (1, "id", "2"),
        (1, "form", " "),
        (1, "upos", "two words"),
        (1, "deps", "nsubj"),
        (1, "deps", "4.1:nsubj"),
        (1, "deps", "2-3:nsubj"),
        (1, "colour", "red"),
        (12, "upos", "X"),
        ("2-3", "upos", "X"),
        ("10.1", "head", "1"),
    ],
)
def test_invalid_edits_raise(node, name, value):
    with pytest.raises(EditRefused):
        cell_edits.set_cell(CONTRACTED, node, name, value)


@pytest.mark.parametrize(
    ("head", "label", "deps"),
    [(3, None, "3:obl:from"), (3, "nmod", "3:nmod:from"), (2, "obj", "2:obj")],
)
def test_the_mirroring_edge_moves_with_its_arc_by_any_route(head, label, deps):
    label_text = label or "obl"
    in_source = WHALES.source.replace("\t2\tobl\t", f"\t{head}\t{label_text}\t")
    for result in (
        cell_edits.attach(WHALES, 5, head, label),
        cell_edits.set_cells(WHALES, {(5, "head"): str(head), (5, "deprel"): label_text}),
        record(WHALES, Sentence(in_source)),
    ):
        assert result.words[4].deps == deps


def test_other_edges_stay_and_are_flagged_when_stale():
    assert stale_edges.find_unsupported_edges(CONTRACTED) == []
    moved = cell_edits.attach(CONTRACTED, 1, 9)
    assert moved.words[0].deps == "6:nsubj|9:nsubj"
    assert stale_edges.find_stale_edges(CONTRACTED, moved) == [Edge("6", "1", "nsubj")]
    assert stale_edges.find_stale_edges(WHALES, cell_edits.attach(WHALES, 5, 3, "nmod")) == []
    no_marker = cell_edits.attach(WHALES, 4, 3)
    assert stale_edges.find_stale_edges(WHALES, no_marker) == [Edge("2", "5", "obl:from")]


def test_a_deleted_edge_is_not_restored():
    without = graph_edits.remove_edge(WHALES, Edge("2", "3", "obj"))
    assert cell_edits.attach(cell_edits.attach(without, 3, 5), 3, 2).words[2].deps == "_"


def test_edits_that_ignore_the_graph_leave_it_alone():
    assert enhanced.get_edges(
        cell_edits.set_cell(CONTRACTED, 8, "upos", "X")
    ) == enhanced.get_edges(CONTRACTED)
    assert not enhanced.has_enhanced_graph(cell_edits.attach(SPANISH, 4, 7))


def test_edges_are_kept_in_order():
    result = graph_edits.add_edge(graph_edits.add_edge(CONTRACTED, 1, "10.1", "obj"), 1, 10, "obj")
    assert result.words[0].deps == "4:nsubj|6:nsubj|10:obj|10.1:obj"
    moved = graph_edits.change_edge(result, Edge("10", "1", "obj"), dependent=5, label="iobj")
    assert (moved.words[0].deps, moved.words[4].deps) == (
        "4:nsubj|6:nsubj|10.1:obj",
        "6:cc|10:iobj",
    )


def test_empty_nodes_are_renumbered_with_their_edges():
    result = graph_edits.insert_empty_node(CONTRACTED, 10, "do")
    assert (cell_edits.get_row(result, "10.1").form, result.words[7].deps) == ("do", "10.2:nsubj")
    assert graph_edits.delete_empty_node(result, "10.1") == CONTRACTED
    assert get_validator_errors(graph_edits.delete_empty_node(CONTRACTED, "10.1")) == []
    assert join_column(graph_edits.insert_empty_node(SPANISH, 0), "id").startswith("0.1 1-3 1")
    assert "4 4.1 5-6" in join_column(graph_edits.insert_empty_node(SPANISH, 4), "id")


def test_a_graph_can_be_started_from_the_tree():
    result = graph_edits.copy_tree_to_graph(SPANISH)
    assert (len(enhanced.get_edges(result)), get_validator_errors(result)) == (7, [])

import numpy as np
import pytest
from hypothesis import given

from annotator.formats.conllu.reader import read_file
from annotator.parser.decoding.compiled import derive_oracle_actions
from annotator.parser.example import Example
from annotator.parser.lemmas import apply_rule, derive_rule
from annotator.parser.transitions import pseudo_projective, system
from annotator.parser.transitions.trace import trace_oracle
from annotator.runtime.errors import InputError
from annotator.treebank import tree
from annotator.treebank.sentence import Sentence
from tests.parser.trees import draw_trees


def make_sentence(heads):
    bare = Sentence.from_forms(["w"] * len(heads))
    words = zip(bare.words, heads, strict=True)
    return bare.with_words([word.with_cells(head=str(head), deprel="dep") for word, head in words])


@pytest.mark.parametrize(
    ("heads", "moves"),
    [
        ([2, 0, 2], "SHIFT SHIFT LEFT-ARC SHIFT RIGHT-ARC RIGHT-ARC"),  # I saw him
        (
            [0, 1, 5, 5, 1],  # book me the morning flight
            "SHIFT SHIFT RIGHT-ARC SHIFT SHIFT SHIFT LEFT-ARC LEFT-ARC RIGHT-ARC RIGHT-ARC",
        ),
    ],
)
def test_textbook_traces(heads, moves):
    assert [step.move for step in trace_oracle(make_sentence(heads))] == moves.split()


@given(draw_trees())
def test_the_oracle_builds_any_tree_and_swaps_only_for_crossing_arcs(heads):
    steps = trace_oracle(make_sentence(heads))
    assert all(step.move in step.legal for step in steps)
    assert {step.arc for step in steps} - {None} == {(h, w) for w, h in enumerate(heads, 1)}
    assert (len(steps) == 2 * len(heads)) == (not tree.find_non_projective(heads))


@pytest.mark.parametrize("name", ["en_ewt", "la_perseus"])
def test_the_oracle_rebuilds_whole_treebanks(shared, name):
    for sentence in read_file(shared / f"data/ud/{name}-ud-train.conllu").sentences:
        heads = np.array([system.NONE, *sentence.heads], dtype=np.int32)
        state = system.make_initial_state(len(heads) - 1, len(heads))
        for action in derive_oracle_actions(heads, np.zeros_like(heads)).tolist():
            system.apply_transition(state, *system.decode_action(action))
        assert system.is_final(state)
        assert (state[system.HEAD, : len(heads)] == heads).all()


@pytest.mark.parametrize("heads", [[2, 1], [0, 0], ["_", 0]])
def test_the_oracle_refuses_what_is_no_tree(heads):
    with pytest.raises(InputError, match="whole tree"):
        trace_oracle(make_sentence(heads))


def make_labelled_example(heads):
    cells = [{"head": str(head), "deprel": f"r{word}"} for word, head in enumerate(heads, 1)]
    return Example(["w"] * len(heads), cells)


@given(draw_trees())
def test_lifting_and_restoring_always_give_trees(heads):
    lifted = pseudo_projective.lift_arcs(make_labelled_example(heads), marked=True)
    assert tree.is_tree(lifted.heads)
    assert not tree.find_non_projective(lifted.heads)
    assert tree.is_tree(
        pseudo_projective.restore_arcs(lifted.heads, [c["deprel"] for c in lifted.cells], ())
    )


def test_a_lifted_arc_is_restored_unless_pinned():
    lifted = pseudo_projective.lift_arcs(make_labelled_example([2, 0, 1]), marked=True)
    labels = [cells["deprel"] for cells in lifted.cells]
    assert pseudo_projective.restore_arcs(lifted.heads, labels, ()) == [2, 0, 1]
    assert pseudo_projective.restore_arcs(lifted.heads, labels, {3}) == [2, 0, 2]


@pytest.mark.parametrize(
    ("form", "lemma", "other", "its_lemma"),
    [
        ("Cities", "city", "ponies", "pony"),
        ("gemacht", "machen", "gesagt", "sagen"),
        ("PARIS", "Paris", "ROME", "Rome"),
        ("went", "go", "bent", None),
    ],
)
def test_lemma_rules_carry_over_to_other_words(form, lemma, other, its_lemma):
    rule = derive_rule(form, lemma)
    assert (apply_rule(rule, form), apply_rule(rule, other)) == (lemma, its_lemma)

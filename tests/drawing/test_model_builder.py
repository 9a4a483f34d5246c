from dataclasses import replace

from annotator.drawing.model import State
from annotator.drawing.model_builder import MAX_WORDS, build_diagram_model
from annotator.drawing.options import EXPORT_OPTIONS, SCREEN_OPTIONS
from annotator.drawing.overlay import EMPTY_OVERLAY, Overlay, merge_overlays
from annotator.drawing.rows import abbreviate_features
from annotator.treebank import provenance, word_notes
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence
from annotator.treebank.tagset import TagSet
from annotator.treebank.word_notes import NoteTarget
from tests.drawing.trees import (
    CONTRACTED,
    GAPPED,
    GLOSSED,
    NON_PROJECTIVE,
    WHALES,
    build_tree,
    mark_as_predicted,
)


def build_model(sentence, overlay=EMPTY_OVERLAY, **options):
    return build_diagram_model(sentence, overlay, replace(SCREEN_OPTIONS, **options))


def get_ids_with_state(state, items):
    return [getattr(i, "id", None) or i.dependent for i in items if state in i.state]


def get_lower_edges(build_model):
    return [(edge.head, edge.dependent, edge.label) for edge in build_model.edges if edge.below]


def test_predicted_uncertain_and_pinned_arcs_have_distinct_states():
    sentence = cell_edits.attach(mark_as_predicted(WHALES), 5, 3, "nmod")
    edges = build_model(sentence, Overlay(confidence={1: 0.5, 3: 0.99, 5: 0.1})).edges
    assert get_ids_with_state(State.PREDICTED, edges) == ["1", "2", "3", "4"]
    assert get_ids_with_state(State.UNCERTAIN, edges) == ["1"]
    assert get_ids_with_state(State.PINNED_HEAD | State.PINNED_LABEL, edges) == ["5"]


def test_manual_arcs_are_never_uncertain():
    edges = build_model(WHALES, Overlay(confidence={1: 0.1})).edges
    assert {edge.state for edge in edges} == {State.PLAIN}


def test_a_non_projective_arc_names_and_marks_its_causes():
    model = build_model(NON_PROJECTIVE)
    assert get_ids_with_state(State.NON_PROJECTIVE, model.edges) == ["5"]
    assert get_ids_with_state(State.NON_PROJECTIVE, model.nodes) == ["3"]
    assert "“began”" in model.edges[4].descriptions[0]


def test_invalid_trees_mark_the_invalid_nodes_and_edges():
    model = build_model(build_tree("a/2/x b/1/x c/0/root d/0/root e f/6/x g/3/x"))
    assert get_ids_with_state(State.INVALID, model.edges) == ["1", "2", "3", "4"]
    assert get_ids_with_state(State.UNATTACHED, model.nodes) == ["5"]
    assert get_ids_with_state(State.INVALID, model.nodes) == ["6"]


def test_export_options_omit_states_and_do_not_truncate_forms():
    sentence = cell_edits.set_cell(mark_as_predicted(NON_PROJECTIVE), 1, "form", "x" * 80)
    model = build_diagram_model(sentence, EMPTY_OVERLAY, EXPORT_OPTIONS)
    assert {item.state for item in model.edges + model.nodes} == {State.PLAIN}
    assert model.nodes[0].form == "x" * 80
    assert build_model(sentence).nodes[0].form.endswith("x…")


def test_only_labels_outside_the_tag_set_warn():
    model = build_model(build_tree("a/2/subj b/0/root c/2/nsubj:pass"), tagset=TagSet.load_ud())
    assert get_ids_with_state(State.UNKNOWN_LABEL, model.edges) == ["1"]


def test_enhanced_edges_that_repeat_an_arc_are_drawn_on_request():
    assert get_lower_edges(build_model(GAPPED)) == [
        ("5.1", "4", "punct"),
        ("5.1", "5", "nsubj"),
        ("2", "5.1", "conj"),
        ("5.1", "6", "obj"),
    ]
    assert len(get_lower_edges(build_model(GAPPED, repeated_edges=True))) == 7
    hidden = build_model(GAPPED, enhanced=False)
    assert get_lower_edges(hidden) == []
    assert "5.1" not in [node.id for node in hidden.nodes]


def test_only_an_unverified_enhanced_edge_is_marked_stale():
    sentence = build_tree(
        "We/2/nsubj/_/2:nsubj|4:nsubj sing/0/root/_/0:root and/4/cc/_/4:cc hum/2/conj/_/2:conj"
    )
    assert get_ids_with_state(State.STALE, build_model(sentence).edges) == []
    edited = cell_edits.set_cell(sentence, 4, "deprel", "parataxis")
    assert get_ids_with_state(State.STALE, build_model(edited).edges) == []
    predicted = provenance.treat_as_parser_output(edited, "other")
    assert get_ids_with_state(State.STALE, build_model(predicted).edges) == ["1"]


def test_rows_appear_where_they_are_filled_or_opened():
    assert build_model(WHALES).rows == ("upos",)
    assert build_model(CONTRACTED).rows == ("Gloss", "upos")
    assert build_model(WHALES, open_rows=("lemma",)).rows == ("lemma", "upos")


def test_a_comparison_highlights_only_the_differences():
    other = cell_edits.set_cell(cell_edits.attach(WHALES, 5, 3, "nmod"), 2, "upos", "NOUN")
    model = build_model(WHALES, Overlay(compared=(("B", other),), name="A"))
    assert get_ids_with_state(State.FADED, model.edges) == ["1", "2", "3", "4"]
    assert get_lower_edges(model) == [("3", "5", "nmod")]
    assert model.nodes[1].cells["upos"].lines == ("VERB", "≠ NOUN")
    assert model.annotators == ("A", "B")


def test_an_annotation_of_other_words_is_not_compared():
    assert build_model(WHALES, Overlay(compared=(("B", CONTRACTED),))) == build_model(WHALES)


def test_an_undrawable_sentence_has_an_error_message():
    assert "cannot be drawn" in build_model(Sentence("1\tbroken\n")).error_message
    assert "split it" in build_model(Sentence.from_forms("a" * (MAX_WORDS + 1))).error_message


def test_merged_overlays_keep_every_problem():
    merged = merge_overlays(
        [Overlay(problems={1: "a"}, highlighted={1}), Overlay(problems={1: "b"})]
    )
    assert (merged.problems, merged.highlighted) == ({1: "a\nb"}, {1})


def test_any_column_or_misc_key_is_a_row():
    model = build_model(GLOSSED, rows=("deprel", "RX", "gloss", "MSeg", "Absent"))
    assert model.rows == ("MSeg", "RX", "deprel")
    assert [cell.lines for cell in model.nodes[0].cells.values()] == [
        ("tama-ku",),
        ("N",),
        ("nsubj",),
    ]


def test_morphemes_are_split_with_the_hyphens_of_their_glosses():
    first, second = build_model(GLOSSED).nodes
    assert first.cells["MSeg"].morphemes == ("tama", "-ku")
    assert second.cells["MSeg"].morphemes == ("ni-", "li", "-a")
    assert second.cells["MGloss"].morphemes == ("3PL-", "sleep", "-PST.REMOTE")


def test_a_gloss_with_another_morpheme_count_is_marked():
    node = build_model(cell_edits.set_misc(GLOSSED, 1, "MGloss", "dog")).nodes[0]
    assert State.UNKNOWN_LABEL in node.cells["MGloss"].state
    assert node.descriptions == ("MSeg has 2 morphemes, but MGloss has 1",)


def test_the_misc_row_omits_pins_and_notes():
    sentence = word_notes.set_note(
        provenance.pin(mark_as_predicted(WHALES), 1), 1, NoteTarget.ARC, "x"
    )
    model = build_model(cell_edits.set_misc(sentence, 1, "A", "b"), rows=("misc",))
    assert model.nodes[0].cells["misc"].lines == ("A=b",)
    assert get_ids_with_state(State.HAS_NOTE, model.edges) == ["1"]


def test_cells_that_were_accepted_unseen_are_still_drawn_as_predicted():
    cells = [{"lemma": "x"}] * len(WHALES.words)
    parsed = provenance.apply_parse(mark_as_predicted(WHALES), cells, "test")
    node = build_model(provenance.accept(parsed, "a", ["upos"]), rows=("lemma", "upos")).nodes[0]
    assert [cell.state for cell in node.cells.values()] == [State.PREDICTED, State.PLAIN]


def test_a_folded_word_hides_its_descendants_and_their_edges():
    model = build_model(GAPPED, folded=frozenset({5}))
    assert [node.form for node in model.nodes] == ["Sue", "likes", "tea", "Al +2", "likes"]
    assert not {"4", "6"} & {end for edge in model.edges for end in edge[:2]}


def test_abbreviated_features_keep_layers_and_the_names_of_yes_values():
    features = ("Case=Nom", "Number[psor]=Plur", "Poss=Yes", "Person=3")
    assert abbreviate_features(features) == ("Nom", "Plur[psor]", "Poss.3")

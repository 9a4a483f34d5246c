import random

import pytest

from annotator.enhancement.graph_updates import enhance_sentence, follow_tree_edit
from annotator.enhancement.model import load_bundled_enhancer
from annotator.treebank import enhanced, provenance, stale_edges
from annotator.treebank.edits import cell_edits, graph_edits
from annotator.treebank.enhanced import Edge
from tests.enhancement.samples import (
    CONTROL,
    COORDINATION,
    COORDINATION_DEPS,
    RELATIVE_CLAUSE,
    build_sentence,
    list_deps,
)
from tests.treebank.samples import get_validator_errors


def enhance(sentence, language="en", **options):
    return enhance_sentence(sentence, load_bundled_enhancer(language), **options)


def follow_edit(before, after):
    return follow_tree_edit(before, after, load_bundled_enhancer("en"))


def create_manual_graph():
    return provenance.strip_marks(enhance(COORDINATION))


def create_parsed_graph():
    cells = [{"upos": w.upos, "head": w.head, "deprel": w.deprel} for w in COORDINATION.words]
    return enhance(provenance.apply_parse(provenance.clear_annotation(COORDINATION), cells, "test"))


@pytest.mark.parametrize(
    ("sentence", "language", "expected"),
    [
        (COORDINATION, "en", COORDINATION_DEPS),
        (COORDINATION, None, COORDINATION_DEPS),
        (CONTROL, "en", ["2:nsubj|4:nsubj:xsubj", "0:root", "4:mark", "2:xcomp"]),
        (CONTROL, "wo", ["2:nsubj|4:nsubj", "0:root", "4:mark", "2:xcomp"]),
        (RELATIVE_CLAUSE, "en", ["0:root|3:nsubj", "1:ref", "1:acl:relcl"]),
    ],
)
def test_each_enhancement_is_predicted(sentence, language, expected):
    assert list_deps(enhance(sentence, language)) == expected


def test_predicted_edges_in_a_manual_sentence_are_not_gold():
    gold_cells = provenance.get_gold_cells(enhance(COORDINATION))
    assert all("deps" not in cells and "head" in cells for cells in gold_cells)


def test_manual_cells_survive_repeated_enhancement_unless_overwritten():
    partial = cell_edits.set_cell(COORDINATION, 6, "deps", "2:obl:at")
    twice = enhance(enhance(partial))
    assert list_deps(twice) == [*COORDINATION_DEPS[:5], "2:obl:at"]
    assert list_deps(enhance(twice, overwrite=True)) == COORDINATION_DEPS


def test_a_sentence_without_a_tree_is_unchanged():
    detached = cell_edits.detach(COORDINATION, 6)
    assert enhance(detached) == detached


@pytest.mark.parametrize("create_graph", [create_manual_graph, create_parsed_graph])
def test_the_graph_follows_a_correction(create_graph):
    before = create_graph()
    after = follow_edit(before, cell_edits.attach(before, 4, 2, "advcl"))
    assert (after.words[0].deps, after.words[3].deps) == ("2:nsubj", "2:advcl")
    assert not provenance.is_externally_edited(after)
    assert (
        list_deps(follow_edit(after, cell_edits.attach(after, 4, 2, "conj"))) == COORDINATION_DEPS
    )


@pytest.mark.parametrize("create_graph", [create_manual_graph, create_parsed_graph])
def test_manual_edges_and_deletions_survive_a_correction(create_graph):
    sentence = create_graph()
    for edit in (
        lambda s: graph_edits.add_edge(s, 6, 1, "nmod:in"),
        lambda s: graph_edits.remove_edge(s, Edge("4", "1", "nsubj")),
        lambda s: cell_edits.set_cell(s, 1, "deprel", "nsubj:pass"),
        lambda s: cell_edits.set_cell(s, 5, "lemma", "at"),
    ):
        sentence = follow_edit(sentence, edit(sentence))
    assert sentence.words[0].deps == "2:nsubj:pass"
    assert "1:nmod:in" in sentence.words[5].deps
    assert stale_edges.find_unverified_stale_edges(sentence) == []


def test_completing_a_tree_adds_its_enhancements():
    before = graph_edits.copy_tree_to_graph(cell_edits.detach(COORDINATION, 6))
    after = follow_edit(before, cell_edits.attach(before, 6, 4, "obl"))
    assert list_deps(after) == COORDINATION_DEPS


@pytest.mark.parametrize("seed", range(4))
def test_random_trees_get_valid_graphs_that_stay_valid(seed):
    rng = random.Random(seed)
    labels = ["conj", "conj", "cc", "nsubj", "obj", "xcomp", "acl:relcl", "obl", "case", "mark"]
    sentences = []
    for number in range(25):
        items = ["go/VERB/0/root"] + [
            f"{rng.choice(['that', 'in', '&', 'see'])}/{rng.choice(['PRON', 'VERB', 'NOUN'])}/"
            f"{rng.randint(1, word - 1)}/{rng.choice(labels)}/_/{rng.choice(['_', 'PronType=Rel'])}"
            for word in range(2, 12)
        ]
        sentence = provenance.strip_marks(enhance(build_sentence(" ".join(items), str(number))))
        word = rng.randint(3, 11)
        moved = cell_edits.attach(sentence, word, rng.randint(1, word - 1), rng.choice(labels))
        for each in (sentence, follow_edit(sentence, moved)):
            assert len(enhanced.find_reachable_nodes(each.rows)) == 12
            sentences.append(each.with_meta("sent_id", str(len(sentences))))
    assert get_validator_errors(*sentences) == []

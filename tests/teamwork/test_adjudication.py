import random

import pytest

from annotator.teamwork.adjudication import create_adjudication_draft, merge_by_vote
from annotator.teamwork.cells import format_cell_location
from annotator.teamwork.conflicts import (
    find_conflicting_cells,
    list_cell_candidates,
    read_versions,
    resolve_cell,
)
from annotator.teamwork.disagreements import (
    ARC_COLUMNS,
    Disagreement,
    find_disagreements,
    finish_adjudication,
    is_under_adjudication,
    list_candidates,
    resolve_disagreement,
)
from annotator.teamwork.partition import partition_sentences
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits, sentence_edits, word_edits
from annotator.treebank.tree import is_tree
from tests.scoring.builders import (
    LECTURE,
    SPACE_WHALES,
    WHALES,
    build_annotation,
    build_flat_tree,
    build_tree,
    mark_as_parsed,
)
from tests.treebank import samples


def test_draft_keeps_agreed_cells_and_lists_disagreements():
    retagged = cell_edits.set_cell(SPACE_WHALES, 2, "upos", "NOUN")
    same, draft = create_adjudication_draft(
        [
            build_annotation("a", LECTURE, WHALES),
            build_annotation("b", retagged, LECTURE),
            build_annotation("c", SPACE_WHALES),
        ]
    )
    assert same == LECTURE
    assert find_disagreements(draft) == [Disagreement(2, ("upos",)), Disagreement(5, ARC_COLUMNS)]
    assert (draft.words[4].head, draft.words[1].upos) == ("3", "VERB")
    assert not provenance.is_manual(draft)
    assert not provenance.can_parser_modify(draft)


def test_candidates_list_their_annotators():
    versions = {"a": WHALES, "b": SPACE_WHALES, "c": WHALES}
    assert list_candidates(Disagreement(5, ARC_COLUMNS), versions) == [
        (("2", "obl"), ["a", "c"]),
        (("3", "nmod"), ["b"]),
    ]


def test_manual_arc_resolves_disagreement():
    draft = cell_edits.attach(merge_by_vote([WHALES, SPACE_WHALES]), 5, 1, "nmod")
    assert is_under_adjudication(draft)
    assert find_disagreements(draft) == []
    assert finish_adjudication(draft, "lead").comments == (
        "# sent_id = whales",
        "# status = done",
        "# annotator = lead",
    )


def test_empty_column_is_excluded_from_vote():
    untagged = WHALES.with_words([word._replace(upos="_") for word in WHALES.words])
    assert merge_by_vote([untagged, WHALES]) == WHALES


def test_agreed_second_root_is_a_disagreement():
    draft = merge_by_vote([build_tree("a/0/root b/0/root")] * 2)
    assert (draft.heads, find_disagreements(draft)) == ((0, 1), [Disagreement(2, ARC_COLUMNS)])


def test_unaligned_words_are_disagreements():
    (draft,) = create_adjudication_draft(
        [
            build_annotation("a", LECTURE),
            build_annotation("b", word_edits.merge_words(LECTURE, 4, 5)),
        ]
    )
    assert [disagreement.word for disagreement in find_disagreements(draft)] == [3, 4, 5]


def test_unfinished_sentence_is_kept_but_excluded_from_vote():
    unfinished = mark_as_parsed(LECTURE)
    drafts = create_adjudication_draft(
        [
            build_annotation("a", mark_as_parsed(SPACE_WHALES), unfinished),
            build_annotation("b", WHALES),
        ]
    )
    assert drafts == [WHALES, unfinished]


def test_draft_restores_order_of_partitioned_files():
    sentences = [build_flat_tree(f"word{n} other", f"s{n}") for n in range(30)]
    subsets = partition_sentences(sentences, ["a", "b", "c"], 20)
    assert (
        create_adjudication_draft(
            [build_annotation(name, *subset) for name, subset in subsets.items()]
        )
        == sentences
    )


def test_resolution_updates_enhanced_graph():
    own = samples.CONTRACTED
    word = next(int(w.id) for w in own.words if w.deprel == "nsubj")
    other = cell_edits.set_cell(own, word, "deprel", "obj")
    draft = merge_by_vote([own, other])
    disagreement = Disagreement(word, ARC_COLUMNS)
    result = finish_adjudication(
        resolve_disagreement(draft, disagreement, disagreement.get_values(other), [own, other]), ""
    )
    assert result.rows == other.rows


def test_random_resolutions_preserve_tree():
    rng = random.Random(0)
    for _ in range(150):
        size = rng.randint(1, 7)
        versions = {
            name: build_tree(
                " ".join(f"w/{rng.randint(0, size)}/{rng.choice('xy')}" for _ in range(size))
            )
            for name in "abc"[: rng.randint(1, 3)]
        }
        draft = merge_by_vote(list(versions.values()))
        for _ in range(10):
            assert is_tree(draft.heads)
            if disagreements := find_disagreements(draft):
                disagreement = rng.choice(disagreements)
                values = rng.choice(list_candidates(disagreement, versions)).values
                draft = resolve_disagreement(draft, disagreement, values, list(versions.values()))
                assert disagreement.get_values(draft) == values or values[0] == str(
                    disagreement.word
                )
                assert not provenance.is_externally_edited(draft)


def adjudicate_versions(*versions):
    return create_adjudication_draft(
        [build_annotation(name, *version) for name, version in zip("abc", versions, strict=False)]
    )


def test_misc_and_comments_of_every_annotator_are_kept():
    first = cell_edits.set_note(cell_edits.set_misc(WHALES, 1, "Gloss", "scientist"), "unsure")
    second = cell_edits.set_note(cell_edits.set_misc(WHALES, 3, "Gloss", "whale"), "see 4.2")
    (merged,) = adjudicate_versions([first], [second.with_meta("text_fr", "Baleines")])
    assert [word.misc for word in merged.words[:3]] == ["Gloss=scientist", "_", "Gloss=whale"]
    assert (merged.meta("note"), merged.meta("text_fr")) == ("unsure; see 4.2", "Baleines")
    assert not is_under_adjudication(merged)


def test_differing_glosses_become_a_conflict_before_the_arcs_are_decided():
    first = cell_edits.set_misc(WHALES, 3, "Gloss", "whale")
    second = cell_edits.set_misc(SPACE_WHALES, 3, "Gloss", "cetacean")
    (draft,) = adjudicate_versions([first], [second], [second])
    versions = read_versions(draft)
    (cell,) = find_conflicting_cells(versions)
    assert list_cell_candidates(versions, cell) == [
        (("Gloss=cetacean",), ["b, c"]),
        (("Gloss=whale",), ["a"]),
    ]
    resolved = resolve_cell(versions, cell, ("Gloss=whale",))
    assert "Gloss=whale" in resolved.words[2].misc
    assert "conflict" not in resolved.source
    assert find_disagreements(resolved) == [Disagreement(5, ARC_COLUMNS)]
    assert not provenance.is_externally_edited(resolved)


@pytest.mark.parametrize("has_ids", [True, False])
def test_retyped_word_gives_one_sentence_with_both_spellings(has_ids):
    versions = [LECTURE, WHALES], [LECTURE, cell_edits.set_cell(WHALES, 3, "form", "wales")]
    if not has_ids:
        versions = [[s.with_meta("sent_id", None) for s in version] for version in versions]
    _, merged = adjudicate_versions(*versions)
    versions = read_versions(merged)
    assert [version.sentences[0].forms[2] for version in versions] == ["whales", "wales"]
    assert [format_cell_location(merged, c) for c in find_conflicting_cells(versions)] == [
        "3 whales · FORM"
    ]


def test_sentence_that_was_both_split_and_retyped_is_emitted_once():
    halves = sentence_edits.split_sentence(cell_edits.set_cell(WHALES, 3, "form", "wales"), 4)
    assert len(adjudicate_versions([LECTURE, WHALES], [LECTURE, *halves])) == 2


def test_column_that_nobody_verified_stays_unverified():
    first, second = (
        provenance.accept(mark_as_parsed(version), name, visible_columns=())
        for name, version in (
            ("a", WHALES),
            ("b", cell_edits.set_cell(SPACE_WHALES, 2, "upos", "X")),
        )
    )
    (draft,) = adjudicate_versions([first], [second])
    (disagreement,) = find_disagreements(draft)
    result = finish_adjudication(
        resolve_disagreement(draft, disagreement, ("2", "obl"), []), "lead"
    )
    assert provenance.get_unverified_columns(result) == {"upos"}

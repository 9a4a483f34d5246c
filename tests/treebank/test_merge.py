import random
from pathlib import Path

import pytest

from annotator.formats.conllu.reader import read_file, read_text
from annotator.formats.conllu.writer import serialize
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits, sentence_edits, word_edits
from annotator.treebank.merge.conflicts import has_conflict, read_conflict
from annotator.treebank.merge.three_way import merge_treebanks
from annotator.treebank.sentence import Sentence
from annotator.treebank.tree import is_tree
from tests.scoring.builders import (
    LECTURE,
    SPACE_WHALES,
    WHALES,
    build_flat_tree,
    build_tree,
    mark_as_parsed,
)
from tests.treebank import samples
from tests.treebank.random_edits import apply_random_edit

PARSED = mark_as_parsed(WHALES)


def merge_without_conflict(base, ours, theirs):
    """The merged sentence, whose rows must not depend on which side is ours."""
    results = merge_treebanks([base], [ours], [theirs]), merge_treebanks([base], [theirs], [ours])
    assert [result.conflicts for result in results] == [[], []]
    assert results[0].sentences[0].rows == results[1].sentences[0].rows
    return results[0].sentences[0]


def merge_with_conflict(base, ours, theirs):
    """The one conflict, which must survive being saved."""
    result = merge_treebanks([base], [ours] if ours else [], [theirs] if theirs else [])
    (conflict,) = result.conflicts
    (saved,) = read_text(serialize(result.sentences)).sentences
    assert read_conflict(saved) == (conflict.ours, conflict.theirs, conflict.reasons)
    return conflict


def set_label(sentence, word, deprel):
    return cell_edits.set_cell(sentence, word, "deprel", deprel)


def reparse_like(sentence, like):
    cells = [{"head": word.head, "deprel": word.deprel} for word in like.words]
    return provenance.apply_parse(sentence, cells, "newer")


@pytest.mark.parametrize("base", [WHALES, PARSED, provenance.accept(PARSED, "a"), samples.PLUS])
def test_neighbouring_words_and_cells_merge(base):
    def ours(sentence):
        return set_label(sentence, 1, "csubj")

    def theirs(sentence):
        return cell_edits.set_cell(set_label(sentence, 2, "ROOT"), 1, "upos", "X")

    assert merge_without_conflict(base, ours(base), theirs(base)) == theirs(ours(base))


def test_the_same_cell_conflicts_and_each_version_has_the_others_other_changes():
    conflict = merge_with_conflict(
        WHALES, set_label(WHALES, 5, "nmod"), set_label(set_label(WHALES, 5, "advcl"), 1, "x")
    )
    assert conflict.reasons == ("DEPREL of word 5 (space) is nmod in ours, advcl in theirs",)
    assert conflict.ours == set_label(set_label(WHALES, 5, "nmod"), 1, "x")
    assert conflict.theirs == set_label(set_label(WHALES, 5, "advcl"), 1, "x")


def test_a_cycle_is_a_conflict():
    ours, theirs = cell_edits.attach(WHALES, 3, 5), cell_edits.attach(WHALES, 5, 3)
    conflict = merge_with_conflict(WHALES, ours, theirs)
    assert "a cycle through words 3, 5" in conflict.reasons[0]
    assert (conflict.ours, conflict.theirs) == (ours, theirs)


def test_a_cycle_does_not_cost_the_other_arcs():
    ours, theirs = (
        cell_edits.attach(WHALES, 3, 5),
        cell_edits.attach(cell_edits.attach(WHALES, 5, 3), 6, 1),
    )
    assert merge_with_conflict(WHALES, ours, theirs).ours == cell_edits.attach(ours, 6, 1)


def test_a_second_root_is_a_conflict():
    base = build_tree("a b c")
    assert (
        "several roots"
        in merge_with_conflict(
            base, cell_edits.attach(base, 1, 0), cell_edits.attach(base, 2, 0)
        ).reasons[0]
    )


def test_differing_tokenization_is_a_conflict():
    ours, theirs = word_edits.merge_words(WHALES, 4, 5), set_label(WHALES, 1, "x")
    conflict = merge_with_conflict(WHALES, ours, theirs)
    assert conflict.reasons[0].startswith("the tokenization differs: ours has 4 (from")
    assert (conflict.ours, conflict.theirs) == (ours, theirs)


def test_a_moved_word_boundary_is_tokenization_but_a_corrected_form_is_a_cell():
    base = build_flat_tree("ab c").with_meta("text", "ab c")
    assert (
        "tokenization"
        in merge_with_conflict(base, build_flat_tree("a bc"), set_label(base, 2, "x")).reasons[0]
    )
    merged = merge_without_conflict(
        base, cell_edits.set_cell(base, 1, "form", "x"), cell_edits.set_cell(base, 2, "form", "y")
    )
    assert (merged.forms, merged.text) == (("x", "y"), "x y")


def test_new_tokenization_overrides_predictions_and_keeps_a_note():
    ours = word_edits.merge_words(PARSED, 4, 5)
    theirs = cell_edits.set_note(reparse_like(PARSED, SPACE_WHALES), "odd")
    assert merge_without_conflict(PARSED, ours, theirs) == cell_edits.set_note(ours, "odd")


def test_a_manual_cell_overrides_a_predicted_cell():
    merged = merge_without_conflict(
        PARSED, provenance.pin(PARSED, 5), reparse_like(PARSED, set_label(SPACE_WHALES, 1, "x"))
    )
    assert [word.deprel for word in merged.words] == ["x", "root", "obj", "case", "obl", "punct"]
    assert provenance.get_protected_cells(merged)[4] == {"head": "2", "deprel": "obl"}
    assert (provenance.get_status(merged), provenance.can_parser_modify(merged)) == ("draft", True)


def test_done_owns_every_cell():
    done = provenance.accept(PARSED, "a")
    assert merge_without_conflict(PARSED, done, reparse_like(PARSED, SPACE_WHALES)) == done
    assert merge_without_conflict(done, done, mark_as_parsed(SPACE_WHALES)) == done
    assert (
        "DEPREL of word 5"
        in merge_with_conflict(PARSED, done, set_label(PARSED, 5, "nmod")).reasons[0]
    )
    assert (
        merge_without_conflict(PARSED, done, provenance.accept(PARSED, "b")).meta("annotator")
        == "a, b"
    )


def test_two_parsers_never_conflict_and_their_arcs_make_a_tree():
    ours, theirs = (
        reparse_like(PARSED, cell_edits.attach(WHALES, 3, 5)),
        reparse_like(PARSED, SPACE_WHALES),
    )
    result = merge_treebanks([PARSED], [ours], [theirs])
    (merged,) = result.sentences
    assert (result.conflicts, provenance.get_status(merged)) == ([], "parsed")
    assert is_tree(merged.heads)
    assert provenance.can_parser_modify(merged)


def test_predicted_cells_do_not_enter_a_manual_tree():
    base = provenance.clear_annotation(LECTURE)
    theirs = provenance.apply_parse(base, samples.predict_cells(base), "test")
    assert merge_without_conflict(base, LECTURE, theirs) == LECTURE


def test_cells_emptied_by_blind_annotation_have_no_priority():
    blind = cell_edits.attach(provenance.remove_predicted_cells(PARSED), 1, 2, "csubj")
    result = merge_treebanks([PARSED], [blind], [set_label(PARSED, 5, "nmod")])
    fixed = provenance.get_protected_cells(result.sentences[0])
    assert (result.conflicts, fixed[0]["deprel"], fixed[4]) == ([], "csubj", {"deprel": "nmod"})


def test_edits_made_in_a_text_editor_merge_and_stay_protected():
    ours, theirs = (Sentence(PARSED.source.replace(old, "x")) for old in ("nsubj", "obl"))
    merged = merge_without_conflict(PARSED, ours, theirs)
    assert [word.deprel for word in merged.words].count("x") == 2
    assert provenance.is_externally_edited(merged)
    assert not any(provenance.get_pins(merged))


def test_comments_and_misc_merge_by_key():
    ours = cell_edits.set_misc(cell_edits.set_note(WHALES, "ours"), 1, "Gloss", "g")
    theirs = cell_edits.set_space_after(cell_edits.set_flag(WHALES, True), 1, False)
    merged = merge_treebanks([WHALES], [ours], [theirs]).sentences[0]
    assert (cell_edits.get_note(merged), cell_edits.is_flagged(merged)) == ("ours", True)
    assert merged.words[0].misc == "Gloss=g|SpaceAfter=No"
    assert (
        "note is “ours”"
        in merge_with_conflict(WHALES, ours, cell_edits.set_note(WHALES, "theirs")).reasons[0]
    )


def test_deletion_conflicts_with_a_manual_edit_but_not_with_a_prediction():
    edited = set_label(WHALES, 1, "x")
    assert merge_with_conflict(WHALES, None, edited).theirs == edited
    assert merge_with_conflict(WHALES, edited, None).ours == edited
    assert merge_treebanks([PARSED], [], [reparse_like(PARSED, SPACE_WHALES)]) == ([], [])


def test_an_unreadable_sentence_is_kept_on_both_sides():
    broken = Sentence(WHALES.source.replace("\tobj\t", " obj "))
    result = merge_treebanks([WHALES], [set_label(WHALES, 1, "x")], [broken])
    assert read_conflict(result.sentences[0]).theirs == broken


@pytest.mark.parametrize("with_ids", [True, False])
def test_added_deleted_and_moved_sentences(with_ids):
    a, b, c, d, x, y = (build_flat_tree(f"{n} {n}{n}", n if with_ids else None) for n in "abcdxy")
    edited = set_label(c, 2, "obj")
    assert merge_treebanks([a, b, c, d], [a, x, edited, d], [c, d, a, b, y]) == (
        [edited, d, a, x, y],
        [],
    )
    assert merge_treebanks([a], [a, x], [a, x, y]).sentences == [a, x, y]


def test_equal_sentences_without_ids_are_matched_by_position():
    same = build_flat_tree("Thank you")
    one, other = set_label(same, 2, "obj"), set_label(same, 2, "iobj")
    assert merge_treebanks([same] * 3, [one, same, one], [same, other, same]) == (
        [one, other, one],
        [],
    )


def test_renumbered_ids_do_not_mislead():
    base = [build_flat_tree("a b", "1"), build_flat_tree("c d", "2")]
    ours = [build_flat_tree("x y", "1"), build_flat_tree("a b", "2"), build_flat_tree("c d", "3")]
    merged = merge_treebanks(base, ours, [set_label(base[0], 2, "obj"), base[1]])
    assert merged == ([ours[0], set_label(ours[1], 2, "obj"), ours[2]], [])


def test_a_split_sentence_conflicts_with_an_edit_and_loses_no_word():
    halves = sentence_edits.split_sentence(WHALES, 4)
    result = merge_treebanks([WHALES], halves, [set_label(WHALES, 5, "x")])
    assert [sentence.forms for sentence in result.sentences] == [half.forms for half in halves]
    assert [each.theirs for each in result.conflicts] == [set_label(WHALES, 5, "x")]


def merge_case(name):
    directory = Path(__file__).parent / "cases" / name
    paths = (directory / f"{side}.conllu" for side in ("base", "ours", "theirs"))
    versions = [read_file(path, strict=False).sentences for path in paths]
    return merge_treebanks(*versions), *versions


def test_a_shared_unreadable_sentence_does_not_block_the_merge():
    result, base, ours, theirs = merge_case("merge-unreadable")
    assert result == ([theirs[0], base[1], ours[2], base[3]], [])


def test_an_edit_does_not_move_to_another_sentence_with_the_same_id():
    result, base, ours, theirs = merge_case("merge-reused-id")
    assert [(each.ours, each.theirs) for each in result.conflicts] == [(ours[1], theirs[1])]
    translated = base[1].with_meta("text_de", "Die Katze sieht ein Pferd.")
    assert "replaced" in merge_with_conflict(base[1], translated, ours[1]).reasons[0]


def test_an_edit_does_not_move_to_another_word():
    replaced = cell_edits.set_cell(WHALES, 3, "form", "ships")
    lemma = cell_edits.set_cell(WHALES, 3, "lemma", "whale2")
    assert "FORM of word 3" in merge_with_conflict(WHALES, replaced, lemma).reasons[0]
    corrected = cell_edits.set_cell(WHALES, 3, "form", "Whale")
    assert merge_without_conflict(WHALES, corrected, lemma).words[2][1:3] == ("Whale", "whale2")


def apply_random_history(sentence, rng):
    for _ in range(rng.randint(0, 3)):
        word, head = rng.randint(1, len(sentence.words)), rng.randint(0, len(sentence.words))
        action_draw = rng.random()
        if action_draw < 0.3:
            sentence = provenance.apply_parse(
                sentence, samples.predict_cells(sentence, rng), "test"
            )
        elif action_draw < 0.4 and is_tree(sentence.heads):
            sentence = provenance.accept(sentence, rng.choice("ab"))
        elif action_draw < 0.8 and word != head:
            sentence = cell_edits.attach(sentence, word, head, rng.choice(["obj", None]))
        else:
            sentence = apply_random_edit(sentence, rng)
    return sentence


def test_no_manual_change_is_lost_and_no_prediction_becomes_manual():
    starts = [provenance.clear_annotation(WHALES), PARSED, WHALES, samples.CONTRACTED, samples.PLUS]
    for seed in range(500):
        rng = random.Random(seed)
        base = apply_random_history(rng.choice(starts), rng)
        sides = apply_random_history(base, rng), apply_random_history(base, rng)
        result = merge_treebanks([base], sides[:1], sides[1:])
        assert merge_treebanks([base], sides[:1], [base]).sentences == [sides[0]], seed
        assert not any(sentence.fault for sentence in result.sentences), seed
        assert sum(map(has_conflict, result.sentences)) == len(result.conflicts), seed
        if any(each.forms != base.forms for each in sides):
            continue
        (merged,) = result.sentences
        versions = read_conflict(merged)[:2] if result.conflicts else (merged, merged)
        for side, version in zip(sides, versions, strict=True):
            assert is_tree(version.heads) or not all(is_tree(each.heads) for each in sides), seed
            for index, cells in enumerate(provenance.get_protected_cells(side)):
                for column, value in cells.items():
                    if value != getattr(base.words[index], column):
                        assert (
                            provenance.get_protected_cells(version)[index].get(column) == value
                        ), seed
            for index, cells in enumerate(provenance.get_protected_cells(version)):
                manual_cells = [provenance.get_protected_cells(each)[index] for each in sides]
                for column, value in cells.items():
                    assert value == "_" or any(value == p.get(column) for p in manual_cells), seed

import pytest

from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from annotator.treebank.edits.sentence_edits import (
    create_sentence,
    merge_sentences,
    split_sentence,
    transfer_boundary_comments,
)
from annotator.treebank.edits.word_edits import (
    delete_word,
    dissolve_multiword,
    insert_word,
    make_multiword,
    merge_words,
    split_word,
)
from annotator.treebank.errors import EditRefused
from annotator.treebank.merge.conflicts import SentenceConflict
from tests.treebank.samples import (
    CONTRACTED,
    PLUS,
    SPANISH,
    WHALES,
    get_validator_errors,
    join_column,
)


def test_a_split_renumbers_heads_deps_ranges_and_empty_nodes():
    result = split_word(CONTRACTED, 1, ["W", "e"])
    assert join_column(result, "id") == "1 2 3-4 3 4 5 6 7 8 9 10-11 10 11 11.1 12"
    assert (result.words[0].head, result.words[0].deps) == ("5", "5:nsubj|7:nsubj")
    assert (result.words[8].deps, cell_edits.get_row(result, "11.1").misc) == (
        "11.1:nsubj",
        "CopyOf=5",
    )
    assert result.text == CONTRACTED.text


def test_a_split_loses_no_features_and_a_merge_undoes_it():
    result = split_word(WHALES, 5, ["sp", "a", "ce"])
    assert result.words[4][2:9] == WHALES.words[4][2:9]
    assert result.text == WHALES.text
    assert merge_words(result, 5, 7) == WHALES


def test_a_split_into_a_multiword_token_moves_space_after_to_it():
    result = split_word(WHALES, 5, ["the", "sky"], multiword=True)
    assert [(r.id, r.form, r.misc) for r in result.rows[4:7]] == [
        ("5-6", "space", "SpaceAfter=No"),
        ("5", "the", "_"),
        ("6", "sky", "_"),
    ]
    assert merge_words(result, 5, 6) == WHALES


def test_a_split_inside_a_multiword_token_widens_it():
    assert join_column(split_word(SPANISH, 3, ["l", "o"]), "id") == "1-4 1 2 3 4 5 6-7 6 7 8"


def test_no_range_is_left_backwards_or_over_one_word():
    assert join_column(delete_word(SPANISH, 1), "id") == "1-2 1 2 3 4-5 4 5 6"
    assert join_column(delete_word(SPANISH, 5), "id") == "1-3 1 2 3 4 5 6"
    assert join_column(merge_words(SPANISH, 2, 3), "id") == "1-2 1 2 3 4-5 4 5 6"
    assert merge_words(SPANISH, 5, 6).forms[4] == "del"


def test_a_merged_word_has_the_annotation_of_its_head_part():
    merged = merge_words(WHALES, 4, 5, "from space")
    assert merged.words[3][1:] == ("from space", *WHALES.words[4][2:])
    assert merged.text == WHALES.text


def test_deleting_reattaches_dependents_and_updates_the_text():
    assert delete_word(WHALES, 5).heads == (2, 0, 2, 2, 2)
    assert delete_word(WHALES, 5).text == "Scientists count whales from."
    assert delete_word(CONTRACTED, 7).text == "We don't sing and dance they can't."
    assert get_validator_errors(delete_word(WHALES, 2)) == []


def test_inserting_spaces_the_word_as_a_writer_would():
    assert insert_word(WHALES, 5, "today").text == "Scientists count whales from space today."
    assert insert_word(WHALES, 3, ",").text == "Scientists count whales, from space."
    assert insert_word(SPANISH, 0, "Oye").text == "Oye " + SPANISH.text
    assert join_column(insert_word(SPANISH, 1, "se"), "id").startswith("1-4 1 2 3 4 5")


def test_multiword_tokens_are_made_and_dissolved():
    dissolved = dissolve_multiword(CONTRACTED, 10)
    assert (dissolved.text, get_validator_errors(dissolved)) == (CONTRACTED.text, [])
    assert make_multiword(dissolved, 9, 10) == CONTRACTED
    assert dissolve_multiword(SPANISH, 5).text == "Dámelo antes de el mediodía"
    assert make_multiword(dissolve_multiword(SPANISH, 5), 5, 6, "del") == SPANISH


def test_plus_columns_follow_their_words():
    result = split_word(split_word(PLUS, 2, ["ga", "ve"]), 1, ["New", "York"])
    assert [word.extra for word in result.words] == [
        ("B-LOC", "*"),
        ("I-LOC", "*"),
        ("O", "1:VPC"),
        ("O", "1"),
        ("O", "1"),
    ]
    assert merge_words(merge_words(result, 1, 2), 2, 3) == PLUS
    assert [w.extra[1] for w in merge_sentences(PLUS, PLUS).words[3:]] == ["*", "2:VPC", "2"]
    assert create_sentence(["Hi"], PLUS).words[0].extra == ("_", "_")


def test_a_merged_sentence_keeps_both_trees_under_one_root():
    merged = merge_sentences(WHALES, CONTRACTED)
    assert merged.heads == (*WHALES.heads, *(h + 6 if h else 2 for h in CONTRACTED.heads))
    assert (merged.sent_id, merged.text) == ("whales", f"{WHALES.text} {CONTRACTED.text}")
    assert get_validator_errors(merged) == []
    first, second = split_sentence(merged, 7)
    assert (first, second.rows, second.text) == (WHALES, CONTRACTED.rows, CONTRACTED.text)


def test_merging_keeps_the_notes_and_translations_of_both():
    one, two = (
        cell_edits.set_note(s.with_meta("text_de", t), t)
        for s, t in ((WHALES, "A."), (SPANISH, "B."))
    )
    assert merge_sentences(one, two).comments[2:] == (
        "# text_de = A. B.",
        "# note = A.",
        "# note = B.",
    )


def test_merging_an_accepted_sentence_with_an_unaccepted_one_accepts_nothing():
    assert (
        provenance.get_status(merge_sentences(provenance.accept(WHALES, "A"), CONTRACTED)) is None
    )


def test_each_half_of_a_split_sentence_is_valid_under_its_own_id():
    halves = split_sentence(CONTRACTED, 8, taken={"contracted-2"})
    assert [half.sent_id for half in halves] == ["contracted", "contracted-3"]
    assert get_validator_errors(*halves) == []


def test_newpar_is_transferred_from_a_deleted_sentence():
    assert transfer_boundary_comments(CONTRACTED, WHALES).comments[0] == "# newpar"
    assert transfer_boundary_comments(CONTRACTED, CONTRACTED) == CONTRACTED


@pytest.mark.parametrize(
    "edit",
    [
        lambda: split_word(WHALES, 1, ["Scientists"]),
        lambda: split_word(WHALES, 1, ["a", " "]),
        lambda: merge_words(SPANISH, 3, 4),
        lambda: make_multiword(SPANISH, 4, 5),
        lambda: dissolve_multiword(SPANISH, 4),
        lambda: insert_word(WHALES, 7, "x"),
        lambda: delete_word(create_sentence(["Hi"]), 1),
        lambda: split_sentence(SPANISH, 2),
        lambda: split_sentence(WHALES, 1),
    ],
)
def test_invalid_edits_raise(edit):
    with pytest.raises(EditRefused):
        edit()


def test_a_conflicted_sentence_cannot_be_split_or_joined():
    conflicted = SentenceConflict(
        WHALES, cell_edits.set_cell(WHALES, 1, "lemma", "x"), ("the lemma",)
    ).to_sentence()
    for edit in (
        lambda: merge_sentences(conflicted, CONTRACTED),
        lambda: merge_sentences(CONTRACTED, conflicted),
        lambda: split_sentence(conflicted, 3),
    ):
        with pytest.raises(EditRefused, match="conflict"):
            edit()

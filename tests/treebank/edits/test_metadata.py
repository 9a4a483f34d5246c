"""MISC items, comments and spans under word and sentence edits."""

from pathlib import Path

import pytest

from annotator.formats.conllu.reader import read_file
from annotator.treebank import fields
from annotator.treebank.edits import cell_edits, graph_edits
from annotator.treebank.edits.sentence_edits import (
    get_undivided_comment_keys,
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
from tests.treebank.samples import COREFERENCE, PLUS, SPANISH, WHALES, get_validator_errors

CASES = Path(__file__).parents[1] / "cases"


def read_case(name):
    return read_file(CASES / name).sentences


def get_items(sentence, key):
    return [fields.get_value(row.misc, key) for row in sentence.rows]


def with_misc(sentence, *cells):
    words = [word._replace(misc=cell) for word, cell in zip(sentence.words, cells, strict=False)]
    return sentence.with_words([*words, *sentence.words[len(cells) :]])


def test_joining_concatenates_glosses_and_splitting_divides_them():
    (sentence,) = read_case("gloss_merge.conllu")
    joined = merge_words(sentence, 1, 2)
    assert joined.words[0].misc == "Gloss=dog.PL|MGloss=dog-PL|MSeg=tama-ku"
    parts = split_word(joined, 1, ["tama", "ku"])
    for key in ("Gloss", "MGloss", "MSeg"):
        assert get_items(parts, key) == get_items(sentence, key)
    assert get_items(split_word(joined, 1, ["ta", "maku"]), "MGloss")[:2] == ["dog-PL", None]


def test_joining_keeps_morphemes_aligned_with_their_glosses():
    joined = merge_words(with_misc(WHALES, "_", "MGloss=B|MSeg==b", "Gloss=c"), 1, 3)
    assert joined.words[0].misc == "Gloss=c|MGloss=_-B-c|MSeg=Scientists=b-whales"


def test_joining_takes_the_earliest_and_latest_time():
    (sentence,) = read_case("join_times.conllu")
    joined = merge_words(sentence, 1, 2)
    assert joined.words[0].misc == "AlignBegin=5000|AlignEnd=5800"
    assert get_items(split_word(joined, 1, ["to", "day"]), "AlignEnd") == ["5800", "5800"]


def test_joining_keeps_every_value_of_an_undeclared_key():
    joined = merge_words(with_misc(WHALES, "Tone=H|Same=x|bare", "Same=x|Tone=L"), 1, 2)
    assert joined.words[0].misc == "Same=x|Tone=H,L|bare"


def test_the_items_of_a_removed_multiword_token_go_to_its_words():
    sentence = cell_edits.set_cell(SPANISH, "5-6", "misc", "AlignBegin=1|AlignEnd=9|Gloss=of.the")
    assert [w.misc for w in dissolve_multiword(sentence, 5).words[4:6]] == [
        "AlignBegin=1|Gloss=of.the",
        "AlignEnd=9",
    ]
    for result in (merge_words(sentence, 5, 6), delete_word(sentence, 5)):
        assert result.words[4].misc == "AlignBegin=1|AlignEnd=9|Gloss=of.the"
    assert "Gloss=of.the" in make_multiword(sentence, 4, 6).source


def test_deleting_a_word_moves_boundaries_and_tags_to_its_neighbours():
    sentence = with_misc(WHALES, "_", "NewPar=Yes|XML=<hi>", "XML=</hi>")
    assert delete_word(sentence, 2).words[1].misc == "NewPar=Yes|XML=<hi></hi>"
    assert delete_word(sentence, 3).words[1].misc == "NewPar=Yes|XML=<hi></hi>"


@pytest.mark.parametrize(
    ("old_label", "old_deps", "label", "deps"),
    [
        ("obl", "obl:na:acc", "obl:arg", "obl:arg:na:acc"),
        ("obl:arg", "obl:arg:na:acc", "obl", "obl:na:acc"),
        ("obl:arg", "obl:arg:na:acc", "nmod", "nmod:na:acc"),
        ("obl:arg", "obl:arg:na:acc", "obl:agent", "obl:agent:na:acc"),
        ("conj", "conj:i", "conj:svc", "conj:svc:i"),
        ("obl", "obl:na:acc", "obj", "obj"),
    ],
)
def test_relabelling_keeps_the_case_marker(old_label, old_deps, label, deps):
    (sentence,) = read_case("subtype_marker.conllu")
    sentence = cell_edits.set_cells(
        sentence, {(3, "deprel"): old_label, (3, "deps"): f"1:{old_deps}"}
    )
    assert cell_edits.set_cell(sentence, 3, "deprel", label).words[2].deps == f"1:{deps}"


def test_deleting_a_word_moves_its_coreference_bracket():
    (sentence,) = read_case("coref_delete.conllu")
    result = delete_word(sentence, 1)
    assert get_items(result, "Entity") == ["(e1-object-1)", None]
    assert get_validator_errors(result) == []


def test_a_mention_keeps_its_head_and_links():
    (sentence,) = read_case("coref_delete.conllu")
    sentence = cell_edits.set_misc(sentence, 1, "Bridge", "e0<e1")
    assert get_items(delete_word(sentence, 1), "Bridge") == ["e0<e1", None]
    for result in (insert_word(sentence, 1, "old"), graph_edits.insert_empty_node(sentence, 1)):
        assert get_items(result, "Entity") == ["(e1-object-3", None, "e1)", None]
    assert get_items(split_word(sentence, 2, ["fer", "ry"]), "Entity")[1:3] == [None, "e1)"]
    first, second = split_sentence(sentence, 2)
    assert (first.words[0].misc, second.words[0].misc) == ("_", "Bridge=e0<e1|Entity=(e1-object-1)")


def test_a_mention_that_an_edit_makes_a_duplicate_is_stored():
    result = merge_words(COREFERENCE, 1, 3)
    assert get_items(result, "Entity")[0] == "(e1-object-1)"
    assert get_items(result, "MergedEntity")[0] == "(e2-person-1)"


def test_a_discontinuous_mention_is_renumbered():
    assert "(e4-event-1)" in delete_word(delete_word(COREFERENCE, 9), 8).source


def test_parseme_codes_keep_their_category_and_the_second_half_has_an_id():
    sentence = read_case("cupt_edits.cupt")[0]
    assert [word.extra[0] for word in delete_word(sentence, 2).words] == ["*", "1:VPC.full"]
    assert [w.extra[0] for w in insert_word(sentence, 2, "it").words[1:]] == [
        "1:VPC.full",
        "*",
        "1",
    ]
    first, second = split_sentence(sentence, 2)
    assert (first.meta("source_sent_id"), second.meta("source_sent_id")) == (". . s1", ". . s1-2")
    assert split_sentence(sentence, 3)[1].words[0].extra == ("1:VPC.full",)


def test_a_bio_span_begins_at_its_first_remaining_word():
    sentence = split_word(PLUS, 1, ["New", "York"])
    assert delete_word(sentence, 1).words[0].extra[0] == "B-LOC"
    assert [w.extra[0] for w in insert_word(sentence, 1, "-").words[:3]] == [
        "B-LOC",
        *["I-LOC"] * 2,
    ]


def test_splitting_a_recorded_sentence_divides_its_times():
    (sentence,) = read_case("spoken_split.conllu")
    first, second = split_sentence(sentence, 3)
    for half, timecode in ((first, "1000, 1900"), (second, "2400, 3400")):
        values = list(map(half.meta, ("sound_url", "speaker_id", "sent_timecode")))
        assert values == ["rec1.wav", "S1", timecode]
    assert get_undivided_comment_keys(sentence) == ["text_fr"]
    assert "text_fr" in first.meta("flag")
    assert merge_sentences(first, second) == sentence


def test_a_comment_with_one_item_per_token_is_divided():
    sentence = WHALES.with_meta("translit", "a b c d e f")
    assert [half.meta("translit") for half in split_sentence(sentence, 3)] == ["a b", "c d e f"]
    assert get_undivided_comment_keys(sentence) == []


def test_joining_lists_differing_values_in_one_comment():
    joined = merge_sentences(WHALES.with_meta("speaker", "A"), SPANISH.with_meta("speaker", "B"))
    assert joined.comments[2:] == ("# speaker = A, B",)


def test_paragraph_boundaries_survive_joining_and_splitting():
    first, second = read_case("boundaries.conllu")
    joined = merge_sentences(first, second)
    assert get_items(joined, "NewPar")[3:] == ["Yes", "Yes", None]
    assert split_sentence(joined, 5)[1].comments[0] == "# newpar id = d1-p3"
    half = split_sentence(first, 4)[1]
    assert (half.comments[0], half.words[0].misc) == ("# newpar", "_")
    restored = split_sentence(merge_sentences(second, first), 3)[1]
    assert restored.comments[0] == "# newdoc id = d1"


def test_document_metadata_outlives_the_first_sentence():
    first = WHALES.with_comments(["# newdoc id = d", "# meta::genre = news", *WHALES.comments])
    assert transfer_boundary_comments(first, SPANISH).comments[:2] == first.comments[:2]

from annotator.formats.reimport import update_sentences
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits, sentence_edits, word_edits
from tests.formats.helpers import import_text, join_cells
from tests.treebank.samples import predict_cells

RECORDS = [
    "\\tx tamaku nira\n\\mb tama -ku ni -ra\n\\ge dog -PL run -PST\n\\ps n -x v -x\n\\ft Dogs ran.",
    "\\tx sole pa weni\n\\mb sole pa weni\n\\ge sun and moon\n\\ps n conj n\n\\ft Sun and moon.",
]
NEW_RECORD = "\\tx kolo mi\n\\ft Something new."


def import_records(records, *replacements):
    """References are positions, so an insertion renumbers the later sentences."""
    text = "".join(f"\\ref {number}\n{record}\n\n" for number, record in enumerate(records, 1))
    for old, new in replacements:
        text = text.replace(old, new)
    return import_text(text).sentences


def annotate(sentence):
    return provenance.accept(provenance.apply_parse(sentence, predict_cells(sentence), "test"), "A")


ANNOTATED = [annotate(each) for each in import_records(RECORDS)]


def get_trees(sentences):
    return [
        (each.heads, join_cells(each, "deprel"), join_cells(each, "upos")) for each in sentences
    ]


def test_an_unchanged_export_changes_nothing_even_after_edits():
    edited = [
        word_edits.merge_words(cell_edits.set_misc(ANNOTATED[0], 1, "MGloss", "cat-PL"), 1, 2),
        *sentence_edits.split_sentence(ANNOTATED[1], 2),
    ]
    for sentences in (ANNOTATED, edited, [sentence_edits.merge_sentences(*ANNOTATED)]):
        assert update_sentences(sentences, import_records(RECORDS)).sentences == sentences


def test_glosses_and_translations_are_updated_and_new_sentences_inserted():
    records = [RECORDS[0], NEW_RECORD, RECORDS[1]]
    imported = import_records(records, ("dog ", "hound "), ("Sun and", "The sun and"))
    result = update_sentences(ANNOTATED, imported)
    first, added, last = result.sentences
    assert get_trees([first, last]) == get_trees(ANNOTATED)
    assert (join_cells(first, "MGloss"), last.meta("text_en")) == (
        "hound-PL run-PST",
        "The sun and moon.",
    )
    assert (added.forms, added.sent_id, last.sent_id) == (("kolo", "mi"), "2-2", "2")
    assert result.format_summary() == "updated 2 sentences, added 1"
    assert update_sentences(result.sentences, imported).sentences == result.sentences


def test_a_manual_correction_survives_and_a_conflict_is_flagged():
    edited = cell_edits.set_misc(ANNOTATED[0], 1, "MGloss", "cat-PL")
    (merged,) = update_sentences([edited], import_records(RECORDS[:1], ("run", "go"))).sentences
    assert (join_cells(merged, "MGloss"), merged.meta("flag")) == ("cat-PL go-PST", None)
    result = update_sentences([edited], import_records(RECORDS[:1], ("dog ", "fox ")))
    assert join_cells(result.sentences[0], "MGloss") == "cat-PL run-PST"
    assert "fox-PL" in result.sentences[0].meta("flag") and result.flagged_ids == ["1"]


def test_an_item_that_the_user_added_neither_blocks_an_update_nor_is_lost():
    edited = cell_edits.set_misc(ANNOTATED[0], 1, "Gloss", "dogs")
    (merged,) = update_sentences([edited], import_records(RECORDS[:1], ("-PL", "-DU"))).sentences
    assert (join_cells(merged, "MGloss"), join_cells(merged, "Gloss")) == (
        "dog-DU run-PST",
        "dogs _",
    )
    glossed = import_records(RECORDS[:1], ("\\mb", "\\wg hounds ran\n\\mb"))
    (merged,) = update_sentences([edited], glossed).sentences
    assert join_cells(merged, "Gloss") == "dogs ran" and "hounds" in merged.meta("flag")


def test_corrected_inserted_and_removed_words():
    corrected = update_sentences(ANNOTATED, import_records(RECORDS, ("weni", "wenni"))).sentences[1]
    assert (corrected.text, corrected.heads) == ("sole pa wenni", ANNOTATED[1].heads)
    changes = ("sole pa", "sole ta pa"), ("sun and", "sun too and"), ("n conj", "n adv conj")
    longer = update_sentences(ANNOTATED, import_records(RECORDS, *changes)).sentences[1]
    assert (join_cells(longer, "MGloss"), longer.heads) == ("sun too and moon", (0, None, 1, 3))
    changes = ("sole pa", "sole"), ("sun and", "sun"), ("n conj", "n")
    shorter = update_sentences(ANNOTATED, import_records(RECORDS, *changes)).sentences[1]
    assert (shorter.rows, shorter.meta("flag")) == (ANNOTATED[1].rows, "the source now has no pa")


def test_both_halves_of_a_split_sentence_are_updated():
    halves = sentence_edits.split_sentence(ANNOTATED[1], 2)
    result = update_sentences(halves, import_records(RECORDS[1:], ("and moon\n", "and star\n")))
    assert [join_cells(each, "MGloss") for each in result.sentences] == ["sun", "and star"]


def test_a_parsed_sentence_stays_open_to_the_parser():
    (imported,) = import_records(RECORDS[:1])
    parsed = provenance.apply_parse(imported, predict_cells(imported), "test")
    (updated,) = update_sentences([parsed], import_records(RECORDS[:1], ("PST", "FUT"))).sentences
    assert (updated.words[1].feats, provenance.can_parser_modify(updated)) == ("Tense=Fut", True)


def test_a_released_treebank_is_matched_by_its_text_and_loses_no_sentence():
    released = list(map(provenance.strip_marks, ANNOTATED))
    result = update_sentences(released, import_records(RECORDS[:1], ("dog ", "fox ")))
    assert (join_cells(result.sentences[0], "MGloss"), result.sentences[1]) == (
        "fox-PL run-PST",
        released[1],
    )
    assert result.absent_count == 1

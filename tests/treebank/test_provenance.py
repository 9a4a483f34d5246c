import itertools
import random

import pytest

from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits, sentence_edits, word_edits
from annotator.treebank.edits.recording import record
from annotator.treebank.errors import EditRefused
from annotator.treebank.sentence import Sentence
from tests.treebank.samples import (
    CONTRACTED,
    WHALES,
    get_validator_errors,
    join_column,
    predict_cells,
)

WORDS = provenance.clear_annotation(WHALES)


def apply_prediction(sentence, rng=None, **options):
    return provenance.apply_parse(sentence, predict_cells(sentence, rng), "test", **options)


def edit_externally(sentence, word, **cells):
    """Return `sentence` edited as by a tool that ignores the provenance marks."""
    words = list(sentence.words)
    words[word - 1] = words[word - 1]._replace(**cells)
    return sentence.with_words(words)


PARSED = apply_prediction(WORDS)


def test_from_parsed_through_draft_to_done():
    assert (provenance.get_status(PARSED), provenance.get_parser_name(PARSED)) == ("parsed", "test")
    draft = cell_edits.attach(PARSED, 3, 1, "obj")
    assert (provenance.get_status(draft), draft.words[2].misc) == ("draft", "Checked=Head,Deprel")
    assert apply_prediction(draft).heads == (0, 1, 1, 3, 4, 5)
    done = provenance.accept(draft, "A")
    assert done.comments[2:] == ("# status = done", "# parser = annotator:test", "# annotator = A")
    assert "Checked" not in done.source
    assert apply_prediction(done) == done
    assert provenance.strip_marks(cell_edits.set_flag(done, True)).comments == WHALES.comments


def test_a_note_or_a_gloss_keeps_the_parsed_status():
    noted = cell_edits.set_misc(cell_edits.set_note(PARSED, "hm"), 1, "Gloss", "x")
    assert provenance.get_status(noted) == "parsed" and provenance.can_parser_modify(noted)


@pytest.mark.parametrize("start", [WHALES, WHALES.with_meta("status", "in review")])
def test_a_manual_sentence_gets_no_parse_and_no_marks(start):
    assert apply_prediction(start) == start
    edited = provenance.pin(cell_edits.set_cell(cell_edits.attach(start, 3, 1), 1, "lemma", ""), 2)
    assert edited.comments == start.comments and "Checked" not in edited.source


def test_filled_cells_are_pinned_and_the_gaps_filled():
    result = apply_prediction(edit_externally(WORDS, 2, upos="VERB", head="1"))
    assert (provenance.get_status(result), join_column(result, "upos")) == (
        "draft",
        "X VERB X X X X",
    )
    assert result.words[1].misc == "Checked=Head,Upos"


@pytest.mark.parametrize("start", [PARSED, edit_externally(WORDS, 1, lemma="x")])
def test_a_pinned_gap_stays_empty(start):
    assert apply_prediction(cell_edits.set_cell(start, 1, "lemma", "")).words[0].lemma == "_"


def test_pins_that_no_tree_satisfies_leave_the_sentence_alone():
    cycle = cell_edits.set_cells(PARSED, {(1, "head"): "2", (2, "head"): "1"})
    assert apply_prediction(cycle) == cycle


def test_pins_are_set_without_a_change_and_released():
    confirmed = provenance.pin(PARSED, 2)
    assert provenance.get_protected_cells(confirmed)[1] == {"head": "1", "deprel": "dep"}
    assert cell_edits.attach(PARSED, 2, 1, "dep") == confirmed
    assert provenance.get_pins(cell_edits.set_cell(PARSED, 2, "upos", "X"))[1] == {"upos"}
    assert provenance.release(confirmed, 2) == PARSED


def test_after_an_external_edit_all_cells_are_protected_and_only_pins_are_gold():
    changed = cell_edits.set_cell(edit_externally(PARSED, 1, upos="NOUN"), 2, "upos", "VERB")
    assert provenance.is_externally_edited(changed) and apply_prediction(changed) == changed
    assert [cells for cells in provenance.get_gold_cells(changed) if cells] == [{"upos": "VERB"}]
    with pytest.raises(EditRefused, match="another tool"):
        provenance.release(changed, 2)
    assert apply_prediction(provenance.release(changed)) == PARSED


def test_a_tool_that_drops_misc_does_not_free_the_pinned_cells():
    assert provenance.is_externally_edited(
        edit_externally(cell_edits.set_cell(PARSED, 1, "upos", "NOUN"), 1, misc="_")
    )


def test_another_tools_checked_values_survive():
    start = edit_externally(PARSED, 1, misc="Checked=Yes|A=b")
    assert provenance.accept(provenance.pin(start, 1), "A").words[0].misc == "Checked=Yes|A=b"


def test_external_parser_output_is_reparsed_only_on_user_request():
    stanza = provenance.treat_as_parser_output(WHALES, "Stanza 1.9")
    assert (provenance.get_status(stanza), provenance.get_parser_name(stanza)) == (
        "parsed",
        "Stanza_1.9",
    )
    assert not provenance.is_manual(stanza) and apply_prediction(stanza) == stanza
    assert provenance.get_parser_name(apply_prediction(stanza, is_user_initiated=True)) == "test"
    done = provenance.accept(WHALES, "A")
    assert provenance.treat_as_parser_output(done, "Stanza") == done


def test_accepting_verifies_the_declared_columns_only():
    assert provenance.get_gold_cells(provenance.accept(PARSED, "A"), ["head"])[1] == {"head": "1"}
    assert not any(provenance.get_gold_cells(PARSED))


def test_clear_annotation_removes_pins_deps_and_empty_nodes():
    result = apply_prediction(provenance.clear_annotation(provenance.accept(CONTRACTED, "A")))
    assert (provenance.get_status(result), result.meta("annotator")) == ("parsed", None)
    assert set(join_column(result, "deps").split()) == {"_"}
    assert get_validator_errors(result) == []


def test_blind_annotation_starts_from_manual_cells_only():
    blind = provenance.remove_predicted_cells(cell_edits.set_cell(PARSED, 2, "upos", "VERB"))
    assert blind == edit_externally(WORDS, 2, upos="VERB")


def test_parser_output_is_valid_whichever_deps_were_given():
    rng = random.Random(1)
    for _ in range(150):
        start = CONTRACTED.with_words(
            [
                word._replace(head="_", deprel="_", deps=rng.choice([word.deps, "_"]))
                for word in CONTRACTED.words
            ]
        )
        result = apply_prediction(apply_prediction(start, rng), rng)
        assert provenance.get_status(result) == "draft" and get_validator_errors(result) == []
    assert get_validator_errors(CONTRACTED, apply_prediction(WORDS, fill_deps=True)) == []


def test_the_source_view_pins_what_changed_even_beside_a_new_word():
    typed = word_edits.insert_word(provenance.strip_marks(PARSED), 1, "now")
    typed = edit_externally(edit_externally(typed, 2, upos="ADV"), 4, head="1")
    result = record(PARSED, typed)
    assert provenance.get_pins(result) == (set(), {"upos"}, set(), {"head"}, set(), set(), set())
    assert provenance.get_status(result) == "draft" and provenance.can_parser_modify(result)


def test_the_source_view_accepts_only_by_a_new_status():
    draft = provenance.pin(PARSED, 1)
    assert record(draft, provenance.strip_marks(draft)) == draft
    assert record(draft, draft.with_meta("status", "done")) == provenance.accept(draft, "")
    assert not provenance.can_parser_modify(record(provenance.accept(PARSED, "A"), PARSED))


def test_repairing_an_unreadable_parse_does_not_make_it_manual():
    assert record(edit_externally(PARSED, 1, head="?"), provenance.strip_marks(PARSED)) == PARSED


def test_splits_and_merges_carry_pins():
    draft = cell_edits.attach(PARSED, 4, 1, "case")
    assert provenance.get_protected_cells(word_edits.split_word(draft, 2, "ab"))[4] == {
        "head": "1",
        "deprel": "case",
    }
    merged = sentence_edits.merge_sentences(provenance.accept(WHALES, "A"), draft)
    assert provenance.get_protected_cells(merged)[:6] == provenance.get_protected_cells(WHALES)
    assert provenance.get_protected_cells(merged)[6:10] == (
        {},
        {},
        {},
        {"head": "7", "deprel": "case"},
    )


# In the property test a prefix gives the provenance of a value: "p7" is manual, "m7" predicted.
COLUMNS = ("upos", "xpos", "lemma")


def get_manual_values(sentence):
    return [
        (n, c, v)
        for n, w in enumerate(sentence.words)
        for c in COLUMNS
        if (v := getattr(w, c))[0] == "p" and v[1].isdigit()
    ]


def apply_random_prediction(sentence, rng, serial):
    cells = [
        {**word, **dict.fromkeys((*COLUMNS, "deprel"), f"m{serial}")}
        for word in predict_cells(sentence, rng)
    ]
    return provenance.apply_parse(sentence, cells, "test", is_user_initiated=rng.random() < 0.5)


def apply_random_step(sentence, rng, serial):
    size = len(sentence.words)
    word, name, value = rng.randint(1, size), rng.choice(COLUMNS), f"p{serial}"
    theirs = Sentence.from_forms("xy")
    other = rng.choice(
        [
            theirs,
            apply_random_prediction(theirs, rng, serial),
            cell_edits.attach(cell_edits.attach(theirs, 1, 0, value), 2, 1, value),
        ]
    )
    steps = [
        lambda: cell_edits.set_cell(sentence, word, name, value),
        lambda: cell_edits.set_cell(sentence, word, "misc", ""),
        lambda: cell_edits.set_cell(sentence, word, "form", value),
        lambda: cell_edits.set_comments(sentence, []),
        lambda: record(sentence, edit_externally(sentence, word, **{name: value})),
        lambda: record(
            sentence, provenance.strip_marks(edit_externally(sentence, word, **{name: value}))
        ),
        lambda: edit_externally(sentence, word, **{name: value}),
        lambda: edit_externally(sentence, word, misc="_"),
        lambda: sentence.with_meta("parser", None),
        lambda: cell_edits.attach(sentence, word, rng.randint(0, size), rng.choice([None, value])),
        lambda: word_edits.split_word(sentence, word, "ab"),
        lambda: word_edits.merge_words(sentence, word, word + 1),
        lambda: word_edits.insert_word(sentence, word, "c"),
        lambda: word_edits.delete_word(sentence, word),
        lambda: rng.choice(sentence_edits.split_sentence(sentence, word)),
        lambda: sentence_edits.merge_sentences(*rng.sample([sentence, other], 2)),
        lambda: (
            provenance.remove_predicted_cells(sentence)
            if provenance.can_parser_modify(sentence)
            else sentence
        ),
    ]
    try:
        return rng.choice(steps)()
    except EditRefused:
        return sentence


def test_no_edit_sequence_confuses_predicted_and_manual_cells():
    serials = itertools.count()
    parses = 0
    for seed in range(700):
        rng, sentence = random.Random(seed), Sentence.from_forms("abcd")
        for _ in range(10):
            parsed = apply_random_prediction(sentence, rng, next(serials))
            assert get_manual_values(parsed) == get_manual_values(sentence), seed
            for word, fixed in zip(
                parsed.words, provenance.get_protected_cells(sentence), strict=True
            ):
                assert all(getattr(word, name) == value for name, value in fixed.items()), seed
            parses += parsed != sentence
            sentence = apply_random_step(rng.choice([parsed, parsed, sentence]), rng, next(serials))
            gold_values = [
                value for cells in provenance.get_gold_cells(sentence) for value in cells.values()
            ]
            assert not any(value[0] == "m" for value in gold_values), seed
            assert not (provenance.is_manual(sentence) and "\tm" in sentence.source), seed
    assert parses > 1500

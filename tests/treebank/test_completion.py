from pathlib import Path

import pytest

from annotator.formats.conllu.reader import read_file, read_text
from annotator.formats.conllu.writer import serialize
from annotator.treebank import fields, provenance
from annotator.treebank.completion import (
    Completion,
    accept_sentence,
    find_missing_cells,
    get_completion,
    get_unfinished_reason,
    is_finished,
)
from annotator.treebank.edits import cell_edits, sentence_edits
from annotator.treebank.edits.recording import record
from annotator.treebank.merge.conflicts import SentenceConflict
from annotator.treebank.merge.three_way import merge_treebanks
from annotator.treebank.sentence import Sentence
from tests.treebank.samples import CONTRACTED, WHALES, predict_cells

CASES = Path(__file__).parent / "cases"
TAGS_AND_ARCS = ("upos", "head", "deprel")
WORDS = provenance.clear_annotation(WHALES)


def apply_prediction(sentence, **items):
    cells = [word | items for word in predict_cells(sentence)]
    return provenance.apply_parse(sentence, cells, "test")


def get_gold_columns(sentence, word=1):
    return set(provenance.get_gold_cells(sentence)[word - 1])


PARSED = apply_prediction(WORDS)
CONFLICT = SentenceConflict(WHALES, PARSED, ("a reason",)).to_sentence()
UNTAGGED = cell_edits.set_cell(WHALES, 2, "upos", "_")


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (Sentence("1\tbroken"), Completion.UNREADABLE),
        (CONFLICT, Completion.CONFLICT),
        (WORDS, Completion.EMPTY),
        (PARSED, Completion.PARSED),
        (provenance.pin(PARSED, 1), Completion.DRAFT),
        (cell_edits.detach(WHALES, 1), Completion.DRAFT),
        (UNTAGGED, Completion.DRAFT),
        (provenance.accept(UNTAGGED, "A"), Completion.DRAFT),
        (WHALES.with_meta("status", "To do"), Completion.DRAFT),
        (WHALES.with_meta("status", "elicited"), Completion.ANNOTATED),
        (CONTRACTED, Completion.ANNOTATED),
        (provenance.accept(PARSED, "A"), Completion.DONE),
    ],
)
def test_completion(sentence, expected):
    assert get_completion(sentence, TAGS_AND_ARCS) is expected
    assert (get_unfinished_reason(sentence, TAGS_AND_ARCS) is None) == expected.is_finished


def test_completion_follows_the_required_columns():
    assert is_finished(UNTAGGED) and is_finished(WHALES, ("feats", "lemma"))
    assert find_missing_cells(UNTAGGED, TAGS_AND_ARCS) == {"upos": (2,)}


def test_a_conflict_has_no_gold_cells():
    assert not any(provenance.get_gold_cells(CONFLICT))


def test_accepting_an_untouched_finished_sentence_changes_nothing():
    assert accept_sentence(WHALES, "A") == WHALES
    done = accept_sentence(WHALES, "A", is_edited=True)
    assert done.meta("annotator") == "A" and accept_sentence(done, "B") == done


def test_only_visible_and_manual_cells_are_verified():
    edited = cell_edits.set_cell(PARSED, 2, "lemma", "count")
    done = accept_sentence(edited, "A", TAGS_AND_ARCS, visible_columns=["upos"])
    assert done.meta("unverified") == "lemma"
    assert "lemma" not in get_gold_columns(done, 1) and "lemma" in get_gold_columns(done, 2)
    assert is_finished(done, TAGS_AND_ARCS) and not is_finished(done, ["lemma"])
    assert "lemma" in get_gold_columns(cell_edits.set_cell(done, 1, "lemma", "guess"))
    assert accept_sentence(done, "A", visible_columns=["lemma"]) == provenance.accept(edited, "A")


def test_unverified_cells_stay_so_when_sentences_are_joined_or_merged():
    done = provenance.accept(PARSED, "A", ["upos"])
    for other in (PARSED, WHALES, provenance.accept(WHALES, "B")):
        assert "lemma" not in get_gold_columns(sentence_edits.merge_sentences(done, other))
    result = merge_treebanks([PARSED], [done], [cell_edits.set_cell(PARSED, 2, "lemma", "count")])
    (merged,) = result.sentences
    assert (result.conflicts, merged.words[1].lemma) == ([], "count")
    assert "lemma" in get_gold_columns(merged, 2) - get_gold_columns(merged, 1)


def test_a_sentence_accepted_by_version_0_1_is_gold_in_every_column():
    comments = ["# status = done", "# parser = annotator:english", "# annotator = A"]
    sentence = WHALES.with_comments([*WHALES.comments, *comments])
    assert get_gold_columns(sentence) == set(provenance.PINNABLE)
    assert get_completion(sentence, provenance.PINNABLE) is Completion.DONE


def test_a_todo_sentence_is_parsed_and_an_unchecked_one_is_not_gold():
    (todo,) = read_file(CASES / "status" / "todo.conllu").sentences
    parsed = apply_prediction(todo)
    assert provenance.get_status(parsed) == "parsed"
    assert provenance.clear_annotation(parsed) == todo
    assert provenance.strip_marks(provenance.accept(parsed, "A")).meta("status") is None
    unchecked = read_file(CASES / "status" / "unchecked.conllu").sentences[0]
    assert not is_finished(unchecked) and not any(provenance.get_gold_cells(unchecked))
    assert apply_prediction(unchecked) == unchecked


def test_typing_an_unfinished_status_does_not_accept_a_parse():
    assert provenance.is_predicted(record(PARSED, PARSED.with_meta("status", "todo")))


def test_a_treebanks_own_comments_survive_accepting_and_stripping():
    (sentence,) = read_file(CASES / "own-comments.conllu").sentences
    assert provenance.strip_marks(sentence) == sentence
    stripped = provenance.strip_marks(provenance.accept(sentence, "B"))
    assert sorted(stripped.comments) == sorted(sentence.comments)


def test_blind_mode_hides_the_parse_after_an_external_edit():
    (sentence,) = read_file(CASES / "edited-elsewhere.conllu").sentences
    assert set(provenance.hide_predicted_cells(sentence).heads) == {None}
    assert provenance.remove_predicted_cells(sentence) == sentence


def test_a_generator_header_marks_every_tree_and_the_file_round_trips():
    path = CASES / "status" / "udpipe.conllu"
    file = read_file(path)
    assert [get_completion(each) for each in file.sentences] == [Completion.PARSED] * 4
    assert not any(provenance.can_parser_modify(each, True) for each in file.sentences)
    assert serialize(file.sentences) == path.read_text("utf-8")
    assert file.get_row_line_number(1, "1") == 14


def test_generated_provenance_survives_any_subset_and_edit():
    sentences = read_file(CASES / "status" / "udpipe.conllu").sentences
    accepted = [provenance.accept(each, "A") for each in sentences]
    for version in (sentences[1:], [accepted[0], *sentences[1:]], [*sentences, WHALES], accepted):
        assert read_text(serialize(version)).sentences == version
    released = read_text(serialize(map(provenance.strip_marks, accepted))).sentences
    assert all(map(is_finished, released))


def test_a_suggestion_is_kept_by_the_parser_and_is_gold_only_once_verified():
    words = list(WORDS.words)
    words[0] = provenance.with_suggestions(words[0]._replace(upos="NOUN"), ["upos"])
    suggested = WORDS.with_words(words)
    parsed = apply_prediction(apply_prediction(suggested))
    assert (parsed.words[0].upos, provenance.get_status(parsed)) == ("NOUN", "parsed")
    for sentence in (suggested, parsed, provenance.accept(parsed, "A", [])):
        assert "upos" not in get_gold_columns(sentence)
    for sentence in (
        cell_edits.set_cell(suggested, 1, "upos", "NOUN"),
        cell_edits.set_cell(parsed, 1, "upos", "VERB"),
        provenance.accept(parsed, "A", ["upos"]),
    ):
        assert "upos" in get_gold_columns(sentence) and "Suggested" not in sentence.source
    assert apply_prediction(provenance.release(parsed, 1)).words[0].upos == "X"


def get_glosses(sentence):
    return [fields.get_value(word.misc, "Gloss") for word in sentence.words[:3]]


def test_predicted_misc_items_never_replace_manual_ones():
    parsed = apply_prediction(cell_edits.set_misc(WORDS, 1, "Gloss", "mine"), Gloss="p")
    edited = cell_edits.set_misc(cell_edits.set_misc(parsed, 2, "Gloss", None), 3, "Gloss", "x")
    assert get_glosses(apply_prediction(parsed, Gloss="q")) == ["mine", "q", "q"]
    assert get_glosses(apply_prediction(edited, Gloss="q")) == ["mine", None, "x"]
    assert provenance.is_externally_edited(Sentence(parsed.source.replace("Gloss=p", "Gloss=r")))
    assert get_glosses(provenance.accept(parsed, "A", ["Gloss"])) == ["mine", "p", "p"]
    for sentence in (provenance.accept(parsed, "A", []), provenance.hide_predicted_cells(parsed)):
        assert get_glosses(sentence) == ["mine", None, None] and "Predicted" not in sentence.source
    result = merge_treebanks([parsed], [apply_prediction(parsed, Gloss="q")], [edited])
    assert (result.conflicts, get_glosses(result.sentences[0])) == ([], ["mine", None, "x"])

import pytest

from annotator.editor.persistence.data_loss import detect_data_loss
from annotator.formats.conllu.reader import read_file, read_text
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits, sentence_edits
from tests.editor.test_recovery import CASES

OLD = read_file(CASES / "insert.conllu").sentences
A, B, C, D = OLD


def set_cell(sentence, column, value):
    return sentence.with_words(
        [sentence.words[0].with_cells(**{column: value}), *sentence.words[1:]]
    )


@pytest.mark.parametrize(
    "new",
    [
        [A, set_cell(B, "deprel", "nmod"), C, D],
        [A, cell_edits.set_note(B, "check"), C, D],
        [D, A, C, B],
        [A, *sentence_edits.split_sentence(B, 4), C, D],
        [sentence.with_meta("sent_id", f"new-{n}") for n, sentence in enumerate(OLD)],
    ],
)
def test_ordinary_changes_are_no_loss(new):
    assert detect_data_loss(OLD, new) == (0, new)


@pytest.mark.parametrize(
    ("new", "count"),
    [
        ([], 4),
        ([A, D], 2),
        ([A, set_cell(B, "lemma", "_"), C, D], 1),
        ([A, set_cell(set_cell(B, "lemma", "_"), "xpos", "DT"), C, D], 1),
        (list(map(provenance.clear_annotation, OLD)), 4),
        ([provenance.treat_as_parser_output(A, "other"), B, C, D], 1),
    ],
)
def test_removed_annotation_is_counted_and_restored(new, count):
    assert detect_data_loss(OLD, new) == (count, OLD)


def test_truncation_at_any_point_is_a_loss():
    text = "".join(sentence.source for sentence in OLD)
    for length in range(len(A.source), len(text) - 20, 7):
        loss = detect_data_loss(OLD, read_text(text[:length], strict=False).sentences)
        assert loss.sentence_count > 0
        assert loss.restored == OLD


def test_restoring_keeps_the_other_changes():
    relabeled = set_cell(A, "deprel", "nmod")
    assert detect_data_loss(OLD, [relabeled, C, D]) == (1, [relabeled, B, C, D])


def test_replaced_value_is_a_loss_only_in_an_outdated_file():
    assert detect_data_loss(OLD, [set_cell(A, "deprel", "nmod"), B, C, D], True) == (1, OLD)


def test_removed_predictions_are_no_loss():
    parsed = provenance.treat_as_parser_output(A, "other")
    assert detect_data_loss([parsed], [provenance.clear_annotation(parsed)]).sentence_count == 0

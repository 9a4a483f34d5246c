import pytest

from annotator.editor.assistance.retokenization import (
    apply_rule,
    find_matches,
    infer_rule,
    is_untouched,
)
from annotator.parser.tokenizer.stream import tokenize_text
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits, word_edits
from tests.gui.parsing.helpers import make_misparsed_sentence


def tokenize(text):
    return next(tokenize_text([text], None, "lines"))


def split_do(sentence):
    return word_edits.split_word(sentence, 2, ["de", "o"], multiword=True)


def list_rows(sentence):
    return " ".join(f"[{row.form}]" if row.is_range else row.form for row in sentence.rows)


@pytest.mark.parametrize(
    ("example", "edit", "text", "expected"),
    [
        (
            "casa do can",
            split_do,
            "Do mar, DO dous do.",
            "[Do] De o mar , [DO] DE O dous [do] de o .",
        ),
        ("a l'eau", lambda s: word_edits.split_word(s, 2, ["l'", "eau"]), "L'eau!", "L' eau !"),
        (
            "un e-mail",
            lambda s: word_edits.merge_words(s, 2, 4),
            "E-mail e - mail",
            "E-mail e - mail",
        ),
        ("a x-y", lambda s: word_edits.make_multiword(s, 2, 4), "X-y z", "[X-y] X - y z"),
        ("a ΟΔΟΣ", lambda s: word_edits.split_word(s, 2, ["ΟΔ", "ΟΣ"]), "Οδος", "Οδ ος"),
        ("a İşte", lambda s: word_edits.split_word(s, 2, ["İş", "te"]), "İŞTE işte", "İŞ TE iş te"),
    ],
)
def test_a_rule_repeats_the_edit_and_keeps_the_text(example, edit, text, expected):
    before, other = tokenize(example), tokenize(text)
    rule = infer_rule(before, edit(before))
    assert apply_rule(before, rule) == edit(before)
    result = apply_rule(other, rule)
    assert (list_rows(result), result.text, result.token_text) == (expected, text, text)


@pytest.mark.parametrize(
    "edit",
    [
        lambda s: word_edits.merge_words(s, 2, 3),
        lambda s: cell_edits.set_cell(s, 3, "form", "el"),
        lambda s: word_edits.split_word(s, 3, ["o", "s"]),
    ],
)
def test_an_edit_inside_a_multiword_token_is_repeated(edit):
    before = split_do(tokenize("casa do can"))
    assert list_rows(apply_rule(before, infer_rule(before, edit(before)))) == list_rows(
        edit(before)
    )


@pytest.mark.parametrize(
    "edit",
    [
        lambda s: cell_edits.set_cell(s, 2, "form", "da"),
        lambda s: cell_edits.set_cell(s, 2, "upos", "ADP"),
        lambda s: word_edits.insert_word(s, 1, "x"),
        lambda s: word_edits.delete_word(s, 1),
    ],
)
def test_other_edits_give_no_rule(edit):
    before = tokenize("casa do can")
    assert infer_rule(before, edit(before)) is None


def test_a_parsed_sentence_stays_parsed_and_manual_work_counts_as_touched():
    parsed, example = make_misparsed_sentence(), tokenize("an otter")
    rule = infer_rule(example, word_edits.split_word(example, 2, ["ott", "er"]))
    result = apply_rule(parsed, rule, is_automatic=True)
    assert provenance.get_status(result) == "parsed" and provenance.can_parser_modify(result)
    glossed = example.with_words([word.with_cells(misc="Gloss=x") for word in example.words])
    sentences = [parsed, example, cell_edits.attach(parsed, 1, 3), glossed]
    untouched = [is_untouched(s, find_matches(s, rule.old)) for s in sentences]
    assert untouched == [True, True, False, False]

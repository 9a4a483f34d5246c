from pathlib import Path

import pytest

import annotator
from annotator.treebank.edits.multiword_recovery import add_missing_multiwords
from annotator.treebank.sentence import Sentence
from annotator.validation.punctuation import fix_punctuation

KNOWN = {("don't", ("do", "n't")), ("ao", ("a", "o"))}


@pytest.mark.parametrize("arc", [("_", "_"), ("0", "root"), ("0", "punct")])
def test_unattached_punctuation_goes_to_the_enclosed_head_and_the_root(arc):
    (sentence,) = annotator.read(Path(__file__).with_name("punct_unattached.conllu"))
    words = [w._replace(head=arc[0], deprel=arc[1]) if w.head == "_" else w for w in sentence.words]
    fixed = fix_punctuation(sentence.with_words(words))
    assert fixed.heads == (5, 3, 1, 3, 0, 5)
    assert [word.deprel for word in fixed.words[1::2]] == ["punct"] * 3


@pytest.mark.parametrize(
    ("words", "text", "expected_tokens"),
    [
        ("Vai a o mar de o norte .", "Vai ao mar do norte.", "Vai ao mar do norte ."),
        ("Fala de el .", "Fala del.", "Fala del ."),
        ("Do n't go", "Don't go", "Don't go"),
        ("Vai a o mar", "Vai a o mar", "Vai a o mar"),
        ("It 's fine", "It's fine", "It 's fine"),
        ("Teh cat sat", "The cat sat", "Teh cat sat"),
        ("他 来 了", "他来了", "他 来 了"),
    ],
)
def test_multiword_tokens_are_recovered_from_the_text(words, text, expected_tokens):
    sentence = Sentence.from_forms(words.split()).with_meta("text", text)
    repaired = add_missing_multiwords(sentence, KNOWN)
    assert [token.form for token in repaired.tokens] == expected_tokens.split()
    assert (repaired.forms, repaired.text) == (sentence.forms, text)
    assert repaired == sentence or repaired.token_text == text

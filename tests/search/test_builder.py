import pytest

from annotator.runtime.errors import InputError
from annotator.search import builder
from annotator.search.builder import WordFields
from annotator.search.index import SearchIndex
from annotator.search.query import find_matches, parse_query
from annotator.treebank.edits import cell_edits
from annotator.treebank.sentence import Sentence
from tests.search.examples import HEARING, WHALES


def list_matched_forms(request, sentences=(WHALES, HEARING), **options):
    matches = find_matches(parse_query(request, **options), SearchIndex(sentences))
    return [match.sentence.forms[match.nodes["X"] - 1] for match in matches]


@pytest.mark.parametrize(
    ("word", "head", "expected"),
    [
        (WordFields(form="s*e|from"), WordFields(), ["from", "space"]),
        (WordFields(features="Number=Plur !Case"), WordFields(upos="NOUN"), ["whales"]),
        (WordFields(deprel="nsubj*"), WordFields(deprel="root"), ["Scientists", "hearing"]),
        (WordFields(deprel="nsubj:pass"), WordFields(), ["hearing"]),
        (WordFields(lemma="."), WordFields(), ["."]),
    ],
)
def test_fields_become_a_pattern(word, head, expected):
    assert list_matched_forms(builder.build_pattern(word, head)) == expected


@pytest.mark.parametrize("form", ["*", "|", "\\", '"', "a/b", "%", "}", "New York", "é", "\\\\d"])
def test_special_characters_stay_literal(form):
    sentence = Sentence.from_forms(["x", form])
    fields = builder.get_example_fields(sentence, 2, is_arc=False)
    assert list_matched_forms(builder.build_pattern(*fields), [sentence]) == [form]
    if " " not in form and len(form) == 1:
        request = builder.convert_to_request(form, "text", ignore_case=False)
        assert list_matched_forms(request, [sentence]) == [form]


def test_an_example_arc_finds_its_like():
    sentence = cell_edits.set_cell(HEARING, 6, "deprel", "obj")
    pattern = builder.build_pattern(*builder.get_example_fields(WHALES, 3, is_arc=True))
    assert list_matched_forms(pattern, [WHALES, sentence]) == ["whales"]


@pytest.mark.parametrize(
    ("text", "mode"),
    [("WHAL", "auto"), ("les fr", "text"), (r"s\w+e\b", "regex"), ("X [upos=ADP] % note", "auto")],
)
def test_a_converted_query_matches_the_same_words(text, mode):
    expected = list_matched_forms(text, mode=mode, ignore_case=True)
    assert expected
    assert list_matched_forms(builder.convert_to_request(text, mode, True)) == expected


def test_assignments():
    assert builder.build_assignment("X", "UPOS", " NOUN") == "X.upos = NOUN"
    assert builder.build_assignment("H", "Gloss", 'a "b"') == r'H.Gloss = "a \"b\""'
    assert builder.build_assignment("X", "Number[psor]", "") == "del_feat X.Number[psor]"
    with pytest.raises(InputError, match="got “a; del_node X”"):
        builder.build_assignment("X", "a; del_node X", "b")

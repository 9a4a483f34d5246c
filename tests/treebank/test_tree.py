import itertools
import pickle

import pytest

from annotator.formats.conllu.reader import iter_sentences
from annotator.treebank import tree
from tests.treebank.samples import CONTRACTED


def test_non_projective_arcs_follow_the_definition_for_any_heads():
    for heads in itertools.product(range(6), repeat=5):
        expected = {}
        for word, head in enumerate(heads, 1):
            between = range(min(word, head) + 1, max(word, head)) if head else ()
            if causes := tuple(w for w in between if head not in tree.get_ancestors(heads, w)):
                expected[word] = causes
        assert tree.find_non_projective(heads) == expected


def test_a_word_without_a_head_yet_makes_no_arc_non_projective():
    assert tree.find_non_projective((3, None, 0)) == {}
    assert tree.find_non_projective((3, None, 2)) == {1: (2,)}


@pytest.mark.parametrize(("name", "count"), [("en_ewt", 354), ("la_perseus", 1035)])
def test_counts_of_non_projective_arcs_are_udapis(shared, name, count):
    sentences = iter_sentences(shared / "data" / "ud" / f"{name}-ud-train.conllu")
    assert sum(len(tree.find_non_projective(sentence.heads)) for sentence in sentences) == count


@pytest.mark.parametrize(
    ("heads", "expected"),
    [
        ((2, 0, 2), []),
        ((2, 1, 3), [("cycle", (1, 2)), ("cycle", (3,)), ("no-root", ())]),
        ((0, 0, None), [("missing-head", (3,)), ("several-roots", (1, 2))]),
    ],
)
def test_problems(heads, expected):
    assert [problem[:2] for problem in tree.find_problems(heads)] == expected
    assert tree.is_tree(heads) == (not expected)


def test_phrases_and_paths():
    heads = (2, 0, 2, 5, 3, None)
    assert tree.get_descendants(heads, 3) == {4, 5}
    assert tree.find_path(heads, 1, 4) == [1, 2, 3, 5, 4]
    assert tree.find_path(heads, 1, 6) == []


def test_a_sentence_numbers_its_words_past_ranges_and_empty_nodes():
    assert (CONTRACTED.forms[10], CONTRACTED.heads[10]) == (".", 4)
    assert CONTRACTED.token_text == CONTRACTED.text
    assert pickle.loads(pickle.dumps(CONTRACTED)) == CONTRACTED

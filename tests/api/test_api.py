import doctest
import subprocess
import sys
from pathlib import Path

import conllu
import pytest

import annotator
from tests.parser.toy import make_toy_treebank
from tests.treebank.samples import CONTRACTED, PLUS, WHALES

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "formats" / "cases"


def test_the_examples_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    annotator.Treebank(make_toy_treebank(30)).write("corpus.conllu")
    result = doctest.testfile(str(ROOT / "docs" / "api.md"), False, encoding="utf-8")
    assert result.attempted > 30 and not result.failed


def test_all_but_parsing_needs_neither_qt_nor_torch():
    script = """
import sys
from annotator import *
treebank = read(sys.argv[1])
treebank.search("pattern { X [] }"), treebank.audit(quick=True)
evaluate(treebank, treebank), draw(treebank[0])
print(treebank[0]._repr_svg_()[:4], {"torch", "PySide6"} & set(sys.modules))
"""
    command = [sys.executable, "-c", script, CASES / "empty_nodes.conllu"]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert output.stdout == "<svg set()\n"


def test_token_lists_are_those_of_conllu():
    expected = conllu.parse(CONTRACTED.source)[0]
    actual = annotator.to_tokenlist(CONTRACTED)
    assert (list(actual), actual.metadata) == (list(expected), expected.metadata)
    assert annotator.from_tokenlist(expected) == CONTRACTED


@pytest.mark.parametrize(
    "name",
    [
        "conllx",
        "conllu_plus",
        "misc_duplicate_keys",
        "misc_bare_items",
        "comment_duplicate_keys",
        "equals_in_values",
        "space_in_form",
        "unannotated_heads",
    ],
)
def test_what_conllu_would_lose_survives_the_exchange(name):
    treebank = annotator.read(CASES / f"{name}.conllu")
    assert annotator.Treebank(treebank.to_tokenlists()) == treebank


def test_token_lists_may_have_any_fields():
    sentence = annotator.from_tokenlist(conllu.TokenList([{"form": "Hi"}, {"form": "!"}]))
    assert (sentence.forms, sentence.heads) == (("Hi", "!"), (None, None))
    assert annotator.from_tokenlist(conllu.parse(PLUS.source)[0]).rows == PLUS.rows


def test_a_search_follows_edits_and_slices():
    treebank = annotator.Treebank([WHALES, CONTRACTED])
    pattern = "pattern { X [upos=VERB] }"
    assert treebank.search(pattern).indices == [0, 1]
    treebank[0] = annotator.edit.set_cell(WHALES, 2, "upos", "X")
    assert (treebank.search(pattern).indices, treebank[1:].search(pattern).indices) == ([1], [0])


def test_bad_input_is_one_clear_error():
    with pytest.raises(annotator.InputError, match=r"nine_columns\.conllu:4: 9 columns"):
        annotator.read(CASES / "nine_columns.conllu")
    assert annotator.read(CASES / "nine_columns.conllu", strict=False)[0]._repr_svg_() is None
    with pytest.raises(TypeError, match="expected a Sentence"):
        annotator.Treebank(["a word"])


def test_write_keeps_a_change_made_by_another_program(tmp_path):
    path = tmp_path / "a.conllu"
    path.write_bytes((WHALES.source + CONTRACTED.source).encode())
    treebank = annotator.read(path)
    treebank[:1].write(path)
    treebank.write(path)
    path.write_bytes(CONTRACTED.source.encode())
    annotator.read(path)
    for stale in (treebank, treebank[:1]):
        with pytest.raises(annotator.InputError, match="another program changed"):
            stale.write(path)
    assert path.read_text(encoding="utf-8") == CONTRACTED.source
    treebank.write(path, force=True)
    assert annotator.read(path) == treebank

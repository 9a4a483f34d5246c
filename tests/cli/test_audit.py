import json
from pathlib import Path

import pytest

import annotator
from annotator.project.dismissals import set_dismissed
from tests.audit.inconsistent import make_treebank


@pytest.fixture
def path(tmp_path):
    annotator.Treebank(make_treebank()).write(tmp_path / "a.conllu")
    return tmp_path / "a.conllu"


def test_findings_as_json_and_as_text(cli, path):
    code, out, _ = cli("audit", path, "--quick", "--top", "3", "--json")
    items = json.loads(out)
    assert (code, len(items)) == (0, 3)
    assert [item["score"] for item in items] == sorted((i["score"] for i in items), reverse=True)
    item = next(item for item in items if item["sent_id"] == "s5")
    assert (item["line"], item["word"], item["suggestion"]) == (52, 5, "cat: xcomp → obj")
    assert item["changes"] == [{"word": 5, "column": "deprel", "value": "obj"}]
    assert "    Suggestion: cat: xcomp → obj\n" in cli("audit", path, "--quick")[1]


def test_a_dismissed_finding_is_left_out(cli, path):
    first, second = annotator.read(path).audit(2, quick=True)
    set_dismissed(path, [first.key], True)
    (item,) = json.loads(cli("audit", path, "--quick", "--top", "1", "--json")[1])
    assert item["suggestion"] == second.suggestion


def test_duplicates_without_a_model(cli):
    code, out, _ = cli("audit", "--duplicates", Path(__file__).parent / "cases" / "dup_same.conllu")
    assert code == 0
    assert "This sentence repeats" in out


def test_a_model_of_another_language_is_refused(cli, shared):
    path = shared / "data" / "ud" / "wo_wtb-ud-dev.conllu"
    code, out, err = cli("audit", path, "-m", "english")
    assert (code, out) == (2, "")
    assert "the model is for English" in err


def test_a_missing_model_is_one_line(cli, path):
    code, _, err = cli("audit", path, "-m", path.parent / "none")
    assert (code, err.count("\n")) == (2, 1)
    assert "not a model" in err

import pickle
import re

import pytest

from annotator.project.project import find_project
from annotator.project.settings import NamedRule, ProjectSettings
from annotator.runtime.errors import InputError
from annotator.runtime.paths import RESOURCES
from annotator.treebank.tagset import TagSet


def load_settings(directory, text):
    (directory / "annotator.toml").write_text(text, encoding="utf-8")
    return find_project(directory / "data.conllu").require_settings()


def test_ud_is_the_default_with_help_for_every_label():
    tagset = ProjectSettings().tagset
    assert (len(tagset.relations), len(tagset.upos), tagset.is_ud) == (37, 17, True)
    assert all(tagset.relations.values())
    assert all(tagset.upos.values())
    assert tagset.get_help("deprel", "nsubj:pass") == tagset.relations["nsubj"]
    assert [tagset.is_declared("deprel", label) for label in ("obl:in", "_", "nn")] == [
        True,
        True,
        False,
    ]
    assert tagset.is_declared("feats", "NounClass=Wol1")
    assert tagset.is_declared("xpos", "NNS")


def test_a_project_s_own_labels_replace_only_the_columns_that_it_declares(tmp_path):
    settings = load_settings(
        tmp_path,
        """
        language = "fr"
        annotated = ["HEAD", "deprel"]
        [tagset]
        name = "SUD"
        relations = { subj = "Subject", "comp:obj" = "Direct object", root = "" }
        features = { Case = ["Nom", "Acc"] }
        [notes]
        NOUN = "Also nominalised verbs"
        "subj@pass" = "Passive subject"
        [rules]
        two-subjects = "pattern { V -[subj]-> A; V -[subj]-> B }"
        """,
    )
    tagset = settings.tagset
    assert (settings.language, settings.annotated, tagset.is_ud) == (
        "fr",
        ("head", "deprel"),
        False,
    )
    assert list(tagset.get_labels("deprel")) == ["subj", "comp:obj", "root", "subj@pass"]
    assert tagset.get_help("deprel", "comp:obj@x") == "Direct object"
    assert not tagset.is_declared("deprel", "nsubj")
    assert tagset.upos == {**TagSet.load_ud().upos, "NOUN": "Also nominalised verbs"}
    assert tagset.is_declared("feats", "Case=Acc,Nom")
    assert not tagset.is_declared("feats", "Case=Nom|Number=Sing")
    assert [rule.name for rule in settings.rules] == ["two-subjects"]
    assert pickle.loads(pickle.dumps(settings)) == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("language = 'la'\nreserved = [,]\n", r"annotator.toml:2: "),
        ("version = 2", "version 1"),
        ("langage = 'la'", "did you mean 'language'"),
        ("language = 3", "text in quotes"),
        ("annotated = ['heads']", "unknown column 'heads'"),
        ("reserved = 'a'", "list of texts"),
        ("scheme = 'SUDD'", "unknown scheme"),
        ("misc_keys = ['a b']", "MISC keys"),
        ("[tagset.features]\nCase = ['Nom']\nreserved = ['s1']", "'reserved' is inside"),
        ("[notes]\nlanguage = 'la'", "'language' is inside"),
        ("tagset = 'sud'", "must be a table"),
        ("[rules.a]\nmessage = 'x'", "needs a pattern"),
        ("[rules.a]\npattern = 'x'\nseverity = 'fatal'", "unknown severity"),
    ],
)
def test_invalid_settings_raise_an_error_that_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_settings(tmp_path, text)


def test_an_update_keeps_comments_and_other_keys(tmp_path):
    load_settings(tmp_path, "# Ours\nlanguage = 'wo'\n\n[notes]\nobj = 'Mine'\n")
    rules = (NamedRule("a rule", 'pattern { N [form="x"] }', severity="error"),)
    find_project(tmp_path).save_settings(reserved={"b", "a"}, rules=rules, language=None)
    loaded = find_project(tmp_path).settings
    assert (loaded.reserved, loaded.rules, loaded.language) == ({"a", "b"}, rules, None)
    assert loaded.tagset.get_help("deprel", "obj") == "Mine"
    assert loaded.file.read_text().startswith("# Ours\n")


def test_a_first_update_makes_a_versioned_file_and_a_bad_one_writes_nothing(tmp_path):
    with pytest.raises(InputError):
        find_project(tmp_path / "a.conllu").save_settings(annotated=["colour"])
    assert not list(tmp_path.iterdir())
    settings = find_project(tmp_path / "a.conllu").save_settings(language="wo").settings
    assert settings.file.read_text() == 'version = 1\nlanguage = "wo"\n'


def test_the_manual_s_examples_are_valid(tmp_path):
    manual = (RESOURCES.parent / "docs" / "projects.md").read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    first, second = (load_settings(tmp_path, example) for example in examples)
    assert "obl:appl" in first.tagset.relations
    assert list(second.tagset.xpos) == ["N", "V", "A"]


@pytest.mark.parametrize("version", ['"1"', "1", "1.0"])
@pytest.mark.parametrize("language", ["en-GB", "English"])
def test_ordinary_spellings_are_accepted(tmp_path, version, language):
    text = f'\ufeffversion = {version}\r\nlanguage = "{language}"\r\nreserved = [7, "s1"]\r\n'
    (tmp_path / "annotator.toml").write_bytes(text.encode())
    settings = find_project(tmp_path).require_settings()
    assert (settings.language, settings.reserved) == ("en", {"7", "s1"})


@pytest.mark.parametrize(
    ("text", "column", "label", "is_ud"),
    [
        ("", "deprel", "obl:appl", True),
        ("", "deprel", "serial", False),
        ("", "upos", "IDEO", False),
        ("[tagset]\nxpos = ['N']", "xpos", "V", True),
        ("[tagset.relations]\nsubj = 'Subject'", "deprel", "mod", False),
        ("[tagset.features]\nCase = ['Nom']", "feats", "Case=Erg", True),
    ],
)
def test_added_label_keeps_the_other_labels(tmp_path, text, column, label, is_ud):
    old_labels = load_settings(tmp_path, text).tagset.get_labels(column)
    find_project(tmp_path).add_label(column, label)
    tagset = find_project(tmp_path).require_settings().tagset
    assert (tagset.get_labels(column), tagset.is_ud) == ({**old_labels, label: ""}, is_ud)

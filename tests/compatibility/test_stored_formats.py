"""Whatever release 0.1.0 stored must open whole."""

import doctest
import json

import pytest
from PySide6.QtGui import QKeySequence

import annotator
from annotator.editor.persistence.disk import read_snapshot
from annotator.editor.persistence.recovery import find_unsaved_work
from annotator.project.adjudications import read_adjudication_sources
from annotator.project.corpus import read_corpus
from annotator.project.initial_parses import InitialParseStore
from annotator.project.model_selection import find_model_store, select_language, select_model
from annotator.project.project import find_project
from annotator.project.settings import NamedRule
from annotator.treebank import provenance
from annotator.treebank.merge.conflicts import read_conflict
from tests.compatibility.conftest import FIXTURES
from tests.parser.toy import make_toy_treebank


def list_cells(sentences):
    return [cell for sentence in sentences for word in sentence.words for cell in word[2:8]]


def list_key_paths(value, prefix=""):
    """Return the path of every key in a JSON value, with `[]` for the items of a list."""
    if isinstance(value, list):
        return {path for item in value for path in list_key_paths(item, f"{prefix}[]")}
    if isinstance(value, dict):
        nested = (list_key_paths(item, f"{prefix}.{key}") for key, item in value.items())
        return {f"{prefix}.{key}" for key in value}.union(*nested)
    return set()


def test_api_examples_run_unchanged(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    annotator.Treebank(make_toy_treebank(30)).write("corpus.conllu")
    result = doctest.testfile(str(FIXTURES / "api.md"), False, encoding="utf-8")
    assert result.attempted > 30 and not result.failed


def test_marks_keep_their_meaning_and_bytes(release):
    path = release / "project" / "texts" / "bank.conllu"
    treebank = annotator.read(path)
    assert treebank.serialize().encode() == path.read_bytes()
    gold, parsed, draft, done, flagged, external, edited, conflicted, empty = treebank
    assert all(map(provenance.is_manual, (gold, done, flagged)))
    modifiable = [each for each in treebank if provenance.can_parser_modify(each)]
    assert modifiable == [parsed, draft, empty]
    assert provenance.get_pins(draft)[:3] == ({"head", "deprel"}, {"upos"}, set())
    assert (flagged.meta("annotator"), flagged.meta("note")) == ("A", "Check the tense")
    assert provenance.is_from_external_parser(external)
    assert [each for each in treebank if provenance.is_externally_edited(each)] == [edited]
    conflict = read_conflict(conflicted)
    assert (conflict.ours.words[0].deprel, conflict.theirs.words[0].deprel) == ("nmod", "amod")


@pytest.mark.parametrize("name", ["default", "transformer", "malt", "chen-manning", "biaffine"])
def test_model_parses_as_before(name):
    models = FIXTURES / "models"
    actual = list_cells(
        annotator.parse(list(annotator.read(models / "input.conllu")), models / name)
    )
    expected = list_cells(annotator.read(models / f"{name}.expected.conllu"))
    # Decoding constraints may correct a few cells; misread weights would change most.
    equal_count = sum(a == b for a, b in zip(actual, expected, strict=True))
    assert equal_count >= 0.97 * len(expected)


def test_tokenizer_splits_as_before():
    models = FIXTURES / "models"
    parsed = annotator.parse_text((models / "input.txt").read_text(), models / "default")
    expected = annotator.read(models / "text.expected.conllu")
    assert [each.forms for each in parsed] == [each.forms for each in expected]


def test_settings(release):
    settings = find_project(release / "project" / "texts" / "bank.conllu").require_settings()
    assert (settings.language, settings.model) == ("xx", "../models/default")
    assert (settings.annotated, settings.word_characters) == (("upos", "head", "deprel"), "'")
    assert settings.reserved == {"toy1-1"}
    pattern, message = 'pattern { X [lemma="the", !Definite] }', "The article needs Definite=Def"
    assert settings.rules == (NamedRule("the-is-definite", pattern, "X.Definite = Def", message),)
    assert settings.tagset.get_help("deprel", "obl:appl").startswith("An oblique added")
    assert list(settings.tagset.xpos) == ["N", "V"]
    assert settings.tagset.features["Number"] == ("Sing", "Plur")


def test_learned_model_and_its_state(release):
    corpus = read_corpus([release / "project" / "texts" / "bank.conllu"])
    store = find_model_store(corpus, select_language(corpus))
    assert store.learned_directory.name == "learned-e08cd8ec"
    assert [tuple(each) for each in store.state.rounds] == [(24, 4, 61.5, 80.0, None, True)]
    store.save_state()
    selection = select_model(read_corpus([release / "project"]))
    assert selection.model.directory.parts[-3:] == ("parser", "xx", "learned-e08cd8ec")
    assert selection.base.resolve() == (release / "models" / "malt").resolve()


def test_initial_parses(release):
    path = release / "project" / "texts" / "bank.conllu"
    store = InitialParseStore(path)
    stored_ids = [each.sent_id for each in annotator.read(path) if store.get_parse(each)]
    assert stored_ids == ["toy1-2", "toy1-3", "toy1-4", "toy1-5"]


def test_adjudication_sources(release):
    team = release / "team"
    assert read_adjudication_sources(team / "final.conllu") == [
        team / "a.conllu",
        team / "b.conllu",
    ]


def test_audit_dismissal(release, cli):
    def list_flagged_ids():
        findings = json.loads(cli("audit", release / "team" / "b.conllu", "--quick", "--json").out)
        return {finding["sent_id"] for finding in findings}

    with_dismissal = list_flagged_ids()
    (release / "team" / ".annotator" / "dismissed.json").unlink()
    assert list_flagged_ids() - with_dismissal == {"toy2-1"}


def test_journals(release):
    work_by_name = {work.name: work for work in find_unsaved_work()}
    recovered = work_by_name["a.conllu"].replay_on(read_snapshot(release / "team" / "a.conllu"))
    assert recovered == annotator.read(release / "recovered.conllu")
    assert [each.sent_id for each in work_by_name["Pasted"].new_sentences] == ["toy1-1", "toy1-2"]


def test_preferences_and_shortcuts(release, make_window):
    window = make_window(None)
    commands = window.commands
    assert window.preferences.annotator_name == "Zoë"
    assert commands.get_keys("parser.readings") == [QKeySequence("Ctrl+Alt+F9")]
    expected_switches = {
        "theme.dark": True,
        "parser.rethink": False,
        "parser.learn": False,
        "parser.blind": True,
        "diagram.enhanced": False,
        "diagram.row_lemma": True,
    }
    assert {name: commands[name].checked() for name in expected_switches} == expected_switches
    action_ids = (release / "action_ids.txt").read_text().split()
    assert [action_id for action_id in action_ids if action_id not in commands] == []


@pytest.mark.parametrize("name", ["eval", "agree", "check", "audit", "search", "cluster"])
def test_json_output_keeps_its_keys(release, cli, monkeypatch, name):
    recorded = json.loads((release / "json" / f"{name}.json").read_text(encoding="utf-8"))
    monkeypatch.chdir(release / "team")
    actual = json.loads(cli(*recorded["arguments"]).out)
    assert type(actual) is type(recorded["output"])
    assert list_key_paths(recorded["output"]) - list_key_paths(actual) == set()

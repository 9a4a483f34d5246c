import os
import pickle
from pathlib import Path

import pytest

import annotator
from annotator.api.treebank import to_corpus
from annotator.formats.conllu.reader import read_text
from annotator.project.corpus import Corpus, read_corpus
from annotator.project.languages import get_language_name, normalize_language
from annotator.project.project import find_project
from annotator.project.storage import get_sidecar_directory, read_json, write_json
from annotator.runtime.errors import InputError
from annotator.treebank import provenance
from tests.parser.toy import make_toy_treebank

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs symlinks")
TOY = make_toy_treebank(6)


@pytest.fixture
def root(tmp_path):
    """`proj/` has settings and reserves two sentences; `other/` has no settings."""
    for name, sentences in (("proj/texts/bank", TOY[:4]), ("other/extra", TOY[4:])):
        (tmp_path / name).parent.mkdir(parents=True)
        annotator.Treebank(sentences).write(tmp_path / f"{name}.conllu")
    settings = 'language = "la"\nreserved = ["toy0-1", "toy0-2", "toy0-5"]\n'
    (tmp_path / "proj" / "annotator.toml").write_text(settings)
    return tmp_path.resolve()


def map_words(sentences, **functions):
    return [
        each.with_words([w._replace(**{c: f(w) for c, f in functions.items()}) for w in each.words])
        for each in sentences
    ]


def test_project_is_found_above_the_data_but_not_past_a_git_root(root):
    texts = root / "proj" / "texts"
    assert find_project(texts / "bank.conllu") == find_project(texts) == find_project(texts.parent)
    assert find_project(texts).root == root / "proj"
    (texts / ".git").mkdir()
    assert (find_project(texts).root, find_project(texts).settings.language) == (texts, None)


def test_settings_do_not_apply_through_a_parent_reference(root, monkeypatch):
    monkeypatch.chdir(root / "proj")
    project = find_project("../other/extra.conllu")
    assert (project.root, project.settings.language) == (root / "other", None)


@posix_only
def test_symlinks_keep_the_project_of_the_file(root):
    (root / "other" / "link.conllu").symlink_to(root / "proj" / "texts" / "bank.conllu")
    (root / "other" / "texts").symlink_to(root / "proj" / "texts")
    (root / "proj" / "linked").symlink_to(root / "other")
    for path in ("other/link.conllu", "other/texts/bank.conllu", "proj/linked/extra.conllu"):
        assert find_project(root / path).root == root / "proj"
    assert find_project(root / "proj/linked/../other/extra.conllu").root == root / "other"


@posix_only
def test_file_linked_between_two_projects_keeps_both_reserved_sets(root):
    (root / "other" / "annotator.toml").write_text('reserved = ["toy0-6"]')
    (root / "proj" / "link.conllu").symlink_to(root / "other" / "extra.conllu")
    assert read_corpus([root / "proj" / "link.conllu"]).reserved_sentences == TOY[4:]


@pytest.mark.parametrize(
    ("name", "text"), [("annotator.toml", "reservd = []"), ("annotator.toml.txt", "reserved = []")]
)
def test_invalid_settings_are_a_state_that_also_follows_a_list(root, name, text):
    (root / "other" / name).write_text(text)
    treebank = annotator.read(root / "other")
    for source in (treebank, treebank[1:], [sentence for sentence in treebank]):  # noqa: C416
        with pytest.raises(InputError, match=name):
            to_corpus(source).require_settings()
    to_corpus(TOY[:2]).require_settings()


def test_each_file_has_the_reserved_sentences_of_its_own_project(root):
    assert read_corpus([root / "other", root / "proj"]).reserved_sentences == TOY[:2]
    assert read_corpus([root]).reserved_sentences == TOY[:2]


def test_reserved_sentences_follow_lists_and_extended_treebanks(root):
    extra, bank = annotator.read(root / "other"), annotator.read(root / "proj")
    assert to_corpus(extra).reserved_sentences == []
    assert to_corpus([*extra, *bank]).reserved_sentences == TOY[:2]
    extra += bank
    assert to_corpus(extra).reserved_sentences == TOY[:2]


def test_locations_of_read_and_unsaved_sentences_agree(root):
    corpus = pickle.loads(pickle.dumps(read_corpus([root / "other", root / "proj"])))
    path = root / "proj" / "texts" / "bank.conllu"
    name, line_number = corpus.get_location(3, word=2)
    assert name == str(path)
    assert path.read_text().split("\n")[line_number - 1].startswith(f"2\t{TOY[1].forms[1]}\t")
    assert Corpus.from_sentences(TOY[:4], path).get_location(1, word=2) == (name, line_number)
    assert [list(items) for _, items in corpus.split_by_file("abcdef")] == [[*"ab"], [*"cdef"]]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        *((text, "en") for text in ("en", "EN", "en-GB", "en_US.UTF-8", "eng", " English ")),
        ("Galician", "gl"),
        ("ancient greek", "grc"),
        ("Swahili", "sw"),
        ("nb", "no"),
        ("sme", "sme"),
        ("pay", "pay"),
        ("Lao", "lo"),
        ("zh-Hant-TW", "zh"),
        ("My conlang", "My conlang"),
    ],
)
def test_language_is_normalized_to_its_ud_code(text, code):
    assert normalize_language(text) == code


def test_language_names():
    assert [*map(get_language_name, ("el", "no", "sme", "x1"))] == [
        "Greek",
        "Norwegian",
        "North Sami",
        "x1",
    ]


def test_language_is_declared_or_in_the_file_name(root):
    assert Corpus.from_sentences(TOY, root / "other" / "wo_wtb-ud-dev.conllu").language == "wo"
    assert Corpus.from_sentences(TOY, root / "proj" / "wo_wtb-ud-dev.conllu").language == "la"


@pytest.mark.parametrize(
    ("relations", "scheme"),
    [
        ({}, "UD"),
        ({"nsubj": "subj", "obj": "comp:obj", "amod": "mod"}, "SUD"),
        ({"nsubj": "subj", "obj": "comp:obj", "amod": "mod/m"}, "mSUD"),
        ({"nsubj": "SBJ", "obj": "OBJ", "det": "ATR"}, "own"),
    ],
)
def test_scheme_is_inferred_from_the_relations(relations, scheme):
    sentences = make_toy_treebank(20)
    relabelled = map_words(sentences, deprel=lambda word: relations.get(word.deprel, word.deprel))
    assert Corpus.from_sentences(relabelled).scheme == scheme


def test_columns_are_inferred_from_manual_sentences_only():
    corpus = Corpus.from_sentences(TOY)
    assert corpus.annotated_columns == ("lemma", "upos", "feats", "head", "deprel")
    assert corpus.required_columns == ("upos", "head", "deprel")
    arcs_only = map_words(TOY[:2], lemma=lambda _: "_", upos=lambda _: "_", feats=lambda _: "_")
    predicted = [provenance.treat_as_parser_output(each, "other") for each in TOY]
    columns = Corpus.from_sentences(arcs_only + predicted).annotated_columns
    assert columns == ("upos", "head", "deprel")


def test_declared_conventions_override_the_data(tmp_path):
    glossed = map_words(TOY, misc=lambda _: "MGloss=a|Translit=b")
    assert Corpus.from_sentences(glossed).misc_keys == ("Translit", "MGloss")
    find_project(tmp_path).save_settings(annotated=["lemma"], misc_keys=["GE"], scheme="sud")
    corpus = Corpus.from_sentences(glossed, tmp_path / "a.conllu")
    assert (corpus.required_columns, corpus.misc_keys, corpus.scheme) == (
        ("lemma",),
        ("GE",),
        "SUD",
    )


def test_enhanced_graph_is_found_in_any_sentence():
    timed = map_words(TOY, misc=lambda _: "Time=1:30") * 20
    assert not Corpus.from_sentences(timed).has_enhanced_graph
    with_graph = read_text("1\tHi\t_\t_\t_\t_\t0\troot\t0:root\t_\n\n").sentences
    assert Corpus.from_sentences(timed + with_graph).has_enhanced_graph


def test_stored_json_is_versioned_and_creates_the_sidecar(tmp_path):
    path = get_sidecar_directory(tmp_path / "a.conllu") / "rounds" / "1.json"
    assert (read_json(path, 1), list(tmp_path.iterdir())) == (None, [])
    write_json(path, 2, {"name": "Zoë"})
    assert read_json(path, 2) == {"version": 2, "name": "Zoë"}
    assert Path(tmp_path, ".annotator", ".gitignore").read_text() == "/parser/\n"
    with pytest.raises(InputError, match="format version 2"):
        read_json(path, 1)
    path.write_text("<<<<<<<")
    with pytest.raises(InputError, match="invalid JSON"):
        read_json(path, 2)

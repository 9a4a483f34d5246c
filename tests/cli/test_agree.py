import csv
import json
import shutil

import pytest

from annotator.formats.conllu.reader import read_file
from annotator.operations.comparison import get_distinct_names
from annotator.project.adjudications import read_adjudication_sources
from annotator.project.initial_parses import InitialParseStore
from annotator.teamwork.disagreements import is_under_adjudication
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from tests.scoring.builders import (
    CASES,
    LECTURE,
    LECTURE_PREDICTED,
    SPACE_WHALES,
    WHALES,
    mark_as_parsed,
    write_sentences,
)


@pytest.fixture
def annotator_paths(tmp_path):
    """One annotator has a file, the other a directory."""
    write_sentences(tmp_path / "b" / "1.conllu", SPACE_WHALES)
    write_sentences(tmp_path / "b" / "2.conllu", LECTURE_PREDICTED)
    return write_sentences(tmp_path / "a.conllu", LECTURE, WHALES), tmp_path / "b"


def test_json_and_text_output_have_same_metrics(cli, annotator_paths, tmp_path):
    parser = write_sentences(tmp_path / "udpipe.conllu", LECTURE)
    result = json.loads(cli("agree", *annotator_paths, "--parser", parser, "--json").out)
    assert (result["uas"], result["las"]) == pytest.approx((900 / 11, 700 / 11))
    assert [(pair["first"], pair["second"]) for pair in result["pairs"]] == [("a", "b")]
    assert [pair["las"] for pair in result["parser"]] == [100, 40]
    code, out, err = cli("agree", *annotator_paths, "--parser", parser)
    assert code == 0
    assert all(text in out for text in ("81.82", "63.64", f"{result['alpha']:.2f}", "b / udpipe"))
    assert "Left out 1 sentence of a: not in udpipe" in err


def test_correction_rates_use_stored_initial_parses(cli, tmp_path):
    initial_parse = mark_as_parsed(SPACE_WHALES)
    versions = {"a": cell_edits.attach(initial_parse, 5, 2, "obl"), "b": initial_parse}
    paths = [
        write_sentences(tmp_path / f"{n}.conllu", provenance.accept(s, n))
        for n, s in versions.items()
    ]
    for path in paths:
        InitialParseStore(path).record_parse(initial_parse)
    result = json.loads(cli("agree", *paths, "--json").out)
    assert [round(each["rate"]) for each in result["changes"]] == [17, 0]
    assert list(result["starts"]) == ["pre-annotated"]


def test_html_report_contains_metrics_and_trees(cli, annotator_paths, tmp_path):
    assert cli("agree", *annotator_paths, "--html", tmp_path / "report.html").code == 0
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("63.64" in html, html.count("<svg")) == (True, 2)


def test_adjudication_does_not_overwrite_files(cli, annotator_paths, tmp_path):
    out = tmp_path / "final.conllu"
    assert "2 sentences to decide" in cli("agree", *annotator_paths, "--adjudicate", out).err
    assert list(map(is_under_adjudication, read_file(out).sentences)) == [True, True]
    assert read_adjudication_sources(out) == list(annotator_paths)
    before = annotator_paths[0].read_bytes()
    assert cli("agree", *annotator_paths, "--adjudicate", out).code == 0
    out.write_text(out.read_text().replace("nn", "compound"))
    for existing_path in (out, annotator_paths[0], annotator_paths[1] / "3.conllu"):
        assert cli("agree", *annotator_paths, "--adjudicate", existing_path).code == 2
    assert annotator_paths[0].read_bytes() == before


def test_single_annotator_exits_with_usage_error(cli, annotator_paths):
    assert cli("agree", annotator_paths[0]).code == 2


def test_distinct_names_use_shortest_unique_suffix():
    assert get_distinct_names(["x/ann.conllu", "y/bob"]) == ["ann", "bob"]
    assert get_distinct_names(["ann/news.conllu", "bob/news.conllu"]) == ["ann/news", "bob/news"]
    assert get_distinct_names(["a.conllu", "a.conllu"]) == ["a.conllu (1)", "a.conllu (2)"]


def test_lemma_feature_and_gloss_differences_are_measured_and_listed(cli, tmp_path):
    inputs, path = (CASES / "feats_a.conllu", CASES / "feats_b.conllu"), tmp_path / "d.csv"
    result = json.loads(cli("agree", *inputs, "--json", "--differences", path).out)
    columns = {name: round(value["agreement"]) for name, value in result["columns"].items()}
    assert columns == {"lemma": 67, "upos": 100, "feats": 33, "Gloss": 67}
    features = {name: value["agreement"] for name, value in result["features"].items()}
    assert (features["Case"], features["Tense"], features["Number"]) == (50, 0, 100)
    assert (result["las"], result["pairs"][0]["identical"]) == (100, 0)
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
    assert [(r["form"], r["column"], r["first_value"], r["second_value"]) for r in rows] == [
        ("Puellae", "Case", "Nom", "Voc"),
        ("Puellae", "LEMMA", "puella", "puellus"),
        ("rosas", "Gloss", "roses", "flowers"),
        ("amant", "Tense", "Pres", "Fut"),
    ]
    out = cli("agree", *inputs, "--details", "--html", tmp_path / "r.html").out
    assert all(text in out for text in ("Agreement by feature", "LEMMA: puella / puellus"))
    assert "<bdi>flowers</bdi>" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_morphology_only_annotation_is_measured_without_tree_metrics(cli, tmp_path):
    (first,) = read_file(CASES / "layers_morph.conllu").sentences
    second = write_sentences(tmp_path / "b.conllu", cell_edits.set_cell(first, 2, "upos", "NOUN"))
    code, out, _ = cli("agree", CASES / "layers_morph.conllu", second, "--json")
    result = json.loads(out)
    assert (code, result["las"], result["alpha"]) == (0, None, None)
    assert result["columns"]["upos"]["agreement"] == pytest.approx(200 / 3)
    assert "LAS" not in cli("agree", CASES / "layers_morph.conllu", second, "--details").out


def test_layers_are_combined_into_one_sentence(cli, tmp_path):
    inputs, out = (CASES / "layers_morph.conllu", CASES / "layers_syntax.conllu"), tmp_path / "o"
    assert cli("agree", *inputs, "--adjudicate", out).code == 0
    (sentence,) = read_file(out).sentences
    assert sentence.words[0][1:8] == ("Otters", "otter", "NOUN", "_", "Number=Plur", "2", "nsubj")
    assert sentence.comments == ("# sent_id = l1", "# text = Otters swim.")


def test_whole_labels_count_by_default_outside_ud(cli, tmp_path):
    inputs = CASES / "sud-a.conllu", CASES / "sud-b.conllu"
    result = json.loads(cli("agree", *inputs, "--json").out)
    assert (round(result["las"]), result["alpha"] < 100) == (83, True)
    assert json.loads(cli("agree", *inputs, "--json", "--no-subtypes").out)["las"] == 100
    (tmp_path / "annotator.toml").write_text('[tagset]\nrelations = ["nsubj", "nsubj:pass"]\n')
    passive = cell_edits.set_cell(WHALES, 1, "deprel", "nsubj:pass")
    inputs = write_sentences(tmp_path / "a", WHALES), write_sentences(tmp_path / "b", passive)
    assert round(json.loads(cli("eval", *inputs, "--json").out)["LAS"]["f1"]) == 83


def test_arborator_export_is_split_by_user(cli, tmp_path):
    path = shutil.copy(CASES / "arborator_users.conllu", tmp_path)
    result = json.loads(cli("agree", path, "--json", "--adjudicate", tmp_path / "o.conllu").out)
    assert result["annotators"] == ["ana", "ben"]
    assert (result["uas"], round(result["las"], 2)) == (100, 33.33)
    (sentence,) = read_file(tmp_path / "o.conllu").sentences
    assert is_under_adjudication(sentence)


def test_single_directory_has_one_annotator_per_file(cli, tmp_path):
    write_sentences(tmp_path / "ann.conllu", LECTURE)
    write_sentences(tmp_path / "bob.conllu", LECTURE_PREDICTED)
    result = json.loads(cli("agree", tmp_path, "--json").out)
    assert (result["annotators"], result["las"]) == (["ann", "bob"], 40)


@pytest.mark.parametrize("name", ["udpipe", "unchecked"])
def test_unchecked_trees_are_not_agreement_after_assign(cli, tmp_path, name):
    source = shutil.copy(CASES / f"{name}.conllu", tmp_path)
    cli("assign", source, "--to", "a", "b", "--overlap", "100", "-o", tmp_path / "round")
    code, _, err = cli("agree", tmp_path / "round/a.conllu", tmp_path / "round/b.conllu")
    assert (code, "so not accepted" in err) == (2, True)

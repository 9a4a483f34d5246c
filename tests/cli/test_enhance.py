import pytest

import annotator
from tests.enhancement.samples import (
    COORDINATION,
    COORDINATION_DEPS,
    UNMARKED_DEPS,
    build_unmarked_convention,
    list_deps,
)


@pytest.fixture
def trees(tmp_path):
    annotator.Treebank([COORDINATION]).write(tmp_path / "trees.conllu")
    annotator.Treebank(build_unmarked_convention(8)).write(tmp_path / "graphs.conllu")
    return tmp_path / "trees.conllu"


def parse_deps(outcome):
    assert outcome.code == 0, outcome.err
    return list_deps(annotator.read_text(outcome.out)[0])


def test_the_bundled_model_is_used_without_graphs(cli, trees):
    assert parse_deps(cli("enhance", trees)) == COORDINATION_DEPS


def test_named_files_set_the_conventions(cli, trees):
    graphs = trees.with_name("graphs.conllu")
    assert parse_deps(cli("enhance", trees, "--learn-from", graphs)) == UNMARKED_DEPS
    assert list_deps(annotator.enhance(trees, graphs)[0]) == UNMARKED_DEPS


def test_the_project_sets_the_conventions_except_by_reserved_sentences(cli, trees):
    settings = trees.with_name("annotator.toml")
    settings.write_text('language = "en"\n')
    assert parse_deps(cli("enhance", trees)) == UNMARKED_DEPS
    settings.write_text(f"reserved = {[f'convention-{n}' for n in range(8)]}\n")
    assert parse_deps(cli("enhance", trees)) == COORDINATION_DEPS


def test_training_files_without_verified_graphs_are_refused(cli, trees):
    assert cli("enhance", trees, "-o", trees).code == 0
    assert list_deps(annotator.read(trees)[0]) == COORDINATION_DEPS
    outcome = cli("enhance", trees, "--learn-from", trees)
    assert (outcome.code, outcome.out) == (2, "")
    assert "no finished sentence has an enhanced graph" in outcome.err


def test_overwriting_manual_graphs_in_place_needs_force(cli, trees):
    graphs = trees.with_name("graphs.conllu")
    content = graphs.read_bytes().replace(b"6:case", b"1:case", 1)
    graphs.write_bytes(content)
    assert cli("enhance", graphs, "--overwrite", "-o", graphs).code == 2
    assert graphs.read_bytes() == content


def test_another_scheme_gets_no_ud_graphs(cli, trees):
    trees.with_name("graphs.conllu").unlink()
    trees.with_name("annotator.toml").write_text('scheme = "SUD"\n')
    outcome = cli("enhance", trees)
    assert outcome.code == 2
    assert "SUD" in outcome.err


def test_parts_of_reserved_sentences_set_no_conventions(cli, trees):
    graphs = trees.with_name("graphs.conllu")
    parts = [each.with_meta("sent_id", f"{each.sent_id}-2") for each in annotator.read(graphs)]
    annotator.Treebank(parts).write(graphs, force=True)
    reserved_ids = [f"convention-{n}" for n in range(8)]
    trees.with_name("annotator.toml").write_text(f"reserved = {reserved_ids}\n")
    assert parse_deps(cli("enhance", trees)) == COORDINATION_DEPS
    assert cli("enhance", trees, "--learn-from", graphs).code == 2

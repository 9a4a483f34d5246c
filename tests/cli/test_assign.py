import pytest

from annotator.formats.conllu.reader import read_file
from annotator.teamwork.partition import assign_unique_ids, partition_sentences
from annotator.treebank.edits import cell_edits
from tests.scoring.builders import WHALES, build_flat_tree, mark_as_parsed, write_sentences

SENTENCES = [build_flat_tree(f"s{n}" + " word" * (n % 7)) for n in range(100)]


def test_subsets_contain_overlap_and_are_balanced(cli, tmp_path):
    source = write_sentences(tmp_path / "all.conllu", *SENTENCES)
    assert (
        cli("assign", source, "--to", *"abc", "--overlap", "25", "-o", tmp_path / "out").code == 0
    )
    subsets = [read_file(tmp_path / "out" / f"{name}.conllu").sentences for name in "abc"]
    assert len(set.intersection(*map(set, subsets))) == 25
    assert sum(map(len, subsets)) == 75 + 3 * 25
    assert len({sentence.sent_id for subset in subsets for sentence in subset}) == 100
    sizes = [sum(len(sentence.words) for sentence in subset) for subset in subsets]
    assert max(sizes) - min(sizes) <= 7


@pytest.mark.parametrize(("overlap", "sizes"), [(0, 100), (0.1, 101), (100, 200)])
def test_overlap_boundary_values(overlap, sizes):
    assert sum(map(len, partition_sentences(SENTENCES, ["a", "b"], overlap).values())) == sizes


def test_generated_ids_are_stable_and_unique():
    sentences = [
        build_flat_tree("a", "x"),
        build_flat_tree("b", "x"),
        build_flat_tree("c"),
        build_flat_tree("c"),
    ]
    ids = [sentence.sent_id for sentence in assign_unique_ids(sentences)]
    assert (ids[0], len(set(ids))) == ("x", 4)
    assert [each.sent_id for each in assign_unique_ids([build_flat_tree("new"), *sentences])][
        1:
    ] == ids


@pytest.mark.parametrize(
    "options",
    [("--to", "../a"), ("--to", "a", "A"), ("--to", "a", "--overlap", "101"), ("--to", "b", "all")],
)
def test_invalid_arguments_write_no_files(cli, tmp_path, options):
    source = write_sentences(tmp_path / "all.conllu", *SENTENCES)
    code, _, err = cli("assign", source, *options, "-o", tmp_path)
    assert (code, err.count("\n")) == (2, 1)
    assert list(tmp_path.iterdir()) == [source]
    assert read_file(source).sentences == SENTENCES


def test_existing_round_is_replaced_only_while_it_holds_no_work(cli, tmp_path):
    source, directory = write_sentences(tmp_path / "all.conllu", *SENTENCES), tmp_path / "round"
    assert cli("assign", source, "--to", "a", "b", "-o", directory).code == 0
    assert cli("assign", source, "--to", "a", "b", "--overlap", "50", "-o", directory).code == 0
    copy = directory / "a.conllu"
    copy.write_text(edited := copy.read_text().replace("dep", "obj"))
    for names in (["a", "b"], ["c"]):
        code, _, err = cli("assign", source, "--to", *names, "-o", directory)
        assert (code, "--force" in err, copy.read_text()) == (2, True, edited)
    assert cli("assign", source, "--to", "a", "-o", directory, "--force").code == 0
    assert copy.read_text() != edited


def test_unwritable_copy_leaves_no_partial_round(cli, tmp_path):
    source = write_sentences(tmp_path / "all.conllu", *SENTENCES)
    (tmp_path / "round" / "c.conllu").mkdir(parents=True)
    assert cli("assign", source, "--to", *"abc", "-o", tmp_path / "round").code == 2
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["all.conllu", "c.conllu", "round"]


def test_project_setting_makes_rounds_blind(cli, tmp_path):
    (tmp_path / "annotator.toml").write_text("blind_rounds = true\n")
    draft = cell_edits.attach(mark_as_parsed(WHALES), 5, 3, "nmod")
    source = write_sentences(tmp_path / "all.conllu", draft)
    assert cli("assign", source, "--to", "a", "-o", tmp_path / "round").code == 0
    (copy,) = read_file(tmp_path / "round/a.conllu").sentences
    assert (copy.heads, copy.meta("assignment")) == ((None, None, None, None, 3, None), "blind")

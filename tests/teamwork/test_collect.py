"""`assign` and `collect` on real files."""

import json
from datetime import date

import pytest

from annotator.formats.conllu.reader import read_file
from annotator.teamwork.cells import format_cell_location
from annotator.teamwork.conflicts import (
    find_conflicting_cells,
    list_cell_candidates,
    read_versions,
    resolve_cell,
)
from annotator.teamwork.review import get_review_level, list_reviews, set_review
from annotator.treebank import provenance
from annotator.treebank.completion import is_finished
from annotator.treebank.edits import cell_edits, sentence_edits
from annotator.treebank.merge.conflicts import has_conflict
from annotator.treebank.tree import is_tree
from tests.scoring.builders import (
    CASES,
    SPACE_WHALES,
    WHALES,
    build_flat_tree,
    build_tree,
    mark_as_parsed,
    write_sentences,
)

LECTURE = build_tree("She/2/nsubj/PRON saw/0/root/VERB the/4/det/DET video/2/obj/NOUN", "lecture")
RAW = [provenance.clear_annotation(LECTURE), provenance.clear_annotation(WHALES)]


class RoundDriver:
    def __init__(self, cli, directory, sentences, *options, names=("ann", "bob")):
        self._cli, self.directory = cli, directory / "round"
        self.master_path = write_sentences(directory / "master.conllu", *sentences)
        arguments = "--to", *names, "--overlap", "100", *options, "-o", self.directory
        assert cli("assign", self.master_path, *arguments).code == 0

    @property
    def master(self):
        return read_file(self.master_path).sentences

    def read_copy(self, name):
        return read_file(self.directory / f"{name}.conllu").sentences

    def submit(self, name, *sentences):
        write_sentences(self.directory / f"{name}.conllu", *sentences)

    def collect(self):
        """Return the JSON result, after checking the exit code and that a rerun changes nothing."""
        arguments = "collect", self.directory, "--into", self.master_path, "--json"
        code, out, _ = self._cli(*arguments)
        result, content = json.loads(out), self.master_path.read_bytes()
        assert code == bool(result["conflicts"])
        assert (self._cli(*arguments).code, self.master_path.read_bytes()) == (code, content)
        return result

    def list_conflicts(self, index):
        sentence = self.master[index]
        versions = read_versions(sentence)
        return {
            format_cell_location(sentence, cell): {
                ":".join(value): voters for value, voters in list_cell_candidates(versions, cell)
            }
            for cell in find_conflicting_cells(versions)
        }


@pytest.fixture
def start_round(cli, tmp_path):
    return lambda *args, **kwargs: RoundDriver(cli, tmp_path, *args, **kwargs)


def relabel(sentence, word, label):
    return cell_edits.set_cell(sentence, word, "deprel", label)


def test_agreed_work_is_merged_and_disagreement_names_each_annotator(start_round):
    driver = start_round(RAW, names=("ann", "bob", "cat"))
    for name, whales in (("ann", WHALES), ("bob", SPACE_WHALES), ("cat", WHALES)):
        driver.submit(name, LECTURE, whales)
    result = driver.collect()
    assert (result["conflicts"], result["changed"], driver.master[0]) == (["whales"], 2, LECTURE)
    assert driver.list_conflicts(1) == {"5 space": {"2:obl": ["ann", "cat"], "3:nmod": ["bob"]}}


def test_changes_of_the_master_stay(start_round):
    driver = start_round([LECTURE, WHALES], names=["ann"])
    added = build_flat_tree("Something new", "new")
    write_sentences(driver.master_path, added, relabel(WHALES, 1, "csubj"), LECTURE)
    driver.submit("ann", LECTURE, SPACE_WHALES)
    assert driver.collect()["conflicts"] == []
    assert driver.master == [added, relabel(SPACE_WHALES, 1, "csubj"), LECTURE]


def test_unfinished_work_waits_and_missing_sentences_stay(start_round):
    driver = start_round(RAW)
    driver.submit("ann", LECTURE, cell_edits.detach(WHALES, 5))
    driver.submit("bob")
    ann, bob = driver.collect()["annotators"]
    assert (ann["merged"], ann["unfinished"], bob["missing"]) == (1, 1, 2)
    assert driver.master == [LECTURE, RAW[1]]
    driver.submit("ann", LECTURE, WHALES)
    driver.collect()
    assert driver.master == [LECTURE, WHALES]


def test_resolved_conflict_is_not_reopened_by_later_work(start_round):
    driver = start_round(RAW)
    driver.submit("ann", RAW[0], WHALES)
    driver.submit("bob", RAW[0], SPACE_WHALES)
    driver.collect()
    versions = read_versions(driver.master[1])
    resolved = resolve_cell(versions, *find_conflicting_cells(versions), ("3", "nmod"))
    write_sentences(driver.master_path, RAW[0], resolved)
    driver.submit("ann", LECTURE, WHALES)
    assert driver.collect()["conflicts"] == []
    assert driver.master == [LECTURE, SPACE_WHALES]


def test_revised_answer_closes_its_conflict_and_reopens_an_agreed_cell(start_round):
    driver = start_round(RAW[1:])
    driver.submit("ann", WHALES)
    driver.submit("bob", SPACE_WHALES)
    driver.collect()
    driver.submit("bob", WHALES)
    assert (driver.collect()["conflicts"], driver.master) == ([], [WHALES])
    driver.submit("bob", relabel(WHALES, 3, "iobj"))
    driver.collect()
    assert driver.list_conflicts(0) == {"3 whales": {"2:obj": ["ann"], "2:iobj": ["bob"]}}


def test_restored_master_receives_all_work_again(start_round):
    driver = start_round(RAW, names=["ann"])
    driver.submit("ann", LECTURE, WHALES)
    driver.collect()
    write_sentences(driver.master_path, *RAW)
    driver.collect()
    assert driver.master == [LECTURE, WHALES]


def test_split_joined_retyped_and_added_sentences_are_merged(start_round):
    first, second, last = (
        build_tree(f"Number/0/root/X {n}/1/dep/X", n) for n in ("one", "two", "six")
    )
    driver = start_round([*RAW, first, second, last], names=["ann"])
    work = [
        cell_edits.set_cell(LECTURE, 4, "form", "vidéo"),
        *sentence_edits.split_sentence(WHALES, 4),
        sentence_edits.merge_sentences(first, second),
        last,
        build_tree("Added/0/root/X", "added"),
    ]
    driver.submit("ann", *work)
    assert (driver.collect()["conflicts"], driver.master) == ([], work)


def test_different_sentence_boundaries_keep_both_versions(start_round):
    driver = start_round(RAW[1:])
    halves = sentence_edits.split_sentence(SPACE_WHALES, 4)
    driver.submit("ann", WHALES)
    driver.submit("bob", *halves)
    driver.collect()
    assert read_versions(*driver.master) == [("ann", (WHALES,)), ("bob", tuple(halves))]


def test_work_on_a_sentence_that_the_master_deleted_is_a_conflict(start_round):
    driver = start_round(RAW)
    write_sentences(driver.master_path, RAW[0])
    driver.submit("ann", RAW[0], WHALES)
    driver.submit("bob", RAW[0], SPACE_WHALES)
    driver.collect()
    assert read_versions(driver.master[1]) == [
        ("master", ()),
        ("ann", (WHALES,)),
        ("bob", (SPACE_WHALES,)),
    ]


def test_undeclared_layers_make_one_sentence(start_round):
    (morphology,), (syntax,) = (
        read_file(CASES / f"layers_{name}.conllu").sentences for name in ("morph", "syntax")
    )
    driver = start_round([provenance.clear_annotation(syntax)])
    driver.submit("ann", morphology)
    driver.collect()
    driver.submit("bob", syntax)
    assert driver.collect()["conflicts"] == []
    assert driver.master[0].words[0][2:8] == ("otter", "NOUN", "_", "Number=Plur", "2", "nsubj")


def test_declared_layers_override_each_others_accepted_predictions(start_round):
    parse = mark_as_parsed(SPACE_WHALES)
    driver = start_round([parse], "--layer", "ann=UPOS", "--layer", "bob=head,deprel")
    driver.submit("ann", provenance.accept(cell_edits.set_cell(parse, 5, "upos", "PROPN"), "ann"))
    driver.collect()
    assert not is_finished(driver.master[0])
    driver.submit("bob", provenance.accept(cell_edits.attach(parse, 5, 2, "obl"), "bob"))
    assert driver.collect()["conflicts"] == []
    (sentence,) = driver.master
    assert sentence.words == cell_edits.set_cell(WHALES, 5, "upos", "PROPN").words
    assert is_finished(sentence, ("upos", "head", "deprel"))


def test_blind_work_replaces_the_parse_and_leaves_no_assignment_mark(start_round):
    driver = start_round([mark_as_parsed(SPACE_WHALES)], "--blind", names=["ann"])
    (copy,) = driver.read_copy("ann")
    driver.submit("ann", provenance.accept(copy.with_rows(WHALES.rows), "ann"))
    assert driver.collect()["conflicts"] == []
    assert (driver.master[0].rows, driver.master[0].meta("assignment")) == (WHALES.rows, None)
    assert is_finished(driver.master[0])


def test_equal_sentences_without_ids_keep_their_own_work(start_round):
    thanks = provenance.clear_annotation(build_flat_tree("Thanks again"))
    driver = start_round([thanks] * 4, "--overlap", "0")
    for name in ("ann", "bob"):
        first, second = driver.read_copy(name)
        driver.submit(
            name, first, second.with_rows(build_flat_tree("Thanks again", label=name).rows)
        )
    driver.collect()
    assert [sentence.words[1].deprel for sentence in driver.master] == ["_", "ann", "_", "bob"]


def test_directory_master_is_updated_file_by_file(cli, tmp_path):
    paths = [write_sentences(tmp_path / f"data/{n}.conllu", s) for n, s in enumerate(RAW)]
    cli("assign", tmp_path / "data", "--to", "ann", "-o", tmp_path / "round")
    write_sentences(tmp_path / "round/ann.conllu", LECTURE, WHALES)
    assert cli("collect", tmp_path / "round", "--into", tmp_path / "data").code == 0
    assert [read_file(path).sentences for path in paths] == [[LECTURE], [WHALES]]


def test_invalid_arguments_change_nothing(start_round, cli, tmp_path):
    driver = start_round(RAW)
    driver.submit("ann", LECTURE, WHALES)
    other = write_sentences(tmp_path / "other.conllu", build_flat_tree("Unrelated text", "whales"))
    for directory, master, message in (
        (tmp_path, driver.master_path, "not the directory of a round"),
        (driver.directory, other, "has no sentence of the round"),
        (driver.directory, driver.directory / "ann.conllu", "cannot be part of the master"),
    ):
        before = master.read_bytes()
        code, _, err = cli("collect", directory, "--into", master)
        assert (code, message in err, master.read_bytes()) == (2, True, before)


def test_unreadable_copy_is_skipped_with_a_warning(start_round):
    driver = start_round(RAW)
    (driver.directory / "ann.conllu").write_bytes(b"\xff\xfe\x00")
    driver.submit("bob", LECTURE, WHALES)
    assert driver.collect()["warnings"][0].startswith("Skipped ann")
    assert driver.master == [LECTURE, WHALES]


def test_resolving_cells_keeps_a_tree_and_ends_the_conflict(start_round):
    first, second = build_tree("a/0/root b/1/x c/2/y", "s"), build_tree("a/2/x b/3/y c/0/root", "s")
    driver = start_round([provenance.clear_annotation(first)])
    driver.submit("ann", first)
    driver.submit("bob", second)
    driver.collect()
    (sentence,) = driver.master
    for _ in range(3):
        if has_conflict(sentence):
            versions = read_versions(sentence)
            cell = find_conflicting_cells(versions)[0]
            sentence = resolve_cell(versions, cell, list_cell_candidates(versions, cell)[-1].values)
            assert is_tree(sentence.heads)
    assert sentence == second


def test_review_is_recorded_by_collect_and_invalidated_by_an_edit(start_round, tmp_path):
    levels = "annotated", "double-checked"
    (tmp_path / "annotator.toml").write_text(f"review_levels = {list(levels)}\n")
    driver = start_round(RAW[1:], names=["ann"])
    driver.submit("ann", WHALES)
    driver.collect()
    reviewed = set_review(driver.master[0], "double-checked", "Lee, A.", date(2027, 1, 8))
    first, second = list_reviews(reviewed, levels)
    assert (first.reviewer, second) == ("ann", ("double-checked", "Lee, A.", "2027-01-08", True))
    assert get_review_level(reviewed, levels) == "double-checked"
    assert get_review_level(relabel(reviewed, 5, "nmod"), levels) is None
    assert provenance.strip_marks(reviewed) == WHALES

import sys
from pathlib import Path

import pytest

from annotator.formats.conllu.reader import read_file
from annotator.formats.conllu.writer import serialize
from annotator.operations.merge import GIT_DRIVER_TEMPLATE
from annotator.treebank.edits import cell_edits
from annotator.treebank.merge.conflicts import read_conflict
from tests.scoring.builders import LECTURE, SPACE_WHALES, WHALES, write_sentences
from tests.teamwork.git_repository import GitRepository


def read_case(name):
    directory = Path(__file__).with_name("cases") / name
    paths = (directory / f"{side}.conllu" for side in ("base", "ours", "theirs"))
    return [read_file(path, strict=False).sentences for path in paths]


def test_two_branches_edit_neighbouring_words_and_git_merges_cleanly(tmp_path):
    repository = GitRepository(tmp_path, LECTURE, WHALES)
    theirs = cell_edits.set_cell(WHALES, 4, "upos", "SCONJ")
    assert repository.merge_branches([LECTURE, SPACE_WHALES], [LECTURE, theirs]).returncode == 0
    both = cell_edits.set_cell(SPACE_WHALES, 4, "upos", "SCONJ")
    assert repository.file.read_text() == LECTURE.source + both.source
    assert repository.run_git("status", "--porcelain").stdout == ""


def test_two_branches_edit_the_same_cell_and_neither_version_is_lost(tmp_path):
    repository = GitRepository(tmp_path, LECTURE, WHALES)
    ours, theirs = (cell_edits.set_cell(WHALES, 5, "deprel", label) for label in ("nmod", "advcl"))
    outcome = repository.merge_branches([LECTURE, ours], [LECTURE, theirs])
    assert outcome.returncode == 1
    assert "news 1.conllu: conflict in sentence whales: DEPREL of word 5" in outcome.stderr
    assert repository.run_git("status", "--porcelain").stdout.startswith("UU")
    untouched, disputed = read_file(repository.file).sentences
    assert (untouched, read_conflict(disputed)[:2]) == (LECTURE, (ours, theirs))


def test_an_empty_base_is_what_git_gives_when_both_added_the_file(cli, tmp_path):
    paths = [
        write_sentences(tmp_path / name, *s)
        for name, s in (("o", []), ("a", [LECTURE]), ("b", [LECTURE, WHALES]))
    ]
    assert cli("merge", *paths) == (0, LECTURE.source + WHALES.source, "")


def test_unreadable_sentence_is_merged_as_text_and_reported(cli, tmp_path):
    base, ours = (write_sentences(tmp_path / name, WHALES) for name in ("base", "ours"))
    (tmp_path / "theirs").write_bytes(WHALES.source.encode() + b"1\tbroken\n\n")
    code, _, err = cli("merge", base, ours, tmp_path / "theirs", "-o", ours)
    assert (code, ours.read_text()) == (0, WHALES.source + "1\tbroken\n\n")
    assert "theirs:9: " in err


def test_missing_input_leaves_ours_unchanged(cli, tmp_path):
    ours = write_sentences(tmp_path / "ours", WHALES)
    code, _, err = cli("merge", ours, ours, tmp_path / "theirs", "-o", ours)
    assert (code, ours.read_text(), "theirs: cannot read" in err) == (2, WHALES.source, True)


def test_output_with_trees_needs_force_and_a_repeated_merge_does_not(cli, tmp_path):
    paths = [write_sentences(tmp_path / name, WHALES) for name in "oab"]
    output = write_sentences(tmp_path / "out", LECTURE)
    assert (cli("merge", *paths, "-o", output).code, output.read_text()) == (2, LECTURE.source)
    assert cli("merge", *paths, "-o", output, "--force").code == 0
    write_sentences(paths[2], SPACE_WHALES)
    assert (cli("merge", *paths, "-o", output).code, output.read_text()) == (0, SPACE_WHALES.source)


def test_git_merges_cleanly_around_an_unreadable_sentence(tmp_path):
    base, ours, theirs = read_case("merge-unreadable")
    repository = GitRepository(tmp_path, *base)
    assert repository.merge_branches(ours, theirs).returncode == 0
    assert repository.file.read_text() == serialize([theirs[0], base[1], ours[2], base[3]])


def test_git_reports_a_conflict_when_an_id_is_reused(tmp_path):
    base, ours, theirs = read_case("merge-reused-id")
    repository = GitRepository(tmp_path, *base)
    assert repository.merge_branches(ours, theirs).returncode == 1
    merged = read_file(repository.file).sentences
    versions = [v for each in merged for v in (read_conflict(each) or [each])[:2]]
    assert all(each in versions for each in [*ours, *theirs] if each not in base)


@pytest.mark.parametrize(
    "command",
    ["annotator-not-on-path", "false"],
    ids=["missing", "crashing"],
)
@pytest.mark.parametrize("is_same_line", [False, True])
def test_git_keeps_both_sides_when_the_driver_cannot_run(tmp_path, command, is_same_line):
    repository = GitRepository(tmp_path, LECTURE, WHALES)
    driver = GIT_DRIVER_TEMPLATE.format(command=command)
    repository.run_git("config", "merge.annotator.driver", driver)
    ours = cell_edits.set_cell(WHALES, 5, "lemma", "OURS")
    theirs = cell_edits.set_cell(WHALES, 5 if is_same_line else 1, "lemma", "THEIRS")
    outcome = repository.merge_branches([LECTURE, ours], [LECTURE, theirs])
    merged = repository.file.read_text()
    assert "OURS" in merged and "THEIRS" in merged
    assert (outcome.returncode, "<<<<<<<" in merged) == (is_same_line, is_same_line)


@pytest.mark.parametrize(("encoding", "exit_status"), [("latin-1", 0), ("utf-16", 1)])
def test_driver_of_0_1_0_keeps_both_sides_of_an_undecodable_file(tmp_path, encoding, exit_status):
    repository = GitRepository(tmp_path, WHALES)
    driver = f'"{Path(sys.executable).as_posix()}" -m annotator merge %O %A %B -o %A --name=%P'
    repository.run_git("config", "merge.annotator.driver", driver)
    for branch, word in (("other", 1), ("main", 5)):
        repository.run_git("switch", "-C", branch, "main")
        edited = cell_edits.set_cell(WHALES, word, "lemma", f"{branch}é")
        repository.file.write_bytes(edited.source.encode(encoding))
        repository.run_git("commit", "-am", "Annotate")
    assert repository.run_git("merge", "--no-edit", "other", check=False).returncode == exit_status
    merged = repository.file.read_bytes()
    assert all(text.encode(encoding)[2:] in merged for text in ("otheré", "mainé"))


def test_setup_keeps_other_attributes_and_is_idempotent(cli, tmp_path, monkeypatch):
    (tmp_path / ".gitattributes").write_bytes(b"*.png binary")
    (tmp_path / "texts").mkdir()
    GitRepository(tmp_path, WHALES)
    monkeypatch.chdir(tmp_path / "texts")
    assert cli("merge", "--setup-git").code == 0
    assert (tmp_path / ".gitattributes").read_text() == "*.png binary\n*.conllu merge=annotator\n"


def test_manual_shows_the_installed_driver():
    manual = (Path(__file__).parents[2] / "docs" / "teams.md").read_text(encoding="utf-8")
    assert GIT_DRIVER_TEMPLATE.format(command="annotator") in manual

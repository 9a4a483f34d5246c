from pathlib import Path

import pytest

from annotator.formats.conllu.reader import read_file
from annotator.formats.conllu.writer import serialize
from annotator.treebank import provenance
from annotator.treebank.edits import cell_edits
from tests.search.examples import HEARING, WHALES, make_sentence

CASES = Path(__file__).with_name("cases")


def write_splits(directory, **splits):
    for split, sentences in splits.items():
        (directory / f"en_x-ud-{split}.conllu").write_bytes(serialize(sentences).encode())


def test_the_copy_has_no_working_marks_and_shared_text_is_reported(cli, tmp_path):
    worked = provenance.accept(provenance.treat_as_parser_output(WHALES, "other"), "A")
    worked = cell_edits.set_flag(cell_edits.set_note(worked, "hard"), True)
    write_splits(tmp_path, train=[worked, HEARING], test=[WHALES.with_meta("sent_id", "again")])
    code, out, err = cli("release", tmp_path, "-o", tmp_path / "out")
    assert code == 0
    assert (tmp_path / "out" / "en_x-ud-train.conllu").read_text() == serialize([WHALES, HEARING])
    assert out == "shared by test and train: Scientists count whales from space . [again, whales]\n"
    assert "level 5" in err


@pytest.mark.parametrize(
    ("invalid_sentence", "kind"),
    [
        (provenance.treat_as_parser_output(HEARING, "other"), "unfinished"),
        (cell_edits.detach(HEARING, 1), "unfinished"),
        (make_sentence("a/X/2/conj b/X/0/root"), "right-to-left-conj"),
        (HEARING.with_meta("sent_id", "whales"), "non-unique-sent-id"),
        (HEARING.with_meta("conflict", "both changed word 1"), "merge-conflict"),
    ],
)
def test_a_blocking_error_prevents_all_output(cli, tmp_path, invalid_sentence, kind):
    write_splits(tmp_path, dev=[WHALES], train=[invalid_sentence])
    code, out, err = cli("release", tmp_path, "-o", tmp_path / "out")
    assert (code, err.count("\n")) == (2, 1)
    assert kind in out
    assert "en_x-ud-train.conllu:" in err
    assert not (tmp_path / "out").exists()


def test_the_working_files_are_never_replaced(cli, tmp_path):
    write_splits(tmp_path, train=[cell_edits.set_note(WHALES, "keep")])
    assert cli("release", tmp_path, "-o", tmp_path)[0] == 2
    assert "keep" in (tmp_path / "en_x-ud-train.conllu").read_text()


def test_an_earlier_release_is_replaced_but_not_a_colleagues_working_copy(cli, tmp_path):
    write_splits(tmp_path, train=[WHALES])
    out = tmp_path / "out"
    assert [cli("release", tmp_path, "-o", out)[0] for _ in range(2)] == [0, 0]
    write_splits(out, train=[provenance.accept(HEARING, "B")])
    assert cli("release", tmp_path, "-o", out)[0] == 2
    assert "annotator = B" in (out / "en_x-ud-train.conllu").read_text()


def test_own_comments_are_kept(cli, tmp_path):
    assert cli("release", CASES / "own-comments.conllu", "-o", tmp_path).code == 0
    assert (tmp_path / "own-comments.conllu").read_text() == (
        CASES / "own-comments.conllu"
    ).read_text()


def test_removed_notes_are_reported_and_can_be_kept(cli, tmp_path):
    write_splits(tmp_path, train=[cell_edits.set_note(WHALES, "ask again")])
    released = tmp_path / "out" / "en_x-ud-train.conllu"
    assert (
        "'# note' was left out of the copy: 1"
        in cli("release", tmp_path, "-o", released.parent).err
    )
    assert "ask again" not in released.read_text()
    assert cli("release", tmp_path, "-o", released.parent, "--keep-notes").code == 0
    assert "ask again" in released.read_text()


@pytest.mark.parametrize("name", ["udpipe", "unchecked", "todo"])
def test_unverified_trees_are_not_released(cli, tmp_path, name):
    code, out, _ = cli("release", CASES / "status" / f"{name}.conllu", "-o", tmp_path / "out")
    assert (code, "unfinished" in out, list(tmp_path.iterdir())) == (2, True, [])


def test_predictions_that_nobody_saw_are_not_published(cli, tmp_path):
    parsed = provenance.treat_as_parser_output(WHALES, "other")
    accepted = provenance.accept(cell_edits.set_cell(parsed, 1, "lemma", "typed"), "A", ["upos"])
    write_splits(tmp_path, train=[accepted])
    code, _, err = cli("release", tmp_path, "-o", tmp_path / "out")
    (released,) = read_file(tmp_path / "out" / "en_x-ud-train.conllu").sentences
    assert (code, [word.lemma for word in released.words[:2]]) == (0, ["typed", "_"])
    assert "unverified LEMMA" in err


def test_an_unwritable_file_leaves_the_earlier_release_whole(cli, tmp_path):
    out = tmp_path / "out"
    write_splits(tmp_path, dev=[WHALES], train=[HEARING])
    assert cli("release", tmp_path, "-o", out).code == 0
    expected = {path: path.read_bytes() for path in out.iterdir()}
    (out / "en_x-ud-train.conllu").chmod(0o444)
    write_splits(tmp_path, dev=[HEARING], train=[WHALES])
    assert cli("release", tmp_path, "-o", out).code == 2
    assert {path: path.read_bytes() for path in out.iterdir()} == expected

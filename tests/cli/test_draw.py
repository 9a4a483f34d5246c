import os
import subprocess
import sys

import pytest

from tests.drawing.trees import GAPPED, WHALES


@pytest.fixture
def treebank(tmp_path):
    path = tmp_path / "trees.conllu"
    path.write_text(WHALES.source + GAPPED.source, encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("suffix", "start"),
    [("svg", b"<svg"), ("tex", b"% Needs"), ("PDF", b"%PDF"), ("png", b"\x89PNG")],
)
def test_each_format_is_drawn_without_a_display(treebank, suffix, start):
    out = treebank.with_suffix(f".{suffix}")
    display_variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    env = {name: value for name, value in os.environ.items() if name not in display_variables}
    command = [sys.executable, "-m", "annotator", "draw", treebank, "--id", "gap", "-o", out]
    subprocess.run(command, env=env, check=True)
    assert out.read_bytes().startswith(start)


def test_id_accepts_a_sentence_number_and_rows_are_selectable(cli, treebank):
    code, out, _ = cli("draw", treebank, "--id", "2", "--rows", "lemma", "--enhanced", "none")
    assert code == 0
    assert ">like<" in out
    assert ">VERB<" not in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--id", "nope", "-o", "x.svg"), "no sentence has the id 'nope'"),
        (("-o", "x.svg"), "choose one of its 2 sentences"),
        (("--id", "gap", "-o", "x.gif"), "must end in .svg"),
    ],
)
def test_invalid_arguments_print_one_line_and_write_no_file(
    cli, treebank, monkeypatch, arguments, cause
):
    monkeypatch.chdir(treebank.parent)
    code, _, err = cli("draw", treebank, *arguments)
    assert (code, err.count("\n")) == (2, 1)
    assert cause in err
    assert not list(treebank.parent.glob("x.*"))


def test_an_unreadable_sentence_is_named_by_its_line_under_a_header(cli, treebank):
    treebank.write_bytes(b"# global.columns = ID FORM HEAD\n1\ta\t0\n2\tb\t9\n\n")
    assert "trees.conllu:3: " in cli("draw", treebank)[2]

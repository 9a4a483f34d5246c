import re
import shutil
import subprocess

import pytest

from annotator.drawing.tikz import render_tikz
from tests.drawing.trees import CONTRACTED, GAPPED, HEBREW, MARKED_UP, WHALES


def find_edges(tikz):
    return re.findall(r"\\dep(?:edge|root)\[(edge below)?[^]]*\](.*)", tikz)


def test_every_arc_is_written():
    arcs = [ends for _, ends in find_edges(render_tikz(WHALES))]
    assert arcs == ["{2}{1}{nsubj}", "{2}{root}", "{2}{3}{obj}", "{5}{4}{case}", "{2}{5}{obl}"]


def test_an_empty_node_takes_a_column_and_its_edges_go_below():
    assert ("edge below", "{6}{7}{obj}") in find_edges(render_tikz(GAPPED))


def test_right_to_left_columns_are_reversed():
    assert find_edges(render_tikz(HEBREW))[0] == ("", "{4}{5}{nsubj}")


def test_markup_is_escaped():
    labels = "".join(ends for _, ends in find_edges(render_tikz(MARKED_UP)))
    for escaped in (r"\textless{}b\textgreater{}", r"\symbol{38}", r"\%", r"\textbackslash{}"):
        assert f"{{{escaped}}}" in labels


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX with tikz-dependency")
def test_latex_accepts_it(tmp_path):
    trees = "\n".join(map(render_tikz, (MARKED_UP, GAPPED, CONTRACTED)))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{tikz-dependency}\begin{document}"
        + f"\n{trees}"
        + r"\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    if ".sty' not found" in result.stdout:
        pytest.skip("needs tikz-dependency")
    assert result.returncode == 0, result.stdout[-800:]

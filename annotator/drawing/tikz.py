"""LaTeX output for the tikz-dependency package, with the arc levels of the diagram."""

from collections.abc import Iterator
from itertools import pairwise

from annotator.drawing.geometry import Geometry, PlacedEdge
from annotator.drawing.layout import compute_layout
from annotator.drawing.model import ROOT, Node, State
from annotator.drawing.model_builder import build_diagram_model
from annotator.drawing.options import EXPORT_OPTIONS, DrawingOptions
from annotator.drawing.overlay import EMPTY_OVERLAY
from annotator.drawing.text import estimate_width
from annotator.treebank.sentence import Sentence

# `\&` separates the columns of a deptext, so an ampersand is written as its character code.
_ESCAPES = str.maketrans(
    {
        "\\": r"\textbackslash{}",
        "&": r"\symbol{38}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "\u200f": "",
        **{character: "\\" + character for character in "#$%_{}"},
    }
)
_POINTS_PER_PIXEL = 0.6  # Scales the 18-pixel word font to the size of body text.
_LEVEL_HEIGHT_EX = 3.2


def render_tikz(sentence: Sentence, options: DrawingOptions = EXPORT_OPTIONS) -> str:
    """Return a `dependency` environment to paste or `\\input` into a document."""
    geometry = compute_layout(build_diagram_model(sentence, EMPTY_OVERLAY, options), estimate_width)
    order = sorted(geometry.nodes, key=lambda node: geometry.nodes[node].x)
    columns = {node: column for column, node in enumerate(order, 1)}
    lines = [
        r"% Needs \usepackage{tikz-dependency}",
        r"\begin{dependency}",
        r"  \begin{deptext}",
        *(f"    {row} \\\\" for row in _format_rows(geometry, order)),
        r"  \end{deptext}",
        *(f"  {_format_edge(placed, columns)}" for placed in geometry.edges),
        *(
            rf"  \wordgroup{{1}}{{{first}}}{{{last}}}{{token{first}}} % {token.form}"
            for token, _ in geometry.tokens
            for first, last in [sorted((columns[token.first], columns[token.last]))]
        ),
        r"\end{dependency}",
    ]
    return "\n".join(lines) + "\n"


def _escape_latex(text: str) -> str:
    # The braces keep `--` from becoming a dash.
    return text.translate(_ESCAPES).replace("--", "-{}-").replace("--", "-{}-")


def _format_rows(geometry: Geometry, order: list[str]) -> Iterator[str]:
    placed = [geometry.nodes[node] for node in order]
    words = [_format_form(word.node) for word in placed]
    gaps = [
        rf" \&[{(after.box.left - before.box.right) * _POINTS_PER_PIXEL:.0f}pt] "
        for before, after in pairwise(placed)
    ]
    yield "".join(word + gap for word, gap in zip(words, [*gaps, ""], strict=False))
    for row in geometry.model.rows:
        for line in range(max(len(word.node.cells[row].lines) for word in placed)):
            yield r" \& ".join(_format_cell(word.node, row, line) for word in placed)


def _format_form(node: Node) -> str:
    form = _escape_latex(node.form)
    return rf"\textcolor{{gray}}{{\textit{{{form}}}}}" if State.EMPTY_NODE in node.state else form


def _format_cell(node: Node, row: str, line: int) -> str:
    lines = node.cells[row].lines
    return rf"{{\scriptsize {_escape_latex(lines[line])}}}" if line < len(lines) else ""


def _format_edge(placed: PlacedEdge, columns: dict[str, int]) -> str:
    edge = placed.edge
    side = "edge below, " if edge.below else ""
    height = placed.level * _LEVEL_HEIGHT_EX
    ends = f"{{{columns[edge.dependent]}}}{{{_escape_latex(edge.label)}}}"
    if edge.head == ROOT:
        height += _LEVEL_HEIGHT_EX / 2  # The package draws root labels lower than others.
        return rf"\deproot[{side}edge height={height:.1f}ex]{ends}"
    return rf"\depedge[{side}edge height={height:.1f}ex]{{{columns[edge.head]}}}{ends}"

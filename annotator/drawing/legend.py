"""The diagram's legend: a sample and a description of each edge style that it uses."""

from annotator.drawing.model import ROOT, DiagramModel, Edge, State
from annotator.drawing.shapes import Line, Rect, Shape, center_text
from annotator.drawing.styling import draw_edge_line, get_edge_color
from annotator.drawing.text import TAG_FONT, TextMeasurer
from annotator.drawing.theme import Theme

LEGEND_HEIGHT = 26

_STATE_DESCRIPTIONS = {
    State.PREDICTED: "parser's",
    State.PREDICTED | State.UNCERTAIN: "unsure",
    State.PINNED_HEAD: "pinned",
    State.CHANGED: "just changed",
    State.NON_PROJECTIVE: "non-projective",
    State.INVALID: "not a tree",
    State.ENHANCED: "enhanced",
    State.STALE: "may be stale",
}
_SAMPLE_WIDTH = 22


def draw_legend(
    model: DiagramModel, theme: Theme, measure: TextMeasurer, left: float, top: float
) -> tuple[list[Shape], float]:
    """Return the legend's shapes on one line, and the x coordinate of its right end."""
    samples = [
        Edge(ROOT, ROOT, name, annotator=number) for number, name in enumerate(model.annotators)
    ]
    present = {edge.state for edge in model.edges}
    samples += (
        Edge(ROOT, ROOT, description, state)
        for state, description in _STATE_DESCRIPTIONS.items()
        if any(state in other for other in present)
    )
    shapes: list[Shape] = []
    for sample in samples:
        right = left + _SAMPLE_WIDTH
        points = ((left, top + 20), (left, top + 6), (right, top + 6), (right, top + 21))
        if State.CHANGED in sample.state:
            shapes.append(Line(points, theme.highlight, 7, 7))
        shapes += draw_edge_line(points, sample, get_edge_color(sample, theme), theme)
        box = Rect(right + 9, top, right + 9 + measure(sample.label, TAG_FONT), top + LEGEND_HEIGHT)
        shapes.append(center_text(box, sample.label, TAG_FONT, theme.muted))
        left = box.right + 20
    return shapes, left

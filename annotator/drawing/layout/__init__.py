"""Assigns coordinates to a diagram model: as arcs on one or more lines, or as a top-down tree."""

from annotator.drawing.geometry import Geometry
from annotator.drawing.layout.arcs import ArcLayout
from annotator.drawing.layout.top_down import place_top_down
from annotator.drawing.layout.wrapping import Size, wrap_arcs
from annotator.drawing.model import DiagramModel
from annotator.drawing.options import SCREEN_OPTIONS, LayoutStyle
from annotator.drawing.text import TextMeasurer


def compute_layout(
    model: DiagramModel,
    measure: TextMeasurer,
    style: LayoutStyle = LayoutStyle.ONE_LINE,
    size: Size = SCREEN_OPTIONS.size,
    previous: Geometry | None = None,
) -> Geometry:
    """Return the geometry of `model`. Only the wrapped `style` depends on `size`.

    `previous` is a geometry of the same nodes in the same style. Words then move as little as
    possible.
    """
    if style is LayoutStyle.TOP_DOWN:
        return place_top_down(model, measure)
    if style is LayoutStyle.WRAPPED:
        return wrap_arcs(model, measure, size, previous)
    return ArcLayout(model, measure).compute_geometry(previous=previous)

"""The complete list of shapes for a sentence, independent of the output format."""

from typing import NamedTuple

from annotator.drawing.layout import compute_layout
from annotator.drawing.legend import LEGEND_HEIGHT, draw_legend
from annotator.drawing.model_builder import build_diagram_model
from annotator.drawing.options import DrawingOptions
from annotator.drawing.overlay import Overlay
from annotator.drawing.shapes import Rect, Shape, center_text
from annotator.drawing.styling import draw_diagram
from annotator.drawing.text import GLOSS_FONT, TextMeasurer
from annotator.drawing.theme import Theme
from annotator.treebank.sentence import Sentence

_MARGIN = 16


class Scene(NamedTuple):
    shapes: list[Shape]
    bounds: Rect
    background: str


def build_scene(
    sentence: Sentence,
    overlay: Overlay,
    options: DrawingOptions,
    theme: Theme,
    measure: TextMeasurer,
) -> Scene:
    """Return the diagram of `sentence`, with a legend if `overlay` has compared annotations."""
    model = build_diagram_model(sentence, overlay, options)
    geometry = compute_layout(model, measure, options.layout, options.size)
    shapes, bounds = draw_diagram(geometry, theme), geometry.bounds
    if error_message := geometry.model.error_message:
        bounds = Rect(0, 0, measure(error_message, GLOSS_FONT) + 2 * _MARGIN, LEGEND_HEIGHT)
        shapes = [center_text(bounds, error_message, GLOSS_FONT, theme.error)]
    if geometry.model.annotators:
        legend, end = draw_legend(
            geometry.model, theme, measure, bounds.left + _MARGIN, bounds.bottom
        )
        shapes += legend
        bounds = bounds._replace(right=max(bounds.right, end), bottom=bounds.bottom + LEGEND_HEIGHT)
    return Scene(shapes, bounds, theme.background)

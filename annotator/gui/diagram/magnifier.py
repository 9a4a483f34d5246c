"""A magnifier that keeps words readable at a low zoom."""

from collections.abc import Callable

from PySide6.QtGui import QPainter

from annotator.drawing.shapes import Box, Line, Point, Rect, Shape
from annotator.drawing.theme import Theme
from annotator.rendering.painting import paint_shapes, to_qt_rect

MIN_READABLE_ZOOM = 0.45
"""The magnifier is shown below this zoom."""

_ZOOM = 0.85
_WIDTH = 520
_HEIGHTS = (70, 220)
_SHOWN_BELOW_WORDS = 56


def compute_magnifier_frame(x: float, available: Rect) -> Rect | None:
    """Return the magnifier's frame above `x` within `available`, or None if it does not fit."""
    if available.height < _HEIGHTS[0]:
        return None
    width = min(_WIDTH, available.width)
    left = max(available.left, min(x - width / 2, available.right - width))
    return Rect(
        left, max(available.top, available.bottom - _HEIGHTS[1]), left + width, available.bottom
    )


def paint_magnifier(
    painter: QPainter,
    frame: Rect,
    source_point: Point,
    diagram_point: Point,
    get_shapes: Callable[[Rect], list[Shape]],
    theme: Theme,
) -> None:
    """Paint the words around `diagram_point` in `frame`, with a line to `source_point`."""
    x, y = diagram_point
    half, bottom = frame.width / _ZOOM / 2, y + _SHOWN_BELOW_WORDS
    shown = Rect(x - half, bottom - frame.height / _ZOOM, x + half, bottom)
    leader = Line(((frame.center[0], frame.bottom), source_point), theme.accent)
    paint_shapes(painter, [leader, Box(frame, 10, theme.background, theme.faint)])
    painter.save()
    painter.setClipRect(to_qt_rect(frame.add_margins(-4, -2)))
    painter.translate(frame.left, frame.top)
    painter.scale(_ZOOM, _ZOOM)
    painter.translate(-shown.left, -shown.top)
    paint_shapes(painter, get_shapes(shown))
    painter.restore()

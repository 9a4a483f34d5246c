"""Labels at the viewport's boundary for edges that leave it: the relation and the other end."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from annotator.drawing.geometry import Geometry
from annotator.drawing.model import ROOT, Edge
from annotator.drawing.shapes import Box, Point, Rect, Shape, center_text
from annotator.drawing.styling import get_edge_color
from annotator.drawing.text import TAG_FONT, TextMeasurer, isolate_direction, truncate_text
from annotator.drawing.theme import Theme, blend_colors

_HEIGHT = 17
_MAX_FORM_LENGTH = 14
_MAX_SHIFT_COUNT = 3


class BoundaryLabel(NamedTuple):
    edge: Edge
    node: str
    """The ID of the end that `text` names."""
    text: str
    box: Rect
    """In viewport coordinates."""


def place_boundary_labels(
    geometry: Geometry,
    visible: Rect,
    zoom: float,
    measure: TextMeasurer,
    selected: Collection[str] = (),
) -> list[BoundaryLabel]:
    """Return a label for each edge with one end in `visible` and its other end or label outside.

    A label that would cover a word or another label is shifted, or omitted if there is no room.
    The edges of the `selected` nodes are placed first.
    """
    if visible.contains(*geometry.bounds[:2]) and visible.contains(*geometry.bounds[2:]):
        return []
    visible_ids = {
        node_id
        for node_id, placed in geometry.nodes.items()
        if visible.contains(placed.x, placed.box.top + 15)
    }
    area = Rect(1, 1, visible.width * zoom - 1, visible.height * zoom - 1)
    labels: list[BoundaryLabel] = []
    obstacles = [_map_to_viewport(geometry.nodes[node].box, visible, zoom) for node in visible_ids]
    for placed in sorted(geometry.edges, key=lambda p: p.edge.dependent not in selected):
        edge = placed.edge
        if edge.head == ROOT or placed.head_reference:
            continue
        if edge.dependent in visible_ids:
            if edge.head in visible_ids and visible.contains(*placed.label.center):
                continue
            node, pattern, points = edge.head, "{} of {}", placed.points[::-1]
        elif edge.head in visible_ids:
            node, pattern, points = edge.dependent, "{}: {}", placed.points
        else:
            continue
        if (exit_point := _find_exit_point(points, visible)) is None:
            continue
        other = geometry.nodes[node]
        form = isolate_direction(truncate_text(other.node.form, _MAX_FORM_LENGTH))
        text = pattern.format(edge.text, form)
        text = "← " * (other.x < visible.left) + text + " →" * (other.x > visible.right)
        x, y = (exit_point[0] - visible.left) * zoom, (exit_point[1] - visible.top) * zoom
        box = Rect.from_center(x, y, measure(text, TAG_FONT) + 10, _HEIGHT).move_inside(area)
        step = (_HEIGHT + 1) * (1 if y < area.center[1] else -1)
        for _ in range(_MAX_SHIFT_COUNT):
            if not any(map(box.overlaps, obstacles)):
                obstacles.append(box)
                labels.append(BoundaryLabel(edge, node, text, box))
                break
            box = box._replace(top=box.top + step, bottom=box.bottom + step)
    return labels


def draw_boundary_labels(labels: Sequence[BoundaryLabel], theme: Theme) -> Iterator[Shape]:
    for label in labels:
        color = get_edge_color(label.edge, theme)
        yield Box(label.box, _HEIGHT / 2, blend_colors(theme.background, color, 0.08), color)
        yield center_text(label.box, label.text, TAG_FONT, theme.word)


def _map_to_viewport(rect: Rect, visible: Rect, zoom: float) -> Rect:
    origin = (visible.left, visible.top) * 2
    return Rect(*((side - offset) * zoom for side, offset in zip(rect, origin, strict=True)))


def _find_exit_point(points: Sequence[Point], area: Rect) -> Point | None:
    """Return the first point at which the polyline `points` leaves `area`."""
    for (x1, y1), (x2, y2) in pairwise(points):
        if not area.contains(x2, y2):
            x, y = max(area.left, min(area.right, x2)), max(area.top, min(area.bottom, y2))
            fraction = min((x - x1) / (x2 - x1) if x2 != x1 else 1, (y - y1) / (y2 - y1 or 1) or 1)
            fraction = max(0.0, min(1.0, fraction))
            return x1 + fraction * (x2 - x1), y1 + fraction * (y2 - y1)
    return None

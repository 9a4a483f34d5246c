"""Finds the node or edge at a point of a diagram."""

import math
from itertools import pairwise
from typing import Literal, NamedTuple

from annotator.drawing.geometry import Geometry, PlacedEdge, PlacedNode
from annotator.drawing.shapes import Point
from annotator.drawing.styling import STUB_HEIGHT

HANDLE_DEPTH = 14
_HIT_TOLERANCE = 5
_SNAP_DISTANCE = 70
_MIN_EDGE_HIT_ZOOM = 0.25  # Below this zoom, a point above or below a word hits that word.


class NodeHit(NamedTuple):
    placed: PlacedNode
    part: str
    """``form``, a row name, or ``handle``: the area under a word where enhanced edges start."""


class EdgeHit(NamedTuple):
    placed: PlacedEdge
    part: Literal["label", "line", "arrow"]


type Hit = NodeHit | EdgeHit


def find_hit(geometry: Geometry, x: float, y: float, zoom: float = 1.0) -> Hit | None:
    """Return the first hit among words, labels, lines and the area around a word."""
    node, tolerance = find_nearest_node(geometry, x, y), _HIT_TOLERANCE / zoom
    if node is None:
        return None
    in_column = node.box.left - 2 * tolerance <= x <= node.box.right + 2 * tolerance
    if in_column and node.box.top <= y <= node.rows_bottom:
        rows = (row for row, box in node.cells.items() if box.top <= y <= box.bottom)
        return NodeHit(node, next(rows, "id"))
    if zoom < _MIN_EDGE_HIT_ZOOM:
        is_near = in_column and geometry.bounds.add_margins(0, 4 * tolerance).contains(x, y)
        return NodeHit(node, "form") if is_near else None
    for placed in geometry.edges:
        if placed.label.add_margins(1, 1).contains(x, y):
            return EdgeHit(placed, "label")
        if placed.head_reference and placed.head_reference[1].contains(x, y):
            return EdgeHit(placed, "line")
    if line := _find_nearest_line(geometry, x, y, tolerance):
        return line
    if in_column and 0 < node.box.top - y <= STUB_HEIGHT:
        return NodeHit(node, "form")
    if in_column and 0 < y - node.rows_bottom <= HANDLE_DEPTH:
        return NodeHit(node, "handle")
    return None


def find_nearest_node(geometry: Geometry, x: float, y: float) -> PlacedNode | None:
    """Return the nearest node. In an arc layout, only the line nearest to `y` is searched."""
    if not geometry.lines:
        return None
    if geometry.is_top_down:
        return min(geometry.nodes.values(), key=lambda placed: placed.box.get_distance(x, y))
    line = min(geometry.lines, key=lambda line: max(line.top - y, y - line.bottom))
    return min(line.nodes, key=lambda placed: max(placed.box.left - x, x - placed.box.right))


def find_drop_target(geometry: Geometry, point: Point, zoom: float = 1.0) -> PlacedNode | None:
    """Return the node that a drag snaps to, or None far from the diagram, where a drop cancels."""
    node, distance = find_nearest_node(geometry, *point), _SNAP_DISTANCE / zoom
    area = node.box if node and geometry.is_top_down else geometry.bounds
    return node if area.add_margins(distance, distance).contains(*point) else None


def _find_nearest_line(geometry: Geometry, x: float, y: float, tolerance: float) -> EdgeHit | None:
    nearest, min_distance = None, tolerance
    for placed in geometry.edges:
        for start, end in pairwise(placed.points):
            if min(start[0], end[0]) - tolerance <= x <= max(start[0], end[0]) + tolerance:
                distance = _compute_segment_distance(start, end, x, y)
                if distance < min_distance:
                    nearest, min_distance = placed, distance
    if nearest is None:
        return None
    tip_x, tip_y = nearest.points[-1]
    arrow_height = geometry.spacing.first_level_height * 0.7
    is_arrow = abs(x - tip_x) <= tolerance and abs(y - tip_y) <= arrow_height
    return EdgeHit(nearest, "arrow" if is_arrow else "line")


def _compute_segment_distance(start: Point, end: Point, x: float, y: float) -> float:
    dx, dy = end[0] - start[0], end[1] - start[1]
    fraction = ((x - start[0]) * dx + (y - start[1]) * dy) / (dx * dx + dy * dy or 1)
    fraction = max(0.0, min(1.0, fraction))
    return math.hypot(start[0] + fraction * dx - x, start[1] + fraction * dy - y)

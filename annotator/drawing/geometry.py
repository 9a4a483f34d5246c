"""A diagram model with coordinates. The words of the first line have their tops at y = 0."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from annotator.drawing.model import DiagramModel, Edge, MultiwordToken, Node
from annotator.drawing.shapes import Point, Rect, unite_rects


class Spacing(NamedTuple):
    """The distances of an arc layout, in pixels."""

    first_level_height: float
    level_height: float
    word_gap: float
    label_clearance: float
    """On each side of a label. It has room for a state suffix, so that a suffix moves no word."""
    margin: float

    def get_level_height(self, level: int) -> float:
        """Return the distance from the words to the arcs of `level`."""
        return self.first_level_height + (level - 1) * self.level_height


NORMAL_SPACING = Spacing(32, 25, 18, 9, 16)
DENSE_SPACING = Spacing(21, 19, 9, 5, 6)


class PlacedNode(NamedTuple):
    """A word with the rows under it."""

    node: Node
    x: float
    box: Rect
    """The bounds of the form and all rows."""
    cells: Mapping[str, Rect]
    """The bounds of each row's cell, and of the word itself under ``form``."""
    morphemes: Mapping[str, tuple[Rect, ...]]
    """The bounds of each morpheme, for the rows that are aligned."""
    line_index: int
    rows_bottom: float
    """The y coordinate at which edges below the words start."""

    def get_port(self, below: bool) -> Point:
        """Return the point at which an edge above or `below` the words meets the node."""
        return self.x, self.rows_bottom if below else self.box.top


class PlacedEdge(NamedTuple):
    """An edge as a polyline from its head to its arrowhead, with a label."""

    edge: Edge
    level: int
    """1 for the arcs nearest to the words."""
    points: tuple[Point, ...]
    label: Rect
    bounds: Rect
    """The bounds of the polyline and all text."""
    head_reference: tuple[str, Rect] | None = None
    """For a stub, whose polyline does not reach its head: the head's form and its bounds."""

    @classmethod
    def from_parts(
        cls,
        edge: Edge,
        level: int,
        points: tuple[Point, ...],
        label: Rect,
        head_reference: tuple[str, Rect] | None = None,
    ) -> PlacedEdge:
        text = unite_rects([label, head_reference[1]]) if head_reference else label
        xs, ys = zip(*points, text[:2], text[2:], strict=True)
        bounds = Rect(min(xs), min(ys), max(xs), max(ys))
        return cls(edge, level, points, label, bounds, head_reference)


class PlacedLine(NamedTuple):
    """One line of a wrapped sentence, or one depth of a top-down tree."""

    nodes: tuple[PlacedNode, ...]
    """In screen order, from the side at which the sentence starts."""
    top: float
    bottom: float
    """`top` and `bottom` include the edges."""


@dataclass(frozen=True, slots=True)
class Geometry:
    """The input of painting, export and hit testing."""

    model: DiagramModel
    nodes: Mapping[str, PlacedNode]
    """By ID, in reading order."""
    lines: tuple[PlacedLine, ...]
    edges: tuple[PlacedEdge, ...]
    tokens: tuple[tuple[MultiwordToken, Rect], ...]
    row_titles: tuple[tuple[str, Rect], ...]
    bounds: Rect
    spacing: Spacing
    is_top_down: bool = False

    @property
    def screen_order(self) -> list[str]:
        """The node IDs line by line, each line from the side at which the sentence starts."""
        nodes = [placed for line in self.lines for placed in line.nodes]
        if self.is_top_down:
            nodes.sort(key=lambda placed: placed.x, reverse=self.model.right_to_left)
        return [placed.node.id for placed in nodes]

    def get_arc(self, dependent: str) -> PlacedEdge | None:
        """Return the basic arc that ends on `dependent`."""
        arcs = (p for p in self.edges if p.edge.dependent == dependent and not p.edge.below)
        return next(arcs, None)
